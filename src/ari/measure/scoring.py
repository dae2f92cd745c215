"""From a report to what a measurement keeps of it: the values that rank a node, and the table behind them."""

import math
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from ari.context import RunContext
from ari.measure.validity import fault_in
from ari.protocol import rows
from ari.protocol.expressions import names_in
from ari.protocol.measurement import Measurement, Rows
from ari.protocol.plan import Plan
from ari.protocol.report.reader import Report
from ari.rundir.blobs import Blobs
from ari.rundir.state import RunState
from ari.text import first_of

MOST_NAMED = 200  # Values that the journal holds. Any more are in the measurement's table.
MOST_DESCRIBED = 60
MOST_MASKED = 500


def assess(run: RunContext, plan: Plan, report: Report, *, searching: bool, hides: bool) -> dict[str, Any]:
    """A measurement's `values`, `rows` and `error`. Raises ValueError for rows that cannot be read."""
    table = _table(run, plan, report, hides)
    cells = rows.final_cells(table)
    scores, error = _scores(run, plan, {name: found for name, found in cells.items() if name not in report.values})
    everything = report.values | scores
    # The search reads `values`. What is held back from it is in the table alone.
    open_ = {name: value for name, value in everything.items() if not (searching and plan.is_held_back(name))}
    error = error or fault_in(open_, plan) or _out_of_bounds(plan, open_, {name: cells[name] for name in scores})
    values = _few(plan, {name: value for name, value in open_.items() if math.isfinite(value)})
    rest = {name: value for name, value in report.values.items() if name not in values and math.isfinite(value)}
    if not table.value and not rest:
        return {"values": values, "rows": None, "error": error}
    stored = store(run.blobs, _with_values(table, rest))
    kept = {"cells": sum(map(len, cells.values())), "scored": tuple(name for name in scores if name in values)}
    return {"values": values, "rows": stored.model_copy(update=kept), "error": error}


def held_back_values(plan: Plan, report: Report) -> list[float]:
    """Some of them, to be masked wherever they were printed."""
    if not plan.held_back:
        return []
    named: list[dict[str, Any]] = [report.values, *report.rows[:MOST_MASKED], *report.rows[-MOST_MASKED:]]
    named += [{str(row["metric"]): row["value"]} for row in named if {"metric", "value"} <= row.keys()]
    held = {name for name in {name for row in named for name in row} if plan.is_held_back(name)}
    return list({row[name] for row in named for name in held if type(row.get(name)) is float})


def model_report(state: RunState, plan: Plan) -> Measurement | None:
    """The baseline's measurement, as which others are read, unless another program reports."""
    return state.tree.baseline.measurement if state.tree.baseline and plan.serves != "own_program" else None


def said_of(run: RunContext, plan: Plan) -> rows.Said:
    """What the baseline's columns were, they are in every candidate."""
    baseline = model_report(run.state, plan)
    known = baseline.rows if baseline else None
    factors = plan.factors or list(known.factors if known else ())
    metrics = [*plan.metrics, *(known.scored if known else ())]
    return rows.Said(factors, plan.step, metrics, binding=bool(run.state.goal.factors) and plan.serves != "own_program")


def _table(run: RunContext, plan: Plan, report: Report, hides: bool) -> rows.Table:
    table = rows.own_names(rows.tabulate(rows.columns_of(report.rows), said_of(run, plan)))
    rows.check_size(len(table.value) + len(report.values))
    if not (hides and plan.metric):
        return table
    # A list or a column could be the hidden answers themselves.
    wanted = {name for name in set(table.metric) if name in plan.metrics or plan.is_held_back(name)}
    kept = [index for index, name in enumerate(table.metric) if name in wanted]
    return table._replace(
        labels={name: [levels[index] for index in kept] for name, levels in table.labels.items()},
        metric=[table.metric[index] for index in kept],
        value=[table.value[index] for index in kept],
        unit=table.unit and [table.unit[index] for index in kept],
    )


