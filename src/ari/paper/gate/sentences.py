"""Cuts a passage into sentences, with the names of metrics and holders masked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ari.paper.gate import wording
from ari.paper.gate.names import NameFinder
from ari.paper.gate.reader import Passage

REACH = 240  # Characters on either side of a number that can bear on it.
MAX_SENTENCE = 1500
_ABBREVIATIONS = "".join(rf"(?<!\b{word})" for word in (r"vs", r"e\.g", r"i\.e", "al", "Fig", "Eq", "Sec", "cf", "No"))
_SENTENCE_END = re.compile(rf"{_ABBREVIATIONS}(?<!approx)[.!?]['\")”]*\s+(?![a-z]{{1,4}}\b)")


@dataclass(frozen=True)
class Sentence:
    passage: Passage  # Masked, like `text`.
    start: int
    text: str
    source: str  # As the paper has it, character for character.

    def line(self, position: int = 0) -> int:
        return self.passage.lines[self.start + position]

    @property
    def in_summary(self) -> bool:
        return self.passage.kind == "title" or bool(wording.SUMMARY_SECTION.search(self.passage.section))

    @property
    def is_question(self) -> bool:
        return self.text.rstrip().endswith("?")

    @cached_property
    def cited(self) -> list[str]:
        """The keys that it cites, or that the text just before it does."""
        positions = range(max(self.start - REACH, 0), self.start + len(self.text))
        return [key for position in positions for key in self.passage.citations.get(position, ())]


def sentences_of(passage: Passage, names: NameFinder) -> Iterator[Sentence]:
    parts = {part: names.masked(getattr(passage, part)) for part in ("text", "row", "column", "caption")}
    masked, text, start = replace(passage, **parts), parts["text"], 0  # type: ignore[arg-type]
    breaks = re.finditer("\n", text) if passage.kind == "code" else _SENTENCE_END.finditer(text)
    for end in [*(match.end() for match in breaks), len(text)]:
        while start < end:
            cut = end if end - start <= MAX_SENTENCE else text.rfind(" ", start + 1, start + MAX_SENTENCE)
            cut = cut if cut > start else start + MAX_SENTENCE
            yield Sentence(masked, start, text[start:cut], passage.text[start:cut])
            start = cut


def directions_in(text: str) -> list[tuple[int, int, str]]:
    """The start, end and key in `wording.DIRECTIONS` of each word that points one way."""
    text = wording.NO_DIRECTION.sub(lambda match: "_" * len(match[0]), text)
    return sorted((*match.span(), key) for key, words in wording.DIRECTIONS.items() for match in words.finditer(text))
