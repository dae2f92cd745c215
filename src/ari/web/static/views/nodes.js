// Every node in a table that can be searched and sorted.

import { dot, marks } from "../charts/marks.js";
import { h, onChange, s } from "../dom.js";
import { count, duration, number, UNKNOWN } from "../format.js";
import { badge, card, choice, empty, table } from "../parts.js";

const PAGE = 100;
const ORDERS = {
  best: (a, b) => (b.score ?? -1) - (a.score ?? -1) || a.number - b.number,
  newest: (a, b) => b.number - a.number,
  oldest: (a, b) => a.number - b.number,
};

export function nodeLink(run, node) {
  const swatch = s("svg", { width: 12, height: 12, "aria-hidden": "true" }, marks([dot(node, 6, 6, 5)]));
  return h("a.node-link", { href: run.link("nodes", node.id) }, swatch, `#${node.number}`);
}

function columns(run) {
  return [
    ["Node", (node) => [nodeLink(run, node), node.id === run.winner && badge("winner", "gold")], "nowrap"],
    [run.metric ?? "Value", (node) => (node.status === "success" ? number(node.value) : badge(node.status)), "numeric"],
    ["Label", (node) => (node.parent ? node.label : "root")],
    ["Direction", (node) => node.text, "grows wide-only"],
    ["Judge", (node) => number(node.judge, 2), "numeric wide-only"],
    ["Parent", (node) => (node.parent ? nodeLink(run, run.nodes.get(node.parent)) : UNKNOWN), "nowrap"],
    [
      "Took",
      (node) =>
        node.finished_at && node.started_at
          ? duration((Date.parse(node.finished_at) - Date.parse(node.started_at)) / 1000)
          : UNKNOWN,
      "numeric wide-only",
    ],
  ];
}

export function nodesView(run, _, signal) {
  let [order, shown] = ["best", PAGE];
  const body = h("div");
  const redraw = onChange(body, (rows, total) => {
    if (!total) return empty(run.nodes.size ? "No node matches" : "No nodes yet");
    const more = h("button", { type: "button", onclick: () => update((shown += PAGE)) }, "Show more");
    return [
      table(columns(run), rows),
      h(".buttons.end", h("span.muted", `${rows.length} of ${count(total, "node")}`), total > rows.length && more),
    ];
  });
  const update = () => {
    const query = search.value.trim().toLowerCase();
    const matches = (node) =>
      `#${node.number} ${node.id} ${node.label} ${node.status} ${node.text}`.toLowerCase().includes(query);
    const rows = [...run.nodes.values()].filter(matches).sort(ORDERS[order]);
    redraw(rows.slice(0, shown), rows.length, run.winner, run.status);
  };
  const search = h("input", {
    type: "search",
    placeholder: "Search nodes",
    "aria-label": "Search nodes",
    oninput: update,
  });
  const orders = choice({ best: "Best", newest: "Newest", oldest: "Oldest" }, order, (value) =>
    update((order = value)),
  );
  run.watch(signal, update);
  return card(["Nodes", h(".buttons", search, orders)], body);
}
