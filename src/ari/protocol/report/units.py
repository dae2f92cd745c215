"""Units of measure, and the factors between them."""

from __future__ import annotations

import re
import unicodedata

_PREFIXES = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "μ": 1e-6, "m": 1e-3, "c": 1e-2, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}
_PREFIXES |= {"T": 1e12, "Ki": 2.0**10, "Mi": 2.0**20, "Gi": 2.0**30, "Ti": 2.0**40}
_PREFIXES |= {"nano": 1e-9, "micro": 1e-6, "milli": 1e-3, "kilo": 1e3, "mega": 1e6, "giga": 1e9}
_PREFIX = re.compile(f"({'|'.join(sorted(_PREFIXES, key=len, reverse=True))})(.+)")
_SYMBOLS = ("s", "B", "bit", "m", "g", "Hz", "J", "W", "eV", "flop")  # Each may take a prefix.
_NAMES = {
    **dict.fromkeys(["sec", "second"], ("s", 1.0)),
    **dict.fromkeys(["min", "minute"], ("s", 60.0)),
    **dict.fromkeys(["h", "hr", "hour"], ("s", 3600.0)),
    **dict.fromkeys(["%", "percent"], ("", 0.01)),
    "day": ("s", 86400.0),
    "byte": ("B", 1.0),
    "flop": ("flop", 1.0),
}
_COUNTS = {"": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}

Measure = tuple[str, float]  # What it measures, and how much of that.


def _measure(unit: str) -> Measure:
    """An unknown unit measures itself."""
    unit = re.sub("(?i)flops$", "flop/s", unicodedata.normalize("NFKC", unit))
    above, slash, below = unit.partition("/")
    if slash:
        (top, size), (bottom, per) = _measure(above), _measure(below)
        return f"{top}/{bottom}", size / per
    if unit in _COUNTS:
        return "", _COUNTS[unit]
    prefixed = _PREFIX.fullmatch(unit)
    for name, scale in ((unit, 1.0), *([(prefixed[2], _PREFIXES[prefixed[1]])] if prefixed else [])):
        if name in _SYMBOLS:
            return name, scale
        if named := _NAMES.get(name.lower().removesuffix("s")):
            return named[0], named[1] * scale
    return unit.removesuffix("s"), 1.0


def is_unit(word: str) -> bool:
    """Whether it is surely one. Any other word after a number may be a unit, or a remark."""
    return bool(word) and ("/" in word or _measure(word)[0] in ("", *_SYMBOLS))


def kind_of(unit: str) -> str:
    return _measure(unit)[0]


def factor(unit: str, target: str) -> float | None:
    """What a value in `unit` is multiplied by to be in `target`; None if they measure different things."""
    (ours, size), (theirs, per) = _measure(unit), _measure(target)
    if ours == theirs:
        return size / per
    for own, own_size in _with_and_without_prefix(ours):  # Such as Mtokens/s and ktokens/s.
        for other, other_size in _with_and_without_prefix(theirs):
            if own == other:
                return size * own_size / (per * other_size)
    return None


def _with_and_without_prefix(kind: str) -> list[Measure]:
    prefixed = _PREFIX.fullmatch(kind)
    return [(kind, 1.0), *([(prefixed[2], _PREFIXES[prefixed[1]])] if prefixed else [])]


def comparable(value: float, printed: str, stated: str, usual: str | None) -> float:
    """A value in the goal's unit, or else in the `usual` one, which is how the baseline gave it. Raises ValueError."""
    usual = printed if usual is None else usual
    if not printed and not usual:
        return value
    if not printed and usual not in _COUNTS:
        if is_unit(usual):
            raise ValueError(f"it has no unit, and the baseline's was in {usual}")
        return value
    target = stated if stated and factor(usual or printed, stated) is not None else usual
    if target != stated and is_unit(stated) and is_unit(usual) and "/" not in stated + usual:
        raise ValueError(f"it is in {printed}, which cannot be converted to {stated}")
    scale = factor(printed, target)
    if scale is None and (target or is_unit(printed)):
        raise ValueError(f"it is in {printed}, and the baseline's was {f'in {target}' if target else 'a bare number'}")
    return value if scale in (None, 1.0) else float(f"{value * (scale or 1):.15g}")
