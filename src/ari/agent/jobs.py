"""The jobs that an agent has queued: it may leave them running, and ask for them after a resume."""

import asyncio
import re
import secrets
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

from ari.context import RunContext
from ari.errors import ToolError
from ari.executors.protocol import Job, Step, StepResult
from ari.measure.steps import step_in
from ari.records import Record
from ari.text import cut_middle
from ari.tools.tool import Caller, relative_path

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


def open_jobs(caller: Caller) -> int:
    return sum(task.get_name() == str(caller.folder) for task in _waiting.values())


async def submit(caller: Caller, step: Step, *, wait: bool = True, queued: bool = True) -> dict[str, Any]:
    if open_jobs(caller) >= _MAX_OPEN_JOBS:
        raise ToolError(f"You have {_MAX_OPEN_JOBS} jobs under way. Wait with job_status, or use job_cancel.")
    job_id = f"job-{secrets.token_hex(4)}"
    _save(caller.run, job_id, _Submission(node=caller.node, step=step, queued=queued))
    return await status_of(caller, job_id, wait)


async def status_of(caller: Caller, job_id: str, wait: bool) -> dict[str, Any]:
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


async def cancel(caller: Caller, job_id: str) -> None:
    run, submission = caller.run, _load(caller, job_id)
    if submission.result is not None:
        return
    task = _waiting.get(_file(run, job_id))
    if task is None and run.executor.has(job_id):  # From before a resume: rejoin it in order to end it.
        task = _follow(run, job_id, submission)
        await asyncio.wait([task], timeout=1)
    if task and task.cancel():
        await asyncio.wait([task])
    if _load(caller, job_id).result is None:
        _save(run, job_id, submission.model_copy(update={"result": StepResult("cancelled", None, "", "", 0)}))


def step_for(caller: Caller, command: str, work_dir: str, walltime: float | None, image: Path | None = None) -> Step:
    if walltime and walltime > caller.run.timeout:
        raise ToolError(f"The user allows {caller.run.timeout:g} s for one command. Ask for no more wall time.")
    if caller.folder / work_dir != caller.folder:
        command = f"cd {shlex.quote('./' + relative_path(caller, work_dir))} || exit\n{command}"
    inputs = [path for path in caller.readable if not path.is_relative_to(caller.folder)]
    step = step_in(caller.run, caller.folder, command, inputs)
    return replace(step, timeout=walltime or step.timeout, image=image)
