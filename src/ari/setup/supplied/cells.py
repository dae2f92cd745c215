"""A CSV or JSON file as a header and rows of cells, however it was saved."""

import csv
import json
import re
from pathlib import Path
from typing import Any

from ari.errors import BadInput
from ari.protocol.report.sheets import Row, Sheet, check_shape, from_csv

MAX_BYTES = 128_000_000

_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # Left in output that was saved from a terminal.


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
        sheet = _from_json(text) if is_json else from_csv(text)
    except RecursionError as error:
        raise BadInput(f"{path} nests too deeply. Give one flat record for each measurement.") from error
    except (ValueError, csv.Error) as error:
        cause = f"it is not valid JSON ({error})" if isinstance(error, json.JSONDecodeError) else error
        raise BadInput(f"{path} is no table of results: {cause}.") from error
    return sheet


def _from_json(text: str) -> Sheet:
    try:
        value = json.loads(text)
    except ValueError as error:
        if "Extra data" not in str(error):
            raise
        value = [json.loads(line) for line in text.split("\n") if line.strip()]
    records = _records(value)
    header = list(dict.fromkeys(key for record in records for key in record))
    check_shape(len(header), len(records))  # Before the cells, which are as many as the product of the two.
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
