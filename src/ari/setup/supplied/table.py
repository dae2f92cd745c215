"""What a table of results means: which columns say what was measured, count repeats, or hold measured values."""

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ari.errors import BadInput
from ari.protocol import rows
from ari.protocol.goal import Goal
from ari.protocol.report.cell_numbers import name_and_unit, numbers_in
from ari.protocol.report.sheets import Sheet
from ari.setup.supplied.cells import read_sheet
from ari.text import first_of

_IGNORED = re.compile(r"notes?|comments?|remarks?|date|timestamp|#|id|index|unnamed: 0", re.I)
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|mean|average|overall):?", re.I)
_EXPORTED = ("experiment", "node", "split", "unit")  # Columns of `ari export`, which may be left empty.


@dataclass
class Results:
    table: rows.Table
    units: dict[str, str]  # By metric.
    notes: list[str]  # How the table was understood.


def read_results(path: Path, notes: Goal) -> Results:
    sheet = read_sheet(path)
    try:
        return _understand(sheet, notes)
    except ValueError as error:
        raise BadInput(f"{path}: {error}.") from error


def _understand(sheet: Sheet, goal: Goal) -> Results:
    first_cells = [row.cells[0] for row in sheet.rows]
    notes = []
    if len(first_cells) > 2 and _SUMMARY.fullmatch(first_cells[-1]) and first_cells.count(first_cells[-1]) == 1:
        notes.append(f"The row {first_cells[-1]!r} looks like a summary, and is left out.")
        sheet = sheet._replace(rows=sheet.rows[:-1])
    texts = _columns(sheet, goal, notes)
    columns, units = _typed(sheet, texts, goal)
    named = {rows.plain(name_and_unit(name, ())[0]): name for name in columns}
    goal = goal.model_copy(
        update={
            "factors": tuple(name if name == goal.step else named.get(rows.plain(name), name) for name in goal.factors)
        }
    )
    said = rows.Said(_factors(columns, goal), goal.step, [metric.name for metric in goal.metrics], bool(goal.factors))
    table = rows.tabulate(columns, said, cautious=True)
    if settings := [name for name in table.factors if rows.plain(name) in units and name != table.step]:
        # These were read as numbers, and are now known to be labels.
        headings = {name_and_unit(heading, ())[0]: heading for heading in texts}
        factors = [headings.get(name, name) if name in settings else name for name in table.factors]
        columns, units = _typed(sheet, texts, goal.model_copy(update={"factors": tuple(factors)}))
        table = rows.tabulate(columns, said._replace(factors=factors, binding=True), cautious=True)
    table = _with_seeds(table)
    if not table.value or not table.factors:
        raise ValueError("it needs a column that names what was measured, and one of measured numbers")
    _check_names(goal, table, list(columns))
    _check_rows(sheet, columns, table)
    units = _units(table, units)
    if missing := sum(columns[name].count(None) for name in columns if name in units or name == "value"):
        notes.append(f"Cells that are empty are left out: {missing}.")
    if failed := len(table.value) - sum(map(math.isfinite, table.value)):
        advice = "Leave a cell empty if it was just not measured."
        notes.append(f"{failed} values are not finite, so their conditions get no estimate. {advice}")
    repeats = (
        "Its seeds pair the repeats" if "seed" in table.labels else "Rows that are alike in these count as repeats"
    )
    notes.append(
        f"The table gives {first_of(list(units), 20)} by {', '.join(table.factors)}. {repeats}. "
        "A `Factors:` line in the notes names other columns, the compared one first."
    )
    return Results(table._replace(unit=[units[name] or None for name in table.metric]), units, notes)


