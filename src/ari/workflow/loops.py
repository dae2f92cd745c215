"""Where each `loop_back_to:` stands. The journal keeps it, so that a resumed run goes on in the same round."""

from typing import Any

from ari.rundir.events import LoopMoved
from ari.rundir.state import RunState
from ari.workflow.entries import Stage
from ari.workflow.templates import as_text


def loop_in(state: RunState, last: str | None) -> LoopMoved:
    """Outside any loop it is always the first round."""
    return state.loops.get(last or "") or LoopMoved(last=last or "")


def next_round(loop: LoopMoved, last: Stage, result: Any) -> LoopMoved | None:
    """The round that this result of its last stage calls for, if any."""
    if not isinstance(result, dict) or loop.round >= last.loop_max_iterations:
        return None
    score, threshold = result.get("score"), last.loop_threshold
    poor = threshold is not None and isinstance(score, int | float) and score < threshold
    if not (poor or result.get(last.loop_when_result_key)):
        return None
    feedback = as_text(result.get("feedback", result))
    return LoopMoved(last=loop.last, begun=loop.begun, round=loop.round + 1, feedback=feedback)
