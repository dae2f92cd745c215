"""Values in JSON: at its top, in rows, or down a dotted path."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from ari.protocol.report.printed import name_pattern
from ari.protocol.rows import check_size, is_curve, number

MAX_LEAVES = 100_000  # Of nested values. Rows and curves do not count.
MAX_DEPTH = 12

Json = dict[str, Any]

_NAMING_KEYS = ("name", "command", "id", "benchmark", "label")
UNIT_KEYS = ("unit", "time_unit")


class Document(NamedTuple):
    values: dict[str, float]  # May hold NaN and infinities; null, true and text count as NaN.
    items: list[float] | None
    rows: list[Json]  # Curves that were reported by name are one more row.


class Leaf(NamedTuple):
    paths: tuple[str, ...]  # An entry of a list goes by its name, its number, -1 if it is the last, or nothing.
    value: Any
    unit: str


def closing_json(text: str) -> Any:
    """The object, or the list of objects, with which printed text ends."""
    text = "\n" + text.rstrip()
    for start in (text.rfind("\n"), max(text.rfind("\n{"), text.rfind("\n["))) if text.endswith(("}", "]")) else ():
        try:
            found = json.loads(text[start:])
        except (ValueError, RecursionError):
            continue
        if isinstance(found, dict) or is_records(found):
            return found
    return None


def is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(entry, dict) for entry in value)


def from_object(document: Json) -> Document:
    measurements = document.get("measurements", document)
    if not isinstance(measurements, dict):
        raise ValueError('"measurements" must map names to numbers')
    rows, listed = document.get("rows"), document.get("items")
    rows = [] if not isinstance(rows, list) or is_curve(rows) else rows
    if rows and not is_records(rows):
        raise ValueError('"rows" must be a list of objects, like [{"method": "a", "loss": 0.25}]')
    values = {
        name: number(value)
        for name, value in measurements.items()
        if _is_usable(name) and not isinstance(value, (list, dict))
    }
    check_size(len(values))
    everything = (*document.items(), *measurements.items())
    curves = {name: value for name, value in everything if is_curve(value) and _is_usable(name) and value is not listed}
    items = [number(int(i) if isinstance(i, bool) else i) for i in listed] if isinstance(listed, list) else []
    usable = len(items) > 1 and all(map(math.isfinite, items))
    return Document(values, items if usable else None, [*rows, curves] if curves else rows)


def _is_usable(name: str) -> bool:
    return name.isprintable() and name[:1] != "_"  # Names that start so are the harness's own.


def leaves_of(document: Json) -> list[Leaf]:
    measurements = document.get("measurements")
    rest = {
        key: value for key, value in document.items() if key not in ("rows", "items") or not isinstance(value, list)
    }
    top = {**rest, **measurements, "measurements": None} if isinstance(measurements, dict) else rest
    return list(islice(_leaves(top, ("",) * 4, 0), MAX_LEAVES))


def _leaves(value: Json, paths: tuple[str, ...], depth: int) -> Iterator[Leaf]:
    unit = unit_in(value)
    for key, part in value.items():
        here = tuple(f"{path}.{key}" for path in paths)
        if isinstance(part, dict) and "value" in part:
            yield Leaf(here, part["value"], unit_in(part))
        if isinstance(part, dict) and depth < MAX_DEPTH:
            yield from _leaves(part, here, depth + 1)
        elif is_records(part) and depth < MAX_DEPTH:
            for index, entry in enumerate(part):
                name = next((entry[key] for key in _NAMING_KEYS if isinstance(entry.get(key), str)), index)
                steps = (f".{name}", f".{index}", f".{-1 if index == len(part) - 1 else index}", "")
                yield from _leaves(entry, tuple(map(str.__add__, here, steps)), depth + 1)
        else:
            yield Leaf(here, part, unit if depth else "")


def cell_leaves(rows: list[Json]) -> list[Leaf]:
    """A row goes by the words in it, so `validation.nse` is one cell of a table."""
    leaves = []
    for index, row in enumerate(rows[:MAX_LEAVES]):
        words = [cell for key, cell in row.items() if isinstance(cell, str) and key not in UNIT_KEYS]
        names = (".".join(words), index, *words)
        leaves += [Leaf(tuple(f".{name}.{key}" for name in names), cell, unit_in(row)) for key, cell in row.items()]
    return leaves[:MAX_LEAVES]


def unit_in(record: Json) -> str:
    return next((record[key] for key in UNIT_KEYS if isinstance(record.get(key), str)), "")


def at_path(leaves: list[Leaf], label: str) -> dict[str, Leaf]:
    """Those whose path is the label, or else ends in it. Each under its path, or under what `*` stands for."""
    parts = re.sub(r"\[(-?\d+|\*)\]", r".\1", label).lstrip(".").split("*")
    pattern = "(.+)".join(r"\.".join(_step_pattern(step) for step in part.split(".")) for part in parts)
    for start in (r"\.", r".*\."):
        wanted, found = re.compile(start + pattern), {}
        for leaf in leaves:
            if match := next(filter(None, map(wanted.fullmatch, leaf.paths)), None):
                name = ".".join(match.groups()) or leaf.paths[0][1:]
                found[leaf.paths[1][1:] if name in found else name] = leaf
        if found:
            return found
    return {}


def _step_pattern(step: str) -> str:
    return re.escape(step) if step in ("", "-1") else name_pattern(step)


def flattened(record: Json, prefix: str = "", depth: int = 0) -> Json:
    flat: Json = {}
    for key, value in record.items():
        nested = isinstance(value, dict) and depth < MAX_DEPTH
        flat.update(flattened(value, f"{prefix}{key}.", depth + 1) if nested else {prefix + key: value})
    return flat
