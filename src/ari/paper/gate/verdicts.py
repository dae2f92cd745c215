"""Statements that need no number to be contradicted by the evidence."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ari.paper.evidence import Fact, sense_of
from ari.paper.gate import wording
from ari.paper.gate.findings import Finding
from ari.paper.gate.ledger import Ledger, describe
from ari.paper.gate.mentions import WORD_VALUES
from ari.paper.gate.names import Cue, names_of, squeezed
from ari.paper.gate.places import is_at
from ari.paper.gate.reader import CITED
from ari.paper.gate.sentences import REACH, Sentence, directions_in
from ari.text import one_line

_CLAUSES = re.compile(r";|, (?:and|but|while|whereas|so|yet)\b|\b(?:but|whereas|although|because)\b")
_EQUALS = re.compile(r" (?:was|is|performed|performs|did)(?: the)? ")
_THAN = re.compile(r"\s*(?:than|on|upon|over)?\s*(?:that of )?(?:the )?")
_OF_SOMETHING_ELSE = re.compile(r"\b(?:in|on|for|from|other|further|when|between)\b")
Pairs = list[tuple[Fact, Fact]]


def check_wording(sentence: Sentence, ledger: Ledger) -> Iterator[Finding]:
    text = sentence.text
    if sentence.passage.kind in ("code", "cell") or sentence.is_question or squeezed(sentence.source) in ledger.goal:
        return
    if CITED in text and ledger.best.isdisjoint(names_of(ledger.names.holders_in(text))):
        return  # It is about the work of others.
    starts = [0, *(match.end() for match in _CLAUSES.finditer(text))]
    for start, end in pairwise([*starts, len(text)]):
        clause = _Clause(sentence, start, end, ledger)
        verdict = (clause.gain, clause.significance, clause.zero, clause.null)
        ranking = (clause.best, clause.order, clause.extreme, clause.preference)
        record = (clause.method, clause.failures, clause.citation)
        if finding := next(filter(None, (check() for check in (*verdict, *ranking, *record))), None):
            yield finding


class _Clause:
    def __init__(self, sentence: Sentence, start: int, end: int, ledger: Ledger) -> None:
        self.sentence, self.start, self.ledger, self.evidence = sentence, start, ledger, ledger.evidence
        self.text, self.source = sentence.text[start:end], sentence.source[start:end]
        self.cues = ledger.names.holders_in(self.text)
        self.subjects = [cue for cue in self.cues if not cue.is_object]
        self.metric_cues = ledger.names.metrics_in(self.text)
        self.directions = directions_in(self.text)
        self.of_primary = names_of(self.metric_cues) <= {ledger.plan.metric}
        self.of_headline = self.of_primary and names_of(self.cues) <= ledger.leaders
        self.ours = bool(self.cues or wording.WE.search(self.text) or sentence.in_summary or self._is_of_it())

    def _is_of_it(self) -> bool:
        """Whether it opens with a pronoun, which means this work unless the baseline or a citation came just before."""
        if not wording.PRONOUN.match(self.text) or self.sentence.cited:
            return False
        end = self.sentence.start + self.start
        earlier = self.ledger.names.holders_in(self.sentence.passage.text[max(end - REACH, 0) : end])
        return self.evidence.baseline not in names_of([cue for cue in earlier if not cue.is_object][-1:])

    def _finding(self, position: int, kind: str, message: str, measured: str = "") -> Finding:
        return Finding(kind, self.sentence.line(self.start + position), message, one_line(self.source, 160), measured)

    def _against_verdict(self, position: int, message: str) -> Finding:
        facts = self._differences() or [self.ledger.facts[name] for name in self.evidence.headline[:1]]
        measured = [f"the verdict is {self.ledger.verdict.replace('_', ' ')}"]
        for fact in facts[:2]:
            ends = self.evidence.interval(fact)
            measured.append(describe(fact) + (f", interval {ends[0].text} to {ends[1].text}" if ends else ""))
        return self._finding(position, "verdict_contradicted", message, "; ".join(measured))

    def _asserted(self, position: int) -> bool:
        before = self.text[:position]
        # In "With no loss, C3 wins" the negation ends at the comma.
        governing = re.split(rf", (?=(?:the )?{wording.HOLDER}|we |our )", before)[-1]
        return not (wording.NEGATION.search(governing) or wording.HEDGE.search(before) or before.endswith("to "))

    def gain(self) -> Finding | None:
        ledger, whole = self.ledger, self.sentence.text
        if ledger.verdict in ("improved", "study") or not self.of_headline:
            return None
        of_search = wording.IN_SEARCH.search(self.text if wording.CONFIRMED.search(self.text) else whole)
        if of_search or wording.RETRACTED.search(whole) or self._praises_the_baseline():
            return None
        if (match := wording.IS_CONFIRMED.search(self.text)) and ledger.verdict == "unconfirmed":
            return self._against_verdict(match.start(), "The result was not confirmed.")
        good = ledger.sense("better", ledger.plan.metric)
        for start, end, direction in self.directions:
            word = self.text[start:end]
            if wording.GAIN.fullmatch(word):
                shown = wording.SHOWN.search(self.text) or self.sentence.passage.kind == "title"
                claimed = shown and self._asserted(len(self.text)) and not wording.IN_GENERAL.search(self.text)
            else:
                # "Faster solvers allow larger tours" is a general remark, except as a title.
                opens = self.text[:start].strip().lower() in ("", "a", "an") and self.sentence.passage.kind != "title"
                claimed = self.ours and self._asserted(start) and not (opens and not self.cues)
            # "0.3% lower" describes the estimate; "reduces the error" claims an effect.
            points = direction in ("better", "faster") or (self.metric_cues and not wording.DESCRIBES.search(self.text))
            if claimed and points and ledger.sense(direction, ledger.plan.metric) == good:
                return self._against_verdict(start, "This claims a gain that was not confirmed.")
        return None

    def _praises_the_baseline(self) -> bool:
        first = next(iter(self.subjects), None)
        return bool(first and self.evidence.baseline in first.names and not self.text[first.end :].startswith("'s"))

    def _differences(self) -> list[Fact]:
        """The confirmed differences that it may be about."""
        ledger = self.ledger
        if not (self.of_primary or ledger.conditions):
            return []
        named = names_of(self.cues) if ledger.plan.study or not self.of_headline else frozenset()
        differences = [fact for name in self.evidence.headline if (fact := ledger.facts[name]).kind == "difference"]
        if place := ledger.place(self.sentence):  # Then it is about cells, whatever the verdict.
            cells = (
                fact
                for fact in ledger.facts.values()
                if fact.kind == "difference" and fact.levels and not fact.experiment
            )
            differences = [fact for fact in cells if is_at(fact, place)]
        if named - {self.evidence.baseline, self.evidence.candidate} or place:
            differences += [
                f for f in ledger.facts.values() if f.kind == "difference" and f.experiment and is_at(f, place)
            ]
        return [f for f in differences if named.issubset(ledger.holders(f)) or named.issuperset(ledger.holders(f))]

    def significance(self) -> Finding | None:
        match = wording.SIGNIFICANT.search(self.text)
        if not match or not self._asserted(match.start()):
            return None
        clear = [self.evidence.is_clear(difference) for difference in self._differences()]
        if any(clear) and (all(clear) or not wording.EVERY.search(self.text)):
            return None
        # Without "statistically" the word may only mean large, which a confirmed gain can be.
        compares = (self.directions or wording.COMPARES.search(self.text)) and (self.ours or self.metric_cues)
        if "statistical" in self.text.lower() or (compares and self.ledger.verdict != "improved"):
            return self._against_verdict(match.start(), "No interval that excludes zero supports this.")
        return None

    def zero(self) -> Finding | None:
        match = wording.ZERO.search(self.text)
        if not match or wording.HEDGE.search(self.text) or len(differences := self._differences()) != 1:
            return None
        says_clear = bool(match[1]) != bool(wording.NEGATION.search(self.text[: match.end()]))
        if says_clear == self.evidence.is_clear(differences[0]):
            return None
        return self._against_verdict(match.start(), "The interval does not lie as this says.")

    def null(self) -> Finding | None:
        match, ledger = wording.NULL_RESULT.search(self.text), self.ledger
        before = self.text[: match.start()] if match else ""
        if not match or wording.HEDGE.search(before) or wording.SEARCHED.search(before):
            return None
        if ledger.verdict == "study":
            clear = [self.evidence.is_clear(difference) for difference in self._differences()]
            denied = len(self.cues) == 2 and bool(clear) and all(clear)
        else:
            unnamed = self.sentence.in_summary or re.fullmatch(r"(?i)\W*(?:there \w+|we \w+|the \w+ \w+) ", before)
            meant = not ledger.best.isdisjoint(names_of(self.subjects)) or unnamed
            elsewhere = _OF_SOMETHING_ELSE.search(self.text[match.end() :]) and not self.metric_cues
            overall = self.of_headline and not ledger.place(self.sentence)
            denied = ledger.verdict == "improved" and overall and bool(meant) and not elsewhere
        return self._against_verdict(match.start(), "This denies a difference that was confirmed.") if denied else None

    def best(self) -> Finding | None:
        """Checks "C1 was the best" and "the best candidate, C1,"."""
        for left, right in pairwise(self.cues if self.of_primary and not self.ledger.plan.study else ()):
            joint, rest = self.text[left.end : right.start], self.text[right.end :]
            apposed = left.is_best and joint in (", ", " (") and rest.startswith((",", ")"))
            stated = _EQUALS.fullmatch(joint) and not re.match(r" \w", rest)
            if left.is_best != right.is_best and (apposed or stated) and left.names.isdisjoint(right.names):
                names = ", ".join(self.evidence.configurations[name].name for name in sorted(self.ledger.best))
                return self._finding(left.start, "configuration_mismatch", "Another configuration is the best.", names)
        return None

    def order(self) -> Finding | None:
        """Checks "A is slower than B" and "C3 raised the error"."""
        for start, end, direction in self.directions:
            sides = self._sides(start, end, direction) if self._asserted(start) else None
            if sides and (finding := self._out_of_order(start, direction, sides)):
                return finding
        return None

    def extreme(self) -> Finding | None:
        """Checks "C4 was the fastest" and "C3 had the lowest error"."""
        match, ledger = wording.RANKS_FIRST.fullmatch(self.text), self.ledger
        if not match or len(self.cues[0].names) != 1 or not self._asserted(match.start("word")):
            return None
        subject, word, noun = min(self.cues[0].names), match["word"].lower(), match["noun"]
        direction, field = (
            wording.SUPERLATIVES[word],
            ledger.conditions or ledger.levels or list(self.evidence.configurations),
        )
        metric = min(names_of(self.metric_cues), default=None) or self._implied_metric(word, noun or "")
        if not metric and direction not in ("lower", "higher") and (not noun or wording.THING.fullmatch(noun)):
            metric = ledger.plan.metric
        if not metric or (match["among"] and WORD_VALUES.get(match["among"]) != len(field)):
            return None
        # "The slowest" may mean among the candidates alone, and a tie contradicts nothing.
        pairs = (self._pairs(subject, rival, metric) for rival in field if rival != self.evidence.baseline)
        unequal = (found for found in pairs if found and all(first.value != second.value for first, second in found))
        return next(filter(None, (self._out_of_order(match.start("word"), direction, pair) for pair in unequal)), None)

    def _out_of_order(self, position: int, direction: str, pairs: Pairs) -> Finding | None:
        """A clause that does not say which cells it is about holds if it is true of any."""
        said = self.ledger.sense(direction, pairs[0][0].metric)
        if any(said in (None, sense_of(first.value - second.value)) for first, second in pairs):
            return None
        measured = "; ".join(map(describe, pairs[0]))
        return self._finding(position, "direction_mismatch", "The measurements point the other way.", measured)

    def _implied_metric(self, adjective: str, noun: str) -> str | None:
        stems = (stem for stem in wording.DIMENSIONS if adjective.startswith(stem))
        names = {squeezed(noun.removesuffix("s")) + wording.DIMENSIONS[stem] for stem in stems}
        return next((metric for metric in self.ledger.metrics if squeezed(metric) in names), None)

    def _sides(self, start: int, end: int, direction: str) -> Pairs | None:
        """The two values that the word at this place compares, where the clause leaves no doubt."""
        ledger, text = self.ledger, self.text
        reach = end + len(re.split(r",| and | with | at ", text[end:])[0])
        subject = next((cue for cue in reversed(self.subjects) if cue.end <= start), None)
        other = next((cue for cue in self.cues if cue.is_object and end <= cue.start < reach), None)
        near = [c for c in self.metric_cues if c.start < reach and not re.search(r",| and ", text[c.end : start])]
        if not subject or len(near) > 1 or wording.GAIN.fullmatch(text[start:end]):
            return None
        metric = min(near[0].names) if near else ledger.plan.metric
        noun = other and re.fullmatch(r" (\w+) than (?:the )?", text[end : other.start])
        if noun and (implied := self._implied_metric(text[start:end], noun[1])):
            metric = implied
        elif other and not near:
            general = direction not in ("lower", "higher") or ledger.conditions
            other = other if general and _THAN.fullmatch(text[end : other.start]) else None
        elif near and not other and subject.names == {self.evidence.candidate} and len(self.cues) == 1:
            gap = text[end : near[0].start] + text[near[0].end : start]
            adjacent = re.fullmatch(r"\s*(?:the |its |mean |was |is )*", gap) and not wording.ANOTHER.search(text)
            other = Cue(0, 0, frozenset([self.evidence.baseline or ""])) if adjacent else None
        if not other or len(subject.names | other.names) != 2:
            return None
        return self._pairs(min(subject.names), min(other.names), metric)

    def _pairs(self, holder: str, other: str, metric: str) -> Pairs:
        """Their values, from the same stage and with all else equal."""
        place = self.ledger.place(self.sentence)
        for basis in ("search",) if wording.SEARCHED.search(self.sentence.text) else ("confirmed", "search"):
            ours, theirs = (self.ledger.values_at(name, metric, basis, place) for name in (holder, other))
            at = {(fact.basis, fact.experiment, *fact.levels.items()): fact for fact in reversed(theirs)}
            firsts = {(fact.basis, fact.experiment, *fact.levels.items()): fact for fact in reversed(ours)}
            if pairs := [(fact, at[key]) for key, fact in firsts.items() if key in at]:
                return pairs
        return []

    def preference(self) -> Finding | None:
        match, plan = wording.PREFERENCE.search(self.text), self.ledger.plan
        if match and self.metric_cues and self.of_primary and not plan.study and bool(match[1]) != (plan.sign < 0):
            measured = f"the goal is to {plan.direction} {plan.metric}"
            return self._finding(match.start(), "direction_mismatch", "The plan has it the other way.", measured)
        return None

    def method(self) -> Finding | None:
        match = wording.TESTS.search(self.text)
        if match and self._asserted(match.start()) and squeezed(match[0]) not in self.ledger.goal:
            return self._finding(match.start(), "invented_statistic", "No such test was run. Remove it.")
        return None

    def failures(self) -> Finding | None:
        match, failed = wording.NONE_FAILED.search(self.text), self.ledger.facts.get("n_failed")
        if match and failed and failed.value and self._asserted(match.start()):
            return self._finding(match.start(), "count_mismatch", "Some candidates failed.", describe(failed))
        return None

    def citation(self) -> Finding | None:
        match = wording.TYPED_CITATION.search(self.text)
        name = (match[1] or match[2] or "").lower() if match else ""
        retrieved = name and (name in self.ledger.goal or any(name in key.lower() for key in self.evidence.citations))
        if not match or retrieved or self.sentence.cited:
            return None
        return self._finding(match.start(), "citation_unknown", "This cites a work that was not retrieved. Remove it.")
