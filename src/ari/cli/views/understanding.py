"""How a goal was understood, and what a run of it would take."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ari.cli.output import facts, table
from ari.cli.views.numbers import dollars, number
from ari.protocol.goal import Goal, Metric, ProvidedFile
from ari.protocol.measurement import Measurement
from ari.protocol.plan import Plan
from ari.text import cut_middle, first_of, format_duration

if TYPE_CHECKING:
    from ari.run.estimate import Estimate

MAX_NAMES = 12
_NO_TIMEOUT = "the setting command_timeout; a limit in the prose is not enforced without a `Timeout:` line"


def describe(goal: Goal, plan: Plan, files: Sequence[ProvidedFile]) -> list[str]:
    unit = f", in {plan.unit}" if plan.unit else ""
    stated = bool(goal.metrics and goal.metrics[0].direction)
    asked = goal.resources.model_dump(exclude_defaults=True)
    rows = [
        ("Goal", goal.title),
        ("Study", "yes: conditions are compared" + _by_model(goal.study is not None) if plan.study else ""),
        ("Metric", f"{plan.metric} ({plan.direction}{unit}){_by_model(stated)}" if not plan.study else ""),
        ("Also reported", ", ".join(metric.name for metric in goal.metrics[1:])),
        ("Bounds", ", ".join(bounds for metric in goal.metrics if (bounds := _bounds(metric)))),
        ("Factors", ", ".join(name + " (step)" * (name == plan.step) for name in plan.factors)),
        ("Seeds", str(goal.seeds or "")),
        ("Target", "" if goal.target is None else number(goal.target)),
        ("Measuring", commands(plan)),
        ("Exclusive", ("yes" if plan.exclusive else "no") + _by_model(goal.exclusive is not None)),
        ("Editable", _names([file for file in files if file.access == "editable"]) or "only files that nodes add"),
        ("Protected", _names([file for file in files if file.access == "protected" and not file.shared])),
        ("Read-only", _names([file for file in files if file.access == "protected" and file.shared])),
        ("Hidden", _names([file for file in files if file.access == "hidden"])),
        ("Environment", ", ".join(goal.environment)),
        ("Packages", ", ".join(plan.packages)),
        ("Network", "yes" if goal.network else ""),
        ("Timeout", format_duration(goal.timeout) if goal.timeout else _NO_TIMEOUT),
        ("Keep", ", ".join(goal.keep)),
        ("Artifacts", ", ".join(goal.artifacts)),
        ("Resources", ", ".join(f"{name} {value}" for name, value in asked.items())),
    ]
    return [*facts(rows), *(f"Note: {note}" for note in goal.notes)]


def commands(plan: Plan) -> str:
    if not plan.evaluate:
        return "by an evaluator that the model has yet to write"
    steps = ", then ".join(f"`{command}`" for command in (plan.run, plan.evaluate) if command)
    author = {"user": "", "model": " (written by the model, now frozen)", "self_reported": " (self-reported)"}
    return steps + author[plan.evaluator_author] + (f"; confirmed by `{plan.confirm}`" if plan.confirm else "")


def dry_run(estimate: "Estimate") -> list[str]:
    rows = [
        ("Baseline", _baseline(estimate.baseline, estimate.baseline_output)),
        ("Model", f"{estimate.model}, {estimate.driver} driver"),
        ("Sandbox", estimate.sandbox),
        ("Search", f"{estimate.max_nodes} nodes, {estimate.parallel} at once"),
        ("Estimate", f"about {format_duration(estimate.seconds)}, {dollars(estimate.cost_usd)}"),
        ("Assuming", estimate.assumptions),
    ]
    return [*describe(estimate.goal, estimate.plan, estimate.inputs), "", *table(rows)]


def _baseline(measurement: Measurement | None, output: str) -> str:
    if measurement is None:
        return "not measured: there is no evaluator yet"
    if not measurement.valid:
        return f"invalid: {measurement.error}\n{cut_middle(output, 2000).rstrip()}"
    values = ", ".join(f"{name} {number(value)}" for name, value in measurement.values.items())
    return f"{values}, in {format_duration(measurement.seconds)}\nby {measurement.grade}"


def _by_model(stated: bool) -> str:
    return "" if stated else " [not stated in the goal]"


def _bounds(metric: Metric) -> str:
    sides = ((">=", metric.at_least), ("<=", metric.at_most))
    return ", ".join(f"{metric.name} {sign} {number(bound)}" for sign, bound in sides if bound is not None)


def _names(files: list[ProvidedFile]) -> str:
    return first_of([file.path for file in files], MAX_NAMES)
