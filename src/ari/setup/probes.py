"""Tests a protocol by running it, before any node is paid for. What a file says about itself counts for nothing."""

import re
import shutil

from ari.executors.probe import COMPILERS
from ari.measure.measuring import Tried
from ari.measure.staging import named_in
from ari.protocol.code_files import NO_PROGRAM, is_code
from ari.protocol.measurement import Changes, Measurement
from ari.protocol.plan import RUN_SECONDS
from ari.setup.draft import Draft
from ari.text import first_of

OTHER_SEED = 1
SLOW_SECONDS = 20.0
ALIKE_TIMES = 3.0  # Two timings within this factor may be of the same code.
_PIN_IT = 'Say where it stands, as in `Metric: loss (minimize, from "test loss")`, or add a `Pattern:` line.'
_JOIN = "join the two commands with && in `Evaluate:`, and leave `Run:` out."


def unmeasured(draft: Draft, tried: Tried) -> str | None:
    """Why the baseline is invalid, if that is the protocol's fault and not for the root node to mend."""
    baseline, report, plan = tried.measurement, tried.report, draft.plan
    stderr = "\n".join(result.stderr for cell in tried.cells for _, result in cell.steps)
    if baseline.exit_code and (missing := re.search(r"([\w.+-]{1,40}): (?:command )?not found$", stderr, re.M)):
        return f"There is no program {missing[1]} for experiments. Put it on the PATH, or name its `Environment:`."
    if baseline.valid or baseline.exit_code != 0:
        return None
    if report is None:
        return (
            f"{baseline.error} No old copy of a report is provided, so it must be written whole."
            if plan.results
            else None
        )
    needed = [plan.metric, *(metric.name for metric in plan.other_metrics if metric.is_bounded)]
    if any(name in report.problems for name in needed):
        return f"{baseline.error} {_PIN_IT}"
    if (report.values or report.offered or report.rows) and not plan.study and "reported no" in (baseline.error or ""):
        paths = first_of(list(report.offered), 12) if report.structured and not draft.run.state.hides else ""
        found = f" Its paths are: {paths}." if paths else ""
        return f"{baseline.error}{found} Name a reported value in `Metric:`, or have the evaluator report it."
    return None


def missing_compilers(draft: Draft) -> list[str]:
    """Those that the user has and that do not start in the sandbox. An evaluator may pass over that in silence."""
    found, settings = draft.run.state.environment, draft.run.settings
    here = found and settings.executor == "local" and not settings.container_image
    return [name for name in COMPILERS if found and here and name not in found.compilers and shutil.which(name)]


async def unchangeable(draft: Draft) -> str | None:
    """Why no node could move the score: with the editable files spoiled, it is as it was."""
    inputs = draft.run.state.inputs
    editable = [path for path, file in inputs.items() if file.access == "editable" and not file.shared]
    if not editable:
        words = named_in(draft.plan.run or draft.plan.scoring("search"), inputs)[::-1]
        wanted = [path for path in (*draft.added.editable, *draft.added.needed, *words) if is_code(path)]
        return (
            "No file is editable, so no node could change the score. List what may change under `## Provided Files`, "
            f"as in `- {wanted[0] if wanted else 'solve.py'} (editable)`. If that is the script of `Evaluate:`, "
            "results are graded self-reported."
        )
    usual = await draft.in_one_cell()
    code = [path for path in editable if is_code(path)]
    for paths in (code, editable) if 0 < len(code) < len(editable) else (editable,):
        spoiled: Changes = dict.fromkeys(paths, draft.run.blobs.put(NO_PROGRAM))
        if not await _alike(draft, usual, await draft.in_one_cell(changes=spoiled)):
            if paths is editable and code and len(code) < len(editable):
                draft.run.journal.notice(
                    f"The commands do not run {first_of(code, 8)}; only data can be changed.", "warning"
                )
            return None
    if not any(usual.values.values()):
        return None  # A failure may score 0 too, as a solution that is yet to be written does.
    return (
        f"The score is the same when {first_of(editable, 8)} cannot even be read, so the commands do not run the "
        "candidate's copy. They may use an installed copy, an absolute path or an old output. Mend that."
    )


