"""The evidence as one table: a row for each value that was measured, or that the user supplied."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from ari.analysis.storage import from_parquet
from ari.protocol.measurement import Confirmation, Measurement, Series
from ari.protocol.plan import Plan
from ari.protocol.rows import REPEAT
from ari.rundir.blobs import Blobs
from ari.rundir.events import ComparisonEnded, Confirmed
from ari.rundir.reader import JournalReader
from ari.tree import Node

LEADING = ("experiment", "arm", "node", "seed", "split")
TRAILING = ("metric", "value", "unit")
SERIES = "\0series"  # No reported column can be named so.


@dataclass(frozen=True)
class Source:
    """A measurement, and what it was taken for."""

    experiment: str
    arm: str
    node: str
    measurement: Measurement
    levels: Mapping[str, str] = field(default_factory=dict)  # Of the parameters that were set.
    protocol: Plan | None = None  # If it is not the run's.


@dataclass(frozen=True)
class Observations:
    """What the analysis reads. Rows of one cell and one `seed` are averaged before anything else."""

    frame: pl.DataFrame  # Its column SERIES says which series a row comes from.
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
    state, tree, result = run.state, run.state.tree, run.state.confirmation
    sources = [
        Source("search" if state.runs_code else "supplied", _arm(run, node), node.id, node.measurement)
        for node in tree
        if node.valid and node.measurement and not node.serves
    ]
    earlier = [event.confirmation for event in run.events if isinstance(event, Confirmed)]
    earlier += [event.result for event in run.events if isinstance(event, ComparisonEnded)]
    tests = [ids for ids in dict.fromkeys(map(_behind, earlier)) if ids]
    names = {used: f"confirmation_{number}" for number, ids in enumerate(tests, 1) for used in ids}
    names |= dict.fromkeys(_behind(result) if result else (), "confirmation")
    for found in state.measurements.values():
        if found.valid and found.purpose in ("pilot", "confirmation") and tree[found.node].valid:
            sources.append(Source(names.get(found.id, "pilot"), _arm(run, tree[found.node]), found.node, found))
    for name, outcome in state.results.items():
        for series in outcome.findings.series if outcome.findings else ():
            sources += sources_in(series, state.measurements, name, outcome.experiment.protocol)
    return sources


def _behind(result: Confirmation) -> frozenset[str]:
    pooled = (used for series in result.series for used in series.measurements)
    return frozenset((*result.candidate_measurements, *result.baseline_measurements, *pooled))


def sources_in(series: Series, known: Mapping[str, Measurement], experiment: str, protocol: Plan) -> list[Source]:
    return [
        Source(experiment, series.arm, series.node, known[used], series.levels, protocol)
        for used in series.measurements
    ]


def _arm(run: JournalReader, node: Node) -> str:
    while node.label == "validation" and node.parent:  # It is its parent's files under another seed.
        node = run.state.tree[node.parent]
    return node.name


def frame_of(source: Source, blobs: Blobs, plan: Plan) -> pl.DataFrame:
    """A supplied table may have columns of its own for any of the leading ones."""
    measurement, rows, plan = source.measurement, source.measurement.rows, source.protocol or plan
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
        *(pl.lit(level, pl.String).alias(name) for name, level in source.levels.items()),
        unit=pl.coalesce("unit", unit) if "unit" in frame.columns else unit,
    )


def frames_of(run: JournalReader, sources: Sequence[Source]) -> tuple[list[str], Iterator[pl.DataFrame]]:
    """The table's columns, and its rows a measurement at a time, so that memory does not grow with their number."""
    stored = dict.fromkeys(source.measurement.rows.blob for source in sources if source.measurement.rows)
    labels = (name for blob in stored for name in _column_names(run.blobs, blob) if name not in LEADING + TRAILING)
    parameters = (name for source in sources for name in source.levels)
    columns = [*LEADING, *dict.fromkeys([*labels, *parameters]), *TRAILING]

    def frames() -> Iterator[pl.DataFrame]:
        for source in sources:
            assert run.state.plan is not None
            frame = frame_of(source, run.blobs, run.state.plan)
            yield frame.select(name if name in frame else pl.lit(None, pl.String).alias(name) for name in columns)

    return columns, frames()


def _column_names(blobs: Blobs, blob: str) -> Iterable[str]:
    with blobs.path(blob).open("rb") as file:
        return list(pl.read_parquet_schema(file))


def observations_of(
    series: Sequence[Series], known: Mapping[str, Measurement], blobs: Blobs, plan: Plan, *, by_arm: bool = True
) -> Observations:
    """Unless `by_arm`, the series are parts of one table, and it does not matter whose a row is."""
    sources = [(index, source) for index, one in enumerate(series) for source in sources_in(one, known, "", plan)]
    tables = [source.measurement.rows for _, source in sources if source.measurement.rows]
    arms = ["arm"] if by_arm and len({one.arm for one in series}) > 1 else []
    parameters = (name for one in series for name in one.levels)
    factors = tuple(dict.fromkeys([*arms, *parameters, *(name for rows in tables for name in rows.factors)]))
    # An evaluator that ignores the seed may make repeats of its own. Then those are all the repeats there are.
    unmoved = len(sources) == len(tables) > len(series) >= len({rows.blob for rows in tables}) and not arms
    labels = _column_names(blobs, tables[0].blob) if unmoved else ()
    own = [name for name in labels if name not in factors and REPEAT.fullmatch(name.removeprefix("reported_"))]
    parts = []
    for index, source in sources:
        frame = frame_of(source, blobs, plan)
        frame = frame.with_columns(seed=pl.coalesce(*(name for name in own[:1] if name in frame), "seed"))
        texts = [name for name in (*factors, "seed", "metric", "unit") if name in frame]
        parts.append(frame.select(pl.col(texts).cast(pl.Categorical), "value", pl.lit(index, pl.UInt16).alias(SERIES)))
    frame = pl.concat(parts, how="diagonal")
    paired = frame["seed"].null_count() == 0
    if not paired:  # Each row is a repeat of its own.
        frame = frame.with_columns(seed=pl.int_range(pl.len()))
    return Observations(frame, factors, next((rows.step for rows in tables if rows.step), None), paired)
