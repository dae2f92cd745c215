"""Numbers in the cells of a table, as people and spreadsheets write them."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache

from ari.protocol.report.sheets import Sheet

_MISSING = re.compile(r"|n/?a|#n/a|null|none|[-–—?]+", re.I)
_NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity)", re.I)
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?", re.I)
_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_UNIT = re.compile(r"(.*?\S) *[(（\[]([^()\[\]]{1,20})[)）\]]")
_UNIT_IN_CELL = re.compile(r"(?<=\d) ?(%)$|(?<=\d) ([^\W\d][^ ]{0,11})$")


def name_and_unit(heading: str, cells: Sequence[str]) -> tuple[str, str]:
    found = _UNIT.fullmatch(heading)
    name, unit = (found[1], found[2]) if found else (heading, "")
    return name, next(filter(None, map(_unit_in, cells)), unit)


def _unit_in(cell: str) -> str:
    found = _UNIT_IN_CELL.search(cell) if " " in cell or "%" in cell else None
    return found[0].strip() if found else ""


def _bare(cell: str) -> str:
    """Without its unit and the spaces and apostrophes that group digits, in ASCII."""
    if _NUMBER.fullmatch(cell) and cell.isascii():
        return cell
    text = unicodedata.normalize("NFKC", _UNIT_IN_CELL.sub("", cell)).replace("−", "-")
    return re.sub(r"(?<=\d)[ '’](?=\d{3}(?!\d))", "", text)


def numbers_in(sheet: Sheet, heading: str, cells: Sequence[str]) -> list[float | None]:
    """The column's values; empty if it holds words. Raises ValueError."""

    def place(cell: str) -> str:
        return sheet.rows[cells.index(cell)].place

    given = {
        cell: _bare(cell)
        for cell in dict.fromkeys(cells)
        if not (_MISSING.fullmatch(cell) or _NOT_FINITE.fullmatch(cell))
    }
    odd = [cell for cell, bare in given.items() if not _NUMBER.fullmatch(bare)]
    looks_measured = any(re.match(r"[-+<>~(]?[$€£]?\d[\d.,]* ?(±|\+/?-|\(|\)$|$)|[$€£]\d", given[cell]) for cell in odd)
    if not given or (2 * len(odd) > len(given) and not looks_measured) or (odd and heading == sheet.header[0]):
        return []
    units = {cell: _unit_in(cell) for cell in given}
    if heading == sheet.header[0] and any(units.values()):
        return []  # Doses or sizes that name the rows.
    first = next(iter(units.values()))
    if wrong := odd or [cell for cell, unit in units.items() if unit != first]:
        raise ValueError(
            f"{place(wrong[0])} has {wrong[0]!r} under {heading!r}; give one plain number in each cell, and the unit "
            "in the header. If the column says what was measured, name it in a `Factors:` line"
        )
    mark = _decimal_mark(given.values())
    if not mark and any("." in bare or "," in bare for bare in given.values()):
        mark = _decimal_mark(map(_bare, {cell for row in sheet.rows for cell in row.cells}))
    values = {cell: float(cell) for cell in set(cells) - given.keys() if _NOT_FINITE.fullmatch(cell)}
    for cell, bare in given.items():
        try:
            values[cell] = _value(bare, mark or ("" if sheet.delimiter == ";" or "," in bare else "."))
        except ValueError as error:
            raise ValueError(
                f"{place(cell)} has {cell!r} under {heading!r}, which can be read in more than one way or none; "
                "write it with a decimal point and no thousands separators"
            ) from error
    return list(map(values.get, cells))


def _decimal_mark(cells: Iterable[str]) -> str:
    """The one mark that some of these numbers can only be using for decimals."""
    marks = set()
    for cell in filter(_NUMBER.fullmatch, cells):
        digits, found = cell.lstrip("+-").lower().partition("e")[0], [sign for sign in cell if sign in ".,"]
        if len(found) > 1:
            marks.add(found[-1] if found[0] != found[-1] else ".,".replace(found[0], ""))
        elif found and not _GROUPED.fullmatch(digits):
            marks.add(found[0])
    return marks.pop() if len(marks) == 1 else ""


def _value(cell: str, mark: str) -> float:
    group = ".,".replace(mark, "") if mark else "_"
    if not _written_with(group, mark).fullmatch(cell):
        raise ValueError(cell)
    value = float(cell.replace(group, "").replace(",", "."))
    if not math.isfinite(value) or abs(value) > 1e150:
        raise ValueError(cell)
    return value


@cache
def _written_with(group: str, mark: str) -> re.Pattern[str]:
    decimals = rf"({re.escape(mark)}\d*)?" if mark else ""
    return re.compile(rf"[-+]?(\d{{1,3}}({re.escape(group)}\d{{3}})+|\d*){decimals}(e[-+]?\d+)?", re.I)
