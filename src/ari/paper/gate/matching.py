"""Whether a statement is true of a fact and, if not, the first thing that is wrong with it."""

import re

from ari.paper.evidence import Fact, Sense, sense_of
from ari.paper.gate import wording
from ari.paper.gate.ledger import Ledger
from ari.paper.gate.mentions import Mention
from ari.paper.gate.places import is_at
from ari.paper.gate.statements import Statement
from ari.paper.gate.units import NONE, PERCENT, POINTS, RATIO, unit_named

# From the furthest miss to the nearest.
OBJECTIONS = {
    "numeric_mismatch": "The number is not what was measured, at the precision printed.",
    "unit_mismatch": "The number has the wrong unit.",
    "metric_mismatch": "The number was measured for another quantity than the one named.",
    "configuration_mismatch": "The number belongs to another configuration than the one named.",
    "direction_mismatch": "The sign or the wording points the opposite way from the measurement.",
    "unconfirmed_as_confirmed": "A value from the search reads as the confirmed result. Say that it is the search's.",
}


def objection(statement: Statement, fact: Fact, ledger: Ledger) -> str | None:
    number = statement.number
    if not any(_agrees(number, abs(fact.value) * scale) for scale in _scales(statement, fact, ledger)):
        return "unit_mismatch" if _agrees(number, abs(fact.value)) else "numeric_mismatch"
    if statement.metrics and fact.metric and fact.metric not in statement.metrics | set(ledger.conditions):
        return "metric_mismatch"
    holders = ledger.holders(fact)
    if not (_is_theirs(statement, fact, holders, ledger) and is_at(fact, ledger.place(statement.sentence))):
        return "configuration_mismatch"
    if not _points_right(statement, fact, holders, ledger):
        return "direction_mismatch"
    return "unconfirmed_as_confirmed" if _passed_off(statement, fact, ledger) else None


def may_be_meant(statement: Statement, fact: Fact, ledger: Ledger) -> bool:
    """Whether the sentence is about this fact's quantity, whatever its digits: by its name, else by its unit."""
    if statement.metrics and not ledger.conditions:
        return fact.metric in statement.metrics
    if statement.number.unit != NONE:
        return bool(_scales(statement, fact, ledger))
    word = re.match(r"\s?([^\W\d]+)", statement.following)
    unknown_unit = word and not wording.FUNCTION_WORD.fullmatch(word[1])
    return not unknown_unit and bool(statement.owners or statement.reported or statement.role)


def _agrees(number: Mention, magnitude: float) -> bool:
    written, slack = abs(number.value), number.tolerance * (1 + 1e-9)
    if number.relation == ">":  # "More than 40" is true of 48, and says nothing useful of 480.
        return written <= magnitude <= max(written + 2 * slack, 1.25 * written)
    if number.relation == "<":
        return min(written - 2 * slack, 0.5 * written) <= magnitude <= written
    return abs(magnitude - written) <= slack and not (number.whole and written == 0 and magnitude > 0)


def _scales(statement: Statement, fact: Fact, ledger: Ledger) -> list[float]:
    """The factors that can bring the fact into the unit that is written."""
    written = statement.number.unit
    if fact.kind == "formula":  # Its unit follows from its arithmetic, of which little is known.
        fits = {PERCENT: "100" in fact.id or fact.unit == "%", POINTS: True, RATIO: "/" in fact.id, NONE: True}
        converted = "1000" in fact.id and written.dimension == unit_named(fact.unit).dimension
        return [1] if fits.get(written, converted or written in ledger.units(fact)) else []
    if fact.kind in ("percent", "ratio"):
        bare = written == NONE and fact.kind == "ratio" and wording.FACTOR.search(statement.before + statement.after)
        return [1] if bare or written == unit_named(fact.unit) else []
    if written == NONE or unit_named(fact.unit) == POINTS:
        return [1] if written in (NONE, POINTS) else []
    differs = len(ledger.holders(fact)) == 2
    if written == POINTS and not differs:
        return []
    wanted = PERCENT if written == POINTS else written
    if wanted == PERCENT and fact.metric in ledger.fractions:
        # A difference of two shares is in points; "by 5%" would be a relative change.
        return [100] if written == POINTS or not differs or statement.role else []
    return [unit.scale / wanted.scale for unit in ledger.units(fact) if unit.dimension == wanted.dimension]


