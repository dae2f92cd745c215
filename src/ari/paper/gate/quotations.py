"""Numbers that are no results: those of the goal, the winning code, the set-up and the cited records."""

import re
from collections.abc import Iterable, Iterator

from ari.paper.gate import wording
from ari.paper.gate.findings import Finding
from ari.paper.gate.ledger import Ledger
from ari.paper.gate.names import squeezed
from ari.paper.gate.reader import Paper
from ari.paper.gate.statements import Statement
from ari.paper.gate.units import PERCENT, RATIO

OWN_SOURCES = ("goal", "code", "setup", "levels")
_SETTING = re.compile(r"(?<!\w)([^\W\d]\w{2,}+) *+= *+(-?\d++(?:\.\d++)?+(?:[eE][-+]?\d++)?+)(?![\w.])")
# One that opens its line: a patch's removed lines may not be in a bundle, and a long line may be cut short.
_LISTED_SETTING = re.compile(rf"^[+\w \t]{{0,60}}?{_SETTING.pattern}", re.MULTILINE)


def changed_settings(paper: Paper, code: str) -> Iterator[Finding]:
    """Where a listing gives a name another number than the code ever gives it."""
    settings: dict[str, dict[float, str]] = {}
    for match in _SETTING.finditer(code):
        settings.setdefault(match[1], {})[float(match[2])] = match[0]
    for listing in (passage for passage in paper.passages if passage.kind == "code"):
        for match in _LISTED_SETTING.finditer(listing.text):
            if (known := settings.get(match[1])) and float(match[2]) not in known:
                message = "The listing differs from the code that was measured."
                written, measured = match[0].strip(), " or ".join([*known.values()][:3])
                yield Finding("misquoted", listing.lines[match.start()], message, written, measured)


def cited_sources(statement: Statement) -> list[str]:
    return [f"@{key}" for key in statement.sentence.cited]


def stands_in(statement: Statement, source: str, ledger: Ledger) -> bool:
    value, known = abs(statement.number.value), ledger.quotable.get(source, set())
    if statement.number.unit != PERCENT:
        return (value, False) in known
    # The goal's "5 percent" and the code's 0.05 may both be written as 5%.
    spelled = source == "goal" and "percent" in ledger.goal and (value, False) in known
    share = source == "code" and not statement.reported and (round(value / 100, 12), False) in known
    return (value, True) in known or spelled or share


def is_quoted(statement: Statement, sources: Iterable[str], ledger: Ledger) -> bool:
    """Whether it stands in one of these sources, and is not passed off as a result of this work."""
    found = {source for source in sources if stands_in(statement, source, ledger)}
    ours = not ledger.best.isdisjoint(statement.owners or ()) or bool(wording.WE_ACHIEVE.search(statement.before))
    if found & set(cited_sources(statement)) and not ours:
        return True
    if not (statement.reported or statement.number.unit == RATIO) or statement.sentence.passage.kind == "code":
        return not found.isdisjoint(OWN_SOURCES)
    source, end = statement.sentence.source, statement.number.end
    leading_words = squeezed(source[source.rfind(" ", 0, max(statement.number.start - 20, 0)) + 1 : end])
    in_the_goals_words = (
        "goal" in found and leading_words in ledger.goal and (not ours or squeezed(source) in ledger.goal)
    )
    clause = wording.CLAUSE_BREAK.split(statement.before)[-1]
    defines = statement.number.relation != "=" and not statement.owners and wording.DEFINES.search(clause)
    stipulated = defines or wording.STIPULATED.search(statement.before + statement.after[:30])
    return bool(in_the_goals_words or (stipulated and found & {"goal", "code"}))
