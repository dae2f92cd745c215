"""What the harness measured, and what it concluded from measuring again."""

from collections.abc import Sequence
from typing import Literal

from ari.protocol.plan import Author
from ari.protocol.report.reader import Pin
from ari.protocol.rows import LAST, as_number
from ari.records import Record

Split = Literal["search", "confirm"]
Purpose = Literal["search", "validation", "control", "warmup", "pilot", "confirmation", "experiment"]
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
    instruction_sets: tuple[str, ...] = ()
    caches: tuple[str, ...] = ()
    own_imports: tuple[str, ...] = ()  # The project's folders that this Python imports from, as after `pip install -e`.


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


class Rows(Record):
    """A measurement's observations, where they are more than a few named values."""

    blob: str  # Parquet: the columns that label a value, then `metric`, `value` and perhaps `unit`.
    count: int
    factors: dict[str, int]  # Each with its number of levels. Any other label tells repeats apart.
    step: str | None = None
    cells: int = 0  # A curve is one.
    scored: tuple[str, ...] = ()  # The names in `values` that are means over its cells.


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
    load: float | None = None  # Of a timing: the share of its cores that other work took meanwhile.
    values: dict[str, float] = {}
    rows: Rows | None = None
    error: str | None = None  # Why it is invalid.
    from_file: bool = False  # It reported by results.json, not by printing.
    pins: dict[str, Pin] = {}  # Where the baseline's values stood. Every candidate's are read there.
    quote: str = ""  # The line that gave the baseline's score. For the user's eyes alone.
    items: str | None = None  # Blob: a JSON list of the primary metric for each test item.
    output: str  # Blob: what may be shown to a model or published.
    withheld_output: str | None = None  # Blob: output of a step that saw hidden files. For the user's eyes alone.
    rewritten: tuple[str, ...] = ()  # Provided files that the baseline's commands wrote anew.
    produced: dict[str, str] = {}  # `Keep:` files as it left them.
    artifacts: dict[str, str] = {}  # `Artifacts:` files that its steps wrote: path to blob.
    withheld_artifacts: dict[str, str] = {}  # Those of a step that saw hidden files.

    @property
    def valid(self) -> bool:
        return self.error is None


def level_name(factor: str, level: str) -> str:
    """A number alone would not say what it is."""
    return level if as_number(level) is None and level not in ("true", "false") else f"{factor} = {level}"


class Cell(Record):
    """What one number is of: a metric, at one level of each factor that it was reported by."""

    metric: str
    levels: dict[str, str] = {}

    def level(self, factor: str) -> str | None:
        """The metric is a factor too, for an evaluator that reports each condition under a name of its own."""
        return self.metric if factor == "metric" else self.levels.get(factor)

    @property
    def ends_a_curve(self) -> bool:
        return LAST in self.levels.values()

    def name(self, leading: str = "", *, with_end: bool = False) -> str:
        """Such as `tiled, banded, k = 32`. `with_end` adds `last epoch` to the end of a curve."""
        factors = sorted(
            (name for name, level in self.levels.items() if level != LAST), key=lambda name: name != leading
        )
        parts = [level_name(name, self.levels[name]) for name in factors]
        end = [f"last {name}" for name, level in self.levels.items() if with_end and level == LAST]
        return ", ".join([self.metric, *parts, *end] if leading == "metric" or not parts else [*parts, *end])


def cell_names(cells: Sequence[Cell], leading: str) -> list[str]:
    """A curve's end is named as such only where the metric has a plain value of the same name too."""
    plain = {(cell.metric, cell.name(leading)) for cell in cells if not cell.ends_a_curve}
    return [cell.name(leading, with_end=(cell.metric, cell.name(leading)) in plain) for cell in cells]


class Estimate(Record):
    """The mean of one quantity over repeats, with its 95% interval where there is noise."""

    name: str
    mean: float
    interval: Interval | None
    n: int
    cell: Cell | None = None
    unit: str = ""
    series: tuple[int, ...] = ()  # Which of its findings' series it comes from.


class Contrast(Record):
    """`first` minus `second`. The intervals of the contrasts that were declared together hold jointly at 95%."""

    first: str
    second: str
    difference: float
    interval: Interval | None
    n: int
    cells: tuple[Cell, Cell]
    paired: bool = True  # By seed. Otherwise the interval is Welch's.
    series: tuple[int, ...] = ()  # That of each side, unless a side is a mean over several.


class Design(Record):
    """How a table of observations was read."""

    compared: str = ""  # The factor between whose levels the contrasts are: `arm`, `metric` or one of the table's.
    step: str | None = None  # The factor along which curves run.
    axes: dict[str, str] = {}  # For each metric that is plotted, the step or the swept setting.
    averaged: dict[str, tuple[str, ...]] = {}  # For each metric, the factors with too many levels to be listed.
    unshared: bool = False  # Those means leave out levels that only some of the compared sides have.
    uneven: bool = False  # The curves end at different steps.
    unlisted: int = 0  # Cells that have no estimate among the conditions, for want of room.
    incomplete: int = 0  # Cells that have none because a repeat gave no finite value.

    def is_plotted(self, cell: Cell) -> bool:
        """Whether it is a point on its metric's axis."""
        return as_number(cell.levels.get(self.axes.get(cell.metric, ""))) is not None


class Series(Record):
    """The repeats of one arm, in the order of their seeds."""

    arm: str
    node: str
    levels: dict[str, str] = {}  # Of the parameters that were set.
    measurements: tuple[str, ...] = ()


class Findings(Record):
    """What one table of observations shows."""

    design: Design = Design()
    conditions: tuple[Estimate, ...] = ()
    contrasts: tuple[Contrast, ...] = ()
    series: tuple[Series, ...] = ()

    @property
    def main_conditions(self) -> list[Estimate]:
        """Those that the contrasts are between; with no contrasts, those that are no points of a plot."""
        sides = [cell for contrast in self.contrasts for cell in contrast.cells]
        cells = ((one, one.cell) for one in self.conditions if one.cell)
        if self.design.compared == "metric" or not sides:
            return [one for one, cell in cells if not self.design.is_plotted(cell)]
        return [one for one, cell in cells if cell in sides]


class Confirmation(Record):
    verdict: Verdict
    # paired: fresh seeds. items: paired over held-out test items. held_out: one score each, so no interval.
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
    design: Design = Design()
    conditions: tuple[Estimate, ...] = ()
    contrasts: tuple[Contrast, ...] = ()
    series: tuple[Series, ...] = ()
    searched_nodes: int = 0  # How many candidates had finished.
    tests: int = 0  # How many tests of a finalist the run has made, this one included.
    confidence: float = 0.95  # Of `interval`. It rises with each test, so that all together err in under 5% of runs.
    margin: float | None = None  # The smallest difference that counts, if the goal gives one.
    unseen_rate: float | None = None  # The share of seeds on which the candidate may fail and yet have shown none.
    audit: Literal["clean", "missing"] | None = None  # Whether a model read the candidate's code for tampering.
    load: float | None = None  # The mean of its measurements'.
    spoiled: bool = False  # By load or drift.
    before_experiments: bool = False  # An ARI that planned none gave it, and its paper keeps the facts of that time.

    @property
    def findings(self) -> Findings:
        return Findings(design=self.design, conditions=self.conditions, contrasts=self.contrasts, series=self.series)
