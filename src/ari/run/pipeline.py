"""The order of a run. Every step looks in the journal first, so starting and resuming are the same thing."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ari.agent.tool import Tool
from ari.context import RunContext
from ari.errors import BadInput, Stopped
from ari.evidence.staging import candidate_contents, fill
from ari.ideas.stage import choose_ideas, write_ideas
from ari.run.creation import WORKFLOW_COPY, check_settings, shared_state, to_store
from ari.run.session import Listener, open_session, resumed_settings, write_node_files
from ari.run.sub_experiments import run_sub_experiments
from ari.run.supervision import supervise
from ari.rundir.events import EnvironmentProbed
from ari.rundir.paths import RunDir
from ari.search.confirmation.conclusion import confirm, is_settled
from ari.search.lineage import node_budget, terminated
from ari.search.planning import make_plan
from ari.search.pool import search, target_reached
from ari.workflow.definition import Workflow, load_workflow
from ari.workflow.engine import run_workflow
from ari.workflow.toolbox import Toolbox


async def go_on(folder: RunDir, overrides: Mapping[str, Any], listener: Listener | None) -> None:
    """Take the run as far as its settings say."""
    workflow, overrides = _workflow(folder, overrides)
    async with open_session(folder, overrides, listener) as run:
        stored = _settle(run, workflow, overrides)
        ended = run.state.ended
        # A run that paused to have its ideas read goes on, unless it is told to pause there again.
        if run.settings.until == "ideas" and not overrides.get("until") and ended and ended.outcome == "done":
            stored.pop("until")
        await supervise(run, stored, _research(run, workflow, stored.get("until", "paper")))


async def write_up(
    folder: RunDir, overrides: Mapping[str, Any], listener: Listener | None, *, from_stage: str | None
) -> None:
    """Conclude from the nodes that have finished, and run the stages after the search."""
    workflow, overrides = _workflow(folder, overrides)
    async with open_session(folder, overrides, listener) as run:
        if run.state.tree.best is None:
            raise BadInput(f"{folder.id} has no valid result to write about. Search first, with `ari resume`.")

        async def work() -> None:
            async with Toolbox(workflow, run) as skills:
                await skills.check()
                if run.state.confirmation is None:
                    await prepare(run)
                    await confirm(run)
                await run_workflow(run, workflow, skills, from_stage=from_stage)

        await supervise(run, _settle(run, workflow, overrides), work())


async def rebuild(folder: RunDir, listener: Listener | None) -> None:
    """Make again what is missing of the nodes' folders, and all views and outputs. No model is asked."""
    workflow, _ = _workflow(folder, {})
    async with open_session(folder, {}, listener, replay=True) as run:
        for node in run.state.tree:
            if node.finished and not folder.node(node.id).exists():
                fill(folder.node(node.id), candidate_contents(run.state, node.changes, {}), run.state, run.blobs)
                write_node_files(folder, run.state, node)
        if run.state.ideas and not (folder / "idea.json").exists():
            write_ideas(run, run.state.ideas)
        if run.state.confirmation:
            async with Toolbox(workflow, run) as skills:
                await run_workflow(run, workflow, skills, replay=True)


def _workflow(folder: RunDir, overrides: Mapping[str, Any]) -> tuple[Workflow, dict[str, Any]]:
    given = {name: value for name, value in overrides.items() if value is not None}
    if "workflow" in given:
        workflow = load_workflow(Path(given["workflow"]))
        return workflow, workflow.settings | given
    return load_workflow(folder / WORKFLOW_COPY if (folder / WORKFLOW_COPY).exists() else None), given


def _settle(run: RunContext, workflow: Workflow, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Check the settings that hold from now on, and return them for the journal."""
    check_settings(run.settings, run.keys)
    if "workflow" in overrides:
        run.dir.write(WORKFLOW_COPY, run.keys.mask(workflow.text))
    return to_store(resumed_settings(run.dir, run.state, overrides))


async def _research(run: RunContext, workflow: Workflow, until: str) -> None:
    async with Toolbox(workflow, run) as skills:
        await skills.check()
        if any(measurement.grade.author == "user_supplied" for measurement in run.state.measurements.values()):
            await run_workflow(run, workflow, skills)  # The results came with the run; there is nothing to search.
            return
        if not _is_concluded(run):  # Or the record of the software would be today's, and not what was measured with.
            await prepare(run)
        if run.state.plan is None:
            await make_plan(run)
        await choose_ideas(run)
        if until == "ideas":
            return

        async def node_tools(own: list[Tool]) -> list[Tool]:
            offered = [*own, *await skills.tools_for("bfts")]
            return [tool for tool in offered if tool.name == "submit" or tool.name not in workflow.disabled_tools]

        cut_short = await search(run, node_tools)
        while await run_sub_experiments(run, lambda child: go_on(child, {}, None)):
            cut_short = await search(run, node_tools)  # With the nodes that they left unused.
        await confirm(run)
        if until == "paper":
            await run_workflow(run, workflow, skills)
        if cut_short:
            raise Stopped(cut_short)


def _is_concluded(run: RunContext) -> bool:
    state, settings = run.state, run.settings
    spent = state.finished_nodes >= node_budget(state, settings) or target_reached(run) or terminated(state, settings)
    return is_settled(state.confirmation) and state.finished_nodes == len(state.tree) and spent


async def prepare(run: RunContext) -> None:
    """Test the sandbox, install the packages, and see that the shared inputs are those that the run began with."""
    state = run.state
    environment = await run.executor.start()
    if packages := (state.plan.packages if state.plan else state.goal.packages):
        environment = await run.executor.install(packages, wheels_only=packages != state.goal.packages)
    if environment != state.environment:
        run.journal.record(EnvironmentProbed(environment=environment))
    for file in state.inputs.values():
        if (
            file.shared
            and state.measurements
            and not await asyncio.to_thread(_unchanged, Path(file.source), file.sha256)
        ):
            raise BadInput(
                f"{file.source} is gone or has changed since this run measured with it, so new results would not "
                "compare with the old. Restore it, with its times of change, or start a new run."
            )


def _unchanged(source: Path, digest: str) -> bool:
    return source.exists() and shared_state(source)[0] == digest
