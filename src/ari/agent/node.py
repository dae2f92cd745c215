"""Takes one node from its creation to its measurement."""

import asyncio
from datetime import UTC, datetime
from typing import Literal

from ari.agent import react_driver, rewrite_driver
from ari.agent.briefing import node_facts
from ari.agent.loop import Ending
from ari.agent.workbench import UNCHANGED, Workbench
from ari.context import RunContext
from ari.errors import ToolsUnsupported
from ari.measure.measuring import fresh_seed, measure, measure_together
from ari.measure.staging import candidate_contents, fill, settle
from ari.measure.trial import Request
from ari.protocol.measurement import Measurement
from ari.rundir.events import NodeFinished, ToolsAbandoned
from ari.rundir.patches import changed_lines
from ari.text import cut_middle
from ari.tools.tool import Amendment
from ari.tree import Node

MAX_SUMMARY = 4000


def driver_of(run: RunContext) -> Literal["react", "rewrite"]:
    if run.settings.driver != "auto":
        return run.settings.driver
    tools_work = run.models.can_call_tools("node") and not run.state.tools_abandoned
    return "react" if tools_work and not run.settings.is_light else "rewrite"


async def run_node(run: RunContext, node: Node, node_tools: Amendment, timeout: float) -> None:
    bench = Workbench(run, node)
    await bench.open()
    await _finish(bench, await _work(bench, node_tools, timeout))


async def enter_node(run: RunContext, node: Node, measured: Measurement, summary: str) -> None:
    """Finish a node whose files were made and measured elsewhere."""
    await asyncio.to_thread(
        fill, run.dir.node(node.id), candidate_contents(run.state, measured.changes, {}), run.state, run.blobs
    )
    fields = {"changes": measured.changes, "kept": measured.produced, "measurement": measured.id, "summary": summary}
    await _finish(Workbench(run, node), NodeFinished.model_validate({"node": node.id, **fields}))


async def _finish(bench: Workbench, finished: NodeFinished) -> None:
    run = bench.run
    await asyncio.to_thread(settle, bench.caller.folder, finished.changes, finished.kept, run.state, run.blobs)
    size = changed_lines(run.state, run.blobs, finished.changes)
    run.journal.record(finished.model_copy(update={"at": datetime.now(UTC), "changed_lines": size}))


async def _work(bench: Workbench, node_tools: Amendment, timeout: float) -> NodeFinished:
    run, node = bench.run, bench.node
    if node.label == "validation" and node.parent:
        return await _validate(run, node, run.state.tree[node.parent])
    baseline = None
    if node.parent is None and not bench.authoring:
        changes, provided = bench.inherited.changes, await measure(run, node.id, {})
        (baseline,) = await measure_together(run, [Request(node.id, changes, replaceable=provided.rewritten)])
        if baseline.valid:
            summary = "The files that an earlier run arrived at." if changes else "The provided files, as they are."
            found = {"changes": changes, "measurement": baseline.id, "kept": baseline.produced, "summary": summary}
            return NodeFinished.model_validate({"node": node.id, **found})

    ending = await _drive(bench, baseline, node_tools, timeout)
    assessment = await bench.assess(final=True)
    measurement, problem = assessment.measurement or baseline, assessment.problem
    sterile = problem == UNCHANGED and node.parent is not None
    if baseline and problem == UNCHANGED:
        problem = baseline.error
    produced = measurement.produced if measurement and not bench.authoring else {}
    return NodeFinished(
        node=node.id,
        changes=assessment.candidate.changes,
        kept=assessment.candidate.kept | produced,
        # One that its own evaluator passed, but that was not accepted, is no measurement of this run.
        measurement=measurement.id if measurement and not (problem and measurement.valid) else None,
        summary=cut_middle(str(ending.arguments.get("summary", ending.reason)), MAX_SUMMARY),
        error=f"{problem} {ending.reason}".strip() if problem else None,
        sterile=sterile,
    )


async def _drive(bench: Workbench, baseline: Measurement | None, node_tools: Amendment, timeout: float) -> Ending:
    run = bench.run
    facts = node_facts(bench, baseline)
    if driver_of(run) == "react":
        try:
            return await react_driver.drive(bench, facts, node_tools, timeout)
        except ToolsUnsupported as error:
            if _tools_have_worked(run):
                return Ending("stuck", str(error))
            run.journal.record(ToolsAbandoned())
            run.journal.notice("The model does not call tools, so nodes use the rewrite driver.")
    return await rewrite_driver.drive(bench, facts, timeout)


def _tools_have_worked(run: RunContext) -> bool:
    return bool(run.state.tool_calls) and run.models.can_call_tools("node")


async def _validate(run: RunContext, node: Node, parent: Node) -> NodeFinished:
    """The parent's very files under another seed: only the conditions change, so no model has a turn."""
    request = Request.again(parent, fresh_seed(run.state, "validation", node.id), "search", "validation")
    (measurement,) = await measure_together(run, [request])
    return NodeFinished(
        node=node.id,
        changes=parent.changes,
        kept=dict(parent.kept),
        measurement=measurement.id,
        summary="The parent's files, measured under another seed.",
        error=measurement.error,
    )
