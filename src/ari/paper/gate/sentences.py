"""Cuts a paper into what is read one at a time: sentences, headings, cells of tables and lines of listings."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ari.paper.evidence import Fact
from ari.paper.gate.anchors import Anchoring
from ari.paper.gate.numerals import Numeral
from ari.paper.gate.reader import Passage
from ari.records import sha256

MAX_SENTENCE = 1500
KEY_LENGTH = 12
# A cut in the wrong place does no harm, since each piece is read in its paragraph.
_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bal)(?<!\bvs)[.!?]['\")”]*\s+(?=[^a-z\s])|[。！？]\s*")


@dataclass(frozen=True, eq=False)
class Sentence:
    passage: Passage
    start: int
    text: str
    numerals: tuple[Numeral, ...]  # `n1`, `n2` and so on, in its reading.
    form: str  # Its text with each anchored number's fact in place of the digits, so the same when the values change.
    key: str = ""  # Of its form and of all that it is read after: its heading, and its paragraph or table so far.

    @property
    def line(self) -> int:
        return self.passage.lines[self.start]

    @property
    def lines(self) -> set[int]:
        return set(self.passage.lines[self.start : self.start + len(self.text)])


def squeezed(text: str) -> str:
    return "".join(text.split())


def key_of(*parts: str) -> str:
    return sha256("\0".join(parts).encode(errors="replace"))[:KEY_LENGTH]


def sentences_of(numerals: Mapping[Passage, Sequence[Numeral]], anchoring: Anchoring) -> Iterator[Sentence]:
    """Of each of these passages, in their order."""
    tables: dict[int, _Table] = defaultdict(_Table)
    for passage, found in numerals.items():
        own = [one for one in found if not one.in_name or one in anchoring.facts]
        parts = list(_cut(passage, own, anchoring.facts))
        before = key_of(passage.kind, passage.heading)
        if passage.cell:
            is_result = any(one in anchoring.refused or one in anchoring.results for one in own)
            before = tables[passage.cell.table].enter(passage, "".join(part.form for part in parts), is_result)
        for part in parts:
            key = key_of(before, part.form)
            before = before if passage.kind == "code" else key
            yield replace(part, key=key)


def _cut(passage: Passage, numerals: list[Numeral], facts: Mapping[Numeral, Fact]) -> Iterator[Sentence]:
    text, start, starts = passage.text, 0, [one.start for one in numerals]
    breaks = re.finditer("\n", text) if passage.kind == "code" else _END.finditer(text)
    for end in [*(found.end() for found in breaks), len(text)]:
        while start < end:
            cut = end if end - start <= MAX_SENTENCE else text.rfind(" ", start + 1, start + MAX_SENTENCE)
            cut = cut if cut > start else start + MAX_SENTENCE
            piece, first = text[start:cut].strip(), cut - len(text[start:cut].lstrip())
            own = tuple(numerals[bisect_left(starts, start) : bisect_left(starts, cut)])
            if any(map(str.isalnum, piece)) or (passage.cell and piece):
                form = with_numbers(piece, first, {one: f"⟨{facts[one].id}⟩" for one in own if one in facts})
                yield Sentence(passage, first, piece, own, " ".join(form.split()))
            start = cut


def with_numbers(text: str, offset: int, stand_ins: Mapping[Numeral, str]) -> str:
    for numeral, stand_in in reversed(list(stand_ins.items())):
        text = text[: numeral.start - offset] + stand_in + text[numeral.end - offset :]
    return text


class _Table:
    """What a cell is read after: the caption, the rows above that hold no result, and the cells to its left."""

    def __init__(self) -> None:
        self._row, self._above, self._left, self._has_results = -1, "", "", False

    def enter(self, passage: Passage, form: str, is_result: bool) -> str:
        assert passage.cell is not None
        if self._row < 0:
            self._left = key_of(passage.heading, passage.caption)
        if passage.cell.row != self._row:
            if not self._has_results or passage.cell.column:  # A row that begins with a blank continues the last.
                self._above = self._left
            self._row, self._left, self._has_results = passage.cell.row, self._above, False
        before = key_of(self._left, str(passage.cell.column))
        self._left, self._has_results = key_of(before, form), self._has_results or (is_result and self._row > 0)
        return before
