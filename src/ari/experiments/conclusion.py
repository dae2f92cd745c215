"""The stage that gives a search its verdict."""

from functools import partial

from ari.context import RunContext
from ari.errors import RunFailed
from ari.experiments.audit import audit
from ari.experiments.comparison import FailedAgain
from ari.experiments.referee import Referee
from ari.experiments.repeats import repeat
from ari.experiments.reseeding import is_reseeded
from ari.experiments.sampling import HarnessSampler
from ari.experiments.tables import with_cells
from ari.measure.readiness import prepare
from ari.protocol.measurement import Confirmation
from ari.rundir.events import Confirmed, NodeDisqualified
from ari.text import one_line
from ari.tools.catalog import OWN_STAGES, tool
from ari.tree import Node

Audits = dict[str, str | None]  # By node.


def is_settled(result: Confirmation | None) -> bool:
    """One for which nothing could be measured, or nothing in peace, is worth another try."""
    return result is not None and (result.verdict, result.basis) != ("unconfirmed", "none") and not result.spoiled


@tool(OWN_STAGES, done=lambda run: is_settled(run.state.confirmation))
async def confirm_result(run: RunContext) -> None:
    """Record the conclusion about the tree as it is. Fails if it holds no valid result."""
    state, earlier = run.state, run.state.confirmation
    if state.runs_code:
        await prepare(run)
    audits: Audits = {}

    async def is_honest(node: Node) -> bool:
        if node.changes and node.id not in audits:
            audits[node.id] = await audit(run, node)
        return state.tree[node.id].valid

    result = None
    while result is None:
        _check_for_a_result(run)
        if state.tree.baseline and not run.plan.study:
            sampler, reseeded = HarnessSampler(run), partial(is_reseeded, run)
            referee = Referee(state, run.journal.record, sampler, run.settings.max_pairs, reseeded, is_honest)
            result = await with_cells(run, await referee.conclude())
            continue
        try:
            result = await repeat(run, is_honest)
        except FailedAgain as failed:
            result = _after(run, failed)
    result = _with_caveats(run, result, audits.get(result.node or ""))
    if result != earlier:
        run.journal.record(Confirmed(confirmation=result))


def _check_for_a_result(run: RunContext) -> None:
    if run.state.tree.best is None:
        errors = [node.error for node in run.state.tree if node.error and not node.sterile]
        last = f" The last failure: {one_line(errors[-1], 400)}" if errors else ""
        raise RunFailed(
            f"No node gave a valid measurement, so there is no paper.{last} See `ari status` and `ari show NODE`."
        )


def _after(run: RunContext, failed: FailedAgain) -> Confirmation | None:
    """None if the next in line must be tried."""
    node, error = failed.node, failed.measurement.error
    if run.state.tree.ranking != [run.state.tree.baseline]:
        run.journal.record(NodeDisqualified(node=node.id, reason=f"It failed on a fresh seed: {error}"))
        return None
    run.journal.notice(f"The baseline failed when it was measured again: {error}", "warning")
    reason = "The baseline failed when it was measured again, so nothing was compared."
    about = {"metric": run.plan.metric, "node": node.id, "baseline_node": node.id}
    return Confirmation.model_validate({"verdict": "unconfirmed", "basis": "none", "reason": reason, **about})


def _with_caveats(run: RunContext, result: Confirmation, audited: str | None) -> Confirmation:
    measurement = run.state.tree[result.node].measurement if result.node else None
    reason = result.reason
    if audited == "missing":
        reason += " No capable model read the candidate's code for tampering, so it is not known to be clean."
    if measurement and measurement.kept:
        reason += " The candidate starts from outputs that the search kept, so its result includes that earlier work."
    added = {"reason": reason, "audit": audited, "searched_nodes": run.state.searched_nodes}
    return result.model_copy(update=added | {"before_experiments": False})
