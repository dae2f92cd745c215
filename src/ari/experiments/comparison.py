"""One test of a finalist against the baseline.

A pilot chooses among the finalists and fixes the number of pairs; the test then uses other seeds, once. The k-th test
of a run may err towards a gain in 5% / (k (k + 1)) of runs, so all of them together do so in under 5%.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from ari.analysis import statistics
from ari.analysis.statistics import differences, estimate, same
from ari.experiments.disturbance import is_spoiled, mean_load
from ari.experiments.sampling import Round, Sampler
from ari.protocol.measurement import Confirmation, Interval, Measurement, Purpose, Verdict
from ari.rundir.events import ComparisonBegun, ComparisonEnded, Event
from ari.rundir.state import RunState
from ari.tree import Node

PILOT = 3
FEWEST_PAIRS, USUAL_PAIRS, CHEAP_PAIRS = 5, 10, 60
RARE = 1 / 20  # Where pairs are cheap, failures on this share of seeds are found as surely as a lucky mean.
MOST_FINALISTS = 12
PILOT_SHRINKAGE = 0.7  # The pilot chose its winner, so it overstates the gain.

ONE_TEST_SET = (
    "The score stands for unseen data, but the search and the confirmation saw the same test set, "
    "so the gain may be a fit to that set."
)
_HOW = {
    "exact": "Every seed that was tried gave the same scores.",
    "items": "Both were scored on held-out data, and compared item by item.",
    "held_out": (
        "Both were scored on a single held-out set, so there is no interval and the difference may be luck. "
        "To get one, have the evaluator also report `items`, a list of the score on each test example."
    ),
    "paired": "Both were measured again in pairs, on seeds that the search never used.",
}
_SPOILED = "The machine's load or speed changed while the pairs were timed. Resume the run when the machine is quiet."


class FailedAgain(Exception):
    """A node that was valid in the search is not on fresh seeds."""

    def __init__(self, node: Node, measurement: Measurement) -> None:
        self.node, self.measurement = node, measurement


def error_of(test: int) -> float:
    """Two-sided, as intervals are. The first test's is the usual 5%."""
    return 2 * statistics.ALPHA / (test * (test + 1))


