// What the charts share: scales, axes, and drawing again when the run or the width changes.

import { h, refill, s } from "../dom.js";
import { number } from "../format.js";

/** An element that holds `draw(width)`, drawn again when its width or `version()` changes, or by its `redraw`. */
export function chart(run, signal, draw, version = () => [run.seen, run.status]) {
  const holder = h(".chart");
  let width = 0;
  let drawn;
  holder.redraw = () => width && refill(holder, draw(width));
  const update = () => {
    const key = JSON.stringify([width, version()]);
    if (key !== drawn) holder.redraw();
    drawn = key;
  };
  // Drawing changes the height, which an observer may not do while it is being told.
  const observer = new ResizeObserver(([entry]) => {
    width = Math.floor(entry.contentRect.width);
    requestAnimationFrame(update);
  });
  observer.observe(holder);
  signal.addEventListener("abort", () => observer.disconnect());
  run.watch(signal, update);
  return holder;
}

const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600];

/** A linear map from the range of `values`, padded by a share of it, onto `from`..`to`. */
export function scale(values, from, to, padding = 0.06) {
  let [low, high] = [Math.min(...values), Math.max(...values)];
  const margin = (high - low) * padding || (high === low ? Math.abs(high) * 0.1 || 1 : 0);
  [low, high] = [low - margin, high + margin];
  const place = (value) => from + ((value - low) / (high - low)) * (to - from);
  place.ends = [from, to];
  place.ticks = (apart, times = false) => {
    const least = (high - low) / Math.max(Math.abs(to - from) / apart, 2);
    const round = [1, 2, 5, 10].map((first) => first * 10 ** Math.floor(Math.log10(least)));
    const step = [...(times && least > 1 ? TIME_STEPS : []), ...round].find((size) => size >= least);
    const first = Math.ceil(low / step);
    return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
  };
  return place;
}

export function bottomAxis(x, top, bottom, format = number, times = false) {
  return x
    .ticks(90, times)
    .map((value) => [
      s("line.grid", { x1: x(value), x2: x(value), y1: top, y2: bottom }),
      s("text.tick", { x: x(value), y: bottom + 16, "text-anchor": "middle" }, format(value)),
    ]);
}

export function leftAxis(y, left, right) {
  return y
    .ticks(40)
    .map((value) => [
      s("line.grid", { x1: left, x2: right, y1: y(value), y2: y(value) }),
      s("text.tick", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, number(value, 8)),
    ]);
}

/** The room that the labels of a left axis need. */
export const axisWidth = (y) => 16 + 7 * Math.max(...y.ticks(40).map((value) => number(value, 8).length), 1);

export const canvas = (width, height, label, ...content) =>
  s("svg", { width, height, role: "img", "aria-label": label }, content);
