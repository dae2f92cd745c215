"""Where each `loop_back_to:` stands. The journal keeps it, so that a resumed run goes on in the same round."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from ari.context import RunContext
from ari.workflow.entries import Stage
from ari.workflow.templates import as_text


@dataclass(frozen=True)
class Loop:
    """A loop is known by its last stage. Outside any loop it is always the first round."""

    begun: str = ""  # The digest of its first stage's inputs, before any feedback.
    round: int = 0
    feedback: str = ""

    @classmethod
    def load(cls, run: RunContext, last: str | None) -> Self:
        return cls(**run.state.remembered.get(f"workflow/loop/{last}", {}))

    def save(self, run: RunContext, last: str) -> None:
        run.journal.remember(f"workflow/loop/{last}", asdict(self))

    def next_round(self, last: Stage, result: Any) -> Self | None:
        """The round that this result of its last stage calls for, if any."""
        if not isinstance(result, dict) or self.round >= last.loop_max_iterations:
            return None
        score, threshold = result.get("score"), last.loop_threshold
        poor = threshold is not None and isinstance(score, int | float) and score < threshold
        if not (poor or result.get(last.loop_when_result_key)):
            return None
        return replace(self, round=self.round + 1, feedback=as_text(result.get("feedback", result)))
