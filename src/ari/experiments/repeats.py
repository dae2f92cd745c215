"""Repeats with no baseline to beat: a study, a supplied table, or a best candidate that stands alone."""

from collections.abc import Awaitable, Callable
from statistics import mode

from ari.analysis.statistics import estimate, same
from ari.context import RunContext
from ari.experiments.comparison import FEWEST_PAIRS, PILOT, USUAL_PAIRS, valid_series
from ari.experiments.contrasts import declare
from ari.experiments.sampling import HarnessSampler
from ari.experiments.tables import levels_in, series_of, study_findings, with_cells
from ari.measure.scoring import cells_of
from ari.protocol.measurement import Confirmation, Measurement
from ari.tree import Node

MOST_POOLED = 24


async def repeat(run: RunContext, is_honest: Callable[[Node], Awaitable[bool]]) -> Confirmation | None:
    """None if a node was disqualified. Raises FailedAgain."""
    plan, nodes = run.plan, pool_of(run) if run.plan.study else run.state.tree.ranking[:1]
    for node in nodes:
        isolated = node.measurement is not None and node.measurement.grade.isolated
        if not (plan.study and isolated) and not await is_honest(node):
            return None
    declared = await declare(run, nodes, await levels_in(run, nodes)) if plan.study else None
    repeats = await _repeats(run, nodes)
    result = Confirmation(
        verdict="unconfirmed",
        basis="none",
        reason="Too few repeats could be afforded.",
        metric=plan.metric,
        node=nodes[0].id,
        baseline_node=None,
        candidate_measurements=tuple(found.id for row in repeats[:1] for found in row),
    )
    if not repeats:
        return result
    if declared is None:
        alone = estimate(plan.metric, [found.values[plan.metric] for found in repeats[0]])
        reason = "There is no valid baseline, so the best candidate was measured again alone and no gain is claimed."
        fields = {"basis": "repeats" if alone.interval else "exact" if alone.n > 1 else "none", "n": alone.n}
        return await with_cells(run, result.model_copy(update=fields | {"reason": reason, "candidate": alone}))
    findings = await study_findings(run, list(map(series_of, nodes, repeats, strict=True)), declared)
    estimates = findings.conditions
    if not run.state.runs_code:
        reason = "The results were supplied by the user, and were not measured again."
    elif all(map(_has_one_table, repeats)) and any(one.interval for one in estimates if one.cell and one.cell.levels):
        reason = (
            "The contrasts were declared first. No seed of the harness changes the rows, so their own repeats count."
        )
    else:
        reason = "The contrasts were declared first; then every condition was measured again on fresh seeds."
    n = mode([each.n for each in estimates] or [0])
    basis = "repeats" if any(each.interval for each in estimates) else "exact" if n > 1 else "none"
    return result.model_copy(update=dict(findings) | {"verdict": "study", "basis": basis, "reason": reason, "n": n})


def pool_of(run: RunContext) -> list[Node]:
    """The judge's favourite, then as few other valid nodes as bring every condition that any has measured."""
    lead, *others = run.state.tree.ranking
    pool, known, conditions = [lead], _conditions(run, lead), [(node, _conditions(run, node)) for node in others]
    while conditions and len(pool) < MOST_POOLED:
        node, own = max(conditions, key=lambda entry: len(entry[1] - known))
        if own <= known:
            break
        pool.append(node)
        known |= own
    return pool


def _conditions(run: RunContext, node: Node) -> set[object]:
    assert node.measurement is not None
    cells = cells_of(run.blobs, node.measurement)
    return {(name, key) for name, own in cells.items() for key in own} | {
        (name, ()) for name in node.values if name not in cells
    }


async def _repeats(run: RunContext, nodes: list[Node]) -> list[list[Measurement]]:
    """For each node. An extension keeps the seeds, so it measures only its new nodes and draws no luck anew."""
    searched, sampler = [node.measurement for node in nodes if node.measurement], HarnessSampler(run)
    if not run.state.runs_code:
        return [searched]  # It holds the repeats that the user made.

    async def sample(n: int) -> list[list[Measurement]]:
        # Timings from different hours are no pairs.
        test = run.state.searched_nodes if run.plan.exclusive and len(nodes) > 1 else 0
        return await valid_series(sampler, nodes, "confirmation", -test, n)

    limit, comfortable, _ = await sampler.affordable(f"repeats/{len(nodes)}", searched)
    if seeds := run.state.goal.seeds:
        return await sample(seeds) if seeds <= limit else []
    if limit < PILOT:
        return []
    first = await sample(PILOT)
    if all(_is_steady(run, row) for row in first):
        return first
    n = min(max(min(comfortable, 2 * USUAL_PAIRS), USUAL_PAIRS), run.settings.max_pairs, limit)
    return await sample(n) if n >= FEWEST_PAIRS else []


def _is_steady(run: RunContext, repeats: list[Measurement]) -> bool:
    names = repeats[0].values if run.plan.study else [run.plan.metric]
    return _has_one_table(repeats) and all(same([found.values.get(name, 0.0) for found in repeats]) for name in names)


def _has_one_table(repeats: list[Measurement]) -> bool:
    return len({found.rows.blob if found.rows else None for found in repeats}) == 1
