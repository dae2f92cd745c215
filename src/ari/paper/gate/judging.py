"""Evaluates a reading. It must hold, account for every number of its sentence, and be able to fail on other data."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ari.paper.evidence import Fact
from ari.paper.gate.estimates import Row, Unmeasured, plain
from ari.paper.gate.numerals import Numeral, Printed
from ari.paper.gate.sentences import Sentence
from ari.paper.gate.vocabulary import Knowledge, OtherData, Vocabulary
from ari.protocol import expressions
from ari.protocol.expressions import Steps

NONE, EXPLANATION = "none", "explanation"
MAX_READING = 4000  # Characters.
STEPS_OF_A_READING = 400_000
WORLDS = 36
MOST_SHOWN = 6

Status = Literal["true", "no_claim", "explanation", "false", "unsupported", "unusable"]


@dataclass(frozen=True)
class Judgement:
    status: Status
    claim: str = ""  # The part of the reading that failed.
    shown: str = ""  # What the evidence shows, or what is wrong with the reading.
    rows: list[Row] = field(default_factory=list)
    quoted: frozenset[Numeral] = frozenset()
    labels: frozenset[Numeral] = frozenset()
    taken_on_trust: bool = False  # It quotes a source that is not at hand.


def judge(
    reading: str, sentence: Sentence, anchored: Mapping[Numeral, Fact], known: Knowledge, steps: Steps
) -> Judgement:
    try:
        return _Trial(sentence, anchored, known, steps.part(STEPS_OF_A_READING)).judgement(reading)
    except ValueError as error:
        return Judgement("unusable", reading, str(error))


class _Trial:
    def __init__(self, sentence: Sentence, anchored: Mapping[Numeral, Fact], known: Knowledge, steps: Steps) -> None:
        self._numerals = {f"n{number}": numeral for number, numeral in enumerate(sentence.numerals, 1)}
        self._anchored, self._known, self._steps = anchored, known, steps

    def judgement(self, reading: str) -> Judgement:
        parts = _conjuncts(expressions.parse(reading, MAX_READING))
        marks = {part.id for part in parts if isinstance(part, ast.Name)} & {NONE, EXPLANATION}
        tests = [part for part in parts if not _calls(part, "label") and getattr(part, "id", "") not in marks]
        looked_up = [Vocabulary(self._known, self._steps) for _ in tests]
        for test, words in zip(tests, looked_up, strict=True):
            try:
                if not self._holds(test, words):
                    return Judgement("false", self._with_numbers(test), self._shown(test, words))
            except Unmeasured as error:
                return Judgement(
                    "unsupported", "" if _calls(test, "unsupported") else self._with_numbers(test), str(error)
                )
        real = [(test, words) for test, words in zip(tests, looked_up, strict=True) if self._can_fail(test)]
        if tests and not real:
            raise ValueError("it would hold whatever was measured")
        quotes = any(_calls(test, "says") for test, _ in real)
        labels = {name for part in parts if _calls(part, "label") for name in self._labels(part, quotes)}
        tested = {name for test, _ in real for name in self._named(test) if self._matters(name, test)}
        selected = {level for _, words in real for level in words.selected}
        for name, numeral in self._numerals.items():
            if name not in labels | tested and (numeral in self._anchored or plain(numeral.value) not in selected):
                raise ValueError(f"it does not test {name} ({numeral.written}) against a table or a source")
        quoted = {name for test, _ in real if _calls(test, "says") for name in self._named(test)}
        return Judgement(
            "explanation" if EXPLANATION in marks else "true" if real else "no_claim",
            rows=[row for _, words in real for row in words.rows],
            quoted=frozenset(self._numerals[name] for name in quoted),
            labels=frozenset(numeral for name, numeral in self._numerals.items() if name not in tested),
            taken_on_trust=any(words.taken_on_trust for words in looked_up),
        )

    def _holds(self, test: ast.expr, words: Vocabulary, **changed: float) -> bool:
        numbers: dict[str, Any] = {name: numeral.value for name, numeral in self._numerals.items()}
        outcome = expressions.value_of(test, words.values | numbers | changed, words.functions, self._steps)
        if not isinstance(outcome, bool):
            raise ValueError(f"{ast.unparse(test)[:80]} is neither true nor false")
        return outcome

    def _fails(self, test: ast.expr, words: Vocabulary, **changed: float) -> bool:
        try:
            return not self._holds(test, words, **changed)
        except Unmeasured:
            return bool(changed)
        except ValueError:
            self._steps.spend(0)  # Unless the steps ran out, it is only undefined there.
            return False

    def _can_fail(self, test: ast.expr) -> bool:
        return any(self._fails(test, OtherData(self._known, self._steps, world)) for world in range(WORLDS))

    def _matters(self, name: str, test: ast.expr) -> bool:
        own = self._numerals[name].value
        others = (3 * own + 7 * own.step, 1e15, -1e15, 0.0)
        return any(
            self._fails(test, Vocabulary(self._known, self._steps), **{name: Printed(other, own.step)})
            for other in others
        )

    def _named(self, part: ast.expr) -> set[str]:
        return {node.id for node in ast.walk(part) if isinstance(node, ast.Name)} & self._numerals.keys()

    def _labels(self, call: ast.expr, quotes: bool) -> set[str]:
        """Where a source is quoted, any typed number may follow from it."""
        for name in self._named(call):
            if (numeral := self._numerals[name]) in self._anchored or not (numeral.may_be_label or quotes):
                raise ValueError(f"{name} ({numeral.written}) cannot be a label; test it, or quote its source")
        return self._named(call)

    def _with_numbers(self, test: ast.expr) -> str:
        for node in ast.walk(test):
            if isinstance(node, ast.Name) and node.id in self._numerals:
                node.id = self._numerals[node.id].written
        return ast.unparse(test)

    def _shown(self, test: ast.expr, words: Vocabulary) -> str:
        named = (node.id for node in ast.walk(test) if isinstance(node, ast.Name) and node.id in words.values)
        facts = self._known.facts
        counts = (facts[name].described if name in facts else f"{name} = {words.values[name]}" for name in named)
        return "; ".join(list(dict.fromkeys([*words.shown, *counts]))[-MOST_SHOWN:])


def _conjuncts(part: ast.expr) -> list[ast.expr]:
    if isinstance(part, ast.BoolOp) and isinstance(part.op, ast.And):
        return [inner for each in part.values for inner in _conjuncts(each)]
    return [part]


def _calls(part: ast.expr, function: str) -> bool:
    return isinstance(part, ast.Call) and getattr(part.func, "id", "") == function
