"""The search policy: a pure function of an immutable tree. No model, clock or disk is involved."""

import math
from collections import Counter
from dataclasses import dataclass

from ari.config.search import SearchSettings
from ari.tree import Label, Node, Tree

DIVERSITY_BONUS = 0.05
DIVERSITY_WINDOW = 20
SHORTLIST = 5  # Candidates that the model chooses among, so that its prompt stays the same size.
MOST_AT_ONCE = 4  # Children that one model call may propose.
EVIDENCE_LABELS = ("ablation", "validation")


@dataclass(frozen=True)
class Move:
    """Leave to create `count` children, each of one of `parents`, which are ranked best first."""

    parents: tuple[Node, ...]
    count: int = 1
    label: Label | None = None  # Set where a rule decides it.
    merged: Node | None = None
    idea: int | None = None  # Set where it opens the branch of a new idea.
    later: int = 0  # Further children that the budget and the parents have room for, once slots are free.


@dataclass(frozen=True)
class Situation:
    """What the policy needs to know beside the tree."""

    budget: int  # Nodes that this tree may hold.
    free_slots: int
    proposing: int = 0  # Children that are being proposed, and are not in the tree yet.
    idea: int = 0  # The idea that was pivoted to last.


def ask(tree: Tree, settings: SearchSettings, now: Situation) -> Move | None:
    """The next move; None when the budget is spent or work in flight must finish first."""
    left = now.budget - len(tree) - now.proposing
    if left <= 0 or now.free_slots <= 0 or tree.root is None or not tree.root.finished:
        return None
    busy = now.proposing > 0 or not all(node.finished for node in tree)
    building_evaluator = tree.plan is not None and tree.plan.evaluate is None
    if building_evaluator and busy:
        return None
    if move := _ruled_move(tree, settings, now):
        return move

    active = frontier(tree, settings)
    parents = _shortlist(active, now.idea) if active else tuple(retired(tree, settings)[:1])
    room = sum(_room(tree, node, settings) for node in parents) if active else left + now.proposing
    wanted = min(left, room - now.proposing, 1 if building_evaluator else MOST_AT_ONCE)
    count = min(now.free_slots, wanted)
    return Move(parents, count, later=wanted - count) if parents and count > 0 else None


def _ruled_move(tree: Tree, settings: SearchSettings, now: Situation) -> Move | None:
    best = tree.best
    if now.idea and tree.root and all(node.idea != now.idea for node in tree):
        return Move((tree.root,), label="draft", idea=now.idea)
    # A crash says little about the idea behind it, so repairs go before new ideas.
    for node in (node for node in tree if not node.valid):
        unrepaired = expandable(node, settings) and not tree.children(node)
        if unrepaired and _is_an_attempt(node) and _repairs(tree, node) < settings.max_repairs:
            return Move((node,), label="debug")
    if best and expandable(best, settings) and (other := _merge_partner(tree, best, settings)):
        return Move((best,), label="merge", merged=other)
    return None


def accepts(tree: Tree, settings: SearchSettings, parent: Node) -> bool:
    """Whether `parent` may still get the child that was proposed for it while the tree went on growing."""
    return _room(tree, parent, settings) > 0 or not frontier(tree, settings)


def expandable(node: Node, settings: SearchSettings) -> bool:
    pruned = node.depth >= settings.max_depth or node.sterile or node.disqualified or node.serves
    return node.finished and not pruned and node.label != "validation"


def _retired_ids(tree: Tree, settings: SearchSettings) -> set[str]:
    attempts: dict[str, list[Node]] = {}
    for node in tree:
        if node.parent and _is_an_attempt(node):
            attempts.setdefault(node.parent, []).append(node)

    def is_retired(node: Node, children: list[Node]) -> bool:
        if len(children) >= settings.max_expansions_per_node:
            return True
        outscored = any(child.valid and (not node.valid or tree.beats(child, node)) for child in children)
        return outscored or (len(children) > 1 and all(child.sterile for child in children))

    return {parent for parent, children in attempts.items() if is_retired(tree[parent], children)}


def frontier(tree: Tree, settings: SearchSettings) -> list[Node]:
    """The nodes that may be expanded, best first."""
    done = _retired_ids(tree, settings)
    return _ranked(tree, [node for node in tree if node.id not in done and expandable(node, settings)], settings)


def retired(tree: Tree, settings: SearchSettings) -> list[Node]:
    done = _retired_ids(tree, settings)
    return _ranked(tree, [node for node in tree if node.id in done and expandable(node, settings)], settings)


def _ranked(tree: Tree, nodes: list[Node], settings: SearchSettings) -> list[Node]:
    finished = sorted((node for node in tree if node.finished_at), key=lambda node: (node.finished_at, node.number))
    runs = Counter(node.label for node in finished[-DIVERSITY_WINDOW:])
    commonest = max(runs.values(), default=0)
    visits = math.log(max(1, len(tree) - 1 + len(nodes)))

    def frontier_score(node: Node) -> float:
        score = tree.score(node)
        if settings.frontier_score == "scientific_only":
            return score
        if commonest and 2 * runs[node.label] <= commonest:
            score += DIVERSITY_BONUS
        if settings.frontier_score == "depth_penalized":
            score -= settings.depth_penalty_lambda * node.depth
        if settings.frontier_score == "ucb_like":
            score += settings.ucb_c * math.sqrt(visits / (len(tree.children(node)) + 1))
        return score

    def standing(node: Node) -> tuple[bool, float, float, int]:
        return node.valid, frontier_score(node), node.judgement.score if node.judgement else 0.0, -node.number

    return sorted(nodes, key=standing, reverse=True)


def _shortlist(active: list[Node], idea: int) -> tuple[Node, ...]:
    """The leaders, and the best of the newest idea's branch, which starts behind and would never be seen."""
    newest = [node for node in active if node.idea == idea][:1]
    return tuple({node.id: node for node in (*active[:SHORTLIST], *newest)}.values())


def _expansions(tree: Tree, node: Node) -> list[Node]:
    return list(filter(_is_an_attempt, tree.children(node)))


def _is_an_attempt(node: Node) -> bool:
    """At something better. Ablations, validations and rivals are evidence, and count against nobody."""
    return not node.serves and node.label not in EVIDENCE_LABELS


def _room(tree: Tree, node: Node, settings: SearchSettings) -> int:
    return max(settings.max_expansions_per_node - len(_expansions(tree, node)), 0)


def _repairs(tree: Tree, node: Node) -> int:
    count = 0
    while node.label == "debug" and node.parent:
        node, count = tree[node.parent], count + 1
    return count


def attempts_since_best(tree: Tree) -> list[Node]:
    """The attempts that finished after the best node did."""
    since = tree.best.finished_at if tree.best else None
    return [node for node in tree if since and node.finished_at and node.finished_at > since and _is_an_attempt(node)]


def _merge_partner(tree: Tree, best: Node, settings: SearchSettings) -> Node | None:
    """On a plateau, once in each window: the strongest node of another branch that the best has not met."""
    merges = [child for child in tree.children(best) if child.label == "merge"]
    if len(attempts_since_best(tree)) < settings.stagnation_window * (len(merges) + 1):
        return None
    met = {best.id, best.merged, *(node.id for node in tree.ancestors(best)), *(child.merged for child in merges)}
    strong = (node for node in tree.ranking[: 4 * SHORTLIST] if not tree.baseline or tree.beats(node, tree.baseline))
    return next(
        (
            node
            for node in strong
            if node.id not in met and node.changes != best.changes and best not in tree.ancestors(node)
        ),
        None,
    )
