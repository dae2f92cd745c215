"""Units, so that 1260 ms is 1.26 s, and 1.26 ms is not."""

import re
from functools import lru_cache
from typing import NamedTuple

from ari.paper.gate.tokens import normalized


class Unit(NamedTuple):
    dimension: str
    scale: float = 1.0


NONE, PERCENT, POINTS, RATIO = Unit(""), Unit("%"), Unit("percentage points"), Unit("×")

_PREFIXES = {"": 1, "n": 1e-9, "µ": 1e-6, "u": 1e-6, "m": 1e-3, "c": 1e-2, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_LONG_PREFIXES = {
    "": 1,
    "nano": 1e-9,
    "micro": 1e-6,
    "milli": 1e-3,
    "centi": 1e-2,
    "kilo": 1e3,
    "mega": 1e6,
    "giga": 1e9,
}
_SYMBOLS = {name: name for name in ("s", "m", "g", "B", "W", "J", "V", "Hz", "eV", "B/s", "FLOP/s")}
_SYMBOLS |= {"sec": "s", "FLOPS": "FLOP/s", "FLOPs": "FLOP/s"}
_WORDS = {"second": "s", "meter": "m", "metre": "m", "gram": "g", "byte": "B", "watt": "W", "joule": "J"}
_KNOWN = {
    **{p + symbol: Unit(base, scale) for p, scale in _PREFIXES.items() for symbol, base in _SYMBOLS.items()},
    **{
        p + word + plural: Unit(base, scale)
        for p, scale in _LONG_PREFIXES.items()
        for word, base in _WORDS.items()
        for plural in ("", "s")
    },
    **{f"{p}iB": Unit("B", 1024.0**power) for power, p in enumerate("KMGT", 1)},
    **dict.fromkeys(["min", "mins", "minute", "minutes"], Unit("s", 60)),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], Unit("s", 3600)),
    **dict.fromkeys(["%", "percent", "per cent", "pct"], PERCENT),
    **dict.fromkeys(["percentage points", "percentage point", "pp"], POINTS),
    **dict.fromkeys(["×", "x", "X", "fold"], RATIO),
    "KB": Unit("B", 1e3),
    "dB": Unit("dB"),
    "": NONE,
}


def unit_named(name: str) -> Unit:
    name = normalized(name)
    return _KNOWN.get(name) or _KNOWN[name.lower()] if is_known(name) else Unit(name)


def is_known(name: str) -> bool:
    return name in _KNOWN or (len(name) > 3 and name.lower() in _KNOWN)


@lru_cache(maxsize=8)
def unit_pattern(own: frozenset[str]) -> str:
    """Matches the name of a known unit, or of one of the evidence's own."""
    names = sorted((_KNOWN.keys() | set(map(normalized, own))) - {""}, key=len, reverse=True)
    spellings = (f"(?i:{re.escape(name)})" if len(name) > 3 else re.escape(name) for name in names)
    return rf"(?:{'|'.join(spellings)})(?:(?<=[%×])|(?![^\W_]))"


def units_in(text: str) -> set[Unit]:
    """The units that a goal or a metric's name speaks of."""
    words = re.findall(r"%|(?<!')\b[^\W\d]+", re.sub(r"[\d_]", " ", text))
    return {unit_named(word) for word in words if is_known(word)}
