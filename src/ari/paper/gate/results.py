"""Decides, for each number in a paper, whether it needs evidence and whether it has it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ari.paper.evidence import Fact
from ari.paper.gate import wording
from ari.paper.gate.anchors import Anchor
from ari.paper.gate.findings import Finding
from ari.paper.gate.ledger import Ledger, squeezed
from ari.paper.gate.matching import OBJECTIONS, is_reversed, objection
from ari.paper.gate.statements import Statement, names_of
from ari.paper.gate.units import NONE, PERCENT, RATIO

SMALL = 12  # A bare integer up to this is ordinary prose, unless it is offered as a result.
_COUNTS = {
    "candidates": r"n_(?:nodes|candidates|valid|configurations)",
    "failed": r"n_failed",
    "repeats": r"confirmed_n|condition\d+_n",
    "cores": r"cpus",
}


@dataclass(frozen=True)
class Checked:
    statement: Statement
    status: str  # measured, given, incidental or refused.
    facts: tuple[Fact, ...] = ()  # Those that it states.
    finding: Finding | None = None
    anchor: Anchor | None = None


def describe(fact: Fact) -> str:
    unit = fact.unit if fact.unit in ("", "%", "×") else f" {fact.unit}"
    way = f", {fact.sense}" if fact.sense and fact.sense not in fact.meaning and fact.kind != "bound" else ""
    return f"{fact.text}{'' if fact.kind == 'formula' else unit} ({fact.meaning}{way})"


def _refused(statement: Statement, kind: str, message: str, measured: str = "") -> Checked:
    words_before, words_after = statement.preceding[-45:].partition(" ")[2], statement.following[:30].rpartition(" ")[0]
    before = statement.preceding if len(statement.preceding) <= 45 else words_before
    after = statement.following if len(statement.following) <= 30 else words_after
    written = " ".join(f"{before}{statement.written}{after}".split())
    return Checked(statement, "refused", finding=Finding(kind, statement.line, message, written, measured))


class NumberChecker:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.facts = ledger.evidence.facts
        self._stated: dict[int, tuple[Fact, ...]] = {}  # By the identity of the statement.
        self._pools: dict[tuple[str, ...], list[Fact]] = {}

    def anchored(self, statement: Statement, fact: Fact) -> Checked:
        kind = objection(statement, fact, self.ledger)
        if kind and kind != "numeric_mismatch":
            # An exact result is the same in the search and after it, and two configurations may tie.
            twins = [twin for twin in self._candidates(statement) if abs(twin.value) == abs(fact.value)]
            kind = kind if all(objection(statement, twin, self.ledger) for twin in twins) else None
        if kind:
            return _refused(statement, kind, OBJECTIONS[kind], describe(fact))
        if self._is_a_statistic(statement) and fact.kind != "formula":
            return self._invented(statement)
        return self._measured(statement, [fact])

    def quoted(self, statement: Statement, source: str) -> Checked:
        if self._is_given(statement, [source]):
            return Checked(statement, "given")
        if not self._stands_in(statement, source):
            return _refused(statement, "misquoted", f"The number is marked as quoted from {source}, and is not there.")
        return _refused(statement, "misquoted", f"A number quoted from {source} reads as a result of this work.")

    def unanchored(self, statement: Statement) -> Checked:
        number = statement.number
        if statement.role == "level":
            level = self.facts.get("confidence_level")
            return self.anchored(statement, level) if level else self._invented(statement)
        if statement.role == "label" or self._is_incidental(statement):
            return Checked(statement, "incidental")
        if statement.role == "count" or (number.whole and re.search(r"\b[nN] ?= ?$", statement.preceding)):
            return self._counted(statement)
        given = self._is_given(statement, ["goal", "code", "setup", *(f"@{key}" for key in statement.sentence.cited)])
        if self._is_a_statistic(statement):
            parameter = (
                given
                and statement.preceding.rstrip().endswith("=")
                and not wording.SIGNIFICANT.search(statement.sentence.text)
            )
            cited = given and statement.sentence.cited
            return Checked(statement, "given") if parameter or cited else self._invented(statement)
        objections = [(fact, objection(statement, fact, self.ledger)) for fact in self._candidates(statement)]
        if true := [fact for fact, kind in objections if kind is None]:
            return self._measured(statement, true)
        return Checked(statement, "given") if given else self._nearest_miss(statement, objections)

    def _measured(self, statement: Statement, facts: list[Fact]) -> Checked:
        self._stated[id(statement)] = tuple(facts)
        return Checked(statement, "measured", tuple(facts))

    def _invented(self, statement: Statement) -> Checked:
        return _refused(statement, "invented_statistic", "No such statistic was computed. Remove it.")

    def _is_a_statistic(self, statement: Statement) -> bool:
        cell = statement.sentence.passage
        if statement.role == "margin" and re.search(
            r"standard (?:dev|err)|\bs\.?d\b|\bstd", statement.sentence.text + cell.caption + cell.column, re.I
        ):
            return True
        match = wording.STATISTIC.search(statement.preceding) or wording.STATISTIC.search(f"{cell.column} =")
        if not match or (match["letter"] and statement.number.whole):
            return False
        name = squeezed(match["letter"] or " ".join(match[0].split()[:1]))
        # The experiment may itself measure a median or a variance.
        measured = [squeezed(metric) for metric in (*self.ledger.metrics, *self.ledger.conditions)]
        return not (name in measured or (len(name) > 1 and any(name in text for text in (*measured, self.ledger.goal))))

    def _is_incidental(self, statement: Statement) -> bool:
        """Years, versions, and bare integers that nothing presents as a result."""
        number, sentence = statement.number, statement.sentence
        if number.unit != NONE or statement.reported or statement.role:
            return False
        if not number.whole:
            version = re.search(r"\b[A-Z][a-z]+[A-Za-z]* $", statement.preceding) and re.fullmatch(
                r"[1-9]\d?\.\d\d?", statement.written
            )
            named = version and sentence.passage.kind not in ("title", "cell") and not statement.owners
            return (
                bool(named)
                or number.value in (0, 1)
                or (sentence.passage.kind == "heading" and not statement.preceding)
            )
        if re.search(r"\b[nN] ?= ?$", statement.preceding):
            return False
        year = re.fullmatch(r"1[5-9]\d\d|20\d\d", statement.written)
        about_results = statement.owners or statement.metrics or statement.direction
        return bool(year) or abs(number.value) <= SMALL or not about_results

    def _counted(self, statement: Statement) -> Checked:
        value, text = statement.number.value, statement.sentence.text
        family = self._family(statement)
        counts = [fact for name, fact in self._setup.items() if family and re.fullmatch(_COUNTS[family], name)]
        doubled = family == "repeats" and not re.search(r"pair|seed|each|times", statement.following[:30])
        if true := [fact for fact in counts if value == fact.value or (doubled and value == 2 * fact.value)]:
            return self._measured(statement, true)
        sources = ["goal", *(f"@{key}" for key in statement.sentence.cited)]
        if any(
            self._stands_in(statement, source)
            for source in sources + ([] if wording.CONFIRMED.search(text) else ["code", "setup"])
        ):
            return Checked(statement, "given")
        some = family == "candidates" and not wording.TOTAL.search(text) and any(value < f.value for f in counts)
        if family and value > 1 and not some and not wording.HEDGE.search(statement.preceding):
            measured = "; ".join(map(describe, counts[:3]))
            return _refused(statement, "count_mismatch", "The run's records give another count.", measured)
        noun = re.match(r"\W*([^\W\d]{3,})", statement.following)
        stated = noun and re.search(rf"\d[\d,]* {re.escape(noun[1])}\b", self.ledger.evidence.goal)
        if stated and value > SMALL and not wording.HEDGE.search(text):
            return _refused(statement, "count_mismatch", "The goal gives another number.", f"{stated[0]} (the goal)")
        return Checked(statement, "incidental")

    @property
    def _setup(self) -> dict[str, Fact]:
        if () not in self._pools:
            self._pools[()] = [fact for fact in self.facts.values() if fact.kind in ("count", "setup")]
        return {fact.id: fact for fact in self._pools[()]}

    def _family(self, statement: Statement) -> str | None:
        after, text = statement.following, statement.sentence.text
        if re.match(r"(?: \w+)? (?:failed|crashed)", after):
            return "failed"
        repeated = after.startswith(" times") and re.search(r"measur|repeat|re-?r[au]n", text)
        if repeated or re.search(r"\b[nN] ?= ?$", statement.preceding):
            return "repeats" if repeated or wording.CONFIRMED.search(text) or wording.INTERVAL.search(text) else None
        adjectives = (
            r"(?:(?:fresh|paired|independent|random|new|different|valid|distinct|further|CPU|processor),? ){0,2}"
        )
        nouns = wording.COUNTED.items()
        return next((name for name, noun in nouns if re.match(rf"[ -]{adjectives}(?:{noun})\b", after)), None)

    def _stands_in(self, statement: Statement, source: str) -> bool:
        value, known = abs(statement.number.value), self.ledger.given(source)
        if statement.number.unit != PERCENT:
            return (value, False) in known
        # The goal's "5 percent" and the code's 0.05 may both be written as 5%.
        return (
            (value, True) in known
            or (source == "goal" and (value, False) in known and "percent" in self.ledger.goal)
            or (source == "code" and not statement.reported and (round(value / 100, 12), False) in known)
        )

    def _is_given(self, statement: Statement, sources: list[str]) -> bool:
        """Whether it stands in one of these sources, and is not passed off as a result of this work."""
        sentence = statement.sentence
        found = [source for source in sources if self._stands_in(statement, source)]
        ours = bool(
            self.ledger.holders_in(statement.before[-60:]) and statement.owners and statement.owners & self.ledger.best
        )
        ours = ours or bool(
            re.search(r"\b[Ww]e (?:\w+ )?(?:achiev|reach|obtain|reduc|improv|measur|cut)", statement.before)
        )
        if any(source[1:] in sentence.cited for source in found if source.startswith("@")) and not ours:
            return True
        if not (statement.reported or statement.number.unit == RATIO) or sentence.passage.kind == "code":
            return any(not source.startswith("@") for source in found)
        verbatim = squeezed(statement.preceding[-25:].partition(" ")[2] + statement.written) in self.ledger.goal
        stipulated = wording.GOAL_WORDS.search(statement.before + statement.after[:30])
        return bool(("goal" in found and verbatim and not ours) or (stipulated and {"goal", "code"} & set(found)))

    def _pool(self, statement: Statement) -> list[Fact]:
        passage = statement.sentence.passage
        named = names_of(self.ledger.holders_in(f"{statement.sentence.text} | {passage.row} | {passage.column}"))
        key = ("", *sorted(named), *sorted(self.ledger.leaders))
        if key not in self._pools:
            self._pools[key] = list(self.ledger.about(key))
        return self._pools[key]

    def _candidates(self, statement: Statement) -> Iterator[Fact]:
        """The facts that a number with no anchor may be. Among many, some value would match by chance."""
        if statement.role in ("low", "high", "margin"):
            yield from self._interval_ends(statement)
            return
        ledger, number = self.ledger, statement.number
        change = statement.direction and statement.before.endswith("by ")
        for fact in self._pool(statement):
            holders = ledger.holders(fact)
            if fact.kind == "bound":
                if wording.INTERVAL.search(statement.sentence.text) or number.relation != "=":
                    yield fact
            elif len(holders) == 1:
                if not change:
                    yield fact
            elif self._may_compare(statement, fact, holders):
                yield fact
        yield from (fact for fact in self._setup.values() if fact.id != "confidence_level" and not statement.reported)
        if (
            not statement.owners
            and not statement.sentence.in_summary
            and not change
            and abs(number.value) >= 200 * number.tolerance
        ):
            yield from (fact for fact in self.facts.values() if fact.kind == "value")

    def _may_compare(self, statement: Statement, fact: Fact, holders: tuple[str, ...]) -> bool:
        comparing = statement.direction or statement.number.unit in (PERCENT, RATIO) or statement.number.signed
        if statement.role or not (
            comparing or wording.COMPARES.search(statement.before) or wording.FACTOR.search(statement.before)
        ):
            return False
        if fact.id in self.facts:
            return True
        # A comparison that is worked out here runs the way that the sentence says, by default against the baseline.
        if statement.second or (statement.first and self.ledger.evidence.baseline in statement.first):
            return not is_reversed(statement, holders)
        against_baseline = self.ledger.conditions or holders[1] == self.ledger.evidence.baseline
        return bool(against_baseline) and not is_reversed(statement, holders)

    def _interval_ends(self, statement: Statement) -> Iterator[Fact]:
        estimates: Iterable[Fact] = self._stated.get(id(statement.partner), ())
        if not any(f"{fact.id}_low" in self.facts for fact in estimates):
            owners = {self.ledger.holders(fact) for fact in estimates}
            estimates = [fact for fact in self._pool(statement) if not owners or self.ledger.holders(fact) in owners]
        for estimate in estimates:
            low, high = self.facts.get(f"{estimate.id}_low"), self.facts.get(f"{estimate.id}_high")
            if low and high and statement.role == "margin":
                half = (high.value - low.value) / 2
                update = {
                    "id": f"{estimate.id}_margin",
                    "value": half,
                    "text": f"{half:.3g}",
                    "configurations": (),
                    "conditions": (),
                    "metric": None,
                }
                yield low.model_copy(update=update | {"meaning": f"half the width of the interval of {estimate.id}"})
            elif low and high:
                turned = high.value < 0 < statement.number.value or (low.value > 0 > statement.number.value)
                yield high if (statement.role == "high") != turned else low

    def _nearest_miss(self, statement: Statement, objections: list[tuple[Fact, str | None]]) -> Checked:
        order, number = list(OBJECTIONS), statement.number
        near = [(order.index(kind), -index) for index, (_, kind) in enumerate(objections) if kind and kind != order[0]]
        if near and abs(number.value) >= 20 * number.tolerance:
            rank, index = max(near)
            return _refused(statement, order[rank], OBJECTIONS[order[rank]], describe(objections[-index][0]))

        def distance(fact: Fact) -> tuple[bool, bool, bool, bool, float]:
            holders = self.ledger.holders(fact)
            return (
                (fact.unit if fact.unit in ("%", "×") else "")
                != (number.unit.dimension if number.unit in (PERCENT, RATIO) else ""),
                fact.metric not in (statement.metrics or {self.ledger.plan.metric, *self.ledger.conditions}),
                (statement.owners or self.ledger.best).isdisjoint(holders),
                fact.basis == "search" and not statement.searched,
                abs(abs(fact.value) - abs(number.value)),
            )

        nearest = min((fact for fact, _ in objections if fact.metric), key=distance, default=None)
        message = "No measurement gives this number, and it is no parameter of the goal, the code or a cited record."
        return _refused(statement, "uncovered_numeric", message, describe(nearest) if nearest else "")
