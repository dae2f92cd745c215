"""Chooses what to confirm, and sets aside winners that do not hold up."""

from ari.context import RunContext
from ari.errors import ModelFailed, RunFailed
from ari.experiments.audit import tampering_in
from ari.experiments.comparison import MOST_FINALISTS, Comparison, FailedAgain
from ari.experiments.repeats import repeat_alone
from ari.experiments.sampling import HarnessSampler
from ari.experiments.tables import with_findings
from ari.measure.readiness import prepare
from ari.protocol.measurement import Confirmation, Verdict
from ari.rundir.events import AuditFailed, Confirmed, NodeDisqualified
from ari.text import one_line
from ari.tools.catalog import OWN_STAGES, tool
from ari.tree import Node, Tree


class _Tampered(Exception):
    def __init__(self, node: Node, reason: str) -> None:
        self.node, self.reason = node, reason


def is_settled(confirmation: Confirmation | None) -> bool:
    """One for which nothing could be measured is worth another try."""
    return confirmation is not None and (confirmation.verdict, confirmation.basis) != ("unconfirmed", "none")


@tool(OWN_STAGES, done=lambda run: is_settled(run.state.confirmation))
async def confirm_result(run: RunContext) -> None:
    """Record the conclusion about the tree as it is. Fails if it holds no valid result."""
    earlier = run.state.confirmation
    if run.state.runs_code:
        await prepare(run)
    confirmation = None
    while confirmation is None:
        confirmation = await _attempt(run)
    if confirmation != earlier:
        run.journal.record(Confirmed(confirmation=confirmation))


async def _attempt(run: RunContext) -> Confirmation | None:
    """None if a node was disqualified, so that the next in line must be tried."""
    tree = run.state.tree
    if tree.best is None:
        errors = [node.error for node in tree if node.error and not node.sterile]
        last = f" The last failure: {one_line(errors[-1], 400)}" if errors else ""
        raise RunFailed(
            f"No node gave a valid measurement, so there is no paper.{last} See `ari status` and `ari show NODE`."
        )
    try:
        return _with_caveats(run, await _conclude(run, tree, tree.best))
    except _Tampered as found:
        run.journal.record(NodeDisqualified(node=found.node.id, reason=found.reason))
    except FailedAgain as failed:
        if failed.node == tree.baseline and (not run.plan.study or len(tree.ranking) == 1):
            run.journal.notice(f"The baseline failed when it was measured again: {failed.measurement.error}", "warning")
            return _untested(
                tree, "unconfirmed", "The baseline failed when it was measured again, so nothing could be compared."
            )
        reason = f"It failed on a fresh seed: {failed.measurement.error}"
        run.journal.record(NodeDisqualified(node=failed.node.id, reason=reason))
    return None


async def _conclude(run: RunContext, tree: Tree, best: Node) -> Confirmation:
    sampler = HarnessSampler(run)
    if run.plan.study or tree.baseline is None:
        await _audit(run, best)
        return await repeat_alone(run, sampler, best)
    # One for each distinct candidate: nodes with the same files share a measurement.
    distinct: dict[str, Node] = {}
    for node in (tree.baseline, *tree.ranking):
        distinct.setdefault(node.measurement.id if node.measurement else "", node)
    finalists = list(distinct.values())[1 : MOST_FINALISTS + 1]
    if not finalists:
        return _untested(
            tree, "no_detectable_gain", "No changed candidate gave a valid measurement, so the baseline stands."
        )
    await _audit(run, finalists[0])
    confirmation = await Comparison(
        tree, sampler, finalists, run.settings.max_pairs, run.state.goal.seeds or 0
    ).conclude()
    if confirmation.node and confirmation.verdict == "improved":
        await _audit(run, tree[confirmation.node])
    return await with_findings(run, confirmation)


async def _audit(run: RunContext, node: Node) -> None:
    if not node.changes or node.measurement is None or node.measurement.grade.isolated:
        return
    try:
        reason = await tampering_in(run, node)
    except ModelFailed as error:
        run.journal.record(AuditFailed(node=node.id))
        run.journal.notice(
            f"#{node.number} ran beside its evaluator, and could not be read for tampering. {error}", "warning"
        )
        return
    if reason:
        raise _Tampered(node, reason)


def _with_caveats(run: RunContext, confirmation: Confirmation) -> Confirmation:
    measurement = run.state.tree[confirmation.node].measurement if confirmation.node else None
    reason = confirmation.reason
    if confirmation.node in run.state.unaudited:
        reason += " The candidate ran beside its evaluator, and no model could read it for tampering."
    if measurement and measurement.kept:
        reason += " The candidate starts from outputs that the search kept, so its result includes that earlier work."
    return confirmation.model_copy(update={"reason": reason})


def _untested(tree: Tree, verdict: Verdict, reason: str) -> Confirmation:
    assert tree.plan and tree.best
    return Confirmation(
        verdict=verdict,
        basis="none",
        reason=reason,
        metric=tree.plan.metric,
        node=tree.best.id,
        baseline_node=tree.baseline.id if tree.baseline else None,
        searched_nodes=sum(node.finished for node in tree),
    )
