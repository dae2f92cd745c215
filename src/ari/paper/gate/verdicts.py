"""Statements with no number in them that the evidence can still contradict."""

import re
from collections.abc import Iterator

from ari.paper.evidence import Fact
from ari.paper.gate import wording
from ari.paper.gate.findings import Finding
from ari.paper.gate.ledger import Cue, Ledger, sense_of, squeezed
from ari.paper.gate.reader import CITED
from ari.paper.gate.results import describe
from ari.paper.gate.statements import Sentence, directions_in, names_of
from ari.text import one_line

_CLAUSES = re.compile(r";|, (?:and|but|while|whereas|so|yet)\b|\b(?:but|whereas|although|because)\b")
_NOUN = re.compile(r"improvements?|gains?|speed-?ups?|advantage|reductions?", re.IGNORECASE)
_SHOWN = re.compile(
    r"\b(?:confirm|show|demonstrat|achiev|yield|deliver|found|find|obtain|observ|giv|gave|real|clear|hold)", re.I
)
_IS_BEST = re.compile(r"\s*(?:(?:was|is|performed|performs|did)(?: the)?|[,(])\s*")


def check_wording(sentence: Sentence, ledger: Ledger) -> Iterator[Finding]:
    text = sentence.text
    if sentence.passage.kind in ("code", "cell") or CITED in text or text.rstrip().endswith("?"):
        return
    if squeezed(text) in ledger.goal:
        return
    starts = [0, *(match.end() for match in _CLAUSES.finditer(text))]
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        clause = _Clause(sentence, start, text[start:end], ledger)
        if finding := clause.gain() or clause.significance() or clause.null() or clause.ranking() or clause.method():
            yield finding


