"""How a goal was understood, and what a run of it would take."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ari.cli.output import facts, table
from ari.cli.views.numbers import dollars, number
from ari.protocol.goal import Goal, ProvidedFile
from ari.protocol.lines import PROTOCOL_FILE, protocol_lines
from ari.protocol.measurement import Measurement
from ari.protocol.plan import Plan
from ari.text import cut_middle, first_of, format_duration

if TYPE_CHECKING:
    from ari.run.estimate import Estimate

MAX_LINES = 40
_AUTHORS = {"user": "yours", "model": "the model's, frozen", "self_reported": "none: a candidate reports its own score"}


def describe(goal: Goal, plan: Plan, files: Sequence[ProvidedFile]) -> list[str]:
    lines = protocol_lines(goal, plan, files)
    more = [f"... and {len(lines) - MAX_LINES} more, in {PROTOCOL_FILE}"] * (len(lines) > MAX_LINES)
    asked = goal.resources.model_dump(exclude_defaults=True)
    rows = [
        ("Goal", goal.title),
        ("Protocol", "\n".join([*filter(None, lines[:MAX_LINES]), *more])),
        ("Held out", first_of([file.path for file in files if file.held_out], 12)),
        ("Evaluator", _AUTHORS[plan.evaluator_author] if plan.evaluate else "the model has yet to write one"),
        ("Resources", ", ".join(f"{name} {value}" for name, value in asked.items())),
    ]
    return [*facts(rows), *(f"Note: {note}" for note in goal.notes)]


def reading(plan: Plan, baseline: Measurement | None) -> list[str]:
    """The baseline's value, and the very line that gave it."""
    if baseline is None or not baseline.valid or plan.metric not in baseline.values:
        return []
    return facts([("Baseline", f"{plan.metric} {number(baseline.values[plan.metric])}{_source(baseline)}")])


def _source(baseline: Measurement) -> str:
    first = " (the first of its cells)" if baseline.rows and baseline.rows.scored else ""
    return f"\nread from{first}: {baseline.quote}" if baseline.quote else ""


def commands(plan: Plan) -> str:
    if not plan.evaluate:
        return "by an evaluator that the model has yet to write"
    steps = ", then ".join(f"`{command}`" for command in (plan.run, plan.evaluate) if command)
    author = {"user": "", "model": " (written by the model, now frozen)", "self_reported": " (self-reported)"}
    return steps + author[plan.evaluator_author] + (f"; confirmed by `{plan.confirm}`" if plan.confirm else "")


def dry_run(estimate: Estimate) -> list[str]:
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
    values = first_of([f"{name} {number(value)}" for name, value in measurement.values.items()], 20)
    return f"{values}, in {format_duration(measurement.seconds)}{_source(measurement)}\n{measurement.grade}"
