"""A CSV or JSON file as a header and rows of cells, however it was saved."""

import csv
import io
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

from ari.errors import BadInput

MAX_BYTES = 128_000_000
MAX_COLUMNS = 60
MAX_ROWS = 2_000_000
SNIFFED = 200_000  # Characters from which the delimiter is told.

_TOO_LONG = f"it has more than {MAX_ROWS:,} rows; give one for each measurement, not the raw data"
_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # Left in output that was saved from a terminal.


class Row(NamedTuple):
    place: str  # Such as "line 4".
    cells: list[str]


class Sheet(NamedTuple):
    header: list[str]
    rows: list[Row]
    delimiter: str  # Empty for JSON.


def read_sheet(path: Path) -> Sheet:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise BadInput(f"{path} is larger than {MAX_BYTES:,} bytes. Give a table of results, not of raw data.")
        text = _COLOUR.sub("", data.decode("utf-8-sig"))
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise BadInput(f"{path} is not UTF-8 text. Save it as CSV UTF-8, or as JSON.") from error
    try:
        is_json = path.suffix.lower() in (".json", ".jsonl") or text.lstrip().startswith(("[{", "[\n", "{"))
        sheet = _from_json(text) if is_json else _from_csv(text)
    except RecursionError as error:
        raise BadInput(f"{path} nests too deeply. Give one flat record for each measurement.") from error
    except (ValueError, csv.Error) as error:
        cause = f"it is not valid JSON ({error})" if isinstance(error, json.JSONDecodeError) else error
        raise BadInput(f"{path} is no table of results: {cause}.") from error
    return sheet


def _check_size(columns: int, rows: int) -> None:
    if columns > MAX_COLUMNS:
        raise ValueError(f"it has more than {MAX_COLUMNS} columns; keep those that the paper is about")
    if rows > MAX_ROWS:
        raise ValueError(_TOO_LONG)


def _from_csv(text: str) -> Sheet:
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
    _check_size(len(used), len(sheet.rows))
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


def _from_json(text: str) -> Sheet:
    try:
        value = json.loads(text)
    except ValueError as error:
        if "Extra data" not in str(error):
            raise
        value = [json.loads(line) for line in text.split("\n") if line.strip()]
    records = _records(value)
    header = list(dict.fromkeys(key for record in records for key in record))
    _check_size(len(header), len(records))  # Before the cells, which are as many as the product of the two.
    rows = [Row(f"record {n}", [_cell(record.get(key)) for key in header]) for n, record in enumerate(records, 1)]
    return Sheet([" ".join(key.split()) for key in header], rows, "")


def _records(value: Any) -> list[dict[str, Any]]:
    """From a list of records (alone or under one key), records by name, values by name, or lists by column."""
    if isinstance(value, dict) and value:
        parts = list(value.values())
        tables = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
        if len(tables) == 1:
            value = tables[0]
        elif all(isinstance(part, dict) for part in parts):
            value = [{"name": name, **part} for name, part in value.items()]
        elif all(isinstance(part, list) for part in parts) and any(isinstance(v, str) for p in parts for v in p):
            value = [dict(zip(value, cells, strict=True)) for cells in zip(*parts, strict=True)]
    if not isinstance(value, list) or not value or not all(isinstance(record, dict) for record in value):
        raise ValueError('it needs a list of records, such as [{"method": "a", "score": 1.5}]')
    return value


def _cell(value: Any) -> str:
    if isinstance(value, dict | list):
        raise ValueError("a record holds a list or an object; give one flat record for each measurement")
    return "" if value is None else " ".join(str(value).split())
