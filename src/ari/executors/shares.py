"""Shares a machine's cores and GPUs among the jobs that run on it at once."""

import asyncio
import shutil
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext

from ari.executors.hardware import parse_gpus, usable_cores
from ari.executors.process import call, login_variables
from ari.executors.protocol import Job
from ari.executors.site import Share


async def find_gpus() -> dict[str, str]:
    if not shutil.which("nvidia-smi"):
        return {}
    return parse_gpus((await call(["nvidia-smi", "-L"], env=login_variables())).stdout)


class Shares:
    """If the user says how many GPUs a job needs, it waits for a set of its own. If not, it gets the least busy one."""

    def __init__(self, gpus: Sequence[str], *, parallel: int, cores_each: int | None, gpus_each: int | None) -> None:
        self._users = Counter(dict.fromkeys(gpus, 0))
        self._parallel = parallel
        self._cores_each = min(cores_each, usable_cores()) if cores_each else None
        self._gpus_each = min(gpus_each, len(gpus)) if gpus_each is not None else 1
        self._sets = asyncio.Semaphore(len(gpus) // self._gpus_each) if gpus_each and gpus else None
        self._last: dict[str | None, tuple[str, ...]] = {}

    @asynccontextmanager
    async def take(self, job: Job) -> AsyncIterator[Share]:
        cores = self._cores_each or max(usable_cores() // (1 if job.exclusive else self._parallel), 1)
        if all(step.python == "ari" for step in job.steps):
            yield Share(cores)
            return
        async with self._sets or nullcontext():
            familiar = self._last.get(job.owner, ())
            ranked = sorted(self._users, key=lambda gpu: (self._users[gpu], gpu not in familiar))
            gpus = self._last[job.owner] = tuple(sorted(ranked[: self._gpus_each]))
            self._users.update(gpus)
            try:
                yield Share(cores, gpus)
            finally:
                self._users.subtract(gpus)
