"""The plots that need no model. This is the one place that imports matplotlib, so it is itself imported late."""

import io
import json
import math
import textwrap
import threading
import warnings
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ari.paper.figures.data import close_up, measured
from ari.paper.templating import font_families
from ari.text import one_line

MAX_ROWS = 16
LOG_RANGE = 200  # Values that span this factor get a logarithmic axis.

LOG_SWEEP = 30
MARKS, DASHES = "os^Dv<>PX*", ("-", "--", "-.", ":")
_drawing = threading.Lock()  # A style is global to the process.


@lru_cache(maxsize=8)  # A review may send the figures back, and these do not change.
def draw(kind: str, data_json: str) -> dict[str, bytes]:
    """The figure by file type."""
    installed = set(font_manager.get_font_names())
    fonts = {"font.family": [name for name in font_families() if name in installed]}
    with _drawing, style.context(["default", "ari.paper.templates.figure", fonts]):
        figure = Figure()
        painters = {"estimates": _estimates, "cells": _cells, "progress": _progress, "ranking": _ranking}
        painters[kind](figure, json.loads(data_json))
        files = {"pdf": io.BytesIO(), "png": io.BytesIO()}
        with warnings.catch_warnings(action="ignore"):  # Of missing glyphs, which the PDF's engine reports too.
            figure.savefig(files["pdf"], format="pdf", metadata={"CreationDate": None})
            figure.set_layout_engine("none")
            figure.savefig(files["png"], format="png")
    return {suffix: file.getvalue() for suffix, file in files.items()}


def _label(text: str, width: int = 30) -> str:
    return textwrap.fill(one_line(text.replace("_", " "), 3 * width), width).replace("$", r"\$")


def _row_label(name: str) -> str:
    """At most two lines, so that rows never overlap: a long difference gets a line for each side."""
    sides = [_label(one_line(side, 34), 34) for side in name.split(" − ", 1)]
    return (" − " if len(name) <= 34 else "\n− ").join(sides)


def _quantity(data: dict[str, Any], width: int = 56) -> str:
    return _label(data["metric"] + (f" ({data['unit']})" if data["unit"] else ""), width)


def _spans_orders(values: Sequence[float]) -> bool:
    return min(values) > 0 and max(values) / min(values) > LOG_RANGE


def _rows(axes: Axes, rows: Sequence[dict[str, Any]], label: str) -> None:
    """A dot with its interval for each row, over the single measurements."""
    for place, row in enumerate(rows):
        repeats = row.get("repeats", []) if row.get("low") is not None else []
        axes.plot(repeats, [place + 0.2] * len(repeats), "|", color="0.55", markersize=5)
        spread = None if row.get("low") is None else [[row["mean"] - row["low"]], [row["high"] - row["mean"]]]
        axes.errorbar(row["mean"], place, xerr=spread, fmt="o", color="C0", markersize=4.5)
    axes.set_yticks(range(len(rows)), [_row_label(row["name"]) for row in rows])
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=label)
    axes.grid(axis="x", color="0.92")
    axes.margins(x=0.08)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if _spans_orders([row["mean"] if row.get("low") is None else row["low"] for row in rows]):
        axes.set_xscale("log")
        axes.minorticks_off()  # They take longer to lay out than all the rest.


