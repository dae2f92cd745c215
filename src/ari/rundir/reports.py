"""`node_report.json`: one node's changes, result and review, for readers that want no journal."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from ari.rundir.state import RunState
from ari.tree import Judgement, Node

CONCERN_BELOW, HINT_BELOW = 0.4, 0.7

_ROLES = {
    "data_output": "csv tsv parquet json yaml yml toml npy npz h5 hdf5 pkl",
    "log": "txt log",
    "figure": "png pdf svg jpg jpeg",
    "binary": "bin exe so dylib dll",
}


def advice_in(judgement: Judgement | None) -> tuple[list[str], list[str]]:
    """The judge's concerns, and its hints for a next step."""
    remarks = [(judgement.axis_scores[axis], text) for axis, text in judgement.rationales.items()] if judgement else []
    return (
        [text for score, text in remarks if score < CONCERN_BELOW],
        [text for score, text in remarks if CONCERN_BELOW <= score < HINT_BELOW],
    )


def metrics_of(node: Node) -> dict[str, Any]:
    """Measured values under their own names; the judge's opinion under names that begin with an underscore."""
    metrics: dict[str, Any] = dict(node.measurement.values) if node.measurement and node.measurement.valid else {}
    if node.judgement:
        metrics |= {"_scientific_score": node.judgement.score, "_axis_scores": node.judgement.axis_scores}
        if node.judgement.comparison_found:
            metrics["_comparison_found"] = 1.0
    return metrics | {"_sterile": True} if node.sterile else metrics


def artifacts_of(node: Node) -> list[dict[str, str]]:
    def role(path: str) -> str:
        suffix = PurePosixPath(path).suffix.removeprefix(".").lower()
        return next((name for name, suffixes in _ROLES.items() if suffix in suffixes.split()), "unknown")

    return [{"filename": path, "role": role(path), "sha256": blob} for path, blob in node.kept.items()]


def node_report(state: RunState, node: Node) -> dict[str, Any]:
    tree, measurement = state.tree, node.measurement
    parent = tree[node.parent] if node.parent else None
    concerns, hints = advice_in(node.judgement)
    report = {
        "schema_version": 1,
        "node_id": node.id,
        "parent_id": node.parent,
        "ancestor_ids": [ancestor.id for ancestor in tree.ancestors(node)],
        "label": node.label,
        "raw_label": node.raw_label,
        "depth": node.depth,
        "status": node.status,
        "started_at": node.started_at,
        "completed_at": node.finished_at,
        "original_direction": node.direction,
        "files_changed": _files_changed(state.sources(parent.changes if parent else {}), state.sources(node.changes)),
        "what_was_done": node.summary,
        "delta_vs_parent": ", ".join(
            f"{name} {value - parent.values[name]:+.6g}"
            for name, value in node.values.items()
            if parent and name in parent.values
        ),
        "metrics": metrics_of(node),
        "self_assessment": {
            "succeeded": node.valid,
            "headline": node.judgement.summary if node.judgement else "",
            "concerns": concerns,
        },
        "next_steps_hints": hints,
        "artifacts": artifacts_of(node),
        "evaluator_reason": node.error,
    }
    if measurement is None:
        return report
    host = measurement.host
    return report | {
        "measurement_id": measurement.id,
        "evidence_grade": str(measurement.grade),
        "run_command": " && ".join(measurement.commands),
        "executor": host.executor,
        "hostname": host.name,
        "slurm_job_id": host.job_id,
        "slurm_partition": host.partition,
        "cpu_info": {"model": host.cpu_model, "threads": host.cpus, "arch": host.arch},
        "mem_total_kb": round(host.memory_gb * 2**20),
        "compilers": state.environment.compilers if state.environment else {},
    }


def _files_changed(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, list[Any]]:
    return {
        "added": [{"path": path, "sha256": blob} for path, blob in after.items() if path not in before],
        "modified": [
            {"path": path, "sha256_before": before[path], "sha256_after": blob}
            for path, blob in after.items()
            if before.get(path, blob) != blob
        ],
        "deleted": [path for path in before if path not in after],
        "inherited_unchanged": [
            {"path": path, "sha256": blob} for path, blob in after.items() if before.get(path) == blob
        ],
    }
