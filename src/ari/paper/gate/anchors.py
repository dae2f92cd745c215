"""Anchors: comments such as `% CLAIM:C7:NC7 fact=cfg3_error`, which say what a number on their line must be."""

import re
from dataclasses import dataclass

from ari.paper.evidence import Fact
from ari.paper.gate.ledger import Ledger
from ari.paper.gate.reader import Paper
from ari.protocol import expressions

_ANCHOR = re.compile(r"CLAIM:(C\w+):(NC\w+)([^%]*)")
# The published ARI's formulas, over its operands `baseline` and `proposed`.
_FORMULAS = {
    "relative_speedup": ("ratio", "baseline / proposed"),
    "relative_gain": ("ratio", "proposed / baseline"),
    "ratio_percent": ("percent", "100 * proposed / baseline"),
    "relative_improvement_percent": ("percent", "100 * (baseline - proposed) / baseline"),
    "relative_reduction_percent": ("percent", "100 * (baseline - proposed) / baseline"),
    "relative_increase_percent": ("percent", "100 * (proposed - baseline) / baseline"),
    "absolute_difference": ("difference", "proposed - baseline"),
}
_IDENTITY = ("identity", "value", "absolute", "raw", "abs", "direct", "reported")


@dataclass(frozen=True)
class Anchor:
    claim: str
    numeric: str
    line: int  # The line that it covers.
    declared: dict[str, str]

    @property
    def published(self) -> bool:
        """It is in the published ARI's style, and so covers the first result on its line, not the last."""
        return bool(self.declared.keys() & {"metric", "value", "baseline", "proposed"})

    def fact(self, ledger: Ledger) -> Fact | None:
        """What it declares, unless that is a quotation or nothing. Raises ValueError if there is no such thing."""
        if self.published:
            return self._published(ledger)
        if "formula" in self.declared:
            return _formula(self.declared["formula"], ledger)
        if "fact" in self.declared and self.declared["fact"] not in ledger.facts:
            raise ValueError(f"there is no fact named {self.declared['fact']!r}")
        return ledger.facts.get(self.declared.get("fact", ""))

    def _published(self, ledger: Ledger) -> Fact:
        formula = self.declared.get("formula", "identity")
        if formula in _IDENTITY:
            return self._operand("value", ledger)
        if formula not in _FORMULAS:
            raise ValueError(f"there is no formula {formula!r}; there are identity, {', '.join(_FORMULAS)}")
        kind, expression = _FORMULAS[formula]
        proposed, baseline = self._operand("proposed", ledger), self._operand("baseline", ledger)
        value = expressions.evaluate(expression, {"proposed": proposed.value, "baseline": baseline.value})
        return ledger.compared(proposed, baseline, kind, value)

    def _operand(self, role: str, ledger: Ledger) -> Fact:
        name, _, metric = self.declared.get(role, "").partition(":")
        metric = metric or self.declared.get("metric", ledger.plan.metric)
        configuration = ledger.evidence.configurations.get(name)
        if configuration is None or metric not in configuration.facts:
            raise ValueError(f"{role}={name} has no measurement of {metric}")
        return ledger.facts[configuration.facts[metric]]


def _formula(expression: str, ledger: Ledger) -> Fact:
    """A formula, as a comparison with a direction if it is over two values of one metric."""
    fact = ledger.evidence.formula(expression)
    operands = [ledger.facts[name] for name in sorted(expressions.names_in(expression))]
    values = [operand for operand in operands if operand.kind in ("value", "mean")]
    if len(values) == len(operands) == 2 and (fact.metric or ledger.conditions):
        second, first = sorted(values, key=lambda value: ledger.evidence.baseline not in value.configurations)
        shape = ledger.compared(first, second, "formula", fact.value)
        fact = fact.model_copy(update=shape.model_dump(include={"configurations", "conditions", "sense", "metric"}))
    elif len(operands) == 1:
        fact = fact.model_copy(update={"sense": operands[0].sense})
    return fact.model_copy(update={"unit": operands[0].unit})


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
