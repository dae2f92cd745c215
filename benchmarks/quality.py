"""Search policies on simulated landscapes. The "model" takes random steps, so no direction or review helps it.

Run: python benchmarks/quality.py [--tune]. The defaults were chosen on the problems of --tune; others are reported.
"""

import json
import subprocess
import sys
from pathlib import Path
from statistics import fmean

from harness import print_table
from landscapes import WORKERS, World, simulate
from peers import peer_python

from ari.analysis.statistics import standard_error
from ari.config.search import SearchSettings
from ari.search.policy import Situation, ask
from ari.tree import Tree
from support.simulation import PLAN, add, finish

CANDIDATES, TIME = 49, 20.0
IDEA_CALLS, NODE_CALLS = 9, 1.8  # As in the model-answered run of the circle packing.
TUNING = (("smooth", "rugged"), range(1000, 1100))
REPORTED = (("smooth", "deceptive", "noisy", "failure-prone"), range(100))


class Ari:
    """The real policy; the parent is the frontier's first."""

    def __init__(self, world, budget, **settings):
        self.settings, self.budget, self.running = SearchSettings(**settings), budget, 0
        tree, root = add(Tree(PLAN))
        self.tree, self.points = finish(tree, root, world.quality(world.start)), {root.id: world.start}

    def ask(self):
        move = ask(self.tree, self.settings, Situation(self.budget, WORKERS - self.running))
        if move is None:
            return None
        parent = move.parents[0]
        label = move.label or ("improve" if parent.valid else "debug")
        self.tree, node = add(self.tree, parent, label, merged=move.merged and move.merged.id)
        self.running += 1
        point = self.points[parent.id]
        if move.merged:
            point = tuple((x + y) / 2 for x, y in zip(point, self.points[move.merged.id], strict=True))
        return node, point, label in ("debug", "merge")

    def tell(self, node, point, score):
        self.tree, self.points[node.id] = finish(self.tree, node, score), point
        self.running -= 1


class Greedy:
    def __init__(self, world, learns=True):
        self.best, self.learns = (world.quality(world.start), world.start), learns

    def ask(self):
        return None, self.best[1], False

    def tell(self, token, point, score):
        if self.learns and score is not None:
            self.best = max(self.best, (score, point))


def ours(make, batches=False):
    def outcomes(kind, seeds, limits):
        worlds = [World(kind, seed) for seed in seeds]
        return [
            simulate(world, make(world, limits.get("candidates", 999) + 1), batches=batches, **limits)
            for world in worlds
        ]

    return outcomes


def ari(batches=False, **settings):
    return ours(lambda world, budget: Ari(world, budget, **settings), batches)


def openevolve(kind, seeds, limits):
    script = Path(__file__).with_name("quality_openevolve.py")
    return json.loads(subprocess.check_output([peer_python(), script, json.dumps([kind, list(seeds), limits])]))


PUBLISHED = {"max_depth": 5, "max_expansions_per_node": 4, "max_repairs": 0, "stagnation_window": 999}
POLICIES = {
    "ARI, default policy": ari(),
    "The published batch policy": ari(batches=True, **PUBLISHED),
    "Greedy": ours(lambda world, budget: Greedy(world)),
    "Best of N": ours(lambda world, budget: Greedy(world, learns=False)),
    "OpenEvolve": openevolve,
}
VARIANTS = {
    f"depth {depth}, {width} children, {repairs} repairs": ari(
        max_depth=depth, max_expansions_per_node=width, max_repairs=repairs
    )
    for depth, width, repairs in ((5, 4, 1), (50, 4, 1), (50, 8, 1), (50, 16, 1), (50, 16, 0))
}


def table(title, policies, kinds, seeds, limits):
    def cell(outcomes):
        return f"{fmean(outcomes):.2f} ± {1.98 * standard_error(outcomes):.2f}"

    print_table(
        [title, *kinds], ([name, *(cell(run(kind, seeds, limits)) for kind in kinds)] for name, run in policies.items())
    )


def main():
    if "--tune" in sys.argv:
        table(f"{CANDIDATES} candidates", VARIANTS, *TUNING, {"candidates": CANDIDATES})
        return
    table(f"Equal candidates ({CANDIDATES})", POLICIES, *REPORTED, {"candidates": CANDIDATES})
    table("Equal time", POLICIES, *REPORTED, {"until": TIME})
    # The other policies take one call for a candidate, so their rows are those of the first table.
    table(
        f"Equal model calls ({CANDIDATES})",
        {"ARI, defaults": ari()},
        *REPORTED,
        {"candidates": int((CANDIDATES - IDEA_CALLS) / NODE_CALLS)},
    )


if __name__ == "__main__":
    main()
