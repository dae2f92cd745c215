"""Runs a candidate and its evaluator from a clean start, and records what came out. Every number begins here."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from functools import cache
from typing import NamedTuple

from pydantic import TypeAdapter

from ari.context import RunContext
from ari.errors import Stopped
from ari.executors.hardware import describe_host
from ari.executors.protocol import Job, JobResult
from ari.measure.files import remove_tree
from ari.measure.reporting import conclude
from ari.measure.steps import SEARCH_SEED
from ari.measure.trial import Ran, Request, Trial, TrialCell
from ari.protocol.measurement import Changes, Measurement, Purpose, Split
from ari.protocol.plan import Plan
from ari.protocol.report.reader import Report
from ari.records import fingerprint
from ari.rundir.events import Measured
from ari.rundir.state import RunState
from ari.tasks import together


def fresh_seed(state: RunState, *purpose: object) -> int:
    """A seed that the search never used and no node could foresee, yet the same after a resume."""
    return 1 + int(fingerprint([state.started.at, *purpose])[:12], 16) % (2**31 - 2)


async def measure(
    run: RunContext,
    node_id: str,
    changes: Changes,
    *,
    seed: int = SEARCH_SEED,
    split: Split = "search",
    purpose: Purpose = "search",
    kept: Mapping[str, str] | None = None,
    plan: Plan | None = None,
    keep: Collection[str] | None = None,
) -> Measurement:
    request = Request(node_id, changes, kept or {}, seed, split, purpose)
    return (await measure_together(run, [request], plan=plan, keep=keep))[0]


async def measure_together(
    run: RunContext, requests: Sequence[Request], *, plan: Plan | None = None, keep: Collection[str] | None = None
) -> list[Measurement]:
    """Measure in one job, so on one host and in this order. What was measured before is not run again.

    `plan` and `keep` stand in for the run's own while those are still being decided.
    """
    plan = plan or run.plan
    keep = run.state.goal.keep if keep is None else keep
    trials = [Trial(run, plan, request, keep) for request in requests]
    missing = {trial.id: trial for trial in trials if trial.id not in run.state.measurements}
    key = fingerprint(list(missing))[:16]
    async with run.lock(key):
        if missing.keys() - run.state.measurements.keys():
            waiting = list(missing.values())
            cells = await _run_cells(run, key, waiting, remembered=bool(plan.vary))
            for trial, ran in zip(waiting, cells, strict=True):
                run.journal.record(Measured(measurement=(await asyncio.to_thread(conclude, trial, ran))[0]))
            await _clear(run, key)
    return [run.state.measurements[trial.id] for trial in trials]


class Tried(NamedTuple):
    measurement: Measurement
    report: Report | None
    cells: Sequence[Ran]


async def try_out(run: RunContext, plan: Plan, request: Request) -> Tried:
    """Measure for the set-up, with nothing recorded. Commands that ran on the same files are only read again."""
    state, goal = run.state, run.state.goal
    trial = Trial(run, plan, request, goal.keep)
    files = [(file.path, file.sha256, file.access == "hidden") for file in state.inputs.values()]
    setting = (plan.build, plan.strict_pipes, plan.results, plan.packages, goal.environment, goal.folders, goal.timeout)
    key = fingerprint([trial.commands, request, files, setting])[:16]
    async with run.lock(key):
        (cells,) = await _run_cells(run, key, [trial], remembered=True)
    return Tried(*await asyncio.to_thread(conclude, trial, cells), cells)


async def _run_cells(run: RunContext, key: str, trials: list[Trial], *, remembered: bool) -> list[tuple[Ran, ...]]:
    """For each trial, what each of its cells did. A cell is one job, in which all the trials take their turn."""
    varied = bool(trials[0].plan.vary)

    async def one(index: int) -> list[Ran]:
        if not remembered:
            return await _run_cell(run, key, trials, index)
        job = f"{key}-{fingerprint(trials[0].levels[index])[:10]}"

        async def stored() -> str:
            async with run.cell_slots if varied else nullcontext():
                return run.blobs.put(_codec().dump_json(await _run_cell(run, job, trials, index)))

        blob = await run.journal.once(f"cell/{job}", stored, str)
        await _clear(run, job)
        return _codec().validate_json(run.blobs.get(blob))

    return list(zip(*await together(map(one, range(len(trials[0].levels)))), strict=True))


@cache
def _codec() -> TypeAdapter[list[Ran]]:
    return TypeAdapter(list[Ran])


async def _clear(run: RunContext, key: str) -> None:
    """Only once its result is in the journal: until then a resume would rejoin the job, and read its folders."""
    run.executor.forget(key)
    await asyncio.to_thread(remove_tree, run.dir.scratch(key))


async def _run_cell(run: RunContext, key: str, trials: list[Trial], index: int) -> list[Ran]:
    cells = [TrialCell(trial, index, run.dir.scratch(key) / str(number)) for number, trial in enumerate(trials)]
    await together(cell.build() for cell in cells)
    if not run.executor.has(key):
        for cell in cells:
            await asyncio.to_thread(cell.prepare)
    first, steps = trials[0], [step for cell in cells for step in cell.steps]
    job = Job(key, steps, queued=True, exclusive=first.plan.exclusive, owner=first.request.node)
    result = await run.executor.run(job) if steps else JobResult([], describe_host())
    if first.request.split == "confirm" and any(step.ending == "cancelled" for step in result.steps):
        run.executor.forget(key)
        raise Stopped("A job that repeats a measurement was cancelled from outside. Go on with `ari resume`.")
    outcomes, ran = iter(result.steps), []
    for cell in cells:
        ran.append(await asyncio.to_thread(cell.collect, [next(outcomes) for _ in cell.steps], result.host))
    return ran
