"""What differs between schedulers: how a job is described, submitted, listed and cancelled."""

import re
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from ari.executors.process import call, login_variables
from ari.protocol.goal import Resources

# finished: ended, for no reason that is given. lost: pre-empted, or its node failed. stuck: it can never start.
State = Literal["active", "finished", "timeout", "memory", "cancelled", "lost", "stuck"]
Reply = subprocess.CompletedProcess[str]


class Entry(NamedTuple):
    id: str
    name: str
    state: State
    detail: str = ""


@dataclass(frozen=True)
class Request:
    name: str
    resources: Resources
    seconds: int
    exclusive: bool
    log: Path


class Scheduler(ABC):
    name: ClassVar[str]
    prefix: ClassVar[str]  # Of a directive in the job script.
    programs: ClassVar[tuple[str, str, str]]  # To submit, to list and to cancel.
    variables: ClassVar[tuple[str, ...]]  # Prefixes of the variables that its programs need.
    receipt: ClassVar[str]  # Finds the job's id in what submitting prints.

    @abstractmethod
    def options(self, request: Request) -> list[str]: ...

    @abstractmethod
    async def listing(self, ids: Sequence[str] | None) -> list[Entry] | str:
        """These jobs, or with None all of the user's, by one command; or why the scheduler could not say."""

    async def inspect(self, resources: Resources) -> float | None:
        """Learns what is needed before the first job, and gives the longest wall time allowed, if it can be known."""
        return None

    def submit_command(self, script: Path) -> list[str]:
        return [self.programs[0], str(script)]

    async def submit(self, script: Path) -> tuple[str | None, str]:
        """The job's id, if there is one, and all else that the scheduler said."""
        reply = await self.ask(self.submit_command(script), cwd=script.parent)
        found = None if reply.returncode else re.search(self.receipt, reply.stdout, re.M)
        return (found[1], reply.stderr.strip()) if found else (None, f"{reply.stderr}\n{reply.stdout}".strip())

    async def cancel(self, ids: Sequence[str]) -> str | None:
        """Gives the reason if jobs may still be running."""
        # To bkill, 0 means every job of the user's.
        if not (plain := [job for job in ids if re.match(r"[1-9]", job)]):
            return None
        reply = await self.ask([self.programs[2], *plain])
        over = re.search(r"finished|no matching job|unknown job|invalid (job|state)", reply.stderr + reply.stdout, re.I)
        return reply.stderr.strip() if reply.returncode and not over else None

    async def ask(self, argv: Sequence[str], cwd: Path | str = "/") -> Reply:
        # sbatch and bsub hand their whole environment to the job.
        return await call(argv, env=login_variables(*self.variables), timeout=120, cwd=cwd)


def clock_time(seconds: int) -> str:
    return f"{seconds // 3600:02d}:{seconds // 60 % 60:02d}:{seconds % 60:02d}"


def megabytes(resources: Resources) -> int:
    return max(round((resources.memory_gb or 0) * 1024), 1)
