"""Trees and measurements made in memory, for the tests that need thousands of them."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from ari.protocol.measurement import Grade, Host, Measurement
from ari.protocol.plan import Plan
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


class NoisySampler:
    """Each node's true value plus unit noise that is new for every node and seed."""

    def __init__(self, truth, seed, noise=1.0, held_out=False):
        self.held_out = held_out
        self.truth, self.seed, self.noise, self.drawn = truth, seed, noise, {}

    async def sample(self, nodes, purpose, rounds):
        return [[self._draw(node, purpose, number) for number in rounds] for node in nodes]

    def _draw(self, node, purpose, number):
        key = f"{self.seed} {node.id} {purpose} {number}"
        return self.drawn.setdefault(key, measured(random.Random(key).gauss(self.truth[node.number], self.noise), key))

    async def split_matters(self, node):
        return self.held_out

    def items(self, measurement):
        return None

    async def affordable(self, name, seconds_each):
        return 10**6, 1200
