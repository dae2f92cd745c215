"""A number as programs print it, with its unit. What could be read in two ways is not read."""

from __future__ import annotations

import re
from typing import NamedTuple

from ari.protocol.report.units import is_unit
from ari.protocol.rows import number

_PLAIN = r"(?:\d+\.?\d*|\.\d+)(?:[ed][-+−]?\d+)?"
_GROUPED = r"\d{1,3}(?:(?:,\d{3}){2,}(?:\.\d+)?|,\d{3}\.\d+)"  # 1,234 alone may hold a decimal comma.
_WRAPPER = r"(?:(?:tensor|(?:np|numpy|jnp)\.\w+|array|decimal)\(\[*|tf\.tensor\(|\((?=[\d.]+ ?(?:±|\+/?-)))?['\"]?"
_VALUE = re.compile(rf"({_WRAPPER})([-+−]?(?:{_GROUPED}|{_PLAIN}|(?:nan|inf(?:inity)?)\b))", re.I)
_SPREAD = re.compile(rf" *(?:±|\+/?-) *{_PLAIN}\)?", re.I)
_UNIT = re.compile(r"( {0,3})(%|[^\W\d_]{1,20}(?:/[^\W\d_]{1,20})?)(?![\w/]| *[:=])")
_CLOCK = re.compile(r"(?:(\d{1,9}):)?(\d{1,9}):(\d\d(?:\.\d+)?)(?![\d:])")
_HOURS, _MINUTES, _SECONDS = (
    rf" ?(?:{names})(?![^\W\d])(?:,? ?(?:and )?(?=\d))?"
    for names in ("h|hrs?|hours?", "m|mins?|minutes?", "s|secs?|seconds?")
)
_DURATION = re.compile(
    rf"(?=\d+{_HOURS}\d[\d.]*(?:{_MINUTES}|{_SECONDS})|\d+{_MINUTES}\d[\d.]*{_SECONDS})"
    rf"(?:(\d{{1,9}}){_HOURS})?(?:(\d{{1,9}}(?:\.\d+)?){_MINUTES})?(?:(\d+(?:\.\d+)?){_SECONDS})?(?!\w)"
)
# What makes the number before it a part of something else: a fraction, a range, a version or one column of several.
_GOES_ON = re.compile(r"\w|[.,/:^*-]\d|[-+]$| *(?:/|of|out of|->|→|to|[x×*]) *[-+.]?\d| \d{3}(?![\d/%])")
_ANOTHER = re.compile(rf"(?: *[|│┃] *|\s+)[-+]?{_PLAIN}\s*(?:[|│┃]|$|\s[-+.]?\d)", re.I)
_SECOND_PART = re.compile(r"\.?\d| \d+ ?(?:[mµun]?s|secs?|min)\b(?!/)")  # As in `1 s 250 ms`.
_CLOSED = re.compile(r"(?!-\w)\s*(?:$|[^\w\s])")


class Quantity(NamedTuple):
    value: float
    unit: str
    end: int  # In the text that it was read from.


def quantity_at(text: str, start: int = 0) -> Quantity | None:
    if timed := _CLOCK.match(text, start) or _DURATION.match(text, start):
        hours, minutes, seconds = (float(part or 0) for part in timed.groups())
        return Quantity(3600 * hours + 60 * minutes + seconds, "s", timed.end())
    found = _VALUE.match(text, start)
    if found is None or ("[" in found[1] and text[found.end() : found.end() + 1] != "]"):
        return None
    value = number(float(found[2].lower().replace(",", "").replace("−", "-").replace("d", "e")))
    end = found.end()
    if spread := _SPREAD.match(text, end):
        end = spread.end()
    word = _UNIT.match(text, end)
    if word and (is_unit(word[2]) or ((word[1] or word[2] == "x") and _CLOSED.match(text, word.end()))):
        return None if _SECOND_PART.match(text, word.end()) else Quantity(value, word[2], word.end())
    return None if _GOES_ON.match(text, end) or _ANOTHER.match(text, end) else Quantity(value, "", end)


def quantity_in(text: str) -> Quantity | None:
    """Of a text that holds nothing else."""
    found = quantity_at(text := text.strip())
    return found if found and not text[found.end :].strip("])'\"") else None
