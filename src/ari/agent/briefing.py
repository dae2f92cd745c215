"""What a node is told. The first message is the same for every node of a run, so that prompt caches hit."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

from ari.agent.memory import recall
from ari.agent.workbench import Workbench
from ari.context import RunContext
from ari.measure.files import is_dotted, read_regular
from ari.measure.held_back import shown_text, without_held_back
from ari.measure.scoring import describe_cells
from ari.measure.sources import is_locked
from ari.measure.staging import named_in
from ari.protocol.code_files import is_code
from ari.protocol.measurement import Measurement
from ari.rundir.patches import patch
from ari.text import cut_middle, first_of, format_duration, one_line
from ari.tree import Node, Tree

SHOWN_FILES_BYTES = 24_000
SHOWN_EVALUATOR_BYTES = 6000
PREVIEWED_FILES, PREVIEW_BYTES = 6, 400
LISTED_FILES = 40
LISTED_PACKAGES = 25
ANCESTORS = 6
NOTABLE_SECONDS = 2.0  # A goal often limits the time, and a node that submits at once never sees its own.


def describe_values(tree: Tree, measurement: Measurement, limit: int = 12) -> str:
    """Measured values on one line, the primary one first."""
    primary, values, rows = tree.plan.metric if tree.plan else "", measurement.values, measurement.rows
    names = sorted(values, key=lambda name: name != primary)
    line = first_of([f"{name} = {values[name]:.8g}" for name in names], limit)
    if not (rows and rows.scored):
        return line
    over = " x ".join(f"{levels} {name}" for name, levels in rows.factors.items() if name != rows.step)
    how = [f"mean over {over}"] * bool(over) + [f"at the last {rows.step}"] * bool(rows.step)
    return f"{line} ({first_of(rows.scored, limit)}: {', '.join(how) or 'mean of the rows'})"


def outcome_of(tree: Tree, node: Node) -> str:
    if not node.finished:
        return "still running"
    if not (node.valid and node.measurement):
        return f"failed: {one_line(node.error or '', 200)}"
    took = f" (took {format_duration(node.measurement.seconds)})" if node.measurement.seconds >= NOTABLE_SECONDS else ""
    return describe_values(tree, node.measurement) + took


def output_of(run: RunContext, measurement: Measurement | None, limit: int) -> str:
    return cut_middle(run.blobs.text(measurement.output).strip(), limit) if measurement else ""


class ShownFiles(dict[str, str]):
    """Path to text."""

    left_out = ""  # The paths that did not fit, for the prompt to name.


def readable_files(run: RunContext, sources: dict[str, str], paths: Iterable[str], budget: int) -> ShownFiles:
    """The text of as many of these files as fit. Of data, only small files are worth their room."""
    shown, wanted = ShownFiles(), list(paths)
    for path in wanted:
        size = run.blobs.path(sources[path]).stat().st_size
        if size <= (budget if is_code(path) else min(budget, 1500)) and "\0" not in (
            text := run.blobs.text(sources[path])
        ):
            shown[path] = shown_text(run, path, text)
            budget -= size
    shown.left_out = first_of([path for path in wanted if path not in shown], LISTED_FILES)
    return shown


def installed_packages(run: RunContext) -> list[str]:
    return sorted(run.state.environment.packages) if run.state.environment else []


def _packages(run: RunContext) -> str:
    installed = installed_packages(run)
    if len(installed) > LISTED_PACKAGES:
        return f"{', '.join([*run.plan.packages, ''])}{len(installed)} in all (try an import before you rely on one)"
    return ", ".join(installed)


def _data_previews(run: RunContext) -> dict[str, str]:
    """The first lines of the data that a node may read, which it would otherwise spend a turn on."""
    previews, plan = {}, run.plan
    confirming = {*named_in(plan.confirm or "", run.state.inputs)} - {*named_in(plan.evaluate or "", run.state.inputs)}
    data = (f for f in run.state.inputs.values() if f.access != "hidden" and not (is_code(f.path) or is_dotted(f.path)))
    for file in islice((file for file in data if file.path not in confirming), PREVIEWED_FILES):
        place = Path(file.source) if file.shared else run.blobs.path(file.sha256)
        start = read_regular(place.parent, place.name, 10 * PREVIEW_BYTES, start=0)  # A link is not followed.
        if start and b"\0" not in start:
            lines = without_held_back(run, run.keys.mask(start.decode(errors="replace")))[:PREVIEW_BYTES].splitlines()
            previews[file.path] = "\n".join(lines[:3])
    return previews


def evaluator_code(run: RunContext) -> ShownFiles:
    sources = run.state.sources({})
    locked_code = (path for path in sources if is_code(path) and is_locked(run.state, path))
    return readable_files(run, sources, locked_code, SHOWN_EVALUATOR_BYTES)


def run_facts(run: RunContext) -> dict[str, Any]:
    state = run.state
    sources = state.sources({})
    locked = [path for path in sources if is_locked(state, path)]
    shared = [path for path, file in state.inputs.items() if file.shared and file.access != "hidden"]
    return {
        "goal": state.goal,
        "plan": run.plan,
        "environment": state.environment,
        "notable_packages": _packages(run),
        "timeout": run.timeout,
        "max_steps": run.settings.max_react,
        "locked": first_of([*locked, *shared], LISTED_FILES),
        "previews": _data_previews(run),
        "hides": state.hides,
        "evaluator": evaluator_code(run),
    }


def node_facts(bench: Workbench, baseline_attempt: Measurement | None) -> dict[str, Any]:
    run, node, tree = bench.run, bench.node, bench.run.state.tree
    ancestors = tree.ancestors(node)
    parent = ancestors[-1] if ancestors else None
    failure = (parent.measurement if not parent.valid else None) if parent else baseline_attempt
    sources = run.state.sources(bench.inherited.changes)
    # Files that an ancestor changed are the likeliest to be changed again.
    editable = sorted(
        (path for path in sources if not is_locked(run.state, path)),
        key=lambda path: (path not in bench.inherited.changes, not is_code(path)),
    )
    # The start of the line and its end say most, and the prompt stays the same size however deep the tree.
    told = ancestors if len(ancestors) <= ANCESTORS else [ancestors[0], *ancestors[1 - ANCESTORS :]]
    other = tree[node.merged] if node.merged else None
    evidence = {name for claim in run.plan.claims for name in claim.required_evidence}
    return {
        "node": node,
        "parent": parent,
        "authoring": bench.authoring,
        # A draft within a branch is a rival to its idea.
        "idea": None if parent and node.label == "draft" and node.idea == parent.idea else run.state.idea_of(node),
        "ancestors": [(ancestor, outcome_of(tree, ancestor), one_line(ancestor.summary, 600)) for ancestor in told],
        "parent_cells": describe_cells(run, parent.measurement) if parent and parent.valid else "",
        "notes": [one_line(note.text, 400) for note in recall(run.state, [a.id for a in ancestors], node.direction, 5)],
        "error": parent.error if parent else baseline_attempt.error if baseline_attempt else None,
        "failure_output": output_of(run, failure, 3000),
        "editable": editable,
        "files": readable_files(run, sources, editable, SHOWN_FILES_BYTES),
        "kept": first_of(list(bench.inherited.kept), LISTED_FILES),
        "inherited_evidence": sorted(evidence & parent.values.keys()) if parent else [],
        "other_outcome": outcome_of(tree, other) if other else "",
        "other_patch": patch(run.state, run.blobs, bench.inherited.changes, other.changes) if other else "",
    }
