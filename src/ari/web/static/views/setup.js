// The goal, how it was understood, and what the run was given.

import { h } from "../dom.js";
import { bytes } from "../format.js";
import { badge, card, code, facts, list, muted, note, table } from "../parts.js";
import { get, path } from "../server.js";

const OPEN = "left to the model";

/** With no plan, which the model makes when the run begins, this shows what the goal itself settles. */
export function understanding(goal, plan, files) {
  const settled = plan ?? goal;
  const command = (text) => text && h("code", text);
  const either = (flag, yes, no) => (flag == null ? muted(OPEN) : flag ? yes : no);
  const metrics = plan ? [{ name: plan.metric, direction: plan.direction }, ...plan.other_metrics] : goal.metrics;
  const bounds = (metric) =>
    [
      metric.direction,
      metric.at_least != null && `at least ${metric.at_least}`,
      metric.at_most != null && `at most ${metric.at_most}`,
    ]
      .filter(Boolean)
      .join(", ");
  return [
    facts({
      Title: goal.title,
      Metric: metrics.length
        ? metrics.map((metric) => h("div", h("strong", metric.name), " ", muted(bounds(metric))))
        : muted(OPEN),
      Kind: either(settled.study, "a study of conditions", "one number to improve"),
      Vary: Object.entries(settled.vary)
        .map(([name, levels]) => `${name} = ${levels.join(", ")}`)
        .join("; "),
      Build: command(settled.build),
      Run: command(settled.run),
      Evaluate: command(settled.evaluate) || muted("the model takes the project's commands, or writes an evaluator"),
      Confirm: command(settled.confirm),
      Results: settled.results.join(", "),
      "Held back": (plan?.held_back ?? goal.metrics.filter((one) => one.held_back).map((one) => one.name)).join(", "),
      Machine: either(settled.exclusive, "otherwise idle while measuring", "shared while measuring"),
      Network: goal.network ? "open to experiments" : "closed to experiments",
      Packages: settled.packages.join(", "),
      Checks: list(plan?.correctness.map(command)),
      Why: plan?.rationale,
    }),
    files.length > 0 &&
      table(
        [
          ["File", (file) => h("span.mono", file.path), "grows"],
          ["Access", (file) => badge(file.shared && file.access !== "hidden" ? "read-only" : file.access)],
          ...(plan ? [["Size", (file) => bytes(file.size), "numeric"]] : []),
        ],
        files.slice(0, 200),
      ),
    files.length > 200 && h("p.sub", `And ${files.length - 200} more.`),
    goal.notes.map((text) => note("plain", text)),
  ];
}

export async function setupView(run) {
  const { goal, inputs, environment, settings } = await get(path`/runs/${run.run_id}/setup`);
  const host = environment?.host;
  const chosen = Object.entries(settings).map(([name, value]) => [
    name,
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
  return h(
    ".columns",
    h(
      ".stack",
      card("The goal", h(".wraps", code(goal.text))),
      card("Settings that were chosen", facts(Object.fromEntries(chosen))),
    ),
    h(
      ".stack",
      card("How it was understood", understanding(goal, run.plan, inputs)),
      host &&
        card(
          "Where experiments run",
          facts({
            Host: [host.name, host.system, host.arch].filter(Boolean).join(" · "),
            Hardware: [host.cpu_model, `${host.cpus} CPUs`, `${Math.round(host.memory_gb)} GB`, ...host.gpus]
              .filter(Boolean)
              .join(" · "),
            Executor: host.executor,
            Sandbox: host.sandbox,
            Container: host.container,
            Python: environment.python,
          }),
        ),
    ),
  );
}
