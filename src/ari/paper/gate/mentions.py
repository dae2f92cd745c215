"""Finds the numbers in a sentence, in digits or in words, each with its unit and the precision it is printed to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ari.paper.gate import wording
from ari.paper.gate.units import NONE, PERCENT, RATIO, Unit, unit_named, unit_pattern

# Addresses, dates, identifiers and versions hold digits but no number.
_NOT_NUMBERS = re.compile(
    r"(?<![\w.])(?:[a-z]{2,8}://\S+|10\.\d{4,9}/\S+|(?i:arxiv)[: ]{1,2}[\d.v]+|\d\d?:\d\d(?::\d\d)?"
    r"|\d++(?:-\d\d++X?){2,3}|\d++(?:\.\d++){2,9}|[0-9a-f]{32,64})(?![\w%])"
)
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
WORD_VALUES = {word: value for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())} | {
    word: 10 * tens
    for tens, word in enumerate(["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"], 2)
}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_WORD = "|".join(sorted(WORD_VALUES | _SCALES, key=len, reverse=True))
_MULTIPLES = {"twice": 2, "doubl": 2, "halv": 2, "tripl": 3, "thrice": 3, "quadrupl": 4}
_FRACTIONS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_NUMBER = rf"""
    (?P<digits>(?:(?<![\w%)\]×.,])(?<!-)(?P<sign>[-+–]))?(?<![^\W_])(?<![_^.])(?<!\^-)
        (?:10\^(?P<power>[-+]?\d{{1,3}})
        | (?P<whole>\d{{1,3}}(?:[,\u2009]\d{{3}})++(?!\d)|\d++|(?=\.\d))
          (?:(?:\.|,(?=\d\d?[\s\u2009]?%))(?P<decimals>\d++))?+
          (?:(?:[eE]|\s?[×x·*]\s?10\^)(?P<exponent>[-+]?\d{{1,3}}))?+)
        (?:\ (?P<scale>thousand|million|billion)\b)?)
    | \b(?ai:(?P<orders>an|one|two|three|four|five|several|many)\ orders?\ of\ magnitude
    | (?P<share>(?:an?|one|two|three)[\ -](?:{"|".join(_FRACTIONS)})s?|half)\b
    | (?P<multiple>twice|thrice|(?:doubl|halv|tripl|quadrupl)(?:e[sd]?|ing))\b
    | (?P<words>(?:{_WORD})(?:(?:[\ -]|(?<=hundred)\ and\ |\ point\ )(?:{_WORD})){{0,12}})(?=fold|\b))
