// The search tree, coloured by score, with the winner's line marked, or until the verdict the leader's.

import { h, s } from "../dom.js";
import { number } from "../format.js";
import { card, empty } from "../parts.js";
import { chart } from "./frame.js";
import { describe, dot, marks, pointable } from "./marks.js";

const HEIGHT = 372;
const MARGIN = 30;
const ROOM_FOR_LABELS = 50;

/** Leaves take one column each, in order, and a parent stands over the middle of its children. */
function arrange(nodes, children) {
  const leaves = new Map();
  for (const node of nodes.toReversed()) {
    leaves.set(node.id, (children.get(node.id) ?? []).reduce((sum, child) => sum + leaves.get(child.id), 0) || 1);
  }
  const [free, column] = [new Map([[null, 0]]), new Map()];
  for (const node of nodes) {
    const start = free.get(node.parent);
    free.set(node.parent, start + leaves.get(node.id)).set(node.id, start);
    column.set(node.id, start + 0.5);
  }
  for (const node of nodes.toReversed()) {
    const below = children.get(node.id);
    if (below) column.set(node.id, (column.get(below[0].id) + column.get(below.at(-1).id)) / 2);
  }
  return { column, columns: free.get(null) };
}

function drawTree(run, width, zoom, chosen) {
  const nodes = [...run.nodes.values()];
  const children = Map.groupBy(nodes, (node) => node.parent);
  const levels = Map.groupBy(nodes, (node) => node.depth);
  const { column, columns } = arrange(nodes, children);
  const depth = Math.max(...nodes.map((node) => node.depth), 1);
  const apart = Math.min(((width - MARGIN) * zoom) / columns, 120);
  const down = Math.min(Math.max((HEIGHT - 2 * MARGIN - 12) / depth, 22), 120);
  const whole = Math.max(width, Math.floor(apart * columns + MARGIN));
  const radius = Math.min(Math.max(apart * 0.36, 2.5), 11, down * 0.3);
  const x = (node) => Math.round(((whole - apart * columns) / 2 + column.get(node.id) * apart) * 10) / 10;
  const y = (node) => Math.round(Math.max(MARGIN, (HEIGHT - 12 - depth * down) / 2) + node.depth * down);
  const edges = (ends, key) =>
    ends
      .filter((node) => node[key])
      .map((node) => {
        const from = run.nodes.get(node[key]);
        const middle = (y(from) + y(node)) / 2;
        return `M${x(from)} ${y(from)}C${x(from)} ${middle} ${x(node)} ${middle} ${x(node)} ${y(node)}`;
      })
      .join("");
  const ahead = run.confirmation ? run.winner : run.best?.node;
  const [line, focus] = [run.lineOf(ahead), run.nodes.get(chosen)];
  const dots = (some, r) => marks(some.map((node) => dot(node, x(node), y(node), r)));
  const large = Math.max(radius, 5);
  const labelled = apart >= ROOM_FOR_LABELS && down >= 44 ? nodes : line.slice(0, 1);
  // A parent's edges leave downwards, so its label stands beside it where there is room.
  const label = (node) => {
    const inTheWay = (other) => x(other) > x(node) && x(other) < x(node) + 70;
    const beside = children.has(node.id) && !levels.get(node.depth).some(inTheWay) && x(node) < whole - 60;
    const place = beside
      ? { x: x(node) + large + 6, y: y(node) + 2 }
      : { x: x(node), y: y(node) + large + 16, "text-anchor": "middle" };
    return s("text.label", place, number(node.value, 4));
  };
  return s(
    "svg",
    { width: whole, height: Math.max(HEIGHT - 4, 2 * MARGIN + depth * down), "aria-hidden": "true" },
    s("path.edge", { d: edges(nodes, "parent"), "stroke-width": apart < 6 ? 0.5 : 1.25 }),
    s("path.edge.merge", { d: edges(nodes, "merged") }),
    dots(
      nodes.filter((node) => !line.includes(node)),
      radius,
    ),
    s("path.edge.winning", { d: edges(line, "parent") }),
    dots(line, large),
    line.length > 0 && s("circle.ring.winner", { cx: x(line[0]), cy: y(line[0]), r: large + 3.5 }),
    focus && s("circle.ring.chosen", { cx: x(focus), cy: y(focus), r: large + 6.5 }),
    labelled.filter((node) => node.value != null).map(label),
  );
}

/** Where an arrow key leads from a node. */
function neighbour(run, node, key) {
  const under = (id) => [...run.nodes.values()].filter((other) => other.parent === id);
  const beside = (step) => under(node.parent)[under(node.parent).indexOf(node) + step];
  const moves = {
    ArrowUp: () => run.nodes.get(node.parent),
    ArrowDown: () => under(node.id)[0],
    ArrowLeft: () => beside(-1),
    ArrowRight: () => beside(1),
  };
  return moves[key]?.() ?? node;
}

function legend() {
  const key = (kind, name) => h("span", h(`span.key.${kind}`), name);
  return h(
    ".legend",
    h("span", "worse", h("span.key.ramp"), "better"),
    key("winning", "winning line"),
    key("failed", "failed"),
    key("running", "running"),
    key("unfinished", "not finished"),
  );
}

export function treeChart(run, signal) {
  let zoom = 1;
  let chosen = null;
  const draw = (width) =>
    run.nodes.size
      ? drawTree(run, width, zoom, chosen)
      : empty("No nodes yet", "The tree grows here once the goal is planned.");
  // The holder scrolls and keeps the focus, so a change in the run disturbs neither.
  const holder = chart(run, signal, draw);
  const spoken = h("span.muted", { "aria-live": "polite" });
  const choose = (node) => {
    chosen = node.id;
    spoken.textContent = describe(node);
    holder.redraw();
    holder.querySelector(".chosen").scrollIntoView({ block: "nearest", inline: "nearest" });
  };
  const zoomBy = (factor) => {
    const middle = (holder.scrollLeft + holder.clientWidth / 2) / holder.scrollWidth;
    zoom = Math.min(
      Math.max(zoom * factor, 1),
      Math.max((run.nodes.size * ROOM_FOR_LABELS * 1.2) / holder.clientWidth, 1),
    );
    holder.redraw();
    holder.scrollLeft = middle * holder.scrollWidth - holder.clientWidth / 2;
  };
  holder.classList.add("tree");
  Object.assign(holder, {
    tabIndex: 0,
    role: "application",
    ariaLabel: "Search tree. Arrow keys move, Enter opens a node.",
  });
  holder.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && chosen) location.hash = run.link("nodes", chosen);
    if (!event.key.startsWith("Arrow") || !run.nodes.size) return;
    event.preventDefault();
    choose(chosen ? neighbour(run, run.nodes.get(chosen), event.key) : run.nodes.values().next().value);
  });
  const button = (name, sign, factor) =>
    h("button", { type: "button", "aria-label": name, onclick: () => zoomBy(factor) }, sign);
  const tools = h(".buttons", spoken, h(".choice", button("Zoom out", "−", 0.5), button("Zoom in", "+", 2)));
  return card(["Search tree", tools], pointable(holder, run), legend());
}
