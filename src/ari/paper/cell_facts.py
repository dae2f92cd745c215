"""The facts of the conditions and contrasts of a conclusion or an experiment."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from statistics import median_low
from typing import Any

from ari.paper.evidence import Configuration, Fact, sense_of
from ari.paper.numbers import printed, printed_within
from ari.protocol.experiments import Result
from ari.protocol.measurement import Cell, Confirmation, Findings, Interval, Measurement, Series, cell_names, level_name
from ari.protocol.plan import Plan

_PARTS = ("", "_low", "_high", "_margin", "_n")


def slugs(names: Sequence[str], endings: Sequence[str] = ("",)) -> list[str]:
    """An ASCII identifier for each name. They all differ, also with any of the endings."""
    taken: set[str] = set()
    found = []
    for name in names:
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        stem = re.sub(r"[\W_]+", "_", plain).strip("_") or "metric"
        tries = (f"{stem}_{n}" if n > 1 else stem for n in count(1))
        found.append(next(slug for slug in tries if taken.isdisjoint(slug + ending for ending in endings)))
        taken.update(found[-1] + ending for ending in endings)
    return found


def prefix_of(experiment: str) -> str:
    return experiment and f"{experiment}__"


def condition_ids(findings: Findings, experiment: str = "") -> list[str]:
    """A cell's id spells its levels, so that it means the same after the run is extended. Others are numbered."""
    cells = {number: row.cell for number, row in enumerate(findings.conditions, 1) if row.cell}
    spelled = dict(zip(cells, cell_names(list(cells.values()), findings.design.compared), strict=True))

    def name(number: int, cell: Cell | None) -> str:
        if cell is None or (cell.levels.keys() <= {"arm"} and not experiment):
            return f"condition{number}"
        return f"mean {cell.metric} {spelled[number].removeprefix(cell.metric)}"

    names = slugs([name(number, row.cell) for number, row in enumerate(findings.conditions, 1)], _PARTS)
    return [prefix_of(experiment) + each for each in names]


def contrast_ids(findings: Findings, experiment: str = "") -> list[str]:
    return [f"{prefix_of(experiment)}contrast{number}" for number in range(1, len(findings.contrasts) + 1)]


def estimate_facts(
    name: str, value: float, interval: Interval | None, fields: Any, precision: Interval | None = None, text: str = ""
) -> Iterator[Fact]:
    """A mean or a difference, and the ends of its interval. `precision` sets the decimals, else `text` does."""
    precision = precision or interval
    compares = len(fields["configurations"]) == 2 or len(fields.get("conditions", ())) == 2
    whole = float(value).is_integer() and abs(value) >= 10
    text = printed_within(value, precision) if precision else text or (printed(value, 1) if whole else printed(value))
    sense = sense_of(value) if compares else None
    yield Fact(id=name, value=value, text=text, kind="difference" if compares else "mean", sense=sense, **fields)
    if interval and precision:
        for end, bound in zip(("low", "high"), interval, strict=True):
            about = fields | {"meaning": f"{end} end of the interval of {name}"}
            yield Fact(id=f"{name}_{end}", value=bound, text=printed_within(bound, precision), kind="bound", **about)


