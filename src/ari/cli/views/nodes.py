"""Nodes: one in a line, one in full, or the tree in a bounded number of rows."""

from collections.abc import Callable
from itertools import chain
from operator import attrgetter

from ari.api import Run
from ari.cli.output import facts, table
from ari.cli.views.numbers import number
from ari.protocol.measurement import Measurement
from ari.text import cut_middle, format_duration, one_line
from ari.tree import Node, Tree

MAX_OUTPUT = 4000
MAX_INDENT = 30

_SIGNS = {"pending": "·", "running": "▸", "unfinished": "◦", "success": "✓", "failed": "✗"}


def _name(node: Node) -> str:
    return f"#{node.number} {node.name if node.by_user else node.label if node.parent else 'root'}"


def _failure(node: Node) -> str:
    reason = node.error or (node.measurement and node.measurement.error) or "it changed no file"
    return one_line(reason, 160)


def outcome_line(tree: Tree, node: Node) -> str:
    if not node.valid:
        return f"Node {_name(node)}: failed: {_failure(node)}"
    metric = tree.plan.metric if tree.plan else ""
    standing = " (baseline)" if node is tree.baseline else " (best so far)" if node is tree.best else ""
    rows = node.measurement.rows if node.measurement else None
    count = len(node.values) + (rows.count - len(rows.scored) if rows else 0)
    measured = f"{metric} {number(tree.value(node))}" if metric in node.values else f"{count:,} values"
    return f"Node {_name(node)}: {measured}{standing}"


def tree_lines(
    tree: Tree, limit: int, starred: Node | None, status_of: Callable[[Node], str] = attrgetter("status")
) -> list[str]:
    shown = _worth_showing(tree, limit, starred)
    rows = []
    waiting = [(tree.root, "", "")] if tree.root else []
    while waiting:
        node, branch, below = waiting.pop()
        rows.append(_row(tree, node, node is starred, status_of(node), branch[-MAX_INDENT:]))
        children = [child for child in tree.children(node) if child.id in shown]
        for child in reversed(children):
            last = child is children[-1]
            waiting.append((child, below + ("└ " if last else "├ "), below + ("  " if last else "│ ")))
    return table(rows) + ([f"  … and {len(tree) - len(rows)} more"] if len(rows) < len(tree) else [])


def _row(tree: Tree, node: Node, starred: bool, status: str, branch: str) -> tuple[str, str, str]:
    sign = "★" if starred else _SIGNS[status]
    value = "" if tree.value(node) is None else number(tree.value(node))  # A study's node may have none.
    remark = _failure(node) if status == "failed" else one_line(node.summary or node.direction, 100)
    return f"{sign} {branch}{_name(node)}", value if node.valid else status, remark


def _worth_showing(tree: Tree, limit: int, starred: Node | None) -> set[str]:
    """The best node, those at work, then the newest; each with its ancestors, as far as they fit."""
    if len(tree) <= limit:
        return set(tree.by_id)
    newest = list(tree)[::-1]
    at_work = (node for node in newest if not node.finished)
    shown = {newest[-1].id}
    for node in chain(filter(None, [starred]), tree.ranking[:1], at_work, newest[:limit]):
        wider = shown | {member.id for member in (node, *tree.ancestors(node))}
        if len(wider) <= limit:
            shown = wider
    return shown


def in_full(run: Run, node: Node) -> list[str]:
    tree, measurement, judgement = run.state.tree, node.measurement, node.judgement
    parent = tree[node.parent] if node.parent else None
    rows = [
        ("Node", f"{node.id} ({_name(node)}), {run.status_of(node)}"),
        ("Run", run.id),
        ("Parent", f"{parent.id} ({_name(parent)})" if parent else ""),
        ("Direction", node.direction),
        ("Its own words", node.summary),
        ("Failure", (node.error or _failure(node)) if node.status == "failed" else ""),
        ("Judge", f"{judgement.score:.2f} {judgement.summary}" if judgement else ""),
        ("Folder", str(run.dir.node(node.id))),
    ]
    if measurement:
        artifacts = measurement.artifacts | measurement.withheld_artifacts
        rows += [
            ("Measured", "\n".join(f"{name} = {value!r}" for name, value in measurement.values.items())),
            ("Rows", f"{measurement.rows.count:,} values; `ari export` lists them" if measurement.rows else ""),
            ("Artifacts", "\n".join(f"{path}: {run.blobs.path(blob)}" for path, blob in artifacts.items())),
            ("Evidence", str(measurement.grade)),
            ("Commands", "\n".join(measurement.commands)),
            ("Conditions", f"seed {measurement.seed}, {measurement.split} split, on {measurement.host.name}"),
            ("Took", f"{format_duration(measurement.seconds)}, exit code {measurement.exit_code}"),
        ]
    sections = _outputs(run, measurement) if measurement else {}
    if node.finished:
        sections["Changes"] = run.diff(node, against=parent)
    return facts(rows) + [f"\n{title}:\n{text.rstrip()}" for title, text in sections.items() if text.strip()]


def _outputs(run: Run, measurement: Measurement) -> dict[str, str]:
    blobs = {"Output": measurement.output, "Output of the scoring step (kept from models)": measurement.withheld_output}
    return {title: cut_middle(run.blobs.text(blob), MAX_OUTPUT) for title, blob in blobs.items() if blob}
