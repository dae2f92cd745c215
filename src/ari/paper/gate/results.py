"""Decides, for each number in a paper, whether it needs evidence and whether it has it."""

import re
from dataclasses import dataclass
from typing import Literal

from ari.paper.evidence import Fact
from ari.paper.gate import wording
from ari.paper.gate.anchors import Anchor
from ari.paper.gate.candidates import candidates
from ari.paper.gate.counts import counts_stated, counts_the_same, is_quoted_count, miscount
from ari.paper.gate.findings import Finding
from ari.paper.gate.ledger import Ledger, describe
from ari.paper.gate.matching import OBJECTIONS, may_be_meant, objection
from ari.paper.gate.names import squeezed
from ari.paper.gate.places import is_a_level
from ari.paper.gate.quotations import OWN_SOURCES, cited_sources, is_quoted, stands_in
from ari.paper.gate.statements import SMALL, Statement
from ari.paper.gate.units import NONE, PERCENT, RATIO

_YEAR = re.compile(r"1[5-9]\d\d|20\d\d")
_VERSION = re.compile(r"\b[A-Z][a-z][A-Za-z]* [1-9]\d?\.\d\d?$")


@dataclass(frozen=True)
class Checked:
    statement: Statement
    status: Literal["measured", "quoted", "incidental", "refused"]
    facts: tuple[Fact, ...] = ()  # Those that it states.
    finding: Finding | None = None
    anchor: Anchor | None = None


def _refused(statement: Statement, kind: str, message: str, fact: Fact | None = None) -> Checked:
    return Checked(statement, "refused", finding=statement.finding(kind, message, describe(fact) if fact else ""))


def _invented(statement: Statement) -> Checked:
    return _refused(statement, "invented_statistic", "No such statistic was computed. Remove it.")


