// The fresh re-runs behind the verdict: each measurement, the means, and the difference with its interval.

import { h, s } from "../dom.js";
import { count, interval, level, number, signedNumber, words } from "../format.js";
import { card, empty, toneOf } from "../parts.js";
import { bottomAxis, canvas, chart, scale } from "./frame.js";

const ROW = 34;

/** A row is {name, mean, interval, values, text}. With `zero`, the rows are differences. */
function forest(rows, width, { zero = false, tone = "plain" } = {}) {
  const left = Math.min(7 * Math.max(...rows.map((row) => row.name.length), 10) + 14, width * 0.4);
  const all = rows.flatMap((row) => [row.mean, ...(row.interval ?? []), ...row.values]);
  const x = scale(zero ? [0, ...all] : all, left, width - 16, 0.12);
  const bottom = rows.length * ROW + 8;
  const marks = rows.map((row, index) => {
    const y = (index + 0.5) * ROW + 10;
    return s(
      `g.${tone}`,
      s("title", `${row.name}: ${number(row.mean)}` + (row.interval ? `, interval ${interval(row.interval)}` : "")),
      s("text.row", { x: 0, y: y + 4 }, row.name.length * 7 > left ? `${row.name.slice(0, left / 7 - 2)}…` : row.name),
      row.values.map((value) => s("circle.sample", { cx: x(value), cy: y, r: 3.5 })),
      row.interval && s("path.whisker", { d: `M${x(row.interval[0])} ${y - 5}v10m0 -5H${x(row.interval[1])}m0 -5v10` }),
      s("circle.mean", { cx: x(row.mean), cy: y, r: 4.5 }),
      s(
        "text.label",
        { x: x(row.mean), y: y - 10, "text-anchor": "middle" },
        zero ? signedNumber(row.mean, 3) : number(row.mean, 5),
      ),
    );
  });
  const nothing = zero && s("line.reference", { x1: x(0), x2: x(0), y1: 0, y2: bottom });
  return canvas(
    width,
    bottom + 26,
    rows.map((row) => `${row.name}: ${number(row.mean)}`).join("; "),
    bottomAxis(x, 0, bottom),
    nothing,
    marks,
  );
}

function draw(result, width) {
  if (!result)
    return empty(
      "Not confirmed yet",
      "After the search, the best node and the baseline are measured again on seeds that it never used.",
    );
  const sample = (name) =>
    result[name] && { ...result[name], name, values: result[`${name}_values`].filter((value) => value != null) };
  // Where there is a verdict, the chart is of that. Its cells are in the paper.
  const sides = [sample("baseline"), sample("candidate")].filter(Boolean);
  const estimates = sides.length ? sides : result.conditions.map((condition) => ({ ...condition, values: [] }));
  const differences = (sides.length ? [] : result.contrasts).map((contrast) => ({
    ...contrast,
    name: `${contrast.first} − ${contrast.second}`,
  }));
  if (result.difference != null) differences.push({ ...result, name: "difference" });
  const rows = differences.map(({ name, difference, interval }) => ({ name, mean: difference, interval, values: [] }));
  const basis = result.n
    ? ` Basis: ${words(result.basis)}, ${count(result.n, { paired: "pair", items: "item" }[result.basis] ?? "repeat")}.`
    : "";
  const bars = ` Bars are 95% intervals${result.confidence > 0.95 ? `; that of the difference is ${level(result)}` : ""}.`;
  return [
    estimates.length > 0 && forest(estimates, width),
    rows.length > 0 && forest(rows, width, { zero: true, tone: toneOf(result.verdict) }),
    h(
      "p.sub",
      result.reason + basis + ([...estimates, ...rows].some((row) => row.interval) ? bars : ""),
    ),
    !sides.length && result.more > 0 && h("p.sub", `${result.more} more estimates are in confirmation.json.`),
  ];
}

export function confirmationPlot(run, signal) {
  return card(
    "Confirmation",
    chart(
      run,
      signal,
      (width) => draw(run.confirmation, width),
      () => run.confirmation,
    ),
  );
}