@dataclass
class Comparison:
    state: RunState
    record: Callable[[Event], None]
    sampler: Sampler
    finalists: Sequence[Node]  # Best first.
    max_pairs: int

    def __post_init__(self) -> None:
        self.tree, begun = self.state.tree, self.state.open_test
        assert self.tree.plan and self.tree.baseline
        self.plan, self.baseline = self.tree.plan, self.tree.baseline
        self.candidate = self.tree[begun.node] if begun else self.finalists[0]
        self.number = len(self.state.tests) + (begun is None)
        self.alpha = error_of(self.number)

    async def conclude(self) -> Confirmation:
        """Raises FailedAgain. A test that was begun is recorded; a reason to begin none is only returned."""
        begun = self.state.open_test or await self._begin()
        if isinstance(begun, Confirmation):
            return begun
        purpose: Purpose = "pilot" if begun.steady else "confirmation"
        for pairs in dict.fromkeys((begun.pairs, begun.most_pairs)):
            base, own = await self._pairs(purpose, pairs)
            if (result := await self._judged(base, own)).verdict != "improved":
                break
        misled = begun.steady and result.verdict != "improved" and not same(self._values(own))
        self.record(ComparisonEnded(result=result, misled=misled and not result.spoiled))
        return result

    async def _begin(self) -> ComparisonBegun | Confirmation:
        searched = [node.measurement for node in (self.baseline, self.candidate) if node.measurement]
        if (await self.sampler.affordable(f"pilot/{self.number}", searched)).limit < FEWEST_PAIRS:
            return self._result("unconfirmed", "none", "No time was left to measure the best candidate again.")
        base, own = await self._pairs("pilot", PILOT)
        if self.plan.fixed_test_set and not await self._held_out():
            ahead = self.tree.beats(self.candidate, self.baseline)
            reason = ONE_TEST_SET if ahead else "No candidate scored better than the baseline."
            return self._result("unconfirmed" if ahead else "no_detectable_gain", "none", reason)
        steady = same(self._values(base)) and same(self._values(own))
        if not (steady or self.plan.fixed_test_set):  # Choosing on the one held-out set would spend it.
            base, own = await self._choose_finalist(base, own)
        allowed, pilot = await self.sampler.affordable(f"pairs/{self.number}", [base[0], own[0]]), self._gaps(base, own)
        reused = PILOT * steady
        sharp = statistics.pairs_needed(PILOT_SHRINKAGE * abs(fmean(pilot)), stdev(pilot), self.alpha)
        wanted = FEWEST_PAIRS if steady else max(min(sharp, allowed.comfortable, CHEAP_PAIRS), USUAL_PAIRS)
        # A pilot that failed would have gone uncounted, so its pairs are no help against rare failures.
        for_a_gain = statistics.trials_to_see(RARE, self.alpha / 2) + reused

        def fitted(if_cheap: int) -> int:
            pairs = min(max(wanted, min(if_cheap, allowed.cheap + reused)), self.max_pairs)
            return int(min(max(pairs, self.state.goal.seeds or 0), allowed.limit + reused))

        if fitted(CHEAP_PAIRS) < FEWEST_PAIRS:
            return self._result("unconfirmed", "none", "The score may be noisy, and too few pairs could be afforded.")
        node = self.candidate.id
        self.record(
            begun := ComparisonBegun(node=node, pairs=fitted(CHEAP_PAIRS), most_pairs=fitted(for_a_gain), steady=steady)
        )
        return begun

    async def _held_out(self) -> bool:
        return await self.sampler.split_matters(self.baseline) or await self.sampler.split_matters(self.candidate)

    async def _choose_finalist(self, base: Round, own: Round) -> tuple[Round, Round]:
        """Noise may have put the truly best one behind. Measure those within its reach, thinning them out."""
        noise = max(stdev(self._values(base)), stdev(self._values(own)))
        near = [node for node in self.finalists if self.tree.merit(self.candidate) - self.tree.merit(node) <= 6 * noise]
        spare = (await self.sampler.affordable(f"finalists/{self.number}", own[:1])).comfortable - 2 * USUAL_PAIRS
        field, rounds = near[: max(1, min(MOST_FINALISTS, spare // 6))], PILOT
        if len(field) == 1:
            return base, own
        while len(field) > 1:
            rows = await self._sample(field, "pilot", rounds)
            means = {node.id: self.plan.sign * fmean(self._values(row)) for node, row in zip(field, rows, strict=True)}
            field = sorted(field, key=lambda node: -means[node.id])[: math.ceil(len(field) / 3)]
            rounds += 2
        self.candidate = field[0]
        return await self._pairs("pilot", FEWEST_PAIRS)

    async def _judged(self, base: Round, own: Round) -> Confirmation:
        gaps, n = self._gaps(base, own), len(base)
        steady = same(self._values(base)) and same(self._values(own))
        if self.plan.fixed_test_set or (steady and await self._scores_other_data(base[0], own[0])):
            if not (items := self._item_gaps(base, own)):
                return self._compared("held_out", base, own, None, n)
            seed_error, item_error = statistics.standard_error(gaps), statistics.standard_error(items)
            low, high = self._interval(items)
            if seed_error:  # The errors add, and the larger has the say on the degrees of freedom.
                fewest = min(n, len(items)) if seed_error > item_error else len(items)
                wide = statistics.interval(fmean(gaps), math.hypot(seed_error, item_error), fewest, self.alpha)
                low, high = min(low, wide[0]), max(high, wide[1])
            return self._compared("items", base, own, (low, high), len(items))
        if steady:
            return self._compared("exact", base, own, None, n)
        result = self._compared("paired", base, own, self._interval(gaps), n)
        if self.plan.exclusive and is_spoiled(own, base, self.plan.metric):
            return result.model_copy(update={"verdict": "unconfirmed", "reason": _SPOILED, "spoiled": True})
        return result

    async def _scores_other_data(self, base: Measurement, own: Measurement) -> bool:
        """A score on data that are held out stands for still other data, unless the user says that it is exact."""
        searched = [node.values[self.plan.metric] for node in (self.baseline, self.candidate)]
        moved = any(differences(self._values([base, own]), searched))
        return moved and not self.state.goal.exact and await self._held_out()

    def _interval(self, gaps: list[float]) -> Interval:
        low, high = statistics.interval_of(gaps, self.alpha)
        unequal = sum(map(bool, gaps))
        if 0 < unequal < len(gaps) and 0.5**unequal > self.alpha / 2:  # So few could all fall one way by chance.
            return min(low, 0.0), max(high, 0.0)
        return low, high

    def _compared(self, basis: str, base: Round, own: Round, span: Interval | None, n: int) -> Confirmation:
        ours, theirs = (estimate(self.plan.metric, self._values(side)) for side in (own, base))
        difference, margin = fmean(self._gaps(base, own)), self.plan.margin_at(ours.mean, theirs.mean)
        gains = [self.plan.sign * end for end in span or (difference,)]
        reason, led = _HOW[basis], self.tree.beats(self.candidate, self.baseline)
        verdict: Verdict = "no_detectable_gain"
        if basis == "held_out":
            verdict = "unconfirmed" if led or gains[0] >= margin else verdict
        elif min(gains) >= margin:
            verdict = "improved"
        elif max(gains) <= -margin and led:
            verdict = "worse"
        elif min(gains) > 0:
            reason += " The difference is not shown to reach the margin." if self.plan.margin else " They tie."
        return self._result(
            verdict,
            basis,
            reason,
            n=n,
            difference=difference,
            interval=span,
            confidence=1 - self.alpha,
            margin=margin if self.plan.margin else None,
            unseen_rate=statistics.unseen_rate(len(own)),
            load=mean_load([*base, *own]),
            candidate=ours,
            baseline=theirs,
            candidate_measurements=[measurement.id for measurement in own],
            baseline_measurements=[measurement.id for measurement in base],
        )

    def _result(self, verdict: Verdict, basis: Any, reason: str, **fields: Any) -> Confirmation:
        about = {"metric": self.plan.metric, "node": self.candidate.id, "baseline_node": self.baseline.id}
        return Confirmation(verdict=verdict, basis=basis, reason=reason, **about, **fields)

    async def _pairs(self, purpose: Purpose, rounds: int) -> tuple[Round, Round]:
        """A seed on which the baseline fails tells nothing, and is left out, as long as such seeds are few."""
        lost: list[Measurement] = []

        def check(pair: Round) -> None:
            if not pair[0].valid:
                lost.append(pair[0])
                if len(lost) > rounds // 3 or rounds - len(lost) < FEWEST_PAIRS <= rounds:
                    raise FailedAgain(self.baseline, pair[0])
            elif not pair[1].valid:
                raise FailedAgain(self.candidate, pair[1])

        rows = await self.sampler.sample([self.baseline, self.candidate], purpose, self.number, rounds, check)
        return [base for base, _ in rows if base.valid], [own for base, own in rows if base.valid]

    async def _sample(self, nodes: Sequence[Node], purpose: Purpose, rounds: int) -> list[Round]:
        return await valid_series(self.sampler, nodes, purpose, self.number, rounds)

    def _values(self, measurements: Sequence[Measurement]) -> list[float]:
        return [measurement.values[self.plan.metric] for measurement in measurements]

    def _gaps(self, base: Sequence[Measurement], own: Sequence[Measurement]) -> list[float]:
        return differences(self._values(own), self._values(base))

    def _item_gaps(self, base: Sequence[Measurement], own: Sequence[Measurement]) -> list[float] | None:
        """Candidate minus baseline for each test item, if the evaluator lists items whose mean is its score."""
        lists = [self.sampler.items(measurement) or [] for measurement in (*base, *own)]
        if len({len(items) for items in lists}) > 1 or len(lists[0]) < 2:
            return None
        scores = self._values((*base, *own))
        if not all(
            math.isclose(fmean(items), score, rel_tol=1e-3, abs_tol=1e-4)
            for items, score in zip(lists, scores, strict=True)
        ):
            return None
        return [fmean(item[len(base) :]) - fmean(item[: len(base)]) for item in zip(*lists, strict=True)]


async def valid_series(
    sampler: Sampler, nodes: Sequence[Node], purpose: Purpose, test: int, rounds: int
) -> list[list[Measurement]]:
    """For each node, its measurement in each round. Raises FailedAgain."""

    def check(measured: Round) -> None:
        for node, measurement in zip(nodes, measured, strict=True):
            if not measurement.valid:
                raise FailedAgain(node, measurement)

    return list(map(list, zip(*await sampler.sample(nodes, purpose, test, rounds, check), strict=True)))
