"""What a reading can call. All that it can do is look at the evidence; `prompts/read.md` says so to the model."""

import math
import random
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

from ari.paper.evidence import Evidence, Fact
from ari.paper.facts import COMMENT
from ari.paper.gate.estimates import Level, Row, Table, Unmeasured, plain, tables_of
from ari.paper.gate.numerals import Printed, numerals
from ari.paper.gate.sentences import squeezed
from ari.paper.gate.sources import Sources
from ari.paper.numbers import printed
from ari.protocol.expressions import Steps
from ari.protocol.rows import LAST

ABOUT = 0.15  # How far "about" reaches, as a share.
SHORTEST_QUOTE = 3


@dataclass
class Knowledge:
    """All that readings are held against."""

    tables: Mapping[str, Table]
    facts: Mapping[str, Fact]  # Counts and facts of the set-up, which a reading names directly.
    names: Mapping[str, str]
    sources: Sources
    evidence: Evidence | None = None

    @classmethod
    def of(cls, evidence: Evidence, sources: Sources) -> Knowledge:
        facts = {
            name: fact
            for name, fact in evidence.facts.items()
            if fact.kind in ("count", "setup") and not (name.endswith("_n") and name[:-2] in evidence.facts)
        }
        roles = {"candidate": evidence.candidate, "leader": evidence.leader}
        names = {role: evidence.configurations[config].name for role, config in roles.items() if config}
        names["verdict"] = evidence.confirmation.verdict if evidence.confirmation else "unconfirmed"
        return cls(tables_of(evidence), facts, names, sources, evidence)

    @cached_property
    def quotable(self) -> dict[str, str]:
        """A reader is shown the code without its comments, and so may quote across one."""
        texts = {name: text for name, text in self.sources.items() if text is not None}
        bare = {"code": COMMENT.sub("", texts["code"])} if "code" in texts else {}
        return {name: squeezed(f"{text}\0{bare.get(name, '')}").casefold() for name, text in texts.items()}


