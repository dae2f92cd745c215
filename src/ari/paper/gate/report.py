"""The gate's result, and the links from numbers to facts, in the shapes of their files."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from ari.errors import PaperRefused
from ari.paper.gate.check import Audit
from ari.paper.gate.findings import Finding
from ari.records import Record, sha256


class Report(Record):
    paper: str
    status: Literal["passed", "warn", "failed"]
    errors: tuple[Finding, ...]
    warnings: tuple[Finding, ...]
    metrics: dict[str, int | float]

    @classmethod
    def of(cls, paper: Path, findings: Iterable[Finding], audit: Audit | None = None) -> Report:
        distinct = dict.fromkeys(findings)
        errors, warnings = (tuple(f for f in distinct if f.severity == level) for level in ("error", "warning"))
        status: Any = "failed" if errors else "warn" if warnings else "passed"
        metrics = _metrics(audit) if audit else {}
        return cls(paper=str(paper), status=status, errors=errors, warnings=warnings, metrics=metrics)

    @property
    def exit_code(self) -> int:
        return PaperRefused.exit_code if self.errors else 0


def _metrics(audit: Audit) -> dict[str, int | float]:
    statuses = Counter(number.status for number in audit.numbers)
    anchored = Counter(number.status == "refused" for number in audit.numbers if number.anchor)
    checked, total = statuses.total() - statuses["incidental"], anchored.total()
    return {
        "numbers_checked": checked,
        "numbers_measured": statuses["measured"],
        "numbers_quoted": statuses["quoted"],
        "numeric_assertions_total": total,
        "numeric_reproducible": anchored[False],
        "numeric_claim_reproducible_rate": anchored[False] / total if total else 1.0,
        "numeric_claim_mismatch_count": anchored[True],
        "numeric_coverage_rate": 1 - statuses["refused"] / checked if checked else 1.0,
        "uncovered_numeric_count": statuses["refused"] - anchored[True],
    }


def claim_links(audit: Audit) -> dict[str, Any]:
    bound = {id(number.anchor): number for number in audit.numbers if number.anchor}
    links = []
    for anchor in audit.anchors:
        number = bound.get(id(anchor))
        links.append(
            {
                "claim_id": anchor.claim,
                "numeric_id": anchor.numeric,
                "anchor": f"CLAIM:{anchor.claim}:{anchor.numeric}",
                "declared": anchor.declared,
                "section": number and number.statement.sentence.passage.section,
                "span_hash": number and sha256(number.statement.sentence.source.encode()),
                "line_range": [anchor.line, anchor.line],
                "resolved": bool(number and not number.finding),
            }
        )
    mentions = [
        {
            "value": number.statement.number.value,
            "written": number.statement.written,
            "type": number.status,
            "requires_assertion": number.status in ("measured", "refused"),
            "facts": [fact.id for fact in number.facts],
            "section": number.statement.sentence.passage.section,
            "line": number.statement.line,
        }
        for number in audit.numbers
    ]
    unresolved = [link["anchor"] for link in links if not link["resolved"]]
    uncovered = [mention for mention in mentions if mention["type"] == "refused"]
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
