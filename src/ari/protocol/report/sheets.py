"""A CSV file as a header and rows of cells, however it was saved."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from typing import NamedTuple

MAX_COLUMNS = 60
MAX_ROWS = 2_000_000
SNIFFED = 200_000  # Characters from which the delimiter is told.

_TOO_LONG = f"it has more than {MAX_ROWS:,} rows; give one for each measurement, not the raw data"


class Row(NamedTuple):
    place: str  # Such as "line 4".
    cells: list[str]


class Sheet(NamedTuple):
    header: list[str]
    rows: list[Row]
    delimiter: str  # Empty for JSON.


def check_shape(columns: int, rows: int) -> None:
    if columns > MAX_COLUMNS:
        raise ValueError(f"it has more than {MAX_COLUMNS} columns; keep those that the paper is about")
    if rows > MAX_ROWS:
        raise ValueError(_TOO_LONG)


def from_csv(text: str) -> Sheet:
    if "\0" in text:
        raise ValueError("it is not UTF-8 text")
    if max(text.count("\n"), text.count("\r")) > 2 * MAX_ROWS:  # Room for titles and comments.
        raise ValueError(_TOO_LONG)
    start = text if len(text) <= SNIFFED else text[:SNIFFED].rpartition("\n")[0] or text
    # A delimiter of decimal commas splits the rows but not the header, so a header is what tells them apart.
    sheets = [sheet for delimiter in ";\t|," if (sheet := _split(start, delimiter))]
    if not sheets:
        raise ValueError("it needs a header line with two or more columns, and a line of values below it")
    sheet = max(sheets, key=lambda found: sum(len(row.cells) == len(found.header) for row in found.rows))
    sheet = sheet if start is text else _split(text, sheet.delimiter) or sheet
    for row in sheet.rows:
        if len(row.cells) > len(sheet.header):
            raise ValueError(f"{row.place} has more cells than the header; put values that hold a comma in quotes")
        if len(row.cells) < len(sheet.header):
            raise ValueError(f"{row.place} has fewer cells than the header; leave a missing value empty")
    used = [i for i in range(len(sheet.header)) if any(row.cells[i] for row in sheet.rows)]
    check_shape(len(used), len(sheet.rows))
    rows = [Row(row.place, [row.cells[i] for i in used]) for row in sheet.rows]
    return Sheet([sheet.header[i] for i in used], rows, sheet.delimiter)


def _split(text: str, delimiter: str) -> Sheet | None:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = [Row(f"line {reader.line_num}", [" ".join(cell.split()) for cell in cells]) for cells in filter(any, reader)]
    # Titles, comments, footnotes and empty lines have one filled cell at most.
    rows = [row for row in rows if sum(map(bool, row.cells)) > 1 and row.cells[0][:2] not in ("#", "# ")]
    if len(rows) < 2:
        return None
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    filled = max(sum(map(bool, row.cells)) for row in rows if len(row.cells) == width)
    start = next(
        i
        for i, row in enumerate(rows)
        if sum(map(bool, row.cells)) >= filled - (not row.cells[0]) and len(row.cells) >= width - 1
    )
    header = rows[start].cells
    if sum(bool(re.search(r"[^\W\d]", cell)) for cell in header) < max(sum(map(bool, header)), 1):
        return None
    body = [row for row in rows[start + 1 :] if row.cells != header and "".join(row.cells).strip("-:")]
    # Spreadsheets pad some lines with empty cells.
    size = max(i for row in (rows[start], *body) for i, cell in enumerate(row.cells) if cell and i < len(header)) + 1
    body = [Row(row.place, row.cells[:size] if not any(row.cells[size:]) else row.cells) for row in body]
    return Sheet(header[:size], body, delimiter) if body else None
