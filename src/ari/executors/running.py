"""The jobs that an executor has under way."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any

from ari.executors.protocol import Job, JobResult, Step


class Running:
    def __init__(self) -> None:
        self._jobs: dict[asyncio.Task[JobResult], Job] = {}

    async def run(self, job: Job, work: Callable[[Job], Coroutine[Any, Any, JobResult]]) -> JobResult:
        task = asyncio.create_task(work(replace(job, steps=[self._safe_beside_others(step) for step in job.steps])))
        self._jobs[task] = job
        task.add_done_callback(self._jobs.pop)
        return await task

    async def cancel(self) -> None:
        for task in self._jobs:
            if not task.cancelling():  # A second cancellation would cut its clearing up short.
                task.cancel()
        await asyncio.gather(*self._jobs, return_exceptions=True)

    def _safe_beside_others(self, step: Step) -> Step:
        """Another job in the folder could put a link in a protected file's place between our check and the mount."""
        if all(other.folder != step.folder for job in self._jobs.values() for other in job.steps):
            return step
        return replace(step, readable=[path for path in step.readable if not path.is_relative_to(step.folder)])
