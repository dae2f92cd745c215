"""The table of observations for other programs: as CSV, and as records."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, BinaryIO

import polars as pl

from ari.analysis.observations import TRAILING, frames_of, sources_of
from ari.errors import BadInput
from ari.rundir.reader import JournalReader

_FORMULA = r"^[\s=+@-]"
_NUMBER = r"^-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?(e[-+]?[0-9]+)?$"
_TEXT_COLUMNS = ("experiment", "arm", "node", "split", *TRAILING)


def selected(run: JournalReader, where: Mapping[str, object]) -> tuple[list[str], Iterator[pl.DataFrame]]:
    """The rows that have these values in these columns."""
    columns, frames = frames_of(run, sources_of(run))
    for name in where.keys() - (set(columns) - {"value"}):
        raise BadInput(f"There is no column {name!r} to select by. There are: {', '.join(columns[:-2])}, unit.")
    return columns, (
        frame.filter(True, *(pl.col(name) == str(level) for name, level in where.items())) for frame in frames
    )


def page(frames: Iterable[pl.DataFrame], offset: int, limit: int) -> tuple[int, list[pl.DataFrame]]:
    """How many rows there are, and up to `limit` of them."""
    total, parts = 0, []
    for frame in frames:
        if total < offset + limit and offset < total + len(frame):
            parts.append(frame[max(offset - total, 0) : offset + limit - total])
        total += len(frame)
    return total, parts


def write_csv(columns: list[str], frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    texts = pl.col(pl.String)
    defused = pl.when(texts.str.contains(_FORMULA) & ~texts.str.contains(_NUMBER)).then(texts.str.replace("^", "'"))
    header = pl.DataFrame([columns], orient="row")
    for part in (part for frame in chain([header], frames) for part in frame.iter_slices(100_000)):
        file.write(part.with_columns(defused.otherwise(texts)).write_csv(include_header=False).encode())


def records(frames: Iterable[pl.DataFrame]) -> list[dict[str, Any]]:
    """A seed, and a factor whose levels are all numbers, are given as numbers."""
    if not (parts := list(frames)):
        return []
    frame = pl.concat(parts)
    names = frame.columns
    for name in (name for name in names if name not in _TEXT_COLUMNS):
        if frame[name].str.contains(_NUMBER).all():
            whole = not frame[name].str.contains("[.e]").any()
            frame = frame.with_columns(pl.col(name).cast(pl.Int64 if whole else pl.Float64))
    return [dict(zip(names, row, strict=True)) for row in zip(*map(_shared, frame.iter_columns()), strict=True)]


def _shared(column: pl.Series) -> Iterable[Any]:
    """With one object for each label, however many rows have it."""
    if column.name == "value":
        return column
    labels = {label: label for label in column.unique()}
    return map(labels.__getitem__, column)
