"""From what a trial's commands did to its measurement."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ari.measure.scoring import assess, held_back_values, model_report
from ari.measure.trial import Ran, Trial
from ari.protocol.measurement import Cell, Grade, Measurement
from ari.protocol.plan import RUN_SECONDS, Plan
from ari.protocol.report.reader import MAX_REPORT_BYTES, Output, Pin, Reading, Report, each_report, joined
from ari.protocol.report.result_files import RESULTS_FILE
from ari.rundir.state import RunState


def reading_of(state: RunState, plan: Plan) -> Reading:
    root, baseline = state.tree.root, model_report(state, plan)
    names = [name for name in plan.metrics if name != RUN_SECONDS]
    return Reading(
        names=names,
        labels=plan.labels,
        units={name: unit for name in names if (unit := plan.unit_of(name))},
        results=plan.results,
        patterns=plan.patterns,
        factors=plan.factors,
        pins=baseline.pins if baseline else {},
        exact=plan.study,
        also=[name for name in plan.held_back if "*" in name],
        base_units=root is not None and root.finished and state.tree.baseline is None,
    )


def conclude(trial: Trial, cells: Sequence[Ran]) -> tuple[Measurement, Report | None]:
    run, plan, request, hides = trial.run, trial.plan, trial.request, bool(trial.staging.hidden)
    fields, report = _read(trial, cells)
    results = [result for cell in cells for _, result in cell.steps]
    failed = next((cell for cell in cells if not all(result.ok for _, result in cell.steps)), None)
    told = failed or cells[-1]
    # What the scoring step printed or wrote beside hidden files may give them away.
    scored = hides and not told.build_failed
    whole = [result.output for _, result in told.steps if result.output]
    shown = "\n".join(result.output for _, result in told.steps[: -1 if scored else None] if result.output)
    if trial.staging.left_out:
        shown += f"\n[Left out, as they would shadow a module: {', '.join(trial.staging.left_out)}]"
    secrets = held_back_values(plan, report) if report else []
    withheld = told.steps[-1][1].output if scored else "\n".join(whole) if plan.held_back else None
    ran, scorers = (
        _by_cell(trial, [getattr(cell, part) for cell in cells]) for part in ("artifacts", "scorers_artifacts")
    )
    error = fields.pop("error")
    measurement = Measurement(
        id=trial.id,
        node=request.node,
        purpose=request.purpose,
        changes=request.changes,
        kept=dict(request.kept),
        commands=trial.commands,
        seed=request.seed,
        split=request.split,
        grade=Grade(
            author=plan.evaluator_author,
            isolated=trial.staging.isolated and all(cell.handed_data_only for cell in cells),
        ),
        host=cells[0].host,
        seconds=(seconds := sum(result.seconds for result in results)),
        load=round(sum(one.load * one.seconds for one in results) / seconds, 3) if plan.exclusive and seconds else None,
        rewritten=request.replaceable or (),
        exit_code=next((result.exit_code for result in results if not result.ok), 0),
        error=error and plan.masked(error, secrets),
        output=run.blobs.put_text(plan.masked(shown, secrets)),
        withheld_output=None if withheld is None else run.blobs.put_text(withheld),
        produced={path: blob for cell in cells for path, blob in cell.produced.items()},
        artifacts=ran if hides else ran | scorers,
        withheld_artifacts=scorers if hides else {},
        **fields,
    )
    return measurement, report


def _by_cell(trial: Trial, files: Sequence[Mapping[str, str]]) -> dict[str, str]:
    folders = ["".join(f"{name}={level.replace('/', '_')}/" for name, level in own.items()) for own in trial.levels]
    return {folder + path: blob for folder, own in zip(folders, files, strict=True) for path, blob in own.items()}


def _read(trial: Trial, cells: Sequence[Ran]) -> tuple[dict[str, Any], Report | None]:
    """The fields of the measurement that come from its report."""
    run, plan = trial.run, trial.plan
    for command, result in (step for cell in cells for step in cell.steps):
        if result.problem:
            return {"error": f"`{command}` {result.problem}."}, None
    for fault in filter(None, (cell.fault for cell in cells)):
        return {"error": fault}, None
    try:
        outputs = [_output(trial, cell) for cell in cells]
        parts = list(
            each_report(((trial.blanks(i), out) for i, out in enumerate(outputs)), reading_of(run.state, plan))
        )
        for part, cell in zip(parts, cells, strict=True):
            _amend(trial, part, cell)
        report = joined(list(zip(trial.levels, parts, strict=True))) if plan.vary else parts[0]
        fields = assess(run, plan, report, searching=trial.request.split == "search", hides=bool(trial.staging.hidden))
    except ValueError as error:
        why = _unquoted(str(error)) if trial.staging.hidden else error
        return {"error": f"The scoring step's report cannot be read: {why}."}, None
    fields["error"] = _unread(trial, parts) or fields["error"]
    fields["items"] = run.blobs.put_text(json.dumps(report.items)) if report.items else None
    if run.state.tree.baseline is None:
        fields |= {"pins": report.pins, "quote": report.quotes.get(plan.metric, ("", ""))[1][:300]}
    return fields | {"from_file": RESULTS_FILE in outputs[0].files}, report


def _unquoted(problem: str) -> str:
    """Without what it quotes of a report that was written beside hidden files."""
    return re.sub(r"""(?s)['"`].*['"`]""", "(withheld)", problem)


