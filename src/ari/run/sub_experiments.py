"""A different question gets a run of its own, paid for from its parent's nodes, money and time."""

import math
from contextlib import suppress

from ari.budget import search_dollars_left, search_seconds_left
from ari.context import RunContext
from ari.errors import BadInput, Stopped
from ari.measure.selection import select_nodes
from ari.measure.sources import is_locked
from ari.prompts import prompt
from ari.protocol.goal import Goal, ProvidedFile
from ari.run.continuing import go_on
from ari.run.creation import WORKFLOW_COPY, begin_run
from ari.rundir.events import LineageDecided, SubExperimentEnded, SubExperimentStarted
from ari.rundir.paths import RunDir, find_run
from ari.rundir.reader import JournalReader
from ari.rundir.state import RunState
from ari.text import one_line


def waiting(state: RunState) -> dict[int, LineageDecided]:
    return {i: d for i, d in enumerate(state.decisions) if d.action == "fanout" and i not in state.sub_experiments}


async def run_sub_experiments(run: RunContext) -> bool:
    """One after another, once the parent's nodes are done: so the budget and the machine have one user at a time.

    Returns whether any ended.
    """
    ended_before = len(run.state.sub_experiments)
    for index, decision in waiting(run.state).items():
        if index not in run.state.sub_runs:
            if min(search_dollars_left(run), search_seconds_left(run)) <= 0:
                break
            run.journal.record(SubExperimentStarted(decision=index, run=_create(run, decision).id))
        folder = find_run(run.state.sub_runs[index], run.dir.workspace)
        run.journal.notice(f"Sub-experiment {folder.id}: {decision.question}")
        with suppress(BadInput):  # The question was the model's, so this fails the child alone.
            await go_on(folder, {}, None)
        child = JournalReader(folder).state
        assert child.ended is not None
        if child.ended.outcome == "stopped" and "--max-" not in child.ended.reason:  # Not just its share of the budget.
            raise Stopped(child.ended.reason)
        nodes = len(child.tree) + sum(ended.nodes for ended in child.sub_experiments.values())
        run.journal.record(
            SubExperimentEnded(
                decision=index, run=folder.id, outcome=child.ended.outcome, nodes=nodes, cost_usd=child.cost_usd
            )
        )
    return len(run.state.sub_experiments) > ended_before


def _create(run: RunContext, decision: LineageDecided) -> RunDir:
    seconds = search_seconds_left(run)
    settings = run.state.settings | {
        "parent_run": run.dir.id,
        "allowed_folders": None,  # Its files are its parent's.
        "workspace": run.dir.workspace,
        "workflow": run.dir / WORKFLOW_COPY,
        "max_nodes": decision.nodes,
        "max_cost": search_dollars_left(run),
        "max_time": seconds if math.isfinite(seconds) else None,
    }
    return begin_run(_goal(run, decision.question or ""), settings)


def _goal(run: RunContext, question: str) -> Goal:
    """Built, not parsed: nothing that a model wrote is ever read as a command or a path of the user's."""
    state, tree = run.state, run.state.tree
    line = select_nodes(tree, "code", tree.best)
    notes = [note.text for node in line for note in state.notes.get(node.id, ())][-10:]
    files = [
        ProvidedFile(
            path=path, source=str(run.blobs.path(blob)), access="protected" if is_locked(state, path) else "editable"
        )
        for path, blob in state.sources(tree.best.changes if tree.best else {}).items()
        if path != "evaluate.py"  # The new question needs an evaluator of its own.
    ]
    files += [
        ProvidedFile(path=path, source=file.source, access="protected", shared=True)
        for path, file in state.inputs.items()
        if file.shared and file.access != "hidden"
    ]
    inherited = state.goal.model_dump(
        include={"file", "environment", "packages", "network", "timeout", "resources", "references"}
    )
    text = prompt("run/sub_experiment", question=question, parent=state.goal, notes=notes)
    return Goal(text=text, title=one_line(question, 100), files=tuple(files), closed=True, **inherited)
