"""Fresh measurements for the confirmation, and how many of them there is time for."""

import asyncio
import json
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from ari.budget import confirmation_seconds_left
from ari.context import RunContext
from ari.measure.measuring import fresh_seed, measure_together
from ari.measure.steps import SEARCH_SEED
from ari.measure.trial import Request
from ari.protocol.measurement import Measurement, Purpose
from ari.tasks import together
from ari.tree import Node

COMFORTABLE_SECONDS = 120.0  # Worth spending on a surer answer, however short the search was.


class Sampler(Protocol):
    async def sample(self, nodes: Sequence[Node], purpose: Purpose, rounds: range) -> list[list[Measurement]]:
        """For each node, one measurement in each round. A round's seed is fresh, and shared by its nodes."""
        ...

    async def split_matters(self, node: Node) -> bool:
        """Whether the node scores otherwise on the `confirm` split than on the search's, with the same seed."""
        ...

    def items(self, measurement: Measurement) -> list[float] | None: ...

    async def affordable(self, name: str, seconds_each: float) -> tuple[float, float]:
        """How many measurements fit the time limit, and how many are in proportion to the search."""
        ...


class HarnessSampler:
    def __init__(self, run: RunContext) -> None:
        self.run = run
        self.slots = asyncio.Semaphore(1 if run.plan.exclusive else run.settings.parallel)
        self.size = run.state.finished_nodes  # An extended search is confirmed on seeds of its own.

    async def sample(self, nodes: Sequence[Node], purpose: Purpose, rounds: range) -> list[list[Measurement]]:
        rows = await together(self._round(nodes, purpose, number) for number in rounds)
        return [[row[index] for row in rows] for index in range(len(nodes))]

    async def _round(self, nodes: Sequence[Node], purpose: Purpose, number: int) -> list[Measurement]:
        """One job, so one host. The order alternates, so that drift and warm caches favour nobody."""
        seed = fresh_seed(self.run.state, self.size, purpose, number)
        order = -1 if number % 2 else 1
        requests = [Request.again(node, seed, "confirm", purpose) for node in nodes][::order]
        warm_up = []
        if self.run.plan.exclusive and (number == 0 or self.run.settings.executor != "local"):
            warm_seed = fresh_seed(self.run.state, self.size, purpose, number, "warmup")
            warm_up = [Request.again(nodes[0], warm_seed, "confirm", "warmup")]
        async with self.slots:
            measured = await measure_together(self.run, warm_up + requests)
        return measured[len(warm_up) :][::order]

    async def split_matters(self, node: Node) -> bool:
        metric, searched = self.run.plan.metric, node.values[self.run.plan.metric]
        (other,) = await measure_together(self.run, [Request.again(node, SEARCH_SEED, "confirm", "pilot")])
        if other.values.get(metric) == searched or self.run.plan.holds_data_out:
            return other.values.get(metric) != searched
        # No command says that data are held out, so the difference may be noise, unless a repeat has none.
        repeats = [replace(Request.again(node, SEARCH_SEED, "search", "control"), repeat=n) for n in (1, 2)]
        return all(found.values.get(metric) == searched for found in await measure_together(self.run, repeats))

    def items(self, measurement: Measurement) -> list[float] | None:
        return json.loads(self.run.blobs.get(measurement.items)) if measurement.items else None

    async def affordable(self, name: str, seconds_each: float) -> tuple[float, float]:
        run = self.run

        async def count() -> tuple[float, float]:
            searched = sum(m.seconds for m in run.state.measurements.values() if m.purpose == "search")
            left, each = min(confirmation_seconds_left(run), 1e12), seconds_each + 0.05
            return left / each, min(left, max(COMFORTABLE_SECONDS, searched)) / each

        # Journaled, so that a resume cannot change a sample size after some of its results were seen.
        key = f"affordable/{self.size}/{name}/{run.settings.max_time}"
        limit, comfortable = await run.journal.once(key, count, tuple[float, float])
        return math.floor(limit), math.floor(comfortable)
