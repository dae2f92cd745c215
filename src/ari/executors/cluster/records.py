"""The files through which ARI and its jobs speak. They lie in the run folder, which no sandbox sees."""

from dataclasses import dataclass
from pathlib import Path

from ari.executors.protocol import JobResult, Step
from ari.executors.site import Site
from ari.protocol.goal import Resources
from ari.protocol.measurement import Environment
from ari.records import Record


class Order(Record):
    """What a job is to do. With no steps it is the probe, which settles the site."""

    site: Site
    resources: Resources
    executor: str
    home: Path
    folders: tuple[Path, ...] = ()
    steps: tuple[Step, ...] = ()
    scratch: Path | None = None  # Folders in here are the job's alone, and are put back as they were for a second try.


class Ticket(Record):
    """Written before a job is submitted, so that a run killed at any moment can find it again by name."""

    name: str
    place: str  # A copy of the workspace has no claim to the original's jobs.
    attempt: int = 1
    id: str | None = None


class ExitRecord(Record):
    status: int = 0  # Not 0: the worker was killed or could not start, and the job script wrote this in its place.
    seconds: float = 0.0
    result: JobResult | None = None
    files: dict[str, int] = {}  # Sizes of what the steps left, by which to tell that it has reached us.
    site: Site | None = None
    environment: Environment | None = None
    refusal: str | None = None


@dataclass(frozen=True)
class JobFiles:
    folder: Path

    @property
    def ticket(self) -> Path:
        return self.folder / "ticket.json"

    @property
    def log(self) -> Path:
        return self.folder / "job.log"

    def order(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def started(self, name: str) -> Path:
        return self.folder / f"{name}.started"

    def exit_record(self, name: str) -> Path:
        """All in one folder, so that one look serves every job."""
        return self.folder.parent / ".ended" / name

    def read_ticket(self) -> Ticket | None:
        ticket = Ticket.model_validate_json(self.ticket.read_bytes()) if self.ticket.exists() else None
        return ticket if ticket and ticket.place == str(self.folder) else None

    def read_exit_record(self, name: str) -> ExitRecord | None:
        try:
            return ExitRecord.model_validate_json(self.exit_record(name).read_bytes())
        except OSError, ValueError:  # A shared file system may show the name before the contents.
            return None
