"""The checkpoint files, under the published ARI's names. Each is derived from the journal and can be made again."""

import gzip
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from pydantic_core import to_json

from ari.records import pretty_json, sha256
from ari.rundir.events import ModelCalled
from ari.rundir.paths import JOURNAL, RunDir
from ari.rundir.reports import artifacts_of, metrics_of
from ari.rundir.state import RunState
from ari.tree import Node

Files = dict[str, bytes]


def write_views(run: RunDir, state: RunState, changed_kinds: set[str] | None = None) -> None:
    """Write the views that events of these kinds affect; by default, all."""
    for view, kinds in _VIEWS.items():
        if changed_kinds is None or any(kind.startswith(kinds) for kind in changed_kinds):
            for name, content in view(run, state).items():
                run.write(name, content)
    if state.confirmation is None:
        (run / "confirmation.json").unlink(missing_ok=True)


def views_are_current(run: RunDir) -> bool:
    """Whether they were written after the journal's last event. A run's end changes the view that is written last."""
    last, tree = run / "settings.json", run / "tree.json"
    return tree.exists() and last.exists() and last.stat().st_mtime_ns > (run / JOURNAL).stat().st_mtime_ns


def _lines(records: Iterable[Any]) -> bytes:
    return b"".join(to_json(record) + b"\n" for record in records)


def _node_entry(state: RunState, node: Node) -> dict[str, Any]:
    tree = state.tree
    return {
        "id": node.id,
        "parent_id": node.parent,
        "depth": node.depth,
        "status": "pending" if state.ended and not node.finished else node.status,
        "label": node.label,
        "raw_label": node.raw_label,
        "name": f"#{node.number} {node.label}",
        "children": [child.id for child in tree.children(node)],
        "ancestor_ids": [ancestor.id for ancestor in tree.ancestors(node)],
        "created_at": node.created_at,
        "completed_at": node.finished_at or "",
        "has_real_data": node.valid,
        "metrics": metrics_of(node),
        "artifacts": artifacts_of(node),
        "original_direction": node.direction,
        "eval_summary": node.summary,
        "error_log": node.error,
    }


def _tree(run: RunDir, state: RunState) -> Files:
    goal = state.goal
    nodes = [_node_entry(state, node) for node in state.tree]
    memory = [
        [{"text": n.text, "metadata": n.metadata, "ts": n.at} for n in state.notes.get(node["id"], [])[-20:]]
        for node in nodes
    ]
    results = ("artifacts", "metrics", "has_real_data", "eval_summary", "status", "error_log")
    header = {
        "run_id": run.id,
        "experiment_file": goal.file,
        "experiment_file_sha256": sha256(goal.text.encode()),
        "experiment_file_len": len(goal.text),
        "created_at": state.started.at,
    }
    with_memory = [node | {"memory": notes} for node, notes in zip(nodes, memory, strict=True)]
    return {
        "tree.json": pretty_json(header | {"nodes": nodes}),
        "nodes_tree.json": pretty_json({"experiment_goal": goal.text, "nodes": with_memory}),
        "results.json": pretty_json(
            {"run_id": run.id, "nodes": {node["id"]: {key: node[key] for key in results} for node in nodes}}
        ),
    }


def _plan(run: RunDir, state: RunState) -> Files:
    if (plan := state.plan) is None:
        return {}
    criteria = {
        "primary_metric": plan.metric,
        "higher_is_better": plan.direction == "maximize",
        "metric_rationale": plan.rationale,
    }
    contract = {
        "key": plan.metric,
        "direction": plan.direction,
        "unit": plan.unit,
        "other_metrics": plan.other_metrics,
        "correctness": {"expr": " and ".join(f"({check})" for check in plan.correctness)} if plan.correctness else None,
        "invariants": plan.invariants,
        "required_measured": plan.required_measured,
        "claims": plan.claims,
    }
    return {"evaluation_criteria.json": pretty_json(criteria), "metric_contract.json": pretty_json(contract)}


def _cost(run: RunDir, state: RunState) -> Files:
    calls = state.model_calls

    def totals(key: Callable[[ModelCalled], str]) -> dict[str, Any]:
        groups = defaultdict(list)
        for call in calls:
            groups[key(call)].append(call)
        return {
            name: {
                "cost_usd": None if any(c.cost_usd is None for c in group) else sum(c.cost_usd or 0.0 for c in group),
                "tokens": sum(c.prompt_tokens + c.completion_tokens for c in group),
            }
            for name, group in groups.items()
        }

    trace = (
        {
            "timestamp": call.at,
            "node_id": call.node,
            "phase": call.role,
            "model": call.model,
            "prompt_tokens": call.prompt_tokens,
            "completion_tokens": call.completion_tokens,
            "total_tokens": call.prompt_tokens + call.completion_tokens,
            "estimated_cost_usd": call.cost_usd,
            "latency_ms": round(call.seconds * 1000),
        }
        for call in calls
    )
    summary = {
        "total_cost_usd": state.cost_usd,
        "total_tokens": sum(call.prompt_tokens + call.completion_tokens for call in calls),
        "call_count": len(calls),
        "by_phase": totals(lambda call: call.role),
        "by_model": totals(lambda call: call.model),
    }
    return {"cost_trace.jsonl": _lines(trace), "cost_summary.json": pretty_json(summary)}


def _memory(run: RunDir, state: RunState) -> Files:
    notes = (
        {"node_id": note.node, "text": note.text, "metadata": note.metadata, "ts": note.at}
        for notes in state.notes.values()
        for note in notes
    )
    access = ({"ts": use.at, "node_id": use.node, "op": use.operation, "text": use.text} for use in state.memory_log)
    return {"memory_backup.jsonl.gz": gzip.compress(_lines(notes), mtime=0), "memory_access.jsonl": _lines(access)}


def _lineage(run: RunDir, state: RunState) -> Files:
    decisions = (
        {
            "ts": decision.at.timestamp(),
            "ts_iso": decision.at,
            "trigger": decision.trigger,
            "executed": decision.action != "continue",
            "state": {"finished_nodes": decision.finished_nodes, "max_nodes": decision.max_nodes},
            "decision": {
                "action": decision.action,
                "target_idea_index": decision.idea,
                "rationale": decision.rationale,
            },
        }
        for decision in state.decisions
    )
    return {"lineage_decisions.jsonl": _lines(decisions)} if state.decisions else {}


def _confirmation(run: RunDir, state: RunState) -> Files:
    return {"confirmation.json": pretty_json(state.confirmation)} if state.confirmation else {}


def _experiments(run: RunDir, state: RunState) -> Files:
    listed = {"results": state.outcomes, "omissions": state.omissions}
    return (
        {"experiments.json": pretty_json(listed)} if any(listed.values()) or (run / "experiments.json").exists() else {}
    )


def _log(run: RunDir, state: RunState) -> Files:
    return {"ari.log": _lines([*state.notices, *state.stages.values(), *filter(None, [state.ended])])}


def _settings(run: RunDir, state: RunState) -> Files:
    return {"launch_config.json": pretty_json(state.started.settings), "settings.json": pretty_json(state.settings)}


_VIEWS: dict[Callable[[RunDir, RunState], Files], tuple[str, ...]] = {
    _tree: ("node_", "memory_"),
    _plan: ("planned",),
    _cost: ("model_", "sub_experiment"),
    _memory: ("memory_",),
    _lineage: ("lineage_",),
    _confirmation: ("confirmed",),
    _experiments: ("experiment", "confirmed"),
    _log: ("notice", "stage_", "run_"),
    _settings: ("run_",),
}
