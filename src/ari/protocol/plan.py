"""The goal with nothing left open: how a candidate is measured, and what its score must satisfy."""

from collections.abc import Collection
from typing import Literal

from ari.protocol.conditions import is_kind_of
from ari.protocol.goal import Direction, Margin, Metric
from ari.protocol.report.masking import masked
from ari.protocol.report.printed import is_named
from ari.records import Record

RUN_SECONDS = "run_seconds"  # The one metric that the harness supplies itself: how long `Run:` took.

Author = Literal["user", "model", "self_reported"]
FINEST_SHARE, FINEST_DIFFERENCE = 1e-9, 1e-14  # What is smaller than either is rounding.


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
    held_back: tuple[str, ...] = ()  # Names of metrics, in which `*` stands for any part of a word.
    shows: tuple[str, ...] = ()  # What the goal asks the paper to show.
    margin: Margin | None = None
    # An experiment after the search need not have the baseline's cells; its own program need not report as that does.
    serves: Literal["search", "experiment", "own_program"] = "search"

    # Where the metrics are read, if not in the usual places under their own names.
    labels: dict[str, str] = {}
    results: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    vary: dict[str, tuple[str, ...]] = {}
    build: str | None = None
    strict_pipes: bool = False  # A command fails if any part of a pipe does.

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

    @property
    def holds_data_out(self) -> bool:
        """Whether the commands say that the confirmation scores other data. A script may also read ARI_SPLIT."""
        return self.confirm not in (None, self.evaluate) or "{split}" in f"{self.run} {self.evaluate}"

    def margin_at(self, ours: float, theirs: float) -> float:
        """The smallest difference between these two scores that counts."""
        stated = self.margin.amount * (abs(theirs) if self.margin.relative else 1) if self.margin else 0.0
        return max(stated, FINEST_SHARE * max(abs(ours), abs(theirs)), FINEST_DIFFERENCE)

    def beats(self, ours: float, theirs: float) -> bool:
        return self.sign * (ours - theirs) >= self.margin_at(ours, theirs)

    def masked(self, text: str, values: Collection[float]) -> str:
        """Without the values of the metrics that are held back, some of which are `values`."""
        labels = (label for name, label in self.labels.items() if self.is_held_back(name))
        return masked(text, [*self.held_back, *labels], values, [n for n in self.metrics if not self.is_held_back(n)])

    def in_one_cell(self) -> Plan:
        return self.model_copy(update={"vary": {name: levels[:1] for name, levels in self.vary.items()}})

    def scoring(self, split: str) -> str:
        return (self.confirm if split == "confirm" else None) or self.evaluate or ""

    def is_held_back(self, name: str) -> bool:
        return bool(self.held_back) and name != self.metric and is_named(name, self.held_back)

    def is_a_condition(self, name: str) -> bool:
        """Whether a value of this name measures the primary metric, and is no other metric of the goal."""
        return is_kind_of(name, self.metric) and name not in self.metrics[1:]

    def unit_of(self, metric: str, *, named_by_condition: bool = True) -> str:
        """A study with no factors reports its metric under a name for each condition."""
        stated = {other.name: other.unit for other in self.other_metrics} | {self.metric: self.unit}
        return stated.get(
            metric, self.unit if named_by_condition and self.study and is_kind_of(metric, self.metric) else ""
        )
