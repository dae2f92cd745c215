"""Anchors: comments such as `% CLAIM:C7:NC7 fact=cfg3_error`, which say what a number on their line must be."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from ari.paper.evidence import Evidence, Fact
from ari.paper.gate.findings import Finding
from ari.paper.gate.numerals import Numeral
from ari.paper.gate.reader import Paper
from ari.protocol import expressions

_ANCHOR = re.compile(r"CLAIM:(C\w+):(NC\w+)([^%]*)")
# The published ARI's formulas, over its operands `baseline` and `proposed`.
_FORMULAS = {
    "relative_speedup": "baseline / proposed",
    "relative_gain": "proposed / baseline",
    "ratio_percent": "100 * proposed / baseline",
    "relative_improvement_percent": "100 * (baseline - proposed) / baseline",
    "relative_reduction_percent": "100 * (baseline - proposed) / baseline",
    "relative_increase_percent": "100 * (proposed - baseline) / baseline",
    "absolute_difference": "proposed - baseline",
}
_IDENTITY = ("identity", "value", "absolute", "raw", "abs", "direct", "reported")
_OTHER_UNITS = (100, 1e3, 1e6, 1e9, 1e-2, 1e-3, 1e-6, 1e-9)
_MOST_ON_A_LINE = 20


@dataclass(frozen=True, eq=False)
class Anchor:
    claim: str
    numeric: str
    line: int  # The line that it covers.
    declared: dict[str, str]

    @property
    def published(self) -> bool:
        """It is in the published ARI's style, and so covers the first result on its line, not the last."""
        return bool(self.declared.keys() & {"metric", "value", "baseline", "proposed"})

    def fact(self, evidence: Evidence) -> Fact | None:
        """What it declares, unless that is a quotation or nothing. Raises ValueError if there is no such thing."""
        if self.published:
            return self._published(evidence)
        if "formula" in self.declared:
            return evidence.formula(self.declared["formula"])
        if "fact" in self.declared and self.declared["fact"] not in evidence.facts:
            raise ValueError(f"there is no fact named {self.declared['fact']!r}")
        return evidence.facts.get(self.declared.get("fact", ""))

    def _published(self, evidence: Evidence) -> Fact:
        formula = self.declared.get("formula", "identity")
        if formula in _IDENTITY:
            return self._operand("value", evidence)
        if formula not in _FORMULAS:
            raise ValueError(f"there is no formula {formula!r}; there are identity, {', '.join(_FORMULAS)}")
        ids = {role: self._operand(role, evidence).id for role in expressions.names_in(_FORMULAS[formula])}
        return evidence.formula(re.sub("baseline|proposed", lambda role: ids[role[0]], _FORMULAS[formula]))

    def _operand(self, role: str, evidence: Evidence) -> Fact:
        name, _, metric = self.declared.get(role, "").partition(":")
        metric = metric or self.declared.get("metric", evidence.plan.metric)
        configuration = evidence.configurations.get(name)
        if configuration is None or metric not in configuration.facts:
            raise ValueError(f"{role}={name} has no measurement of {metric}")
        return evidence.facts[configuration.facts[metric]]


def read_anchors(paper: Paper) -> list[Anchor]:
    printed = {
        line for passage in paper.passages for line, c in zip(passage.lines, passage.text, strict=True) if c != " "
    }
    anchors = []
    for line, comment in paper.comments.items():
        # Alone on its line, an anchor covers the next line that has text.
        covered = next((near for near in range(line, line + 4) if near in printed), line)
        for claim, numeric, pairs in _ANCHOR.findall(comment.replace("\\_", "_")):
            declared = dict(pair.split("=", 1) for pair in pairs.split() if "=" in pair)
            anchors.append(Anchor(claim, numeric, covered, declared))
    return anchors


class Anchoring:
    """Each anchor held against its number. That takes no reading."""

    def __init__(self, paper: Paper, numerals: Iterable[Numeral], evidence: Evidence) -> None:
        self.anchors, self._evidence = read_anchors(paper), evidence
        self.numeral_of: dict[Anchor, Numeral] = {}
        self.facts: dict[Numeral, Fact] = {}  # Those that agree with their anchors.
        self.quoted: set[Numeral] = set()
        self.refused: dict[Numeral, Finding] = {}
        self.findings: list[Finding] = []  # Of anchors that have no number, or no meaning.
        self._free: dict[int, list[Numeral]] = defaultdict(list)
        for numeral in numerals:
            self._free[numeral.line].append(numeral)
        for anchor in self.anchors:
            try:
                self._bind(anchor, anchor.fact(evidence), anchor.declared.get("quote", ""))
            except (ValueError, RecursionError) as error:
                message = f"The anchor {anchor.claim} cannot be worked out: {error}."
                self.findings.append(Finding("operand_unresolved", anchor.line, message))

    @cached_property
    def results(self) -> set[Numeral]:
        """Unlike a count or the level of an interval, these stand in no heading of a table."""
        return {numeral for numeral, fact in self.facts.items() if fact.kind not in ("count", "setup")}

    def _bind(self, anchor: Anchor, fact: Fact | None, source: str) -> None:
        """Its number is the nearest that has its value, else the one in its usual place."""
        if not (fact or source):
            return
        # The text may have been wrapped anew, leaving the number a line or two above its anchor.
        own, *above = (self._free[anchor.line - back][-_MOST_ON_A_LINE:][::-1] for back in range(3))
        own = [numeral for numeral in own[::-1] if not numeral.in_name] if anchor.published else own
        usual = next((numeral for numeral in own if not numeral.in_name), None)
        agreeing = (numeral for near in (own, *above) for numeral in near if self._agrees(numeral, fact, source))
        numeral = next((one for one in agreeing if not one.in_name or own[:1] == [one]), None)
        if numeral and fact:
            self.facts[numeral] = fact
        elif numeral:
            self.quoted.add(numeral)
        elif usual is None:
            message = f"The anchor {anchor.claim} has no number on its line."
            self.findings.append(Finding("unresolved_anchor", anchor.line, message, severity="warning"))
        elif fact is None:
            self.refused[usual] = Finding("misquoted", usual.line, f"{usual.written} is not written in {source}.")
        elif not any(usual.value.shows(scale * fact.value) for scale in _OTHER_UNITS if usual.value):
            message = f"{usual.written} is not what was measured, at the precision printed."
            self.refused[usual] = Finding("numeric_mismatch", usual.line, message, measured=fact.described)
        if taken := numeral or usual:  # One that may be in another unit is left to its sentence's reading.
            self.numeral_of[anchor] = taken
            self._free[taken.line].remove(taken)

    def _agrees(self, numeral: Numeral, fact: Fact | None, source: str) -> bool:
        return numeral.value.shows(fact.value) if fact else self._evidence.has_number(source, numeral.value)
