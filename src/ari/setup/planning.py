"""Settles, once and before any node, all that the goal left open. What the user stated is never asked."""

import asyncio
import contextlib
import re
from typing import Any, Literal

from pydantic import BaseModel, Field

from ari.agent.briefing import installed_packages, output_of, readable_files
from ari.context import RunContext
from ari.errors import BadInput, ModelFailed, ToolError
from ari.llm.messages import user
from ari.measure.measuring import measure
from ari.measure.readiness import prepare
from ari.measure.sources import is_code
from ari.measure.splits import evaluator_reads, holds_data_out
from ari.measure.staging import named_in
from ari.measure.validity import holds
from ari.prompts import prompt
from ari.protocol.expressions import names_in
from ari.protocol.goal import Direction, Goal, Metric
from ari.protocol.measurement import Measurement
from ari.protocol.plan import RUN_SECONDS, Author, Claim, Plan
from ari.rundir.events import EnvironmentProbed, Planned
from ari.rundir.state import RunState
from ari.setup.columns import settle_columns
from ari.text import first_of, one_line
from ari.tools.catalog import OWN_STAGES, tool

SLOW_BASELINE = 1.0  # Seconds after which the model is tried, so that a rejected key does not wait for the baseline.
MOST_PACKAGES = 8


class Reading(BaseModel):
    metric: str
    direction: Direction
    unit: str
    kind: Literal["optimise", "study"]
    timing: Literal["not_a_timing", "timing"]
    score_is: Literal["the_result_itself", "accuracy_on_a_fixed_test_set"]
    rationale: str = Field(description="One sentence.")


class ClaimReading(BaseModel):
    claim: str
    required_evidence: list[str]


class FullReading(Reading):
    test_set: str
    packages: list[str]
    correctness: list[str]
    invariants: list[str]
    measured_ceilings: list[str]
    claims: list[ClaimReading]


@tool(OWN_STAGES, done=lambda run: run.state.plan is not None)
async def set_up_experiment(run: RunContext) -> None:
    """Test the sandbox, measure the provided files where there is an evaluator, and record the plan."""
    await prepare(run)
    goal = run.state.goal
    plan = _as_stated(goal).model_copy(update={"evaluator_author": _author(run.state)})
    baseline = await _measure_baseline(run, plan) if goal.evaluate else None
    if _is_open(goal):
        plan = await _complete(run, plan, baseline)
    if baseline:
        plan = await settle_columns(run, plan, baseline)
        baseline = run.state.measurements[baseline.id]
    if plan.packages != goal.packages:
        plan = await _install_proposed(run, plan)
    run.journal.record(Planned(plan=plan.model_copy(update={"fixed_test_set": _fixed_test_set(run, plan)})))
    _warn(run, baseline)


def _as_stated(goal: Goal) -> Plan:
    primary = goal.metrics[0] if goal.metrics else Metric(name="")
    return Plan(
        metric=primary.name,
        direction=primary.direction or "maximize",
        unit=primary.unit,
        other_metrics=goal.metrics[0 if primary.is_bounded else 1 :],
        geometric=tuple(metric.name for metric in goal.metrics if metric.geometric),
        factors=goal.factors,
        step=goal.step,
        # While these are open, the baseline is measured in the way that is right for either answer.
        study=not primary.direction if goal.study is None else goal.study,
        exclusive=goal.exclusive is not False,
        packages=goal.packages,
        run=goal.run,
        evaluate=goal.evaluate,
        confirm=goal.confirm,
    )


def _author(state: RunState) -> Author:
    if state.goal.evaluate is None:
        return "model"
    scripts = [state.inputs[path] for path in named_in(state.goal.evaluate, state.inputs) if is_code(path)]
    guarded = any(file.access != "editable" and is_code(path) for path, file in state.inputs.items())
    # If nodes may edit the script and no other code is protected, they score themselves.
    return "self_reported" if scripts and not guarded else "user"


def _is_open(goal: Goal) -> bool:
    aim = goal.metrics and (goal.metrics[0].direction or goal.study)
    return not (aim and goal.evaluate) or goal.exclusive is None or (goal.exact is None and not goal.study)


