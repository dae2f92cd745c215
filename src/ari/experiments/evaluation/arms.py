"""From a model's draft of an experiment to the files of each of its arms. Faults in the draft raise ValueError."""

import re
from collections.abc import Iterator
from itertools import product
from math import prod

from ari.context import RunContext
from ari.experiments.evaluation.nodes import Programmers
from ari.experiments.evaluation.programs import with_edits, writable
from ari.experiments.evaluation.replies import ArmDraft, ExperimentDraft, ParameterDraft
from ari.protocol.experiments import NO_ROOM, Arm, Program
from ari.protocol.measurement import Changes
from ari.protocol.parameters import Parameter, check_literal, level_of, rewritten
from ari.protocol.rows import REPEAT, RESERVED_COLUMNS
from ari.tasks import all_finished
from ari.text import one_line
from ari.tree import Node

MOST_ARMS, MOST_VARIANTS = 16, 120
LISTED_NODES = 40


def candidates_of(run: RunContext) -> list[Node]:
    """The valid nodes that a plan is told of: the subject, the baseline, the user's, and the best of the rest."""
    state, tree = run.state, run.state.tree
    first = [state.subject, tree.baseline, *(node for node in tree.ranking if node.by_user)]
    distinct: dict[str, Node] = {}
    for node in filter(None, (*first, *tree.ranking)):
        distinct.setdefault(node.measurement.id if node.measurement else "", node)
    return list(distinct.values())[:LISTED_NODES]


def completed(run: RunContext, draft: ExperimentDraft, *, asked: bool) -> list[ArmDraft]:
    """An ablation starts with the whole. A table of methods lacks no node, unless another stands for it."""
    subject, arms = run.state.subject, list(draft.arms)
    assert subject is not None
    plain = {arm.node for arm in arms if not (arm.edits or arm.task)}
    if draft.kind == "ablation" and arms:
        whole = next((arm.node for arm in arms if arm.edits or arm.task), subject.number)
        if whole not in plain:
            arms.append(ArmDraft(name=_node(run, whole).name, node=whole))
        arms.sort(key=lambda arm: bool(arm.node != whole or arm.edits or arm.task))
    if draft.kind == "methods" and not asked:
        covered = {number for arm in arms for number in arm.stands_for}
        needed = (subject, run.state.tree.baseline)
        for node in candidates_of(run):
            if node.number not in plain and (node.number not in covered or node.by_user or node in needed):
                arms.append(ArmDraft(name=node.name, node=node.number))
    return arms or [ArmDraft(name=subject.name, node=subject.number)]


async def arms_of(
    run: RunContext, draft: ExperimentDraft, program: Program | None, programmers: Programmers
) -> tuple[list[Arm], dict[str, str], dict[str, str]]:
    """The arms; why each of the others could not be made; and the level at which each parameter stands now."""
    drafts = completed(run, draft, asked=programmers.asked)
    names = [arm_name(arm.name) or _node(run, arm.node).name for arm in drafts]
    theirs = {node.name: node.number for node in run.state.tree}
    for name, arm in zip(names, drafts, strict=True):
        if names.count(name) > 1 or (name in theirs and (theirs[name] != arm.node or arm.edits or arm.task)):
            raise ValueError(f"the name {name!r} is taken by another arm or node")
    if prod({one.name: len(one.values) for one in draft.parameters}.values()) * len(drafts[:MOST_ARMS]) > MOST_VARIANTS:
        raise ValueError(f"its arms and parameters make more than {MOST_VARIANTS} combinations")
    left_out = dict.fromkeys(names[MOST_ARMS:], NO_ROOM)

    async def made(name: str, arm: ArmDraft) -> Arm | None:
        base = _node(run, arm.node)
        if arm.task:
            base = await programmers.carry_out(base, arm.task, "ablation" if draft.kind == "ablation" else "draft")
            if not base.valid:
                left_out[name] = one_line(base.error or "Its node changed no file.", 300)
                return None
        changes = base.changes | with_edits(run, run.state.sources(base.changes), arm.edits)
        if arm.edits and run.state.sources(changes) == run.state.sources(base.changes):
            raise ValueError(f"the edits of {name!r} change nothing")
        if program and (clash := [path for path in program.files if changes.get(path)]) and len(drafts) > 1:
            raise ValueError(f"the program would replace the arms' own {clash[0]}; give its file another name")
        description = one_line(arm.description, 200)
        return Arm(
            name=name,
            node=base.id,
            changes=changes | (program.files if program else {}),
            description=description,
            edited=bool(arm.edits),
        )

    arms = list(filter(None, await all_finished(map(made, names[:MOST_ARMS], drafts, strict=False))))
    parameters = [one.model_copy(update={"name": _parameter_name(one.name)}) for one in draft.parameters]
    present = {one.name: level_of(one.literal) for one in parameters}
    return [variant for arm in arms for variant in _swept(run, arm, parameters)], left_out, present


def arm_name(text: str) -> str:
    return one_line(re.sub(r"[^\w .,+=/()%-]", " ", text).replace(" minus ", " less "), 40)


def _parameter_name(text: str) -> str:
    name = re.sub(r"\W+", "_", text).strip("_")[:40]
    if not name or name in RESERVED_COLUMNS or REPEAT.fullmatch(name):
        raise ValueError(f"a parameter cannot be called {text[:40]!r}, and the harness does the repeats itself")
    return name


def _node(run: RunContext, number: int) -> Node:
    node = next((node for node in run.state.tree if node.number == number and node.valid), None)
    if node is None:
        raise ValueError(f"there is no valid node {number}")
    return node


def _swept(run: RunContext, arm: Arm, drafts: list[ParameterDraft]) -> Iterator[Arm]:
    """One for each combination of values. A parameter that is named twice stands in two places."""
    sources, places = run.state.sources(arm.changes), []
    values: dict[str, dict[str, str]] = {}  # By parameter: level to literal.
    for draft in drafts:
        if (path := writable(run, draft.path)) not in sources:
            raise ValueError(f"{arm.name} has no file {path}")
        try:
            places.append(
                Parameter.located(draft.name, path, run.blobs.get(sources[path]), draft.context, draft.literal)
            )
        except ValueError as error:
            raise ValueError(f"in {arm.name}, {error}") from error
        for literal in map(str, draft.values):
            check_literal(literal)
            values.setdefault(draft.name, {}).setdefault(level_of(literal), literal)
    if len({(place.path, place.start) for place in places}) < len(places) or len(values) < len(
        {p.name for p in places}
    ):
        raise ValueError("each parameter needs a place of its own, and values")
    for levels in product(*values.values()):
        chosen, changes = dict(zip(values, levels, strict=True)), Changes(arm.changes)
        for path in {place.path for place in places}:
            source = run.blobs.get(sources[path])
            # The value that is there stays as it is spelled, so that what was measured with it counts.
            own = [(p, values[p.name][chosen[p.name]]) for p in places if chosen[p.name] != level_of(p.literal)]
            if (text := rewritten(source, [pair for pair in own if pair[0].path == path])) != source:
                changes[path] = run.blobs.put(text)
        yield arm.model_copy(update={"changes": changes, "levels": chosen})