class CellFacts(ABC):
    def __init__(
        self, findings: Findings, experiment: str, n: int, plan: Plan, measurements: Mapping[str, Measurement]
    ) -> None:
        """`n` is the usual number of repeats."""
        self._findings, self._experiment, self._n = findings, experiment, n
        self._plan, self._measurements, self._compared = plan, measurements, findings.design.compared
        self._units = {row.cell.metric: row.unit for row in findings.conditions if row.cell}

    @abstractmethod
    def _whose(self, cells: Sequence[Cell], series: Sequence[Series]) -> dict[str, Any]:
        """A fact's `configurations`, `conditions` and `measurements`."""

    def facts(self) -> Iterator[Fact]:
        findings, design = self._findings, self._findings.design
        cells = [(row, row.cell) for row in findings.conditions if row.cell]
        typical = _typical_widths([(self._table_of(cell), row.interval) for row, cell in cells])
        for name, (row, cell) in zip(condition_ids(findings, self._experiment), cells, strict=True):
            meaning = f"mean {cell.metric} of {row.name}" if row.name != cell.metric else f"mean of {row.name}"
            fields = self._about([cell], row.series) | {"meaning": meaning + self._how(cell, row.name)}
            precision = _precision(row.interval, typical.get(self._table_of(cell)))
            yield from estimate_facts(name, row.mean, row.interval, fields, precision)
            if not design.is_plotted(cell) or design.axes[cell.metric] == self._compared:
                yield from _margin(name, row.interval, precision, fields)
            if row.n != self._n or not (cell.levels or self._experiment):
                meaning = f"number of repeats of {row.name}"
                yield Fact(id=f"{name}_n", value=row.n, text=str(row.n), kind="count", meaning=meaning)
        typical = _typical_widths([(self._table_of(row.cells[0]), row.interval) for row in findings.contrasts])
        for name, contrast in zip(contrast_ids(findings, self._experiment), findings.contrasts, strict=True):
            cell = contrast.cells[0]
            of = f"{cell.metric} of " if self._compared != "metric" else ""
            meaning = f"{of}{contrast.first} minus {contrast.second}{self._how(cell, contrast.second)}"
            fields = self._about(contrast.cells, contrast.series) | {"meaning": meaning}
            precision = _precision(contrast.interval, typical.get(self._table_of(cell)))
            yield from estimate_facts(name, contrast.difference, contrast.interval, fields, precision)
            yield from _margin(name, contrast.interval, precision, fields)

    def _table_of(self, cell: Cell) -> str:
        return "" if self._compared == "metric" else cell.metric

    def _how(self, cell: Cell, name: str) -> str:
        design = self._findings.design
        last = f", at the last {design.step}" if cell.ends_a_curve and not name.endswith(f"last {design.step}") else ""
        over = [name for name in design.averaged.get(cell.metric, ()) if name not in cell.levels]
        return last + (f", averaged over {' and '.join(over)}" if over else "")

    def _sides(self, cells: Sequence[Cell]) -> list[str]:
        return [level for cell in cells if (level := cell.level(self._compared)) is not None]

    def _about(self, cells: Sequence[Cell], series: Sequence[int]) -> dict[str, Any]:
        whose = self._whose(cells, [self._findings.series[index] for index in dict.fromkeys(series)])
        first = self._measurements[whose["measurements"][0]]
        unit, *others = {self._units[cell.metric] or self._unit_by_name(cell) for cell in cells}
        return whose | {
            "metric": cells[0].metric if len({cell.metric for cell in cells}) == 1 else self._plan.metric,
            "unit": "" if others else unit,
            "levels": {name: level for name, level in cells[0].levels.items() if name != self._compared},
            "basis": "confirmed" if first.commands else "supplied",
            "grade": first.grade,
            "experiment": self._experiment,
        }

    def _unit_by_name(self, cell: Cell) -> str:
        return self._plan.unit_of(cell.metric, named_by_condition=self._compared == "metric")


class ConclusionFacts(CellFacts):
    def __init__(
        self,
        result: Confirmation,
        plan: Plan,
        configurations: Sequence[Configuration],
        measurements: Mapping[str, Measurement],
    ) -> None:
        super().__init__(result.findings, "", result.n, plan, measurements)
        self._result, self._configurations = result, configurations
        self._arms = {config.name: config for config in configurations} if self._compared == "arm" else {}

    def _whose(self, cells: Sequence[Cell], series: Sequence[Series]) -> dict[str, Any]:
        result, levels = self._result, self._sides(cells)
        arms = [self._arms[level] for level in levels if level in self._arms]
        repeats = {result.node: result.candidate_measurements, result.baseline_node: result.baseline_measurements}
        used = [name for arm in arms for name in repeats.get(arm.node) or [arm.measurement]]
        used = used or [name for one in series for name in one.measurements]
        node = series[0].node if series else result.node
        return {
            "configurations": tuple(arm.id for arm in arms or (c for c in self._configurations if c.node == node)),
            "conditions": () if arms else tuple(level_name(self._compared, level) for level in levels),
            "measurements": tuple(used) or result.candidate_measurements,
        }


class ExperimentFacts(CellFacts):
    def __init__(self, result: Result, measurements: Mapping[str, Measurement]) -> None:
        assert result.findings is not None
        experiment = result.experiment
        super().__init__(result.findings, experiment.name, result.seeds, experiment.protocol, measurements)

    def _whose(self, cells: Sequence[Cell], series: Sequence[Series]) -> dict[str, Any]:
        return {
            "configurations": (),
            "conditions": tuple(level_name(self._compared, level) for level in self._sides(cells)),
            "measurements": tuple(name for one in series or self._findings.series for name in one.measurements),
        }


def _margin(name: str, span: Interval | None, precision: Interval | None, fields: Any) -> Iterator[Fact]:
    """For a table with several columns of estimates, which has no room for both ends."""
    if span and precision:
        half, meaning = (span[1] - span[0]) / 2, f"half the width of the interval of {name}"
        about = fields | {"meaning": meaning, "configurations": (), "conditions": ()}
        yield Fact(id=f"{name}_margin", value=half, text=printed_within(half, precision), kind="margin", **about)


def _typical_widths(intervals: Sequence[tuple[str, Interval | None]]) -> dict[str, float]:
    widths = defaultdict(list)
    for table, interval in intervals:
        if interval:
            widths[table].append(interval[1] - interval[0])
    return {table: median_low(found) for table, found in widths.items()}


def _precision(interval: Interval | None, typical: float | None) -> Interval | None:
    """The interval that sets a row's decimals: its table's median one, unless its own is of another order."""
    if interval is None or typical is None:
        return None
    return (0, typical) if typical / 10 < interval[1] - interval[0] < typical * 10 else interval
