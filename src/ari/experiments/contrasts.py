"""Declares what a study compares: from names alone, and before its repeats exist."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from ari.context import RunContext
from ari.errors import ModelFailed
from ari.llm.messages import user
from ari.prompts import prompt
from ari.tree import Node

MOST_PAIRS = 8
REFERENCES = (
    "baseline",
    "control",
    "reference",
)  # By convention, a level of this name is what others are held against.

Levels = Mapping[str, Sequence[str]]
Comparisons = tuple[str, list[tuple[str, str]]]  # A factor, and pairs of its levels.


class Pair(BaseModel):
    first: str
    second: str


class Declared(BaseModel):
    factor: str
    contrasts: list[Pair]


async def declare(run: RunContext, nodes: Sequence[Node], levels: Levels) -> Comparisons:
    if not levels:
        return "", []
    stated = [name for name in run.state.goal.factors if name in levels][:1]
    levels = {name: levels[name] for name in stated or levels}
    for factor, names in levels.items():
        if reference := next((name for name in names if name.casefold() in REFERENCES), None):
            return factor, [(name, reference) for name in names if name != reference]
    has_choice = sum(map(len, levels.values())) > 2 and not run.settings.is_light
    return (has_choice and await _by_model(run, nodes, levels)) or _against_the_first(run, levels)


def _against_the_first(run: RunContext, levels: Levels) -> Comparisons:
    factor, (first, *others) = next(iter(levels.items()))
    if factor == "metric":  # Names that the goal gives as metrics of their own are no conditions of one.
        alike = (name for name in others if run.plan.unit_of(name) == run.plan.unit_of(first))
        others = [name for name in alike if name not in run.plan.metrics][:MOST_PAIRS]
    return factor, [(name, first) for name in others]


async def _by_model(run: RunContext, nodes: Sequence[Node], levels: Levels) -> Comparisons | None:
    node, lines = nodes[0], (each for one in nodes for each in (*run.state.tree.ancestors(one), one))
    directions = list(dict.fromkeys(each.direction for each in lines if each.direction))
    facts = {"goal": run.state.goal, "idea": run.state.idea_of(node), "directions": directions}
    request = prompt("experiments/contrasts", levels=levels, most=MOST_PAIRS, step=run.plan.step, **facts)
    try:
        declared = await run.models.structured("contrast", [user(request)], Declared, node=node.id)
    except ModelFailed as error:
        run.journal.notice(f"The model declared no contrasts, so each condition is held against the first. ({error})")
        return None
    factor = declared.factor if len(levels) > 1 else next(iter(levels))
    known = {
        frozenset((pair.first, pair.second)): (pair.first, pair.second)
        for pair in declared.contrasts
        if pair.first != pair.second and {pair.first, pair.second} <= set(levels.get(factor, ()))
    }
    return (factor, list(known.values())[:MOST_PAIRS]) if known else None