async def _measure_baseline(run: RunContext, plan: Plan) -> Measurement:
    measuring = asyncio.create_task(measure(run, run.root_id, {}, plan=plan))
    try:
        done, _ = await asyncio.wait([measuring], timeout=SLOW_BASELINE)
        if not done and not run.settings.is_light:
            with contextlib.suppress(ModelFailed):
                await run.models.chat("probe", [user("Say OK.")], max_tokens=512)
        baseline = await measuring
    finally:
        measuring.cancel()
        await asyncio.wait([measuring])
    if baseline.exit_code == 0 and baseline.values and not plan.study and "reported no" in (baseline.error or ""):
        raise BadInput(
            f"{baseline.error} Name a reported value in the goal's `Metric:` line, or have the evaluator report it."
        )
    return baseline


async def _complete(run: RunContext, stated: Plan, baseline: Measurement | None) -> Plan:
    goal = run.state.goal
    direction = goal.metrics[0].direction if goal.metrics else None
    try:
        reading = await _read(run, stated, baseline)
    except ModelFailed as error:
        if direction is None and not (goal.study and stated.metric):
            raise BadInput(
                f"The goal gives no metric with a direction, and the model could not either ({error}). "
                f"Write a line such as `Metric: {stated.metric or 'error'} (minimize)`."
            ) from error
        return stated
    study = _is_study(goal, reading, baseline)
    plan = stated.model_copy(
        update={
            "metric": stated.metric
            or (reading.metric if reading.metric in _reported(baseline) else _name(reading.metric)),
            "direction": direction or reading.direction,
            "unit": stated.unit or _attested_unit(goal, reading),
            "rationale": one_line(reading.rationale, 300),
            "study": study,
            "exclusive": reading.timing == "timing" if goal.exclusive is None else goal.exclusive,
            "fixed_test_set": _names_a_test_set(run, stated, reading),
        }
    )
    if direction and direction != reading.direction:
        run.journal.notice(f"The model would {reading.direction} {plan.metric}; the goal's `{direction}` holds.")
    if baseline and baseline.valid and not study and plan.metric not in baseline.values:
        raise BadInput(
            f"The evaluator reports {', '.join(baseline.values)}, and no {plan.metric}. Mend the `Metric:` line."
        )
    if plan.metric == RUN_SECONDS:
        plan = plan.model_copy(update={"direction": "minimize", "unit": "s", "exclusive": goal.exclusive is not False})
    return _with_contract(plan, reading, baseline) if isinstance(reading, FullReading) else plan


def _names_a_test_set(run: RunContext, plan: Plan, reading: Reading) -> bool:
    """An evaluator that reads the seed seems to draw new data, so there the model must point to the set."""
    if reading.score_is == "the_result_itself":
        return False
    words = reading.test_set.strip() if isinstance(reading, FullReading) else ""
    shown = len(words) > 4 and (words in run.state.goal.text or evaluator_reads(run, plan, words))
    return shown or not evaluator_reads(run, plan, "ARI_SEED")


def _attested_unit(goal: Goal, reading: Reading) -> str:
    """A unit is printed beside every number, so the model may pick one out of the goal but not guess it."""
    unit = reading.unit.strip()
    named = 0 < len(unit) <= 16 and re.search(
        rf"(?<![^\W_]){re.escape(unit)}(?![^\W_])", f"{goal.text} {reading.metric}"
    )
    return unit if named and unit not in reading.metric.split("_")[:1] else ""


def _is_study(goal: Goal, reading: Reading, baseline: Measurement | None) -> bool:
    if goal.study is not None:
        return goal.study
    has_conditions = len(_reported(baseline)) != 1 or bool(baseline and baseline.rows)
    return reading.kind == "study" and has_conditions and not (goal.metrics and goal.metrics[0].direction)


def _reported(baseline: Measurement | None) -> list[str]:
    return list(baseline.values) if baseline else []


def _name(text: str) -> str:
    return re.sub(r"\W+", "_", text.strip()).strip("_")[:60] or "score"


