"""Finds where a text names a metric or a *holder*: a configuration, a condition, or a level that is compared.

Each name is masked by as many copies of one rare letter, which tells what it named. A metric called `speedup` or
`top 5` then misleads no rule about words or numbers, and a rule can say "any metric" with one character class.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ari.paper.evidence import Evidence
from ari.paper.gate import wording

Names = frozenset[str]

_MASKS = re.compile(f"[{chr(wording.FIRST_METRIC)}-{chr(wording.LAST_HOLDER)}]")
_METRIC, _HOLDER = re.compile(wording.METRIC), re.compile(wording.HOLDER)


class Cue(NamedTuple):
    start: int
    end: int
    names: Names
    is_object: bool = False  # As in "faster than the baseline".
    is_best: bool = False  # It says "the best" or the like, and gives no name.


def names_of(cues: Iterable[Cue]) -> Names:
    return frozenset(name for cue in cues for name in cue.names)


def squeezed(text: str) -> str:
    """Letters and digits alone, so that neither markup nor spacing tells two texts apart."""
    return re.sub(r"[\W_]+", "", text).lower()


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\s_-]+", name.casefold()))


def _spellings(names: Iterable[str]) -> str:
    # A name such as "a" or "0.5" cannot be told from other text.
    usable = [n for n in names if len(n) > 1 and re.search(r"[^\W\d]", n) and not wording.FUNCTION_WORD.fullmatch(n)]
    parts = (re.findall(r"[^\s_-]+", name) for name in sorted(usable, key=len, reverse=True))
    return "|".join(r"[\s_-]{1,3}".join(map(re.escape, words)) for words in parts if words) or "(?!)"


class NameFinder:
    def __init__(
        self,
        evidence: Evidence,
        metrics: set[str],
        conditions: list[str],
        levels: list[str],
        best: Names,
        arms: set[tuple[str, str]],
    ) -> None:
        """`arms` are the names that experiments compare, each with its holder."""
        self._roles = {"baseline": frozenset([evidence.baseline or "no baseline"]), "best": best}
        # A word such as `baseline` may also be a level of a factor that is not compared. Then it names nobody.
        self._places = {_words(level) for fact in evidence.facts.values() for level in fact.levels.values()}
        self._metrics = sorted(metrics)[: wording.FIRST_HOLDER - wording.FIRST_METRIC]
        self._metric_index = {_words(metric): index for index, metric in enumerate(self._metrics)}
        self._holders: list[tuple[Names, bool]] = [(frozenset(["unknown"]), False)]
        self._holder_index: dict[tuple[Names, bool], int] = {}
        named = _holders_by_name(evidence, conditions) | {level: level for level in levels}
        self._named: dict[tuple[str, ...], Names] = {}
        for name, holder in (*named.items(), *arms):
            self._named[_words(name)] = self._named.get(_words(name), frozenset()) | {holder}
        # Of two names that start at one place, the longer is meant.
        patterns = {"name": _spellings({*self._metrics, *named, *dict(arms)})}
        if not (conditions or levels):
            patterns |= {"baseline": wording.BASELINE, "best": wording.CANDIDATE}
        if not conditions and evidence.ran:
            patterns |= {"numbered": wording.NUMBERED}
        alternatives = "|".join(f"(?P<{group}>{pattern})" for group, pattern in patterns.items())
        self._name = re.compile(rf"(?<!\w)(?:{alternatives})(?:(?<=[a-z]{{3}})s)?(?!\w|\.\d)", re.IGNORECASE)

    def masked(self, text: str) -> str:
        def mask(match: re.Match[str]) -> str:
            words = _words(match[0])
            is_a_place = self._places and not self._places.isdisjoint([words, *((word,) for word in words)])
            return match[0] if is_a_place and match.lastgroup != "name" else self._mask(match) * len(match[0])

        return self._name.sub(mask, _MASKS.sub("_", text))

    def _mask(self, match: re.Match[str]) -> str:
        if match.lastgroup == "name":
            words = _words(match["name"])
            if words in self._metric_index and words not in self._named:
                return chr(wording.FIRST_METRIC + self._metric_index[words])
            holder = self._named.get(words, frozenset()), False
        elif match.lastgroup == "numbered":
            holder = frozenset([re.sub(r"\D+", "cfg", match["numbered"])]), False
        else:
            holder = self._roles[str(match.lastgroup)], match.lastgroup == "best"
        if holder not in self._holder_index and wording.FIRST_HOLDER + len(self._holders) <= wording.LAST_HOLDER:
            self._holder_index[holder] = len(self._holders)
            self._holders.append(holder)
        return chr(wording.FIRST_HOLDER + self._holder_index.get(holder, 0))

    def metrics_in(self, masked: str) -> list[Cue]:
        return [
            Cue(*match.span(), frozenset([self._metrics[ord(match[0][0]) - wording.FIRST_METRIC]]))
            for match in _METRIC.finditer(masked)
        ]

    def holders_in(self, masked: str) -> list[Cue]:
        cues: list[Cue] = []
        for match in _HOLDER.finditer(masked):
            names, is_best = self._holders[ord(match[0][0]) - wording.FIRST_HOLDER]
            if cues and cues[-1].names >= names and re.fullmatch(r"[\s,(]*", masked[cues[-1].end : match.start()]):
                cues[-1] = cues[-1]._replace(end=match.end(), names=names, is_best=False)  # "the best candidate, C3"
            else:
                is_object = wording.OBJECT.search(masked[max(match.start() - 40, 0) : match.start()])
                cues.append(Cue(*match.span(), names, bool(is_object), is_best))
        return cues


def _holders_by_name(evidence: Evidence, conditions: list[str]) -> dict[str, str]:
    if not evidence.ran:
        return {config.name: config.id for config in evidence.configurations.values() if config.facts}
    # "dense" names `time_dense`, if no other condition has that word.
    words = [(word, name) for name in conditions for word in re.findall(r"[^\W\d_]{4,}", name)]
    own = {word: name for word, name in words if sum(word in other for other in conditions) == 1}
    return {word: name for word, name in own.items() if not wording.COMMON.fullmatch(word)} | {n: n for n in conditions}
