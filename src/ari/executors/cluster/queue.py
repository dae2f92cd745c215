"""Takes one job through a scheduler: submits it once, waits for its end, and says what became of it."""

import asyncio
import contextlib
import math
import re
import secrets
import time
from collections.abc import Callable
from pathlib import Path

from ari.config.execution import ExecutionSettings
from ari.errors import Stopped
from ari.executors.cluster.canceller import Canceller
from ari.executors.cluster.poller import Poller, Watch
from ari.executors.cluster.records import ExitRecord, JobFiles, Order, Ticket
from ari.executors.cluster.scheduler import Request, Scheduler, State
from ari.executors.cluster.script import job_script
from ari.executors.keeper import remove_folder
from ari.rundir.paths import write_atomically
from ari.text import one_line

_ATTEMPTS = 5
_SUBMIT_PATIENCE = 900.0
_PASSING_TROUBLE = re.compile(
    r"timed out|connect|contact|try again|temporar|busy|MaxSubmit|submit limit|would exceed|threshold|maximum number",
    re.I,
)
_KILLED = (130, 137, 140, 143, 152)  # By a signal that a scheduler sends.

Outcome = tuple[State, ExitRecord | None]


class Queue:
    def __init__(
        self, scheduler: Scheduler, settings: ExecutionSettings, folder: Path, notify: Callable[[str], None]
    ) -> None:
        self._scheduler = scheduler
        self._settings = settings
        self._folder = folder
        self._notify = notify
        self._poller = Poller(scheduler, folder / ".ended", settings.poll_interval, notify)
        self._room = asyncio.Semaphore(settings.max_queued_jobs)
        self._submitting = asyncio.Lock()
        self._notices: set[str] = set()
        self._canceller = Canceller(scheduler, notify)

    def has(self, key: str) -> bool:
        return JobFiles(self._folder / key).read_ticket() is not None

    def forget(self, key: str) -> None:
        files = JobFiles(self._folder / key)
        files.ticket.unlink(missing_ok=True)
        for order in files.folder.glob("ari-*.json"):
            files.exit_record(order.stem).unlink(missing_ok=True)
        remove_folder(files.folder)

    async def run(self, key: str, order: Order, seconds: float, *, exclusive: bool = False) -> Outcome:
        """Raises Stopped if the scheduler or its nodes cannot run the job at all."""
        files = JobFiles(self._folder / key)
        ticket = files.read_ticket()
        if ticket is None:
            self.forget(key)
        async with self._room:
            for attempt in range(ticket.attempt if ticket else 1, _ATTEMPTS + 1):
                fresh = ticket is None
                ticket = ticket or Ticket(
                    name=f"ari-{secrets.token_hex(6)[:11]}", place=str(files.folder), attempt=attempt
                )
                request = Request(ticket.name, order.resources, math.ceil(seconds), exclusive, files.log)
                watch = Watch(ticket.name, ticket.id, ours=fresh)
                try:
                    if fresh or not (ticket.id or await self._was_accepted(files, watch)):
                        self._write(files, ticket, order, request)
                        await self._submit(files, ticket, watch)
                    state, record = await self._wait(files, watch, seconds)
                except asyncio.CancelledError, Stopped:
                    await asyncio.shield(self._withdraw(files, watch))
                    raise
                if state != "lost":
                    return state, record
                self._notify(f"Job {watch.id} was pre-empted or lost its node (try {attempt} of {_ATTEMPTS}).")
                ticket = None
        self.forget(key)
        raise Stopped(f"The cluster lost a job {_ATTEMPTS} times. Resume later, or with another --partition.")

    def _write(self, files: JobFiles, ticket: Ticket, order: Order, request: Request) -> None:
        prefix = self._scheduler.prefix
        extra = [line.removeprefix(prefix).strip() for line in self._settings.directives]
        directives = [f"{prefix} {option}" for option in (*self._scheduler.options(request), *extra)]
        script = job_script(files, ticket.name, directives, order.resources.modules, self._settings.filesystem_delay)
        files.exit_record(ticket.name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(files.order(ticket.name), order.model_dump_json().encode())
        write_atomically(files.folder / "job.sh", script.encode())
        write_atomically(files.ticket, ticket.model_dump_json().encode())

    async def _submit(self, files: JobFiles, ticket: Ticket, watch: Watch) -> None:
        pause, deadline = self._settings.poll_interval, time.monotonic() + _SUBMIT_PATIENCE
        while True:
            async with self._submitting:
                submitting = asyncio.create_task(self._scheduler.submit(files.folder / "job.sh"))
                try:
                    await asyncio.shield(submitting)
                finally:  # Even when cancelled, since the id is needed to take the job back.
                    watch.id, said = await submitting
                    watch.ours = True
            if said and (kind := re.sub(r"\d+", "", said)) not in self._notices:
                self._notices.add(kind)
                self._notify(f"{self._scheduler.programs[0]}: {one_line(said, 300)}")
            if watch.id is None and (time.monotonic() > deadline or not _PASSING_TROUBLE.search(said)):
                raise Stopped(
                    f"{self._scheduler.programs[0]} refused the job: {one_line(said, 400)}. "
                    "Check the partition, account, resources and wall time in the goal and the settings."
                )
            if watch.id or await self._was_accepted(files, watch):
                write_atomically(files.ticket, ticket.model_copy(update={"id": watch.id}).model_dump_json().encode())
                return
            await asyncio.sleep(pause)
            pause = min(2 * pause, 60)

    async def _was_accepted(self, files: JobFiles, watch: Watch) -> bool:
        """For a job whose receipt never came: the scheduler may have taken it all the same."""
        watch.misses = 0
        with self._poller.watching(watch):
            while not (watch.entry or files.started(watch.name).exists()):
                if watch.misses >= 2:
                    return False
                await _news(watch)
        return True

    async def _wait(self, files: JobFiles, watch: Watch, seconds: float) -> Outcome:
        watch.misses = 0
        ended = math.inf
        with self._poller.watching(watch):
            while True:
                record = files.read_exit_record(watch.name)
                if record and not _was_killed(record):
                    await self._wait_for_files(record)
                    return "finished", record
                state = watch.entry.state if watch.entry else "active"
                if state == "stuck":
                    assert watch.entry
                    raise Stopped(
                        f"The job can never start ({watch.entry.detail}). Ask for less, or another partition."
                    )
                if state not in ("active", "finished"):
                    return state, record
                # The scheduler has no more to say, so the record decides, and it may be late.
                ended = min(ended, time.monotonic()) if state == "finished" or watch.misses else math.inf
                if ended < math.inf and (record or time.monotonic() - ended > self._settings.filesystem_delay):
                    return self._judge(files, watch, record, seconds), record
                await _news(watch)

    def _judge(self, files: JobFiles, watch: Watch, record: ExitRecord | None, seconds: float) -> State:
        """What became of a job whose end the scheduler does not explain."""
        if record and record.result:
            return "finished"  # A step was killed, and not by the scheduler.
        if record and record.status in _KILLED:
            return "timeout" if record.seconds >= seconds - 5 else "cancelled"
        if record is None and files.started(watch.name).exists():
            return "lost"
        logs = "".join(log.read_text(errors="replace") for log in sorted(files.folder.glob("*.log")))
        if record is None and not logs and not (watch.entry and watch.entry.detail == "FAILED"):
            return "cancelled"  # While it waited in the queue.
        raise Stopped(
            f"Job {watch.id} could not run ARI on its node. The workspace and ARI's own installation must be on a "
            f"file system that compute nodes share, and the modules must load.\n{logs[-1500:]}".rstrip()
        )

    async def _wait_for_files(self, record: ExitRecord) -> None:
        def arrived() -> bool:
            with contextlib.suppress(PermissionError):
                for folder in {Path(path).parent for path in record.files}:
                    next(folder.iterdir(), None)  # Makes NFS look again.
                return all(Path(path).lstat().st_size == size for path, size in record.files.items())
            return True

        deadline = time.monotonic() + self._settings.filesystem_delay
        while time.monotonic() < deadline:
            with contextlib.suppress(FileNotFoundError):
                if await asyncio.to_thread(arrived):
                    return
            await asyncio.sleep(0.2)

    async def _withdraw(self, files: JobFiles, watch: Watch) -> None:
        """Takes an unfinished job back, so that a resumed run submits it afresh. A finished one is kept for it."""
        record = files.read_exit_record(watch.name)
        if record and not _was_killed(record):
            return
        await self._canceller.cancel(watch.name, watch.id if watch.ours else None)
        self.forget(files.folder.name)

    async def close(self) -> None:
        """Takes back the jobs from before a resume that nothing rejoined."""
        jobs = [(files, files.read_ticket()) for files in map(JobFiles, self._folder.glob("[!.]*"))]
        await asyncio.gather(
            *(self._withdraw(files, Watch(ticket.name, ticket.id, ours=False)) for files, ticket in jobs if ticket)
        )


def _was_killed(record: ExitRecord) -> bool:
    """Whether the scheduler may have had a hand in its end."""
    steps = record.result.steps if record.result else ()
    return bool(record.status) or any(step.exit_code in _KILLED for step in steps)


async def _news(watch: Watch) -> None:
    await watch.news.wait()
    watch.news.clear()