def _scores(run: RunContext, plan: Plan, cells: rows.Cells) -> tuple[dict[str, float], str | None]:
    """Candidates are ranked over the same cells: the baseline's."""
    is_probe = run.state.plan is not None and plan.vary != run.plan.vary
    baseline = None if plan.study or is_probe or plan.serves != "search" else run.state.tree.baseline
    theirs = cells_of(run.blobs, baseline.measurement) if baseline and baseline.measurement else {}
    scores, error = {}, None
    for name, own in cells.items():
        try:
            scores[name] = rows.score(own, theirs.get(name), geometric=name in plan.geometric)
        except KeyError as missing:
            if name == plan.metric or any(other.name == name and other.is_bounded for other in plan.other_metrics):
                error = error or f"The baseline has {name} at {_spelled(missing.args[0])}, and this candidate lacks it."
    return scores, error


def _out_of_bounds(plan: Plan, values: Mapping[str, float], cells: rows.Cells) -> str | None:
    """A bound holds in every cell, and not only on average."""
    bounded = [other.name for other in plan.other_metrics if other.is_bounded and other.name in cells]
    unchecked = plan.model_copy(update={"correctness": ()})
    extremes = ({**values, name: pick(cells[name].values())} for name in bounded for pick in (min, max))
    return next(filter(None, (fault_in(extreme, unchecked) for extreme in extremes)), None)


def _few(plan: Plan, values: dict[str, float]) -> dict[str, float]:
    if len(values) <= MOST_NAMED:
        return values
    checked = (name for check in (*plan.correctness, *plan.invariants) for name in names_in(check))
    needed = [name for name in (*plan.metrics, *checked, *plan.required_measured) if name in values]
    return {name: values[name] for name in (*needed, *list(values)[len(needed) - MOST_NAMED :])}


def _with_values(table: rows.Table, values: Mapping[str, float]) -> rows.Table:
    blank: list[str | None] = [None] * len(values)
    return table._replace(
        labels={name: levels + blank for name, levels in table.labels.items()},
        metric=[*table.metric, *values],
        value=[*table.value, *values.values()],
        unit=table.unit and table.unit + blank,
    )


def store(blobs: Blobs, table: rows.Table) -> Rows:
    from ari.analysis.storage import to_parquet  # Slow to load, and most evaluators report a few values.

    levels = {name: len(set(table.labels[name]) - {None}) for name in table.factors}
    blob = blobs.put(to_parquet(table.labels, table.metric, table.value, table.unit))
    return Rows(blob=blob, count=len(table.value), factors=levels, step=table.step)


def cells_of(blobs: Blobs, measurement: Measurement) -> rows.Cells:
    found = measurement.rows
    return _stored_cells(blobs.path(found.blob), tuple(found.factors), found.step) if found else {}


@lru_cache(maxsize=2)  # Every candidate asks for the baseline's.
def _stored_cells(file: Path, factors: tuple[str, ...], step: str | None) -> rows.Cells:
    from ari.analysis.storage import from_parquet

    columns: dict[str, list[Any]] = from_parquet(file).to_dict(as_series=False)
    return rows.final_cells(rows.Table(columns, columns["metric"], columns["value"], None, factors, step))


def describe_cells(run: RunContext, measurement: Measurement | None) -> str:
    """For a prompt: the cells of the metric that matters most, and how many more there are."""
    if measurement is None or measurement.rows is None or not measurement.rows.factors:
        return ""
    cells = {name: own for name, own in cells_of(run.blobs, measurement).items() if not run.plan.is_held_back(name)}
    if not cells:
        return ""
    name = next(name for name in (*run.plan.metrics, *cells) if name in cells)
    ranked = rows.ranked(cells[name])
    shown = [f"{_spelled(key)}: {cells[name][key]:.4g}" for key in ranked[:MOST_DESCRIBED]]
    more = f"; and {len(ranked) - len(shown)} more cells" if len(ranked) > len(shown) else ""
    others = [other for other in cells if other != name]
    return f"{name} by cell: {'; '.join(shown)}{more}." + (f" Not shown: {first_of(others, 10)}." if others else "")


def _spelled(key: rows.Key) -> str:
    return (
        ", ".join(
            f"the last {factor}" if level == rows.LAST else f"{factor} {level}"
            for factor, level in sorted(key, key=lambda item: item[1] == rows.LAST)
        )
        or "no factor"
    )
