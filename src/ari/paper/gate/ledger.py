"""The evidence, arranged for looking up whose number a sentence states."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import permutations
from typing import Literal, NamedTuple

from ari.paper.evidence import Evidence, Fact
from ari.paper.gate import wording
from ari.paper.gate.units import NONE, Unit, unit_named, units_in
from ari.paper.numbers import literal_value, literals, printed

Sense = Literal["lower", "higher"]
MAX_COMPARED = 6


class Cue(NamedTuple):
    """A place where a text names configurations, conditions or a metric."""

    start: int
    end: int
    names: frozenset[str]
    is_object: bool = False  # As in "faster than the baseline".


def sense_of(difference: float) -> Sense | None:
    return None if difference == 0 else "higher" if difference > 0 else "lower"


def squeezed(text: str) -> str:
    """Letters and digits alone, so that neither markup nor spacing tells two texts apart."""
    return re.sub(r"[\W_]+", "", text).lower()


def _spellings(names: Iterable[str]) -> str:
    parts = (re.findall(r"[^\s_-]+", name) for name in sorted(names, key=len, reverse=True))
    return "|".join(r"[\s_-]+".join(map(re.escape, words)) for words in parts if words) or "(?!)"


class Ledger:
    """A *holder* is what a value belongs to: a configuration's id or, in a study that was run, a condition's name."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.plan = evidence, evidence.plan
        confirmation = evidence.confirmation
        self.verdict = confirmation.verdict if confirmation else "unconfirmed"
        self.conditions = [] if evidence.supplied or not confirmation else [c.name for c in confirmation.conditions]
        self.by_holder: dict[str, list[Fact]] = {}
        for fact in evidence.facts.values():
            for holder in self.holders(fact):
                self.by_holder.setdefault(holder, []).append(fact)
        self.metrics = {fact.metric for fact in evidence.facts.values() if fact.metric} - set(self.conditions)
        self.leaders = frozenset(
            self.conditions or filter(None, [evidence.candidate, evidence.winner, evidence.baseline])
        )
        self.goal = squeezed(evidence.goal)
        self._names = self._holder_names()
        self._metrics = {squeezed(metric): metric for metric in self.metrics}
        self._metric = re.compile(rf"(?<!\w)(?:{_spellings(self.metrics)})(?=s?(?!\w))", re.IGNORECASE)
        roles = "(?!)" if self.conditions else rf"(?P<baseline>{wording.BASELINE})|(?P<best>{wording.CANDIDATE})"
        numbered = "(?!)" if self.conditions or evidence.supplied else r"(?:(?-i:C)|cfg|candidate C?)(?P<number>\d+)"
        self._holder = re.compile(rf"(?<!\w)(?:{numbered}|{_spellings(self._names)}|{roles})(?!\w)", re.IGNORECASE)
        self._by_name = {squeezed(name): holder for name, holder in self._names.items()}

    def _holder_names(self) -> dict[str, str]:
        if self.evidence.supplied:
            named = {config.name: config.id for config in self.evidence.configurations.values()}
            # A name such as "a" or "0.5" cannot be told from other text.
            return {name: holder for name, holder in named.items() if re.search(r"[^\W\d]", name) and len(name) > 1}
        # "dense" names `time_dense`, if no other condition has that word.
        words = [(word, name) for name in self.conditions for word in re.findall(r"[^\W\d_]{4,}", name)]
        unique = {word: name for word, name in words if sum(word in other for other in self.conditions) == 1}
        return unique | {name: name for name in self.conditions}

    def holders(self, fact: Fact) -> tuple[str, ...]:
        if not self.conditions:
            return fact.configurations
        return fact.conditions or ((fact.metric,) if fact.metric in self.conditions else ())

    def holders_in(self, text: str) -> list[Cue]:
        cues = []
        for match in self._holder.finditer(text):
            if match.lastgroup == "number":
                names = {f"cfg{match['number']}"}
            elif match.lastgroup:
                names = {self.evidence.baseline or "none"} if match.lastgroup == "baseline" else set(self.best)
            else:
                names = {self._by_name.get(squeezed(match[0]), "none")}
            is_object = bool(wording.OBJECT.search(text[max(match.start() - 40, 0) : match.start()]))
            if cues and re.fullmatch(r"[\s,(]*", text[cues[-1].end : match.start()]) and cues[-1].names >= names:
                cues[-1] = cues[-1]._replace(end=match.end(), names=frozenset(names))  # "the best candidate, C3"
            else:
                cues.append(Cue(*match.span(), frozenset(names), is_object))
        return cues

    def metrics_in(self, text: str) -> list[Cue]:
        matches = self._metric.finditer(text)
        return [Cue(*match.span(), frozenset([self._metrics.get(squeezed(match[0]), "")])) for match in matches]

    @cached_property
    def best(self) -> frozenset[str]:
        """Whom "the best" may mean: the candidate or, if none beat the baseline, that and the nearest to it."""
        if self.evidence.candidate:
            return frozenset(filter(None, [self.evidence.candidate, self.evidence.winner]))
        values = {name: self.value(name, self.plan.metric, "search") for name in self.evidence.configurations}
        ranked = sorted((-self.plan.sign * fact.value, name) for name, fact in values.items() if fact)
        return frozenset(name for _, name in ranked[:2])

    def value(self, holder: str, metric: str | None, basis: str) -> Fact | None:
        """A holder's value on that basis, else on any."""
        values = [
            fact
            for fact in self.by_holder.get(holder, ())
            if fact.kind in ("value", "mean") and (self.conditions or fact.metric == metric)
        ]
        return next((fact for fact in values if fact.basis == basis), values[0] if values else None)

    def about(self, holders: Iterable[str]) -> Iterator[Fact]:
        """The facts about these holders, and what plain arithmetic makes of them in pairs."""
        chosen = [holder for holder in dict.fromkeys(holders) if holder in self.by_holder]
        for holder in chosen:
            yield from self.by_holder[holder]
        values = [f for holder in chosen[:MAX_COMPARED] for f in self.by_holder[holder] if f.kind in ("value", "mean")]
        for first, second in permutations(values[-40:], 2):
            alike = first.basis == second.basis and (self.conditions or first.metric == second.metric)
            if alike and self.holders(first) != self.holders(second):
                yield from self._comparisons(first, second)

    def _comparisons(self, first: Fact, second: Fact) -> Iterator[Fact]:
        yield self.compared(first, second, "difference", first.value - second.value)
        if second.value:
            yield self.compared(first, second, "percent", 100 * abs(first.value / second.value - 1))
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
                "conditions": self.holders(first) + self.holders(second) if self.conditions else (),
                "sense": sense_of(first.value - second.value),
                "measurements": first.measurements + second.measurements,
            }
        )

    def sense(self, direction: str, metric: str | None) -> Sense | None:
        """Which way a word of `wording.DIRECTIONS` says that this metric went, if that can be known."""
        if direction in ("lower", "higher"):
            return sense_of(1 if direction == "higher" else -1)
        good = 1 if direction in ("better", "faster") else -1
        if direction in ("faster", "slower") and self._is_a_time(metric):
            return sense_of(-good)
        goals = {other.name: other.direction for other in self.plan.other_metrics}
        wanted = None if self.plan.study else (goals | {self.plan.metric: self.plan.direction}).get(metric or "")
        return wanted and sense_of(good if wanted == "maximize" else -good)

    def _is_a_time(self, metric: str | None) -> bool:
        unit = self.plan.unit if metric == self.plan.metric or metric in self.conditions else ""
        return any(found.dimension == "s" for found in {unit_named(unit)} | units_in(metric or ""))

    def units(self, fact: Fact) -> set[Unit]:
        """Its unit. Where the plan gives none: that in its metric's name, else any that the goal speaks of."""
        if fact.unit or not fact.metric:
            return {unit_named(fact.unit)}
        return units_in(fact.metric) or self._goal_units or {NONE}

    @cached_property
    def _goal_units(self) -> set[Unit]:
        return units_in(re.sub(r"(?im)^\W*timeout\b.*", "", self.evidence.goal))

    @cached_property
    def fractions(self) -> set[str | None]:
        """The metrics that may be written as percentages: those with no unit whose values all lie from 0 to 1."""
        values = [fact for fact in self.evidence.facts.values() if fact.kind == "value"]
        return {fact.metric for fact in values} - {f.metric for f in values if f.unit or not 0 <= f.value <= 1}

    def given(self, source: str) -> set[tuple[float, bool]]:
        """The numbers written in a source, each with whether it is a percentage there."""
        return self._given.get(source, set())

    @cached_property
    def _given(self) -> dict[str, set[tuple[float, bool]]]:
        names = literals("\n".join(config.name for config in self.evidence.configurations.values()))
        quotable = self.evidence.quotable | {"setup": self.evidence.quotable.get("setup", ()) + names}
        return {source: {(literal_value(n), n.endswith("%")) for n in found} for source, found in quotable.items()}
