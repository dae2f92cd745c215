"""The gate over files on disk: a run's paper, or a paper and the bundle that it names."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ari.bundle.manifest import OBSERVATIONS, check_bundle, read_manifest
from ari.config.review import ComparisonScope
from ari.errors import BadInput
from ari.paper.availability import MANIFEST
from ari.paper.citations import read_literature
from ari.paper.evidence import EVIDENCE, Evidence
from ari.paper.facts import MAX_SOURCE_BYTES, gather_evidence
from ari.paper.files import LEDGER, MARKDOWN, TEX
from ari.paper.gate.check import Audit
from ari.paper.gate.edits import is_ahead, pending_edits
from ari.paper.gate.findings import Finding
from ari.paper.gate.integrity import changed_evidence
from ari.paper.gate.reader import Paper
from ari.paper.gate.references import changed_references
from ari.paper.gate.report import Report
from ari.paper.gate.tokens import MAX_CHARACTERS
from ari.records import sha256
from ari.rundir.reader import JournalReader

_NUMERIC_MACRO = re.compile(r"\\(?:def|[a-z]+command\*?\{?)\\([A-Za-z]+)\}?\{[^{}\n#]{0,40}\d")


def read_text(file: Path) -> str:
    try:
        if file.stat().st_size > 4 * MAX_CHARACTERS:
            raise BadInput(f"{file} is too large: the gate reads {MAX_CHARACTERS:,} characters. Shorten it.")
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise BadInput(f"Cannot read {file}: {error.strerror}. `ari paper` writes a run's paper.") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{file} is not UTF-8 text. The gate reads a paper's .tex or .md, saved as UTF-8.") from error


def audit_run(run: JournalReader, file: Path | None = None) -> Audit:
    tex = read_text(file or run.dir / TEX)
    if run.state.plan is None:
        raise BadInput(f"{run.dir.id} has measured nothing yet. Run `ari resume`.")
    changes = run.state.subject.changes if run.state.subject else {}
    blobs = {*run.state.sources({}).values(), *run.state.sources(changes).values()}
    return Audit(tex, gather_evidence(run), _code_in(map(run.blobs.path, sorted(blobs))))


def verify_run(
    run: JournalReader, scope: ComparisonScope, file: Path | None = None, *, pdf: bool = True, markdown: bool = False
) -> Report:
    """`pdf` and `markdown` say whether to see that those files agree with the LaTeX."""
    file = file or run.dir / TEX
    try:
        audit = audit_run(run, file)
    except FileNotFoundError as error:
        message = f"{error.filename} held measured code, and is gone. Restore it from a backup."
        return Report.of(file, [Finding("evidence_changed", 0, message)])
    bibliographies = {"refs", *(name.removesuffix(".bib") for name, _ in audit.paper.names("bibliography"))}
    bibtex = "\n".join(read_text(bib) for name in bibliographies if (bib := file.parent / f"{name}.bib").is_file())
    findings = [
        *audit.findings(scope=scope),
        *_beside(audit.paper, file.parent),
        *changed_references(audit.paper, bibtex, read_literature(run.dir).by_key),
        *changed_evidence(run, audit.evidence, (fact for number in audit.numbers for fact in number.facts[:1])),
        *(_stale_pdf(file) if pdf else ()),
    ]
    if markdown and is_ahead(run, read_text(file)):
        findings += pending_edits(run, read_text(run.dir / MARKDOWN), audit, scope)
    if (run.dir / MANIFEST).exists():
        findings += _other_digests(audit.paper, read_manifest((run.dir / MANIFEST).parent).bundle_sha256)
    return Report.of(file, findings, audit)


def verify_bundle(folder: Path, file: Path, scope: ComparisonScope) -> Report:
    tex = read_text(file)
    try:
        manifest = check_bundle(folder)
    except BadInput as error:
        return Report.of(file, [Finding("evidence_changed", 0, str(error))])
    if EVIDENCE not in manifest.paths:
        raise BadInput(f"The bundle in {folder} has no {EVIDENCE}, so no paper can be checked against it.")
    try:
        evidence = Evidence.stored((folder / EVIDENCE).read_bytes())
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{folder / EVIDENCE} is in a format that this ARI cannot read. Upgrade ARI.") from error
    audit = Audit(tex, evidence, _code_in(folder / path for path in manifest.paths if _may_be_code(path)))
    findings = [*audit.findings(scope=scope), *_other_digests(audit.paper, manifest.bundle_sha256)]
    findings += [found for found in _beside(audit.paper, file.parent) if found.severity == "error"]
    if not _digests(audit.paper):
        findings.append(Finding("digest_mismatch", 0, "The paper prints no digest, so nothing ties it to this bundle."))
    return Report.of(file, findings, audit)


def _may_be_code(path: str) -> bool:
    return path not in (EVIDENCE, OBSERVATIONS) and not path.startswith("artifacts/")


def _code_in(files: Iterable[Path]) -> str:
    return "\n".join(file.read_text("utf-8", "replace") for file in files if file.stat().st_size <= MAX_SOURCE_BYTES)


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
