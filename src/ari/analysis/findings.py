"""Estimates and contrasts: the one analysis of a table of observations, whatever the table came from.

The unit of repetition is the seed. A contrast is between two cells that differ in one factor and in nothing else.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import ceil, isfinite
from statistics import fmean

import polars as pl

from ari.analysis import statistics
from ari.analysis.observations import SERIES, Observations
from ari.protocol.measurement import Cell, Contrast, Design, Estimate, Findings, cell_names
from ari.protocol.rows import LAST

# What a paper can hold. The export has the rest.
MOST_METRICS, MOST_NAMED_CONDITIONS = 12, 200
MOST_CELLS = 120  # Of one metric, its curves aside; and the most contrasts.
MOST_LEVELS = 100  # Of the factor that is compared.
MOST_PLOTS, MOST_POINTS = 3, 1200
FEWEST_SWEPT = 4  # With fewer levels, a setting makes columns of a table and no axis.

Pair = tuple[str, str]  # Two levels of the compared factor: the first minus the second.


@dataclass
class _Sample:
    cell: Cell
    unit: str
    values: dict[str, float] = field(default_factory=dict)  # By seed.
    series: set[int] = field(default_factory=set)
    name: str = ""


def levels_of(table: Observations, metrics: Sequence[str]) -> dict[str, list[str]]:
    """The factors that can be compared in the leading metric that has any, with their levels.

    Failing that, the values that no factor divides: an evaluator may give each condition a name of its own.
    """
    names = _ordered(table, metrics)
    for metric in names[:MOST_METRICS]:
        part = table.frame.filter(pl.col("metric") == metric)
        found = {name: _levels(part, name) for name in table.factors if name != table.step}
        if usable := {name: levels.to_list() for name, levels in found.items() if 1 < len(levels) <= MOST_LEVELS}:
            return usable
    divided = set(_levels(table.divided(), "metric")) if table.factors else set()
    named = [name for name in names[:MOST_NAMED_CONDITIONS] if name not in divided]
    return {"metric": named} if len(named) > 1 or not divided else {}


def analyse(
    table: Observations,
    metrics: Sequence[str],
    compared: str,
    pairs: Sequence[Pair],
    *,
    settled: Collection[str] = (),
    contrasted: int = 1,
    family: int = 0,
) -> Findings:
    """`metrics` lead. The pairs are contrasted at each level of the other factors.

    That is done in the first `contrasted` metrics that have them. The intervals hold jointly, also with the rest of a
    larger `family`. A metric in `settled` has a result already, so it is listed only where there is more to say.
    """
    names = _ordered(table, metrics)[: MOST_NAMED_CONDITIONS if compared == "metric" else MOST_METRICS]
    parts = table.frame.filter(pl.col("metric").is_in(names)).partition_by("metric", as_dict=True)
    finals: list[_Sample] = []
    points: list[_Sample] = []
    axes: dict[str, str] = {}
    averaged: dict[str, tuple[str, ...]] = {}
    covered, unshared, uneven = 0, False, False
    for name in names:
        part = parts[(name,)]
        factors = [factor for factor in table.factors if part[factor].null_count() < len(part)]
        final, ends = at_last_step(part, factors, table.step)
        uneven |= ends > 1
        kept = _listable(final, factors, compared, table.step)
        common = final
        if over := tuple(factor for factor in factors if factor not in kept):
            averaged[name] = over
            common = shared_by_all(final, kept, over, compared)
            unshared |= len(common) < len(final)
        axis = _axis(part, factors, table.step) if len(axes) < MOST_PLOTS else None
        if name not in settled or set(kept) - {compared, table.step}:
            finals += _samples(common, name, kept)
        shown = final
        if axis:
            axes[name] = axis
        if axis and (axis == table.step or axis in over):
            along = [factor for factor in factors if factor in kept or factor == axis]
            drawn = _thinned(part if axis == table.step else final, along, axis)
            rest = [factor for factor in over if factor != axis]
            points += _whole_points(_samples(shared_by_all(drawn, along, rest, compared), name, along), axis)
            shown = pl.concat([final, drawn]) if axis != table.step else drawn
        covered += _count(shown, factors)
    sound = [sample for sample in (*finals, *points) if all(map(isfinite, sample.values.values()))]
    for sample, name in zip(sound, cell_names([sample.cell for sample in sound], compared), strict=True):
        sample.name = name
    design = Design(
        compared=compared,
        step=table.step,
        axes=axes,
        averaged=averaged,
        unshared=unshared,
        uneven=uneven,
        unlisted=max(_count(table.frame, ["metric", *table.factors]) - covered, 0),
        incomplete=len(finals) + len(points) - len(sound),
    )
    listed = {id(sample) for sample in finals}
    matched = _matched([sample for sample in sound if id(sample) in listed], compared, pairs, contrasted)
    # Bonferroni's: it holds however the contrasts are correlated.
    alpha = statistics.ALPHA / max(len(matched), family, 1)
    return Findings(
        design=design,
        conditions=tuple(map(_estimate, sound)),
        contrasts=tuple(_contrast(first, second, alpha, paired=table.paired) for first, second in matched),
    )


def _ordered(table: Observations, metrics: Sequence[str]) -> list[str]:
    reported = _levels(table.frame, "metric").head(MOST_NAMED_CONDITIONS).to_list()
    return list(dict.fromkeys([*(name for name in metrics if (table.frame["metric"] == name).any()), *reported]))


def _levels(frame: pl.DataFrame, factor: str) -> pl.Series:
    return frame[factor].drop_nulls().unique(maintain_order=True)


def _place(factor: str) -> pl.Expr:
    """A level as a number; null for one that is none."""
    number = pl.col(factor).cast(pl.String).cast(pl.Float64, strict=False)
    return pl.when(number.is_finite()).then(number)


def _count(frame: pl.DataFrame, factors: Sequence[str]) -> int:
    return frame.select(factors).n_unique() if factors else 1


def at_last_step(frame: pl.DataFrame, factors: Sequence[str], step: str | None) -> tuple[pl.DataFrame, int]:
    """Runs may stop at different steps, so each curve is taken at its own last. Also gives how many those are."""
    if step is None or step not in factors:
        return frame, 0
    curve = [name for name in factors if name != step] + (["seed"] if frame["seed"].dtype == pl.Categorical else [])
    place = _place(step)
    last = frame.filter(place.is_null() | (place == place.max().over(curve or "metric")))
    named = last.with_columns(pl.when(place.is_null()).then(step).otherwise(pl.lit(LAST, pl.Categorical)).alias(step))
    return named, last.select(place.drop_nulls().n_unique()).item()


def _listable(frame: pl.DataFrame, factors: Sequence[str], compared: str, step: str | None) -> list[str]:
    """The factors that are left once those with the most levels are averaged over, until the cells are few."""
    kept = list(factors)
    while _count(frame, kept) > MOST_CELLS and (others := [name for name in kept if name != compared]):
        kept.remove(max(others, key=lambda name: (frame[name].n_unique(), name != step)))
    return kept if _count(frame, kept) <= MOST_CELLS else []


def _axis(frame: pl.DataFrame, factors: Sequence[str], step: str | None) -> str | None:
    sizes = {name: _levels(frame, name).to_frame().select(_place(name)).to_series().count() for name in factors}
    if step and sizes.get(step, 0) > 1:
        return step
    longest = max(sizes, key=sizes.__getitem__, default=None)
    if longest is None or sizes[longest] < FEWEST_SWEPT:
        return None
    # Beside 3.9, the level 3.10 is a name, and has no place on a line.
    decimals = _levels(frame, longest).cast(pl.String).str.extract(r"\.(\d+)$").drop_nulls()
    return None if decimals.str.len_chars().n_unique() > 1 and decimals.str.contains(r"\d0$").any() else longest


def _thinned(frame: pl.DataFrame, factors: Sequence[str], axis: str) -> pl.DataFrame:
    """The rows at evenly spaced levels of the axis, the first and the last among them."""
    places = _levels(frame, axis).to_frame().filter(_place(axis).is_not_null()).sort(_place(axis))[axis]
    room = max(MOST_POINTS // _count(frame, [name for name in factors if name != axis]), 5)
    kept = [*places.gather_every(ceil(len(places) / room)), places[-1]]
    return frame.filter(pl.col(axis).is_in(kept))


def shared_by_all(frame: pl.DataFrame, kept: Sequence[str], over: Sequence[str], compared: str) -> pl.DataFrame:
    """A mean is only over what every compared level has."""
    if not (over and compared in kept):
        return frame
    context, sides = [name for name in kept if name != compared], pl.col(compared).n_unique()
    return frame.filter(sides.over([*context, *over]) == sides.over(context or "metric"))


def _samples(frame: pl.DataFrame, metric: str, factors: Sequence[str]) -> list[_Sample]:
    unit = next(iter(_levels(frame, "unit")), "")
    means = frame.group_by(*factors, "seed", maintain_order=True).agg(pl.col("value").mean(), pl.col(SERIES).unique())
    samples: dict[tuple[str | None, ...], _Sample] = {}
    for *levels, seed, value, series in means.iter_rows():
        if (key := tuple(levels)) not in samples:
            named = {name: level for name, level in zip(factors, levels, strict=True) if level is not None}
            samples[key] = _Sample(Cell(metric=metric, levels=named), unit)
        samples[key].values[seed] = value
        samples[key].series.update(series)
    return list(samples.values())


def _whole_points(samples: list[_Sample], axis: str) -> list[_Sample]:
    """A mean over only the runs that went on for longest would bend the curve."""

    def curve(sample: _Sample) -> tuple[tuple[str, str], ...]:
        return tuple(item for item in sample.cell.levels.items() if item[0] != axis)

    most: dict[tuple[tuple[str, str], ...], int] = {}
    for sample in samples:
        most[curve(sample)] = max(most.get(curve(sample), 0), len(sample.values))
    return [sample for sample in samples if len(sample.values) == most[curve(sample)]]


def _matched(
    samples: Sequence[_Sample], compared: str, pairs: Iterable[Pair], most: int
) -> list[tuple[_Sample, _Sample]]:
    """Each pair of levels, wherever both were measured with all else equal."""
    alike: dict[tuple[object, ...], dict[str | None, _Sample]] = {}
    for sample in samples:
        rest = (item for item in sample.cell.levels.items() if item[0] != compared)
        alike.setdefault((compared == "metric" or sample.cell.metric, *rest), {})[sample.cell.level(compared)] = sample
    metrics = list(dict.fromkeys(key[0] for key, sides in alike.items() if len(sides.keys() - {None}) > 1))
    matched: list[tuple[_Sample, _Sample]] = []
    for metric, (first, second) in product(metrics[:most], pairs):
        groups = (sides for key, sides in alike.items() if key[0] == metric)
        found = [(sides[first], sides[second]) for sides in groups if first in sides and second in sides]
        if len(matched) + len(found) <= MOST_CELLS:
            matched += found
    return matched


def _estimate(sample: _Sample) -> Estimate:
    found = statistics.estimate(sample.name, list(sample.values.values()))
    return found.model_copy(update={"cell": sample.cell, "unit": sample.unit, "series": tuple(sorted(sample.series))})


def _contrast(first: _Sample, second: _Sample, alpha: float, *, paired: bool) -> Contrast:
    ours, theirs = list(first.values.values()), list(second.values.values())
    paired = paired and first.values.keys() == second.values.keys()
    if paired:
        found = statistics.estimate(
            "", statistics.differences(ours, [second.values[seed] for seed in first.values]), alpha
        )
        difference, interval = found.mean, found.interval
    else:
        difference, interval = fmean(ours) - fmean(theirs), statistics.welch_interval(ours, theirs, alpha)
    return Contrast(
        first=first.name,
        second=second.name,
        difference=difference,
        interval=interval,
        n=min(len(ours), len(theirs)),
        cells=(first.cell, second.cell),
        paired=paired,
        series=(*first.series, *second.series) if len(first.series) == len(second.series) == 1 else (),
    )
