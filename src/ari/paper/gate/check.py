"""Checks a paper's text against the evidence. It reads no file, and asks no model."""

from collections.abc import Iterator
from dataclasses import replace

from ari.config.review import ComparisonScope
from ari.paper.evidence import Evidence
from ari.paper.gate import wording
from ari.paper.gate.anchors import Anchor, read_anchors
from ari.paper.gate.contract import check_claims, check_contract, machines_behind
from ari.paper.gate.findings import Finding
from ari.paper.gate.ledger import Ledger, describe
from ari.paper.gate.names import squeezed
from ari.paper.gate.quotations import changed_settings
from ari.paper.gate.reader import read_paper
from ari.paper.gate.results import Checked, NumberChecker
from ari.paper.gate.sentences import sentences_of
from ari.paper.gate.statements import NO_RESULTS, Statement, StatementReader
from ari.paper.gate.units import PERCENT, RATIO, is_known, unit_named
from ari.paper.gate.verdicts import check_wording

MAX_REFUSED_NUMBERS = 200


class Audit:
    """A paper with each of its numbers looked up. Listings are checked only if the `code` that they show is given."""

    def __init__(self, tex: str, evidence: Evidence, code: str | None = None) -> None:
        self.paper, self.evidence, self.ledger = read_paper(tex), evidence, Ledger(evidence, code or "")
        self.anchors = read_anchors(self.paper)
        self.numbers: list[Checked] = []
        self._checker = NumberChecker(self.ledger)
        self._anchor_findings: list[Finding] = []
        self.code = code or ""
        known_code = squeezed(self.code)
        self.sentences = [
            sentence
            for passage in self.paper.passages
            if passage.kind != "reference" and (passage.kind != "code" or code is not None)
            for sentence in sentences_of(passage, self.ledger.names)
            if passage.kind != "code" or squeezed(sentence.source) not in known_code
        ]
        reader = StatementReader(self.ledger)
        statements = [found for sentence in self.sentences for found in reader.read(sentence) if _matters(found)]
        self._check_numbers(statements)

    def _check_numbers(self, statements: list[Statement]) -> None:
        by_line: dict[int, list[Statement]] = {}
        for statement in statements:
            by_line.setdefault(statement.line, []).append(statement)
        anchored: dict[Statement, Checked] = {}
        for anchor in self.anchors:
            # The text may have been wrapped anew, leaving the number a line or two above its anchor.
            near = [found for line in range(anchor.line - 2, anchor.line + 1) for found in by_line.get(line, [])[-20:]]
            if checked := self._bind(anchor, [found for found in near if found not in anchored]):
                anchored[checked.statement] = replace(checked, anchor=anchor)
        refused = 0
        for statement in statements:
            self.numbers.append(anchored.get(statement) or self._checker.unanchored(statement))
            refused += self.numbers[-1].status == "refused"
            if refused == MAX_REFUSED_NUMBERS:
                break

    def _bind(self, anchor: Anchor, statements: list[Statement]) -> Checked | None:
        """The anchor's own number: the nearest that has its value, else the one in its usual place."""
        try:
            fact, source = anchor.fact(self.ledger), anchor.declared.get("quote", "")
        except (ValueError, RecursionError) as error:
            message = f"The anchor {anchor.claim} cannot be worked out: {error}."
            self._anchor_findings.append(Finding("operand_unresolved", anchor.line, message))
            return None
        if not (fact or source):
            return None
        unlikely = NO_RESULTS if anchor.published else ("label",)
        ordered = statements if anchor.published else statements[::-1]
        usual = None
        for found in sorted(ordered, key=lambda found: (-found.line, found.role in unlikely)):
            checked = self._checker.anchored(found, fact) if fact else self._checker.quoted(found, source)
            if not checked.finding or checked.finding.type not in ("numeric_mismatch", "misquoted"):
                return checked
            usual = usual or (checked if found.line == anchor.line else None)
        if usual is None:
            message = f"The anchor {anchor.claim} has no number on its line."
            self._anchor_findings.append(Finding("unresolved_anchor", anchor.line, message, severity="warning"))
        return usual

    def findings(self, *, whole: bool = True, scope: ComparisonScope = "any") -> list[Finding]:
        """Unless this is the `whole` paper, nothing is missed for being absent."""
        found = [
            *self.paper.unreadable,
            *self._anchor_findings,
            *(finding for sentence in self.sentences for finding in check_wording(sentence, self.ledger)),
            *check_claims(self.sentences, self.evidence, whole),
            *changed_settings(self.paper, self.code),
            *self._unknown_citations(),
            *self._unlike_machines(scope),
        ]
        if whole:
            stated = [fact for checked in self.numbers for fact in checked.facts[:1]]
            found += [*self._missing_headline(), *self._empty_sections(), *self._unused_units()]
            found += check_contract(self.evidence, stated)
        # The wording of a clause and its number may each show the same mistake.
        of_numbers = dict.fromkeys(checked.finding for checked in self.numbers if checked.finding)
        shown = {(f.type, f.line) for f in of_numbers}
        others = {(f.type, f.line, f.line or f.message): f for f in reversed(found) if (f.type, f.line) not in shown}
        return sorted([*of_numbers, *others.values()], key=lambda f: f.line)

    def _unknown_citations(self) -> Iterator[Finding]:
        for key, line in self.paper.names("cite") + self.paper.names("bibitem"):
            if key not in self.evidence.citations and key != "*":
                yield Finding("citation_unknown", line, "No retrieved record has this key. Remove the citation.", key)

    def _unlike_machines(self, scope: ComparisonScope) -> Iterator[Finding]:
        for checked in self.numbers:
            machines = machines_behind(checked.facts[0], self.evidence) if checked.facts else set()
            if len(machines) > 1:
                yield Finding(
                    "environment_mismatch",
                    checked.statement.line,
                    "The number combines measurements from unlike machines.",
                    checked.statement.written,
                    " and ".join(sorted(machines)),
                    "error" if scope == "same_environment" else "warning",
                )

    def _missing_headline(self) -> Iterator[Finding]:
        stated = {fact.id for checked in self.numbers for fact in checked.facts}
        for name in self.evidence.headline:
            if name not in stated and f"{name.rpartition('_')[0]}_margin" not in stated:
                message = f"The paper leaves out a headline result, {name}. State it."
                yield Finding("headline_missing", 0, message, measured=describe(self.evidence.facts[name]))
        if not self.evidence.configurations:
            yield Finding("missing_evidence", 0, "The run measured no valid result, so there is nothing to report.")

    def _unused_units(self) -> Iterator[Finding]:
        """Checks "all times are in milliseconds" against the units in which the results are printed."""
        printed = {checked.statement.number.unit for checked in self.numbers if checked.facts}
        for sentence in self.sentences:
            if (match := wording.DECLARED_UNIT.search(sentence.text)) and is_known(match[1]):
                unit = unit_named(match[1])
                if unit not in printed and any(other.dimension == unit.dimension for other in printed):
                    line = sentence.line(match.start(1))
                    yield Finding("unit_mismatch", line, "No result is printed in this unit.", match[1])

    def _empty_sections(self) -> Iterator[Finding]:
        for heading in self.paper.headings:
            if not heading.filled and heading.level <= 2:
                yield Finding(
                    "empty_section", heading.line, "The section has no text. Write or remove it.", heading.title
                )


def _matters(statement: Statement) -> bool:
    """In a listing and in the authors' line, only what reads as a result does."""
    is_text = statement.sentence.passage.kind not in ("code", "byline")
    return is_text or statement.reported or statement.number.unit in (PERCENT, RATIO)
