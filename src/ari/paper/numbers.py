"""How a number is printed, and how the numbers in a quotable text are found."""

import math
import re
from collections.abc import Iterable, Sequence

DIGITS = 4
EXACT_DIGITS = 7  # A result with no noise is compared with published records, digit by digit.
MAX_DIGITS = 12
SMALLEST_PLAIN = -4  # Below this power of ten, a number is printed with it.
LIKE_SIZE = 100

# Digits inside a name (L2, float32, v1.2.3) are no number.
LITERAL = re.compile(
    r"(?<![A-Za-z0-9_.])(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+(?:_\d+)*|(?=\.\d))(?:\.\d+)?(?:[eE][-+]?\d+)?%?"
)


def printed(value: float, digits: int = DIGITS) -> str:
    """`value` to that many significant digits, as text that `float` reads. Whole digits are never rounded away."""
    if value == 0:
        return "0"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    if not SMALLEST_PLAIN <= int(exponent) < MAX_DIGITS:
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
    digits = _exponent(value) - _exponent(half_width) + 2
    if digits <= MAX_DIGITS and SMALLEST_PLAIN <= _exponent(half_width) < 0:
        return f"{value:z.{1 - _exponent(half_width)}f}"  # With no power of ten, like the ends of its interval.
    return printed(value, min(max(digits, 1), MAX_DIGITS))


def printed_alike(values: Sequence[float], digits: int) -> dict[float, str]:
    """Values that are read side by side. None is padded with zeros that all could do without, and those of like
    size get the same decimals."""
    sizes = [abs(value) for value in values if value] or [1.0]
    if max(sizes) > LIKE_SIZE * min(sizes) or _exponent(min(sizes)) < SMALLEST_PLAIN or max(sizes) >= 10**MAX_DIGITS:
        whole = all(float(value).is_integer() and abs(value) < 10**MAX_DIGITS for value in values)
        digits = next((n for n in range(2, digits) if all(float(printed(v, n)) == v for v in values)), digits)
        return {value: printed(value, 1 if whole else digits) for value in values}
    most = max(digits - 1 - _exponent(min(sizes)), 0)
    decimals = next((n for n in range(most) if all(round(value, n) == value for value in values)), most)
    return {value: f"{value + 0.0:.{decimals}f}" for value in values}


def printed_like(value: float, other: str) -> str:
    """`value` with the decimals of another printed number, unless nothing of it would be left."""
    decimals = len(other.partition(".")[2])
    return printed(value) if "e" in other or not round(value, decimals) else f"{value:.{decimals}f}"


def _exponent(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def literals(text: str) -> tuple[str, ...]:
    """The unsigned numbers in `text` as written, each with its percent sign if it has one."""
    return tuple(sorted(set(LITERAL.findall(text))))


def literal_value(literal: str) -> float:
    return float(literal.rstrip("%").replace(",", ""))