def _columns(sheet: Sheet, goal: Goal, notes: list[str]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for index, heading in enumerate(sheet.header):
        cells = [unicodedata.normalize("NFC", row.cells[index]) for row in sheet.rows]
        is_counter = any(all(cell == str(n) for n, cell in enumerate(cells, first)) for first in (0, 1))
        is_remark = _IGNORED.fullmatch(heading) and (index or is_counter or heading.lower() != "id")
        if not heading and is_counter:
            continue
        if is_remark and rows.plain(heading) not in map(rows.plain, goal.factors) and not _is_a_calendar(sheet, index):
            notes.append(f"The column {heading!r} is left out. Name it in a `Factors:` line of the notes to keep it.")
            continue
        name = unicodedata.normalize("NFC", heading) or "name"
        if name in columns:
            raise ValueError(f"two columns are called {name!r}; rename one")
        columns[name] = cells
    return columns


def _is_a_calendar(sheet: Sheet, index: int) -> bool:
    """Dates on which each of the first column's things was measured, as against when a run happened to be made."""
    columns = {
        "first": [row.cells[0 if index else 1] for row in sheet.rows],
        "date": [row.cells[index] for row in sheet.rows],
    }
    return sheet.header[index].lower() == "date" and rows.is_swept(columns, ["first"], "date")


def _typed(sheet: Sheet, texts: dict[str, list[str]], goal: Goal) -> tuple[dict[str, list[Any]], dict[str, str]]:
    """The columns, as numbers where they hold any, and the units that their headings or cells give."""
    spelled = {name.casefold(): name for name in texts}
    long = {"metric", "value"} <= spelled.keys()
    stated = set(map(rows.plain, goal.factors))
    columns: dict[str, list[Any]] = {}
    units = {}
    for heading, cells in texts.items():
        name = heading.casefold() if heading.casefold() in ("arm", "seed", "metric", "value", *_EXPORTED) else heading
        is_label = (
            name != "value"
            if long
            else not stated.isdisjoint(map(rows.plain, (name, name_and_unit(name, ())[0])))
            or rows.REPEAT.fullmatch(name)
        )
        numbers = _as_labels(sheet, heading, cells) if is_label else numbers_in(sheet, heading, cells)
        if numbers and not is_label:
            name, units[name_and_unit(heading, ())[0]] = name_and_unit(name, cells)
        if name in columns:
            raise ValueError("two columns differ only in their unit or their capitals; rename one")
        if not long and name in ("metric", "unit"):
            name = f"reported_{name}"
        columns[name] = numbers or [cell or None for cell in cells]
    if long and not any(isinstance(cell, float) for cell in columns["value"]):
        raise ValueError("the column 'value' must hold measured numbers")
    return columns, {rows.plain(name): unit for name, unit in units.items()}


def _as_labels(sheet: Sheet, heading: str, cells: list[str]) -> list[Any]:
    """A label stays as it was written, since 1.10 is not 1.1. Only a comma in a number must be read."""
    with suppress(ValueError):
        if any("," in cell for cell in set(cells)) and (numbers := numbers_in(sheet, heading, cells)):
            return [
                cell or None if value is None or " " in cell else value
                for cell, value in zip(cells, numbers, strict=True)
            ]
    return []


def _factors(columns: dict[str, list[Any]], goal: Goal) -> Sequence[str]:
    """A column such as `run` that holds the only names is no count of repeats."""
    worded = [name for name, cells in columns.items() if any(isinstance(cell, str) for cell in cells)]
    worded = [name for name in worded if any(rows.as_number(cell) is None for cell in set(columns[name]) - {None})]
    return goal.factors or (worded[:1] if all(map(rows.REPEAT.fullmatch, worded)) else ())


def _with_seeds(table: rows.Table) -> rows.Table:
    """The first column that counts repeats is the table's seed. A node says no more than its arm."""
    counters = [name for name in table.labels if name not in table.factors and rows.REPEAT.fullmatch(name)]
    seed = "seed" if "seed" in table.labels else next(iter(counters), None)
    labels = {"seed" if name == seed else name: levels for name, levels in table.labels.items()}
    said_by_arm = {"seed", "node"} if "arm" in table.factors else {"seed"}
    return table._replace(labels=labels, factors=tuple(name for name in table.factors if name not in said_by_arm))


def _check_names(goal: Goal, table: rows.Table, columns: list[str]) -> None:
    metrics = list(dict.fromkeys(table.metric))
    for name in (metric.name for metric in goal.metrics if metric.name not in metrics):
        raise ValueError(f"the notes name the metric {name!r}. The table has: {first_of(metrics, 30)}")
    for name in (name for name in goal.factors if name not in table.labels):
        raise ValueError(f"the notes name the factor {name!r}. The table has: {', '.join(columns)}")


def _check_rows(sheet: Sheet, columns: dict[str, list[Any]], table: rows.Table) -> None:
    """Refuses what would be split or pooled by mistake."""
    given = {name: cells for name, cells in columns.items() if rows.plain(name) in map(rows.plain, table.labels)}
    for name, cells in given.items():
        spellings: dict[str, str] = {}
        for cell in (cell for cell in dict.fromkeys(cells) if isinstance(cell, str)):
            if (
                other := spellings.setdefault(unicodedata.normalize("NFKC", cell).casefold().rstrip("."), cell)
            ) != cell:
                place = sheet.rows[cells.index(cell)].place
                raise ValueError(
                    f"{place} has {cell!r} and an earlier one {other!r}; spell them alike, or further apart"
                )
        if name == table.factors[0] and None in cells and "value" not in columns:
            raise ValueError(f"{sheet.rows[cells.index(None)].place} has no name under {name!r}; fill in every row")
    if "seed" in table.labels:
        given |= {name: cells for name, cells in columns.items() if name == "metric" or rows.REPEAT.fullmatch(name)}
        seen = set()
        for row, *levels in zip(sheet.rows, *given.values(), strict=True):
            if tuple(levels) in seen:
                raise ValueError(
                    f"{row.place} repeats {levels[0]} with the same seed; "
                    "name a column that tells them apart in a `Factors:` line of the notes"
                )
            seen.add(tuple(levels))


def _units(table: rows.Table, of_columns: dict[str, str]) -> dict[str, str]:
    units: dict[str, str] = {}
    for name, unit in dict.fromkeys(zip(table.metric, table.unit or [None] * len(table.metric), strict=True)):
        if units.get(name) and unit and unit != units[name]:
            raise ValueError(f"{name} is given in {units[name]} and in {unit}; convert them to one unit")
        units[name] = unit or units.get(name) or of_columns.get(rows.plain(name), of_columns.get("value", ""))
    return units
