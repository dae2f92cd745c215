// A run at a glance, live.

import { confirmationPlot } from "../charts/confirmation.js";
import { progressChart } from "../charts/progress.js";
import { timeline } from "../charts/timeline.js";
import { treeChart } from "../charts/tree.js";
import { h, onChange } from "../dom.js";
import {
  clock,
  count,
  dollars,
  duration,
  interval,
  level,
  number,
  sentence,
  signedNumber,
  UNKNOWN,
  words,
} from "../format.js";
import { card, empty, meter, muted, tile, toneOf } from "../parts.js";
import { to } from "../server.js";

const ACTIVITY_SHOWN = 100;

function winner(run) {
  if (!run.winner) return "No gain was confirmed, so there is no winner.";
  return ["Winner: ", h("a", { href: run.link("nodes", run.winner) }, `#${run.nodes.get(run.winner).number}`)];
}

function progress({ what, done, total }) {
  return h("div", `${what}: ${done} of ${total} seeds `, meter(done / total));
}

function tiles(run) {
  const nodes = [...run.nodes.values()];
  const having = (status) => nodes.filter((node) => node.status === status).length;
  const { confirmation, settings } = run;
  const unit = run.unit ? ` ${run.unit}` : "";
  const best =
    run.best &&
    h(
      "a",
      { href: run.link("nodes", run.best.node) },
      run.best.value == null ? `#${run.nodes.get(run.best.node).number}` : number(run.best.value) + unit,
    );
  const effect =
    confirmation?.difference != null &&
    signedNumber(confirmation.difference, 4) +
      unit +
      (confirmation.interval ? `, ${level(confirmation)}: ${interval(confirmation.interval)}` : `, ${words(confirmation.basis)}`);
  const open = ["running", "unfinished"].filter(having).map((status) => `${having(status)} ${status}, `);
  return [
    tile(
      run.plan?.study ? "Best node, by the judge" : `Best ${run.metric ?? "result"} in the search`,
      best ?? UNKNOWN,
      [
        run.baseline == null
          ? !run.plan?.study && "no baseline"
          : `baseline ${number(run.baseline)}, ${run.direction === "minimize" ? "lower" : "higher"} is better`,
        run.grade && h("div", sentence(run.grade)),
      ],
    ),
    tile(
      "Verdict",
      confirmation ? h(`span.${toneOf(confirmation.verdict)}`, sentence(confirmation.verdict)) : UNKNOWN,
      [
        effect || (confirmation ? confirmation.reason : "comes from fresh re-runs after the search"),
        confirmation && confirmation.verdict !== "study" && h("div", winner(run)),
        run.status === "running" && run.progress && progress(run.progress),
      ],
    ),
    tile(
      "Nodes",
      [String(nodes.length), muted(` / ${settings.max_nodes}`)],
      `${open}${having("success")} valid, ${having("failed")} failed`,
    ),
    tile(
      "Spend",
      run.cost_usd == null ? "Unknown" : [dollars(run.cost_usd), muted(` / $${settings.max_cost}`)],
      count(run.model_calls, "model call") + (run.cost_usd == null ? ", no known price" : ""),
    ),
    tile("Time", duration(run.runningSeconds), settings.max_time ? `of ${duration(settings.max_time)}` : "no limit"),
  ];
}

function steps(run) {
  const unfinished = run.status === "done" ? "skipped" : run.status;
  // A stage that was cut off before the run was last resumed has no end in the journal either.
  const resumed = Date.parse(run.activity.findLast((event) => event.kind === "run_resumed")?.at);
  const unended = (stage) => (Date.parse(stage.at) <= resumed ? "interrupted" : unfinished);
  return run.stages.map((stage) => ({ name: stage.stage, status: stage.status ?? unended(stage), reason: stage.reason }));
}

function stageList(stages) {
  const spelled = (name) => sentence(name).replace(/\b(ear|ors|vlm)\b/gi, (acronym) => acronym.toUpperCase());
  const row = ({ name, status, reason }) =>
    h(
      "li",
      { title: reason || null },
      h(`span.dot.${toneOf(status)}`),
      h("span.grows", spelled(name), toneOf(status) === "bad" && h(".sub", reason)),
      muted(status),
    );
  return h("ol.steps", stages.map(row));
}

const TOLD = {
  notice: (event) => event.text,
  steered: (event) => `Guidance: ${event.text}`,
  lineage_decided: (event) => `${sentence(event.trigger)}: ${words(event.action)}. ${event.rationale}`,
  sub_experiment_ended: (event) => [
    h("a", { href: to("runs", event.run) }, "A sub-experiment"),
    ` ended: ${event.outcome}.`,
  ],
  run_resumed: () => "Running.",
  run_ended: (event) => `${sentence(event.outcome)}. ${event.reason}`,
};

function activity(events) {
  if (!events.length) return empty("Nothing to report yet");
  const row = (event) =>
    h("li", h("time.muted", clock(event.at)), h(`span.grows.${toneOf(event.level)}`, TOLD[event.kind](event)));
  return h("ol.steps", events.map(row).reverse());
}

export function overview(run, _, signal) {
  const [numbers, stages, events] = [h(".tiles"), h(".tall", { tabindex: 0 }), h(".tall.short", { tabindex: 0 })];
  const draw = {
    numbers: onChange(numbers, () => tiles(run)),
    stages: onChange(stages, stageList),
    events: onChange(events, activity),
  };
  run.watch(signal, () => {
    draw.numbers(run.seen, run.now);
    const atEnd = stages.scrollTop + stages.clientHeight >= stages.scrollHeight - 1;
    draw.stages(steps(run));
    if (atEnd && run.status === "running") stages.scrollTop = stages.scrollHeight;
    draw.events(run.activity.slice(-ACTIVITY_SHOWN));
  });
  return [
    numbers,
    h(".columns.main-first", treeChart(run, signal), card("Stages", stages)),
    h(".columns", progressChart(run, signal), confirmationPlot(run, signal)),
    h(".columns", timeline(run, signal), card("Activity", events)),
  ];
}
