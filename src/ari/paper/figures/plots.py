"""Lays estimates out as plots: a step or a setting on the axis, the compared factor as series, the rest as panels."""

from collections.abc import Iterator
from typing import Any

from ari.paper.tables import estimate_tables
from ari.protocol.measurement import Findings, level_name
from ari.protocol.rows import LAST, as_number

MOST_PANELS, MOST_SERIES = 12, 10

Plot = dict[str, Any]  # Plain data, which `standard.draw` draws.


def plots_of(result: Findings, cells: list[dict[str, Any]]) -> Iterator[Plot]:
    """One for each metric that has an axis. Failing that, the first table's grid, with its columns along the axis."""
    design = result.design
    for metric, axis in design.axes.items():
        points = [
            cell for cell in cells if cell["metric"] == metric and as_number(cell["levels"].get(axis)) is not None
        ]
        if points:
            yield _plot(points, axis, design.compared, "curve" if axis == design.step else "sweep")
    first = next(iter(estimate_tables(result)), None)
    if first and not design.axes and first.column_factor not in ("", "metric", design.compared):
        points = [
            cell for cell in cells if cell["metric"] == first.metrics[0] and first.column_factor in cell["levels"]
        ]
        if points:
            yield _plot(points, first.column_factor, design.compared, "grid")


def _plot(points: list[dict[str, Any]], axis: str, compared: str, kind: str) -> Plot:
    others = list(dict.fromkeys(name for point in points for name in point["levels"] if name != axis))
    varying = [name for name in others if len({point["levels"].get(name) for point in points}) > 1]
    by = compared if compared in varying else next(iter(varying), None)
    panels: dict[str, dict[str, list[list[Any]]]] = {}
    for point in points:
        names = {name: level_name(name, level) for name, level in point["levels"].items() if level != LAST}
        panel = panels.setdefault(", ".join(names[name] for name in varying if name != by and name in names), {})
        place = point["levels"][axis] if kind == "grid" else float(point["levels"][axis])
        panel.setdefault(names.get(by, ""), []).append([place, point["mean"], point["low"], point["high"]])
    series = list(dict.fromkeys(name for panel in panels.values() for name in panel))
    return {
        "kind": kind,
        "metric": points[0]["metric"],
        "unit": points[0]["unit"],
        "axis": axis,
        "by": by,
        "panel_factors": [name for name in varying if name != by],
        "fixed": {
            name: points[0]["levels"][name] for name in others if name not in varying and name in points[0]["levels"]
        },
        "series": series[:MOST_SERIES],
        "panels": dict(list(panels.items())[:MOST_PANELS]),
        "partial": len(series) > MOST_SERIES or len(panels) > MOST_PANELS,
        "noisy": any(point["low"] is not None for point in points),
    }
