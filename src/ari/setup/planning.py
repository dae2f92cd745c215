"""Settles, once and before any node, how a candidate is measured: a model proposes, and code tests the proposal."""

import asyncio
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from ari.agent.briefing import output_of
from ari.context import RunContext
from ari.errors import BadInput, ModelFailed, ToolError
from ari.measure.inheritance import inherited_changes
from ari.measure.measuring import Tried
from ari.measure.readiness import prepare
from ari.protocol.code_files import is_code
from ari.protocol.lines import PROTOCOL_FILE, command_lines, protocol_lines
from ari.protocol.plan import Plan
from ari.protocol.reading.additions import Additions
from ari.protocol.reading.project import Project, look_into
from ari.protocol.report.printed import is_named
from ari.rundir.events import EnvironmentProbed, GoalCompleted, Measured, Planned
from ari.setup import probes
from ari.setup.baseline import measure_baseline, without_unneeded_secrets
from ari.setup.columns import settle_columns
from ari.setup.draft import Draft
from ari.setup.file_choice import choose_files
from ari.setup.proposal import Conversation
from ari.setup.replies import CommandsReading, FullReading, Reading
from ari.text import first_of, one_line
from ari.tools.catalog import OWN_STAGES, tool

REPAIRS = 3
MOST_PACKAGES = 8


@tool(OWN_STAGES, done=lambda run: run.state.plan is not None)
async def set_up_experiment(run: RunContext) -> None:
    """Complete the goal into a protocol, test that on the provided files, and record it."""
    stated = run.state.started.goal
    project = Project() if stated.closed else await asyncio.to_thread(look_into, Path(stated.file))
    draft = Draft(run, project)
    await draft.adopt(Additions())  # A resumed set-up starts over, and finds its calls and runs in the journal.
    await _choose_files(draft)
    await prepare(run)
    talk = Conversation(draft)
    tried = await _settle(draft, talk)
    if tried:
        tried = await without_unneeded_secrets(draft, tried)
        draft.decided |= await settle_columns(run, draft.plan, tried)
    else:
        await _without_hidden_files(draft)
    fixed = await _stands_for_unseen_data(draft, talk, tried)
    draft.decided |= {"fixed_test_set": fixed}
    plan = talk.completed(draft.plan, tried)
    if tried:
        tried = await draft.measure(plan)
        run.journal.record(Measured(measurement=tried.measurement.model_copy(update={"rewritten": draft.replaceable})))
    if start := run.state.started.follows:
        inherits = inherited_changes(run.state) or start.changes
        files = f"the files of its {start.arm}" if inherits else "your files, since it confirmed no gain"
        run.journal.notice(f"This run knows the findings of {start.run}, and starts from {files}.")
    await _warn(draft, plan, tried)
    run.dir.write(
        PROTOCOL_FILE, run.keys.mask("\n".join(protocol_lines(draft.goal, plan, run.state.inputs.values())) + "\n")
    )
    run.journal.record(Planned(plan=plan))
    run.beside.update(asyncio.create_task(test()) for test in draft.later[-1:])


async def _choose_files(draft: Draft) -> None:
    """A goal that lists its files is likely to stay as it is, so its baseline need not wait for the model."""
    likely = draft.stated.listed and draft.stated.evaluate
    head_start = asyncio.create_task(draft.measure() if likely else asyncio.sleep(0))
    try:
        added = await choose_files(draft)
        if added == Additions() or _changes_nothing(draft, added):
            await head_start
    finally:
        head_start.cancel()
        await asyncio.gather(head_start, return_exceptions=True)
    await draft.adopt(added)


def _changes_nothing(draft: Draft, added: Additions) -> bool:
    hidden = {path: file.access == "hidden" for path, file in draft.run.state.inputs.items()}
    goal = draft.completed(added)
    same = all(getattr(goal, key) == getattr(draft.goal, key) for key in ("run", "timeout", "environment", "folders"))
    return same and {file.path: file.access == "hidden" for file in goal.files} == hidden


