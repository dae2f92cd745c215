"""Values in printed text. A name's value is in the last place where it is given one, and never in an earlier place."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ari.protocol.report.quantities import Quantity, quantity_at
from ari.protocol.report.units import is_unit
from ari.protocol.rows import check_size, plain

NEARBY = 200  # Characters on either side of a name that are looked at.
MAX_LINE = 2000  # In a longer line only the goal's metrics are looked for.

_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_SEPARATOR = re.compile(
    r"""['"*]{0,2}(?: ?[(\[](?P<remark>[^()\[\]]{1,30})[)\]])?"""
    r"""(?:[ \t.]*(?P<sign>[:=：](?![:=]))\**|[ \t]*[|│┃]|[ \t]+(?:(?:is|was|of) )?)[ \t]*"""
)
_WORD_BEFORE = re.compile(r"(?<![\w./=-])([^\W\d_][\w/-]{0,40})(?: {1,3}|[\]:)]{1,2} {0,3}| [-|] )$")
_LOG_PREFIX = re.compile(r"\b(?:DEBUG|INFO|WARNING|WARN|ERROR|CRITICAL)(?::[\w.]*:|\W{1,4})$")
_GNU_TIME = re.compile(r"(?m)^([\d.]+)user ([\d.]+)system ([\d:.]+)elapsed .* (\d+)maxresident\)k$")
_NAME = r"[^\W\d_][\w./@\[\]-]{0,80}"
_LABEL = re.compile(rf"""({_NAME}(?: [\w./@-]{{1,80}}){{0,4}}) *[:=]\s*""")
_PAIR = re.compile(rf"""(?<![\w./@\[\]-])['"]?({_NAME})['"]? *[:=]\s*""")
_BETWEEN = re.compile(r"[,;]?\s+|[,;]?$")


class Place(NamedTuple):
    """Where a name is given a value."""

    qualifier: str  # What makes the label more than the name: `test` in `test loss` or `loss (test)`.
    quantity: Quantity | None  # None: what stands there is no plain number.
    words: str  # From the name to the value's end.
    line: str
    signed: bool = True  # By a colon or an equals sign, as against a space or a table's rule.
    repeated: bool = False  # Its label has stood before, as on a line for each fold.


def cleaned(text: str) -> str:
    """With no colours, a line for each state of a progress bar, and GNU time's values after their names."""
    text = re.sub("[\r\b]+\n?", "\n", _ESCAPE.sub("", text))
    if "maxresident" not in text:
        return text
    return _GNU_TIME.sub(r"user: \1 s, system: \2 s, elapsed: \3, maxresident: \4 KiB", text)


def name_pattern(name: str) -> str:
    """Matches the name in any capitals, and with spaces for its underscores. `*` is any part of a word."""
    words = [re.escape(word).replace(r"\*", r"[\w/]{0,40}") for word in re.split(r"[ _-]+", name.strip(" _-"))]
    return f"(?{'i' if name[1:] else '-i'}:{'[ _-]{1,3}'.join(words)})"


def is_named(name: str, patterns: Collection[str]) -> bool:
    """Whether one of these, in which `*` is any part of a word, means it. The steps of a path count as words."""
    name, *wanted = (re.sub(r"[./ ]", "_", each) for each in (name, *patterns))
    return any(name == pattern or re.fullmatch(name_pattern(pattern), name) for pattern in wanted)


def places_of(name: str, text: str, neutral: Collection[str] = ()) -> list[Place]:
    """The last place under each label that ends in the name, in order. `neutral` words are no part of a label."""
    last: dict[tuple[str, bool], Place] = {}
    for found in re.finditer(rf"(?<!\w)(?<!\w[./@-]){name_pattern(name)}(?!\w)", text):
        before = text[max(found.start() - NEARBY, 0) : found.start()].rpartition("\n")[2]
        after = text[found.end() : found.end() + NEARBY].partition("\n")[0]
        if place := _place(before, found[0], after, neutral):
            repeated = last.pop((place.qualifier, place.signed), None) is not None
            last[place.qualifier, place.signed] = place._replace(repeated=repeated)
    # A sentence that mentions the name does not compete with a label.
    labelled = {place.qualifier for place in last.values() if place.signed}
    return [place for place in last.values() if not labelled or place.qualifier in ("", *labelled)]


def _place(before: str, name: str, after: str, neutral: Collection[str]) -> Place | None:
    separator = _SEPARATOR.match(after)
    if separator is None:
        return None
    quantity, remark = quantity_at(after, separator.end()), (separator["remark"] or "").removeprefix("in ")
    if not separator["sign"] and not _stands_as_a_value(after, separator.end(), quantity):
        return None
    if is_unit(remark):
        quantity, remark = quantity and quantity._replace(unit=quantity.unit or remark), ""
    word = None if _LOG_PREFIX.search(before) else _WORD_BEFORE.search(before[-50:])
    parts = (word[1] if word and not is_unit(word[1]) else "", re.sub(r"[\d.]+", "", remark))
    qualifier = " ".join(part for part in map(plain, parts) if part not in ("", "final", *neutral))
    words = name + after[: quantity.end if quantity else separator.end() + 40]
    return Place(qualifier, quantity, words.strip(), (before + name + after).strip(), bool(separator["sign"]))


def _stands_as_a_value(text: str, start: int, quantity: Quantity | None) -> bool:
    """With no sign before it, a whole number that words follow is as likely a count of something else."""
    if quantity is None:
        return re.match(r"[-+]?\d+[.,]\d", text[start:]) is not None
    whole = text[start : quantity.end].split()[0].isdigit()
    return not whole or is_unit(quantity.unit) or not (quantity.unit or text[quantity.end :].strip(" \t.|│┃"))


def named_values(text: str) -> tuple[dict[str, Quantity], dict[str, Quantity]]:
    """The values on lines that hold nothing but names and numbers; and all others that have a name."""
    values: dict[str, Quantity | None] = {}
    others: dict[str, Quantity] = {}
    for line in filter(None, map(str.strip, text.split("\n"))):
        if len(line) > MAX_LINE:
            continue
        if pairs := _tidy(line):
            for name, quantity in pairs:
                values.pop(name, None)
                values[name] = quantity
        else:
            for name, found in _pairs(line):
                if name in values:
                    values[name] = found
                elif found:
                    others[name] = found
        check_size(len(values) + len(others))
    return {name: quantity for name, quantity in values.items() if quantity}, others


def _tidy(line: str) -> list[tuple[str, Quantity]]:
    """One name, which may have spaces, or several names of one word."""
    if (label := _LABEL.match(line)) and (alone := quantity_at(line, label.end())) and alone.end == len(line):
        return [(label[1], alone)]
    pairs, position = [], 0
    while (pair := _PAIR.match(line, position)) and (quantity := quantity_at(line, pair.end())):
        if (between := _BETWEEN.match(line, quantity.end)) is None:
            return []
        pairs.append((pair[1], quantity))
        position = between.end()
    return pairs if position == len(line) else []


def _pairs(line: str) -> Iterator[tuple[str, Quantity | None]]:
    return ((pair[1], quantity_at(line, pair.end())) for pair in _PAIR.finditer(line))
