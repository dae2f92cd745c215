"""The facts that a number with no anchor may be. They are few: among all of a run's, some would match by chance."""

from collections.abc import Iterator, Sequence

from ari.paper.evidence import Fact
from ari.paper.gate import wording
from ari.paper.gate.ledger import SHARE, Ledger
from ari.paper.gate.matching import is_reversed
from ari.paper.gate.names import names_of
from ari.paper.gate.statements import INTERVAL_PARTS, Statement
from ari.paper.gate.units import PERCENT, RATIO


def candidates(statement: Statement, ledger: Ledger, estimates: Sequence[Fact]) -> Iterator[Fact]:
    """`estimates` are the facts that the number's partner was found to state."""
    passage, number = statement.sentence.passage, statement.number
    named = names_of(ledger.names.holders_in(f"{statement.sentence.text}|{passage.row}|{passage.column}"))
    pool = ledger.about(named, ledger.place(statement.sentence))
    if statement.role in INTERVAL_PARTS:
        owners = {ledger.holders(fact) for fact in estimates}
        if not any(map(ledger.evidence.interval, estimates)):
            of_a_difference = not owners and wording.COMPARES.search(statement.before)
            estimates = [fact for fact in pool if not owners or ledger.holders(fact) in owners]
            estimates = [fact for fact in estimates if fact.kind == "difference" or not of_a_difference]
        yield from (part for estimate in estimates for part in _interval_part(statement, estimate, ledger))
        return
    is_a_change = bool(statement.direction) and statement.before.endswith("by ")
    may_be_a_bound = wording.INTERVAL.search(statement.sentence.text) or number.relation != "="
    compares = not statement.role and _compares(statement)
    is_a_share = statement.after.startswith(" of ") and not statement.direction  # "52% of the time", not "52% less".
    for fact in pool:
        if fact.kind == "bound":
            possible = bool(may_be_a_bound)
        elif fact.kind in ("value", "mean"):
            possible = not is_a_change
        elif fact.kind == "percent" and is_a_share != fact.id.startswith(SHARE) and not number.figure_of_speech:
            possible = False
        else:
            possible = compares and (fact.id in ledger.facts or _runs_as_said(statement, fact, ledger))
        if possible:
            yield fact
    if not statement.reported:
        yield from (fact for fact in ledger.setup if fact.id != "confidence_level")
    # Three digits are enough to tell which configuration is meant, where none is named.
    if abs(number.value) >= 200 * number.tolerance and not (statement.owners or statement.sentence.in_summary):
        yield from (f for f in ledger.values if not is_a_change and abs(f.value - number.value) <= 2 * number.tolerance)


def _compares(statement: Statement) -> bool:
    number, words = statement.number, statement.before + statement.after
    worded = statement.direction or wording.COMPARES.search(words) or wording.FACTOR.search(words)
    return bool(worded or statement.before.endswith("by ") or number.signed or number.unit in (PERCENT, RATIO))


def _runs_as_said(statement: Statement, comparison: Fact, ledger: Ledger) -> bool:
    """A comparison that the gate worked out is against the baseline, unless the sentence says otherwise."""
    holders, baseline = ledger.holders(comparison), ledger.evidence.baseline
    ordered = statement.second or baseline in (statement.first or ())
    return not is_reversed(statement, holders) and bool(ordered or ledger.plan.study or holders[1] == baseline)


def _interval_part(statement: Statement, estimate: Fact, ledger: Ledger) -> Iterator[Fact]:
    if (interval := ledger.evidence.interval(estimate)) is None:
        return
    low, high = interval
    if statement.role == "margin":
        half, meaning = (high.value - low.value) / 2, f"half the width of the interval of {estimate.id}"
        nobodys = {"configurations": (), "conditions": ()}
        name = f"{estimate.id}_margin"
        yield low.model_copy(update={"id": name, "value": half, "text": f"{half:.3g}", "meaning": meaning} | nobodys)
    else:
        # The interval of a fall may be given in sizes, which exchanges its ends.
        turned = high.value < 0 < statement.number.value or low.value > 0 > statement.number.value
        yield high if (statement.role == "high") != turned else low
