"""Hands measurements to the analysis. Its libraries load here, in a thread, and only if there is a table to read."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ari.context import RunContext
from ari.experiments.contrasts import Comparisons, Levels
from ari.protocol.measurement import Confirmation, Measurement
from ari.tree import Node

if TYPE_CHECKING:
    from ari.analysis.observations import Observations


async def levels_in(run: RunContext, node: Node) -> Levels:
    """What the node's measurement in the search could be compared by."""

    def read() -> Levels:
        from ari.analysis.findings import levels_of

        assert node.measurement is not None
        return levels_of(_observations(run, [node.measurement], [node]), run.plan.metrics)

    return await asyncio.to_thread(read)


async def with_findings(run: RunContext, result: Confirmation, declared: Comparisons | None = None) -> Confirmation:
    """The result with the estimates and contrasts of the measurements behind it.

    With nothing `declared`, its arms are compared, cell by cell: it has its values that no factor divides already.
    """
    state = run.state
    sides = (result.baseline_node, result.baseline_measurements), (result.node, result.candidate_measurements)
    nodes = [state.tree[node] for node, ids in sides if node for _ in ids]
    measurements = [state.measurements[used] for _, ids in sides for used in ids]
    if not declared and not any(found.rows and found.rows.factors for found in measurements):
        return result

    def analysed() -> dict[str, Any]:
        from ari.analysis.findings import analyse

        table, metrics = _observations(run, measurements, nodes), run.plan.metrics
        if declared:
            return vars(analyse(table, metrics, *declared))
        table = replace(table, frame=table.divided())
        return vars(analyse(table, metrics, "arm", [(nodes[-1].name, nodes[0].name)], settled=metrics))

    return result.model_copy(update=await asyncio.to_thread(analysed))


def _observations(run: RunContext, measurements: Sequence[Measurement], nodes: Sequence[Node]) -> Observations:
    from ari.analysis.observations import Source, observations_of

    sources = [Source("", node.name, node.id, found) for node, found in zip(nodes, measurements, strict=True)]
    return observations_of(sources, run.blobs, run.plan)
