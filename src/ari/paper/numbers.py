"""How a number is printed, and how the numbers in a quotable text are found."""

import math
import re
from collections.abc import Iterable

DIGITS = 4
MAX_DIGITS = 12

# Digits inside a name (L2, float32, v1.2.3) are no number.
LITERAL = re.compile(
    r"(?<![A-Za-z0-9_.])(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+(?:_\d+)*|(?=\.\d))(?:\.\d+)?(?:[eE][-+]?\d+)?%?"
)


def printed(value: float, digits: int = DIGITS) -> str:
    """`value` to that many significant digits, as text that `float` reads. Whole digits are never rounded away."""
    if value == 0:
        return "0"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    if not -4 <= int(exponent) < MAX_DIGITS:
        return f"{mantissa}e{int(exponent)}"
    return f"{value:.{max(digits - 1 - int(exponent), 0)}f}"


def digits_to_tell_apart(values: Iterable[float]) -> int:
    """The fewest significant digits, from the usual four, at which these values all look different."""
    distinct = {float(printed(value, MAX_DIGITS)) for value in values}
    return next(n for n in range(DIGITS, MAX_DIGITS + 1) if len({printed(v, n) for v in distinct}) == len(distinct))


def printed_within(value: float, interval: tuple[float, float]) -> str:
    """`value` to the decimal place at which the interval's half-width shows two digits."""
    half_width = (interval[1] - interval[0]) / 2
    if value == 0 or half_width <= 0:
        return printed(value)
    digits = math.floor(math.log10(abs(value))) - math.floor(math.log10(half_width)) + 2
    return printed(value, min(max(digits, 1), MAX_DIGITS))


def literals(text: str) -> tuple[str, ...]:
    """The unsigned numbers in `text` as written, each with its percent sign if it has one."""
    return tuple(sorted(set(LITERAL.findall(text))))


def literal_value(literal: str) -> float:
    return float(literal.rstrip("%").replace(",", ""))
