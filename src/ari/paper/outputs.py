"""From `full_paper.md` to LaTeX, PDF and HTML. A file that the user has edited is never written over."""

import asyncio
import json
import shutil
from dataclasses import replace
from typing import Any

from ari.config.paper import Template
from ari.context import RunContext
from ari.errors import AriError, PaperRefused, ToolError
from ari.paper.availability import read_availability
from ari.paper.citations import bibliography, read_literature
from ari.paper.facts import gather_evidence
from ari.paper.files import BIB, HTML, LEDGER, MARKDOWN, PDF, TEX, UNREAD
from ari.paper.gate.report import Report
from ari.paper.gate.verification import verify_run
from ari.paper.render import pdf
from ari.paper.render.document import Manuscript
from ari.paper.render.html import Html
from ari.paper.render.latex import Latex, with_availability
from ari.paper.templating import layout_of, layouts
from ari.records import sha256
from ari.rundir.edits import announce, is_edited
from ari.tools.catalog import tool

OUTDATED = {PDF: "full_paper.outdated.pdf", HTML: "full_paper.outdated.html"}
MAX_SOURCE_BYTES = 2_000_000


def write_output(run: RunContext, name: str, content: str | bytes, source: str | None) -> None:
    """Write one of the paper's files, and record the SHA-256 of what it was made from."""
    data = content.encode() if isinstance(content, str) else content
    digest, file = sha256(data), run.dir / name
    if name in (MARKDOWN, TEX, BIB):
        announce(run.journal, name, data)
    if name == PDF or not file.exists() or file.read_bytes() != data:
        run.dir.write(name, data)
    run.dir.write_json(LEDGER, read_json(run, LEDGER) | {name: {"sha256": digest, "source": source}})


def read_json(run: RunContext, name: str) -> dict[str, Any]:
    """What another stage left; empty if it left nothing."""
    try:
        value = json.loads((run.dir / name).read_bytes()) if (run.dir / name).exists() else {}
    except ValueError as error:
        raise ToolError(f"{run.dir / name} is damaged ({error}). Delete it and run `ari paper`.") from error
    return value if isinstance(value, dict) else {}


def read_source(run: RunContext, name: str) -> str:
    file = run.dir / name
    if not file.exists():
        raise ToolError(f"There is no {name} yet. Run `ari paper`.")
    if file.stat().st_size > MAX_SOURCE_BYTES:
        raise ToolError(f"{name} is larger than {MAX_SOURCE_BYTES:,} bytes. Shorten it.")
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ToolError(f"{name} is not UTF-8 text. Save it as UTF-8 and run `ari paper`.") from error


def manuscript_of(run: RunContext, markdown: str) -> Manuscript:
    return Manuscript(
        markdown=markdown,
        evidence=gather_evidence(run.journal),
        sources=read_literature(run.dir).by_key,
        folder=run.dir.path,
        layout=layout_of(run.settings),
        author=run.settings.author_name or f"ARI, with {run.models.name('write').rpartition('/')[2]}",
    )


def update_latex(run: RunContext, *, draft: bool = False) -> Manuscript:
    """Bring the .tex and refs.bib up to date. An edited .tex gets the Code Availability block and nothing else.

    A `draft` lacks that block, so that what the reviewers read does not depend on how far the bundle has come.
    """
    manuscript = manuscript_of(run, read_source(run, MARKDOWN))
    if not draft:
        manuscript = replace(manuscript, availability=read_availability(run.dir))
    source = sha256((run.dir / MARKDOWN).read_bytes())
    if not is_edited(run.journal, BIB):
        write_output(run, BIB, bibliography(manuscript.sources.values()), source)
    if not is_edited(run.journal, TEX):
        write_output(run, TEX, Latex(manuscript).document(source), source)
        return manuscript
    tex = read_source(run, TEX)
    if manuscript.availability and (changed := with_availability(tex, manuscript.availability)) != tex:
        run.dir.write(TEX, changed)
    if source not in tex:
        text = f"{TEX} was edited, so it does not follow later changes to {MARKDOWN}. Delete it to have it made anew."
        run.journal.notice(text, "warning")
    return manuscript


def set_outdated_aside(run: RunContext) -> None:
    """When the paper as it stands can have no PDF or HTML, an earlier one must not pass for it."""
    for name, outdated in OUTDATED.items():
        if (run.dir / name).exists():
            (run.dir / name).replace(run.dir / outdated)


async def gate(run: RunContext) -> Report | None:
    """The paper as it stands; None if the gate is off. Raises PaperRefused."""
    if run.settings.claim_gate_mode == "off":
        return None
    report = await asyncio.to_thread(verify_run, run.journal, run.settings.comparison_scope, pdf=False)
    refuse_if_strict(run, report)
    return report


