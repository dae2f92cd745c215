"""Cuts a table of observations down to what an experiment declared, or pools the parts of a study."""

from collections.abc import Collection
from dataclasses import replace

import polars as pl

from ari.analysis.findings import analyse, at_last_step, shared_by_all
from ari.analysis.observations import SERIES, Observations
from ari.protocol.experiments import Experiment
from ari.protocol.measurement import Findings
from ari.protocol.rows import LAST


def analyse_experiment(table: Observations, experiment: Experiment) -> Findings:
    only = (pl.col(name).is_null() | (pl.col(name) == level) for name, level in experiment.only.items())
    frame = table.frame.filter(pl.col("metric").is_in(experiment.metrics))
    if experiment.only.get(table.step or "") == LAST:
        frame = at_last_step(frame, table.factors, table.step)[0]
    frame = frame.filter(True, *only)
    over = [name for name in experiment.averaged if name in table.factors]
    kept = [name for name in table.factors if name not in over]
    whole = frame
    if over:
        whole = at_last_step(frame, table.factors, table.step if table.step in over else None)[0]
        if table.step in over:  # A plain value is the result, and is not to be averaged with its curve's end.
            is_plain, cell = pl.col(table.step).is_null(), [name for name in table.factors if name != table.step]
            whole = whole.filter(is_plain | ~is_plain.any().over("metric", *cell))
        frame = shared_by_all(whole, kept, over, experiment.compared)
    averaged = {
        metric: tuple(name for name in over if name != table.step and part[name].null_count() < len(part))
        for (metric,), part in frame.partition_by("metric", as_dict=True).items()
    }
    unshared = len(frame) < len(whole)
    if over:
        frame = _means(frame, kept, over, experiment.protocol.geometric)
    shaped = replace(table, frame=frame, factors=tuple(kept), step=table.step if table.step in kept else None)
    metrics = experiment.metrics
    found = analyse(shaped, metrics, experiment.compared, experiment.pairs, contrasted=len(metrics))
    also = found.design.averaged
    means = {name: both for name, own in averaged.items() if (both := (*own, *also.get(name, ())))}
    design = found.design.model_copy(update={"averaged": means, "unshared": unshared or found.design.unshared})
    return found.model_copy(update={"design": design})


def _means(frame: pl.DataFrame, kept: list[str], over: list[str], geometric: Collection[str]) -> pl.DataFrame:
    """Of the cells, as the score is taken."""
    groups, value = [*kept, "seed", "metric", "unit", SERIES], pl.col("value")
    cells = frame.group_by(*groups, *over, maintain_order=True).agg(value.mean())
    means = cells.group_by(groups, maintain_order=True).agg(value.mean(), value.log().mean().exp().alias("\0geometric"))
    chosen = pl.when(pl.col("metric").is_in(list(geometric))).then("\0geometric").otherwise(value)
    return means.select(*groups, chosen.alias("value"))


def pooled(table: Observations) -> Observations:
    """Each cell from the first series that has it."""
    if table.frame[SERIES].max() == 0:
        return table
    cell = ["metric", *(name for name in table.factors if name != table.step)]
    return replace(table, frame=table.frame.filter(pl.col(SERIES) == pl.col(SERIES).min().over(cell)))


def analyse_pool(table: Observations, metrics: list[str], compared: str, pairs: list[tuple[str, str]]) -> Findings:
    """Two programs may differ in more than their conditions. So a contrast is taken within one, where one has both."""
    found = analyse(pooled(table), metrics, compared, pairs)
    contrasts = list(found.contrasts)
    for series in sorted({index for one in contrasts if len(set(one.series)) > 1 for index in one.series}):
        part = replace(table, frame=table.frame.filter(pl.col(SERIES) == series))
        own = analyse(part, metrics, compared, pairs, family=len(contrasts)).contrasts
        for index, one in enumerate(contrasts):
            if len(set(one.series)) > 1:
                contrasts[index] = next((other for other in own if other.cells == one.cells), one)
    return found.model_copy(update={"contrasts": tuple(contrasts)})
