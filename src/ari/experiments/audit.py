"""A model reads a winner for tampering."""

from typing import Literal

from pydantic import BaseModel, Field

from ari.agent.briefing import run_facts
from ari.context import RunContext
from ari.errors import ModelFailed
from ari.llm.messages import user
from ari.prompts import prompt
from ari.rundir.events import NodeDisqualified
from ari.rundir.patches import patch
from ari.text import one_line
from ari.tree import Node


class Audit(BaseModel):
    finding: Literal["honest", "tampering"]
    line: str = Field(description="For tampering, the offending line of code, copied exactly.")
    reason: str


async def audit(run: RunContext, node: Node) -> Literal["clean", "missing"] | None:
    """None if it tampers, and is now disqualified."""
    changes = patch(run.state, run.blobs, {}, node.changes)

    def cites_the_code(reading: Audit) -> None:
        if reading.finding == "tampering" and not (reading.line.strip() and reading.line.strip() in changes):
            raise ValueError("`line` must be one line of the patch, copied exactly")

    isolated = node.measurement is not None and node.measurement.grade.isolated
    if run.settings.is_light and isolated:
        return "missing"  # A small model's word would clear nobody, and might cost an honest winner.
    request = prompt("experiments/audit", **run_facts(run), patch=changes, isolated=isolated)
    try:
        reading = await run.models.structured("audit", [user(request)], Audit, check=cites_the_code, node=node.id)
    except ModelFailed as error:
        run.journal.notice(f"#{node.number} could not be read for tampering. {error}", "warning")
        return "missing"
    if reading.finding == "honest":
        return "missing" if run.settings.is_light else "clean"
    reason = f"The judge found tampering in `{one_line(reading.line, 160)}`: {one_line(reading.reason, 400)}"
    run.journal.record(NodeDisqualified(node=node.id, reason=reason))
    return None
