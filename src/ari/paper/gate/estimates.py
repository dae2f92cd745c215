"""The evidence as a reading looks it up: tables of arms, metrics and factors."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from ari.paper.cell_facts import slugs
from ari.paper.evidence import Evidence, Fact
from ari.protocol.rows import LAST, as_number

MAIN, SEARCH = "main", "search"
Level = str | float


class Unmeasured(Exception):
    """A reading asks for something that the evidence does not hold, so its sentence has no support."""


class Row(NamedTuple):
    arms: tuple[str, ...]  # One; or the two of a contrast, which is the first minus the second.
    metric: str
    levels: Mapping[str, Level]
    value: float
    interval: tuple[float, float] | None = None
    clear: bool = False  # Of a contrast: noise does not explain it.
    fact: Fact | None = None


def level_of(written: object) -> Level:
    number = written if isinstance(written, float) else as_number(str(written))
    return str(written) if number is None else number


@lru_cache(maxsize=10_000)
def plain(name: object) -> Level:
    """One spelling for a name, however its case and underscores are typed."""
    level = level_of(name)
    return " ".join(level.casefold().replace("_", " ").split()) if isinstance(level, str) else level


@dataclass
class Table:
    name: str
    about: str
    step: str | None = None
    single_runs: bool = False  # Its values are too noisy to show a gain.
    notes: dict[str, str] = field(default_factory=dict)  # By arm.
    units: dict[str, str] = field(default_factory=dict)  # By metric.
    arms: dict[str, None] = field(default_factory=dict)
    levels: dict[str, dict[str, dict[Level, None]]] = field(default_factory=dict)  # By metric, then by factor.
    contrasts: list[Row] = field(default_factory=list)
    _rows: dict[tuple[Level, ...], list[Row]] = field(default_factory=lambda: defaultdict(list))

    def add(self, row: Row, unit: str = "") -> None:
        self._rows[plain(row.metric), *map(plain, row.arms)].append(row)
        if len(row.arms) == 2:
            self.contrasts.append(row)
            return
        self.arms[row.arms[0]] = None
        self.units.setdefault(row.metric, unit)
        factors = self.levels.setdefault(row.metric, {})
        for factor, level in row.levels.items():
            factors.setdefault(factor, {})[level] = None

    def rows_of(self, metric: str, *arms: Level) -> list[Row]:
        rows = self._rows.get((plain(metric), *map(plain, arms)), [])
        return [row for row in rows if (row.metric, row.arms) == (metric, arms)] or rows

    def at(self, rows: list[Row], where: Mapping[str, Level]) -> list[Row]:
        """The row at just these levels, else all that agree with them. A curve is taken at its end."""
        factors = {factor for own in self.levels.values() for factor in own}
        if unknown := where.keys() - factors:
            raise ValueError(f"{self.name} has no factor {min(unknown)}; it has {', '.join(sorted(factors)) or 'none'}")
        wanted = {factor: plain(level) for factor, level in where.items()}
        found = [row for row in rows if all(plain(row.levels.get(name)) == level for name, level in wanted.items())]
        found = [row for row in found if where.items() <= row.levels.items()] or found  # 3.10 is not 3.1.
        if self.step and self.step not in where:
            found = [row for row in found if row.levels.get(self.step, LAST) == LAST]
        fewest = min((len(row.levels) for row in found), default=0)
        return list({tuple(row.levels.items()): row for row in reversed(found) if len(row.levels) == fewest}.values())


def tables_of(evidence: Evidence) -> dict[str, Table]:
    spelled: dict[str, set[str]] = defaultdict(set)
    for factor, level in (item for fact in evidence.facts.values() for item in fact.levels.items()):
        spelled[factor].add(level)
    factors = list(spelled)
    distinct = {factor for factor, levels in spelled.items() if len(set(map(level_of, levels))) == len(levels)}
    keywords = {
        factor: f"_{slug}" if slug[0].isdigit() else slug for factor, slug in zip(factors, slugs(factors), strict=True)
    }
    tables = dict(_empty_tables(evidence, keywords))
    for fact in evidence.facts.values():
        if fact.kind not in ("value", "mean", "difference") or not fact.metric:
            continue
        name = SEARCH if fact.kind == "value" else _name_of(fact.experiment)
        compared = evidence.findings[fact.experiment].design.compared if name != SEARCH else ""
        arms = [side.removeprefix(f"{compared} = ") for side in fact.conditions]
        arms = arms or [evidence.configurations[config].name for config in fact.configurations] or ["all"]
        ends = evidence.interval(fact)
        row = Row(
            tuple(arms),
            "value" if compared == "metric" and fact.conditions else fact.metric,
            {keywords[name]: level_of(level) if name in distinct else level for name, level in fact.levels.items()},
            fact.value,
            ends and (ends[0].value, ends[1].value),
            fact.kind == "difference" and _is_clear(evidence, fact),
            fact,
        )
        tables[name].add(row, fact.unit)
    return {name: table for name, table in tables.items() if table.arms or table.contrasts}


def _name_of(experiment: str) -> str:
    return f"{experiment}_" if experiment in (MAIN, SEARCH) else experiment or MAIN


def _empty_tables(evidence: Evidence, keywords: Mapping[str, str]) -> Iterator[tuple[str, Table]]:
    def table(name: str, about: str, experiment: str) -> tuple[str, Table]:
        design = evidence.findings[experiment].design
        arms = f" Its arms are the levels of {design.compared}." if design.compared not in ("", "arm", "metric") else ""
        return name, Table(name, about + arms, keywords.get(design.step or ""))

    if evidence.confirmation:
        yield table(MAIN, "Measured again after the search." if evidence.ran else "The user's results.", "")
    by_node = {config.node: config.name for config in evidence.configurations.values()}
    for experiment in (result.experiment for result in evidence.experiments if result.findings):
        name, own = table(_name_of(experiment.name), experiment.question, experiment.name)
        for arm in experiment.arms:
            origin = f"{'made from' if arm.edited else 'is'} {by_node[arm.node]}" if arm.node in by_node else ""
            own.notes[arm.name] = "; ".join(filter(None, [origin, arm.description]))
        yield name, own
    about = "One measurement of each node, during the search." if evidence.ran else "The user's single values."
    yield SEARCH, Table(SEARCH, about, single_runs=evidence.ran and not evidence.exact)


def _is_clear(evidence: Evidence, difference: Fact) -> bool:
    result = evidence.confirmation
    assert result is not None
    if evidence.interval(difference) is None or difference.id == "confirmed_difference":
        is_verdict = not difference.experiment and not difference.levels and difference.metric == result.metric
        if is_verdict and result.verdict != "study":
            return result.verdict in ("improved", "worse")
        repeats = evidence.facts.get(f"{difference.experiment}__n" if difference.experiment else "confirmed_n")
        return bool(difference.value and repeats and repeats.value > 1 and result.basis != "held_out")
    return evidence.is_clear(difference)
