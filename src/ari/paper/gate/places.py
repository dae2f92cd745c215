"""Where a sentence says that a value was measured: the levels that it names, of the factors that are not compared."""

import re
from collections.abc import Collection, Iterable

from ari.paper.evidence import Fact
from ari.paper.gate import wording
from ari.paper.numbers import literal_value, literals
from ari.protocol.rows import LAST, as_number

Place = frozenset[tuple[str, str]]  # Factors with a level.


class Places:
    def __init__(self, facts: Iterable[Fact], arms: Collection[str]) -> None:
        """A level that is spelt like one of the `arms` cannot be told from it, so its factor is not looked for."""
        levels = {item for fact in facts for item in fact.levels.items() if item[1] != LAST}
        doubtful = {factor for factor, level in levels if level in arms}
        self._levels = {item for item in levels if item[0] not in doubtful}

    def named_in(self, text: str) -> Place:
        """A level that is a number counts where its factor is named too."""
        if not self._levels:
            return frozenset()
        words, numbers = _words(text), {literal_value(literal) for literal in literals(text)}
        named = {
            (factor, level)
            for factor, level in self._levels
            if (_is_in(level, words) if (number := as_number(level)) is None else abs(number) in numbers)
            and (number is None or re.search(rf"{re.escape(_words(factor)[:-1])}s? ", words))
        }
        # "Well and badly scaled" names `well_scaled` too, though its words stand apart.
        whole = {(factor, word) for factor, level in named for word in _words(level).split()}
        return frozenset(named) | {
            (factor, level)
            for factor, level in self._levels
            if any((factor, word) in whole for word in _words(level).split())
            and all(f" {word} " in words for word in _words(level).split())
        }


def is_at(fact: Fact, place: Place) -> bool:
    """Whether nothing that is named speaks against it. The end of a curve may be given by its number."""
    named = {factor for factor, _ in place}
    return all(item in place or item[0] not in named or item[1] == LAST for item in fact.levels.items())


def may_be_unnamed(fact: Fact, place: Place) -> bool:
    """A curve has so many points that one would match any number, so a point counts only where it is named."""
    return is_at(fact, place) and all(item in place or as_number(item[1]) is None for item in fact.levels.items())


def is_a_level(number: float, preceding: str, place: Place) -> bool:
    """As in "k = 32" and "at epoch 5"."""
    return any(as_number(level) == number and _words(preceding).endswith(_words(factor)) for factor, level in place)


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])


def _is_in(level: str, words: str) -> bool:
    """However it is spaced or hyphenated."""
    letters = " ?".join(map(re.escape, _words(level).replace(" ", "")))
    return len(level) > 1 and not wording.FUNCTION_WORD.fullmatch(level) and bool(re.search(f" {letters}s? ", words))
