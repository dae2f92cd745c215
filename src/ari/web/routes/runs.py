"""The list of runs, and one run as it goes."""

from collections import Counter
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from ari.api import Run
from ari.config.settings import Settings
from ari.errors import BadInput
from ari.rundir import events as e
from ari.rundir.lease import holder_of
from ari.rundir.paths import JOURNAL
from ari.rundir.state import RunState
from ari.text import one_line
from ari.tree import Node, Tree
from ari.web.calls import Call, route
from ari.web.library import Library

MOST_ESTIMATES = 24
ACTIVITY_SHOWN = 200
_NODE_NEWS = (e.NodeCreated, e.NodeStarted, e.NodeFinished, e.NodeJudged, e.NodeDisqualified)
_ACTIVITY = (e.Notice, e.Steered, e.LineageDecided, e.SubExperimentEnded, e.RunResumed, e.RunEnded)


def listing(call: Call) -> dict[str, Any]:
    library = call.library
    rows = [
        _row(library, folder.id, (folder / JOURNAL).stat().st_size, holder_of(folder) is not None)
        for folder in library.folders()
    ]
    return {"workspace": library.workspace, "runs": rows[::-1]}  # Read oldest first, so that the newest stay open.


@lru_cache(10_000)
def _row(library: Library, run_id: str, _size: int, _live: bool) -> dict[str, Any]:
    """Worked out again only when the journal has grown or its writer has come or gone."""
    try:
        with library.open(run_id) as run:
            return _heading(run)
    except BadInput as error:
        return {"run_id": run_id, "title": run_id, "status": "unreadable", "reason": str(error)}


def _heading(run: Run) -> dict[str, Any]:
    summary, state = run.summary(), run.state
    return summary.model_dump() | {
        "title": state.goal.title,
        "reason": run.reason,
        "parent_run": state.started.parent_run,
        "started_at": state.started.at,
        "seconds": state.seconds,
        "unit": state.plan.unit if state.plan else "",
        "grade": str(state.subject.measurement.grade) if state.subject and state.subject.measurement else None,
    }


def news(call: Call) -> dict[str, Any]:
    """What a page that has seen `since` events lacks. The page ranks the nodes, so old ones need not be sent again."""
    asked = call.request.query_params.get("since", "")
    with call.run() as run:
        status = run.status
        since = int(asked) if asked.isdecimal() and len(asked) < 12 and int(asked) <= len(run.events) else 0
        pulse = {"seen": len(run.events), "status": status, "now": datetime.now(UTC)}
        if since == len(run.events):
            return pulse
        heading, state = _heading(run), run.state
        new = run.events[since:]
        touched = {event.node for event in new if isinstance(event, _NODE_NEWS)}
        spent = _spent_at_finish(run.events) if touched else {}
        tree = state.tree
        del heading["nodes"]  # The page has the nodes themselves under that name.
        return {
            **heading,
            **pulse,
            "seen": len(run.events),
            "whole": since == 0,
            "changed": [node_row(tree, node) | spent.get(node.id, {}) for node in tree if node.id in touched],
            "activity": [event for event in new if isinstance(event, _ACTIVITY)][-ACTIVITY_SHOWN:],
            "progress": state.progress,
            "plan": state.plan,
            "has_ideas": state.ideas is not None,
            "confirmation": _confirmation(state),
            "stages": list(state.stages.values()),
            "model_calls": len(state.model_calls),
            "last_event_at": state.last_event_at,
            "settings": Settings.of(state.settings)
            .with_profile()
            .model_dump(include={"model", "base_url", "max_nodes", "max_cost", "max_time", "until"}),
        }


def node_row(tree: Tree, node: Node) -> dict[str, Any]:
    return {
        "id": node.id,
        "number": node.number,
        "parent": node.parent,
        "merged": node.merged,
        "depth": node.depth,
        "label": node.label,
        "status": node.status,
        "value": tree.value(node),
        "merit": tree.merit(node) if node.valid and not node.serves else None,
        "judge": node.judgement.score if node.judgement else None,
        "text": one_line(node.direction or node.summary, 140),
        "started_at": node.started_at,
        "finished_at": node.finished_at,
    }


def _spent_at_finish(events: list[e.Event]) -> dict[str, dict[str, float]]:
    """For each node, the running time and the model spend of the run when that node finished."""
    spent: dict[str, dict[str, float]] = {}
    cost, idle, last = 0.0, 0.0, events[0].at
    for event in events:
        if event.kind == "model_called" or event.kind == "sub_experiment_ended":
            cost += event.cost_usd or 0.0
        elif event.kind == "run_resumed":
            idle += (event.at - last).total_seconds()
        elif event.kind == "node_finished":
            spent[event.node] = {"cost": cost, "elapsed": (event.at - events[0].at).total_seconds() - idle}
        last = event.at
    return spent


def _confirmation(state: RunState) -> dict[str, Any] | None:
    if (confirmation := state.confirmation) is None:
        return None

    def values(ids: tuple[str, ...]) -> list[float | None]:
        return [state.measurements[one].values.get(confirmation.metric) for one in ids]

    conditions, contrasts = (
        confirmation.findings.main_conditions[:MOST_ESTIMATES],
        confirmation.contrasts[:MOST_ESTIMATES],
    )
    return confirmation.model_dump(exclude={"conditions", "contrasts", "series"}) | {
        "conditions": conditions,
        "contrasts": contrasts,
        "more": len(confirmation.conditions) + len(confirmation.contrasts) - len(conditions) - len(contrasts),
        "candidate_values": values(confirmation.candidate_measurements),
        "baseline_values": values(confirmation.baseline_measurements),
    }


def setup(call: Call) -> dict[str, Any]:
    with call.run() as run:
        state = run.state
        return {
            "goal": state.goal,
            "inputs": [file.model_dump(include={"path", "access", "shared", "size"}) for file in state.inputs.values()],
            "environment": state.environment.model_dump(exclude={"modules"}) if state.environment else None,
            "settings": state.settings,
        }


def ideas(call: Call) -> dict[str, Any]:
    with call.run() as run:
        return {"ideas": run.state.ideas, "nodes": Counter(node.idea for node in run.state.tree)}


ROUTES = [
    route("GET", "/runs", listing),
    route("GET", "/runs/{run}", news),
    route("GET", "/runs/{run}/setup", setup),
    route("GET", "/runs/{run}/ideas", ideas),
]
