// Stop, steer, resume and extend.

import { h } from "../dom.js";
import { dialog, facts, toast } from "../parts.js";
import { get, path, post } from "../server.js";
import { settingsForm } from "./form.js";

const MORE_NODES = 10;

function stop(run) {
  const work = async () => {
    const { was_running } = await post(path`/runs/${run.run_id}/stop`);
    toast(was_running ? "Asked the run to stop." : "It had ended already.");
  };
  dialog("Stop this run?", h("p", "Nothing finished is lost, and it can be resumed."), ["Stop run", work]);
}

function steer(run) {
  const text = h("textarea", {
    rows: 5,
    "aria-label": "Guidance",
    placeholder: "Leave the data loader alone; try a coarser grid first.",
  });
  const work = async () => {
    await post(path`/runs/${run.run_id}/steer`, { text: text.value });
    toast(
      run.status === "running"
        ? "The nodes to come will get this guidance."
        : "The run takes this up when it is resumed.",
    );
  };
  dialog(
    "Steer the search",
    [h("p.muted", "Every node created from now on is told this, beside the goal."), text],
    ["Send guidance", work],
  );
}

async function resume(run, name, values) {
  const { groups } = await get("/settings");
  const until = groups.Results.filter((field) => field.name === "until");
  const form = settingsForm({ limits: [...groups.Budget, ...until] }, values, path`/runs/${run.run_id}/resume/check`);
  const work = () => post(path`/runs/${run.run_id}/resume`, form.choice()).then(() => run.update());
  const advice = h(
    "p.muted",
    `It goes on from its ${run.nodes.size} nodes. Limits count the whole run; an empty field keeps its value.`,
  );
  const model = facts({ Model: run.settings.model, Server: run.settings.base_url });
  dialog(`${name} this run`, [advice, model, form.fields.limits, form.consent, form.problem], [`${name} run`, work]);
}

export function steering(run) {
  const button = (spec, name, open) =>
    h(spec, { type: "button", onclick: () => open()?.catch((error) => toast(error.message)) }, name);
  const more = () => ({ max_nodes: String(Math.max(run.nodes.size, run.settings.max_nodes) + MORE_NODES) });
  const running = run.status === "running";
  const finished = run.status === "done" && run.settings.until === "paper";
  return h(
    ".buttons",
    button("button", "Steer", () => steer(run)),
    running
      ? button("button", "Stop", () => stop(run))
      : button("button", "Extend", () => resume(run, "Extend", more())),
    !running &&
      !finished &&
      button("button.primary", "Resume", () => resume(run, "Resume", run.status === "done" ? { until: "paper" } : {})),
  );
}
