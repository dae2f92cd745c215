"""Cancels jobs in batches: on Ctrl-C all of them come here at once, and one command does for them."""

import asyncio
from collections.abc import Callable

from ari.executors.cluster.scheduler import Scheduler
from ari.text import one_line


class Canceller:
    def __init__(self, scheduler: Scheduler, notify: Callable[[str], None]) -> None:
        self._scheduler = scheduler
        self._notify = notify
        self._batch: dict[str, str | None] = {}
        self._turn = asyncio.Lock()

    async def cancel(self, name: str, job_id: str | None) -> None:
        """Without an id that is surely its own, the job is looked for by name."""
        self._batch[name] = job_id
        async with self._turn:
            if name in self._batch:
                await asyncio.sleep(0.02)
                batch, self._batch = self._batch, {}
                if problem := await self._cancel_all(batch):
                    self._notify(f"Could not cancel {', '.join(batch)}: {one_line(problem, 200)}. Do it by hand.")

    async def _cancel_all(self, batch: dict[str, str | None]) -> str | None:
        ids = [job_id for job_id in batch.values() if job_id]
        listing = await self._scheduler.listing(None) if len(ids) < len(batch) else []
        if isinstance(listing, str):
            return await self._scheduler.cancel(ids) or listing
        unknown = {name for name, job_id in batch.items() if not job_id}
        ids += [entry.id for entry in listing if entry.name in unknown and entry.state in ("active", "stuck")]
        return await self._scheduler.cancel(ids)
