"""Measurements on fresh seeds, and how many of them there is time for."""

import asyncio
import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from ari.budget import measuring_seconds_left, searched_seconds
from ari.context import RunContext
from ari.measure.measuring import fresh_seed, measure_together
from ari.measure.steps import SEARCH_SEED
from ari.measure.trial import Request
from ari.protocol.measurement import Measurement, Purpose
from ari.protocol.plan import Plan
from ari.rundir.events import Progressed
from ari.tasks import together
from ari.tree import Node

COMFORTABLE_SECONDS = 120.0  # Worth spending on a surer answer, however short the search was.
CHEAP_SECONDS, CHEAP_SHARE = 60.0, 0.1  # Worth spending on the chance of a rare failure; or this share of the search.
OVERHEAD_SECONDS = 0.05
PROGRESS_SECONDS, PROGRESS_STEPS = 1.0, 50

Round = list[Measurement]  # One for each arm, all on one seed.
Check = Callable[[Round], None]  # It may raise, which ends all rounds.


class Allowance(NamedTuple):
    """Numbers of rounds."""

    limit: int  # What fits --max-time.
    comfortable: int  # What is in proportion to the search.
    cheap: int


class Sampler(Protocol):
    async def sample(
        self, nodes: Sequence[Node], purpose: Purpose, test: int, rounds: int, check: Check
    ) -> list[Round]:
        """A round's seed is shared by its nodes, and used for no other purpose, test or round."""
        ...

    async def split_matters(self, node: Node) -> bool:
        """Whether the node scores otherwise on the `confirm` split than on the search's, with the same seed."""
        ...

    def items(self, measurement: Measurement) -> list[float] | None: ...

    async def affordable(self, name: str, one_round: Round) -> Allowance: ...


@dataclass
class Rounds:
    """Arms that are measured side by side, again and again."""

    run: RunContext
    what: str  # For the progress bar.
    requests: Sequence[Request]  # Their seeds are replaced.
    key: tuple[object, ...]  # The seeds follow from it.
    plan: Plan

    async def measure(self, count: int, check: Check = lambda _: None) -> list[Round]:
        slots = asyncio.Semaphore(1 if self.plan.exclusive else self.run.settings.parallel)
        self._done, self._told, self._told_at = 0, 0, time.monotonic()

        async def one(number: int) -> Round:
            async with slots:
                check(measured := await self._round(number))
            self._done += 1
            self._tell(count)
            return measured

        try:
            return await together(map(one, range(count)))
        finally:
            if self.run.state.progress and not self.run.journal.lease.lost:
                self.run.journal.record(Progressed(what=self.what, done=self._done, total=self._done))

    async def _round(self, number: int) -> Round:
        """One job, so one host."""
        run, size = self.run, len(self.requests)
        order, seed = order_in(number, size), fresh_seed(run.state, *self.key, number)
        requests = [replace(self.requests[index], seed=seed) for index in order]
        if self.plan.exclusive and (number == 0 or run.settings.executor != "local"):
            requests.insert(0, replace(requests[0], seed=fresh_seed(run.state, seed, "warmup"), purpose="warmup"))
        measured = (await measure_together(run, requests, plan=self.plan))[-size:]
        return [measured[order.index(index)] for index in range(size)]

    def _tell(self, total: int) -> None:
        now = time.monotonic()
        if now - self._told_at >= PROGRESS_SECONDS and (self._done - self._told) * PROGRESS_STEPS >= total > self._done:
            self._told, self._told_at = self._done, now
            self.run.journal.record(Progressed(what=self.what, done=self._done, total=total))


def order_in(number: int, arms: int) -> list[int]:
    """From round to round it reverses and turns, so that drift and warm caches favour nobody."""
    turn = number // 2 if arms > 2 else 0
    return [(index + turn) % arms for index in range(arms)][:: -1 if number % 2 else 1]


def seconds_of(one_round: Round) -> float:
    return sum(measurement.seconds + OVERHEAD_SECONDS for measurement in one_round)


class HarnessSampler:
    def __init__(self, run: RunContext) -> None:
        self.run = run

    async def sample(
        self, nodes: Sequence[Node], purpose: Purpose, test: int, rounds: int, check: Check
    ) -> list[Round]:
        requests = [Request.again(node, SEARCH_SEED, "confirm", purpose) for node in nodes]
        what = f"Measuring {', '.join(node.name for node in nodes)} again"
        return await Rounds(self.run, what, requests, ("test", test, purpose), self.run.plan).measure(rounds, check)

    async def split_matters(self, node: Node) -> bool:
        plan, searched = self.run.plan, node.values[self.run.plan.metric]
        finest = plan.model_copy(update={"margin": None})

        def differs(found: Measurement) -> bool:
            value = found.values.get(plan.metric)
            return value is None or abs(value - searched) >= finest.margin_at(value, searched)

        (other,) = await measure_together(self.run, [Request.again(node, SEARCH_SEED, "confirm", "control")])
        if not differs(other) or plan.holds_data_out:
            return differs(other)
        # No command says that data are held out, so the difference may be noise, unless a repeat has none.
        repeats = [replace(Request.again(node, SEARCH_SEED, "search", "control"), repeat=n) for n in (1, 2)]
        return not any(map(differs, await measure_together(self.run, repeats)))

    def items(self, measurement: Measurement) -> list[float] | None:
        return json.loads(self.run.blobs.get(measurement.items)) if measurement.items else None

    async def affordable(self, name: str, one_round: Round) -> Allowance:
        run = self.run

        async def count() -> Allowance:
            left = min(measuring_seconds_left(run), 1e12)
            comfortable = max(COMFORTABLE_SECONDS, searched_seconds(run.state))
            cheap = max(CHEAP_SECONDS, CHEAP_SHARE * run.state.seconds)
            return Allowance(
                *(int(min(left, seconds) / seconds_of(one_round)) for seconds in (left, comfortable, cheap))
            )

        # Journaled, so that a resume cannot change a sample size after some of its results were seen.
        key = f"affordable/{name}/{one_round[-1].id}/{run.settings.max_time}"
        allowance: Allowance = await run.journal.once(key, count, Allowance)
        return allowance
