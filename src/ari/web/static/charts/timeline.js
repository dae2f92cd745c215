// When each node was being worked on, one lane for each worker.

import { s } from "../dom.js";
import { duration } from "../format.js";
import { card, empty } from "../parts.js";
import { bottomAxis, canvas, chart, scale } from "./frame.js";
import { bar, marks, pointable } from "./marks.js";

/** Workers have no names in the journal: a node takes the first lane that is free when it starts. */
function bars(run) {
  const seconds = (at) => (Date.parse(at) - Date.parse(run.started_at)) / 1000;
  const now = run.status === "running" ? run.now : run.last_event_at;
  const started = [...run.nodes.values()].filter((node) => node.started_at);
  const spans = started.map((node) => ({ node, from: seconds(node.started_at), to: seconds(node.finished_at ?? now) }));
  const busyUntil = [];
  for (const span of spans.sort((a, b) => a.from - b.from)) {
    const free = busyUntil.findIndex((end) => end <= span.from);
    span.lane = free < 0 ? busyUntil.length : free;
    busyUntil[span.lane] = span.to;
  }
  return { spans, lanes: busyUntil.length };
}

function draw(run, width) {
  const { spans, lanes } = bars(run);
  if (!lanes) return empty("No node has started yet");
  const lane = Math.min(Math.max(170 / lanes, 3), 34);
  const x = scale([0, Math.max(...spans.map((span) => span.to), 0.1)], 28, width - 16, 0);
  const names =
    lane >= 13
      ? Array.from({ length: lanes }, (_, index) => s("text.tick", { x: 0, y: (index + 0.5) * lane + 4 }, index + 1))
      : [];
  return canvas(
    width,
    lanes * lane + 24,
    `Timeline of ${lanes} workers`,
    bottomAxis(x, 0, lanes * lane, duration, true),
    names,
    marks(
      spans.map((span) =>
        bar(
          span.node,
          x(span.from),
          (span.lane + 0.16) * lane,
          Math.max(x(span.to) - x(span.from) - 1, 1),
          lane * 0.68,
        ),
      ),
    ),
  );
}

export function timeline(run, signal) {
  const holder = chart(
    run,
    signal,
    (width) => draw(run, width),
    () => [run.seen, run.now],
  );
  return card("Workers", pointable(holder, run));
}
