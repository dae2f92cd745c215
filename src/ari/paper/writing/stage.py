"""Writes and refines `full_paper.md`. The draft behind each version is in the journal, under that version's hash."""

from typing import Any

from ari.context import RunContext
from ari.paper.files import MARKDOWN, REVISIONS, TEX
from ari.paper.outputs import is_edited, read_json, update_latex, write_output
from ari.paper.writing.draft import Assembly, Draft
from ari.paper.writing.writer import Writer
from ari.records import fingerprint, sha256

AUTHORSHIP = "paper_authorship.json"


async def write_paper(run: RunContext) -> dict[str, Any]:
    for name in (MARKDOWN, TEX):
        _clear_if_set_aside(run, name)
    if is_edited(run, MARKDOWN):
        update_latex(run, draft=True)
        return {"skipped": f"{MARKDOWN} was edited. Delete it to have the paper written anew."}
    writer = Writer(run)
    return _save(run, writer, await writer.draft())


async def refine_paper(run: RunContext) -> dict[str, Any]:
    """Take up the reviews' suggestions. Only the model's own text changes, and no number in it."""
    file = run.dir / MARKDOWN
    stored = run.state.remembered.get(f"paper/draft/{sha256(file.read_bytes())}") if file.exists() else None
    if stored is None or is_edited(run, TEX):
        return {"skipped": "The paper was edited, or is not written yet."}
    writer, draft = Writer(run), Draft.model_validate(stored)
    suggestions = read_json(run, REVISIONS).get("suggested_revisions", [])
    remarks = [(s.get("section", ""), f"{s.get('problem', '')} {s.get('suggestion', '')}") for s in suggestions]
    asks = run.settings.writing == "full" and run.settings.max_revision_rounds
    revised = await writer.revised(draft, writer.by_section(remarks)) if asks else draft
    changed = [name for name, text in revised.texts.items() if text.markdown != draft.texts[name].markdown]
    return _save(run, writer, revised) | {"revised": changed}


def _clear_if_set_aside(run: RunContext, name: str) -> None:
    """The workflow keeps a copy of an edit, and asks for a new paper only when told to or when the search went on."""
    if is_edited(run, name):
        data = (run.dir / name).read_bytes()
        if any(copy.read_bytes() == data for copy in (run.dir / "edits").glob("full_paper.*")):
            (run.dir / name).unlink()


def _save(run: RunContext, writer: Writer, draft: Draft) -> dict[str, Any]:
    paper = Assembly(writer.account, draft, brief=run.settings.writing == "brief")
    markdown = paper.markdown()
    if run.state.remembered.get(key := f"paper/draft/{sha256(markdown.encode())}") != draft.model_dump(mode="json"):
        run.journal.remember(key, draft)
    write_output(run, MARKDOWN, markdown, fingerprint(writer.account.evidence))
    run.dir.write_json(AUTHORSHIP, paper.authorship)
    update_latex(run, draft=True)
    return {"words": paper.authorship["words"], "model_share": paper.authorship["model_share"]}
