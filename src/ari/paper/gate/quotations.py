"""Numbers that are no results: those of the goal, the winning code, the set-up and the cited records."""

from collections.abc import Iterable

from ari.paper.gate import wording
from ari.paper.gate.ledger import Ledger
from ari.paper.gate.names import squeezed
from ari.paper.gate.statements import Statement
from ari.paper.gate.units import PERCENT, RATIO

OWN_SOURCES = ("goal", "code", "setup")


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
    stipulated = wording.STIPULATED.search(statement.before + statement.after[:30]) and found & {"goal", "code"}
    return bool(in_the_goals_words or stipulated)
