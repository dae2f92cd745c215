"""One node on its own: a study, a supplied table, or a best candidate that has no baseline."""

from statistics import mode

from ari.analysis.statistics import estimate, same
from ari.context import RunContext
from ari.experiments.comparison import FEWEST_PAIRS, PILOT, USUAL_PAIRS, valid_samples
from ari.experiments.contrasts import declare
from ari.experiments.sampling import Sampler
from ari.experiments.tables import levels_in, with_findings
from ari.protocol.measurement import Confirmation, Measurement
from ari.tree import Node


async def repeat_alone(run: RunContext, sampler: Sampler, node: Node) -> Confirmation:
    plan = run.plan
    declared = await declare(run, node, await levels_in(run, node)) if plan.study else None
    repeats = await _repeats(run, sampler, node)
    result = Confirmation(
        verdict="unconfirmed",
        basis="none",
        reason="Too few repeats could be afforded.",
        metric=plan.metric,
        node=node.id,
        baseline_node=None,
        n=len(repeats),
        candidate_measurements=tuple(measurement.id for measurement in repeats),
        searched_nodes=run.state.finished_nodes,
    )
    if not repeats:
        return result
    result = await with_findings(run, result, declared)
    alone = None if declared else estimate(plan.metric, [found.values[plan.metric] for found in repeats])
    estimates = [alone] if alone else result.conditions
    n = mode([each.n for each in estimates] or [0])
    if alone:
        reason = "There is no valid baseline, so the best candidate was measured again alone and no gain is claimed."
    elif (
        run.state.runs_code
        and len(_tables(repeats)) == 1
        and any(each.interval for each in estimates if each.cell and each.cell.levels)
    ):
        reason = (
            "The contrasts were declared first. No seed of the harness changes the rows, so their own repeats count."
        )
    elif run.state.runs_code:
        reason = "The contrasts were declared first; then every condition was measured again on fresh seeds."
    else:
        reason = "The results were supplied by the user, and were not measured again."
    basis = "repeats" if any(each.interval for each in estimates) else "exact" if n > 1 else "none"
    verdict = "unconfirmed" if alone else "study"
    return result.model_copy(update={"verdict": verdict, "basis": basis, "reason": reason, "n": n, "candidate": alone})


async def _repeats(run: RunContext, sampler: Sampler, node: Node) -> list[Measurement]:
    assert node.measurement is not None
    if not run.state.runs_code:
        return [node.measurement]  # It holds the repeats that the user made.

    async def sample(n: int) -> list[Measurement]:
        return (await valid_samples(sampler, [node], "confirmation", range(n)))[0]

    limit, comfortable = await sampler.affordable("repeats", node.measurement.seconds)
    if seeds := run.state.goal.seeds:
        return await sample(seeds) if seeds <= limit else []
    if limit < PILOT:
        return []
    first = await sample(PILOT)
    names = node.values if run.plan.study else [run.plan.metric]
    one_table = len(_tables(first)) == 1
    if one_table and all(same([found.values.get(name, 0.0) for found in first]) for name in names):
        return first
    n = int(min(max(min(comfortable, 2 * USUAL_PAIRS), USUAL_PAIRS), run.settings.max_pairs, limit))
    return await sample(n) if n >= FEWEST_PAIRS else []


def _tables(measurements: list[Measurement]) -> set[str | None]:
    return {found.rows.blob if found.rows else None for found in measurements}