def _estimates(figure: Figure, data: dict[str, Any]) -> None:
    means, differences = data["means"][:MAX_ROWS], data["differences"][: MAX_ROWS // 2]
    panels = [means, differences] if differences else [means]
    heights = [len(rows) + 0.3 for rows in panels]
    figure.set_figheight(min(0.55 * len(panels) + (0.36 if len(means) < 5 else 0.27) * sum(heights), 7.5))
    axes = figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
    _rows(axes[0], means, _quantity(data))
    if differences:
        _rows(axes[1], differences, f"difference in {_quantity(data)}")
        axes[1].set_xscale("linear")
        axes[1].axvline(0, color="0.3", linewidth=0.8, linestyle="--")


def _cells(figure: Figure, plot: dict[str, Any]) -> None:
    panels, series = plot["panels"], plot["series"]
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    lines = math.ceil(len(panels) / columns)
    figure.set_figheight(min(0.75 + lines * (2.0 if lines == 1 else 1.55), 7.5))
    grid = figure.subplots(lines, columns, squeeze=False).ravel()
    for spare in grid[len(panels) :]:
        spare.remove()
    handles = {}
    for axes, (title, panel) in zip(grid, panels.items(), strict=False):
        shown = {name: panel[name] for name in series if name in panel}
        names = list(dict.fromkeys(point[0] for points in shown.values() for point in points))
        for name, points in shown.items():
            number = series.index(name)
            if plot["kind"] == "grid":
                shift = 0.7 * ((number + 0.5) / len(series) - 0.5)
                points = [[names.index(place) + shift, *rest] for place, *rest in points]
            handles[name] = _series(axes, sorted(points, key=lambda point: point[0]), number, plot["kind"])
        _scale(axes, names, [point[1] for points in shown.values() for point in points], plot["kind"])
        axes.set_title(_label(title, 72 // columns))
    figure.supxlabel(_label(plot["axis"], 56), fontsize="medium")
    figure.supylabel(_quantity(plot, 16 + 14 * lines), fontsize="medium")
    if len(series) > 1:
        labels = [_label(name, 24) for name in handles]
        across = max(1, min(len(labels), 5, 78 // (6 + max(map(len, labels)))))
        figure.legend(list(handles.values()), labels, loc="outside upper center", ncols=across)


def _series(axes: Axes, points: Sequence[Sequence[Any]], number: int, kind: str) -> Any:
    """Colour, dashes and marks all differ, so that the series can be told apart in grey too."""
    x, mean = [point[0] for point in points], [point[1] for point in points]
    low, high = ([point[1] if point[end] is None else point[end] for point in points] for end in (2, 3))
    colour, mark = f"C{number}", MARKS[number]
    if kind == "curve":
        axes.fill_between(x, low, high, color=colour, alpha=0.2, linewidth=0)
        return axes.plot(x, mean, color=colour, linestyle=DASHES[number % len(DASHES)], linewidth=1.2)[0]
    bars = [[m - end for m, end in zip(mean, low, strict=True)], [end - m for m, end in zip(mean, high, strict=True)]]
    line = "none" if kind == "grid" else "-"
    look = {"color": colour, "marker": mark, "markersize": 3, "linestyle": line, "linewidth": 1, "capsize": 1.5}
    if kind == "sweep" and number == 0:  # It stays in sight where a later series lies on it.
        look |= {"markersize": 5.5, "markerfacecolor": "none"}
    return axes.errorbar(x, mean, yerr=bars, **look)  # type: ignore[arg-type]


def _scale(axes: Axes, places: Sequence[Any], means: Sequence[float], kind: str) -> None:
    if kind == "grid":
        axes.set_xticks(range(len(places)), [_label(name, 14) for name in places])
    elif kind == "sweep" and min(places) > 0 and max(places) / min(places) >= LOG_SWEEP:
        doubling = sum(math.log2(place).is_integer() for place in places) > len(places) / 2
        axes.set_xscale("log", base=2 if doubling else 10)
        axes.xaxis.set_major_formatter(lambda place, _: f"{place:g}")
    else:
        whole = all(place.is_integer() for place in places)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=whole, steps=[1, 2, 5, 10]))
    if _spans_orders(means):
        axes.set_yscale("log")
    axes.minorticks_off()
    axes.grid(axis="y", color="0.92")
    axes.set_axisbelow(True)


def _ranking(figure: Figure, data: dict[str, Any]) -> None:
    rows = sorted(measured(data), key=lambda row: row["mean"], reverse=data["direction"] == "maximize")[:12]
    figure.set_figheight(0.8 + 0.22 * len(rows))
    _rows(figure.subplots(), rows, _quantity(data))


def _progress(figure: Figure, data: dict[str, Any]) -> None:
    near = close_up(data)
    figure.set_figheight(3.9 if near else 2.5)
    panels = figure.subplots(2 if near else 1, squeeze=False, sharex=True)[:, 0]
    for axes in panels:
        _course(axes, data)
    whole, lowest = panels[0], panels[-1]
    whole.set_yscale("log" if _spans_orders([row["mean"] for row in measured(data)]) else "linear")
    whole.minorticks_off()
    if near:
        margin = 0.12 * (near[1] - near[0])
        lowest.set_ylim(near[0] - margin, near[1] + margin)
        figure.align_ylabels()
    lowest.set_xlabel("node, in order of creation")
    lowest.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    figure.legend(*whole.get_legend_handles_labels(), loc="outside upper center", ncols=4)


def _course(axes: Axes, data: dict[str, Any]) -> None:
    rows = measured(data)
    numbers, values = [row["number"] for row in rows], [row["mean"] for row in rows]
    best = list(accumulate(values, max if data["direction"] == "maximize" else min))
    axes.step(numbers, best, where="post", color="C0", linewidth=1.2, label="best so far")
    axes.plot(numbers, values, "o", color="0.45", markersize=3.5, label="measured")
    for row in rows:
        if row["name"] == data["candidate"]:
            axes.plot(row["number"], row["mean"], "*", color="C1", markersize=10, label=f"selected: {row['name']}")
        elif row["number"] == 0:
            axes.axhline(row["mean"], color="0.3", linewidth=0.8, linestyle="--", label="baseline")
    axes.margins(y=0.1)
    axes.set_ylabel(_quantity(data, 24))
