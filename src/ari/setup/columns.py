"""Settles which columns of the baseline's rows say what was measured."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field

from ari.context import RunContext
from ari.errors import BadInput, ModelFailed
from ari.llm.messages import user
from ari.measure.measuring import Tried
from ari.measure.scoring import said_of
from ari.prompts import prompt
from ari.protocol import rows
from ari.protocol.plan import Plan
from ari.text import first_of


class Columns(BaseModel):
    factors: list[str]
    step: str = Field(description='One of the factors, or "".')


async def settle_columns(run: RunContext, plan: Plan, tried: Tried) -> dict[str, Any]:
    """The plan's `factors` and `step`."""
    if tried.report is None or not tried.report.rows:
        # Where the evaluator works and has no rows, a `Factors:` line is about nothing.
        return {"factors": (), "step": None} if tried.measurement.valid else {}
    columns = rows.columns_of(tried.report.rows)
    unnamed = {name: cells for name, cells in columns.items() if name not in plan.metrics}
    if not (plan.factors or run.settings.is_light) and any(map(_has_numbers, unnamed.values())):
        plan = await _as_proposed(run, plan, unnamed)
    try:
        table = rows.tabulate(columns, said_of(run, plan))
    except ValueError as error:
        raise BadInput(f"The evaluator's rows cannot be read: {error}. Mend them, or the `Factors:` line.") from error
    for name in (name for name in run.state.goal.factors if name not in table.factors):
        raise BadInput(f"`Factors:` names {name}, and the evaluator's rows have: {', '.join(columns)}. Mend that line.")
    _tell(run, table, plan)
    return {"factors": table.factors, "step": table.step}


def _has_numbers(cells: Sequence[Any]) -> bool:
    return any(type(cell) in (int, float) for cell in cells)


async def _as_proposed(run: RunContext, plan: Plan, unnamed: rows.Columns) -> Plan:
    """The model sees no value, which could be a hidden one. What it leaves out is added if the rows need it."""
    kinds = {
        name: f"{'numbers' if _has_numbers(cells) else 'text'}, {len(set(map(str, cells)))} different"
        for name, cells in unnamed.items()
        if list not in map(type, cells)
    }

    def names_columns(reply: Columns) -> None:
        if unknown := {*reply.factors, *filter(None, [reply.step])} - kinds.keys():
            raise ValueError(f"{', '.join(sorted(unknown))} is not among the columns")
        if reply.step and not _has_numbers(unnamed[reply.step]):
            raise ValueError("`step` must be a column of numbers")

    size = len(next(iter(unnamed.values())))
    request = prompt("setup/columns", goal=run.state.goal, plan=plan, kinds=kinds, size=size)
    with suppress(ModelFailed):
        reply = await run.models.structured("plan", [user(request)], Columns, check=names_columns)
        return plan.model_copy(update={"factors": tuple(reply.factors), "step": reply.step or None})
    return plan


def _tell(run: RunContext, table: rows.Table, plan: Plan) -> None:
    if len(set(zip(table.metric, *(table.labels[name] for name in table.factors), strict=True))) < len(table.value):
        run.journal.notice(
            "Some of the evaluator's rows are alike in every factor, so they count as repeats and are averaged. "
            "If a column tells them apart, add it to the goal's `Factors:` line."
        )
    if run.state.hides and (withheld := [name for name in dict.fromkeys(table.metric) if name not in plan.metrics]):
        run.journal.notice(
            f"The evaluator sees hidden files, so these columns and lists are not kept: {first_of(withheld, 20)}. "
            "Name them under `Metrics:` to have them kept.",
            "warning",
        )
