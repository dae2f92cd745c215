// All runs, with sub-experiments under their parent.

import { h, onChange } from "../dom.js";
import { count, date, dollars, duration, number, UNKNOWN } from "../format.js";
import { badge, card, empty, muted, table } from "../parts.js";
import { get, poll, to } from "../server.js";

const COLUMNS = [
  ["Run", name, "grows"],
  ["Status", (run) => badge(run.status)],
  ["Best result", best],
  ["Verdict", (run) => (run.verdict ? badge(run.verdict) : muted(UNKNOWN))],
  ["Nodes", (run) => run.nodes ?? UNKNOWN, "numeric wide-only"],
  ["Spend", (run) => dollars(run.cost_usd), "numeric wide-only"],
  [
    "Started",
    (run) => run.started_at && [date(run.started_at), h(".sub", `ran ${duration(run.seconds)}`)],
    "nowrap wide-only",
  ],
];

function name(run) {
  const title = h("a.strong", { href: to("runs", run.run_id) }, run.title);
  const detail = run.status === "unreadable" ? h(".sub", run.reason) : h(".sub.mono.wide-only", run.run_id);
  return h(run.depth ? ".nested" : "div", { style: { "--depth": run.depth } }, title, detail);
}

function best(run) {
  if (run.best?.value == null) return muted(UNKNOWN);
  const from = run.baseline == null ? "" : `, from ${number(run.baseline)}`;
  return [h("span.strong", { title: run.grade }, number(run.best.value)), h(".sub", run.metric + from)];
}

/** The runs that match, each followed by its sub-experiments. A run stays if one of those matches. */
function nested(runs, query) {
  const known = new Set(runs.map((run) => run.run_id));
  const under = Map.groupBy(runs, (run) => (known.has(run.parent_run) ? run.parent_run : null));
  const matches = (run) => {
    const text = [run.title, run.run_id, run.status, run.verdict, run.metric].join(" ").toLowerCase();
    return query
      .toLowerCase()
      .split(/\s+/)
      .every((word) => text.includes(word));
  };
  const branch = (run, depth) => {
    const children = (under.get(run.run_id) ?? []).flatMap((child) => branch(child, depth + 1));
    return children.length || matches(run) ? [{ ...run, depth }, ...children] : [];
  };
  return (under.get(null) ?? []).flatMap((run) => branch(run, 0));
}

function draw(runs, query) {
  if (!runs.length) {
    const start = h("a.button.primary", { href: to("new") }, "Start the first run");
    return empty(
      "No runs yet",
      ["Write a goal here, or start one in a terminal with ", h("code", "ari run goal.md"), "."],
      start,
    );
  }
  const rows = nested(runs, query);
  return rows.length
    ? table(COLUMNS, rows)
    : empty("No run matches", "The search covers titles, ids, metrics, statuses and verdicts.");
}

export async function runsView(signal) {
  let found = await get("/runs");
  const [body, total] = [h(".runs"), h("span")];
  const redraw = onChange(body, draw);
  const update = () => {
    total.textContent = count(found.runs.length, "run");
    redraw(found.runs, search.value.trim());
  };
  const search = h("input", {
    type: "search",
    placeholder: "Search runs",
    "aria-label": "Search runs",
    oninput: update,
  });
  update();
  poll(
    signal,
    () => 2000,
    async () => {
      found = await get("/runs");
      update();
    },
  );
  return [
    h(
      ".heading",
      h("div", h("h1", "Runs"), h("p.muted", total, " in ", h("span.mono", found.workspace))),
      h(".buttons", search, h("a.button.primary", { href: to("new") }, "New run")),
    ),
    card(null, body),
  ];
}
