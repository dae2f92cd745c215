"""One call to the planner serves several children, even when their slots come free one by one."""

from ari.rundir.state import RunState
from ari.search.expansion import Proposal
from ari.search.policy import Move


class Agenda:
    """The proposals of one call. Those that no slot has claimed wait, until something happens that outdates them."""

    def __init__(self, state: RunState, move: Move) -> None:
        self.move = move
        self._outlook = _outlook(state)
        self._claimed = move.count
        self._spare: list[Proposal] | None = None  # None until the planner has answered.

    def holds_for(self, state: RunState, move: Move) -> bool:
        return move.label is None and self._outlook == _outlook(state)

    def claim(self) -> bool:
        """Reserve one of the proposals that are still on their way, if one is left."""
        if self._spare is not None or self._claimed == self.move.count + self.move.later:
            return False
        self._claimed += 1
        return True

    def deliver(self, proposals: list[Proposal | None]) -> list[Proposal | None]:
        """Take the planner's answer, and return the part that was claimed."""
        offered = [node.number for node in self.move.parents]
        self._spare = [
            proposal if proposal.parent in offered else proposal.model_copy(update={"parent": offered[0]})
            for proposal in proposals[self._claimed :]
            if proposal
        ]
        return proposals[: self._claimed]

    def take(self, move: Move) -> Proposal | None:
        """The next spare proposal whose parent is still among the move's."""
        while self._spare:
            proposal = self._spare.pop(0)
            if any(node.number == proposal.parent for node in move.parents):
                return proposal
        return None


def _outlook(state: RunState) -> tuple[str, int, int]:
    """A better result, the user's guidance and a change of idea each call for new plans."""
    tree = state.tree
    best = f"{tree.merit(tree.best):.8g}" if tree.best else ""  # As the planner reads it; rounding error is no news.
    return best, len(state.guidance), len(state.decisions)
