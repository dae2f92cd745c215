"""The goal with nothing left open: how a candidate is measured, and what its score must satisfy."""

from typing import Literal

from ari.experiment.goal import Direction, Metric
from ari.records import Record

RUN_SECONDS = "run_seconds"  # The one metric that the harness supplies itself: how long `Run:` took.

Author = Literal["user", "model", "self_reported"]


class Claim(Record):
    claim: str
    required_evidence: tuple[str, ...]  # Names of measurements.


class Plan(Record):
    metric: str
    direction: Direction
    unit: str = ""
    rationale: str = ""
    other_metrics: tuple[Metric, ...] = ()
    study: bool = False
    exclusive: bool = False
    fixed_test_set: bool = False  # The score stands for unseen data, so a search can overfit it.
    packages: tuple[str, ...] = ()

    # Without `Evaluate:` in the goal these are empty until the root has written an evaluator.
    run: str | None = None
    evaluate: str | None = None
    confirm: str | None = None
    evaluator_author: Author = "user"
    evaluator_files: dict[str, str] = {}  # The model's frozen evaluator: path to blob.

    # The metric contract. Expressions are over measurement names; see `ari.experiment.expressions`.
    correctness: tuple[str, ...] = ()  # A measurement that makes one false is invalid.
    invariants: tuple[str, ...] = ()  # A paper whose evidence makes one false is refused.
    required_measured: tuple[str, ...] = ()  # Ceilings that the metric divides by.
    claims: tuple[Claim, ...] = ()

    @property
    def sign(self) -> int:
        """Multiplies a value so that larger is better."""
        return 1 if self.direction == "maximize" else -1
