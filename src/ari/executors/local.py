"""Runs jobs on this machine."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ari.errors import BadInput
from ari.executors.packages import install_step
from ari.executors.probe import choose_sandbox, examine, host_of, survey
from ari.executors.protocol import Job, JobResult, Step
from ari.executors.runner import run_step, run_steps
from ari.executors.running import Running
from ari.executors.shares import Shares, find_gpus
from ari.executors.site import Share, Site, Toolchain
from ari.executors.toolchain import own_toolchain
from ari.machine import Machine
from ari.protocol.goal import Resources
from ari.protocol.measurement import Environment
from ari.rundir.paths import write_atomically
from ari.text import cut_middle


@dataclass(frozen=True)
class Setup:
    """What the user asked for, before anything is probed."""

    site: Site
    resources: Resources
    folders: tuple[Path, ...]  # The goal's `Environment:`.
    home: Path  # For the run's packages; sandboxes can read it.
    parallel: int = 1


class LocalExecutor:
    def __init__(self, setup: Setup, machine: Machine) -> None:
        self._setup = setup
        self._machine = machine
        self._site = setup.site
        self._host_site: Site | None = None
        self._own_site: Site | None = None
        self._environment: Environment | None = None
        self._gpus: dict[str, str] = {}
        self._preparing = asyncio.Lock()
        self._running = Running()

    async def start(self) -> Environment:
        async with self._preparing:
            if self._environment is None:
                wanted = self._setup.resources
                self._gpus = await find_gpus() if wanted.gpus != 0 else {}
                self._shares = Shares(
                    list(self._gpus), parallel=self._setup.parallel, cores_each=wanted.cpus, gpus_each=wanted.gpus
                )
                self._environment = await self._survey()
            return self._environment

    async def _survey(self) -> Environment:
        if (wanted := self._setup.resources.gpus or 0) > len(self._gpus):
            raise BadInput(
                f"The run needs {wanted} GPU(s) and this machine has {len(self._gpus)} (by `nvidia-smi -L` and "
                "CUDA_VISIBLE_DEVICES). Change GPUs: in the goal, or use a cluster with --executor."
            )
        if self._setup.site.container:  # Plots and TeX need our own libraries, which are not in the user's image.
            bare = replace(self._setup.site, container=None, toolchain=Toolchain())
            self._host_site, _ = await choose_sandbox(bare, self._setup.home)
        self._site, environment = await survey(
            self._setup.site, self._setup.folders, self._setup.home, list(self._gpus)
        )
        return environment.model_copy(
            update={"host": host_of(self._site, gpus=tuple(self._gpus.values())[: wanted or 1])}
        )

    async def install(self, packages: Sequence[str], *, wheels_only: bool) -> Environment:
        await self.start()
        async with self._preparing:
            assert self._environment is not None
            home = self._setup.home
            # A venv names its own place and its Python, so a moved workspace installs again.
            place = f"{home} {self._site.toolchain.python}"
            record = home / "installed.txt"
            lines = record.read_text(encoding="utf-8").splitlines() if record.exists() else []
            done = lines[1:] if lines[:1] == [place] else []
            if missing := [package for package in packages if package not in done]:
                await self._pip_install(missing, wheels_only)
                write_atomically(record, "\n".join([place, *done, *missing]).encode())
            if packages:
                software, _ = await examine(self._site, home)
                self._environment = software.model_copy(update={"host": self._environment.host})
            return self._environment

    async def _pip_install(self, packages: Sequence[str], wheels_only: bool) -> None:
        if (python := self._site.toolchain.python) is None:
            raise BadInput(f"Cannot install {', '.join(packages)}: the image has no Python. Use one that has.")
        step = install_step(python, self._setup.home / "packages", packages, wheels_only=wheels_only)
        # An experiment's memory limit says nothing about what pip needs.
        site = replace(self._site, limits=replace(self._site.limits, memory=None))
        async with self._machine.use():
            result = await run_step(step, site, Share(1))
        if not result.ok:
            raise BadInput(
                f"Cannot install {', '.join(packages)}: pip {result.problem}. Correct Packages: in the goal, or "
                f"name an Environment: that has them.\n{cut_middle(result.output, 1500)}"
            )

    async def run(self, job: Job) -> JobResult:
        return await self._running.run(job, self._run)

    async def _run(self, job: Job) -> JobResult:
        if self._environment is None:
            await self.start()
        if self._own_site is None and any(step.python == "ari" for step in job.steps):
            await self._prepare_own_site()
        asked = time.monotonic()
        async with self._shares.take(job) as share, self._machine.use(exclusive=job.exclusive):
            waited = time.monotonic() - asked
            results = await run_steps(job.steps, self._site_for, share)
        return JobResult(results, host_of(self._site, gpus=tuple(self._gpus[gpu] for gpu in share.gpus)), waited)

    def _site_for(self, step: Step) -> Site:
        return self._own_site if step.python == "ari" and self._own_site else self._site

    async def _prepare_own_site(self) -> None:
        async with self._preparing:
            if self._own_site is None:
                site, toolchain = self._host_site or self._site, await own_toolchain(self._setup.home / "ari")
                self._own_site = replace(site, toolchain=toolchain, limits=replace(site.limits, memory=None))

    def has(self, key: str) -> bool:
        return False  # A local job dies with the process that started it.

    def forget(self, key: str) -> None:
        pass

    async def close(self) -> None:
        await self._running.cancel()
