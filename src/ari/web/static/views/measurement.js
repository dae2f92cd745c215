// A measurement as evidence: its values, its grade, its commands, its code and its output.

import { h } from "../dom.js";
import { duration, sentence } from "../format.js";
import { code, dialog, facts, folded, muted, note, toast } from "../parts.js";
import { get, path } from "../server.js";
import { nodeLink } from "./nodes.js";

export const values = (one) =>
  Object.entries(one.values).map(([name, value]) => h(".nowrap", `${name} = `, h("strong", String(value))));

export function measurementFacts(one, more = {}) {
  const { host } = one;
  return facts({
    Values: one.error ? h("span.bad", one.error) : values(one),
    ...more,
    Grade: sentence(one.grade),
    Commands: one.commands.map((command) => h("div", h("code", command))),
    Conditions: `${one.purpose}, seed ${one.seed}, ${one.split} split`,
    Ended: `${one.exit_code == null ? "no exit status" : `exit status ${one.exit_code}`}, after ${duration(one.seconds)}`,
    Host: [
      host.name,
      host.cpu_model,
      ...host.gpus,
      host.executor,
      host.sandbox,
      host.container,
      host.job_id && `job ${host.job_id}`,
    ]
      .filter(Boolean)
      .join(" · "),
  });
}

export function measurementOutput(one) {
  const warning =
    "This step saw the hidden files, so no model, paper or bundle gets its output. Do not paste it into guidance.";
  return [
    one.output ? code(one.output) : h("p", muted("It printed nothing.")),
    one.withheld_output &&
      folded("Withheld output of the scoring step", note("warn", warning), code(one.withheld_output)),
  ];
}

export async function evidence(run, id) {
  const one = await get(path`/runs/${run.run_id}/measurements/${id}`);
  const node = run.nodes.get(one.node);
  return h(
    ".evidence",
    measurementFacts(one, { Node: node && nodeLink(run, node) }),
    h("h3", "Output"),
    measurementOutput(one),
    h("h3", "Code, as it was measured"),
    one.code.map(([name, text], index) => h("details", { open: index === 0 }, h("summary.mono", name), code(text))),
  );
}

export function showEvidence(run, id) {
  evidence(run, id).then(
    (content) => dialog("Measurement", content),
    (error) => toast(error.message),
  );
}
