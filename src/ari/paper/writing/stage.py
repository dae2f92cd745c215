"""Writes and refines `full_paper.md`. The draft behind each version is in the journal, under that version's hash."""

from typing import Any

from ari.context import RunContext
from ari.paper.files import MARKDOWN, REVISIONS, TEX
from ari.paper.outputs import read_json, update_latex, write_output
from ari.paper.writing.proofs import Proofs
from ari.paper.writing.writer import Writer
from ari.protocol.draft import Draft
from ari.records import fingerprint, sha256
from ari.rundir.edits import is_edited
from ari.rundir.events import PaperDrafted
from ari.tools.catalog import tool

AUTHORSHIP = "paper_authorship.json"


@tool("paper")
async def write_paper_iterative(run: RunContext) -> dict[str, Any]:
    """Outline, write, check and revise the paper: full_paper.md, full_paper.tex and refs.bib."""
    if is_edited(run.journal, MARKDOWN):
        update_latex(run, draft=True)
        return {"skipped": f"{MARKDOWN} was edited. Delete it to have the paper written anew."}
    writer = Writer(run)
    return _save(run, Proofs(run, writer.account), await writer.draft())


@tool("paper")
async def paper_refine(run: RunContext) -> dict[str, Any]:
    """Revise the paper by review_merge_log.json. Only the model's own text changes; what the gate then fails goes."""
    file = run.dir / MARKDOWN
    draft = run.state.drafts.get(sha256(file.read_bytes())) if file.exists() else None
    if draft is None or is_edited(run.journal, TEX):
        return {"skipped": "The paper was edited, or is not written yet."}
    writer = Writer(run)
    suggestions = read_json(run, REVISIONS).get("suggested_revisions", [])
    remarks = [(s.get("section", ""), f"{s.get('problem', '')} {s.get('suggestion', '')}") for s in suggestions]
    asks = run.settings.writing == "full" and run.settings.max_revision_rounds
    revised = await writer.revised(draft, writer.by_section(remarks)) if asks else draft
    changed = [name for name, text in revised.texts.items() if text.markdown != draft.texts[name].markdown]
    proofs = Proofs(run, writer.account)
    passed = revised if run.settings.claim_gate_mode == "off" else await proofs.verified(revised)
    return _save(run, proofs, passed) | {"revised": changed}


def _save(run: RunContext, proofs: Proofs, draft: Draft) -> dict[str, Any]:
    paper = proofs.assembled(draft)
    proofs.store(paper)
    markdown = paper.markdown()
    if run.state.drafts.get(digest := sha256(markdown.encode())) != draft:
        run.journal.record(PaperDrafted(markdown=digest, draft=draft))
    write_output(run, MARKDOWN, markdown, fingerprint(proofs.account.evidence))
    run.dir.write_json(AUTHORSHIP, paper.authorship)
    update_latex(run, draft=True)
    return {"words": paper.authorship["words"], "model_share": paper.authorship["model_share"]}
