"""The experiments after the search: each is declared first, and then run on seeds of its own."""

from typing import Literal

from ari.protocol.measurement import Changes, Findings
from ari.protocol.plan import Plan
from ari.records import Record, fingerprint

Kind = Literal["methods", "ablation", "sweep", "instances", "other"]
NO_ROOM = "An experiment has no room for more arms."


class Arm(Record):
    """A named candidate: a node's files, perhaps edited, at one value of each swept parameter."""

    name: str
    node: str
    changes: Changes
    edited: bool = False  # In more than the swept parameters and a program's files.
    levels: dict[str, str] = {}
    description: str = ""  # The model's own words.
    seconds: float = 0.0  # What one measurement took when it was tried out.

    @property
    def label(self) -> str:
        return ", ".join([self.name, *(f"{name} = {level}" for name, level in self.levels.items())])


class Program(Record):
    """A model's way to measure what the run's own commands do not."""

    name: str
    files: dict[str, str] = {}  # Path to blob. They are added to every arm.
    build: str = ""
    run: str = ""  # In place of `Run:`, before the run's own scoring step.
    command: str = ""  # In place of both: then it is the scoring program.
    results: tuple[str, ...] = ()
    timing: bool = False


class Experiment(Record):
    name: str
    question: str
    kind: Kind
    arms: tuple[Arm, ...]
    protocol: Plan  # The run's, with whatever this experiment measures otherwise.
    metrics: tuple[str, ...]  # Those that are analysed.
    only: dict[str, str] = {}  # Rows at other levels of these factors are not analysed.
    averaged: tuple[str, ...] = ()  # Factors that the analysis takes the mean over.
    compared: str = "arm"
    pairs: tuple[tuple[str, str], ...] = ()  # The declared contrasts: levels of `compared`, first minus second.
    program: Program | None = None
    left_out: dict[str, str] = {}  # Arms that failed when they were tried out or found `NO_ROOM`, and why.

    def question_of(self, arm: Arm) -> str:
        """Equal for arms of any experiments that are the same files under the same commands."""
        commands = self.protocol.model_dump(include={"build", "run", "evaluate", "confirm", "vary"})
        return fingerprint([arm.changes, commands])


class Omission(Record):
    """Something that was wanted and is not measured."""

    what: str
    why: str


class Result(Record):
    """What became of one experiment."""

    experiment: Experiment
    findings: Findings | None = None
    seeds: int = 0
    failed: dict[str, str] = {}  # Arms that failed on a fresh seed. A mean without that seed would flatter them.
    load: float | None = None
    spoiled: bool = False  # By load or drift, also when it was repeated. It then has no contrasts.
    allowance: str | None = None  # Set where it did not fit: the limits on time under which it did not.


class Start(Record):
    """What a follow-up question takes over from an earlier run."""

    run: str
    arm: str  # The name of the node whose files it starts from.
    changes: Changes
    replaced: dict[str, str] = {}  # The provided files that `changes` were made from: path to SHA-256.
    unchanged: dict[str, str] = {}  # The rest of its files, for a goal that provides none: path to blob.
    findings: str = ""
    results: tuple[tuple[str, str], ...] = ()  # Lines that give values, each after its metric.
