"""The evidence as one table: a row for each value that was measured, or that the user supplied."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from ari.analysis.storage import from_parquet
from ari.protocol.measurement import Measurement
from ari.protocol.plan import Plan
from ari.protocol.rows import REPEAT
from ari.rundir.blobs import Blobs
from ari.rundir.events import Confirmed
from ari.rundir.reader import JournalReader
from ari.tree import Node

LEADING = ("experiment", "arm", "node", "seed", "split")
TRAILING = ("metric", "value", "unit")


@dataclass(frozen=True)
class Source:
    """A measurement, and what it was taken for."""

    experiment: str
    arm: str
    node: str
    measurement: Measurement


@dataclass(frozen=True)
class Observations:
    """What the analysis reads. Rows of one cell and one `seed` are averaged before anything else."""

    frame: pl.DataFrame
    factors: tuple[str, ...]  # `arm` among them, where there are several.
    step: str | None
    paired: bool  # Whether equal seeds mean equal conditions.

    def divided(self) -> pl.DataFrame:
        """The rows that were reported by some factor."""
        return self.frame.filter(
            pl.any_horizontal(pl.col(name).is_not_null() for name in self.factors if name != "arm")
        )


def sources_of(run: JournalReader) -> list[Source]:
    """Every valid measurement of a finished node, in the order of the run."""
    state, tree = run.state, run.state.tree
    sources = [
        Source("search" if state.runs_code else "supplied", _arm(run, node), node.id, node.measurement)
        for node in tree
        if node.valid and node.measurement
    ]
    results = [event.confirmation for event in run.events if isinstance(event, Confirmed)]
    experiments = {
        used: "confirmation" if result == state.confirmation else f"confirmation_{number}"
        for number, result in enumerate(results, 1)
        for used in (*result.candidate_measurements, *result.baseline_measurements)
    }
    for found in state.measurements.values():
        if found.valid and found.purpose in ("pilot", "confirmation") and tree[found.node].valid:
            sources.append(Source(experiments.get(found.id, "pilot"), _arm(run, tree[found.node]), found.node, found))
    return sources


def _arm(run: JournalReader, node: Node) -> str:
    while node.label == "validation" and node.parent:  # It is its parent's files under another seed.
        node = run.state.tree[node.parent]
    return node.name


def frame_of(source: Source, blobs: Blobs, plan: Plan) -> pl.DataFrame:
    """A supplied table may have columns of its own for any of the leading ones."""
    measurement, rows = source.measurement, source.measurement.rows
    named = {name: value for name, value in measurement.values.items() if not (rows and name in rows.scored)}
    frame = pl.DataFrame(
        {"metric": list(named), "value": list(named.values())}, {"metric": pl.String, "value": pl.Float64}
    )
    if rows:
        frame = pl.concat([from_parquet(blobs.path(rows.blob)), frame], how="diagonal")
    names = plan.metrics if rows and rows.factors else frame["metric"].unique()
    units = {name: stated for name in names if (stated := plan.unit_of(name))}
    unit = pl.col("metric").replace_strict(units, default=None, return_dtype=pl.String)
    ran = bool(measurement.commands)
    given = (
        source.experiment,
        source.arm,
        source.node,
        *((measurement.seed, measurement.split) if ran else (None, None)),
    )
    return frame.with_columns(
        *(
            pl.lit(None if value is None else str(value), pl.String).alias(name)
            for name, value in zip(LEADING, given, strict=True)
            if name not in frame.columns
        ),
        unit=pl.coalesce("unit", unit) if "unit" in frame.columns else unit,
    )


def frames_of(run: JournalReader, sources: Sequence[Source]) -> tuple[list[str], Iterator[pl.DataFrame]]:
    """The table's columns, and its rows a measurement at a time, so that memory does not grow with their number."""
    stored = dict.fromkeys(source.measurement.rows.blob for source in sources if source.measurement.rows)
    labels = (name for blob in stored for name in _column_names(run.blobs, blob) if name not in LEADING + TRAILING)
    columns = [*LEADING, *dict.fromkeys(labels), *TRAILING]

    def frames() -> Iterator[pl.DataFrame]:
        for source in sources:
            assert run.state.plan is not None
            frame = frame_of(source, run.blobs, run.state.plan)
            yield frame.select(name if name in frame else pl.lit(None, pl.String).alias(name) for name in columns)

    return columns, frames()


def _column_names(blobs: Blobs, blob: str) -> Iterable[str]:
    with blobs.path(blob).open("rb") as file:
        return list(pl.read_parquet_schema(file))


def observations_of(sources: Sequence[Source], blobs: Blobs, plan: Plan) -> Observations:
    tables = [source.measurement.rows for source in sources if source.measurement.rows]
    arms = ["arm"] if len({source.arm for source in sources}) > 1 else []
    factors = tuple(dict.fromkeys([*arms, *(name for rows in tables for name in rows.factors)]))
    # An evaluator that ignores the seed may make repeats of its own. Then those are all the repeats there are.
    unmoved = len(sources) == len(tables) > 1 and len({rows.blob for rows in tables}) == 1 and not arms
    labels = _column_names(blobs, tables[0].blob) if unmoved else ()
    own = [name for name in labels if name not in factors and REPEAT.fullmatch(name.removeprefix("reported_"))]
    parts = []
    for source in sources:
        frame = frame_of(source, blobs, plan)
        frame = frame.with_columns(seed=pl.coalesce(*own[:1], "seed"))
        texts = [name for name in (*factors, "seed", "metric", "unit") if name in frame]
        parts.append(frame.select(pl.col(texts).cast(pl.Categorical), "value"))
    frame = pl.concat(parts, how="diagonal")
    paired = frame["seed"].null_count() == 0
    if not paired:  # Each row is a repeat of its own.
        frame = frame.with_columns(seed=pl.int_range(pl.len()))
    return Observations(frame, factors, next((rows.step for rows in tables if rows.step), None), paired)
