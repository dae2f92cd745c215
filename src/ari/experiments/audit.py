"""A model reads a winner that ran beside its evaluator for tampering."""

from typing import Literal

from pydantic import BaseModel, Field

from ari.agent.briefing import run_facts
from ari.context import RunContext
from ari.llm.messages import user
from ari.prompts import prompt
from ari.rundir.patches import patch
from ari.text import one_line
from ari.tree import Node


class Audit(BaseModel):
    finding: Literal["honest", "tampering"]
    line: str = Field(description="For tampering, the offending line of code, copied exactly.")
    reason: str


async def tampering_in(run: RunContext, node: Node) -> str | None:
    """How a candidate that ran beside its evaluator games it, if it does. May raise ModelFailed."""
    changes = patch(run.state, run.blobs, {}, node.changes)

    def cites_the_code(audit: Audit) -> None:
        if audit.finding == "tampering" and not (audit.line.strip() and audit.line.strip() in changes):
            raise ValueError("`line` must be one line of the patch, copied exactly")

    request = prompt("experiments/audit", **run_facts(run), patch=changes)
    audit = await run.models.structured("audit", [user(request)], Audit, check=cites_the_code, node=node.id)
    if audit.finding == "honest":
        return None
    return f"The judge found tampering in `{one_line(audit.line, 160)}`: {one_line(audit.reason, 400)}"