class Vocabulary:
    """For one evaluation. It keeps what was looked up, to tell the user what the evidence shows."""

    def __init__(self, known: Knowledge, steps: Steps) -> None:
        self._known, self._steps = known, steps
        self.shown: dict[str, None] = {}
        self.rows: list[Row] = []
        self.selected: set[Level] = set()
        self.taken_on_trust = False

    @property
    def values(self) -> dict[str, Any]:
        return {name: fact.value for name, fact in self._known.facts.items()} | dict(self._known.names)

    @property
    def functions(self) -> dict[str, Callable[..., Any]]:
        own = "value low high repeats diff diff_low diff_high clear above below arms levels says unsupported"
        return {name: getattr(self, name) for name in own.split()} | _PLAIN

    def value(self, table: str, arm: Level, metric: str, /, **where: Level) -> float:
        value = fmean(row.value for row in self._estimates(table, arm, metric, where))
        self._show(table, arm, metric, where, printed(value, 7), self._table(table).units.get(metric, ""))
        return value

    def low(self, table: str, arm: Level, metric: str, /, **where: Level) -> float:
        return self._ends(table, self._estimates(table, arm, metric, where), where)[0]

    def high(self, table: str, arm: Level, metric: str, /, **where: Level) -> float:
        return self._ends(table, self._estimates(table, arm, metric, where), where)[1]

    def repeats(self, table: str, arm: Level, metric: str, /, **where: Level) -> float:
        fact, evidence = self._estimates(table, arm, metric, where)[0].fact, self._known.evidence
        if not (fact and evidence) or fact.kind == "value":
            return 1.0
        names = (f"{fact.id}_n", f"{fact.experiment}__n", "confirmed_n")
        count = next((evidence.facts[name].value for name in names if name in evidence.facts), 1.0)
        self._show(table, arm, metric, where, f"{count:g}", "repeats")
        return count

    def diff(self, table: str, first: Level, second: Level, metric: str, /, **where: Level) -> float:
        if contrast := self._contrast(table, first, second, metric, where):
            return contrast.value
        return self.value(table, first, metric, **where) - self.value(table, second, metric, **where)

    def diff_low(self, table: str, first: Level, second: Level, metric: str, /, **where: Level) -> float:
        return self._ends(table, [self._declared(table, first, second, metric, where)], where)[0]

    def diff_high(self, table: str, first: Level, second: Level, metric: str, /, **where: Level) -> float:
        return self._ends(table, [self._declared(table, first, second, metric, where)], where)[1]

    def clear(self, table: str, first: Level, second: Level, metric: str, /, **where: Level) -> bool:
        return self._declared(table, first, second, metric, where).clear

    def above(self, table: str, first: Level, second: Level, metric: str, /, **where: Level) -> bool:
        if contrast := self._contrast(table, first, second, metric, where):
            return contrast.clear and contrast.value > 0
        if self._table(table).single_runs:
            self.shown["the search's single measurements confirm no difference"] = None
        return self.diff(table, first, second, metric, **where) > 0 and not self._table(table).single_runs

    def below(self, table: str, first: Level, second: Level, metric: str, /, **where: Level) -> bool:
        return self.above(table, second, first, metric, **where)

    def arms(self, table: str, metric: str = "") -> list[str]:
        own = self._table(table)
        self._steps.spend(len(own.arms))
        return [arm for arm in own.arms if not metric or own.rows_of(metric, arm)]

    def levels(self, table: str, factor: str, metric: str = "") -> list[Level]:
        by_metric = self._table(table).levels
        own = [
            factors.get(factor, {}) for name, factors in by_metric.items() if not metric or plain(name) == plain(metric)
        ]
        self._steps.spend(sum(map(len, own)))
        if not (found := list({level: None for levels in own for level in levels if level != LAST})):
            raise ValueError(f"{table} has no factor {factor}{metric and f' for {metric}'}")
        self.shown[f"{factor} takes {', '.join(map(_text, found[:12]))}"] = None
        return found

    def says(self, source: str, words: str, *numbers: float) -> bool:
        known = self._known
        if source not in known.sources:
            raise ValueError(f"there is no source {source!r}")
        if known.sources[source] is None:
            self.taken_on_trust = True
        elif len(quote := squeezed(words).casefold()) < SHORTEST_QUOTE or not _has_quote(known.quotable[source], quote):
            raise ValueError(f"{words[:80]!r} is not in {source}; copy the words exactly, from one place")
        self._steps.spend(len(known.quotable.get(source, "")) // 10_000)
        written = [abs(found.value) for found in numerals(words.replace("_", " ").replace(",", ", "))]
        written += [abs(found.value) for found in numerals(words.replace("_", ""))]
        self.shown[f"{source} has “{words[:200]}”"] = None
        return all(
            any(math.isclose(abs(number), one * scale) for one in written for scale in (1, 100)) for number in numbers
        )

    def unsupported(self, why: str) -> bool:
        raise Unmeasured(str(why)[:300])

    def _table(self, name: str) -> Table:
        if name not in self._known.tables:
            raise ValueError(f"there is no table {name!r}")
        return self._known.tables[name]

    def _rows(self, table: str, metric: str, arms: tuple[Level, ...], where: Mapping[str, Level]) -> list[Row]:
        rows = self._table(table).rows_of(metric, *arms)
        self._steps.spend(1 + len(rows) // 20)
        self.selected |= {*map(plain, where.values()), *map(plain, arms)}
        return self._table(table).at(rows, where)

    def _estimates(self, table: str, arm: Level, metric: str, where: Mapping[str, Level]) -> list[Row]:
        if not (rows := self._rows(table, metric, (arm,), where)):
            raise Unmeasured(f"{_place(table, arm, metric, where)} was not measured")
        self.rows += rows
        return rows

    def _contrast(self, table: str, first: Level, second: Level, metric: str, where: Mapping[str, Level]) -> Row | None:
        forward, backward = (self._rows(table, metric, pair, where) for pair in ((first, second), (second, first)))
        if len(found := forward or backward) != 1:
            return None
        row, cells = found[0], self._rows(table, metric, (first,), where)
        if len(cells) > 1:  # It is of one cell, and the question is of their mean.
            return None
        if not forward:
            ends = row.interval and (-row.interval[1], -row.interval[0])
            row = row._replace(arms=row.arms[::-1], value=-row.value, interval=ends)
        self.rows.append(row)
        outcome = "confirmed" if row.clear else "not confirmed"
        self._show(table, " minus ".join(row.arms), metric, where, printed(row.value, 7), f"({outcome})")
        return row

    def _declared(self, table: str, first: Level, second: Level, metric: str, where: Mapping[str, Level]) -> Row:
        if not (contrast := self._contrast(table, first, second, metric, where)):
            raise Unmeasured(
                f"{_place(table, f'{_text(first)} against {_text(second)}', metric, where)} was never tested"
            )
        return contrast

    def _ends(self, table: str, rows: list[Row], where: Mapping[str, Level]) -> tuple[float, float]:
        whose, ends = " minus ".join(rows[0].arms), rows[0].interval
        if ends is None or len(rows) > 1:
            raise Unmeasured(f"{_place(table, whose, rows[0].metric, where)} has no interval")
        self._show(
            table, whose, f"the interval of {rows[0].metric}", where, printed(ends[0], 7), f"to {printed(ends[1], 7)}"
        )
        return ends

    def _show(self, table: str, arm: Level, metric: str, where: Mapping[str, Level], text: str, unit: str) -> None:
        self.shown[f"{_place(table, arm, metric, where)} = {text} {unit}".rstrip()] = None


class OtherData(Vocabulary):
    """The same names with made-up values. What holds in all such worlds tests nothing."""

    def __init__(self, known: Knowledge, steps: Steps, world: int) -> None:
        super().__init__(known, steps)
        self._world, chance = world, random.Random(world)
        self._scale = (1.0, -1.0, 0.0, 1e9, -1e9, 1e-9)[world % 6]
        self._width, self._by_arm_alone = chance.choice([0.0, 1e12]), chance.random() < 0.5

    @property
    def values(self) -> dict[str, Any]:
        counts = {name: float(abs(round(10 * self._drawn(name)))) for name in self._known.facts}
        others = (
            "improved",
            "worse",
            "no_detectable_gain",
            "unconfirmed",
            "study",
            *self._known.names.values(),
            "baseline",
        )
        return counts | {name: others[self._world // n % len(others)] for n, name in enumerate(self._known.names, 1)}

    def repeats(self, table: str, arm: Level, metric: str, /, **where: Level) -> float:
        return abs(self._drawn(table, arm))

    def arms(self, table: str, metric: str = "") -> list[str]:
        return self._some(super().arms(table, metric), "another")

    def levels(self, table: str, factor: str, metric: str = "") -> list[Level]:
        return self._some(super().levels(table, factor, metric), 1e9)

    def says(self, source: str, words: str, *numbers: float) -> bool:
        return bool(self._world % 2)

    def _some[T](self, names: list[T], another: T) -> list[T]:
        return {1: [], 3: [*names, another]}.get(self._world, names)

    def _drawn(self, *name: object) -> float:
        return self._scale * random.Random(repr((self._world, name))).uniform(0.1, 2)

    def _rows(self, table: str, metric: str, arms: tuple[Level, ...], where: Mapping[str, Level]) -> list[Row]:
        made_up = []
        for row in super()._rows(table, metric, arms, where):
            place = () if self._by_arm_alone else (table, row.metric, row.levels)
            first, *second = (self._drawn(arm, *place) for arm in row.arms)
            value = first - sum(second)
            ends = row.interval and (value - self._width, value + self._width)
            made_up.append(row._replace(value=value, interval=ends, clear=abs(value) > self._width))
        return made_up


def _text(level: Level) -> str:
    return f"{level:g}" if isinstance(level, float) else level


def _place(table: str, arm: Level, metric: str, where: Mapping[str, Level]) -> str:
    levels = "".join(f", {factor} {_text(level)}" for factor, level in where.items())
    return f"{metric} of {_text(arm)} ({table}{levels})"


def _shows(number: float, value: float) -> bool:
    number, value = (value, number) if isinstance(value, Printed) else (number, value)
    if not isinstance(number, Printed):
        raise ValueError("`shows` takes one of the sentence's numbers as it is, such as n1; convert the other side")
    return number.shows(value)


def _about(number: float, value: float) -> bool:
    return abs(number - value) <= ABOUT * abs(number) or (isinstance(number, Printed) and number.shows(value))


def _has_quote(text: str, quote: str) -> bool:
    """Not if it begins or ends inside a number."""
    before, after = r"(?<![\d.])" * quote[0].isdigit(), r"(?!\d|\.\d*[1-9])" * quote[-1].isdigit()
    return re.search(before + re.escape(quote) + after, text) is not None


_PLAIN: dict[str, Callable[..., Any]] = {"shows": _shows, "about": _about, "abs": abs, "log": math.log}
