"""The gate's result, and the links from numbers to facts, in the shapes of their files."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from ari.errors import PaperRefused, PaperUnread
from ari.paper.gate.check import Audit, Checked
from ari.paper.gate.findings import Finding
from ari.paper.gate.numerals import Numeral
from ari.records import Record, sha256

SHOWN_FINDINGS = 10
_STANDINGS = ("rendered", "true", "no_claim", "explanation", "vouched", "refused", "unread")


class Report(Record):
    paper: str
    status: Literal["passed", "warn", "unread", "failed"]
    errors: tuple[Finding, ...]
    unread: tuple[Finding, ...]
    warnings: tuple[Finding, ...]
    metrics: dict[str, int | float]

    @classmethod
    def of(cls, paper: Path, findings: Iterable[Finding], *audits: Audit) -> Report:
        distinct = dict.fromkeys(findings)
        errors, unread, warnings = (
            tuple(found for found in distinct if found.severity == level) for level in ("error", "unread", "warning")
        )
        status: Any = "failed" if errors else "unread" if unread else "warn" if warnings else "passed"
        metrics = _metrics(audits[-1]) | _by_author(audits) if audits else {}
        return cls(paper=str(paper), status=status, errors=errors, unread=unread, warnings=warnings, metrics=metrics)

    @property
    def exit_code(self) -> int:
        return PaperRefused.exit_code if self.errors else PaperUnread.exit_code if self.unread else 0

    @property
    def summary(self) -> str:
        listing = "".join(f"\n  {error}" for error in self.errors[:SHOWN_FINDINGS])
        return f"The claim gate has {counted(len(self.errors), 'finding')}; `ari verify` lists them all.{listing}"

    @property
    def authors_part(self) -> str:
        """What rests on the author's word; empty if nothing does."""
        deeds = {"sentences_vouched": "vouched for", "sentences_corrected": "gave the reading of"}
        done = [
            f"{deed} {counted(int(n), 'sentence')}" for name, deed in deeds.items() if (n := self.metrics.get(name))
        ]
        return f"The author {' and '.join(done)}." if done else ""

    @property
    def mark(self) -> str:
        """What the PDF and the HTML must say of themselves."""
        if self.errors:
            return f"UNVERIFIED: the claim gate has {counted(len(self.errors), 'finding')}."
        unread = f"UNVERIFIED: {counted(len(self.unread), 'sentence')} unread. " if self.unread else ""
        return (unread + self.authors_part).strip()


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _numbers(audit: Audit) -> Iterator[tuple[Checked, Numeral, str]]:
    anchoring = audit.text.anchoring
    for one in audit.checked:
        found = one.judgement
        for numeral in one.sentence.numerals:
            if numeral in anchoring.facts:
                yield one, numeral, "measured"
            elif numeral in anchoring.quoted or (found and numeral in found.quoted):
                yield one, numeral, "quoted"
            elif one.standing in ("refused", "unread"):
                yield one, numeral, one.standing
            else:
                yield one, numeral, "measured" if found and numeral not in found.labels else "incidental"


def _by_author(audits: Sequence[Audit]) -> dict[str, int | float]:
    """Of the Markdown and the LaTeX together, since each has an output of its own."""
    checked, read = [one for audit in audits for one in audit.checked], audits[0].readings.read
    vouched = {one.sentence.key for one in checked if one.standing == "vouched"}
    return {
        "sentences_vouched": len(vouched) + audits[-1].vouched_commands,
        "sentences_corrected": len(
            {one.sentence.key for one in checked if one.judgement and not read[one.sentence.key].by}
        ),
    }


def _metrics(audit: Audit) -> dict[str, int | float]:
    kinds, anchoring = Counter(kind for _, _, kind in _numbers(audit)), audit.text.anchoring
    checked, total, wrong = kinds.total() - kinds["incidental"], len(anchoring.numeral_of), len(anchoring.refused)
    standings = Counter[str](one.standing for one in audit.checked)
    return {f"sentences_{name}": standings[name] for name in _STANDINGS} | {
        "numbers_checked": checked,
        "numbers_measured": kinds["measured"],
        "numbers_quoted": kinds["quoted"],
        "numeric_assertions_total": total,
        "numeric_reproducible": total - wrong,
        "numeric_claim_reproducible_rate": 1 - wrong / total if total else 1.0,
        "numeric_claim_mismatch_count": wrong,
        "numeric_coverage_rate": (kinds["measured"] + kinds["quoted"]) / checked if checked else 1.0,
        "uncovered_numeric_count": max(kinds["refused"] + kinds["unread"] - wrong, 0),
    }


def claim_links(audit: Audit) -> dict[str, Any]:
    anchoring, numbers = audit.text.anchoring, list(_numbers(audit))
    sentences = {numeral: one.sentence for one, numeral, _ in numbers}
    links = []
    for anchor in anchoring.anchors:
        numeral = anchoring.numeral_of.get(anchor)
        sentence = sentences.get(numeral) if numeral else None
        links.append(
            {
                "claim_id": anchor.claim,
                "numeric_id": anchor.numeric,
                "anchor": f"CLAIM:{anchor.claim}:{anchor.numeric}",
                "declared": anchor.declared,
                "section": sentence and sentence.passage.section,
                "span_hash": sentence and sha256(sentence.text.encode()),
                "line_range": [anchor.line, anchor.line],
                "resolved": numeral is not None and numeral not in anchoring.refused,
            }
        )
    mentions = [
        {
            "value": float(numeral.value) if abs(numeral.value) < 1e308 else None,
            "written": numeral.written,
            "type": kind,
            "requires_assertion": kind not in ("quoted", "incidental"),
            "facts": [anchoring.facts[numeral].id] if numeral in anchoring.facts else [],
            "section": one.sentence.passage.section,
            "line": numeral.line,
        }
        for one, numeral, kind in numbers
    ]
    unresolved = [link["anchor"] for link in links if not link["resolved"]]
    uncovered = [mention for mention in mentions if mention["type"] in ("refused", "unread")]
    return {
        "paper_claim_links": links,
        "numeric_mentions": mentions,
        "figure_refs": [name for name, _ in audit.paper.names("includegraphics")],
        "unresolved_anchors": unresolved,
        "uncovered_numeric_candidates": uncovered,
        "counts": {
            "anchors": len(links),
            "numbers": len(mentions),
            "unresolved": len(unresolved),
            "uncovered": len(uncovered),
        },
    }
