"""The claim gate, as tools."""

import asyncio
from typing import Any, Literal

from ari.errors import PaperRefused
from ari.paper.files import TEX
from ari.paper.gate.report import Report, claim_links
from ari.paper.gate.verification import audit_run, verify_run
from ari.paper.outputs import set_outdated_aside
from ari.tools.catalog import tool
from ari.tools.tool import Caller

Phase = Literal["draft", "final"]
SHOWN_FINDINGS = 10


@tool("paper")
async def link_paper_claims(caller: Caller, phase: Phase = "draft") -> dict[str, Any]:
    """List each number and anchor of full_paper.tex with the fact that it states."""
    links = claim_links(await asyncio.to_thread(audit_run, caller.run.journal))
    caller.run.dir.write_json("paper_claim_links_final.json" if phase == "final" else "paper_claim_links.json", links)
    return dict(links["counts"])


@tool("evaluator")
async def claim_evidence_hard_gate(caller: Caller, phase: Phase = "draft") -> dict[str, Any]:
    """Check full_paper.tex against the evidence. In strict mode, a finding in the final phase refuses the paper."""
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
    report = await asyncio.to_thread(_report, caller, phase)
    blocks = bool(report.errors) and phase == "final" and mode == "strict"
    run.dir.write_json(name, head | report.model_dump(exclude={"paper"}) | {"should_block": blocks})
    listing = "".join(f"\n  {error}" for error in report.errors[:SHOWN_FINDINGS])
    summary = f"The claim gate has {len(report.errors)} finding(s) in {TEX}; `ari verify` lists them all.{listing}"
    if blocks:
        set_outdated_aside(run)
        raise PaperRefused(f"{summary}\nCorrect the paper, then run `ari paper`.")
    if report.errors and phase == "final":
        run.journal.notice(summary, "warning")
    return {"status": report.status, "errors": len(report.errors), "warnings": len(report.warnings)}


def _report(caller: Caller, phase: Phase) -> Report:
    run, scope = caller.run, caller.run.settings.comparison_scope
    if phase == "final":
        # The PDF is made after this gate, so its age says nothing here.
        return verify_run(run.journal, scope, pdf=False)
    # Other stages are still writing the files around a draft.
    audit = audit_run(run.journal)
    return Report.of(run.dir / TEX, audit.findings(scope=scope), audit)
