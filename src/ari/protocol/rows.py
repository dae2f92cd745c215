"""Reported rows as a long table, and the score that it gives. Standard library alone: bundles carry a copy."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean, geometric_mean
from typing import Any, NamedTuple

MAX_VALUES = 5_000_000
MAX_LABELS = 20
MAX_LEVEL = 200  # Characters.
LARGEST_VALUE = 1e150  # Beyond it squares overflow, and a value is a stand-in for infinity anyway.
LAST = "(last)"  # The level of a step at which a curve ends.
# Conventions for columns that nobody described.
STEPS = ("step", "epoch", "iteration")
REPEAT = re.compile(
    r"(random.)?(seed|run|repeat|repetition|rep|replicate|trial|fold|sample)(.?(id|no|number)\.?)?", re.I
)
_NAME = re.compile(r"[^*^\0-\x1f\ud800-\udfff][^\0-\x1f\ud800-\udfff]{0,199}")
RESERVED_COLUMNS = ("experiment", "arm", "node", "seed", "split", "metric", "value", "unit")

Columns = Mapping[str, Sequence[Any]]
Key = tuple[tuple[str, str], ...]  # A cell's factors and their levels, sorted.
Cells = dict[str, dict[Key, float]]  # By metric.


class Said(NamedTuple):
    """What is known of the columns beforehand."""

    factors: Sequence[str] = ()
    step: str | None = None
    metrics: Collection[str] = ()
    binding: bool = False  # No other column is a factor.


class Table(NamedTuple):
    labels: dict[str, list[str | None]]  # The factors, and any columns that tell repeats apart.
    metric: list[str]
    value: list[float]
    unit: list[str | None] | None
    factors: tuple[str, ...]
    step: str | None


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def check_size(values: int) -> None:
    if values > MAX_VALUES:
        raise ValueError(f"it holds more than {MAX_VALUES:,} values, which is the limit")


def number(value: Any) -> float:
    """NaN for what is no number."""
    if type(value) not in (int, float):
        return math.nan
    return float(value) if abs(value) <= LARGEST_VALUE or value != value else math.inf


def as_number(level: str | None) -> float | None:
    try:
        return value if math.isfinite(value := float(level or "")) else None
    except ValueError:
        return None


def columns_of(rows: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    names = [name for name in dict.fromkeys(name for row in rows for name in row) if name[:1] != "_"]
    if len(names) * len(rows) > 10 * MAX_VALUES:
        raise ValueError(f"its rows and columns make more than {10 * MAX_VALUES:,} cells, which is the limit")
    return {name: [row.get(name) for row in rows] for name in names}


def tabulate(columns: Columns, said: Said, *, cautious: bool = False) -> Table:
    """One entry for each value. A list of numbers is a curve. Raises ValueError.

    If `cautious`, rows that are alike stay so unless a column is plainly a setting: they may be repeats, or a slip.
    """
    originals = {f"reported_{name}": name for name in RESERVED_COLUMNS if name in columns}
    said = said._replace(factors=[originals.get(name, name) for name in said.factors])
    spelled = {plain(name): name for name in (*said.factors, *said.metrics) if name not in columns}
    columns = {spelled.pop(plain(name), name): cells for name, cells in columns.items()}
    kinds = {name: set(map(type, cells)) - {type(None)} for name, cells in columns.items()}
    for odd in (name for name in columns if dict in kinds[name] or not _NAME.fullmatch(name)):
        raise ValueError(f"{odd[:40]!r} must be a plain name for text, a number or a list of numbers")
    long = kinds.get("metric") == {str} and "value" in columns
    if long:  # Each row names its metric, so every other column is a label.
        rest = [name for name in columns if name not in ("metric", "value", "unit")]
        known = [name for name in rest if not REPEAT.fullmatch(name)]
        said = Said(said.factors if said.binding else [*said.factors, *known], said.step, ["value"], binding=True)
    else:
        rest = [name for name in columns if name not in said.metrics]
    step = said.step or next((name for name in rest if name.lower() in STEPS), None)
    if step is None and any(list in kind for kind in kinds.values()):
        step = STEPS[0] if STEPS[0] not in columns else "position"
    single = [name for name in rest if name != step and list not in kinds[name]]
    worded = [name for name in single if long or _is_worded(columns[name], kinds[name])]
    repeats = [name for name in single if name not in said.factors and REPEAT.fullmatch(name)]
    factors = [name for name in dict.fromkeys([*said.factors, *([] if said.binding else worded)]) if name in single]
    factors = [name for name in factors if name not in repeats]
    if not said.binding:
        marks = [*factors, *repeats, *(name for name in [step] if name in columns and list not in kinds[name])]
        numeric = [name for name in single if name not in marks and kinds[name]]
        factors += _settings(columns, marks, repeats, numeric, said, cautious=cautious)
    labels = list(dict.fromkeys([*factors, *repeats, *worded]))
    if len(labels) > MAX_LABELS:
        raise ValueError(f"it has more than {MAX_LABELS} columns that say what was measured, which is the limit")
    measured = ["value"] if long else [name for name in columns if name not in labels and name != step]
    rows, steps, metrics, values = _melted(columns, measured, step)
    units = None
    if long:
        names = {plain(name): name for name in spelled.values()}
        named = {name: names.get(plain(name), name) for name in set(columns["metric"]) if name}
        if not all(columns["metric"][row] for row in rows) or not all(map(str.isprintable, named)):
            raise ValueError("a row with a value has no plain name under 'metric'")
        metrics = [named[columns["metric"][row]] for row in rows]
        units = _at(_levels("unit", columns["unit"]), rows) if "unit" in columns else None
    table = {name: _at(_levels(name, columns[name]), rows) for name in labels}
    if step:
        table[step] = _levels(step, steps)
    return Table(table, metrics, values, units, (*factors, *([step] if step else [])), step)


def own_names(table: Table) -> Table:
    """With other names for those labels that the table of observations has itself."""

    def name(column: str) -> str:
        return f"reported_{column}" if column in RESERVED_COLUMNS else column

    labels = {name(column): levels for column, levels in table.labels.items()}
    return table._replace(labels=labels, factors=tuple(map(name, table.factors)), step=table.step and name(table.step))


def _is_worded(cells: Sequence[Any], kinds: set[type]) -> bool:
    """JSON has no NaN, so programs write it as text."""
    words = (cell for cell in cells if type(cell) is str) if str in kinds else ()
    return bool in kinds or any(word.lower().lstrip("+-") not in ("nan", "inf", "infinity") for word in words)


def _settings(
    columns: Columns, marks: list[str], repeats: list[str], numeric: list[str], said: Said, *, cautious: bool
) -> list[str]:
    """The columns of numbers that it takes to tell the rows apart, such as a size. The rest are measured."""
    order, size = list(columns), len(next(iter(columns.values()), ()))
    named = [order.index(name) for name in said.metrics if name in columns]
    curves = any(type(cell) is list for name in order if name not in numeric for cell in columns[name])
    room = len(numeric) - (not named and not curves)  # Something must have been measured.

    def distinct(names: list[str]) -> int:
        return len(set(zip(*(columns[name] for name in names)))) if names else 1

    def is_whole(name: str) -> bool:
        return all(cell is None or number(cell).is_integer() for cell in columns[name])

    chosen: list[str] = []
    while len(chosen) < room and (told := distinct([*marks, *chosen])) < size:
        groups = [name for name in (*marks, *chosen) if name not in repeats]
        left = [name for name in numeric if name not in chosen and distinct([*marks, *chosen, name]) > told]
        likely = [name for name in left if is_swept(columns, groups, name) or (not groups and name == order[0])]
        if not likely and not cautious:
            leading = [name for name in left if order.index(name) < min(named, default=len(order))]
            likely = [name for name in left if is_whole(name)] or leading
        if not likely:
            break
        chosen.append(likely[0])
    return sorted(chosen, key=order.index)


def is_swept(columns: Columns, groups: list[str], name: str) -> bool:
    """Whether the groups of rows take their values from one list, each about equally often, as they do of a setting."""
    taken: dict[Any, Counter[Any]] = defaultdict(Counter)
    for group, cell in zip(zip(*(columns[each] for each in groups)), columns[name]):
        taken[group][cell] += 1
    levels = len(set(columns[name]))
    even = all(max(own.values()) - min(own.values()) <= 1 for own in taken.values())
    return len(taken) > 1 and levels > 1 and even and any(len(own) == levels for own in taken.values())


def _melted(
    columns: Columns, measured: list[str], step: str | None
) -> tuple[list[int], list[Any], list[str], list[float]]:
    """For each value: its row, its step, its metric, and itself."""
    rows: list[int] = []
    steps: list[Any] = []
    metrics: list[str] = []
    values: list[Any] = []
    given = columns.get(step or "")
    for name in measured:
        for row, cell in enumerate(columns[name]):
            at = given[row] if given else None
            if type(cell) is list:
                if not is_curve(cell) and cell:
                    raise ValueError(f"{name} in row {row + 1} is a list of something else than numbers")
                rows += [row] * len(cell)
                steps += at if type(at) is list and len(at) == len(cell) else range(1, len(cell) + 1)
                values += cell
            elif cell is not None:
                rows.append(row)
                steps.append(None if type(at) is list else at)
                values.append(int(cell) if type(cell) is bool else cell)
        check_size(len(values))
        metrics += [name] * (len(values) - len(metrics))
    return rows, steps, metrics, list(map(number, values))


def is_curve(value: Any) -> bool:
    kinds = set(map(type, value)) if type(value) is list else set()
    return bool(kinds & {int, float}) and kinds <= {int, float, type(None)}


def _levels(name: str, cells: Sequence[Any]) -> list[str | None]:
    """As text, in which 32 and 32.0 are one level."""

    def text(cell: Any) -> str | None:
        whole = type(cell) is float and cell.is_integer() and abs(cell) < 1e15
        spelled = " ".join(str(int(cell) if whole else cell).split()).encode(errors="replace").decode()
        if len(spelled) > MAX_LEVEL:
            raise ValueError(f"a level of {name} has more than {MAX_LEVEL} characters, which is the limit")
        return None if cell is None or not spelled else spelled.lower() if type(cell) is bool else spelled

    try:
        texts = {cell: text(cell) for cell in set(cells)}
    except TypeError as error:
        raise ValueError(f"{name} must hold text or numbers") from error
    return [texts[cell] for cell in cells]


def _at(column: list[str | None], rows: list[int]) -> list[str | None]:
    return [column[row] for row in rows]


def final_cells(table: Table) -> Cells:
    """Each cell's value: a curve's at its last step, and the mean of any repeats."""
    names = sorted(name for name in table.factors if name != table.step)
    steps = table.labels[table.step] if table.step else [None] * len(table.value)
    places = {level: as_number(level) for level in set(steps)}
    latest: dict[tuple[Any, ...], list[float]] = {}  # A step's place, then the values there.
    for step, value, *cell in zip(steps, table.value, table.metric, *(table.labels[name] for name in names)):
        place = places[step]
        key = (*cell, step if place is None else LAST)
        known = latest.get(key)
        if known is None or (place or 0.0) > known[0]:
            latest[key] = [place or 0.0, value]
        elif (place or 0.0) == known[0]:
            known.append(value)
    cells: Cells = {}
    factors = [*names, table.step or ""]
    for (metric, *levels), (_, *values) in latest.items():
        where = tuple(sorted(pair for pair in zip(factors, levels) if pair[1] is not None))
        cells.setdefault(metric, {})[where] = values[0] if len(values) == 1 else sum(values) / len(values)
    return cells


def ranked(keys: Iterable[Key]) -> list[Key]:
    """Where a metric has both results and curves, the results count."""
    every = list(keys)
    return [key for key in every if all(level != LAST for _, level in key)] or every


def value_at(cells: Mapping[Key, float], key: Key, *, geometric: bool = False) -> float:
    """That cell's value, or the mean of those that have its levels. Raises KeyError if there are none."""
    if key in cells:
        return cells[key]
    if not (within := [other for other in cells if set(key) <= set(other)]):
        raise KeyError(key)
    return score(cells, within, geometric=geometric)


def score(cells: Mapping[Key, float], over: Iterable[Key] | None = None, *, geometric: bool = False) -> float:
    """The mean of these cells, by default of all. Raises KeyError for one that is missing."""
    values = [cells[key] for key in ranked(cells if over is None else over)]
    if not all(map(math.isfinite, values)) or (geometric and min(values) <= 0):
        return math.nan
    return geometric_mean(values) if geometric else fmean(values)
