"""Reads what a scoring step reported. It uses the standard library alone, because bundles carry a copy."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ari.protocol.rows import check_size, is_curve, number, plain

RESULTS_FILE = "results.json"
MAX_REPORT_BYTES = 256 * 2**20
MAX_LINE = 2000

_NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf(?:inity)?)"
_NAME = r"[^\W\d_][\w./@\[\]-]*"
# One name, which may have spaces, and a number with perhaps its unit; or several one-word names on a line.
_ALONE = re.compile(
    rf"({_NAME}(?: [\w./@-]+){{0,4}}) *[:=]\s*({_NUMBER})(?: ?%| [^\W\d]+(?:/[^\W\d]+)?|[mµun]?s|x)?", re.I
)
_PAIR = re.compile(rf"({_NAME}) *[:=]\s*({_NUMBER})(?:[,;]?\s+|$)", re.I)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Report(NamedTuple):
    values: dict[str, float]  # May hold NaN and infinities; null, true and text count as NaN.
    items: list[float] | None  # The primary metric for each test item, if it was given.
    rows: Sequence[dict[str, Any]] = ()  # Curves that were reported by name are one more row.


def read_metrics(results_json: bytes | None, stdout: str) -> Report:
    """From results.json, else a JSON object on the last line, else `name: number` lines. Raises ValueError."""
    if results_json is not None:
        try:
            document = json.loads(results_json)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{RESULTS_FILE} is not JSON ({error})") from error
        if not isinstance(document, dict):
            raise ValueError(f'{RESULTS_FILE} must be like {{"measurements": {{"name": number}}}}')
        return _from_object(document)
    lines = [line.strip() for line in _COLOUR.sub("", stdout).splitlines() if line.strip()]
    if lines and lines[-1].startswith("{"):
        try:
            return _from_object(json.loads(lines[-1]))
        except (json.JSONDecodeError, RecursionError):
            pass
    values: dict[str, float] = {}
    for line in lines:
        for name, digits in _pairs(line):
            values.pop(name, None)
            values[name] = number(float(digits))
        check_size(len(values))
    return Report(values, None)


def under_names(values: dict[str, float], names: list[str]) -> dict[str, float]:
    """The values, with `Tour length` respelled as `tour_length` where that is one of the expected names."""
    missing = {plain(name): name for name in names if name not in values}
    return {missing.get(plain(name), name): value for name, value in values.items()} if missing else values


def _pairs(line: str) -> list[tuple[str, str]]:
    if len(line) > MAX_LINE:
        return []
    if alone := _ALONE.fullmatch(line):
        return [(alone[1], alone[2])]
    pairs, position = [], 0
    while pair := _PAIR.match(line, position):
        pairs.append((pair[1], pair[2]))
        position = pair.end()
    return pairs if position == len(line) else []


def _from_object(document: dict[str, Any]) -> Report:
    measurements = document.get("measurements", document)
    if not isinstance(measurements, dict):
        raise ValueError('"measurements" must map names to numbers')
    rows, listed = document.get("rows"), document.get("items")
    rows = [] if not isinstance(rows, list) or is_curve(rows) else rows
    if not all(isinstance(row, dict) for row in rows):
        raise ValueError('"rows" must be a list of objects, like [{"method": "a", "loss": 0.25}]')
    values = {name: number(v) for name, v in measurements.items() if _is_usable(name) and not isinstance(v, list)}
    check_size(len(values))
    everything = (*document.items(), *measurements.items())
    curves = {name: value for name, value in everything if is_curve(value) and _is_usable(name) and value is not listed}
    items = [number(int(i) if isinstance(i, bool) else i) for i in listed] if isinstance(listed, list) else []
    usable = len(items) > 1 and all(map(math.isfinite, items))
    return Report(values, items if usable else None, [*rows, curves] if curves else rows)


def _is_usable(name: str) -> bool:
    return name.isprintable() and name[:1] != "_"  # Names that start so are the harness's own.
