"""Decides who is tested, and which of a run's tests gives its verdict. No model and no disk are involved."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from ari.experiments.comparison import MOST_FINALISTS, Comparison, FailedAgain
from ari.experiments.sampling import Sampler
from ari.protocol.measurement import Confirmation, Verdict
from ari.rundir.events import ComparisonAbandoned, ComparisonEnded, Event, NodeDisqualified, Notice
from ari.rundir.state import RunState
from ari.tree import Node

MOST_MISLEADING = 3  # Leaders whose steady scores may prove false before the search's order is given up.


@dataclass
class Referee:
    state: RunState
    record: Callable[[Event], None]
    sampler: Sampler
    max_pairs: int
    is_reseeded: Callable[[Node], Awaitable[bool]]  # Whether it only has other seeds than a simpler node.
    is_honest: Callable[[Node], Awaitable[bool]]  # If not, it has been disqualified.

    async def conclude(self) -> Confirmation:
        """The tree has a valid baseline."""
        self._reseeded: set[str] = set()
        self._repeated: set[str] = set()
        while True:
            result = None
            if (finalists := await self._finalists()) is not None:
                try:
                    result = await Comparison(
                        self.state, self.record, self.sampler, finalists, self.max_pairs
                    ).conclude()
                except FailedAgain as failed:
                    if (result := self._after(failed)) is None:
                        continue
                if result.baseline_measurements:
                    continue
            result = self._standing(result)
            if result.verdict != "improved" or await self.is_honest(self.state.tree[result.node or ""]):
                return result.model_copy(update={"tests": len(self.state.tests)})

    async def _finalists(self) -> list[Node] | None:
        """None if no test is due. The leader is read for tampering first, since a test spends some of the error."""
        if self.state.open_test:
            return []
        for test in self._tests():
            if test.result.spoiled and test.result.node and test.result.node not in self._repeated:
                self._repeated.add(test.result.node)
                return [self.state.tree[test.result.node]]
        while True:
            finalists: list[Node] = []
            for node in self._contenders():
                if len(finalists) < MOST_FINALISTS and await self.is_reseeded(node):
                    self._reseeded.add(node.id)
                elif len(finalists) < MOST_FINALISTS:
                    finalists.append(node)
            if not finalists:
                return None
            if not self._leads(finalists[0]) or await self.is_honest(finalists[0]):
                return finalists

    def _tests(self) -> list[ComparisonEnded]:
        return [test for node, test in self.state.compared.items() if self.state.tree[node].valid]

    def _leads(self, node: Node) -> bool:
        return self.state.tree.baseline is not None and self.state.tree.beats(node, self.state.tree.baseline)

    def _contenders(self) -> list[Node]:
        """A comparison is tested once. After it, only a newer candidate that did better in the search is tested."""
        tree, tests = self.state.tree, self._tests()
        distinct: dict[str, Node] = {}  # Nodes with the same files share a measurement.
        settled = [node for node in tree if node.id in self.state.compared or node.disqualified]
        for node in (*filter(None, [tree.baseline]), *settled, *tree.ranking):
            distinct.setdefault(node.measurement.id if node.measurement else "", node)
        untested = [node for node in distinct.values() if node.parent and node not in settled]
        if not tests:
            return untested
        standing = [test for test in tests if not test.misled]
        if not standing and len(tests) < MOST_MISLEADING:
            return list(filter(self._leads, untested))
        # Finalists are chosen when a test first begins. It may end, or be repeated, after newer nodes have finished.
        begun = {test.node: test.at for test in reversed(self.state.tests)}
        since = max(begun[test.result.node or ""] for test in tests)
        tested = [tree[test.result.node or ""] for test in standing]
        noisy = any(test.result.basis != "exact" for test in standing)

        def challenges(node: Node) -> bool:
            # The search's best owes some of its score to luck, which must not bar the user's own candidate.
            return (node.by_user and noisy) or all(tree.beats(node, other) for other in tested)

        newer = (node for node in untested if node.finished_at and node.finished_at > since)
        return [node for node in newer if self._leads(node) and challenges(node)]

    def _after(self, failed: FailedAgain) -> Confirmation | None:
        error = failed.measurement.error
        if failed.node != self.state.tree.baseline:
            self.record(NodeDisqualified(node=failed.node.id, reason=f"It failed on a fresh seed: {error}"))
            return None
        if self.state.open_test:
            self.record(ComparisonAbandoned())
        notice = f"The baseline failed when it was measured again: {error}"
        if all(known.text != notice for known in self.state.notices):
            self.record(Notice(text=notice, level="warning"))
        return self._untested("unconfirmed", "The baseline failed when it was measured again, so nothing was compared.")

    def _standing(self, untested: Confirmation | None) -> Confirmation:
        """A confirmed gain stands until a larger one is confirmed. `untested` says why the latest leader was not."""
        tree, results = self.state.tree, [test.result for test in self._tests()]
        assert tree.plan is not None
        sign = tree.plan.sign
        if gains := [result for result in results if result.verdict == "improved"]:
            return max(gains, key=lambda result: sign * (result.difference or 0.0))
        if untested or results:
            return untested or max(results, key=lambda result: tree.merit(tree[result.node or ""]))
        if self._reseeded:
            reason = "The valid candidates differ from the baseline only in a seed, which is no gain."
        else:
            reason = "No changed candidate gave a valid measurement, so the baseline stands."
        return self._untested("no_detectable_gain", reason, node=tree.baseline and tree.baseline.id)

    def _untested(self, verdict: Verdict, reason: str, **fields: Any) -> Confirmation:
        tree = self.state.tree
        assert tree.plan and tree.best and tree.baseline
        about: dict[str, Any] = {"node": tree.best.id, "baseline_node": tree.baseline.id} | fields
        return Confirmation(verdict=verdict, basis="none", reason=reason, metric=tree.plan.metric, **about)
