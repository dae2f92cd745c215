"""Trees and measurements made in memory, for the tests that need thousands of them."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from ari.experiments.referee import Referee
from ari.experiments.sampling import CHEAP_SECONDS, COMFORTABLE_SECONDS, Allowance, order_in, seconds_of
from ari.protocol.goal import Goal
from ari.protocol.measurement import Grade, Host, Measurement
from ari.protocol.plan import Plan
from ari.rundir import events as e
from ari.rundir.state import RunState
from ari.tree import Node, Tree

START = datetime(2000, 1, 1, tzinfo=UTC)
PLAN = Plan(metric="score", direction="maximize", evaluate="evaluate")
_BLANK = Measurement(
    id="",
    node="",
    purpose="search",
    changes={},
    commands=(),
    seed=0,
    split="search",
    grade=Grade(author="user", isolated=True),
    host=Host(),
    seconds=0.05,
    exit_code=0,
    output="",
)


def measured(value, name="m"):
    return _BLANK.model_copy(
        update={"id": name} | ({"error": "crashed"} if value is None else {"values": {"score": value}})
    )


def add(tree, parent=None, label="improve", **fields):
    number = len(tree)
    node = Node(
        f"n{number}",
        number,
        parent.id if parent else None,
        parent.depth + 1 if parent else 0,
        label,
        label,
        "",
        START,
        **fields,
    )
    return tree.with_node(node), node


def finish(tree, node, value, sterile=False):
    at = START + timedelta(seconds=sum(other.finished for other in tree))
    measurement = None if sterile else measured(value, node.id)
    return tree.with_node(
        replace(node, finished_at=at, measurement=measurement, sterile=sterile, changes={"f": node.id})
    )


def grown(*nodes, plan=PLAN):
    """From (parent's number, value) or (parent's number, value, label); the root's parent is None."""
    tree = Tree(plan)
    for parent, value, *label in nodes:
        tree, node = add(tree, None if parent is None else tree[f"n{parent}"], *label)
        tree = finish(tree, node, None if value == "sterile" else value, value == "sterile")
    return tree


class World:
    """A search whose measurements come from `score(node's number, luck)`, through the real referee and journal state.

    `luck` has `own`, a generator for this measurement; `shared`, one for its seed; `split`; and `time`, which counts
    the measurements. A score of None is a crash, and a pair is a score with the machine's load.
    """

    def __init__(self, score, seed, *, seconds=0.05, goal=None, items=None, **plan):
        self.score, self.seed, self.seconds, self._items = score, seed, seconds, items
        self.time, self.drawn = 0, {}
        stated = Goal(text="", title="", file="", **goal or {})
        self.state = RunState(e.RunStarted(version="", goal=stated, inputs=(), settings={}))
        self.state.apply(e.Planned(plan=PLAN.model_copy(update=plan)))

    def search(self, nodes):
        for number in range(len(self.state.tree), len(self.state.tree) + nodes):
            found = self._draw(number, "search", "search")
            self.state.apply(e.NodeCreated(node=f"n{number}", parent="n0" if number else None, label="improve"))
            self.state.measurements[found.id] = found
            self.state.apply(e.NodeFinished(node=f"n{number}", changes={"f": found.id}, measurement=found.id))
        return self

    async def verdict(self, max_pairs=250):
        async def no(node):
            return False

        async def yes(node):
            return True

        return await Referee(self.state, self.state.apply, self, max_pairs, no, yes).conclude()

    def _draw(self, number, seed, split):
        key = f"{self.seed} {seed} {split} {number}"
        if key not in self.drawn:
            self.time += 1
            own, shared = random.Random(key), random.Random(f"{self.seed} {seed}")
            value = self.score(number, SimpleNamespace(own=own, shared=shared, split=split, time=self.time))
            value, load = value if isinstance(value, tuple) else (value, None)
            self.drawn[key] = measured(value, key).model_copy(update={"seconds": self.seconds, "load": load})
        return self.drawn[key]

    async def sample(self, nodes, purpose, test, rounds, check):
        rows = []
        for number in range(rounds):
            order = order_in(number, len(nodes))
            row = {at: self._draw(nodes[at].number, (purpose, test, number), "confirm") for at in order}
            rows.append([row[at] for at in range(len(nodes))])
            check(rows[-1])
        return rows

    async def split_matters(self, node):
        return self.state.plan.holds_data_out

    def items(self, measurement):
        return self._items and self._items(int(measurement.id.rpartition(" ")[2]))

    async def affordable(self, name, one_round):
        return Allowance(10**6, *(int(limit / seconds_of(one_round)) for limit in (COMFORTABLE_SECONDS, CHEAP_SECONDS)))
