"""Hands measurements to the analysis. Its libraries load here, in a thread, and only if there is a table to read."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ari.context import RunContext
from ari.experiments.contrasts import Comparisons, Levels
from ari.protocol.experiments import Experiment
from ari.protocol.measurement import Confirmation, Findings, Measurement, Series
from ari.protocol.plan import Plan
from ari.tree import Node

if TYPE_CHECKING:
    from ari.analysis.observations import Observations


def series_of(node: Node, measurements: Sequence[Measurement]) -> Series:
    return Series(arm=node.name, node=node.id, measurements=tuple(found.id for found in measurements))


async def levels_in(run: RunContext, nodes: Sequence[Node]) -> Levels:
    """What these nodes' measurements in the search could be compared by."""

    def read() -> Levels:
        from ari.analysis.findings import levels_of

        series = [series_of(node, [node.measurement]) for node in nodes if node.measurement]
        return levels_of(_observations(run, series, run.plan, by_arm=False), run.plan.metrics)

    return await asyncio.to_thread(read)


async def with_cells(run: RunContext, result: Confirmation) -> Confirmation:
    """A verdict, with its two sides compared cell by cell. It has the values that no factor divides already."""
    state = run.state
    sides = (result.baseline_node, result.baseline_measurements), (result.node, result.candidate_measurements)
    series = [Series(arm=state.tree[node].name, node=node, measurements=ids) for node, ids in sides if node and ids]
    tables = (state.measurements[used].rows for one in series for used in one.measurements)
    if not any(rows and rows.factors for rows in tables):
        return result

    def analysed() -> Findings:
        from ari.analysis.findings import analyse

        table, metrics = _observations(run, series, run.plan), run.plan.metrics
        pairs = [(series[-1].arm, series[0].arm)]
        return analyse(replace(table, frame=table.divided()), metrics, "arm", pairs, settled=metrics)

    return result.model_copy(update=dict(await asyncio.to_thread(analysed)) | {"series": tuple(series)})


async def study_findings(run: RunContext, series: Sequence[Series], declared: Comparisons) -> Findings:
    def analysed() -> Findings:
        from ari.analysis.shaping import analyse_pool

        return analyse_pool(_observations(run, series, run.plan, by_arm=False), run.plan.metrics, *declared)

    return (await asyncio.to_thread(analysed)).model_copy(update={"series": tuple(series)})


async def experiment_findings(run: RunContext, experiment: Experiment, series: Sequence[Series]) -> Findings:
    def analysed() -> Findings:
        from ari.analysis.shaping import analyse_experiment

        return analyse_experiment(_observations(run, series, experiment.protocol), experiment)

    return (await asyncio.to_thread(analysed)).model_copy(update={"series": tuple(series)})


def _observations(run: RunContext, series: Sequence[Series], plan: Plan, *, by_arm: bool = True) -> Observations:
    from ari.analysis.observations import observations_of

    return observations_of(series, run.state.measurements, run.blobs, plan, by_arm=by_arm)
