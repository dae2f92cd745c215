"""Tests the search's best against the baseline.

A pilot chooses among the finalists and fixes the number of pairs; the test then uses other seeds, once. So when no
candidate is better, at most 2.5% of searches end `improved`, however many candidates were tried.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from ari.analysis.statistics import differences, estimate, interval, pairs_needed, same, standard_error
from ari.experiments.sampling import Sampler
from ari.protocol.measurement import Confirmation, Interval, Measurement, Purpose, Verdict
from ari.tree import Node, Tree

PILOT = 3
FEWEST_PAIRS = 5
USUAL_PAIRS = 10
MOST_FINALISTS = 12
FEWEST_WITNESSES = 3  # Candidates whose scores on two test sets can tell how much luck a set holds.
PILOT_SHRINKAGE = 0.7  # The pilot chose its winner, so it overstates the gain.

ONE_TEST_SET = (
    "The score stands for unseen data, but the search and the confirmation saw the same test set, "
    "so the gain may be a fit to that set."
)
_NO_INTERVAL = "Both were scored on held-out data, once. There is no interval, so a small difference may be luck."
_HOW = {
    "exact": "Other seeds and splits give the same scores, so the result is exact for this evaluator.",
    "items": "Both were scored on held-out data, and compared item by item.",
    "held_out": "Both were scored on held-out data, whose luck was judged from how scores move between the two sets.",
    "paired": "Both were measured again in pairs, on seeds that the search never used.",
}


class FailedAgain(Exception):
    """A node that was valid in the search is not on fresh seeds."""

    def __init__(self, node: Node, measurement: Measurement) -> None:
        self.node, self.measurement = node, measurement


@dataclass
class Comparison:
    tree: Tree
    sampler: Sampler
    finalists: list[Node]  # Best first.
    max_pairs: int
    seeds: int = 0  # The pairs that the goal asks for. It cannot ask for fewer than the test needs.

    def __post_init__(self) -> None:
        assert self.tree.plan and self.tree.baseline
        self.plan, self.baseline = self.tree.plan, self.tree.baseline
        self.candidate = self.finalists[0]

    async def conclude(self) -> Confirmation:
        if (await self._affordable("pilot"))[0] < 2 * PILOT:
            return self._result("unconfirmed", "none", "No time was left to measure the best candidate again.")
        base, own = await self._sample([self.baseline, self.candidate], "pilot", range(PILOT))
        if self.seeds > PILOT and same(self._values(base)) and same(self._values(own)):
            base, own = await self._sample([self.baseline, self.candidate], "pilot", range(self.seeds))
        if self.plan.fixed_test_set and not await self._held_out():
            ahead = self.tree.best != self.baseline
            reason = ONE_TEST_SET if ahead else "No candidate scored better than the baseline."
            return self._result("unconfirmed" if ahead else "no_detectable_gain", "none", reason)
        if same(self._values(base)) and same(self._values(own)):
            difference = self._differences(base, own)[0]
            if not any(self._shifts([self.baseline, self.candidate], [base, own])):
                return self._compared("exact", base, own, difference, None, len(base))
            if await self._held_out():
                return await self._on_one_held_out_set(base, own, 0.0)
        if not self.plan.fixed_test_set:  # Choosing on the one held-out set would spend it.
            base, own = await self._choose_finalist(base)
        return await self._paired_test(self._differences(base, own))

    async def _held_out(self) -> bool:
        return await self.sampler.split_matters(self.baseline) or await self.sampler.split_matters(self.candidate)

    async def _on_one_held_out_set(
        self, base: list[Measurement], own: list[Measurement], seed_error: float
    ) -> Confirmation:
        """No seed varies a test set, so its luck is told from its items, or else from how scores move between sets."""
        difference = fmean(self._differences(base, own))
        if items := self._item_differences(base, own):
            basis, error, n = "items", standard_error(items), len(items)
        elif len(self.finalists) >= FEWEST_WITNESSES and (await self._affordable("witnesses"))[0] >= MOST_FINALISTS:
            witnesses = [self.baseline, *self.finalists]
            shifts = self._shifts(witnesses, await self._sample(witnesses, "pilot", range(1)))
            # A shift holds the luck of both sets, so this errs on the wide side.
            basis, error, n = "held_out", math.sqrt(2) * stdev(shifts), len(shifts)
        else:
            return self._compared("held_out", base, own, difference, None, len(base))
        span = interval(difference, math.hypot(error, seed_error), min(n, len(base)) if seed_error > error else n)
        return self._compared(basis, base, own, difference, span, n)

    def _shifts(self, nodes: Sequence[Node], samples: Sequence[Sequence[Measurement]]) -> list[float]:
        """How far each node's first new score lies from its score in the search."""
        searched = [node.measurement for node in nodes if node.measurement]
        return self._differences(searched, [row[0] for row in samples])

    async def _choose_finalist(self, base: list[Measurement]) -> tuple[list[Measurement], list[Measurement]]:
        """Noise may have put the truly best one behind. Measure those within its reach, halving their number."""
        (own,) = await self._sample([self.candidate], "pilot", range(len(base)))
        noise = max(stdev(self._values(base)), stdev(self._values(own)))
        near = [node for node in self.finalists if self.tree.merit(self.candidate) - self.tree.merit(node) <= 6 * noise]
        spare = (await self._affordable("finalists"))[1] - 2 * USUAL_PAIRS
        field, rounds = near[: max(1, min(MOST_FINALISTS, int(spare // 6)))], PILOT
        while len(field) > 1:
            samples = await self._sample(field, "pilot", range(rounds))
            means = {
                node.id: self.plan.sign * fmean(self._values(row)) for node, row in zip(field, samples, strict=True)
            }
            field = sorted(field, key=lambda node: -means[node.id])[: math.ceil(len(field) / 3)]
            rounds += 2
        self.candidate = field[0]
        if rounds > PILOT:
            base, own = await self._sample([self.baseline, self.candidate], "pilot", range(FEWEST_PAIRS))
        return base, own

    async def _paired_test(self, pilot: list[float]) -> Confirmation:
        limit, comfortable = (count // 2 for count in (await self._affordable("pairs")))
        wanted = pairs_needed(PILOT_SHRINKAGE * abs(fmean(pilot)), stdev(pilot))
        n = int(min(max(min(wanted, comfortable), USUAL_PAIRS), self.max_pairs))
        n = int(min(max(n, self.seeds), limit))
        if n < FEWEST_PAIRS:
            return self._result(
                "unconfirmed", "none", "The score is noisy, and too few pairs could be afforded to test it."
            )
        base, own = await self._sample([self.baseline, self.candidate], "confirmation", range(n))
        paired = self._differences(base, own)
        error = standard_error(paired)
        if self.plan.fixed_test_set:
            return await self._on_one_held_out_set(base, own, error)
        mean = fmean(paired)
        return self._compared("paired", base, own, mean, interval(mean, error, n), n)

    def _compared(
        self,
        basis: str,
        base: list[Measurement],
        own: list[Measurement],
        difference: float,
        span: Interval | None,
        n: int,
    ) -> Confirmation:
        gains = [self.plan.sign * end for end in span or (difference,)]
        verdict: Verdict = "no_detectable_gain"
        if min(gains) > 0:
            verdict = "improved"
        elif max(gains) < 0 and self.tree.best != self.baseline:
            verdict = "worse"
        return self._result(
            verdict,
            basis,
            _NO_INTERVAL if basis == "held_out" and span is None else _HOW[basis],
            n=n,
            difference=difference,
            interval=span,
            candidate=estimate(self.plan.metric, self._values(own)),
            baseline=estimate(self.plan.metric, self._values(base)),
            candidate_measurements=[measurement.id for measurement in own],
            baseline_measurements=[measurement.id for measurement in base],
        )

    def _result(self, verdict: Verdict, basis: Any, reason: str, **fields: Any) -> Confirmation:
        return Confirmation(
            verdict=verdict,
            basis=basis,
            reason=reason,
            metric=self.plan.metric,
            node=self.candidate.id,
            baseline_node=self.baseline.id,
            searched_nodes=sum(node.finished for node in self.tree),
            **fields,
        )

    async def _sample(self, nodes: Sequence[Node], purpose: Purpose, rounds: range) -> list[list[Measurement]]:
        return await valid_samples(self.sampler, nodes, purpose, rounds)

    async def _affordable(self, name: str) -> tuple[float, float]:
        seconds = [node.measurement.seconds for node in (self.baseline, self.candidate) if node.measurement]
        return await self.sampler.affordable(name, fmean(seconds))

    def _values(self, measurements: Sequence[Measurement]) -> list[float]:
        return [measurement.values[self.plan.metric] for measurement in measurements]

    def _differences(self, base: Sequence[Measurement], own: Sequence[Measurement]) -> list[float]:
        return differences(self._values(own), self._values(base))

    def _item_differences(self, base: Sequence[Measurement], own: Sequence[Measurement]) -> list[float] | None:
        """Candidate minus baseline for each test item, if the evaluator lists items whose mean is its score."""
        lists = [self.sampler.items(measurement) or [] for measurement in (*base, *own)]
        if len({len(items) for items in lists}) > 1 or not lists[0]:
            return None
        scores = self._values((*base, *own))
        if not all(
            math.isclose(fmean(items), score, rel_tol=1e-3, abs_tol=1e-4)
            for items, score in zip(lists, scores, strict=True)
        ):
            return None
        return [fmean(item[len(base) :]) - fmean(item[: len(base)]) for item in zip(*lists, strict=True)]


async def valid_samples(
    sampler: Sampler, nodes: Sequence[Node], purpose: Purpose, rounds: range
) -> list[list[Measurement]]:
    samples = await sampler.sample(nodes, purpose, rounds)
    for node, row in zip(nodes, samples, strict=True):
        for measurement in row:
            if not measurement.valid:
                raise FailedAgain(node, measurement)
    return samples
