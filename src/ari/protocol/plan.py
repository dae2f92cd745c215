"""The goal with nothing left open: how a candidate is measured, and what its score must satisfy."""

from typing import Literal

from ari.protocol.conditions import is_kind_of
from ari.protocol.goal import Direction, Metric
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
    geometric: tuple[str, ...] = ()  # The metrics whose cells are averaged by their geometric mean.
    factors: tuple[str, ...] = ()
    step: str | None = None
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

    # The metric contract. Expressions are over measurement names; see `ari.protocol.expressions`.
    correctness: tuple[str, ...] = ()  # A measurement that makes one false is invalid.
    invariants: tuple[str, ...] = ()  # A paper whose evidence makes one false is refused.
    required_measured: tuple[str, ...] = ()  # Ceilings that the metric divides by.
    claims: tuple[Claim, ...] = ()

    @property
    def sign(self) -> int:
        """Multiplies a value so that larger is better."""
        return 1 if self.direction == "maximize" else -1

    @property
    def metrics(self) -> list[str]:
        """Those that the goal or the set-up named, the primary one first."""
        return list(dict.fromkeys(filter(None, [self.metric, *(other.name for other in self.other_metrics)])))

    def is_a_condition(self, name: str) -> bool:
        """Whether a value of this name measures the primary metric, and is no other metric of the goal."""
        return is_kind_of(name, self.metric) and name not in self.metrics[1:]

    def unit_of(self, metric: str, *, named_by_condition: bool = True) -> str:
        """A study with no factors reports its metric under a name for each condition."""
        stated = {other.name: other.unit for other in self.other_metrics} | {self.metric: self.unit}
        return stated.get(
            metric, self.unit if named_by_condition and self.study and is_kind_of(metric, self.metric) else ""
        )
