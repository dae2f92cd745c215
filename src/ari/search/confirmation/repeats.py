"""Repeats of one node alone: a study's conditions and contrasts, or a best candidate that has no baseline."""

from collections.abc import Sequence

from pydantic import BaseModel

from ari.context import RunContext
from ari.errors import ModelFailed
from ari.evidence.statistics import ALPHA, estimate, same
from ari.experiment.measurement import Confirmation, Contrast, Measurement
from ari.llm.messages import user
from ari.prompts import prompt
from ari.search.confirmation.comparison import FEWEST_PAIRS, PILOT, USUAL_PAIRS, valid_samples
from ari.search.confirmation.sampling import Sampler
from ari.tree import Node

MOST_CONTRASTS = 8


class Pair(BaseModel):
    first: str
    second: str


class Declared(BaseModel):
    contrasts: list[Pair]


async def repeat_alone(run: RunContext, sampler: Sampler, node: Node) -> Confirmation:
    plan = run.plan
    names = list(node.values) if plan.study else [plan.metric]
    pairs = await _declare(run, node, names) if plan.study else []
    repeats = await _repeats(run, sampler, node, names)
    result = Confirmation(
        verdict="unconfirmed",
        basis="none",
        reason="Too few repeats could be afforded.",
        metric=plan.metric,
        node=node.id,
        baseline_node=None,
        searched_nodes=run.state.finished_nodes,
    )
    columns = {name: [m.values[name] for m in repeats] for name in names if all(name in m.values for m in repeats)}
    if not repeats or not columns:
        return result
    estimates = tuple(estimate(name, column) for name, column in columns.items())
    measured = {
        "basis": "repeats" if any(each.interval for each in estimates) else "exact",
        "n": len(repeats),
        "candidate_measurements": tuple(measurement.id for measurement in repeats),
    }
    if not plan.study:
        reason = "There is no valid baseline, so the best candidate was measured again alone and no gain is claimed."
        return result.model_copy(update=measured | {"reason": reason, "candidate": estimates[0]})
    pairs = [pair for pair in pairs if pair.first in columns and pair.second in columns]
    return result.model_copy(
        update=measured
        | {
            "verdict": "study",
            "reason": "The contrasts were declared first; then every condition was measured again on fresh seeds.",
            "conditions": estimates,
            "contrasts": tuple(_contrast(pair, columns, ALPHA / len(pairs)) for pair in pairs),
        }
    )


async def _repeats(run: RunContext, sampler: Sampler, node: Node, names: Sequence[str]) -> list[Measurement]:
    limit, comfortable = sampler.affordable("repeats", node.measurement.seconds if node.measurement else 0.0)
    if limit < PILOT:
        return []
    (first,) = await valid_samples(sampler, [node], "confirmation", range(PILOT))
    if all(same([measurement.values.get(name, 0.0) for measurement in first]) for name in names):
        return first
    n = int(min(max(min(comfortable, 2 * USUAL_PAIRS), USUAL_PAIRS), run.settings.max_pairs, limit))
    return (await valid_samples(sampler, [node], "confirmation", range(n)))[0] if n >= FEWEST_PAIRS else []


def _contrast(pair: Pair, columns: dict[str, list[float]], alpha: float) -> Contrast:
    differences = [a - b for a, b in zip(columns[pair.first], columns[pair.second], strict=True)]
    found = estimate("", differences, alpha)
    return Contrast(first=pair.first, second=pair.second, difference=found.mean, interval=found.interval, n=found.n)


async def _declare(run: RunContext, node: Node, names: list[str]) -> list[Pair]:
    """Chosen from names alone, before the repeats exist. Failing that, each condition against the first."""
    directions = [each.direction for each in (*run.state.tree.ancestors(node), node) if each.direction]
    facts = {"goal": run.state.goal, "idea": run.state.idea_of(node), "directions": directions}
    request = prompt("search/contrasts", names=names, most=MOST_CONTRASTS, **facts)
    declared: list[Pair] = []
    if len(names) > 2:
        try:
            declared = (await run.models.structured("contrast", [user(request)], Declared, node=node.id)).contrasts
        except ModelFailed as error:
            run.journal.notice(
                f"The model declared no contrasts, so each condition is held against the first. ({error})"
            )
    known = {
        frozenset((pair.first, pair.second)): pair
        for pair in declared
        if pair.first != pair.second and {pair.first, pair.second} <= set(names)
    }
    return (list(known.values()) or [Pair(first=name, second=names[0]) for name in names[1:]])[:MOST_CONTRASTS]
