"""From a scoring step's files and output to its values and rows, read where and as the baseline's were."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ari.protocol.cells import filled
from ari.protocol.report.documents import (
    UNIT_KEYS,
    Json,
    Leaf,
    at_path,
    cell_leaves,
    closing_json,
    from_object,
    leaves_of,
    unit_in,
)
from ari.protocol.report.printed import Place, cleaned, is_named, named_values, places_of
from ari.protocol.report.quantities import Quantity, quantity_in
from ari.protocol.report.result_files import RESULTS_FILE, as_object, content_of, path_pattern
from ari.protocol.report.units import comparable, factor, is_unit, kind_of
from ari.protocol.rows import is_curve, number, plain

MAX_REPORT_BYTES = 256 * 2**20
MOST_OFFERED = 200
FILE, STDOUT, STDERR = "file", "stdout", "stderr"
CASE = "case"  # The factor that a star in a path stands for.


class Pin(NamedTuple):
    """Where and how a value was given."""

    stream: str
    qualifier: str = ""
    unit: str = ""
    single: bool = True  # As against a column of rows.


class Reading(NamedTuple):
    """How a report is read."""

    names: Sequence[str] = ()
    labels: Mapping[str, str] = {}  # For a name, the label or the path that its value is under.
    units: Mapping[str, str] = {}
    results: Sequence[str] = ()
    patterns: Sequence[str] = ()
    factors: Sequence[str] = ()
    pins: Mapping[str, Pin] = {}  # The baseline's.
    exact: bool = False  # A longer label is another value, as it is in a study.
    neutral: Sequence[str] = ()  # Words that are no part of a label.
    also: Sequence[str] = ()  # Nested values are taken too if their path is like one of these.
    base_units: bool = False  # There is no baseline to take a unit from.


class Output(NamedTuple):
    files: Mapping[str, bytes]
    stdout: str = ""
    stderr: str = ""


class Report:
    def __init__(self) -> None:
        self.values: dict[str, float] = {}  # May hold NaN and infinities.
        self.items: list[float] | None = None  # The primary metric for each test item, if it was given.
        self.rows: list[Json] = []
        self.pins: dict[str, Pin] = {}
        self.quotes: dict[str, tuple[str, str]] = {}  # The words that gave a value, and their line.
        self.problems: dict[str, str] = {}  # Why a name that is there has no value.
        self.offered: dict[str, float] = {}  # Other labels and paths, which a metric could name.
        self.structured = False  # Its names were keys, not words in a line.

    def has(self, name: str) -> bool:
        return name in self.pins or name in self.problems


def read_report(output: Output, how: Reading) -> Report:
    """Raises ValueError if nothing of it can be trusted."""
    reader = _Reader(how)
    streams = {STDOUT: cleaned(output.stdout), STDERR: cleaned(output.stderr)}
    if how.results:
        reader.results(output.files)
    for pattern in how.patterns:
        reader.pattern(re.compile(pattern, re.MULTILINE), streams)
    if not (how.results or how.patterns):
        if RESULTS_FILE in output.files:
            reader.file(RESULTS_FILE, output.files[RESULTS_FILE])
            return reader.report
        closing = closing_json(streams[STDOUT])
        if closing is None:
            reader.unasked(streams[STDOUT], STDOUT)
        else:
            reader.document(closing if isinstance(closing, dict) else as_object(closing, how.factors), STDOUT, "")
    for stream, text in streams.items():
        reader.printed(text, stream)
    return reader.report


def each_report(cells: Iterable[tuple[Mapping[str, str], Output]], how: Reading) -> Iterator[Report]:
    """For the outputs of several cells, each with what filled its blanks. All are read as the first was."""
    for blanks, output in cells:
        results = [filled(glob, blanks, shell=False) for glob in how.results]
        report = read_report(output, how._replace(results=results, neutral=[*map(plain, blanks.values())]))
        how = how._replace(pins={**report.pins, **how.pins})
        yield report


def report_pattern(results: Sequence[str]) -> str:
    """Matches the paths that a scoring step may report in."""
    globs = [re.sub(r"\{\w+\}", "*", glob) for glob in results]
    return f"^(?:{'|'.join(map(path_pattern, globs or [RESULTS_FILE]))})$"


class _Reader:
    def __init__(self, how: Reading) -> None:
        self.how, self.report = how, Report()

    def _open(self, stream: str) -> list[str]:
        """The names that are still to be found, and may be found here."""
        pins = self.how.pins
        return [n for n in self.how.names if not self.report.has(n) and (n not in pins or pins[n].stream == stream)]

    def _label(self, name: str) -> str:
        return self.how.labels.get(name, name)

    def _converted(self, name: str, value: float, pin: Pin) -> float:
        usual = self.report.pins.setdefault(name, self.how.pins.get(name, pin))
        stated = self.how.units.get(name) or (kind_of(pin.unit) if self.how.base_units and is_unit(pin.unit) else "")
        try:
            return comparable(value, pin.unit, stated, usual.unit)
        except ValueError as error:
            self.report.problems[name] = str(error)
            return math.nan

    def _take(self, name: str, quantity: Quantity | None, pin: Pin, words: str, line: str) -> None:
        report = self.report
        for other in [other for other in report.values if plain(other) in (plain(name), plain(self._label(name)))]:
            if other == name or other not in self.how.names:
                del report.values[other]
        report.quotes[name] = words, line
        if quantity is None:
            report.problems[name] = f"`{words}` is no plain number"
        report.values[name] = (
            self._converted(name, quantity.value, pin._replace(unit=quantity.unit)) if quantity else math.nan
        )
        if name in report.pins:
            report.pins[name] = report.pins[name]._replace(single=True)

    def results(self, files: Mapping[str, bytes]) -> None:
        for glob in self.how.results:
            matches = list(filter(None, map(re.compile(path_pattern(glob)).fullmatch, sorted(files))))
            if not matches:
                raise ValueError(f"it wrote no {glob}")
            if len(matches) == 1:
                self.file(matches[0][0], files[matches[0][0]])
                continue
            parts = []
            for match in matches:
                part = _Reader(self.how._replace(pins={**self.report.pins, **self.how.pins}))
                part.file(match[0], files[match[0]])
                self.report.pins = {**part.report.pins, **self.report.pins}
                parts.append(({CASE: " ".join(filter(None, match.groups())).strip("/")}, part.report))
            self._add_cases(glob, joined(parts))

    def _add_cases(self, glob: str, cases: Report) -> None:
        for name, pin in cases.pins.items():
            if name in self.how.pins and self.how.pins[name].single:
                cases.problems[name] = f"several files match {glob}, where the baseline wrote one"
            if name not in self.report.values:
                self.report.pins[name] = pin._replace(single=False)
        self.report.rows += cases.rows
        self.report.problems.update(cases.problems)
        self.report.quotes = {**cases.quotes, **self.report.quotes}
        self.report.structured = True

    def file(self, path: str, data: bytes) -> None:
        try:
            content = content_of(path, data, [self._label(name) for name in self.how.names], self.how.factors)
            if isinstance(content, str):
                self.unasked(cleaned(content), FILE)
                self.printed(cleaned(content), FILE)
            else:
                self.document(content, FILE, f"{path}: ")
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error

    def document(self, document: Json, stream: str, where: str) -> None:
        report, found, leaves = self.report, from_object(document), leaves_of(document)
        report.values = {**found.values, **report.values}
        report.items, report.structured = report.items or found.items, True
        columns = {plain(key): key for key in dict.fromkeys(key for row in found.rows for key in row)}
        for name in self.how.names:
            is_open = name in self._open(stream)
            in_rows = self._column(name, columns, found.rows, stream, where)
            label = self._label(name)
            matches = at_path(leaves, label)
            if "." in label and not (matches or in_rows):
                matches = at_path(cell_leaves(found.rows), label)
            leaf = next(iter(matches.values())) if len(matches) == 1 and "*" not in label else None
            if leaf and not is_curve(leaf.value):
                # A value at the top counts before a column of its name, which is then its curve or its cells.
                at_top = leaf.paths[0].count(".") == 1 + label.count(".")
                if (at_top or not in_rows) and not (name in report.pins and name in report.values and not is_open):
                    words = f"{where}{leaf.paths[0][1:]} = {leaf.value}"[:200]
                    self._take(name, _quantity(leaf.value, leaf.unit), Pin(stream), words, words)
            elif matches and is_open and not in_rows:
                found.rows.extend(self._several(name, matches, stream, where))
        report.rows += found.rows
        numbers = [leaf for leaf in leaves if type(leaf.value) in (int, float)]
        for leaf in numbers if self.how.also else ():
            if is_named(leaf.paths[0][1:], self.how.also):
                report.values.setdefault(leaf.paths[0][1:], number(leaf.value))
        report.offered.update((leaf.paths[0][1:], leaf.value) for leaf in numbers[:MOST_OFFERED])

    def _several(self, name: str, matches: Mapping[str, Leaf], stream: str, where: str) -> list[Json]:
        """The rows of a path that leads to a curve, or has a star."""
        if "*" in self._label(name):
            cases = [{CASE: case, name: leaf.value, UNIT_KEYS[0]: leaf.unit} for case, leaf in matches.items()]
            self._column(name, {plain(self._label(name)): name, UNIT_KEYS[0]: UNIT_KEYS[0]}, cases, stream, where)
            return cases
        if len(matches) > 1:
            self.report.problems[name] = f"{len(matches)} paths end in it, such as {' and '.join(list(matches)[:2])}"
            return []
        self.report.pins[name] = Pin(stream, single=False)
        return [{name: leaf.value} for leaf in matches.values()]

    def _column(self, name: str, columns: Mapping[str, str], rows: list[Json], stream: str, where: str) -> bool:
        """Bring a metric's cells under its name and into one unit. Whether there are any."""
        label = plain(self._label(name))
        column = columns.get(label) or next((key for key in columns.values() if plain(key.split(".")[-1]) == label), "")
        long = "metric" in columns and "value" in columns
        own = [row for row in rows if (plain(str(row.get("metric"))) == label if long else column in row)]
        key = "value" if long else column
        has_units = any(unit in columns for unit in UNIT_KEYS)
        for row in own if has_units or any(type(row.get(key)) is str for row in own) else ():
            if row.get(key) is not None and not isinstance(row[key], list):
                quantity = _quantity(row[key], unit_in(row))
                pin = Pin(stream, unit=quantity.unit if quantity else "", single=False)
                row[key] = self._converted(name, quantity.value, pin) if quantity else math.nan
                for unit in UNIT_KEYS:  # It would make a cell of its own, and is now the metric's.
                    row.pop(unit, None)
        for row in own if column != name else ():
            row.update({"metric": name} if long else {name: row.pop(column)})
        if own:
            self.report.pins.setdefault(name, Pin(stream, single=False))
            self.report.quotes.setdefault(name, (f"{where}the column {column or name}",) * 2)
        return bool(own)

    def pattern(self, pattern: re.Pattern[str], streams: Mapping[str, str]) -> None:
        factors = [name for name in pattern.groupindex if name in self.how.factors]
        names = {plain(self._label(name)): name for name in self.how.names}
        for stream, text in streams.items():
            matches = list(pattern.finditer(text))
            if factors and matches:
                rows = [{key: cell for key, cell in m.groupdict().items() if cell is not None} for m in matches]
                for row in rows:
                    row.update(
                        {k: _value(cell) for k, cell in row.items() if k not in factors and plain(k) not in names}
                    )
                self.document({"rows": rows}, stream, "")
                return
            for group in pattern.groupindex:
                name = names.get(plain(group), group)
                last = next((match for match in reversed(matches) if match[group] is not None), None)
                if last and not self.report.has(name) and self.how.pins.get(name, Pin(stream)).stream == stream:
                    line = text[text.rfind("\n", 0, last.start(group)) + 1 :][:400].partition("\n")[0].strip()
                    self._take(name, quantity_in(last[group]), Pin(stream), last[group][:80], line)
        for name in (names[plain(group)] for group in pattern.groupindex if plain(group) in names):
            if not self.report.has(name):
                self.report.problems[name] = "nothing that it printed matches the `Pattern:`"

    def printed(self, text: str, stream: str) -> None:
        for name in self._open(stream):
            places = places_of(self._label(name), text, self.how.neutral)
            if place := self._chosen(name, places):
                self._take(name, place.quantity, Pin(stream, place.qualifier), place.words, place.line)
            else:
                self.report.values.pop(name, None)
        if stream == STDERR and not self.how.pins:
            tidy, others = named_values(text[-100_000:])
            self.report.offered.update((name, found.value) for name, found in {**others, **tidy}.items())

    def _chosen(self, name: str, places: list[Place]) -> Place | None:
        qualifiers = list(dict.fromkeys(place.qualifier for place in places))
        if name in self.how.pins:
            wanted = self.how.pins[name].qualifier
        elif self.how.exact or self._means_the_bare_label(name, places):
            wanted = ""
        elif len(qualifiers) > 1 and places[-1].qualifier:
            lines = [f"`{place.line[:120]}`" for place in places[-4:]]
            self.report.problems[name] = f"several labels compete: {', '.join(lines)}"
            return None
        else:
            return places[-1] if places else None
        return next((place for place in reversed(places) if place.qualifier == wanted), None)

    def _means_the_bare_label(self, name: str, places: list[Place]) -> bool:
        """Not where it may be that of each fold, and a longer label that of their summary."""
        label, bare = self.how.labels.get(name), [place for place in places if not place.qualifier]
        return bool(label and bare) and (label == name or not any(place.repeated for place in bare))

    def unasked(self, text: str, stream: str) -> None:
        """The values that no metric names. Those of one kind, such as times, are brought into one unit."""
        tidy, others = named_values(text)
        known = (*self.how.units.values(), *(pin.unit for pin in self.how.pins.values()))
        units = {kind_of(unit): unit for unit in reversed(known) if is_unit(unit)}
        asked = {plain(self._label(name)) for name in self.how.names}
        for name, quantity in tidy.items():
            if plain(name) in asked:
                continue
            unit = quantity.unit if is_unit(quantity.unit) else ""
            pinned = self.how.pins.get(name)
            target = pinned.unit if pinned else units.setdefault(kind_of(unit), unit) if unit else ""
            if (scale := factor(unit, target)) is not None and bool(unit) == bool(target):
                self.report.values.setdefault(
                    name, float(f"{quantity.value * scale:.15g}") if scale != 1 else quantity.value
                )
                if target:
                    self.report.pins.setdefault(name, Pin(stream, unit=target))
        self.report.offered.update((name, found.value) for name, found in list(others.items())[-MOST_OFFERED:])


