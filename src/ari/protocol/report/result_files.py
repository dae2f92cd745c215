"""The files that a `Results:` line names, as JSON objects, rows or plain text."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Collection
from typing import Any

from ari.protocol.report.cell_numbers import name_and_unit, numbers_in
from ari.protocol.report.documents import Json, flattened, is_records
from ari.protocol.report.sheets import Row, Sheet, from_csv
from ari.protocol.rows import REPEAT, STEPS, plain

RESULTS_FILE = "results.json"
_SUMMARIES = ("total", "sum", "mean", "average", "avg", "overall", "all", "std", "sd")


def path_pattern(glob: str) -> str:
    """A regular expression, with a group for each star. A folder's name matches the tables in it."""
    parts = {"**/": "((?:[^/]+/)*)", "*": "([^/]*)", "?": "[^/]"}
    pattern = "".join(parts.get(part, re.escape(part)) for part in re.split(r"(\*\*/|\*|\?)", glob))
    return rf"{pattern}(?:/(.+\.(?:jsonl?|[ct]sv)))?"


def content_of(path: str, data: bytes, names: Collection[str], factors: Collection[str]) -> Json | str:
    """An object as an evaluator would report it, or the text of a log. Raises ValueError."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError("it is not UTF-8 text") from error
    suffix = path.rpartition(".")[2].lower()
    if not text.strip():
        raise ValueError("it is empty")
    if suffix in ("csv", "tsv"):
        return _from_sheet(text, set(map(plain, names)), set(map(plain, factors)))
    if suffix in ("json", "jsonl", "ndjson") or re.match(r"\s*(\{|\[\s*\{)", text):
        return _from_json(text, factors)
    return text


def _from_json(text: str, factors: Collection[str]) -> Json:
    try:
        try:
            found, is_log = json.loads(text), False
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            found, is_log = [json.loads(line) for line in text.split("\n") if line.strip()], True
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not JSON ({error})") from error
    if isinstance(found, dict):
        return found
    if not is_records(found):
        raise ValueError('it must be like {"name": 1.5}, or a list of such objects')
    rows = _as_one_log(list(map(flattened, found)), factors)
    keys = {key for row in rows for key in row}
    told_apart = any(key in factors or key.lower() in STEPS or REPEAT.fullmatch(key) for key in keys)
    if is_log and not told_apart:  # Its last line is the result, as in printed text.
        rows = [{**row, STEPS[0]: line} for line, row in enumerate(rows, 1)]
    return as_object(rows, factors)


def as_object(rows: list[Json], factors: Collection[str]) -> Json:
    """One row that no factor describes is just some named values."""
    alone = len(rows) == 1 and not {"metric", *map(plain, factors)} & set(map(plain, rows[0]))
    return rows[0] if alone else {"rows": rows}


def _from_sheet(text: str, names: set[str], factors: set[str]) -> Json:
    lines = [line.strip() for line in re.sub(r"\Asep=.\s", "", text).splitlines() if line.strip()]
    pairs = [[cell.strip('" ') for cell in re.split(r"[,;\t]", line, maxsplit=1)] for line in lines[:200]]
    heads = [plain(name_and_unit(pair[0], ())[0]) for pair in pairs]
    try:
        if len(pairs[0]) == 1 and heads[0] in names:
            sheet = Sheet(pairs[0], [Row(f"line {n}", [line.strip('"')]) for n, line in enumerate(lines[1:], 2)], ";")
        elif _lists_names(pairs, heads, names):
            return {pair[0]: _single(pair[0], pair[1], ";" in text) for pair in pairs if _is_number(pair[-1])}
        else:
            sheet = from_csv(text)
    except csv.Error as error:
        raise ValueError(str(error)) from error
    _refuse_summaries(sheet, names)
    columns = [_column(sheet, index, names, factors) for index in range(len(sheet.header))]
    rows = [{name: cells[index] for name, cells in columns if name} for index in range(len(sheet.rows))]
    return as_object(_as_one_log(rows, factors), factors)


def _as_one_log(rows: list[Json], factors: Collection[str]) -> list[Json]:
    """A logger may count both epochs and steps, and write what it has at one step on several lines."""
    columns = dict.fromkeys(key for row in rows for key in row)
    steps = [key for key in columns if key.lower() in STEPS]
    if not steps or set(map(plain, columns)) & set(map(plain, factors)) - set(STEPS):
        return rows
    merged: list[Json] = []
    for row in rows:
        given = {key: cell for key, cell in row.items() if cell is not None}
        same_step = merged and all(merged[-1].get(step) == given.get(step) for step in steps)
        if same_step and all(merged[-1].get(key, cell) == cell for key, cell in given.items()):
            merged[-1].update(given)
        else:
            merged.append(given)
    if len(steps) == 1 or set(steps) <= set(factors):
        return merged
    places = {place: n for n, place in enumerate(dict.fromkeys(str([row.get(s) for s in steps]) for row in merged), 1)}
    finest = next((step for step in steps if len({str(row.get(step)) for row in merged}) == len(places)), None)
    if set(steps) & set(factors) - {finest or STEPS[0]}:
        return merged
    return [
        {key: cell for key, cell in row.items() if key == finest or key not in steps}
        | ({} if finest else {STEPS[0]: places[str([row.get(step) for step in steps])]})
        for row in merged
    ]


def _refuse_summaries(sheet: Sheet, names: set[str]) -> None:
    """A column's cells are averaged, and a total among them would count as one."""
    whole = [heading for heading in sheet.header[1:] if plain(name_and_unit(heading, ())[0]) in names]
    for row in sheet.rows[1:][-3:] if whole else ():
        if plain(row.cells[0]) in _SUMMARIES:
            cell = f"{row.cells[0]}.{name_and_unit(whole[0], ())[0]}"
            raise ValueError(
                f'{row.place} looks like a summary of the other rows; leave it out, or read it alone by `from "{cell}"`'
            )


def _lists_names(pairs: list[list[str]], heads: list[str], names: set[str]) -> bool:
    """A name and a value on each line, with or without a header."""
    two_columns = not re.search(r"[,;\t](?!\d+$)", pairs[0][-1]) and all(len(pair) == 2 for pair in pairs)
    return two_columns and any(head in names and _is_number(pair[1]) for head, pair in zip(heads, pairs))


def _is_number(cell: str) -> bool:
    return re.match(r"[-+−]?[.,]?\d|(?i:nan|inf)", cell) is not None


def _single(name: str, cell: str, semicolons: bool) -> Any:
    sheet = Sheet(["", name], [Row(f"the line of {name}", ["", cell])], ";" if semicolons else ",")
    return _column(sheet, 1, set(), set())[1][0]


def _column(sheet: Sheet, index: int, names: set[str], factors: set[str]) -> tuple[str, list[Any]]:
    """Numbers come with their unit as text, which the reader then converts."""
    heading, cells = sheet.header[index], [row.cells[index] for row in sheet.rows]
    name, unit = name_and_unit(heading, cells)
    texts: list[Any] = [cell or None for cell in cells]
    if plain(heading) in factors:
        return heading, texts
    wanted = plain(name) in names or plain(heading) in names
    name = heading if plain(heading) in names else name
    if wanted and len({name_and_unit("", [cell])[1] for cell in cells if cell}) > 1:
        return name, texts
    try:
        numbers = numbers_in(sheet._replace(header=["", *sheet.header]) if wanted else sheet, heading, cells)
    except ValueError:
        if wanted or plain(name) == "value":
            raise
        return heading, texts
    if not numbers:
        return heading, texts
    return name, [f"{value!r} {unit}" if unit and wanted and value is not None else value for value in numbers]
