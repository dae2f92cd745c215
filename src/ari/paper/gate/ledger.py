"""The evidence, arranged for looking up whose number a sentence states."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import permutations

from ari.paper.evidence import Evidence, Fact, Sense, sense_of
from ari.paper.gate import wording
from ari.paper.gate.names import NameFinder, Names, squeezed
from ari.paper.gate.places import Place, Places, is_at, may_be_unnamed
from ari.paper.gate.sentences import Sentence
from ari.paper.gate.units import RATIO, Unit, unit_named, units_in
from ari.paper.numbers import literal_value, literals, printed

SHARE = "share:"  # Begins the id of one value as a percentage of another.
MAX_COMPARED = 60  # Values that are compared in pairs for one sentence.


def describe(fact: Fact) -> str:
    unit = "" if fact.kind == "formula" else fact.unit if fact.unit in ("", "%", "×") else f" {fact.unit}"
    way = f": {fact.sense}" if fact.sense and fact.sense not in fact.meaning else ""
    return f"{fact.text}{unit} ({fact.meaning}{way})"


class Ledger:
    def __init__(self, evidence: Evidence, code: str = "") -> None:
        self.evidence, self.plan, self.facts = evidence, evidence.plan, evidence.facts
        self.texts = {"goal": evidence.goal, "code": code}
        confirmation = evidence.confirmation
        self.verdict = confirmation.verdict if confirmation else "unconfirmed"
        sides = list(
            dict.fromkeys(side for fact in self.facts.values() if not fact.experiment for side in fact.conditions)
        )
        # What is compared, if not configurations: names of metrics, or levels of a factor.
        self.conditions, self.levels = (sides, []) if evidence.design.compared == "metric" else ([], sides)
        self._arms = evidence.unchanged_arms
        of_experiments = {
            (side, self._arms.get((fact.experiment, side), side))
            for fact in self.facts.values()
            for side in (fact.conditions if fact.experiment else ())
        }
        names = {*(config.name for config in evidence.configurations.values()), *dict(of_experiments)}
        self.places = Places(self.facts.values(), names)
        self.metrics = {fact.metric for fact in self.facts.values() if fact.metric} - set(self.conditions)
        self.values = [fact for fact in self.facts.values() if fact.kind == "value"]
        self.setup = [fact for fact in self.facts.values() if fact.kind in ("count", "setup")]
        self.goal = squeezed(evidence.goal)
        self._by_holder: dict[str, list[Fact]] = {}
        for fact in self.facts.values():
            for holder in self.holders(fact):
                self._by_holder.setdefault(holder, []).append(fact)
        self.best = self._best()
        # Those whom a sentence may mean without naming them.
        self.leaders = frozenset(sides or filter(None, [*self.best, evidence.baseline]))
        self.names = NameFinder(evidence, self.metrics, self.conditions, self.levels, self.best, of_experiments)
        self._places: dict[str, Place] = {}
        self._about: dict[tuple[Names, Place], list[Fact]] = {}

    def holders(self, fact: Fact) -> tuple[str, ...]:
        """Whose value it is. A comparison has two, and is the first against the second."""
        if fact.experiment:
            return tuple(self._arms.get((fact.experiment, side), side) for side in fact.conditions)
        if not self.conditions:
            return fact.conditions or fact.configurations
        return fact.conditions or ((fact.metric,) if fact.metric in self.conditions else ())

    def _best(self) -> Names:
        """Whom "the best" may mean: the candidate or, if none beat the baseline, that and the nearest to it."""
        if self.evidence.candidate:
            return frozenset(filter(None, [self.evidence.candidate, self.evidence.presented]))
        scored = [fact for fact in self.values if fact.metric == self.plan.metric]
        ranked = sorted(scored, key=lambda fact: -self.plan.sign * fact.value)
        return frozenset(fact.configurations[0] for fact in ranked[:2])

    def place(self, sentence: Sentence) -> Place:
        key = f"{sentence.source}|{sentence.passage.row}|{sentence.passage.column}"
        if key not in self._places:
            self._places[key] = self.places.named_in(key)
        return self._places[key]

    def values_at(self, holder: str, metric: str | None, basis: str, place: Place = frozenset()) -> list[Fact]:
        """A holder's values that may be meant at this place: on that basis, else on any."""
        values = [fact for fact in self._values_of([holder]) if self.conditions or fact.metric == metric]
        values = [fact for fact in values if is_at(fact, place)]
        values = [fact for fact in values if fact.basis == basis] or values
        if any(fact.experiment for fact in values) and not place:
            return sorted(values, key=lambda fact: bool(fact.levels))
        # With no place named, a value that no factor divides is the one that is meant.
        return [fact for fact in values if bool(fact.levels) == bool(place)] or values

    def _values_of(self, holders: Iterable[str]) -> list[Fact]:
        return [f for holder in holders for f in self._by_holder.get(holder, ()) if f.kind in ("value", "mean")]

    def about(self, named: Names, place: Place = frozenset()) -> list[Fact]:
        """The facts about the named and the leaders, and what plain arithmetic makes of their values in pairs."""
        if (named, place) not in self._about:
            holders = [*sorted(named), *sorted(self.leaders - named)]
            facts = (fact for holder in holders for fact in self._by_holder.get(holder, ()))
            stated = {fact.id: fact for fact in facts if may_be_unnamed(fact, place)}
            values = [fact for fact in self._values_of(holders) if fact.id in stated]
            values.sort(key=lambda f: (f.kind != "mean", f.metric != self.plan.metric))
            pairs = permutations(values[:MAX_COMPARED], 2)
            self._about[named, place] = [*stated.values(), *(f for pair in pairs for f in self._comparisons(*pair))]
        return self._about[named, place]

    def _comparisons(self, first: Fact, second: Fact) -> Iterator[Fact]:
        alike = first.configurations == second.configurations if self.conditions else first.metric == second.metric
        if (
            not alike
            or (first.basis, first.levels, first.experiment) != (second.basis, second.levels, second.experiment)
            or self.holders(first) == self.holders(second)
        ):
            return
        yield self.compared(first, second, "difference", first.value - second.value)
        if second.value:
            yield self.compared(first, second, "percent", 100 * abs(first.value / second.value - 1))
            share = self.compared(first, second, "percent", 100 * abs(first.value / second.value))
            yield share.model_copy(update={"id": f"{SHARE} {share.id}"})
        if (smaller := min(first.value, second.value)) > 0:
            yield self.compared(first, second, "ratio", max(first.value, second.value) / smaller)

    def compared(self, first: Fact, second: Fact, kind: str, value: float) -> Fact:
        return first.model_copy(
            update={
                "id": f"{kind} of {first.id} against {second.id}",
                "kind": kind,
                "value": value,
                "text": printed(value) if abs(value) < 1e300 else str(value),
                "unit": {"percent": "%", "ratio": "×"}.get(kind, first.unit),
                "meaning": f"{first.meaning}, against {second.meaning}",
                "configurations": first.configurations + second.configurations,
                "conditions": self.holders(first) + self.holders(second)
                if self.conditions
                else first.conditions + second.conditions,
                "sense": sense_of(first.value - second.value),
                "measurements": first.measurements + second.measurements,
            }
        )

    def sense(self, direction: str | None, metric: str | None) -> Sense | None:
        """Which way a key of `wording.DIRECTIONS` says that this metric went, if that can be known."""
        if direction in (None, "lower", "higher"):
            return sense_of((direction == "higher") - (direction == "lower"))
        good = 1 if direction in ("better", "faster") else -1
        if direction in ("faster", "slower") and self.is_a_time(metric):
            return sense_of(-good)
        goals = {other.name: other.direction for other in self.plan.other_metrics}
        wanted = None if self.plan.study else (goals | {self.plan.metric: self.plan.direction}).get(metric or "")
        return wanted and sense_of(good if wanted == "maximize" else -good)

    def is_a_time(self, metric: str | None) -> bool:
        unit = self.plan.unit if metric == self.plan.metric or metric in self.conditions else ""
        return any(found.dimension == "s" for found in ({unit_named(unit)} if unit else units_in(metric or "")))

    def units(self, fact: Fact) -> set[Unit]:
        """Its unit. Where the plan gives none: that in its metric's name, else any that the goal speaks of."""
        if fact.unit or not fact.metric:
            return {unit_named(fact.unit)}
        if wording.FACTOR.search(fact.metric.replace("_", " ")):
            return {RATIO}
        return units_in(fact.metric) or self._goal_units

    @cached_property
    def _goal_units(self) -> set[Unit]:
        return units_in(re.sub(r"(?im)^\W{0,4}timeout\b.*", "", self.evidence.goal)) - {RATIO}

    @cached_property
    def fractions(self) -> set[str | None]:
        """The metrics that may be written as percentages: those with no unit whose values all lie from 0 to 1."""
        values = [fact for fact in self.facts.values() if fact.kind == "value" or (fact.kind == "mean" and self.levels)]
        return {f.metric for f in values} - {f.metric for f in values if f.unit or not 0 <= f.value <= 1}

    @cached_property
    def quotable(self) -> dict[str, set[tuple[float, bool]]]:
        """The numbers written in each source, with whether each is a percentage there."""
        names = literals("\n".join(config.name for config in self.evidence.configurations.values()))
        written = self.evidence.quotable | {"setup": self.evidence.quotable.get("setup", ()) + names}
        return {source: {(literal_value(n), n.endswith("%")) for n in found} for source, found in written.items()}
