"""Lays estimates out as tables: the compared factor on the rows, and another factor or the metrics on the columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ari.paper.cell_facts import condition_ids, contrast_ids
from ari.protocol.measurement import Cell, Design, Findings, level_name
from ari.protocol.rows import LAST

MOST_COLUMNS, MOST_ROWS = 5, 28

Labels = tuple[tuple[str, str], ...]  # Factors with their levels.


@dataclass(frozen=True)
class Entry:
    fact: str
    metric: str
    labels: Labels  # The compared factor leads. A contrast's level is `a minus b`.
    at_last: bool  # It is the end of a curve.


@dataclass
class Table:
    metrics: list[str]
    row_factors: list[str]
    column_factor: str  # A factor, `metric`, or empty for a single column.
    fixed: dict[str, str]  # Levels that all its entries share.
    facts: dict[tuple[str, ...], dict[str, str]] = field(default_factory=dict)  # By row, then by column.
    at_last: bool = False
    continued: bool = False
    design: Design = field(default_factory=Design)
    of_contrasts: bool = False

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.facts.values() for column in row))

    def pages(self) -> Iterator[Table]:
        rows = list(self.facts.items())
        for start in range(0, len(rows), MOST_ROWS):
            yield replace(self, facts=dict(rows[start : start + MOST_ROWS]), continued=start > 0)

    def column(self, heading: str) -> list[str]:
        return [row[heading] for row in self.facts.values() if heading in row]

    @property
    def ids(self) -> list[str]:
        return [name for row in self.facts.values() for name in row.values()]


def estimate_tables(findings: Findings, experiment: str = "") -> list[Table]:
    design = findings.design
    entries = [
        _entry(name, design.compared, row.cell)
        for name, row in zip(condition_ids(findings, experiment), findings.conditions, strict=True)
        if row.cell and (not design.is_plotted(row.cell) or design.axes[row.cell.metric] == design.compared)
    ]
    return [replace(table, design=design) for table in _tables(entries, design.compared)]


def contrast_tables(findings: Findings, experiment: str = "") -> list[Table]:
    design, rows = findings.design, zip(contrast_ids(findings, experiment), findings.contrasts, strict=True)
    entries = [_entry(name, design.compared, *row.cells) for name, row in rows]
    return [replace(table, design=design, of_contrasts=True) for table in _tables(entries, design.compared)]


def labelled(stem: str, tables: Sequence[Table]) -> dict[str, Table]:
    pages = (page for table in tables for page in table.pages())
    return {f"{stem}{number if number > 1 else ''}": page for number, page in enumerate(pages, 1)}


def _entry(fact: str, compared: str, *cells: Cell) -> Entry:
    sides = [level_name(compared, level) for cell in cells if (level := cell.level(compared)) is not None]
    rest = [
        (name, level_name(name, level)) for name, level in cells[0].levels.items() if name != compared and level != LAST
    ]
    labels = [(compared, " minus ".join(sides))] if sides else []
    return Entry(fact, "" if compared == "metric" else cells[0].metric, (*labels, *rest), cells[0].ends_a_curve)


def _tables(entries: Sequence[Entry], compared: str) -> Iterator[Table]:
    """A curve's end would take the place of a plain value with the same labels, so it gets a table of its own."""
    plain = {(entry.metric, entry.labels) for entry in entries if not entry.at_last}
    twice = {entry.metric for entry in entries if entry.at_last and (entry.metric, entry.labels) in plain}
    for apart in (False, True):
        yield from _grouped(
            [entry for entry in entries if (entry.at_last and entry.metric in twice) == apart], compared
        )


def _grouped(entries: Sequence[Entry], compared: str) -> Iterator[Table]:
    by_metric: dict[str, list[Entry]] = {}
    for entry in entries:
        by_metric.setdefault(entry.metric, []).append(entry)
    # Metrics that only the compared factor divides stand side by side.
    groups: dict[object, list[Entry]] = {}
    for metric, own in by_metric.items():
        varying = _varying(own)
        key = (*varying, *(item for item in own[0].labels if item[0] not in varying))
        groups.setdefault(key if varying.keys() <= {compared} else metric, []).extend(own)
    for group in groups.values():
        metrics = list(dict.fromkeys(entry.metric for entry in group))
        size = MOST_COLUMNS - 1 if _varying(group, metrics[0]) else len(metrics)
        for start in range(0, len(metrics), size):
            part = metrics[start : start + size]
            yield _laid_out([entry for entry in group if entry.metric in part], part, compared)


def _varying(entries: Sequence[Entry], metric: str | None = None) -> dict[str, int]:
    """The factors on which the entries differ, with their numbers of levels."""
    labels = [dict(entry.labels) for entry in entries if metric in (None, entry.metric)]
    sizes = {
        name: len({each.get(name) for each in labels}) for name in dict.fromkeys(n for each in labels for n in each)
    }
    return {name: size for name, size in sizes.items() if size > 1}


def _laid_out(entries: Sequence[Entry], metrics: list[str], compared: str) -> Table:
    varying = _varying(entries, metrics[0])
    others = [name for name in varying if name != compared]
    narrow = [name for name in others if varying[name] <= MOST_COLUMNS]
    if len(metrics) > 1:
        column = "metric" if varying else ""
    elif narrow:
        column = max(narrow, key=varying.__getitem__)
    else:
        column = compared if others and 1 < varying.get(compared, 0) <= MOST_COLUMNS else ""
    has_sides = compared in dict(entries[0].labels)
    row_factors = [name for name in varying if name != column] or [compared if has_sides else "metric"]
    if len(metrics) > 1 and not varying:
        row_factors = [*row_factors[:has_sides], "metric"]
    fixed = {name: level for entry in entries for name, level in entry.labels if name not in (*row_factors, column)}
    facts: dict[tuple[str, ...], dict[str, str]] = {}
    for entry in entries:
        labels = {"metric": entry.metric} | dict(entry.labels)
        row = tuple(labels.get(name, "") for name in row_factors)
        facts.setdefault(row, {})[labels.get(column, "")] = entry.fact
    order = [{level: n for n, level in enumerate(dict.fromkeys(levels))} for levels in zip(*facts, strict=True)]
    rows = sorted(facts, key=lambda row: [places[level] for places, level in zip(order, row, strict=True)])
    return Table(
        metrics, row_factors, column, fixed, {row: facts[row] for row in rows}, any(e.at_last for e in entries)
    )