class _Clause:
    def __init__(self, sentence: Sentence, start: int, text: str, ledger: Ledger) -> None:
        self.sentence, self.start, self.text, self.ledger = sentence, start, text, ledger
        self.evidence = ledger.evidence
        self.cues = ledger.holders_in(text)
        self.metrics = names_of(ledger.metrics_in(text))
        self.directions = directions_in(text)

    def finding(self, position: int, message: str, measured: str, kind: str = "verdict_contradicted") -> Finding:
        return Finding(kind, self.sentence.line(self.start + position), message, one_line(self.text, 160), measured)

    @property
    def verdict(self) -> str:
        headline = "; ".join(describe(self.evidence.facts[name]) for name in self.evidence.headline[:3])
        return f"the verdict is {self.ledger.verdict.replace('_', ' ')}; {headline}"

    def asserted(self, position: int) -> bool:
        before = self.text[:position]
        return not (wording.NEGATION.search(before) or wording.HEDGE.search(before) or before.endswith("to "))

    @property
    def about_the_result(self) -> bool:
        """It names no configuration but the candidate and the baseline, and no metric but the primary one."""
        return names_of(self.cues) <= self.ledger.leaders | self.ledger.best and self.metrics <= {
            self.ledger.plan.metric
        }

    def gain(self) -> Finding | None:
        ledger, whole = self.ledger, self.sentence.text
        if ledger.verdict in ("improved", "study") or not self.about_the_result or self.evidence.supplied:
            return None
        if wording.IN_SEARCH.search(whole) or re.search(r"unconfirmed|\bbut\b.*\bno|\bnot (?:\w+ )?confirm", whole):
            return None
        subjects = [cue for cue in self.cues if not cue.is_object]
        if (
            subjects
            and self.evidence.baseline in subjects[0].names
            and not self.text[subjects[0].end :].startswith("'s")
        ):
            return None
        ours = self.cues or wording.WE.search(self.text) or self.sentence.in_summary
        for start, end, direction in self.directions:
            word = self.text[start:end]
            if _NOUN.fullmatch(word):
                claimed = (_SHOWN.search(self.text) or self.sentence.passage.kind == "title") and self.asserted(
                    len(self.text)
                )
            else:
                claimed = ours and self.asserted(start) and word.lower() != "improve"
            # "0.3% lower" describes the estimate; "reduces the error" claims an effect.
            effect = self.metrics and not re.search(r"\d", self.text) and not word.endswith("er")
            good = ledger.sense(direction, ledger.plan.metric) == ledger.sense("better", ledger.plan.metric)
            if claimed and good and (direction in ("better", "faster") or effect):
                return self.finding(start, "This claims a gain that was not confirmed.", self.verdict)
        return None

    def significance(self) -> Finding | None:
        match = wording.SIGNIFICANT.search(self.text)
        zero = wording.ZERO.search(self.text)
        differences = self.differences()
        clear = [f for f in differences if self.excludes_zero(f)]
        if zero and len(differences) == 1 and not wording.HEDGE.search(self.text):
            says_clear = bool(zero[1]) != bool(wording.NEGATION.search(self.text[: zero.end()]))
            if says_clear != bool(clear):
                return self.finding(zero.start(), "The interval does not lie as this says.", self.verdict)
        if not match or not self.asserted(match.start()) or clear:
            return None
        statistical = re.search("statistical", self.text, re.IGNORECASE)
        compares = self.directions or wording.COMPARES.search(self.text)
        ours = self.cues or self.metrics or wording.WE.search(self.text) or self.sentence.in_summary
        if statistical or (compares and ours and self.ledger.verdict != "improved"):
            return self.finding(match.start(), "No interval that excludes zero supports this.", self.verdict)
        return None

    def differences(self) -> list[Fact]:
        """The confirmed differences that it may be about."""
        named = names_of(self.cues) if self.ledger.verdict == "study" or not self.about_the_result else frozenset()
        if not self.ledger.conditions and not self.metrics <= {self.ledger.plan.metric}:
            return []
        found = [self.evidence.facts[name] for name in self.evidence.headline]
        found = [fact for fact in found if fact.kind == "difference"]
        return [fact for fact in found if named <= set(holders := self.ledger.holders(fact)) or set(holders) <= named]

    def excludes_zero(self, fact: Fact) -> bool:
        low, high = (self.evidence.facts.get(f"{fact.id}_{end}") for end in ("low", "high"))
        return bool(low and high and low.value * high.value > 0)

    def null(self) -> Finding | None:
        match = wording.NULL_RESULT.search(self.text)
        if (
            not match
            or wording.HEDGE.search(self.text[: match.start()])
            or wording.SEARCHED.search(self.text[: match.start()])
        ):
            return None
        if self.ledger.verdict == "study":
            denied = len(self.cues) == 2 and any(map(self.excludes_zero, self.differences()))
        else:
            named = not self.ledger.best.isdisjoint(names_of([cue for cue in self.cues if not cue.is_object]))
            bare = self.sentence.in_summary and not re.search(
                r"\b(?:in|on|for|from|other|further|when)\b", self.text[match.start() :]
            )
            denied = (
                self.ledger.verdict == "improved"
                and self.about_the_result
                and bool(named or bare)
                and match[0] != "unconfirmed"
            )
        return (
            self.finding(match.start(), "This denies a difference that was confirmed.", self.verdict)
            if denied
            else None
        )

    def ranking(self) -> Finding | None:
        """Checks "A is slower than B", "A raised the error" and "A was the best"."""
        for left, right in zip(self.cues, self.cues[1:], strict=False):
            sides = [
                cue.names == self.ledger.best and not re.search(r"\d", self.text[cue.start : cue.end])
                for cue in (left, right)
            ]
            joint = self.text[left.end : right.start]
            equated = _IS_BEST.fullmatch(joint) and (
                joint.strip()[0] not in ",(" or (sides[0] and re.match(r"[,)]", self.text[right.end :]))
            )
            if (
                equated
                and any(sides)
                and left.names.isdisjoint(right.names)
                and self.asserted(right.start)
                and self.metrics <= {self.ledger.plan.metric}
                and not self.ledger.plan.study
            ):
                names = ", ".join(self.evidence.configurations[name].name for name in sorted(self.ledger.best))
                return self.finding(left.start, "Another configuration is the best.", names, "configuration_mismatch")
        for start, end, direction in self.directions:
            if self.asserted(start) and (finding := self.comparison(start, end, direction)):
                return finding
        return None

    def comparison(self, start: int, end: int, direction: str) -> Finding | None:
        ledger, text = self.ledger, self.text
        subjects = [cue for cue in self.cues if cue.end <= start and not cue.is_object]
        reach = end + len(re.split(r",| and | with | at ", text[end:])[0])
        objects = [cue for cue in self.cues if end <= cue.start < reach and cue.is_object]
        near = [
            cue
            for cue in ledger.metrics_in(text)
            if cue.start < reach and not re.search(r",| and ", text[cue.end : start])
        ]
        bare = objects and re.fullmatch(
            r"\s*(?:than|on|upon|over)?\s*(?:the |that of the |that of )?", text[end : objects[0].start]
        )
        general = direction not in ("lower", "higher") or bool(ledger.conditions)
        if not subjects or len(near) > 1 or not (near or (bare and general)) or _NOUN.fullmatch(text[start:end]):
            return None
        adjacent = near and re.fullmatch(
            r"\s*(?:the |its |mean |was |is )*", text[end : near[0].start] + text[near[0].end : start]
        )
        implied = Cue(0, 0, frozenset([self.evidence.baseline or ""]))
        if not objects and not (adjacent and subjects[-1].names == {self.evidence.candidate} and len(self.cues) == 1):
            return None
        metric = next(iter(near[0].names)) if near else ledger.plan.metric
        first, second = (
            ledger.value(
                min(cue.names), metric, "search" if wording.SEARCHED.search(self.sentence.text) else "confirmed"
            )
            for cue in (subjects[-1], (objects or [implied])[0])
        )
        if first and second and first.basis != second.basis:
            first, second = (ledger.value(ledger.holders(fact)[0], metric, "search") for fact in (first, second))
        if not first or not second or len(subjects[-1].names) > 1 or first is second:
            return None
        said = ledger.sense(direction, first.metric)
        if said is None or said == sense_of(first.value - second.value):
            return None
        measured = f"{describe(first)}; {describe(second)}"
        return self.finding(start, "The measurements point the other way.", measured, "direction_mismatch")

    def method(self) -> Finding | None:
        match = wording.TESTS.search(self.text)
        if match and self.asserted(match.start()) and squeezed(match[0]) not in self.ledger.goal:
            return self.finding(match.start(), "No such test was run. Remove it.", "", "invented_statistic")
        return None
