// One node: what it was told, what it did, and what was measured.

import { fill, h } from "../dom.js";
import { clock, count, dollars, duration, number, sentence, signedNumber, UNKNOWN } from "../format.js";
import {
  badge,
  card,
  code,
  empty,
  facts,
  failure,
  folded,
  list,
  meter,
  muted,
  note,
  prose,
  table,
  tabs,
} from "../parts.js";
import { get, path, poll } from "../server.js";
import { filesView } from "./files.js";
import { measurementFacts, measurementOutput, showEvidence, values } from "./measurement.js";
import { nodeLink } from "./nodes.js";

const PARTS = { summary, diff, transcript, output, measurements, memory, files };

function summary(run, node) {
  const told = card(
    "Direction",
    prose(node.direction) ||
      muted(node.parent ? "None was given." : "The root: the starting point that the others are compared with."),
    facts({ Idea: node.idea?.title, "Your guidance": list(node.guidance) }),
  );
  const said =
    node.summary &&
    card(
      "In the model's words",
      prose(node.summary),
      h("p.sub", "Not evidence: only the harness's measurement counts."),
    );
  const measured = card(
    "Measurement",
    node.measurement
      ? measurementFacts(node.measurement)
      : muted(node.finished_at ? "Nothing was measured." : "It is measured when it ends."),
  );
  return [
    node.error && note("bad", node.error),
    node.sterile && !node.error && note("warn", "It changed no file, so it cannot be the best."),
    h(
      ".columns",
      h(".stack", told, said, node.judgement && measured),
      h(".stack", judgement(node.judgement) ?? measured),
    ),
  ];
}

function judgement(opinion) {
  if (!opinion) return null;
  const axis = ([name, score]) =>
    h(
      "li",
      h(".scored", h("span.grows", sentence(name)), meter(score), h("span.numeric", score.toFixed(2))),
      h(".sub", opinion.rationales[name]),
    );
  return card(
    ["The judge's opinion", h("strong", opinion.score.toFixed(2))],
    prose(opinion.summary),
    h("ul.rows", Object.entries(opinion.axis_scores).map(axis)),
  );
}

async function diff(run, node) {
  const { patch } = await get(path`/runs/${run.run_id}/nodes/${node.id}/diff`);
  const against = node.parent ? `its parent, #${run.nodes.get(node.parent).number}` : "the provided files";
  if (!patch)
    return card(
      null,
      node.finished_at
        ? empty("No change", `Its files are those of ${against}.`)
        : empty("Not finished", "Its changes are recorded when it ends. The transcript shows its edits so far."),
    );
  const kinds = [
    [/^(--- (a\/|\/dev)|\+\+\+ (b\/|\/dev))/, "file"],
    [/^@@/, "hunk"],
    [/^\+/, "added"],
    [/^-/, "removed"],
    [/^/, "same"],
  ];
  const lines = patch
    .trimEnd()
    .split("\n")
    .map((line) => h(`span.${kinds.find(([start]) => start.test(line))[1]}`, `${line}\n`));
  return card(`Changes against ${against}`, h("pre.code.diff", { tabindex: 0 }, h("div", lines)));
}

/** A tool's arguments, with code shown as code and not as an escaped string. */
function toolArguments(text) {
  try {
    const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
    return facts(
      Object.fromEntries(
        Object.entries(JSON.parse(text)).map(([name, value]) => [
          name,
          shown(value).includes("\n") ? code(shown(value)) : h("code", shown(value)),
        ]),
      ),
    );
  } catch {
    return code(text);
  }
}

function turn(entry) {
  if (entry.kind === "prompt")
    return h(
      "li.turn",
      folded(
        [h("strong", `${sentence(entry.name)} prompt`), muted(` ${count(entry.text.length, "character")}`)],
        code(entry.text),
      ),
    );
  const tool = entry.kind === "tool";
  const tokens =
    !tool &&
    `${entry.prompt_tokens} + ${entry.completion_tokens} tokens · ${entry.cost_usd == null ? "" : `${dollars(entry.cost_usd)} · `}`;
  return h(
    `li.turn.${entry.kind}`,
    h(
      "header",
      h(tool ? "strong.mono" : "strong", tool ? entry.name : entry.name === "node" ? "Model" : sentence(entry.name)),
      entry.failed && badge("failed"),
      muted(tokens, duration(entry.seconds)),
    ),
    tool
      ? [toolArguments(entry.arguments), entry.text && code(entry.text)]
      : entry.text?.includes("```")
        ? code(entry.text)
        : prose(entry.text),
  );
}

