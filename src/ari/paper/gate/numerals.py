"""The numbers that a passage prints in digits, in any language. What each is a number of is for a reading to say."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from ari.paper.gate.reader import Passage

_NUMERAL = re.compile(
    r"""\[[@§][^\]\n]{0,500}\]  # A citation's key or a label.
    | (?P<sign>(?<![A-Za-z0-9)%\]-])-)?
      (?: 10\^\(?(?P<bare_power>[-+]?\d{1,3})\)?
        | (?: (?P<grouped>[1-9]\d{0,2}(?:[,\u2009]\d{3})+(?!\d|,\d)(?:\.\d+)?)
            | (?P<plain>(?<!\d,)\d+,\d+(?![\d.,]?\d)|\d+(?:\.\d+)?|(?<![\w.])\.\d+))
          (?: [eE](?P<power>[-+]?\d{1,3})(?![\dA-Za-z]) | \ ?[×x·*]\ ?10\^\(?(?P<times>[-+]?\d{1,3})\)? )? )""",
    re.VERBOSE,
)
_NAME_BEFORE = re.compile(r"(?:[A-Za-z]-?|[_^]-?|\d\.)$")  # As in C3, AVX-512, x^2 and v1.2.3.
_VERSION_AFTER = re.compile(r"\.\d")


class Printed(float):
    """A number with the precision that it was printed to."""

    step: float  # The worth of its last digit.

    def __new__(cls, value: float, step: float) -> Printed:
        number = super().__new__(cls, value)
        number.step = step
        return number

    def __neg__(self) -> Printed:
        return Printed(-float(self), self.step)

    def __abs__(self) -> Printed:
        return Printed(abs(float(self)), self.step)

    def shows(self, value: float) -> bool:
        return math.isfinite(self) and abs(self - value) <= self.step / 2 + 1e-13 * abs(value)


@dataclass(frozen=True, eq=False)
class Numeral:
    start: int
    end: int
    line: int
    written: str
    value: Printed
    in_name: bool
    may_be_label: bool  # It has no point and no percent sign.


def numerals_in(passage: Passage) -> Iterator[Numeral]:
    """Line by line, since a comment joins two lines with no space, and an anchor ends each number's."""
    end = 0
    for line, characters in groupby(passage.lines):
        start, end = end, end + len(list(characters))
        yield from numerals(passage.text, start, end, line)


def numerals(text: str, start: int = 0, end: int | None = None, line: int = 0) -> Iterator[Numeral]:
    for found in _NUMERAL.finditer(text, start, len(text) if end is None else end):
        if found[0].startswith("["):
            continue
        digits = re.sub("[,\u2009]", "", found["grouped"] or "") or (found["plain"] or "1").replace(",", ".")
        power = int(found["power"] or found["times"] or found["bare_power"] or 0)
        value = Printed(
            float(f"{found['sign'] or ''}{digits}e{power}"), float(f"1e{power - len(digits.partition('.')[2])}")
        )
        in_name = bool(_NAME_BEFORE.search(text[max(found.start() - 2, 0) : found.start()]))
        in_name |= "." in found[0] and bool(_VERSION_AFTER.match(text, found.end()))
        may_be_label = "." not in found[0] and "%" not in text[found.end() : found.end() + 2]
        yield Numeral(found.start(), found.end(), line, found[0], value, in_name, may_be_label)
