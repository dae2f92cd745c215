"""A model compares the paper's words with the evidence, for the overclaims that no rule can catch."""

from collections.abc import Collection
from typing import Any

from pydantic import BaseModel, Field

from ari.context import RunContext
from ari.errors import ModelFailed
from ari.llm.messages import user
from ari.paper.briefing import listing
from ari.paper.evidence import Evidence
from ari.paper.gate.contract import untested_claims
from ari.paper.gate.ledger import describe
from ari.paper.gate.names import squeezed
from ari.paper.review.revisions import Revision
from ari.prompts import prompt
from ari.text import first_of

ROLE = "review"
MAX_CONFIGURATIONS = 30


class Overclaim(Revision):
    quote: str


class SemanticReview(BaseModel):
    overclaims: list[Overclaim]
    evidence_support: float = Field(ge=0, le=1)


def no_semantic_review(status: str, reason: str) -> dict[str, Any]:
    return {"status": status, "reason": reason, "scores": {}, "warnings": [], "suggested_revisions": []}


async def review_wording(
    run: RunContext, paper: str, evidence: Evidence, stated: Collection[str] = ()
) -> dict[str, Any]:
    shown = {config.id for config in evidence.lineage(evidence.presented)}
    shown |= {config.id for config in evidence.configurations.values() if config.label in ("ablation", "validation")}
    configurations = sorted(evidence.configurations.values(), key=lambda c: c.id not in shown)[:MAX_CONFIGURATIONS]
    question = prompt(
        "paper/review/semantic",
        paper=paper,
        evidence=evidence,
        facts=listing(evidence, stated),
        configurations=[
            (
                config,
                run.state.tree[config.node].direction,
                first_of([describe(evidence.facts[f]) for f in config.facts.values()], 8),
            )
            for config in configurations
        ],
        untested=untested_claims(evidence),
    )
    try:
        answer = await run.models.structured(ROLE, [user(question)], SemanticReview)
    except ModelFailed as error:
        return no_semantic_review("not_done", str(error))
    # A complaint about words that the paper does not have would send the writer after nothing.
    letters = squeezed(paper)
    real = [found for found in answer.overclaims if " " in found.quote.strip() and squeezed(found.quote) in letters]
    return {
        "status": "warn" if real else "passed",
        "scores": {"evidence_support": answer.evidence_support},
        "warnings": [found.model_dump() for found in real],
        "suggested_revisions": [
            {"section": found.section, "problem": f'"{found.quote}": {found.problem}', "suggestion": found.suggestion}
            for found in real
        ],
        "detected_overclaim_count": len(real),
        "discarded_count": len(answer.overclaims) - len(real),
    }