def is_reversed(statement: Statement, holders: tuple[str, ...]) -> bool:
    """Whether the sentence compares the fact's second holder with its first."""
    if statement.second and holders[0] in statement.second and holders[1] not in statement.second:
        return True
    return bool(statement.first and holders[1] in statement.first and holders[0] not in statement.first)


def _is_theirs(statement: Statement, fact: Fact, holders: tuple[str, ...], ledger: Ledger) -> bool:
    if not holders:
        return True
    if len(holders) == 1:
        changed_into_baseline = (
            statement.role == "to" and not statement.owners and holders[0] == ledger.evidence.baseline
        )
        return holders[0] in statement.owners if statement.owners else not changed_into_baseline
    if any(side and side.isdisjoint(holders) for side in (statement.first, statement.second)):
        return False
    # A percentage has a base: that A is 50% below B does not put B 50% above A.
    return not (fact.kind == "percent" and is_reversed(statement, holders))


def _points_right(statement: Statement, fact: Fact, holders: tuple[str, ...], ledger: Ledger) -> bool:
    number = statement.number
    said = ledger.sense(statement.direction, fact.metric)
    if len(holders) != 2:
        moved = _movement(statement, fact, holders, ledger)
        return (number.value < 0) == (fact.value < 0 and number.value != 0) and (not said or moved in (None, said))
    flip = -1 if is_reversed(statement, holders) else 1
    sense = fact.sense and sense_of(flip * (1 if fact.sense == "higher" else -1))
    if said and sense and said != sense:
        return False
    if fact.kind in ("percent", "ratio") and fact.value > 0:
        return not number.signed or sense_of(number.value) == sense
    value = fact.value if fact.kind == "formula" else flip * fact.value
    if number.value == 0 or (number.value < 0) == (value < 0):
        return True
    # "Fell by 1.2" states the size of -1.2. An end of an interval may be turned so only if it lies on that side.
    worded = said or (statement.direction and fact.kind != "bound") or wording.MAGNITUDE.search(statement.before)
    return bool(worded) and not number.signed and (fact.kind != "bound" or said == sense_of(value))


def _movement(statement: Statement, fact: Fact, holders: tuple[str, ...], ledger: Ledger) -> Sense | None:
    """Which way a value went that is said to have gone "to" somewhere."""
    if statement.role == "to" and statement.partner:
        start, end = statement.partner.number, statement.number
        return sense_of(
            end.value * end.unit.scale - start.value * (start.unit if start.unit != NONE else end.unit).scale
        )
    if statement.before.endswith(" to ") and holders == (ledger.evidence.candidate,) and fact.kind != "bound":
        theirs = ledger.values_at(
            ledger.evidence.baseline or "", fact.metric, fact.basis, frozenset(fact.levels.items())
        )
        return sense_of(fact.value - theirs[0].value) if theirs else None
    return None


def _passed_off(statement: Statement, fact: Fact, ledger: Ledger) -> bool:
    if fact.basis != "search":
        return False
    if statement.confirmed:
        return True
    evidence = ledger.evidence
    superseded = (
        fact.metric in ledger.conditions
        if ledger.conditions
        else "confirmed_candidate" in evidence.facts
        and fact.metric == evidence.plan.metric
        and set(fact.configurations) <= {evidence.candidate, evidence.baseline}
    )
    prominent = statement.sentence.in_summary or (
        len(fact.configurations) == 2 and statement.sentence.passage.kind != "cell"
    )
    return superseded and prominent and not statement.searched