def _quantity(value: Any, unit: str) -> Quantity | None:
    return _with_unit(quantity_in(value), unit) if isinstance(value, str) else Quantity(number(value), unit, 0)


def _with_unit(quantity: Quantity | None, unit: str) -> Quantity | None:
    return quantity and quantity._replace(unit=quantity.unit or unit)


def _value(text: str) -> float:
    quantity = quantity_in(text)
    return quantity.value if quantity else math.nan


def joined(parts: Sequence[tuple[Mapping[str, str], Report]]) -> Report:
    """One report from those of several cells. Each value becomes a row, with its cell's levels."""
    whole = Report()
    for levels, part in parts:
        values = {name: value for name, value in part.values.items() if name in part.pins or math.isfinite(value)}
        long = bool(part.rows) and {"metric", "value"} <= part.rows[0].keys()
        own = [{"metric": name, "value": value} for name, value in values.items()] if long else [values]
        whole.rows += [{**levels, **row, **levels} for row in (*own, *part.rows) if row]
        whole.items = [*(whole.items or ()), *part.items] if part.items else None
        whole.pins, whole.quotes = {**part.pins, **whole.pins}, {**part.quotes, **whole.quotes}
        whole.problems, whole.offered = {**part.problems, **whole.problems}, {**part.offered, **whole.offered}
        whole.structured = part.structured
    return whole
