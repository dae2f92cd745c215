"""Edits to `full_paper.md` that have not reached the LaTeX yet."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ari.config.review import ComparisonScope
from ari.errors import ToolError
from ari.paper.citations import read_literature
from ari.paper.files import MARKDOWN, TEX
from ari.paper.gate.check import Audit
from ari.paper.gate.findings import Finding
from ari.records import hash_file
from ari.rundir.edits import is_edited
from ari.rundir.reader import JournalReader

TEX_OUTDATED = "tex_outdated"
_MADE_FROM = re.compile(rf"^% Made from {MARKDOWN}, SHA-256 ([0-9a-f]{{64}})", re.MULTILINE)


def is_ahead(run: JournalReader, tex: str) -> bool:
    """Whether the Markdown has changed since this LaTeX was made from it."""
    made, file = _MADE_FROM.search(tex), run.dir / MARKDOWN
    return bool(made and file.is_file() and hash_file(file) != made[1])


def pending_edits(run: JournalReader, markdown: str, audit: Audit, scope: ComparisonScope) -> Iterator[Finding]:
    """What the gate will find once they have, beyond what it finds in the `audit` of the LaTeX as it is."""
    lacks = f"{MARKDOWN} has changed since {TEX} was made from it, so the .tex and the PDF lack those edits."
    if is_edited(run, TEX):
        step = f"They are not checked: {TEX} was edited too. Make them there, or delete it and run `ari paper`."
        yield Finding(TEX_OUTDATED, 0, f"{lacks} {step}", severity="warning")
        return
    yield Finding(TEX_OUTDATED, 0, f"{lacks} Run `ari paper`.", severity="warning")
    try:
        edited = Audit(_as_latex(run, markdown, audit), audit.evidence, audit.code)
    except ToolError as error:
        yield Finding("unreadable", 0, str(error))
        return
    known = {replace(finding, line=0) for finding in audit.findings(scope=scope)}
    for finding in edited.findings(scope=scope):
        if replace(finding, line=0) not in known:
            yield replace(finding, line=0, message=f"In {MARKDOWN}: {finding.message}")


def _as_latex(run: JournalReader, markdown: str, audit: Audit) -> str:
    # Slow to load, and a paper with no such edits needs none of it.
    from ari.paper.render.document import Manuscript
    from ari.paper.render.latex import Latex
    from ari.paper.templating import layouts

    sources = read_literature(run.dir).by_key
    return Latex(Manuscript(markdown, audit.evidence, sources, run.dir.path, layouts()["arxiv"])).document("")
