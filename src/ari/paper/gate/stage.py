"""The claim gate, as tools."""

import asyncio
from typing import Any, Literal

from ari.paper.files import TEX
from ari.paper.gate.papers import papers_of_run
from ari.paper.gate.report import Report, claim_links
from ari.paper.gate.verification import verify_run
from ari.paper.outputs import refuse_if_strict
from ari.paper.writing.proofs import read_own_paper
from ari.tools.catalog import tool
from ari.tools.tool import Caller

Phase = Literal["draft", "final"]


@tool("paper")
async def link_paper_claims(caller: Caller, phase: Phase = "draft") -> dict[str, Any]:
    """List each number and anchor of full_paper.tex with the fact that it states."""
    papers = await asyncio.to_thread(papers_of_run, caller.run.journal, caller.run.dir / TEX)
    links = claim_links(papers.audits[0])
    caller.run.dir.write_json("paper_claim_links_final.json" if phase == "final" else "paper_claim_links.json", links)
    return dict(links["counts"])


@tool("evaluator")
async def claim_evidence_hard_gate(caller: Caller, phase: Phase = "draft") -> dict[str, Any]:
    """Check the paper against the evidence. The final phase has edits read first, and in strict mode it refuses."""
    run, settings = caller.run, caller.run.settings
    name, mode = f"evaluation/claim_evidence_hard_gate_{phase}.json", settings.claim_gate_mode
    head = {
        "gate": "claim_evidence_hard_gate",
        "phase": phase,
        "policy": mode,
        "comparison_scope": settings.comparison_scope,
    }
    if mode == "off":
        run.dir.write_json(name, head | {"status": "skipped", "should_block": False, "errors": [], "warnings": []})
        run.journal.notice("The claim gate is off, so the paper is unchecked. `ari verify` checks it.", "warning")
        return {"skipped": "claim_gate_mode is off"}
    if phase == "final":  # Publishing checks the paper again, outside the pipeline, and must not need a model.
        await read_own_paper(run, rounds=2 if run.state.ended is None else 0)
    report = await asyncio.to_thread(_report, caller, phase)
    blocks = bool(report.errors) and phase == "final" and mode == "strict"
    run.dir.write_json(name, head | report.model_dump(exclude={"paper"}) | {"should_block": blocks})
    if report.errors and phase == "final":
        refuse_if_strict(run, report)
        run.journal.notice(report.summary, "warning")
    counts = {name: len(getattr(report, name)) for name in ("errors", "unread", "warnings")}
    return {"status": report.status, **counts}


def _report(caller: Caller, phase: Phase) -> Report:
    run, scope = caller.run, caller.run.settings.comparison_scope
    if phase == "final":
        # The PDF is made after this gate, so its age says nothing here.
        return verify_run(run.journal, scope, pdf=False)
    # Other stages are still writing the files around a draft.
    audit = papers_of_run(run.journal, run.dir / TEX).audits[0]
    return Report.of(run.dir / TEX, audit.findings(scope), audit)
