"""Whole numbers that count something: candidates, repeats, cases, wins, cores, or what the goal counts."""

import re

from ari.paper.evidence import Fact
from ari.paper.gate import wording
from ari.paper.gate.findings import Finding
from ari.paper.gate.ledger import Ledger, describe
from ari.paper.gate.names import squeezed
from ari.paper.gate.quotations import OWN_SOURCES, cited_sources, stands_in
from ari.paper.gate.statements import SMALL, Statement

_FACTS = {
    "candidates": r"n_(?:nodes|candidates|valid|configurations)",
    "failed": r"n_failed",
    "repeats": r"confirmed_n|\w+_n|n_\w+_repeats",
    "cores": r"cpus",
}


def counts_stated(statement: Statement, ledger: Ledger) -> list[Fact]:
    family, value = _family(statement), statement.number.value
    # Eight pairs are sixteen runs.
    of_both = family == "repeats" and not re.search(r"pair|seed|each|times", statement.following[:30])
    return [fact for fact in _counts(family, ledger) if value == fact.value or (of_both and value == 2 * fact.value)]


def is_quoted_count(statement: Statement, ledger: Ledger) -> bool:
    """What the harness did is not settled by an equal constant in the code."""
    text = statement.sentence.text
    tried = _family(statement) == "candidates" and wording.SEARCH_TRIED.search(statement.preceding)
    of_harness = wording.CONFIRMED.search(text) or (tried and not re.search(r"\b(?:each|every|per)\b", text))
    own = ["goal"] if of_harness else OWN_SOURCES
    sources = (source for source in (*own, *cited_sources(statement)) if stands_in(statement, source, ledger))
    return any(counts_the_same(statement, source, ledger) for source in sources)


def counts_the_same(statement: Statement, source: str, ledger: Ledger) -> bool:
    """Whether the source has the number beside the noun: `COST = 5` says nothing of "5 seeds"."""
    family, text = _family(statement), ledger.texts.get(source, "")
    if source.startswith("@") or family not in ("repeats", "cases", "wins"):
        return True
    match = wording.COUNTED[family].match(statement.following)
    if family == "wins":
        return match is not None and squeezed(statement.written + statement.following[: match.end()]) in ledger.goal
    if not match:
        return True  # "n = 5" and "5 times" have no noun.
    noun, value = "[ _-]?".join(squeezed(match["noun"]).removesuffix("s")), int(statement.number.value)
    number = rf"(?<![\w.])(?:{value}|{value:,}|{value:_}|{re.escape(statement.written)})(?!\w|[.,]\d)"
    # "5 random seeds"; `SEEDS = 5`; `n_seed = 5`; `for seed in range(5)`. But `seed = 5` counts nothing.
    named = rf"{noun}s|(?:n|num)_{noun}|{noun}_count|{noun} in range"
    beside = rf"{number}[ #]+(?:[a-z-]+\s){{0,3}}{noun}s|(?:{named})[^\d\n.;]{{0,24}}{number}"
    return bool(re.search(beside, text, re.IGNORECASE))


def miscount(statement: Statement, ledger: Ledger) -> Finding | None:
    """For a count that is neither recorded nor quoted: why it is wrong, if it must be."""
    family, value = _family(statement), statement.number.value
    counts = _counts(family, ledger)
    if value <= 1 or wording.HEDGE.search(wording.TOTAL.sub("", statement.preceding)):
        return None
    clause = wording.CLAUSE_BREAK.split(statement.preceding)[-1] + wording.CLAUSE_BREAK.split(statement.following)[0]
    of_all = wording.TOTAL.search(clause) and not re.search(r"\b(?:first|last|other|only|top)\b", clause)
    some_of_them = family == "candidates" and not of_all and any(value < fact.value for fact in counts)
    if family in ("cases", "wins"):
        return statement.finding("count_mismatch", "Neither the records, the goal nor the code gives this count.")
    if family and not some_of_them:
        measured = "; ".join(map(describe, counts[:3]))
        return statement.finding("count_mismatch", "The run's records give another count.", measured)
    noun = re.match(r"\W*([^\W\d]{3,})", statement.following)
    stated = noun and re.search(rf"(?<![\d,])(\d[\d,]*) {re.escape(noun[1])}\b", ledger.evidence.goal)
    if not noun or not stated or value <= SMALL or wording.HEDGE.search(statement.sentence.text):
        return None
    if value < float(stated[1].replace(",", "")) and _reads_as_a_part(statement, statement.following[noun.end() :]):
        return None
    return statement.finding("count_mismatch", "The goal gives another number.", f"{stated[0]} (the goal)")


def _reads_as_a_part(statement: Statement, after_noun: str) -> bool:
    """As in "sixteen circles touch the border", where the goal has 26. A problem's size is seldom spelled out."""
    spelled = statement.written[0].isalpha() and not wording.ALL.search(statement.preceding)
    return bool(spelled or wording.SOME.search(statement.preceding) or wording.WHICH_ONES.match(after_noun))


def _counts(family: str | None, ledger: Ledger) -> list[Fact]:
    return [fact for fact in ledger.setup if re.fullmatch(_FACTS.get(family or "", ""), fact.id)]


def _family(statement: Statement) -> str | None:
    text, after = statement.sentence.text, statement.following
    if wording.SAMPLE_SIZE.search(statement.preceding):
        return "repeats" if wording.CONFIRMED.search(text) or wording.INTERVAL.search(text) else None
    if wording.WINS.search(statement.preceding):
        return "wins"
    if after.startswith(" times") and re.search(r"measur|repeat|re-?r[au]n", text):
        return "repeats"
    return next((family for family, nouns in wording.COUNTED.items() if nouns.match(after)), None)
