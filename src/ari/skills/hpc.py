"""Scheduler jobs and container images, as thin names over the executor: sandboxed, and within the user's resources."""

import asyncio
import os
import re
import secrets
import shlex
import shutil
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from ari.agent.coding import relative_path
from ari.agent.tool import Caller, Tool
from ari.config.section import Duration
from ari.context import RunContext
from ari.errors import ToolError
from ari.evidence.measuring import SEARCH_SEED
from ari.executors.containers import FILE_ENGINES
from ari.executors.protocol import Job, Step, StepResult
from ari.records import Record
from ari.text import cut_middle

_MAX_OPEN_JOBS = 4  # For one node.
_MAX_OUTPUT = 8000
_waiting: dict[Path, asyncio.Task[None]] = {}


class _Submission(Record):
    """Kept on disk, so that a resumed node can still ask about its job."""

    node: str | None
    step: Step
    queued: bool = True
    result: StepResult | None = None


def _file(run: RunContext, job_id: str) -> Path:
    return run.dir / f"node_jobs/{job_id}.json"


def _save(run: RunContext, job_id: str, submission: _Submission) -> None:
    run.dir.write_json(f"node_jobs/{job_id}.json", submission)


def _load(caller: Caller, job_id: str) -> _Submission:
    file = _file(caller.run, job_id)
    if re.fullmatch(r"job-[0-9a-f]+", job_id) and file.exists():
        submission = _Submission.model_validate_json(file.read_bytes())
        if submission.node == caller.node:
            return submission
    raise ToolError(f"You have no job {job_id!r}. Use an id that slurm_submit gave you.")


def _follow(run: RunContext, job_id: str, submission: _Submission) -> asyncio.Task[None]:
    async def finish() -> None:
        job = Job(job_id, [submission.step], queued=submission.queued, owner=submission.node)
        result = await run.executor.run(job)
        _save(run, job_id, submission.model_copy(update={"result": result.steps[0]}))
        run.executor.forget(job_id)

    file = _file(run, job_id)
    if file not in _waiting:
        _waiting[file] = asyncio.create_task(finish(), name=str(submission.step.folder))
        _waiting[file].add_done_callback(lambda _: _waiting.pop(file))
    return _waiting[file]


async def _submit(caller: Caller, step: Step, *, wait: bool = True, queued: bool = True) -> dict[str, Any]:
    if sum(task.get_name() == str(caller.folder) for task in _waiting.values()) >= _MAX_OPEN_JOBS:
        raise ToolError(f"You have {_MAX_OPEN_JOBS} jobs under way. Wait with job_status, or use job_cancel.")
    job_id = f"job-{secrets.token_hex(4)}"
    _save(caller.run, job_id, _Submission(node=caller.node, step=step, queued=queued))
    return await _status(caller, job_id, wait)


async def _status(caller: Caller, job_id: str, wait: bool) -> dict[str, Any]:
    if (submission := _load(caller, job_id)).result is None:
        task = _follow(caller.run, job_id, submission)
        if not wait:
            return {"job_id": job_id, "status": "queued or running"}
        with caller.clock.paused():
            await task
        submission = _load(caller, job_id)
        caller.clock.charge(submission.result.seconds if submission.result else 0)
    result = submission.result
    assert result is not None
    status = result.problem or "succeeded"
    return {"job_id": job_id, "status": status, "output": cut_middle(result.output, _MAX_OUTPUT)}


def _step(caller: Caller, command: str, work_dir: str, walltime: float | None, image: Path | None = None) -> Step:
    if walltime and walltime > caller.run.timeout:
        raise ToolError(f"The user allows {caller.run.timeout:g} s for one command. Ask for no more wall time.")
    if caller.folder / work_dir != caller.folder:
        command = f"cd {shlex.quote('./' + relative_path(caller, work_dir))} || exit\n{command}"
    inputs = [path for path in caller.readable if not path.is_relative_to(caller.folder)]
    env = {"ARI_SEED": str(SEARCH_SEED), "ARI_SPLIT": "search"}
    network = caller.run.state.goal.network
    return Step(command, caller.folder, walltime or caller.run.timeout, inputs, env, network, image=image)


