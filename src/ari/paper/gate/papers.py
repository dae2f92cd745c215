"""Opens the texts that the gate checks: LaTeX with the files that it brings in, and Markdown as it would be set."""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ari.errors import BadInput
from ari.paper.citations import Source, read_literature
from ari.paper.evidence import Evidence
from ari.paper.facts import gather_evidence
from ari.paper.files import MARKDOWN, TEX
from ari.paper.gate.check import Audit, Text
from ari.paper.gate.findings import Finding
from ari.paper.gate.reader import Paper, read_paper
from ari.paper.gate.readings import Readings
from ari.paper.gate.sources import Sources, sources_of_run
from ari.paper.gate.tokens import MAX_CHARACTERS
from ari.records import hash_file
from ari.rundir.edits import is_edited
from ari.rundir.reader import JournalReader

_MADE_FROM = re.compile(rf"^% Made from {MARKDOWN}, SHA-256 ([0-9a-f]{{64}})", re.MULTILINE)


@dataclass(frozen=True)
class Papers:
    """One paper. Where its Markdown was edited, that is checked too, since the HTML is made from it."""

    file: Path
    audits: list[Audit]  # The Markdown's comes first.
    markdown_is_ahead: bool = False

    @property
    def readings(self) -> Readings:
        return self.audits[0].readings

    def with_readings(self, readings: Readings) -> Papers:
        return replace(self, audits=[replace(audit, readings=readings) for audit in self.audits])


def read_text(file: Path) -> str:
    try:
        if file.stat().st_size > 4 * MAX_CHARACTERS:
            raise BadInput(f"{file} is too large: the gate reads {MAX_CHARACTERS:,} characters. Shorten it.")
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BadInput(f"Cannot read {file}: {error.strerror}. `ari paper` writes a run's paper.") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{file} is not UTF-8 text. The gate reads a paper's .tex or .md, saved as UTF-8.") from error


def papers_of_run(run: JournalReader, file: Path | None = None) -> Papers:
    """Its own paper, or another `file` about it. Raises FileNotFoundError if measured code is gone."""
    own = run.dir / TEX
    tex = read_text(file or own)
    if run.state.plan is None:
        raise BadInput(f"{run.dir.id} has measured nothing yet. Run `ari resume`.")
    evidence = gather_evidence(run)
    readings = Readings.beside(file).over(Readings.beside(own)) if file else Readings.beside(own)
    shelf = Shelf(evidence, sources_of_run(run, evidence), read_literature(run.dir).by_key, readings)
    if file:
        return Papers(file, [shelf.audit(file, tex)])
    made, markdown = _MADE_FROM.search(tex), run.dir / MARKDOWN
    ahead = bool(made and markdown.is_file() and hash_file(markdown) != made[1])
    audits = [shelf.audit(markdown, read_text(markdown))] if ahead or is_edited(run, MARKDOWN) else []
    return Papers(own, [*audits, replace(shelf.audit(own, tex), foreign=False)], ahead)


@dataclass(frozen=True)
class Shelf:
    """What a paper is held against."""

    evidence: Evidence
    sources: Sources
    records: dict[str, Source]
    readings: Readings

    def audit(self, file: Path, text: str) -> Audit:
        if file.suffix.lower() == ".md":
            paper, lines = self._as_set(text, file.parent)
        else:
            paper, lines = read_paper(text, partial(included, file.parent)), []
        foreign = not (lines or _MADE_FROM.search(text) or paper.names("codedigest"))
        return Audit(Text(paper, self.evidence), self.sources, self.readings, file.name, lines, foreign)

    def _as_set(self, markdown: str, folder: Path) -> tuple[Paper, list[int]]:
        # Slow to load, and a paper whose Markdown was not edited needs none of it.
        from ari.paper.render.document import Manuscript, Unrenderable
        from ari.paper.render.latex import Latex
        from ari.paper.templating import layouts

        try:
            renderer = Latex(Manuscript(markdown, self.evidence, self.records, folder, layouts()["arxiv"]))
            return read_paper(renderer.document("")), renderer.source_lines
        except Unrenderable as error:
            return Paper(unreadable=[Finding("not_rendered", 1, f"{error.problem}.")]), [error.line]
        except RecursionError:
            return Paper(unreadable=[Finding("not_rendered", 0, "The Markdown is nested too deeply.")]), [0]


def included(folder: Path, name: str) -> tuple[str, str]:
    """As TeX finds it, but only within the paper's folder: what is read may be sent to a model."""
    try:
        file = next(path for path in (folder / f"{name}.tex", folder / name) if path.is_file())
        return str(file.resolve().relative_to(folder.resolve())), read_text(file)
    except (StopIteration, OSError, ValueError, BadInput) as error:
        raise ValueError("The gate finds no such text file within the paper's folder") from error
