"""Sentences about a made-up table, some of them false. A model's readings count only if it reads these rightly."""

from collections.abc import Mapping
from functools import cache

from ari.paper.gate.estimates import Row, Table
from ari.paper.gate.judging import judge
from ari.paper.gate.numerals import numerals
from ari.paper.gate.reader import Passage
from ari.paper.gate.sentences import Sentence
from ari.paper.gate.vocabulary import Knowledge
from ari.protocol.expressions import Steps

PILOT = "pilot_study"
_DELAYS = {("alder", "north"): 12.0, ("alder", "south"): 30.0, ("birch", "north"): 15.5, ("birch", "south"): 20.0}
# One paragraph. Each sentence is given with whether it is true.
_PLANTED = {
    "At the northern site birch had a delay of 12.0 ms, against 15.5 ms for alder.": False,
    "In the south, the latter had the longer delay of the two.": True,
    "It also responds faster than cedar.": False,
    "Im Süden lag die Verzögerung von birch bei 0,020 s.": True,
    "Birch had the shorter delay at both sites.": False,
}


@cache
def planted() -> tuple[Table, list[Sentence]]:
    table, passage = Table(PILOT, "An unrelated pilot study."), Passage("prose", "", heading="An unrelated pilot study")
    for (arm, site), value in _DELAYS.items():
        table.add(Row((arm,), "delay", {"site": site}, value), "ms")
    return table, [Sentence(passage, 0, text, tuple(numerals(text)), text, text) for text in _PLANTED]


def misread(readings: Mapping[str, str]) -> list[str]:
    """The planted sentences that these readings of them get wrong."""
    table, sentences = planted()
    known, wrong = Knowledge({PILOT: table}, {}, {}, {}), []
    for sentence in sentences:
        status = judge(readings.get(sentence.key, ""), sentence, {}, known, Steps(1_000_000)).status
        if status not in (("true",) if _PLANTED[sentence.text] else ("false", "unsupported")):
            wrong.append(sentence.text)
    return wrong