"""
_TIMES = re.compile(r"\s?times (?:as|the|that|its|\w+er|more|less|worse|speed-?up)\b", re.IGNORECASE)
_WORD_TOLERANCE = 0.1  # "Twice" is true of 1.8 to 2.2.


@dataclass
class Mention:
    start: int
    end: int  # After its unit.
    value: float
    tolerance: float  # Half a unit of the last place printed.
    unit: Unit = NONE
    signed: bool = False
    whole: bool = False  # An integer, in digits or words.
    figure_of_speech: bool = False  # "Twice", "a third": a number only where it describes a result.
    relation: str = "="  # Or ">" for "more than", "<" for "less than".


class NumberScanner:
    def __init__(self, own_units: frozenset[str]) -> None:
        self._number = re.compile(_NUMBER, re.VERBOSE)
        self._unit = re.compile(rf"[\s\u2009-]{{0,2}}({unit_pattern(own_units)})")

    def scan(self, text: str) -> Iterator[Mention]:
        text = _NOT_NUMBERS.sub(lambda match: "_" * len(match[0]), text)
        end = 0
        while match := self._number.search(text, end):
            mention = _figure_of_speech(match) or _numeral(match)
            if not mention.figure_of_speech:
                self._read_unit(mention, text)
            end = max(mention.end, match.start() + 1)
            if not _inside_a_name(mention, text):
                _read_hedge(mention, text[max(mention.start - 20, 0) : mention.start])
                yield mention

    def _read_unit(self, mention: Mention, text: str) -> None:
        after = text[mention.end : mention.end + 40]
        if _TIMES.match(after):
            mention.unit, mention.end = RATIO, mention.end + after.lower().index("times") + len("times")
        elif (unit := self._unit.match(after)) and not re.match(r"\s?[x×]\s?\d|[ -]?fold (?:cross|CV)", after):
            mention.unit, mention.end = unit_named(unit[1]), mention.end + unit.end()
        elif text[: mention.start][-10:].lower() == "factor of ":
            mention.unit = RATIO


def _numeral(match: re.Match[str]) -> Mention:
    if match["words"]:
        whole, _, decimals = match["words"].lower().partition(" point ")
        digits = "".join(str(WORD_VALUES.get(word, 0)) for word in re.split("[ -]", decimals) if word)
        value = _spelled(whole) + float(f"0.{digits}0")
        return Mention(*match.span(), value, 0.5 * 10.0 ** -len(digits), whole=not digits)
    decimals, exponent = match["decimals"] or "", int(match["power"] or match["exponent"] or 0)
    whole = "1" if match["power"] else re.sub(r"\D", "", match["whole"])
    scale = _SCALES.get(match["scale"], 1)
    value = float(f"0{whole}.{decimals}e{exponent}") * scale * (-1 if match["sign"] in ("-", "–") else 1)
    tolerance = float(f"0.5e{exponent - len(decimals)}") * scale
    plain = not (decimals or match["power"] or match["exponent"])
    return Mention(*match.span(), value, tolerance, signed=bool(match["sign"]), whole=plain)


def _spelled(words: str) -> float:
    total = group = 0.0
    for word in re.split("[ -]", words):
        if word not in _SCALES:
            group += WORD_VALUES.get(word, 0)
        elif _SCALES[word] <= 100:
            group = (group or 1) * _SCALES[word]
        else:
            total, group = total + (group or 1) * _SCALES[word], 0
    return total + group


def _figure_of_speech(match: re.Match[str]) -> Mention | None:
    first, *_, last = re.split("[ -]", f"{match[0].lower()} {match[0].lower()}")
    if match["orders"]:
        value = 10.0 ** WORD_VALUES.get(first, 1 if first == "an" else 3)
        return Mention(*match.span(), value, 0.5 * value, RATIO, figure_of_speech=True)
    if match["share"]:
        value, unit = 100 * WORD_VALUES.get(first, 1) / _FRACTIONS[last.removesuffix("s")], PERCENT
    elif match["multiple"]:
        value, unit = next(times for stem, times in _MULTIPLES.items() if first.startswith(stem)), RATIO
    else:
        return None
    return Mention(*match.span(), value, _WORD_TOLERANCE * value, unit, figure_of_speech=True)


def _inside_a_name(mention: Mention, text: str) -> bool:
    """Such as 2-opt, 3D, 1st, CIFAR-10, Llama-3.1-8B or the 1990s."""
    before, written = text[max(mention.start - 40, 0) : mention.start], text[mention.start : mention.end]
    if re.fullmatch(r"(?:1\d|20)\d0s", written) or re.search(r"(?<![\w.-])[^\W\d][\w.-]*[\w][-:]$", before):
        return not written.startswith("0.") and mention.unit not in (PERCENT, RATIO)
    glued = re.match(r"\w|-(?!cores?\b)[^\W\d]", text[mention.end : mention.end + 7])
    return mention.unit == NONE and bool(glued) and "." not in written


def _read_hedge(mention: Mention, before: str) -> None:
    mention.relation = ">" if wording.OVER.search(before) else "<" if wording.UNDER.search(before) else "="
    if mention.whole and 0 < abs(mention.value) < 1e15 and (mention.relation != "=" or wording.ABOUT.search(before)):
        # "About 50" is rounded to tens; "about 100" is not rounded to hundreds.
        digits = f"{abs(mention.value):.0f}"
        rounding = 0.5 * 10.0 ** (len(digits) - len(digits.rstrip("0")))
        mention.tolerance = max(mention.tolerance, min(rounding, 0.125 * abs(mention.value)))
