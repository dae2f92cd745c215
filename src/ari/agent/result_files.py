"""Summaries of the columns of a result file. It may come from sandboxed code, and is read as such."""

import csv
import io
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from ari.errors import ToolError
from ari.measure.files import read_regular
from ari.text import first_of

MAX_BYTES = 32 * 1024 * 1024
MAX_COLUMNS = 50
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_NUMBER_LIKE = re.compile(r"[-+]?\d+([,. '\xa0\u202f]\d{3})+([,.]\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")

Columns = dict[str, list[Any]]


def summarise(folder: Path, path: str, metrics: list[str]) -> dict[str, Any]:
    data = read_regular(folder, path, MAX_BYTES)
    if data is None:
        raise ToolError(f"{path} is no regular file of at most {MAX_BYTES >> 20} MB in your folder.")
    try:
        columns = _columns(Path(path).suffix.lower(), data)
        if missing := [name for name in metrics if name not in columns]:
            raise ToolError(f"{path} has no {', '.join(missing)}. It has: {first_of(list(columns), MAX_COLUMNS)}.")
        names = metrics or [name for name, cells in columns.items() if any(map(_looks_numeric, cells))]
        if not 0 < len(names) <= MAX_COLUMNS:
            raise ToolError(f"{path} has {len(names)} columns of numbers; name 1 to {MAX_COLUMNS} in `metrics`.")
        return {name: _summary(name, columns[name]) for name in names}
    except (ValueError, EOFError, MemoryError, OverflowError, RecursionError, csv.Error) as error:
        raise ToolError(f"Cannot read {path}: {error}") from error


def _columns(suffix: str, data: bytes) -> Columns:
    if suffix == ".npy":
        array = np.load(io.BytesIO(data), allow_pickle=False)
        if array.dtype.names:
            return {name: array[name].ravel().tolist() for name in array.dtype.names}
        return (
            {str(i): part.tolist() for i, part in enumerate(array.T)}
            if array.ndim == 2
            else {"values": array.ravel().tolist()}
        )
    text = data.decode("utf-8-sig")
    if suffix in (".csv", ".tsv", ".txt"):
        return _table(text)
    if suffix not in (".json", ".jsonl"):
        raise ValueError("its name must end in .csv, .tsv, .json, .jsonl or .npy")
    columns: Columns = {}
    for record in [text] if suffix == ".json" else filter(str.strip, text.split("\n")):
        _gather(json.loads(record), "", columns)
    return columns


def _gather(value: Any, name: str, columns: Columns) -> None:
    if isinstance(value, dict):
        for key, part in value.items():
            _gather(part, f"{name}.{key}" if name not in ("", "measurements") else key, columns)
    elif isinstance(value, list):
        for part in value:
            _gather(part, name, columns)
    else:
        columns.setdefault(name or "values", []).append(value)


def _table(text: str) -> Columns:
    last = text.strip().rpartition("\n")[2]
    delimiter = next((mark for mark in "\t;|" if mark in re.sub(r'"[^"]*"', "", last)), ",")
    lines = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=delimiter != "\t")
    rows = [[cell.strip() for cell in row] for row in lines if "".join(row).strip() and not row[0].startswith("#")]
    width = max((sum(map(bool, row)) for row in rows), default=0)
    while width > 1 and sum(map(bool, rows[0])) == 1 and rows[0][0]:  # A title above the header.
        del rows[0]
    if len(rows) < 2 or all(_number(cell) is not None for cell in rows[0]):
        raise ValueError("it needs a row of column names, then rows of values")
    header, *rows = rows
    names = [name for name in header if name]
    if len(set(names)) < len(names):
        raise ValueError("two columns have the same name")
    if odd := next((row for row in rows if len(row) < len(names) or any(row[len(header) :])), None):
        raise ValueError(f"the row {delimiter.join(odd)[:80]!r} does not have the header's {len(header)} cells")
    if rows[-1][0].lower().rstrip(":") in ("total", "sum", "mean", "average"):
        raise ValueError(f"its last row, {rows[-1][0]!r}, would count as a measurement; remove it")
    columns = {name: [row[i] if i < len(row) else "" for row in rows] for i, name in enumerate(header) if name}
    return {name: _with_points(name, cells, delimiter) for name, cells in columns.items()}


def _with_points(name: str, cells: list[str], delimiter: str) -> list[str]:
    """Read commas as decimal marks, unless each could as well be grouping thousands."""
    points = [cell for cell in cells if "." in cell]
    if delimiter == ";" and points and all(map(_GROUPED.fullmatch, points)):
        raise ValueError(
            f"in {name}, the point of {points[0]} may group thousands; write plain numbers, with commas between cells"
        )
    decimal = not points and not all(map(_GROUPED.fullmatch, filter(_DECIMAL_COMMA.fullmatch, cells)))
    return [cell.replace(",", ".") for cell in cells] if decimal else cells


def _looks_numeric(cell: Any) -> bool:
    return _number(cell) is not None or bool(_NUMBER_LIKE.fullmatch(str(cell)))


def _number(cell: Any) -> float | None:
    try:
        return float(cell.replace("−", "-") if isinstance(cell, str) else cell)
    except TypeError, ValueError:
        return None


def _summary(name: str, cells: list[Any]) -> dict[str, Any]:
    given = [cell for cell in cells if cell is not None and str(cell).lower() not in ("", "na", "n/a", "null", "none")]
    if odd := next((cell for cell in given if _number(cell) is None), None):
        raise ValueError(f"{name} holds {str(odd)[:40]!r}; write plain numbers, such as 1234.5")
    values = np.array([_number(cell) for cell in given], dtype=float)
    values = values[np.isfinite(values)]
    summary: dict[str, Any] = {"count": len(values), "missing": len(cells) - len(values)}
    if len(values):
        summary |= {"mean": values.mean(), "min": values.min(), "median": np.median(values), "max": values.max()}
        summary["std"] = values.std(ddof=1) if len(values) > 1 else None
    return {key: value.item() if isinstance(value, np.generic) else value for key, value in summary.items()}