def _output(trial: Trial, cell: Ran) -> Output:
    baseline = model_report(trial.run.state, trial.plan)
    files = {path: text.encode("latin-1") for path, text in cell.reports.items()}
    prints = baseline and not (baseline.from_file or trial.plan.results)
    if prints and not trial.staging.isolated:
        files = {}  # This evaluator prints its result, so the file would be the candidate's doing.
    for path in (path for path, data in files.items() if len(data) > MAX_REPORT_BYTES):
        raise ValueError(f"{path} is larger than {MAX_REPORT_BYTES >> 20} MB, which is the limit")
    return Output(files, cell.printed, cell.steps[-1][1].stderr)


def _amend(trial: Trial, report: Report, cell: Ran) -> None:
    if trial.staging.hidden:
        report.values = {name: report.values[name] for name in _harmless(trial, report.values, report.structured)}
    if RUN_SECONDS in trial.plan.metrics and trial.staging.run:
        report.values[RUN_SECONDS] = cell.steps[0][1].seconds
        report.pins[RUN_SECONDS] = Pin("harness", unit="s")


def _harmless(trial: Trial, names: Collection[str], labelled: bool) -> list[str]:
    """A name can spell out a hidden answer, as a printed `cat: 3` does. Only those that the user chose pass."""
    state, baseline, plan = trial.run.state, trial.run.state.tree.baseline, trial.plan
    if state.goal.study or (state.plan and state.plan.study):
        return list(names)  # Its conditions are named by the candidate.
    expected = [name for name in names if name in plan.metrics or plan.is_held_back(name)]
    if baseline:
        return [name for name in names if name in expected or name in baseline.values]
    unnamed = plan.metric not in names and not trial.request.changes
    return list(names) if labelled or unnamed else expected


def _unread(trial: Trial, parts: Sequence[Report]) -> str | None:
    """Why a value that the measurement needs is there but cannot be read, or is missing in one cell."""
    plan = trial.plan
    needed = [plan.metric, *(metric.name for metric in plan.other_metrics if metric.is_bounded)]
    for levels, part in zip(trial.levels, parts, strict=True):
        where = f" at {Cell(metric='', levels=levels).name()}" if levels else ""
        for name in needed:
            if name in part.problems:
                why = _unquoted(part.problems[name]) if trial.staging.hidden else part.problems[name]
                return f"{name} cannot be read{where}: {why}."
            if not plan.study and not part.has(name) and any(other.has(name) for other in parts):
                return f"The scoring step reported no {name}{where}."
    return None