async def scoring_by_old_code(draft: Draft) -> str | None:
    """Why a candidate would be judged by the original of what it changed."""
    plan, inputs, usual = draft.plan, draft.run.state.inputs, await draft.in_one_cell()
    code = [path for path, file in inputs.items() if file.access == "editable" and is_code(path)]
    code = [path for path in code if path not in named_in(plan.scoring("search"), [path])]
    marker = draft.run.blobs.put(NO_PROGRAM)

    async def used_in_scoring(paths: list[str]) -> list[str]:
        if not paths or await _alike(
            draft, usual, await draft.in_one_cell(scoring_changes=dict.fromkeys(paths, marker)), lenient=True
        ):
            return []
        half = len(paths) // 2
        return [*await used_in_scoring(paths[:half]), *await used_in_scoring(paths[half:])] if half else paths

    used = await used_in_scoring(code) if plan.run and usual.seconds < SLOW_SECONDS else []
    if used and not await _alike(
        draft, usual, await draft.in_one_cell(changes=dict.fromkeys(used, marker)), lenient=True
    ):
        return (
            f"`{plan.evaluate}` uses {first_of(used, 8)}, which nodes may change, and it would get your original. "
            f"If it is to use the candidate's, {_JOIN} If not, mark that (protected)."
        )
    if plan.build and await _passes_alone(draft) and not await _passes_alone(draft, build=None):
        return f"`{plan.evaluate}` runs what your originals build, and never the candidate. To score that, {_JOIN}"
    return None


async def unneeded_run(draft: Draft) -> str | None:
    """Why the scoring step does not judge what `Run:` wrote."""
    plan = draft.plan
    if not await _passes_alone(draft):
        return None
    if plan.metric == RUN_SECONDS:
        return f"`{plan.evaluate}` passes without `{plan.run}`, so nothing checks that a faster program is still right."
    data = [path for path in named_in(plan.scoring("search"), draft.run.state.inputs) if not is_code(path)]
    return (
        f"`{plan.evaluate}` gives the same score without `{plan.run}`, so no node may be able to change it. "
        f"It may be scoring an old output{f', such as {data[0]}' if data else ''}: delete that."
    )


async def _passes_alone(draft: Draft, **changes: str | None) -> bool:
    plan, usual = draft.plan, await draft.in_one_cell()
    if plan.run is None:
        return False
    alone = (await draft.measure(plan.in_one_cell().model_copy(update={"run": "true", **changes}))).measurement
    return (
        alone.valid if plan.metric == RUN_SECONDS else any(usual.values.values()) and await _alike(draft, usual, alone)
    )


async def failure_elsewhere(draft: Draft) -> str | None:
    """Why the confirmation would fail. A slow test goes on beside the first nodes, and can then only warn."""

    async def test() -> str | None:
        other = await draft.in_one_cell(seed=OTHER_SEED, split="confirm")
        return (
            None
            if other.valid
            else f"The provided files fail on another seed, as the confirmation runs them: {other.error}"
        )

    async def warn() -> None:
        if problem := await test():
            draft.run.journal.notice(problem, "warning")

    if (await draft.in_one_cell()).seconds < SLOW_SECONDS:
        return await test()
    draft.later.append(warn)
    return None


async def seed_draws_the_data(draft: Draft) -> bool:
    """Whether the scoring step alone gives another score for another seed, and the same for the same."""
    usual, other = await draft.in_one_cell(), await draft.in_one_cell(scoring_seed=OTHER_SEED)
    if not usual.valid or _scores(draft, usual) == _scores(draft, other):
        return False
    return draft.plan.exclusive or _scores(draft, usual) == _scores(draft, await draft.in_one_cell(repeat=1))


async def split_changes_the_score(draft: Draft) -> bool:
    usual, other = await draft.in_one_cell(), await draft.in_one_cell(split="confirm")
    return _scores(draft, usual) != _scores(draft, other)


def _scores(draft: Draft, measurement: Measurement) -> dict[str, float]:
    plan, values = draft.plan, measurement.values
    return {
        name: value
        for name, value in values.items()
        if name == plan.metric or (plan.study and not plan.is_held_back(name))
    }


async def _alike(draft: Draft, usual: Measurement, other: Measurement, *, lenient: bool = False) -> bool:
    """Where a repeat differs too, timings may be far apart; other scores only if `lenient`."""
    ours, theirs = _scores(draft, usual), _scores(draft, other)
    if not other.valid or ours.keys() != theirs.keys() or ours == theirs:
        return other.valid and ours == theirs
    near = all(
        ours[n] == theirs[n] or (theirs[n] and 1 / ALIKE_TIMES <= ours[n] / theirs[n] <= ALIKE_TIMES) for n in ours
    )
    return (lenient or (near and draft.plan.exclusive)) and ours != _scores(draft, await draft.in_one_cell(repeat=1))