async def _settle(draft: Draft, talk: Conversation) -> Tried | None:
    """The baseline under a protocol that passed its tests; None if the root node is to write an evaluator."""
    run, approved = draft.run, command_lines(draft.plan)
    tried = await measure_baseline(draft) if draft.goal.evaluate else None
    problem = (probes.unmeasured(draft, tried) or (None if draft.stated.listed else draft.lacking)) if tried else None
    may_mend = not run.settings.is_light and not draft.stated.closed
    failing = tried is not None and not tried.measurement.valid and not draft.stated.listed
    for attempt in range(1 + REPAIRS * may_mend):
        before = draft.added, draft.plan
        if _is_open(draft) or (may_mend and (problem or failing)):
            await _ask(draft, talk, tried, problem)
            if attempt and before == (draft.added, draft.plan):
                break
        if draft.goal.evaluate is None:
            await _install_proposed(draft, talk.reading)
            return None
        if draft.has_own_commands and command_lines(draft.plan) != approved:
            approved = await _approved(draft)
        tried = await measure_baseline(draft) if before[0] != draft.added else await draft.measure()
        if not tried.measurement.valid and await _install_proposed(draft, talk.reading):
            tried = await measure_baseline(draft)
        if (problem := await _problem_with(draft, talk, tried)) is None:
            return tried
    assert tried is not None
    advice = "\nThis is how far the set-up came. Mend these lines, and add them to the goal:\n\n" + "\n".join(
        draft.lines
    )
    output = "" if tried.measurement.valid else f"\n{output_of(run, tried.measurement, 1000)}".rstrip()
    raise BadInput(f"{problem}{output}{advice * draft.has_own_commands}")


def _is_open(draft: Draft) -> bool:
    goal = draft.stated
    aim = goal.metrics and (goal.metrics[0].direction or goal.study)
    return not (aim and goal.evaluate) or goal.exclusive is None or (goal.exact is None and not goal.study)


async def _ask(draft: Draft, talk: Conversation, tried: Tried | None, problem: str | None) -> None:
    goal = draft.stated
    try:
        await talk.ask(tried, problem)
    except ModelFailed as error:
        if talk.reading is None and not (goal.metrics and (goal.metrics[0].direction or goal.study)):
            raise BadInput(
                f"The goal gives no metric with a direction, and the model could not either ({error}). "
                f"Write a line such as `Metric: {draft.plan.metric or 'error'} (minimize)`."
            ) from error


async def _approved(draft: Draft) -> dict[str, str]:
    if draft.run.approve and not await asyncio.to_thread(draft.run.approve, "\n".join(draft.lines)):
        raise BadInput("Nothing was run. Copy the lines above into the goal, change them, and start again.")
    return command_lines(draft.plan)


async def _problem_with(draft: Draft, talk: Conversation, tried: Tried) -> str | None:
    """What the user's own commands may well be meant to do is only a warning."""
    run, own = draft.run, draft.has_own_commands
    if problem := probes.unmeasured(draft, tried):
        return problem
    # A list of files is the user's word on what is measured, unless there is then nothing to measure.
    if draft.lacking and not (
        draft.stated.listed and (any(tried.measurement.values.values()) or not tried.measurement.valid)
    ):
        return draft.lacking
    if not tried.measurement.valid:
        expected = isinstance(talk.reading, CommandsReading) and talk.reading.measured_by != "the_project"
        return tried.measurement.error if own and not expected else None
    searches = run.settings.max_nodes > 1 and not run.dry
    warnings = []
    for probe, binding in (
        (probes.unchangeable, searches),
        (probes.scoring_by_old_code, searches),
        (probes.unneeded_run, False),
        (probes.failure_elsewhere, False),
    ):
        if problem := await probe(draft):
            if binding or own:
                return problem
            warnings.append(problem)
    with suppress(ModelFailed):
        if own and (doubt := await talk.doubt_about(tried)):
            return doubt
    for warning in warnings:
        run.journal.notice(warning, "warning")
    return None


async def _install_proposed(draft: Draft, reading: Reading | None) -> bool:
    run = draft.run
    packages = tuple(reading.packages[:MOST_PACKAGES]) if isinstance(reading, FullReading) else ()
    if draft.stated.packages or not packages:
        return False
    run.journal.notice(f"Installing the packages that the model proposed, from wheels only: {', '.join(packages)}")
    try:
        run.journal.record(EnvironmentProbed(environment=await run.executor.install(packages, wheels_only=True)))
    except BadInput as error:
        run.journal.notice(f"Going on without them. {error}", "warning")
        return False
    draft.packages = packages
    return True


