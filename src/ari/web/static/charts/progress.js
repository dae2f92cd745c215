// Every measured node, and the best so far, against time or cost.

import { s } from "../dom.js";
import { duration, number } from "../format.js";
import { card, choice, empty } from "../parts.js";
import { axisWidth, bottomAxis, canvas, chart, leftAxis, scale } from "./frame.js";
import { dot, marks, pointable } from "./marks.js";

const HEIGHT = 240;
const BOTTOM = HEIGHT - 24;

/** The values that set the axis. A few disasters would flatten all the rest, so they are pinned to the edge. */
function inSight(nodes, baseline) {
  const merits = nodes.map((node) => node.merit).sort((a, b) => a - b);
  const [quartile, best] = [merits[Math.floor(merits.length / 4)], merits.at(-1)];
  const floor = best > quartile ? quartile - 4 * (best - quartile) : -Infinity;
  return nodes.filter((node) => node.merit >= floor || node.value === baseline);
}

function draw(run, width, against) {
  const nodes = [...run.nodes.values()].filter((node) => node.merit != null).sort((a, b) => a.elapsed - b.elapsed);
  if (!nodes.length) return empty("Nothing measured yet");
  if (against === "cost" && !run.cost_usd) {
    return empty(
      run.cost_usd === 0 ? "Nothing was spent" : "The spend is unknown",
      run.cost_usd === 0 ? "" : "ARI knows no price for this model.",
    );
  }
  const height = (node) => (run.plan.study ? node.merit : node.value);
  const y = scale((run.plan.study ? nodes : inSight(nodes, run.baseline)).map(height), BOTTOM, 8, 0.08);
  const left = axisWidth(y);
  const x = scale([0, ...nodes.map((node) => node[against])], left, width - 16, 0.03);
  const at = (node) => Math.min(Math.max(y(height(node)), 8), BOTTOM);
  const pinned = (node) => at(node) !== y(height(node));
  const dots = (some) => marks(some.map((node) => dot(node, x(node[against]), at(node), nodes.length > 200 ? 2 : 4)));
  const records = [];
  for (const node of nodes) {
    if (node.label !== "validation" && !(records.at(-1)?.merit >= node.merit)) records.push(node);
  }
  const steps = records.map((node, index) => (index ? `H${x(node[against])}V` : `M${x(node[against])} `) + at(node));
  const baseline = !run.plan.study && run.baseline != null && y(run.baseline);
  return canvas(
    width,
    HEIGHT,
    `Best so far against ${against === "cost" ? "cost" : "time"}`,
    leftAxis(y, left, width - 16),
    against === "cost"
      ? bottomAxis(x, BOTTOM, BOTTOM, (usd) => `$${number(usd)}`)
      : bottomAxis(x, BOTTOM, BOTTOM, duration, true),
    baseline && [
      s("line.reference", { x1: left, x2: width - 16, y1: baseline, y2: baseline }),
      s("text.label", { x: width - 16, y: baseline - 5, "text-anchor": "end" }, "baseline"),
    ],
    records.length > 0 && s("path.edge.winning", { d: `${steps.join("")}H${width - 16}` }),
    dots(nodes.filter((node) => !pinned(node))),
    s("g", { opacity: 0.3 }, dots(nodes.filter(pinned))),
  );
}

export function progressChart(run, signal) {
  let against = "elapsed";
  const holder = chart(run, signal, (width) => draw(run, width, against));
  const axes = choice({ elapsed: "Time", cost: "Cost" }, against, (value) => {
    against = value;
    holder.redraw();
  });
  return card([run.plan?.study ? "Best judge's score so far" : "Best so far", axes], pointable(holder, run));
}
