"""`ari run --from`: what a new run takes over from an earlier one."""

from collections.abc import Iterator

from ari.errors import BadInput
from ari.protocol.experiments import Start
from ari.rundir.blobs import Blobs
from ari.rundir.reader import JournalReader
from ari.text import one_line

MOST_CONTRASTS, MOST_ATTEMPTS = 8, 8


def check_followable(earlier: JournalReader) -> None:
    if earlier.state.confirmation is None:
        raise BadInput(f"{earlier.dir.id} has no verdict to build on. Finish it first: `ari resume {earlier.dir.id}`.")


def start_from(earlier: JournalReader, blobs: Blobs) -> Start:
    """Its winner, or a study's code. A candidate whose gain was not confirmed is not built on."""
    state = earlier.state
    assert state.plan and state.subject
    node = state.winner or (state.subject if state.plan.study else state.tree.baseline)
    changes = node.changes if node else {}
    sources = state.sources(changes) if state.runs_code else {}
    own = {path: blob for path, blob in sources.items() if path not in state.plan.evaluator_files}
    for blob in own.values():
        blobs.put_file(earlier.blobs.path(blob))
    return Start(
        run=earlier.dir.id,
        arm=node.name if node else "",
        changes=changes,
        replaced={path: state.inputs[path].sha256 for path in changes if path in state.inputs},
        unchanged={path: blob for path, blob in own.items() if path not in changes},
        findings="\n".join(_findings(earlier, has_gain=state.winner is not None)),
        results=tuple(_results(earlier)),
    )


def _findings(earlier: JournalReader, *, has_gain: bool) -> Iterator[str]:
    state, result, plan, subject = earlier.state, earlier.state.confirmation, earlier.state.plan, earlier.state.subject
    assert result and plan and subject
    yield f"This follows an earlier run, whose goal was: {one_line(state.goal.title, 200)}"
    yield f"Its verdict on {plan.metric} was {result.verdict.replace('_', ' ')}."
    if subject.parent:
        standing = "That is now the baseline." if has_gain or plan.study else "That is not kept."
        yield f"It was about {subject.name}: {one_line(subject.summary, 400)} {standing}"
    for experiment in (one.experiment for one in state.outcomes if one.findings):
        yield f"Experiment {experiment.name}: {experiment.question}"
    line = {node.id for node in (*state.tree.ancestors(subject), subject)}
    for node in [node for node in state.tree.ranking if node.id not in line and node.parent][:MOST_ATTEMPTS]:
        yield f"Also tried, and not chosen: {one_line(node.summary or node.direction, 160)}"


def _results(earlier: JournalReader) -> Iterator[tuple[str, str]]:
    """What was held back from that search is held back from this one."""
    state, result, plan = earlier.state, earlier.state.confirmation, earlier.state.plan
    assert result and plan
    if result.difference is not None and result.node:
        tested = state.tree[result.node].name
        yield plan.metric, f"{tested} minus its baseline: {_number(result.difference, result.interval)}."
    tables = [("", result.contrasts if plan.study else ())]
    tables += [(f" ({one.experiment.name})", one.findings.contrasts) for one in state.outcomes if one.findings]
    for where, contrasts in tables:
        for one in [one for one in contrasts if not plan.is_held_back(one.cells[0].metric)][:MOST_CONTRASTS]:
            metric = one.cells[0].metric
            yield metric, f"- {metric}{where}, {one.first} minus {one.second}: {_number(one.difference, one.interval)}"


def _number(value: float, interval: tuple[float, float] | None) -> str:
    return f"{value:+.4g}" + (f" (from {interval[0]:+.4g} to {interval[1]:+.4g})" if interval else "")
