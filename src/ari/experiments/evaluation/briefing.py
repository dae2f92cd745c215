"""What the planner of experiments is told."""

from collections.abc import Mapping
from typing import Any

from ari.agent.briefing import describe_values, readable_files, run_facts
from ari.context import RunContext
from ari.experiments.evaluation.arms import candidates_of
from ari.experiments.evaluation.schedule import allowance_of, fewest_seeds
from ari.measure.scoring import cells_of
from ari.measure.sources import is_locked
from ari.protocol.code_files import is_code
from ari.protocol.experiments import Program
from ari.rundir.patches import changed_paths
from ari.text import first_of, one_line
from ari.tree import Node, Tree

SHOWN_BYTES, SHOWN_BASELINE_BYTES = 48_000, 10_000


def planning_facts(run: RunContext, request: str | None, programs: Mapping[str, Program]) -> dict[str, Any]:
    state, subject = run.state, run.state.subject
    assert subject and subject.measurement and state.confirmation
    sources, baseline = state.sources(subject.changes), state.tree.baseline
    editable = (path for path in sources if not is_locked(state, path))
    paths = sorted(editable, key=lambda path: (path not in subject.changes, not is_code(path)))
    before = state.sources(baseline.changes) if baseline else {}
    replaced = [path for path in before if before[path] != sources.get(path)]
    cells, levels = cells_of(run.blobs, subject.measurement), dict[str, dict[str, None]]()
    for name, level in (item for own in cells.values() for key in own for item in key):
        levels.setdefault(name, {})[level] = None
    brought = {path: blob for program in programs.values() for path, blob in program.files.items()}
    return run_facts(run) | {
        "request": request,
        "guidance": state.guidance,
        "subject": subject,
        "verdict": state.confirmation,
        "nodes": [
            (node, _line(run.state.tree, node)) for node in sorted(candidates_of(run), key=lambda node: node.number)
        ],
        "files": readable_files(run, sources, paths, SHOWN_BYTES),
        "baseline_files": readable_files(run, before, replaced, SHOWN_BASELINE_BYTES),
        "program_files": readable_files(run, brought, brought, SHOWN_BYTES // 2),
        "reported": first_of(list(dict.fromkeys([*subject.values, *cells])), 60),
        "levels": {name: first_of(list(own), 30) for name, own in levels.items()},
        "programs": programs.values(),
        "seconds": subject.measurement.seconds,
        "allowance": allowance_of(run, asked=request is not None),
        "seeds": fewest_seeds(run),
    }


def _line(tree: Tree, node: Node) -> str:
    assert node.measurement is not None
    origin = (
        f"the user's own, {node.name}"
        if node.by_user
        else f"from {tree[node.parent].number}"
        if node.parent
        else "the baseline"
    )
    files = first_of(changed_paths({}, node.changes), 4)
    told = one_line(node.summary or node.direction, 500)
    return f"({origin}{'; changes ' * bool(files)}{files}) {told} -> {describe_values(tree, node.measurement, 4)}"
