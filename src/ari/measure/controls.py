"""Tests an evaluator that a model wrote: it must tell a real answer from an empty, a constant and a corrupted one."""

import random
import re
from collections.abc import Callable

from ari.context import RunContext
from ari.measure.measuring import measure
from ari.measure.scoring import cells_of
from ari.protocol.measurement import Changes, Measurement
from ari.protocol.plan import RUN_SECONDS, Plan
from ari.tasks import together

_NUMBER = re.compile(rb"(?<![\w\"])-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")


def _constant(answer: bytes) -> bytes:
    """The same shape with every number alike; without numbers, every letter."""
    same = _NUMBER.sub(b"1", answer)
    return same if same != answer else re.sub(rb"\w", b"a", answer)


def _corrupted(answer: bytes) -> bytes:
    """The first half, followed by noise."""
    return answer[: len(answer) // 2] + random.Random(0).randbytes(32)


_CONTROLS: dict[str, Callable[[bytes], bytes]] = {
    "an empty answer": lambda answer: b"",
    "a constant answer (every number in it replaced by 1)": _constant,
    "a corrupted answer (cut in half, with noise appended)": _corrupted,
}


async def fooled_by(run: RunContext, plan: Plan, genuine: Measurement) -> list[str]:
    """The false answers that the evaluator accepts. `genuine` must have kept all that `Run:` produced."""
    # Any timing comes from the harness, so the evaluator is asked only whether it accepts the answer.
    timed = plan.metric == RUN_SECONDS
    if plan.vary:  # Each cell has answers of its own.
        plan = plan.in_one_cell()
        genuine = await measure(run, genuine.node, genuine.changes, purpose="control", plan=plan, keep=("*",))
    scoring_alone = plan.model_copy(update={"run": None, "build": None})

    async def accepts(spoil: Callable[[bytes], bytes]) -> bool:
        answers: Changes = {path: run.blobs.put(spoil(run.blobs.get(blob))) for path, blob in genuine.produced.items()}
        control = await measure(run, genuine.node, answers, purpose="control", plan=scoring_alone, keep=())
        if timed or not control.valid:
            return timed and control.exit_code == 0
        if plan.study:
            return control.values == genuine.values and cells_of(run.blobs, control) == cells_of(run.blobs, genuine)
        return plan.sign * control.values[plan.metric] >= plan.sign * genuine.values[plan.metric]

    verdicts = await together(map(accepts, _CONTROLS.values()))
    return [name for name, accepted in zip(_CONTROLS, verdicts, strict=True) if accepted]
