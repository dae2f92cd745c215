import math
import random
from dataclasses import replace

import pytest

from ari.config.search import SearchSettings
from ari.search.policy import EVIDENCE_LABELS, Situation, accepts, ask, frontier
from ari.tree import Judgement, Tree
from support.simulation import PLAN, add, finish, grown

STRATEGIES = ["scientific_plus_diversity", "scientific_only", "depth_penalized", "ucb_like"]


def numbers(nodes):
    return [node.number for node in nodes]


def attempts(tree, node):
    return [child for child in tree.children(node) if child.label not in EVIDENCE_LABELS]


def is_active(tree, node, settings):
    """The rules, stated afresh."""
    tried = attempts(tree, node)
    beaten = any(c.valid and (not node.valid or c.values["score"] > node.values["score"]) for c in tried)
    barren = len(tried) >= 2 and all(child.sterile for child in tried)
    return can_grow(node, settings) and not beaten and not barren and len(tried) < settings.max_expansions_per_node


def can_grow(node, settings):
    return node.finished and not node.sterile and node.depth < settings.max_depth and node.label != "validation"


def play_out(seed):
    """Proposals and nodes finish in any order, with any outcome; each move is checked against the rules."""
    rng = random.Random(seed)
    settings = SearchSettings(
        max_depth=rng.randint(1, 6),
        max_expansions_per_node=rng.randint(1, 4),
        max_repairs=rng.randint(0, 2),
        frontier_score=rng.choice(STRATEGIES),
        stagnation_window=rng.randint(1, 5),
        evidence_share=rng.choice([0, 0.1, 0.3]),
    )
    budget, slots, failing, lazy = rng.randint(1, 24), rng.randint(1, 6), rng.random() * 0.7, rng.random() * 0.5
    tree, root = add(Tree(PLAN))
    running, proposals = [root], []

    def create(move):
        nonlocal tree
        offered = [tree[node.id] for node in rng.sample(move.parents, len(move.parents))]
        parent = (
            offered[0]
            if move.label
            else next(n for n in (*offered, *frontier(tree, settings)) if accepts(tree, settings, n))
        )
        assert can_grow(parent, settings)
        if not move.label and any(is_active(tree, node, settings) for node in tree):
            assert len(attempts(tree, parent)) < settings.max_expansions_per_node
        tree, child = add(
            tree, parent, move.label or ("improve" if parent.valid else "debug"), merged=move.merged and move.merged.id
        )
        running.append(child)

    while True:
        proposing = sum(move.count for move in proposals)
        move = ask(tree, settings, Situation(budget, slots - len(running) - proposing, proposing))
        assert len(tree) + proposing + (move.count if move else 0) <= budget
        assert len(running) + proposing + (move.count if move else 0) <= slots
        if move:
            check(tree, settings, move)
            create(move) if move.label in ("debug", "merge") else proposals.append(move)
        elif proposals and (not running or rng.random() < 0.6):
            move = proposals.pop(rng.randrange(len(proposals)))
            for _ in range(move.count):
                create(move)
        elif running:
            node = running.pop(rng.randrange(len(running)))
            value = None if rng.random() < failing else rng.choice([rng.random(), 0.5])
            tree = finish(tree, node, value, sterile=node.parent is not None and rng.random() < lazy)
        else:
            assert len(tree) == budget
            return tree


def check(tree, settings, move):
    active = [node for node in tree if is_active(tree, node, settings)]
    assert all(can_grow(parent, settings) for parent in move.parents)
    if move.label is None and active:
        assert all(parent in active for parent in move.parents)
        assert move.parents[0].valid or not any(node.valid for node in active)
    if move.label == "debug":
        assert not move.parents[0].valid and not tree.children(move.parents[0])
    if move.label == "merge":
        assert move.parents == (tree.best,)
        assert (
            move.merged.valid
            and move.merged not in tree.ancestors(tree.best)
            and tree.best not in tree.ancestors(move.merged)
        )


def test_every_rule_holds_through_thousands_of_random_histories():
    labels = {node.label for seed in range(3000) for node in play_out(seed)}
    assert labels == {"improve", "debug", "merge"}


def test_a_parent_retires_when_a_child_outscores_it():
    assert numbers(frontier(grown((None, 1), (0, 0.5)), SearchSettings())) == [0, 1]
    assert numbers(frontier(grown((None, 1), (0, 2)), SearchSettings())) == [1]


def test_the_best_retired_node_returns_when_the_frontier_is_dry():
    tree = grown((None, 1), (0, 2), (1, "sterile"), (1, "sterile"))
    assert frontier(tree, SearchSettings()) == []
    assert numbers(ask(tree, SearchSettings(), Situation(9, 1)).parents) == [1]


@pytest.mark.parametrize(
    ("settings", "leader"),
    [
        ({"frontier_score": "scientific_only"}, 29),
        ({"frontier_score": "scientific_plus_diversity"}, 28),
        ({"frontier_score": "depth_penalized", "depth_penalty_lambda": 0.2}, 27),
        ({"frontier_score": "ucb_like", "ucb_c": 0.5}, 29),
    ],
)
def test_each_strategy_ranks_by_its_formula(settings, leader):
    # 29 is the best; 28 is one rank behind, with a rare label and a child; 27 is a level higher than both.
    tree = grown((None, 0), *[(0, n) for n in range(1, 28)], (1, 28, "draft"), (1, 29), (28, 0.5))
    assert frontier(tree, SearchSettings(**settings))[0].number == leader


@pytest.mark.parametrize("order", [(0.9, 0.2, 0.5), (0.2, 0.5, 0.9), (0.5, 0.9, 0.2)])
def test_the_judge_breaks_ties_and_never_overrides_a_measurement(order):
    tree = grown(
        (None, 1.0), *[(0, value) for value in (*order, 0.2)], plan=PLAN.model_copy(update={"direction": "minimize"})
    )
    for node in tree:
        tree = tree.with_node(
            replace(node, judgement=Judgement(score=node.values["score"] + node.number / 100, axis_scores={}))
        )
    assert (tree.best.number, tree.value(tree.best)) == (4, 0.2)
    assert math.isclose(tree.score(tree.root), 1 / 5)