class NumberChecker:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self._stated: dict[Statement | None, tuple[Fact, ...]] = {}

    def anchored(self, statement: Statement, fact: Fact) -> Checked:
        kind = objection(statement, fact, self.ledger)
        if kind and kind != "numeric_mismatch":
            # An exact result is the same in the search and after it, and two configurations may tie.
            twins = [twin for twin in self._candidates(statement) if abs(twin.value) == abs(fact.value)]
            kind = kind if all(objection(statement, twin, self.ledger) for twin in twins) else None
        if kind:
            return _refused(statement, kind, OBJECTIONS[kind], fact)
        if fact.kind != "formula" and self._is_a_statistic(statement):
            return _invented(statement)
        return self._measured(statement, [fact])

    def quoted(self, statement: Statement, source: str) -> Checked:
        if not stands_in(statement, source, self.ledger):
            return _refused(statement, "misquoted", f"The number is marked as quoted from {source}, and is not there.")
        if statement.role == "count" and not counts_the_same(statement, source, self.ledger):
            return self._counted(statement)
        if is_quoted(statement, [source], self.ledger):
            return Checked(statement, "quoted")
        problem = "lacks its citation, or reads" if source.startswith("@") else "reads"
        return _refused(statement, "quoted_as_result", f"A number from {source} {problem} as a result of this work.")

    def unanchored(self, statement: Statement) -> Checked:
        ledger = self.ledger
        if is_a_level(statement.number.value, statement.preceding, ledger.place(statement.sentence)):
            return Checked(statement, "quoted")
        if statement.role == "level":
            levels = filter(None, map(ledger.facts.get, ("confidence_level", "confirmed_level")))
            tries = [self.anchored(statement, level) for level in levels] or [_invented(statement)]
            return next((checked for checked in tries if not checked.finding), tries[0])
        if statement.role == "count" or (statement.number.whole and wording.SAMPLE_SIZE.search(statement.preceding)):
            return self._counted(statement)
        if statement.role == "label" or self._is_incidental(statement):
            return Checked(statement, "incidental")
        quoted = is_quoted(statement, [*OWN_SOURCES, *cited_sources(statement)], ledger)
        if self._is_a_statistic(statement):
            # In "p = 0.5", p may be a parameter.
            sentence = statement.sentence
            is_set = statement.preceding.rstrip().endswith("=") and not wording.SIGNIFICANT.search(sentence.text)
            return Checked(statement, "quoted") if quoted and (is_set or sentence.cited) else _invented(statement)
        return self._looked_up(statement, quoted=quoted)

    def _looked_up(self, statement: Statement, *, quoted: bool = False) -> Checked:
        objections = [(fact, objection(statement, fact, self.ledger)) for fact in self._candidates(statement)]
        if true := [fact for fact, kind in objections if kind is None]:
            return self._measured(statement, true)
        return Checked(statement, "quoted") if quoted else self._nearest_miss(statement, objections)

    def _candidates(self, statement: Statement) -> list[Fact]:
        return list(candidates(statement, self.ledger, self._stated.get(statement.partner, ())))

    def _measured(self, statement: Statement, facts: list[Fact]) -> Checked:
        self._stated[statement] = tuple(facts)
        return Checked(statement, "measured", tuple(facts))

    def _counted(self, statement: Statement) -> Checked:
        if facts := counts_stated(statement, self.ledger):
            return self._measured(statement, facts)
        if is_quoted_count(statement, self.ledger):
            return Checked(statement, "quoted")
        finding = miscount(statement, self.ledger)
        if not finding and statement.number.value > SMALL and wording.REPORTS.search(statement.preceding):
            # "C3 reached 27 circles" gives the metric a noun of its own.
            return self._looked_up(statement)
        return Checked(statement, "refused" if finding else "incidental", finding=finding)

    def _is_a_statistic(self, statement: Statement) -> bool:
        cell = statement.sentence.passage
        if statement.role == "margin":
            return bool(wording.DEVIATION.search(f"{statement.sentence.text} {cell.column} {cell.caption}"))
        match = wording.STATISTIC.search(statement.preceding) or wording.STATISTIC.search(f"{cell.column} =")
        if not match or (match["letter"] and statement.number.whole):
            return False
        # The experiment may itself measure a median or a variance.
        name, metrics = squeezed(match["letter"] or match["name"]), (*self.ledger.metrics, *self.ledger.conditions)
        own = [squeezed(metric) for metric in metrics]
        return not (name in own or (len(name) > 3 and any(name in text for text in (*own, self.ledger.goal))))

    def _is_incidental(self, statement: Statement) -> bool:
        """Years, versions, and bare integers that nothing presents as a result."""
        number, kind = statement.number, statement.sentence.passage.kind
        if number.unit != NONE or statement.reported or statement.role:
            return False
        if not number.whole:
            version = _VERSION.search(statement.preceding + statement.written) and kind not in ("title", "cell")
            numbers_a_heading = kind == "heading" and not statement.preceding
            return number.value in (0, 1) or numbers_a_heading or bool(version and not statement.owners)
        if _YEAR.fullmatch(statement.written) or abs(number.value) <= SMALL:
            return True
        in_a_name = re.search(r"\b[A-Z]\w* $", statement.preceding)
        values = (fact.value for fact in self.ledger.about(frozenset()) if fact.kind in ("value", "mean"))
        like_a_result = not in_a_name and any(0.5 <= value / number.value <= 2 for value in values)
        return not (like_a_result or statement.owners or statement.metrics or statement.direction)

    def _nearest_miss(self, statement: Statement, objections: list[tuple[Fact, str | None]]) -> Checked:
        """Names the fact that was most likely meant."""
        order, number, ledger = list(OBJECTIONS), statement.number, self.ledger
        same_digits = [(fact, kind) for fact, kind in objections if kind and kind != order[0]]
        if same_digits and abs(number.value) >= 20 * number.tolerance:
            fact, kind = max(same_digits, key=lambda miss: order.index(miss[1]))
            return _refused(statement, kind, OBJECTIONS[kind], fact)

        def distance(fact: Fact) -> tuple[bool, bool, bool, bool, float]:
            return (
                {"percent": PERCENT, "ratio": RATIO}.get(fact.kind)
                != (number.unit if number.unit in (PERCENT, RATIO) else None),
                fact.metric not in (statement.metrics or {ledger.plan.metric, *ledger.conditions}),
                (statement.owners or ledger.best).isdisjoint(ledger.holders(fact)),
                fact.basis == "search" and not statement.searched,
                abs(abs(fact.value) - abs(number.value)),
            )

        plausible = (fact for fact, _ in objections if fact.metric and may_be_meant(statement, fact, ledger))
        nearest = min(plausible, key=distance, default=None)
        message = f"{statement.written} was not measured, and is no parameter of the goal, the code or a cited record."
        if nearest is None:
            message += " A value reaches the paper only if the evaluator reports it: remove it, or have it reported."
        return _refused(statement, "uncovered_numeric", message, nearest)
