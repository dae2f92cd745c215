"""Sends measurements through a scheduler, and runs quick commands here."""

import asyncio
import re
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace

from ari.config.execution import ExecutionSettings
from ari.errors import BadInput, Stopped
from ari.executors.cluster.queue import Queue
from ari.executors.cluster.records import ExitRecord, Order
from ari.executors.cluster.scheduler import Scheduler, State
from ari.executors.hardware import describe_host
from ari.executors.local import LocalExecutor, Setup
from ari.executors.protocol import Job, JobResult, StepResult
from ari.executors.running import Running
from ari.machine import Machine
from ari.protocol.goal import Resources
from ari.protocol.measurement import Environment
from ari.records import fingerprint
from ari.rundir.paths import RunDir

_START_UP_SECONDS = 60


class ClusterExecutor:
    def __init__(
        self,
        scheduler: Scheduler,
        settings: ExecutionSettings,
        setup: Setup,
        run_dir: RunDir,
        machine: Machine,
        notify: Callable[[str], None],
    ) -> None:
        self._scheduler = scheduler
        self._setup = setup
        self._machine = machine
        self._notify = notify
        self._queue = Queue(scheduler, settings, run_dir / "jobs", notify)
        self._order = Order(
            site=setup.site,
            resources=setup.resources,
            executor=scheduler.name,
            home=setup.home,
            folders=setup.folders,
            scratch=run_dir.scratch(""),
        )
        self._usual_seconds = 2 * settings.command_timeout
        self._longest: float | None = None
        self._local: LocalExecutor | None = None
        self._preparing = asyncio.Lock()
        self._running = Running()

    async def start(self) -> Environment:
        await self._started()
        return self._environment

    async def _started(self) -> LocalExecutor:
        async with self._preparing:
            if self._local is None:
                await self._probe()
                # Quick commands get the software that the compute nodes found, and no GPU of the login node's.
                site = replace(self._setup.site, toolchain=self._order.site.toolchain)
                local = LocalExecutor(replace(self._setup, site=site, resources=Resources(gpus=0)), self._machine)
                await local.start()
                self._local = local
            return self._local

    async def _probe(self) -> None:
        """A job like the real ones, so that what the scheduler would refuse is refused before anything is spent."""
        wanted = self._setup.resources
        if missing := [program for program in self._scheduler.programs if not shutil.which(program)]:
            raise BadInput(f"{missing[0]} is not on the PATH. Run ARI on a login node, or use --executor local.")
        for name in (wanted.partition, wanted.account, *wanted.modules):
            if name is not None and not re.fullmatch(r"\w[\w.,@/+:-]*", name):
                raise BadInput(f"{name!r} cannot be the name of a partition, an account or a module. Correct it.")
        self._longest = await self._scheduler.inspect(wanted)
        key = f"probe-{fingerprint(self._order)[:12]}"
        if not self._queue.has(key):
            self._notify(f"Waiting for a probe job to test the compute nodes ({self._scheduler.name}).")
        try:
            state, record = await self._queue.run(key, self._order, self._walltime(self._usual_seconds))
        except Stopped as error:
            raise BadInput(str(error)) from error
        if not (record and record.site and record.environment):
            self._queue.forget(key)
            raise BadInput((record and record.refusal) or f"The probe job ended early ({state}). Check its resources.")
        self._order = self._order.model_copy(update={"site": record.site})
        self._environment: Environment = record.environment

    def _walltime(self, seconds: float) -> float:
        needed = seconds + _START_UP_SECONDS
        return self._setup.resources.walltime or min(needed, self._longest or needed)

    async def install(self, packages: Sequence[str], *, wheels_only: bool) -> Environment:
        # Here, because compute nodes seldom have a network; they see the layer on the shared file system.
        found = await (await self._started()).install(packages, wheels_only=wheels_only)
        self._environment = self._environment.model_copy(update={"packages": found.packages, "modules": found.modules})
        return self._environment

    async def run(self, job: Job) -> JobResult:
        return await self._running.run(job, self._run)

    async def _run(self, job: Job) -> JobResult:
        local = await self._started()
        if not job.queued or any(step.python == "ari" for step in job.steps):
            return await local.run(job)
        asked = time.monotonic()
        order = self._order.model_copy(update={"steps": tuple(job.steps)})
        seconds = self._walltime(sum(step.timeout for step in job.steps))
        # The scheduler keeps other jobs away, but on a one-machine cluster not our own quick commands.
        here = job.exclusive and self._environment.host.name == describe_host().name
        async with self._machine.use(exclusive=True) if here else nullcontext():
            state, record = await self._queue.run(job.key, order, seconds, exclusive=job.exclusive)
        if record and record.refusal:
            self._queue.forget(job.key)
            raise Stopped(record.refusal)
        result = self._result(job, state, record)
        return replace(result, waited=max(time.monotonic() - asked - sum(step.seconds for step in result.steps), 0))

    def _result(self, job: Job, state: State, record: ExitRecord | None) -> JobResult:
        if state == "finished" and record and record.result:
            return record.result
        assert state in ("timeout", "memory", "cancelled")
        # Which step it hit is not known, and none of them may count.
        ended = StepResult(state, None, "", f"[{self._scheduler.name} ended the job: {state}]", 0.0)
        return JobResult(
            [ended] * len(job.steps), self._environment.host.model_copy(update={"name": "", "job_id": None})
        )

    def has(self, key: str) -> bool:
        return self._queue.has(key)

    def forget(self, key: str) -> None:
        self._queue.forget(key)

    async def close(self) -> None:
        await self._running.cancel()
        await self._queue.close()
