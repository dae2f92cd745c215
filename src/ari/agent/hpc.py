"""Scheduler jobs and container images, as thin names over the executor: sandboxed, and within the user's resources."""

import os
import shlex
import shutil
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from ari.agent.jobs import cancel, open_jobs, status_of, step_for, submit
from ari.config.section import Duration
from ari.context import RunContext
from ari.errors import ToolError
from ari.executors.containers import FILE_ENGINES
from ari.executors.protocol import Step
from ari.tools.catalog import tool
from ari.tools.tool import Caller, relative_path


def _has_scheduler(run: RunContext) -> bool:
    return run.settings.executor != "local"


def _has_images(run: RunContext) -> bool:
    return run.settings.container_tools


@tool("hpc", usable=_has_scheduler)
async def slurm_submit(
    caller: Caller, script: str, work_dir: str = ".", walltime: Duration | None = None, wait: bool = True
) -> dict[str, Any]:
    """Run a shell script on a compute node, in your folder, with the user's resources (#SBATCH lines are ignored).

    Waiting costs you nothing. With wait=false, ask job_status later.
    """
    return await submit(caller, step_for(caller, script, work_dir, walltime), wait=wait)


@tool("hpc", usable=_has_scheduler)
async def job_status(caller: Caller, job_id: str, wait: bool = True) -> dict[str, Any]:
    """Wait for one of your jobs, and give its outcome and output."""
    return await status_of(caller, job_id, wait)


@tool("hpc", usable=_has_scheduler)
async def job_cancel(caller: Caller, job_id: str) -> dict[str, Any]:
    """End one of your jobs."""
    await cancel(caller, job_id)
    return await status_of(caller, job_id, wait=False)


async def _make_image(caller: Caller, output_path: str, source: str, before: str = "") -> dict[str, Any]:
    """The engine itself runs in the sandbox, since a definition can run commands and copy files on the host."""
    engine = next(filter(None, map(shutil.which, FILE_ENGINES)), None)
    if engine is None:
        raise ToolError("Neither Apptainer nor Singularity is installed here.")
    program = Path(engine).resolve()
    parts = [program.parents[1] / name for name in ("bin", "lib", "libexec", "etc/apptainer", "etc/singularity")]
    output = shlex.quote("./" + relative_path(caller, output_path))
    command = f"{before}PATH=$PATH:{shlex.quote(str(program.parent))} {program.name} build --force {output} {source}"
    readable = [*parts, program.parents[1] / "var" / program.name, Path("/etc", program.name), Path("/etc/resolv.conf")]
    step = Step(command, caller.folder, caller.run.timeout, readable, network=caller.run.state.goal.network)
    return await submit(caller, step, queued=False)


@tool("hpc", usable=_has_images)
async def singularity_pull(
    caller: Caller, source: Annotated[str, Field(pattern=r"^(docker|library|oras)://\S+$")], output_path: str
) -> dict[str, Any]:
    """Fetch an image, such as docker://python:3.12, into a .sif file in your folder."""
    if not caller.run.state.goal.network:
        raise ToolError("This goal allows no network, so no image can be fetched.")
    return await _make_image(caller, output_path, shlex.quote(source))


@tool("hpc", usable=_has_images)
async def singularity_build(caller: Caller, definition_file: str, output_path: str) -> dict[str, Any]:
    """Build a .sif image from a definition file or a root folder in your folder."""
    return await _make_image(caller, output_path, shlex.quote("./" + relative_path(caller, definition_file)))


@tool("hpc", usable=_has_images)
async def singularity_build_fakeroot(caller: Caller, definition_content: str, output_path: str) -> dict[str, Any]:
    """Build a .sif image from the text of a definition, with no root."""
    write = f'printf %s {shlex.quote(definition_content)} >"$TMPDIR/image.def" && '
    return await _make_image(caller, output_path, '"$TMPDIR/image.def"', write)


def _image(caller: Caller, image_path: str) -> Path:
    """The engine opens it outside any sandbox, so it must be the caller's own file or one that the user provided."""
    image = Path(os.path.realpath(caller.folder / relative_path(caller, image_path)))
    hidden = [file.source for file in caller.run.state.inputs.values() if file.access == "hidden"]
    if (
        not (image.is_file() and any(map(image.is_relative_to, (caller.folder, *caller.readable))))
        or str(image) in hidden
    ):
        raise ToolError(f"There is no image file {image_path}. Make one with singularity_build or singularity_pull.")
    if open_jobs(caller):
        raise ToolError("Another job of yours could change the image meanwhile. Wait for it with job_status.")
    return image


@tool("hpc", usable=_has_images)
async def singularity_run(
    caller: Caller, image_path: str, command: str, work_dir: str = ".", walltime: Duration | None = None
) -> dict[str, Any]:
    """Run a shell command in a .sif image, in your folder."""
    return await submit(caller, step_for(caller, command, work_dir, walltime, _image(caller, image_path)))


@tool("hpc", usable=_has_images)
async def singularity_run_gpu(
    caller: Caller, image_path: str, command: str, work_dir: str = ".", walltime: Duration | None = None
) -> dict[str, Any]:
    """Run a shell command in a .sif image, with the GPUs that the user granted."""
    environment = caller.run.state.environment
    if not (environment and environment.host.gpus):
        raise ToolError("This run has no GPU. Use singularity_run.")
    return await submit(caller, step_for(caller, command, work_dir, walltime, _image(caller, image_path)))
