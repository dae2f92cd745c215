"""The gate over files on disk: a run's paper, or a paper and the bundle that it names."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from ari.bundle.manifest import check_bundle, read_manifest
from ari.config.review import ComparisonScope
from ari.errors import BadInput
from ari.paper.availability import MANIFEST
from ari.paper.citations import Source, read_literature
from ari.paper.evidence import EVIDENCE, Evidence
from ari.paper.files import LEDGER, MARKDOWN, TEX
from ari.paper.gate.findings import Finding
from ari.paper.gate.integrity import changed_evidence
from ari.paper.gate.papers import Papers, Shelf, papers_of_run, read_text
from ari.paper.gate.reader import Paper
from ari.paper.gate.readings import Readings
from ari.paper.gate.references import changed_references
from ari.paper.gate.report import Report, counted
from ari.paper.gate.sources import sources_of_bundle
from ari.records import sha256
from ari.rundir.edits import is_edited
from ari.rundir.reader import JournalReader

TEX_OUTDATED = "tex_outdated"
_NUMERIC_MACRO = re.compile(r"\\(?:def|[a-z]+command\*?\{?)\\([A-Za-z]+)\}?\{[^{}\n#]{0,40}\d")


def verify_run(run: JournalReader, scope: ComparisonScope, file: Path | None = None, *, pdf: bool = True) -> Report:
    """`pdf` says whether to see that the PDF is of this text."""
    try:
        papers = papers_of_run(run, file)
    except FileNotFoundError as error:
        message = f"{error.filename} held measured code, and is gone. Restore it from a backup."
        return Report.of(file or run.dir / TEX, [Finding("evidence_changed", 0, message)])
    audit, file = papers.audits[-1], papers.file
    bibliographies = {"refs", *(name.removesuffix(".bib") for name, _ in audit.paper.names("bibliography"))}
    bibtex = "\n".join(read_text(bib) for name in bibliographies if (bib := file.parent / f"{name}.bib").is_file())
    around = [
        *_beside(audit.paper, file.parent),
        *changed_references(audit.paper, bibtex, read_literature(run.dir).by_key),
        *changed_evidence(run, audit.evidence, audit.stated.values()),
        *(_stale_pdf(file) if pdf else ()),
        *([_outdated_tex(run)] if papers.markdown_is_ahead else ()),
    ]
    if (run.dir / MANIFEST).exists():
        around += _other_digests(audit.paper, read_manifest((run.dir / MANIFEST).parent).bundle_sha256)
    return Report.of(file, [*_of_texts(papers, scope), *map(audit.placed, around)], *papers.audits)


def _of_texts(papers: Papers, scope: ComparisonScope) -> Iterator[Finding]:
    """What the Markdown and the LaTeX share is named once, in the Markdown."""
    known: set[Finding] = set()
    for audit in papers.audits:
        found = audit.findings(scope)
        yield from (finding for finding in found if replace(finding, line=0, file="") not in known)
        known = {replace(finding, line=0, file="") for finding in found}


def _outdated_tex(run: JournalReader) -> Finding:
    lacks = f"{MARKDOWN} has changed since {TEX} was made from it, so the .tex and the PDF lack those edits."
    step = f"{TEX} was edited too: make them there, or delete it and run" if is_edited(run, TEX) else "Run"
    return Finding(TEX_OUTDATED, 0, f"{lacks} {step} `ari paper`.", severity="warning")


def papers_of_bundle(folder: Path, file: Path) -> Papers:
    """The bundle is intact."""
    text, paths = read_text(file), read_manifest(folder).paths
    if EVIDENCE not in paths:
        raise BadInput(f"The bundle in {folder} has no {EVIDENCE}, so no paper can be checked against it.")
    try:
        evidence = Evidence.stored((folder / EVIDENCE).read_bytes())
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{folder / EVIDENCE} is in a format that this ARI cannot read. Upgrade ARI.") from error
    records = {key: Source(cite_key=key, title=key) for key in evidence.citations}
    shelf = Shelf(evidence, sources_of_bundle(folder, paths, evidence), records, Readings.beside(file))
    return Papers(file, [shelf.audit(file, text)])


def verify_bundle(
    folder: Path, file: Path, scope: ComparisonScope, read: Callable[[Papers], Papers] = lambda papers: papers
) -> Report:
    read_text(file)
    try:
        digest = check_bundle(folder).bundle_sha256
    except BadInput as error:
        return Report.of(file, [Finding("evidence_changed", 0, str(error))])
    [audit] = read(papers_of_bundle(folder, file)).audits
    around = [*_other_digests(audit.paper, digest)]
    around += [found for found in _beside(audit.paper, file.parent) if found.severity != "warning"]
    if not _digests(audit.paper):
        message = "The paper prints no digest, so nothing ties it to this bundle."
        untied = audit.foreign or audit.source_lines
        around.append(Finding("digest_mismatch", 0, message, severity="warning" if untied else "error"))
    if count := sum(bool(one.judgement and one.judgement.taken_on_trust) for one in audit.checked):
        message = (
            f"{counted(count, 'sentence')} rest on cited records or the nodes' notes, which a bundle does not hold."
        )
        around.append(Finding("source_not_at_hand", 0, message, severity="warning"))
    return Report.of(file, [*audit.findings(scope), *map(audit.placed, around)], audit)


def _digests(paper: Paper) -> list[tuple[str, int]]:
    """Those declared for programs, and those printed for people."""
    return paper.names("codedigest") + [
        (match[0], passage.lines[match.start()])
        for passage in paper.passages
        if "availability" in passage.section
        for match in re.finditer(r"\b[0-9a-f]{64}\b", passage.text)
    ]


def _other_digests(paper: Paper, digest: str) -> Iterator[Finding]:
    for written, line in _digests(paper):
        if written != digest:
            yield Finding("digest_mismatch", line, "The paper names another bundle.", written, digest)


def _beside(paper: Paper, folder: Path) -> Iterator[Finding]:
    def exists(name: str, *suffixes: str) -> bool:
        return len(name) < 200 and any((folder / f"{name}{suffix}").is_file() for suffix in suffixes)

    for name, line in paper.names("usepackage"):
        # A venue's style file is welcome, unless the text takes a number from it.
        style = (folder / f"{name}.sty").read_text("utf-8", "replace") if exists(name, ".sty") else ""
        for macro in sorted(paper.commands & set(_NUMERIC_MACRO.findall(style))):
            yield Finding("unreadable", line, f"{name}.sty defines \\{macro} with a number. Define it in this file.")
    for name, line in paper.names("includegraphics"):
        if not exists(name, "", ".pdf", ".png", ".jpg"):
            yield Finding("figure_source_missing", line, "There is no such figure.", name, severity="warning")


def _stale_pdf(file: Path) -> Iterator[Finding]:
    pdf = file.with_suffix(".pdf")
    if not pdf.is_file():
        return
    try:  # Hashes survive a copy of the folder, and times do not.
        made = json.loads(file.with_name(LEDGER).read_bytes())[pdf.name]
        current = {"sha256": sha256(pdf.read_bytes()), "source": sha256(file.read_bytes())}
        stale = made["source"] != current["source"] if made["sha256"] == current["sha256"] else None
    except OSError, ValueError, KeyError, TypeError:
        stale = None
    if pdf.stat().st_mtime < file.stat().st_mtime if stale is None else stale:
        message = f"{pdf.name} is older than {file.name}, and may say something else. `ari paper` makes it anew."
        yield Finding("pdf_outdated", 0, message, severity="warning")