async def _read(run: RunContext, stated: Plan, baseline: Measurement | None) -> Reading:
    goal, light, reported = run.state.goal, run.settings.is_light, _reported(baseline)
    sources = run.state.sources({})

    def names_a_reported_value(reading: Reading) -> None:
        if len(reported) == 1:
            reading.metric = reported[0]
        if reported and not stated.metric and not _is_study(goal, reading, baseline) and reading.metric not in reported:
            raise ValueError(f"`metric` must be one of {', '.join(reported)}")

    request = prompt(
        "setup/plan",
        goal=goal,
        light=light,
        reported=first_of(reported, 60),
        factors=list(baseline.rows.factors) if baseline and baseline.rows else [],
        failure=output_of(run, baseline, 1500) if baseline and not baseline.valid else "",
        files=readable_files(run, sources, filter(is_code, sources), 0 if light else 6000),
        installed=installed_packages(run) if not (baseline and baseline.valid) else [],
    )
    return await run.models.structured(
        "plan", [user(request)], Reading if light else FullReading, check=names_a_reported_value
    )


def _with_contract(plan: Plan, reading: FullReading, baseline: Measurement | None) -> Plan:
    """Take from the model's contract what can be checked: conditions over reported names, which the baseline meets."""
    values = baseline.values if baseline and baseline.valid else {}

    def sound(conditions: list[str]) -> tuple[str, ...]:
        return tuple(
            condition for condition in conditions[:5] if holds(condition, values, plan.metric) and names_in(condition)
        )

    # A check on the score alone would cap the very thing that is searched for.
    correctness = tuple(check for check in sound(reading.correctness) if names_in(check) - {plan.metric, "value"})
    claims = [claim for claim in reading.claims[:5] if _is_checkable(claim)]
    proposes_packages = not plan.packages and not values
    return plan.model_copy(
        update={
            "packages": tuple(reading.packages[:MOST_PACKAGES]) if proposes_packages else plan.packages,
            "correctness": correctness,
            "invariants": sound(reading.invariants),
            "required_measured": tuple(name for name in reading.measured_ceilings if name in values),
            "claims": tuple(
                Claim(claim=one_line(c.claim, 300), required_evidence=tuple(c.required_evidence[:8])) for c in claims
            ),
        }
    )


def _is_checkable(claim: ClaimReading) -> bool:
    names = claim.required_evidence
    return bool(names) and all(map(str.isidentifier, names)) and len(claim.claim.split()) > 2


async def _install_proposed(run: RunContext, plan: Plan) -> Plan:
    run.journal.notice(f"Installing the packages that the model proposed, from wheels only: {', '.join(plan.packages)}")
    try:
        run.journal.record(EnvironmentProbed(environment=await run.executor.install(plan.packages, wheels_only=True)))
    except BadInput as error:
        run.journal.notice(f"Going on without them. {error}", "warning")
        return plan.model_copy(update={"packages": ()})
    return plan


def _fixed_test_set(run: RunContext, plan: Plan) -> bool:
    if run.state.goal.exact is not None:
        return not run.state.goal.exact
    # Withheld answers that no seed varies are a test set, whatever the model thinks.
    answers = any(file.access == "hidden" and not is_code(path) for path, file in run.state.inputs.items())
    return plan.fixed_test_set or (answers and not evaluator_reads(run, plan, "ARI_SEED"))


def _warn(run: RunContext, baseline: Measurement | None) -> None:
    if baseline and not baseline.valid:
        output = one_line(output_of(run, baseline, 600), 700)
        run.journal.notice(
            f"The provided files give no baseline, so the model will write one. {baseline.error} {output}", "warning"
        )
    if run.plan.fixed_test_set and not run.plan.study and run.plan.evaluate and not holds_data_out(run):
        run.journal.notice(
            "The score stands for unseen data, and there is one test set, so the verdict will be `unconfirmed`. "
            "To hold data out, add a `Confirm:` command that scores other data, or have the evaluator read ARI_SPLIT. "
            "If the score is the result itself, add `Exact: yes`.",
            "warning",
        )


@tool("evaluator")
async def make_metric_spec(run: RunContext) -> dict[str, Any]:
    """The run's metrics and their contract, which were fixed before its first node."""
    plan = run.state.plan
    if plan is None:
        raise ToolError("This run has not settled its metric yet. Take it further with `ari resume`.")
    names = dict.fromkeys([plan.metric, *(metric.name for metric in plan.other_metrics)])
    return {"expected_metrics": list(names), "metric_keyword": plan.metric, "metric_contract": plan}
