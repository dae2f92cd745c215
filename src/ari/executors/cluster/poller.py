"""One poll for all of a run's jobs: a look at the folder of exit records, and now and then one status command."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ari.executors.cluster.scheduler import Entry, Scheduler
from ari.text import one_line

_LONGEST_INTERVAL = 30  # In poll intervals. Slurm shows an ended job for 300 s by default.


@dataclass(eq=False)
class Watch:
    name: str
    id: str | None
    ours: bool  # This process got the id. One from before a resume may be another job's by now.
    entry: Entry | None = None  # As last listed.
    misses: int = 0  # Listings in a row without it.
    news: asyncio.Event = field(default_factory=asyncio.Event)


class Poller:
    def __init__(self, scheduler: Scheduler, records: Path, interval: float, notify: Callable[[str], None]) -> None:
        self._scheduler = scheduler
        self._records = records
        self._interval = interval
        self._notify = notify
        self._watches: set[Watch] = set()
        self._tasks: list[asyncio.Task[None]] = []
        self._changed = self._listed = time.monotonic()
        self._warned = False

    @contextlib.contextmanager
    def watching(self, watch: Watch) -> Iterator[Watch]:
        self._watches.add(watch)
        self.hurry()
        if not self._tasks:
            self._tasks = [asyncio.create_task(self._look_for_records()), asyncio.create_task(self._list_jobs())]
        try:
            yield watch
        finally:
            self._watches.discard(watch)
            while self._tasks and not self._watches:
                self._tasks.pop().cancel()

    def hurry(self) -> None:
        """Both polls slow down while nothing happens."""
        self._changed = time.monotonic()

    def _quiet(self) -> float:
        return time.monotonic() - self._changed

    async def _look_for_records(self) -> None:
        seen: set[str] = set()
        while True:
            # Listing the folder also makes NFS forget that a name was missing.
            with contextlib.suppress(OSError):
                present = await asyncio.to_thread(lambda: {file.name for file in self._records.iterdir()})
                if present - seen:
                    self.hurry()
                seen = present
            for watch in self._watches:
                if watch.name in seen or watch.misses or (watch.entry and watch.entry.state != "active"):
                    watch.news.set()
            await asyncio.sleep(min(max(self._quiet() / 20, 0.05), self._interval))

    async def _list_jobs(self) -> None:
        while True:
            due = min(max(self._quiet() / 4, self._interval), _LONGEST_INTERVAL * self._interval)
            if (early := self._listed + due - time.monotonic()) > 0:
                await asyncio.sleep(min(early, self._interval))
                continue
            asked = list(self._watches)  # A job submitted from now on may be missing from this answer.
            ids = [watch.id for watch in asked if watch.id]
            try:
                listing = await self._scheduler.listing(ids if len(ids) == len(asked) else None)
            finally:
                self._listed = time.monotonic()
            if not isinstance(listing, str):
                self._update(asked, listing)
            elif listing and not self._warned:
                self._warned = True
                self._notify(f"{self._scheduler.programs[1]} failed, and will be tried again: {one_line(listing, 200)}")

    def _update(self, watches: list[Watch], listing: list[Entry]) -> None:
        by_name = {entry.name: entry for entry in listing}
        by_number = {entry.id.partition(".")[0]: entry for entry in listing}
        for watch in watches:
            entry = by_name.get(watch.name)
            if entry is None and watch.ours and watch.id:  # Some sites rename jobs.
                entry = by_number.get(watch.id.partition(".")[0])
            watch.misses = 0 if entry else watch.misses + 1
            if entry:
                watch.entry, watch.id, watch.ours = entry, entry.id, True
            watch.news.set()