def refuse_if_strict(run: RunContext, report: Report) -> None:
    if report.errors and run.settings.claim_gate_mode == "strict":
        set_outdated_aside(run)
        raise PaperRefused(f"{report.summary}\nCorrect the paper, then run `ari paper`.")


@tool("paper")
async def compile_paper(run: RunContext) -> dict[str, Any]:
    """Make full_paper.pdf and full_paper.html, if the claim gate lets it. Where it has a doubt, they say so."""
    try:
        manuscript = update_latex(run)
        report = await gate(run)
        manuscript = replace(manuscript, mark=report.mark if report else "UNVERIFIED: the claim gate was off.")
    except AriError:
        set_outdated_aside(run)
        raise
    source, tex_source = (sha256((run.dir / name).read_bytes()) for name in (MARKDOWN, TEX))
    html = Html(manuscript).document(run.journal, source, [*filter(None, [manuscript.mark]), *_notes(run)])
    try:
        made = await _pdf(run, manuscript)
    except ToolError:
        set_outdated_aside(run)
        raise
    finally:
        write_output(run, HTML, html, source)
    write_output(run, PDF, made.data, tex_source)
    run.dir.write_json(LEDGER, read_json(run, LEDGER) | {UNREAD: len(report.unread) if report else 0})
    for name in OUTDATED.values():
        (run.dir / name).unlink(missing_ok=True)
    pages, limit = pdf.page_count(made.data), manuscript.layout.page_limit
    over = [f"The paper has {pages} pages in all, and {manuscript.layout.name} allows {limit}."]
    warnings = [*made.repairs, *(over if limit and pages > limit else [])]
    for warning in warnings:
        run.journal.notice(warning, "warning")
    return {"engine": made.engine, "pages": pages, "warnings": warnings}


async def _pdf(run: RunContext, manuscript: Manuscript) -> pdf.Pdf:
    tex, engine = read_source(run, TEX), run.settings.pdf_engine
    if is_edited(run.journal, TEX):
        remedy = f"Mend that, or delete {TEX} and make your edits in {MARKDOWN}"
        if engine == "typst":
            raise ToolError(
                f"{TEX} was edited, and Typst cannot compile it. Leave pdf_engine on auto. Or delete {TEX}."
            )
    elif engine == "typst" or (engine == "auto" and not shutil.which(pdf.tex_program(tex))):
        return await asyncio.to_thread(pdf.with_typst, manuscript)
    else:
        remedy = "Mend that, or set pdf_engine to typst"
    try:
        return await pdf.with_tex(run, tex, manuscript.mark)
    except ToolError as error:
        if engine == "tex" or is_edited(run.journal, TEX):
            raise ToolError(f"{TEX} gives no PDF: {error}. {remedy}; then run `ari paper`.") from error
        made = await asyncio.to_thread(pdf.with_typst, manuscript)
        return made._replace(repairs=(f"The PDF was made with Typst, since {error}.", *made.repairs))


def _notes(run: RunContext) -> list[str]:
    report = read_json(run, "reproducibility_report.json")
    rerun, replication = report.get("rerun") or {}, report.get("replication") or {}
    verdict = str(rerun.get("verdict", "not checked")).replace("_", " ")
    notes = [f"Re-run of the bundle: {verdict}. {rerun.get('summary', '')}"]
    if replication:
        notes.append(f"Replication from the text: {replication.get('status')}. {replication.get('summary', '')}")
    if is_edited(run.journal, TEX):
        notes.append(f"{TEX} was edited by hand. This page follows {MARKDOWN}, and lacks those edits.")
    return notes


@tool("paper")
async def inject_code_availability(run: RunContext) -> dict[str, Any]:
    """Bring full_paper.tex up to date with full_paper.md and with the bundle's digest and address."""
    availability = update_latex(run).availability
    return {"injected": availability is not None, **(availability.model_dump() if availability else {})}


@tool("paper")
async def check_format(run: RunContext, venue: Template) -> dict[str, Any]:
    """Whether full_paper.pdf, with its references and appendix, keeps to the venue's page limit."""
    if not (file := run.dir / PDF).exists():
        raise ToolError(f"There is no {PDF} yet. Call compile_paper first.")
    pages, limit = pdf.page_count(file.read_bytes()), layouts()[venue].page_limit
    return {"ok": limit is None or pages <= limit, "pages": pages, "page_limit": limit}


@tool("paper", runless=True)
async def list_venues(run: RunContext) -> dict[str, Any]:
    """The paper's layouts, with their page limits."""
    return {"venues": [{"id": name, **layout.model_dump()} for name, layout in layouts().items()]}