async def _without_hidden_files(draft: Draft) -> None:
    """An evaluator that a model writes could give them away."""
    if hidden := [file.path for file in draft.run.state.started.inputs if file.access == "hidden"]:
        raise BadInput(
            f"{hidden[0]} is hidden, so only a scoring step of your own can use it. Add an `Evaluate:` line."
        )
    if hidden := [path for path, file in draft.run.state.inputs.items() if file.access == "hidden"]:
        await draft.add(without_hidden=True)
        draft.run.journal.notice(
            f"Left out, as they are secret and no scoring step of yours uses them: {first_of(hidden, 8)}."
        )


async def _stands_for_unseen_data(draft: Draft, talk: Conversation, tried: Tried | None) -> bool:
    goal, reading = draft.goal, talk.reading
    if goal.exact is not None:
        return not goal.exact
    said = reading is not None and reading.score_is == "accuracy_on_a_fixed_test_set"
    words = reading.test_set.strip() if isinstance(reading, FullReading) else ""
    named = len(words) > 4 and any(words in text for text in (goal.text, *talk.files.values()))
    # Withheld answers that no seed varies are a test set, whatever the model thinks.
    answers = any(file.access == "hidden" and not is_code(path) for path, file in draft.run.state.inputs.items())
    if tried is None or not (said or answers) or (said and (named or goal.run is None)):
        return said
    return not await probes.seed_draws_the_data(draft)


async def _warn(draft: Draft, plan: Plan, tried: Tried | None) -> None:
    run, inputs = draft.run, draft.run.state.inputs

    def warn(text: str) -> None:
        run.journal.notice(text, "warning")

    if draft.lacking:
        warn(draft.lacking)
    if tried and tried.report and tried.measurement.valid:
        reported = {
            *tried.report.values,
            *(name for row in tried.report.rows for name in (*row, str(row.get("metric")))),
        }
        for name in (name for name in plan.held_back if not any(is_named(each, [name]) for each in reported)):
            warn(f"{name} is to be held back, and the baseline reports nothing of that name. Check how it is spelled.")
    if missing := probes.missing_compilers(draft):
        warn(f"{', '.join(missing)} is on your PATH and fails in the sandbox. Name its folder as `Environment:`.")
    if refused := [path for path in draft.added.editable if path in inputs and inputs[path].access != "editable"]:
        warn(
            f"Nodes cannot change {first_of(refused, 8)}. To allow it, list it as (editable) under `## Provided Files`."
        )
    written = (
        {PurePosixPath(path).name for cell in tried.cells for path in (*cell.written, *cell.reports)}
        if tried
        else set()
    )
    if absent := [name for name in draft.goal.absent if PurePosixPath(name).name not in written]:
        warn(f"The goal names {first_of(absent, 8)}, which no node has. List any input under `## Provided Files`.")
    if len(absent) < len(draft.goal.absent):
        run.journal.record(
            GoalCompleted(goal=draft.goal.model_copy(update={"absent": tuple(absent)}), inputs=tuple(inputs.values()))
        )
    if tried is None:
        return
    if not (tried.measurement.valid or inherited_changes(run.state)):
        output = one_line(output_of(run, tried.measurement, 600), 700)
        warn(f"The provided files give no baseline, so the model will write one. {tried.measurement.error} {output}")
    elif plan.fixed_test_set and not (plan.study or plan.holds_data_out or await probes.split_changes_the_score(draft)):
        warn(
            "The score stands for unseen data, and there is one test set, so the verdict will be `unconfirmed`. "
            "To hold data out, add a `Confirm:` command that scores other data, or have the evaluator read ARI_SPLIT. "
            "If the score is the result itself, add `Exact: yes`."
        )


@tool("evaluator")
async def make_metric_spec(run: RunContext) -> dict[str, Any]:
    """The run's metrics and their contract, which were fixed before its first node."""
    plan = run.state.plan
    if plan is None:
        raise ToolError("This run has not settled its metric yet. Take it further with `ari resume`.")
    names = dict.fromkeys([plan.metric, *(metric.name for metric in plan.other_metrics)])
    return {"expected_metrics": list(names), "metric_keyword": plan.metric, "metric_contract": plan}