@Tool
async def slurm_submit(
    caller: Caller, script: str, work_dir: str = ".", walltime: Duration | None = None, wait: bool = True
) -> dict[str, Any]:
    """Run a shell script on a compute node, in your folder, with the user's resources (#SBATCH lines are ignored).

    Waiting costs you nothing. With wait=false, ask job_status later.
    """
    return await _submit(caller, _step(caller, script, work_dir, walltime), wait=wait)


@Tool
async def job_status(caller: Caller, job_id: str, wait: bool = True) -> dict[str, Any]:
    """Wait for one of your jobs, and give its outcome and output."""
    return await _status(caller, job_id, wait)


@Tool
async def job_cancel(caller: Caller, job_id: str) -> dict[str, Any]:
    """End one of your jobs."""
    if (submission := _load(caller, job_id)).result is None:
        task = _waiting.get(_file(caller.run, job_id))
        if task is None and caller.run.executor.has(job_id):  # From before a resume: rejoin it in order to end it.
            task = _follow(caller.run, job_id, submission)
            await asyncio.wait([task], timeout=1)
        if task and task.cancel():
            await asyncio.wait([task])
        if _load(caller, job_id).result is None:
            _save(
                caller.run, job_id, submission.model_copy(update={"result": StepResult("cancelled", None, "", "", 0)})
            )
    return await _status(caller, job_id, wait=False)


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
    return await _submit(caller, step, queued=False)


@Tool
async def singularity_pull(
    caller: Caller, source: Annotated[str, Field(pattern=r"^(docker|library|oras)://\S+$")], output_path: str
) -> dict[str, Any]:
    """Fetch an image, such as docker://python:3.12, into a .sif file in your folder."""
    if not caller.run.state.goal.network:
        raise ToolError("This goal allows no network, so no image can be fetched.")
    return await _make_image(caller, output_path, shlex.quote(source))


@Tool
async def singularity_build(caller: Caller, definition_file: str, output_path: str) -> dict[str, Any]:
    """Build a .sif image from a definition file or a root folder in your folder."""
    return await _make_image(caller, output_path, shlex.quote("./" + relative_path(caller, definition_file)))


@Tool
async def singularity_build_fakeroot(caller: Caller, definition_content: str, output_path: str) -> dict[str, Any]:
    """Build a .sif image from the text of a definition, with no root."""
    write = f'printf %s {shlex.quote(definition_content)} >"$TMPDIR/image.def" && '
    return await _make_image(caller, output_path, '"$TMPDIR/image.def"', write)


def _image(caller: Caller, image_path: str) -> Path:
    """The engine opens it outside any sandbox, so it must be the caller's own file or one that the user provided."""
    image = Path(os.path.realpath(caller.folder / relative_path(caller, image_path)))
    hidden = [file.source for file in caller.run.state.goal.files if file.access == "hidden"]
    if (
        not (image.is_file() and any(map(image.is_relative_to, (caller.folder, *caller.readable))))
        or str(image) in hidden
    ):
        raise ToolError(f"There is no image file {image_path}. Make one with singularity_build or singularity_pull.")
    if any(task.get_name() == str(caller.folder) for task in _waiting.values()):
        raise ToolError("Another job of yours could change the image meanwhile. Wait for it with job_status.")
    return image


@Tool
async def singularity_run(
    caller: Caller, image_path: str, command: str, work_dir: str = ".", walltime: Duration | None = None
) -> dict[str, Any]:
    """Run a shell command in a .sif image, in your folder."""
    return await _submit(caller, _step(caller, command, work_dir, walltime, _image(caller, image_path)))


@Tool
async def singularity_run_gpu(
    caller: Caller, image_path: str, command: str, work_dir: str = ".", walltime: Duration | None = None
) -> dict[str, Any]:
    """Run a shell command in a .sif image, with the GPUs that the user granted."""
    environment = caller.run.state.environment
    if not (environment and environment.host.gpus):
        raise ToolError("This run has no GPU. Use singularity_run.")
    return await _submit(caller, _step(caller, command, work_dir, walltime, _image(caller, image_path)))


def usable(run: RunContext, tool_name: str) -> bool:
    return run.settings.container_tools if tool_name.startswith("singularity") else run.settings.executor != "local"


TOOLS = {
    "hpc": [
        slurm_submit,
        job_status,
        job_cancel,
        singularity_build,
        singularity_build_fakeroot,
        singularity_pull,
        singularity_run,
        singularity_run_gpu,
    ]
}
