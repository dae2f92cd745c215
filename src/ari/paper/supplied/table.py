"""What a table of results means: which columns name a configuration, count repeats, or hold measured values."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ari.errors import BadInput
from ari.paper.supplied.cells import Sheet, read_sheet

MAX_CONFIGURATIONS = 100

_REPEAT = re.compile(
    r"(random.)?(seed|run|repeat|repetition|rep|replicate|trial|fold|sample)(.?(id|no\.?|number))?", re.I
)
_IGNORED = re.compile(r"notes?|comments?|remarks?|date|timestamp|#|id|index|unnamed: 0", re.I)
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|mean|average|overall):?", re.I)
_MISSING = re.compile(r"|n/?a|#n/a|nan|null|none|[-–—?]+|[-+]?inf(inity)?", re.I)
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?", re.I)
_UNIT = re.compile(r"(.*?\S) *[(（\[]([^()\[\]]{1,20})[)）\]]")
_UNIT_IN_CELL = re.compile(r"(?<=\d) ?(%)$|(?<=\d) ([^\W\d][^ ]{0,11})$")


@dataclass
class Results:
    units: dict[str, str]  # By metric, in the table's order.
    # Configuration, then repeat, then metric.
    values: dict[str, dict[str, dict[str, float]]]
    numbered: bool  # The table names its repeats, so that they can be paired.
    notes: list[str]  # How the table was understood.


def read_results(path: Path) -> Results:
    sheet = read_sheet(path)
    try:
        return _understand(sheet)
    except ValueError as error:
        raise BadInput(f"{path}: {error}.") from error


def _understand(sheet: Sheet) -> Results:
    first_cells = [row.cells[0] for row in sheet.rows]
    notes = []
    if len(first_cells) > 2 and _SUMMARY.fullmatch(first_cells[-1]) and first_cells.count(first_cells[-1]) == 1:
        notes.append(f"The row {first_cells[-1]!r} looks like a summary, and is left out.")
        sheet = sheet._replace(rows=sheet.rows[:-1])
    columns = _columns(sheet)
    naming, repeat, measured = _roles(sheet, columns)
    metrics = {name: _metric(name, columns[name]) for name in measured}
    if len({metric for metric, _ in metrics.values()}) < len(metrics):
        raise ValueError("two columns differ only in their unit; rename one")
    values: dict[str, dict[str, dict[str, float]]] = {}
    spellings: dict[str, str] = {}
    for index, name in enumerate(_names(columns, naming)):
        key, place = columns[repeat][index] if repeat else str(index), sheet.rows[index].place
        if not name:
            raise ValueError(f"{place} has no name under {naming[0]!r}; fill in every row")
        if (other := spellings.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)) != name:
            raise ValueError(f"{place} has {name!r} and an earlier one {other!r}; spell them alike, or further apart")
        if key in values.get(name, {}):
            raise ValueError(f"{place} repeats {name} with {repeat} {key}; add a column of words that tells them apart")
        if found := {metrics[c][0]: value for c in measured if (value := measured[c][index]) is not None}:
            values.setdefault(name, {})[key] = found
    if len(values) > MAX_CONFIGURATIONS:
        raise ValueError(f"it names more than {MAX_CONFIGURATIONS} configurations; keep those that the paper is about")
    if missing := sum(column.count(None) for column in measured.values()):
        notes.append(f"Cells that are empty or not finite are left out: {missing}.")
    notes.append(
        f"The table has {len(values)} configurations, named by {', '.join(map(repr, naming))}, with values for "
        f"{', '.join(map(repr, measured))}. Rows of one name count as repeats."
    )
    return Results(dict(metrics.values()), values, repeat is not None, notes)


def _roles(sheet: Sheet, columns: dict[str, list[str]]) -> tuple[list[str], str | None, dict[str, list[float | None]]]:
    """The columns that name a configuration, the one that counts repeats, and the values of the measured ones."""
    repeat = next((name for name in columns if _REPEAT.fullmatch(name)), None)
    numbers = {name: found for name in columns if name != repeat and (found := _numbers(sheet, name, columns[name]))}
    naming = [name for name in columns if name != repeat and name not in numbers]
    if not naming and repeat and not all(map(_NUMBER.fullmatch, columns[repeat])):
        naming, repeat = [repeat], None  # Such as a column `run` of names.
    naming = naming or [name for name in list(numbers)[:1] if not repeat or len(set(columns[name])) < len(sheet.rows)]
    if naming:
        names = _names(columns, naming)
        naming += [name for name in list(numbers)[:-1] if name not in naming and _is_swept(columns[name], names)]
    measured = {name: values for name, values in numbers.items() if name not in naming}
    if not measured or not naming:
        raise ValueError("it needs a column that names what was measured, and one of measured numbers")
    return naming, repeat, measured


def _columns(sheet: Sheet) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for index, heading in enumerate(sheet.header):
        cells = [unicodedata.normalize("NFC", row.cells[index]) for row in sheet.rows]
        is_counter = cells in ([str(n + first) for n in range(len(cells))] for first in (0, 1))
        if (not heading and is_counter) or (
            _IGNORED.fullmatch(heading) and (index or is_counter or heading.lower() != "id")
        ):
            continue
        name = unicodedata.normalize("NFC", heading) or "name"
        if name in columns:
            raise ValueError(f"two columns are called {name!r}; rename one")
        columns[name] = cells
    return columns


def _names(columns: dict[str, list[str]], naming: Sequence[str]) -> list[str]:
    def part(column: str, cell: str) -> str:
        return f"{column} {cell}" if _NUMBER.fullmatch(cell) else cell

    rows = zip(*(columns[column] for column in naming), strict=True)
    return [", ".join(part(column, cell) for column, cell in zip(naming, row, strict=True) if cell) for row in rows]


def _is_swept(cells: Sequence[str], names: Sequence[str]) -> bool:
    """A column that takes the same several values under every name is a setting, and its rows are no repeats."""
    groups: dict[str, set[str]] = {}
    for name, cell in zip(names, cells, strict=True):
        groups.setdefault(name, set()).add(cell)
    return len(groups) > 1 and len(set(cells)) > 1 and all(group == set(cells) for group in groups.values())


def _metric(heading: str, cells: Sequence[str]) -> tuple[str, str]:
    found = _UNIT.fullmatch(heading)
    name, unit = (found[1], found[2]) if found else (heading, "")
    return name, next(filter(None, [*map(_unit_in, cells), unit]), "")


def _unit_in(cell: str) -> str:
    found = _UNIT_IN_CELL.search(cell)
    return found[0].strip() if found else ""


def _bare(cell: str) -> str:
    """Without its unit and the spaces and apostrophes that group digits, in ASCII."""
    text = unicodedata.normalize("NFKC", _UNIT_IN_CELL.sub("", cell)).replace("−", "-")
    return re.sub(r"(?<=\d)[ '’](?=\d{3}(?!\d))", "", text)


def _numbers(sheet: Sheet, heading: str, cells: Sequence[str]) -> list[float | None]:
    """The column's values; empty if it holds words."""
    given = {index: _bare(cell) for index, cell in enumerate(cells) if not _MISSING.fullmatch(cell)}
    odd = [index for index, cell in given.items() if not _NUMBER.fullmatch(cell)]
    looks_measured = [i for i in odd if re.match(r"[-+<>~(]?[$€£]?\d[\d.,]* ?(±|\+/?-|\(|\)$|$)|[$€£]\d", given[i])]
    if not given or (2 * len(odd) > len(given) and not looks_measured) or (odd and heading == sheet.header[0]):
        return []
    units = {index: _unit_in(cells[index]) for index in given}
    if heading == sheet.header[0] and any(units.values()):
        return []  # Doses or sizes that name the rows.
    if wrong := odd or [index for index in given if units[index] != units[min(given)]]:
        raise ValueError(
            f"{sheet.rows[wrong[0]].place} has {cells[wrong[0]]!r} under {heading!r}; "
            "give one plain number in each cell, and the unit in the header"
        )
    mark = _decimal_mark(list(given.values())) or _decimal_mark([_bare(c) for row in sheet.rows for c in row.cells])
    values: list[float | None] = [None] * len(cells)
    for index, cell in given.items():
        try:
            values[index] = _value(cell, mark or ("" if sheet.delimiter == ";" or "," in cell else "."))
        except ValueError as error:
            raise ValueError(
                f"{sheet.rows[index].place} has {cells[index]!r} under {heading!r}, which can be read in more than "
                "one way or none; write it with a decimal point and no thousands separators"
            ) from error
    return values


def _decimal_mark(cells: Sequence[str]) -> str:
    """The one mark that some of these numbers can only be using for decimals."""
    marks = set()
    for cell in filter(_NUMBER.fullmatch, cells):
        digits, found = re.split("[eE]", cell.lstrip("+-"))[0], re.findall("[.,]", cell)
        if len(found) > 1:
            marks.add(found[-1] if found[0] != found[-1] else ".,".replace(found[0], ""))
        elif found and not re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
            marks.add(found[0])
    return marks.pop() if len(marks) == 1 else ""


def _value(cell: str, mark: str) -> float:
    group = re.escape(".,".replace(mark, "")) if mark else "_"
    decimals = rf"({re.escape(mark)}\d*)?" if mark else ""
    if not re.fullmatch(rf"[-+]?(\d{{1,3}}({group}\d{{3}})+|\d*){decimals}(e[-+]?\d+)?", cell, re.I):
        raise ValueError(cell)
    value = float(re.sub(group, "", cell).replace(",", "."))
    if not math.isfinite(value) or abs(value) > 1e150:
        raise ValueError(cell)
    return value
