"""What every executor does. One conformance suite holds them to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from ari.protocol.measurement import Environment, Host

Ending = Literal["exited", "timeout", "memory", "processes", "disk", "output", "cancelled", "skipped"]


@dataclass(frozen=True)
class Handover:
    """Copies into a step's folder the regular files that the step before it created or changed in its own.

    Links and special files never pass, nothing is written through a link, and the copy lies outside any sandbox.
    """

    skip: str  # A regular expression; a relative POSIX path that it matches (`re.search`) stays behind.


@dataclass(frozen=True)
class Step:
    """One shell command in a sandbox of its own. Nothing that it starts outlives it."""

    command: str
    folder: Path  # Its working directory, and the only place outside a private /tmp where it can write.
    timeout: float
    readable: Sequence[Path] = ()  # Seen read-only, at their own paths. May lie inside `folder`, where a sandbox can.
    env: Mapping[str, str] = field(default_factory=dict)  # Added to a clean environment.
    network: bool = False
    python: Literal["experiment", "ari"] = "experiment"  # `ari`: our own interpreter and libraries, for plots and TeX.
    handover: Handover | None = None
    needs_previous: bool = False  # It is skipped unless the step before it exited with 0.
    image: Path | None = None  # An Apptainer image to run in, in place of the run's sandbox and software.
    home_links: Mapping[str, str] = field(default_factory=dict)  # From a path in its HOME to one in `folder`.
    stdout_file: Path | None = None  # Gets all that it prints; its result has only the start and the end.


@dataclass(frozen=True)
class Job:
    """Steps that run one after another on one host."""

    key: str  # Stable across resumes, and safe as a file name.
    steps: Sequence[Step]
    queued: bool = False  # A measurement: it goes through the scheduler, if any. Otherwise it runs here, at once.
    exclusive: bool = False  # Nothing else of ours runs on its machine meanwhile.
    owner: str | None = None  # The node that it works for; a node keeps its share of cores and GPUs while it runs.


@dataclass(frozen=True)
class StepResult:
    ending: Ending
    exit_code: int | None  # None unless it exited by itself.
    stdout: str  # Each stream is cut in the middle when long; bytes that are not text are replaced.
    stderr: str
    seconds: float
    load: float = 0.0  # The share of the machine that other work took meanwhile; meant for exclusive jobs.

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    @property
    def output(self) -> str:
        return "\n".join(stream.rstrip("\n") for stream in (self.stdout, self.stderr) if stream)

    @property
    def problem(self) -> str | None:
        """How it failed, to follow "The command"."""
        if self.ending == "exited":
            return None if self.ok else f"exited with status {self.exit_code}"
        return _PROBLEMS[self.ending]


_PROBLEMS = {
    "timeout": "timed out",
    "memory": "ran out of memory",
    "processes": "started too many processes",
    "disk": "wrote too much to disk",
    "output": "printed too much (see the setting max_output_mb)",
    "cancelled": "was cancelled from outside",
    "skipped": "did not run",
}


@dataclass(frozen=True)
class JobResult:
    steps: Sequence[StepResult]  # One for each step.
    host: Host
    waited: float = 0.0  # Seconds in a queue or behind an exclusive job.


class Executor(Protocol):
    async def start(self) -> Environment:
        """Check the resources and test the sandbox where jobs will run. Raises BadInput if nothing safe works."""
        ...

    async def install(self, packages: Sequence[str], *, wheels_only: bool) -> Environment:
        """Add packages to the run's own layer, once. Raises BadInput, with the installer's reason, if that fails."""
        ...

    async def run(self, job: Job) -> JobResult:
        """A crash or time-out is a result; only a broken executor raises. Cancelling the call ends the job."""
        ...

    def has(self, key: str) -> bool:
        """Whether a job of this key was submitted before a resume and `run` will rejoin it; leave its folders alone."""
        ...

    def forget(self, key: str) -> None:
        """Drop what is kept about a finished job, once its result is in the journal."""
        ...

    async def close(self) -> None:
        """End every job of ours that is left, and no other."""
        ...
