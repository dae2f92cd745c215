"""Runs inside the sandbox: draws `plot.py` over `data.json`, and refuses a figure that is empty or typed in.

It draws twice, once over shifted data. Whatever stays the same did not come from the data.
"""

import json
import re
import sys
import traceback
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from matplotlib import font_manager, pyplot
from matplotlib.axes import Axes
from matplotlib.axis import Tick
from matplotlib.collections import PathCollection, PolyCollection, QuadMesh
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.text import Text

DESCRIBED_POINTS = 40
_AXIS_MARK = re.compile(r"\$\\mathdefault.*|[-−+]?[\d.,]+ ?[%x×]?")
_RESULT = re.compile(r"(?<![\w.])\d+(?:\.\d+ ?%?| ?%|[x×](?!\w))")


def draw(data_json: str) -> Figure:
    Path("data.json").write_text(data_json, encoding="utf-8")
    pyplot.close("all")
    script = compile(Path("plot.py").read_text(encoding="utf-8"), "plot.py", "exec")
    with mock.patch.object(pyplot, "close"), mock.patch.object(pyplot, "show"), mock.patch.object(Figure, "savefig"):
        try:
            exec(script, {"__name__": "__main__", "data": json.loads(data_json), "plt": pyplot})
        except SystemExit as error:
            if error.code:
                raise
    return pyplot.gcf()


def series(figure: Figure) -> list[list[float]]:
    """The coordinates of each line, scatter, group of bars and image."""
    found: list[Any] = []
    for axes in figure.axes:
        if axes.get_label() == "<colorbar>":
            continue
        for artist, points in marks_of(axes):
            found.append([bar.get_bbox().bounds for bar in artist] if isinstance(artist, BarContainer) else points)
        found += [p.vertices for a in axes.collections if isinstance(a, PolyCollection) for p in a.get_paths()[:1]]
        found += [
            a.get_array() for a in (*axes.images, *axes.collections) if a in axes.images or isinstance(a, QuadMesh)
        ]
    arrays: list[Any] = [np.ma.masked_invalid(np.ma.asarray(points, dtype=float)) for points in found]
    return [a.compressed().tolist() for a in arrays if a.size and not np.ma.getmaskarray(a).any(axis=-1).all()]


def stated_numbers(figure: Figure) -> set[str]:
    """The numbers in its text, but not those that only mark an axis."""
    ticks = {label for tick in figure.findobj(Tick) for label in (tick.label1, tick.label2)}
    texts = [text for text in figure.findobj(Text) if text not in ticks or not _AXIS_MARK.fullmatch(text.get_text())]
    return {number for text in texts for number in _RESULT.findall(text.get_text())}


def described(figure: Figure) -> str:
    """What a reader sees in it, for a writer who cannot."""
    lines = []
    for axes in figure.axes:
        for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
            marks = [label.get_text() for label in axis.get_ticklabels()]
            names = [mark for mark in marks if mark and not _AXIS_MARK.fullmatch(mark)]
            lines.append(f"{name} axis {axis.get_label_text()!r}, {axis.get_scale()} {names or ''}".strip())
        for artist, points in marks_of(axes):
            label = "" if str(artist.get_label()).startswith("_") else f" {artist.get_label()!r}"
            kind = "bars" if isinstance(artist, BarContainer) else "points"
            label += f", the first {DESCRIBED_POINTS}" * (len(points) > DESCRIBED_POINTS)
            lines.append(f"{len(points)} {kind}{label}: {' '.join(map(_point, points[:DESCRIBED_POINTS]))}")
        lines += [f"note {note.get_text()!r}" for note in axes.texts]
    return "; ".join(lines)


def marks_of(axes: Axes) -> list[tuple[Any, Any]]:
    """Each line, scatter and group of bars, with its points."""
    found: list[tuple[Any, Any]] = [(a, a.get_xydata()) for a in axes.lines if a.get_transform() == axes.transData]
    found += [(dots, dots.get_offsets()) for dots in axes.collections if isinstance(dots, PathCollection)]
    found += [(bars, bars.datavalues) for bars in axes.containers if isinstance(bars, BarContainer)]
    return [(artist, points) for artist, points in found if points is not None and len(points)]


def _point(point: Any) -> str:
    return "(" + ", ".join(f"{value:.5g}" for value in np.ma.filled(np.ma.ravel(point).astype(float), np.nan)) + ")"


def main() -> str | None:
    real = Path("data.json").read_text(encoding="utf-8")
    pyplot.style.use("figure.mplstyle")
    installed = font_manager.get_font_names()
    pyplot.rcParams["font.family"] = [name for name in pyplot.rcParams["font.family"] if name in installed]
    shifted = draw(json.dumps(json.loads(real, parse_float=lambda text: float(text) * 1.37 + 0.11)))
    other_series, other_numbers = series(shifted), stated_numbers(shifted)
    figure = draw(real)
    drawn = series(figure)
    fixed = [points for points in drawn if points in other_series]
    if not drawn:
        return "The figure is empty: no axes hold any data. Use only the keys that `data` has."
    if len(fixed) == len(drawn) or any(len(set(points)) > 3 for points in fixed):
        return "The figure shows values that do not come from `data`. Type in no values."
    names = " ".join(re.findall(r'"[^"]*"', real)) + Path("quotable.txt").read_text(encoding="utf-8")
    if typed := [number for number in stated_numbers(figure) & other_numbers if number not in names]:
        return f"The figure's text has numbers that do not come from `data`: {', '.join(sorted(typed))}."
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # Laid out once, for both files.
    box = figure.get_tightbbox().padded(0.1)
    figure.savefig("figure.pdf", metadata={"CreationDate": None}, bbox_inches=box)
    figure.savefig("figure.png", bbox_inches=box)
    Path("figure.txt").write_text(described(figure), encoding="utf-8")
    return None


if __name__ == "__main__":
    # A traceback that names this folder would make each repair request a new one after a resume.
    sys.excepthook = lambda kind, error, trace: print(
        *(f"plot.py, line {f.lineno}: {f.line}" for f in traceback.extract_tb(trace) if f.filename == "plot.py"),
        *traceback.format_exception_only(error),
        sep="\n",
        file=sys.stderr,
    )
    sys.exit(main())
