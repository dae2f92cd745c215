"""Makes the executor that the settings and the goal ask for, and says what this machine can do."""

import asyncio
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ari.config.keys import env_folders
from ari.config.settings import Settings
from ari.errors import BadInput
from ari.executors.cluster.executor import ClusterExecutor
from ari.executors.cluster.lsf import Lsf
from ari.executors.cluster.pbs import Pbs
from ari.executors.cluster.scheduler import Scheduler
from ari.executors.cluster.slurm import Slurm
from ari.executors.local import LocalExecutor, Setup
from ari.executors.probe import REMEDY, survey
from ari.executors.protocol import Executor
from ari.executors.shares import find_gpus
from ari.executors.site import Container, Limits, Site
from ari.machine import Machine
from ari.protocol.goal import Goal, Resources
from ari.rundir.paths import RunDir

_SCHEDULERS: dict[str, type[Scheduler]] = {"slurm": Slurm, "pbs": Pbs, "lsf": Lsf}


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str
    remedy: str = ""


def make_executor(
    settings: Settings, goal: Goal, run_dir: RunDir, machine: Machine, notify: Callable[[str], None]
) -> Executor:
    resources = resources_for(settings, goal)
    folders = tuple(map(Path, goal.environment))
    private = _private_paths(goal, run_dir)
    for folder in folders:
        if folder.resolve() in (path.resolve() for path in private):
            raise BadInput(
                f"Environment: names {folder}, which holds the goal, your runs or your keys, and which experiments "
                "must not see. Name the venv or the folders inside it that they need."
            )
    site = replace(_bare_site(settings, resources), private=private, project=Path(goal.file).parent)
    setup = Setup(site, resources, folders, run_dir.experiments / ".environment", settings.parallel)
    if settings.sandbox == "none" and not settings.container_image:
        notify("With --sandbox none, model-written code can read your keys and hidden files, and change your files.")
    if settings.executor == "local":
        return LocalExecutor(setup, machine)
    timed = settings.model_copy(update={"command_timeout": goal.timeout or settings.command_timeout})
    return ClusterExecutor(_SCHEDULERS[settings.executor](), timed, setup, run_dir, machine, notify)


def resources_for(settings: Settings, goal: Goal) -> Resources:
    """The goal's resources, except where the user's settings name others."""
    given = {name: value for name in Resources.model_fields if (value := getattr(settings, name)) not in (None, ())}
    return goal.resources.model_copy(update=given)


def _bare_site(settings: Settings, resources: Resources) -> Site:
    limits = Limits(
        processes=settings.max_processes,
        disk=int(settings.max_disk_gb * 2**30),
        output=int(settings.max_output_mb * 2**20),
        memory=int(resources.memory_gb * 2**30) if resources.memory_gb else None,
    )
    container = None
    if image := settings.container_image:
        file = Path(image).expanduser()
        image = str(file.resolve()) if file.exists() else image
        container = Container(settings.container_mode, image, settings.container_options)
    return Site(settings.sandbox, limits, container=container)


def _private_paths(goal: Goal, run_dir: RunDir) -> tuple[Path, ...]:
    goal_folder = Path(goal.file).parent
    return (
        goal_folder,
        Path.home(),
        run_dir.path.parent,
        run_dir.experiments.parent,
        *(folder / ".env" for folder in env_folders(run_dir.workspace, goal_folder)),
        *(Path(file.source) for file in goal.files if file.access == "hidden"),
    )


def diagnose() -> list[Check]:
    return asyncio.run(_diagnose())


async def _diagnose() -> list[Check]:
    with tempfile.TemporaryDirectory(prefix="ari-") as folder:
        try:
            site, found = await survey(_bare_site(Settings(), Resources()), (), Path(folder, "environment"))
            checks = [
                Check("sandbox", True, f"{found.host.sandbox} passed its self-test"),
                Check("experiment Python", True, f"{found.python} at {site.toolchain.python}"),
                Check("compilers", True, ", ".join(found.compilers) or "none"),
            ]
        except BadInput as error:
            checks = [Check("sandbox", False, str(error).removesuffix(REMEDY).strip(), REMEDY)]
    schedulers = [name for name, kind in _SCHEDULERS.items() if shutil.which(kind.programs[0])]
    engines = filter(shutil.which, ("apptainer", "singularity", "podman", "docker"))
    return [
        *checks,
        Check("GPUs", True, ", ".join((await find_gpus()).values()) or "none"),
        Check("schedulers", True, ", ".join(schedulers) or "none"),
        Check("container engines", True, ", ".join(engines) or "none"),
    ]
