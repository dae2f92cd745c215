// How a node appears in a chart, and what pointing at it does.

import { h, refill, s } from "../dom.js";
import { number } from "../format.js";

const SHADES = 20;
const DRAWN_SINGLY = 300;

const shade = (node) => (node.score == null ? null : `${(Math.round(node.score * SHADES) * 100) / SHADES}%`);
const tenths = (value) => Math.round(value * 10) / 10;

/** A shape is a box around (x, y), with the outline `d`. */
export function dot(node, x, y, r) {
  const [radius, across] = [tenths(r), 2 * tenths(r)];
  const d = `M${tenths(x - r)} ${tenths(y)}a${radius} ${radius} 0 1 0 ${across} 0a${radius} ${radius} 0 1 0 -${across} 0`;
  return { node, x, y, width: across, height: across, d };
}

export function bar(node, left, top, width, height) {
  const d = `M${tenths(left)} ${tenths(top)}h${tenths(width)}v${tenths(height)}h-${tenths(width)}z`;
  return { node, x: left + width / 2, y: top + height / 2, width, height, d };
}

/** Shapes coloured by score, else by status. Thousands of elements are slow, so many shapes share one for each colour. */
export function marks(shapes) {
  const singly = shapes.length <= DRAWN_SINGLY;
  const groups = Map.groupBy(shapes, ({ node }) => (singly ? node.id : node.status + shade(node)));
  return [...groups.values()].map((group) => {
    const { node } = group[0];
    const element = s(`path.mark.${node.status}`, {
      d: group.map((shape) => shape.d).join(""),
      "data-node": singly && node.id,
      style: shade(node) && { "--score": shade(node) },
    });
    return Object.assign(element, { shapes: group });
  });
}

function nodeAt({ target, clientX, clientY }) {
  if (!target.shapes) return null;
  const corner = target.ownerSVGElement.getBoundingClientRect();
  const distance = ({ x, y, width, height }) =>
    Math.max(Math.abs(clientX - corner.x - x) / width, Math.abs(clientY - corner.y - y) / height);
  return target.shapes.reduce((nearest, shape) => (distance(shape) < distance(nearest) ? shape : nearest)).node;
}

export function describe(node) {
  return `#${node.number} ${node.label}: ${node.value == null ? node.status : number(node.value)}`;
}

/** Marks in `holder` say what they are when pointed at, and open their node when clicked. */
export function pointable(holder, run) {
  const tip = h(".tip", { hidden: true });
  // A click would be lost if a live chart were drawn again between press and release.
  holder.addEventListener("pointerup", (event) => {
    if (event.button === 0 && nodeAt(event)) location.hash = run.link("nodes", nodeAt(event).id);
  });
  holder.addEventListener("pointerleave", () => (tip.hidden = true));
  holder.addEventListener("pointermove", (event) => {
    const node = nodeAt(event);
    tip.hidden = !node;
    if (!node) return;
    refill(tip, h("strong", describe(node)), h("div", node.text));
    tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20)}px`;
    tip.style.top = `${event.clientY + 16}px`;
  });
  return [holder, tip];
}
