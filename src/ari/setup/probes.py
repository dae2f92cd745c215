"""Tests a protocol by running it, before any node is paid for. What a file says about itself counts for nothing."""

import re
import shutil

from ari.executors.probe import COMPILERS
from ari.measure.measuring import Tried
from ari.protocol.code_files import is_code
from ari.protocol.measurement import Changes, Measurement
from ari.protocol.plan import RUN_SECONDS
from ari.setup.draft import Draft
from ari.text import first_of

OTHER_SEED = 1
SLOW_SECONDS = 20.0
ALIKE_TIMES = 3.0  # Two timings within this factor may be of the same code.
_PIN_IT = 'Say where it stands, as in `Metric: loss (minimize, from "test loss")`, or add a `Pattern:` line.'
_MARKER = b"\0)(} This is no program.\n"


def unmeasured(draft: Draft, tried: Tried) -> str | None:
    """Why the baseline is invalid, if that is the protocol's fault and not for the root node to mend."""
    baseline, report, plan = tried.measurement, tried.report, draft.plan
    stderr = "\n".join(result.stderr for cell in tried.cells for _, result in cell.steps)
    if baseline.exit_code and (missing := re.search(r"([\w.+-]{1,40}): (?:command )?not found$", stderr, re.M)):
        return f"There is no program {missing[1]} for experiments. Put it on the PATH, or name its `Environment:`."
    if baseline.valid or baseline.exit_code != 0:
        return None
    if report is None:
        return baseline.error if plan.results else None
    needed = [plan.metric, *(metric.name for metric in plan.other_metrics if metric.is_bounded)]
    if any(name in report.problems for name in needed):
        return f"{baseline.error} {_PIN_IT}"
    if (report.values or report.offered or report.rows) and not plan.study and "reported no" in (baseline.error or ""):
        return f"{baseline.error} Name a reported value in the goal's `Metric:` line, or have the evaluator report it."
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
        wanted = [path for path in (*draft.added.editable, *inputs) if path in inputs and is_code(path)]
        return (
            "No file is editable, so no node could change the score. List what may change under `## Provided Files`, "
            f"as in `- {wanted[0] if wanted else 'solve.py'} (editable)`. If that is the script of `Evaluate:`, "
            "results are graded self-reported."
        )
    usual = await _in_one_cell(draft)
    code = [path for path in editable if is_code(path)]
    for paths in (code, editable) if 0 < len(code) < len(editable) else (editable,):
        spoiled: Changes = dict.fromkeys(paths, draft.run.blobs.put(_MARKER))
        if not _alike(draft, usual, await _in_one_cell(draft, changes=spoiled)):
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


async def unneeded_run(draft: Draft) -> str | None:
    """Why the scoring step does not judge what `Run:` wrote."""
    plan = draft.plan
    if plan.run is None or plan.metric == RUN_SECONDS:
        return None
    usual = await _in_one_cell(draft)
    alone = (await draft.measure(plan.in_one_cell().model_copy(update={"run": "true"}))).measurement
    if not (_alike(draft, usual, alone) and any(usual.values.values())):
        return None
    return (
        f"`{plan.evaluate}` gives the same score without `{plan.run}`. It gets only the original files and what that "
        "wrote, so it may be scoring an old output or the original code. If it runs the candidate, leave `Run:` out."
    )


async def failure_elsewhere(draft: Draft) -> str | None:
    """Why the confirmation would fail. A slow test goes on beside the first nodes, and can then only warn."""

    async def test() -> str | None:
        other = await _in_one_cell(draft, seed=OTHER_SEED, split="confirm")
        return (
            None
            if other.valid
            else f"The provided files fail on another seed, as the confirmation runs them: {other.error}"
        )

    async def warn() -> None:
        if problem := await test():
            draft.run.journal.notice(problem, "warning")

    if (await _in_one_cell(draft)).seconds < SLOW_SECONDS:
        return await test()
    draft.later.append(warn)
    return None


async def seed_draws_the_data(draft: Draft) -> bool:
    """Whether the scoring step alone gives another score for another seed, and the same for the same."""
    usual, other = await _in_one_cell(draft), await _in_one_cell(draft, scoring_seed=OTHER_SEED)
    if not usual.valid or _scores(draft, usual) == _scores(draft, other):
        return False
    return draft.plan.exclusive or _scores(draft, usual) == _scores(draft, await _in_one_cell(draft, repeat=1))


async def split_changes_the_score(draft: Draft) -> bool:
    usual, other = await _in_one_cell(draft), await _in_one_cell(draft, split="confirm")
    return _scores(draft, usual) != _scores(draft, other)


async def _in_one_cell(draft: Draft, **conditions: object) -> Measurement:
    return (await draft.measure(draft.plan.in_one_cell(), **conditions)).measurement


def _scores(draft: Draft, measurement: Measurement) -> dict[str, float]:
    plan, values = draft.plan, measurement.values
    return {
        name: value
        for name, value in values.items()
        if name == plan.metric or (plan.study and not plan.is_held_back(name))
    }


def _alike(draft: Draft, usual: Measurement, other: Measurement) -> bool:
    ours, theirs = _scores(draft, usual), _scores(draft, other)
    if not other.valid or ours.keys() != theirs.keys():
        return False
    factor = ALIKE_TIMES if draft.plan.exclusive else 1.0
    return all(
        ours[n] == theirs[n] or (ours[n] * theirs[n] > 0 and 1 / factor <= ours[n] / theirs[n] <= factor) for n in ours
    )
