"""A goal as the user stated it. `None` means that the user left it open."""

from typing import Literal

from ari.records import Record

Direction = Literal["minimize", "maximize"]
Access = Literal["editable", "protected", "hidden"]


class Metric(Record):
    name: str
    direction: Direction | None = None
    unit: str = ""
    label: str = ""  # What the scoring step calls it, if that is not its name.
    held_back: bool = False  # Masked in the search. Its name may hold a `*`.
    geometric: bool = False  # Its cells are averaged by their geometric mean.
    # Bounds make a metric a constraint: a measurement outside them is invalid.
    at_least: float | None = None
    at_most: float | None = None

    @property
    def is_bounded(self) -> bool:
        return (self.at_least, self.at_most) != (None, None)


class Margin(Record):
    """The smallest difference in the primary metric that matters."""

    amount: float
    unit: str = ""  # As the goal writes it.
    relative: bool = False  # Then `amount` is a share of the baseline's value.


class ProvidedFile(Record):
    path: str  # Relative and POSIX: where it lies in a node's folder.
    source: str  # Absolute: where it lay when the run began.
    access: Access = "editable"
    # Linked and never copied (read-only entries, large files). Only a shared entry can be a folder.
    shared: bool = False
    held_out: bool = False  # Hidden, and only the confirmation's scoring step gets it.


class Resources(Record):
    """What one job asks a scheduler for."""

    partition: str | None = None
    account: str | None = None
    cpus: int | None = None
    gpus: int | None = None
    memory_gb: float | None = None
    hosts: int | None = None
    walltime: float | None = None
    modules: tuple[str, ...] = ()


class Goal(Record):
    text: str  # The whole file, with LF line ends.
    title: str
    file: str  # Absolute.
    metrics: tuple[Metric, ...] = ()  # The first is primary.
    build: str | None = None
    run: str | None = None
    evaluate: str | None = None
    confirm: str | None = None
    results: tuple[str, ...] = ()  # Globs: the files in which the scoring step reports.
    patterns: tuple[str, ...] = ()  # Regular expressions whose named groups are metrics.
    vary: dict[str, tuple[str, ...]] = {}  # The factors that the harness runs through, with their levels.
    exclusive: bool | None = None
    study: bool | None = None
    exact: bool | None = None  # Yes: the score is the thing itself. No: it stands for data that nobody has seen.
    target: float | None = None
    environment: tuple[str, ...] = ()  # Absolute folders; a venv or conda environment among them supplies Python.
    packages: tuple[str, ...] = ()
    network: bool = False
    timeout: float | None = None
    keep: tuple[str, ...] = ()  # Globs; a folder's name keeps all that is in it.
    artifacts: tuple[str, ...] = ()  # Globs, like `keep`.
    factors: tuple[str, ...] = ()  # The columns of reported rows that say what was measured.
    step: str | None = None  # The one of them along which curves run.
    seeds: int | None = None
    margin: Margin | None = None
    resources: Resources = Resources()
    files: tuple[ProvidedFile, ...] = ()
    listed: bool = False  # It has a list of its files.
    closed: bool = False  # Its text is not what it was made from, so the set-up cannot add files or commands to it.
    places: dict[str, str] = {}  # Where code may expect what comes from elsewhere, such as `../data`, and its path.
    folders: tuple[str, ...] = ()  # Those of the project that a step finds empty, such as its place for outputs.
    tools: dict[str, str] = {}  # Environments that lie in the project: path to absolute folder.
    absent: tuple[str, ...] = ()  # Data files that the prose names and that no node gets.
    references: tuple[str, ...] = ()  # BibTeX entries, DOIs, arXiv ids, or absolute paths of .bib and .pdf files.
    notes: tuple[str, ...] = ()  # What the reader assumed or noticed, for the user to see.