async function transcript(run, node, _, signal) {
  const turns = h("ol.transcript");
  const nothing = empty(
    "No turns",
    node.finished_at ? "This node was measured without asking the model." : "The model has not answered yet.",
  );
  let seen;
  // New turns are added at the end, so what is open stays open.
  const extend = async () => {
    if (seen === run.seen) return;
    seen = run.seen;
    const entries = await get(path`/runs/${run.run_id}/nodes/${node.id}/transcript`);
    turns.append(...entries.slice(turns.children.length).map(turn));
    nothing.hidden = entries.length > 0;
  };
  await extend();
  if (!node.finished_at) poll(signal, () => 1000, extend);
  return card(null, nothing, turns);
}

function output(_, node) {
  return node.measurement
    ? card("Output of the measurement", measurementOutput(node.measurement))
    : card(null, empty("No output", "Nothing was measured. The output of its own commands is in the transcript."));
}

function measurements(run, node) {
  if (!node.measurements.length) return card(null, empty("Nothing was measured"));
  return card(
    "Every measurement of this node",
    table(
      [
        [
          "Purpose",
          (one) =>
            h("button.link", { type: "button", onclick: () => showEvidence(run, one.id) }, sentence(one.purpose)),
        ],
        ["Values", (one) => (one.error ? h("span.bad", one.error) : values(one))],
        ["Grade", (one) => sentence(one.grade), "grows"],
        ["Split", (one) => one.split],
        ["Seed", (one) => one.seed, "numeric"],
        ["Took", (one) => duration(one.seconds), "numeric"],
      ],
      node.measurements,
    ),
  );
}

function memory(_, node) {
  if (!node.memory.length)
    return card(
      null,
      empty(
        "No memory used",
        "Notes that this node leaves for its descendants, and its searches of its ancestors' notes, appear here.",
      ),
    );
  const names = { add: "Noted", search: "Searched", get: "Read", clear: "Cleared" };
  return card(
    "Memory",
    table(
      [
        ["Time", (use) => clock(use.at), "nowrap"],
        ["Action", (use) => names[use.operation]],
        ["Text", (use) => prose(use.text), "grows"],
      ],
      node.memory,
    ),
  );
}

function files(run, node, name) {
  return filesView(run, node.id, name, (file) => run.link("nodes", node.id, "files", file));
}

function heading(run, node) {
  const parent = run.nodes.get(node.parent);
  const step =
    node.value != null && parent?.value != null && `${signedNumber(node.value - parent.value, 4)} against its parent`;
  const line = run
    .lineOf(node.id)
    .reverse()
    .map((ancestor, index) => [index > 0 && muted("›"), nodeLink(run, ancestor)]);
  const children = [...run.nodes.values()]
    .filter((other) => other.parent === node.id)
    .map((child) => nodeLink(run, child));
  return h(
    ".heading",
    h(
      "div",
      h(
        ".titled",
        h("h2.large", `Node #${node.number}`),
        badge(node.parent ? node.label : "root"),
        badge(run.nodes.get(node.id).status),
        node.id === run.winner && badge("winner", "gold"),
      ),
      h(
        "p.line",
        line,
        node.merged && [muted("merged with"), nodeLink(run, run.nodes.get(node.merged))],
        children.length > 0 && [muted("· children"), children],
        h("span.mono.muted", `· ${node.id}`),
      ),
    ),
    h(
      ".headline",
      h(".value", node.value == null ? UNKNOWN : number(node.value)),
      h(".sub", [run.metric, step].filter(Boolean).join(", ")),
    ),
  );
}

export async function nodeView(run, [reference, part = "summary", name], signal) {
  if (!Object.hasOwn(PARTS, part)) throw new Error("A node has no such view.");
  let drawing = new AbortController();
  let id;
  const draw = async () => {
    drawing.abort();
    const until = AbortSignal.any([signal, (drawing = new AbortController()).signal]);
    const node = await get(path`/runs/${run.run_id}/nodes/${reference}`);
    if (!run.nodes.has((id = node.id))) await run.update();
    const names = Object.keys(PARTS).map((key) => [sentence(key), run.link("nodes", id, key), key === part]);
    return [
      heading(run, node),
      h(".pills", tabs("Views of this node", names)),
      await PARTS[part](run, node, name, until),
    ];
  };
  const body = h(".stack", await draw());
  const state = () => JSON.stringify([run.status, run.nodes.get(id)?.status, run.nodes.get(id)?.judge]);
  let drawn = state();
  run.watch(signal, async () => {
    if (drawn === state()) return;
    drawn = state();
    fill(body, await draw().catch(failure));
  });
  return body;
}
