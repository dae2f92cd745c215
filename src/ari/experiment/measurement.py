"""What the harness measured, and what it concluded from measuring again."""

from typing import Literal

from ari.experiment.plan import Author
from ari.records import Record

Split = Literal["search", "confirm"]
Purpose = Literal["search", "validation", "control", "warmup", "pilot", "confirmation"]
Verdict = Literal["improved", "no_detectable_gain", "worse", "unconfirmed", "study"]
Interval = tuple[float, float]

# How a candidate differs from the provided files: path to blob, or to None where a file was deleted.
Changes = dict[str, str | None]


class Host(Record):
    """Probed where the command ran."""

    name: str = ""
    executor: str = "local"
    sandbox: str = ""
    system: str = ""
    arch: str = ""
    cpu_model: str = ""
    cpus: int = 0
    memory_gb: float = 0.0
    gpus: tuple[str, ...] = ()
    container: str | None = None  # Image and digest.
    job_id: str | None = None
    partition: str | None = None


class Environment(Record):
    """The software that experiments get."""

    host: Host
    python: str = ""
    packages: dict[str, str] = {}  # Distribution to version.
    modules: tuple[str, ...] = ()  # Top-level names that this Python can import, its standard library included.
    compilers: dict[str, str] = {}


class Grade(Record):
    author: Author | Literal["user_supplied"]
    isolated: bool

    def __str__(self) -> str:
        if self.author == "user_supplied":
            return "supplied by the user, not measured by the harness"
        if self.author == "self_reported":
            return "self-reported by the candidate"
        who = "the user's evaluator" if self.author == "user" else "a model-written, frozen evaluator"
        return f"{who}, {'isolated' if self.isolated else 'not isolated'} from the candidate"


class Measurement(Record):
    id: str  # Derived from the files, commands and conditions, so the same question is never paid for twice.
    node: str  # The first node that asked.
    purpose: Purpose
    changes: Changes
    kept: dict[str, str] = {}  # `Keep:` files that it started with: path to blob.
    commands: tuple[str, ...]
    seed: int
    split: Split
    grade: Grade
    host: Host
    seconds: float
    exit_code: int | None
    values: dict[str, float] = {}
    error: str | None = None  # Why it is invalid.
    from_file: bool = False  # It reported by results.json, not by printing.
    items: str | None = None  # Blob: a JSON list of the primary metric for each test item.
    output: str  # Blob: what may be shown to a model or published.
    withheld_output: str | None = None  # Blob: output of a step that saw hidden files. For the user's eyes alone.
    rewritten: tuple[str, ...] = ()  # Provided data that `Run:` replaced for the scoring step.
    produced: dict[str, str] = {}  # `Keep:` files as it left them.

    @property
    def valid(self) -> bool:
        return self.error is None


class Estimate(Record):
    """The mean of one named quantity over repeats, with its 95% interval where there is noise."""

    name: str
    mean: float
    interval: Interval | None
    n: int


class Contrast(Record):
    """`first` minus `second`, paired by seed. The intervals of a study's contrasts hold jointly at 95%."""

    first: str
    second: str
    difference: float
    interval: Interval | None
    n: int


class Confirmation(Record):
    verdict: Verdict
    # paired: fresh seeds. items: paired over held-out test items. held_out: one score each on held-out data.
    # exact: no noise. repeats: one candidate alone (a study, or no baseline). none: nothing could be concluded.
    basis: Literal["paired", "items", "held_out", "exact", "repeats", "none"]
    reason: str  # One sentence for the reader, with no measured number in it.
    metric: str
    node: str | None  # The candidate that was tested.
    baseline_node: str | None
    n: int = 0
    difference: float | None = None  # Candidate minus baseline, in the metric's unit.
    interval: Interval | None = None
    candidate: Estimate | None = None
    baseline: Estimate | None = None
    # Measurement ids, in matching order where they are pairs.
    candidate_measurements: tuple[str, ...] = ()
    baseline_measurements: tuple[str, ...] = ()
    conditions: tuple[Estimate, ...] = ()
    contrasts: tuple[Contrast, ...] = ()
    searched_nodes: int = 0  # How many nodes had finished.
