"""Hands a stored run to the workflow. Each stage looks in the journal first, so starting and resuming are the same."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ari.context import Approval, RunContext
from ari.errors import BadInput, PaperUnread
from ari.ideas.stage import write_ideas
from ari.measure.inputs import edited_since
from ari.measure.staging import candidate_contents, fill
from ari.paper.files import LEDGER, PDF, UNREAD
from ari.run.adding import add_candidate
from ari.run.creation import WORKFLOW_COPY, check_settings, to_store
from ari.run.session import Listener, open_session, resumed_settings, write_node_files
from ari.run.supervision import supervise
from ari.rundir.events import ExperimentAsked, ExperimentsPlanned, Notice
from ari.rundir.paths import RunDir
from ari.rundir.state import RunState
from ari.text import first_of
from ari.workflow.definition import Workflow, load_workflow
from ari.workflow.engine import run_workflow
from ari.workflow.entries import CONFIRMATION, EXPERIMENTS, SEARCH
from ari.workflow.toolbox import Toolbox

MAX_REQUEST = 8000


async def go_on(
    folder: RunDir, overrides: Mapping[str, Any], listener: Listener | None, approve: Approval | None = None
) -> None:
    """Take the run as far as its settings say."""
    workflow, overrides = _workflow(folder, overrides)
    async with open_session(folder, overrides, listener, approve=approve) as run:
        stored = _settle(run, workflow, overrides)
        ended = run.state.ended
        # A run that paused to have its ideas read goes on, unless it is told to pause there again.
        if run.settings.until == "ideas" and not overrides.get("until") and ended and ended.outcome == "done":
            stored.pop("until")
        if run.state.runs_code:
            await supervise(run, stored, _carry_out(run, workflow, until=stored.get("until", "paper")))
        else:
            await supervise(run, stored, _carry_out(run, workflow, after=SEARCH))


async def write_up(
    folder: RunDir, overrides: Mapping[str, Any], listener: Listener | None, *, from_stage: str | None
) -> None:
    """Conclude from the nodes that have finished, and run the stages after the search."""
    workflow, overrides = _workflow(folder, overrides)
    async with open_session(folder, overrides, listener) as run:
        if run.state.tree.best is None:
            raise BadInput(f"{folder.id} has no valid result to write about. Search first, with `ari resume`.")
        stored = _settle(run, workflow, overrides)
        work = _carry_out(
            run, workflow, after=CONFIRMATION if run.state.confirmation else SEARCH, from_stage=from_stage
        )
        await supervise(run, stored, work)


async def ask_for(folder: RunDir, text: str, overrides: Mapping[str, Any], listener: Listener | None) -> None:
    """Plan, run and write up one more experiment. Raises BadInput, with the reason, if nothing could be measured."""
    workflow, overrides = _workflow(folder, overrides)
    if not 0 < len(text := text.strip()) <= MAX_REQUEST:
        raise BadInput(f"Say what to measure, in up to {MAX_REQUEST:,} characters.")
    async with open_session(folder, overrides, listener) as run:
        state = run.state
        if not state.runs_code:
            raise BadInput(f"{folder.id} is about a table of yours, and has no code to run. Add the rows to the table.")
        if state.confirmation is None:
            raise BadInput(f"{folder.id} has no verdict yet. Finish it first, with `ari resume`.")
        if not workflow.stages[EXPERIMENTS].is_on(run.settings):
            raise BadInput(f"This run's workflow turns {EXPERIMENTS} off. Give a --workflow that has it.")
        stored = _settle(run, workflow, overrides)
        # The same words again go on with the same request, unless that came to nothing.
        same = (n for n, earlier in enumerate(state.asked) if earlier == text)
        number = next((n for n in same if n not in state.answers or state.answers[n].experiments), len(state.asked))
        if number == len(state.asked):
            run.journal.record(ExperimentAsked(text=text))
        await supervise(run, stored, _carry_out(run, workflow, after=CONFIRMATION))
        if (answer := state.answers.get(number)) and (reasons := _why_unmeasured(state, answer)):
            raise BadInput(f"That cannot be measured. {' '.join(reasons)}")


def _why_unmeasured(state: RunState, answer: ExperimentsPlanned) -> list[str]:
    """Empty if anything was measured, or still may be."""
    results = [state.results.get(experiment.name) for experiment in answer.experiments]
    if any(result is None or result.findings for result in results):
        return []
    reasons = [f"{omission.what.rstrip('.')}: {omission.why}" for omission in answer.omissions]
    for result in filter(None, results):
        reasons += [f"{arm}: {why}" for arm, why in result.failed.items()] or ["It does not fit in --max-time."]
    return reasons or ["The model planned no experiment for it."]


async def add(folder: RunDir, place: Path, name: str, overrides: Mapping[str, Any], listener: Listener | None) -> None:
    async with open_session(folder, overrides, listener) as run:
        await add_candidate(run, place, name)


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


async def _carry_out(run: RunContext, workflow: Workflow, **choice: Any) -> None:
    if run.state.plan and (edited := edited_since(run.state, run.keys)):
        text = (
            f"You have changed {first_of(edited, 8)} since this run began. It goes on with its own copies, so that all "
            "its results compare. To use your changes, start a new run."
        )
        run.journal.record(Notice(text=text, level="warning"))
    async with Toolbox(workflow, run) as skills:
        await skills.check()
        await run_workflow(run, workflow, skills, **choice)
    if choice.get("until", "paper") == "paper" and run.settings.claim_gate_mode == "strict":
        _require_read(run)


def _require_read(run: RunContext) -> None:
    if not (run.dir / PDF).exists():
        return
    from ari.paper.outputs import read_json  # Slow to load.

    if count := read_json(run, LEDGER).get(UNREAD):
        raise PaperUnread(
            f"{count} of the paper's sentences could not be read, so the PDF is marked unverified. `ari verify` names "
            "them. Have a more capable model read them (`ari verify --read --model NAME`), or use `ari vouch`."
        )
