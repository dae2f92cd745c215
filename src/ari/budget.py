"""Keeps time and money back from the search, so that the confirmation and the paper can be paid for."""

import math

from ari.context import RunContext
from ari.text import format_duration

RESERVED_COST = 0.2
NODE_TOKENS = (10_000, 2000)  # In and out: a guess at a node, until one has finished.
PAPER_TOKENS = (80_000, 12_000)
RESERVED_TIME = 0.3
RESERVED_FOR_PAPER = 0.1  # The part of the reserved time that the confirmation leaves alone.


def search_seconds_left(run: RunContext) -> float:
    return _seconds_left(run, RESERVED_TIME)


def confirmation_seconds_left(run: RunContext) -> float:
    return _seconds_left(run, RESERVED_FOR_PAPER)


def _seconds_left(run: RunContext, reserved: float) -> float:
    limit = run.settings.max_time
    return math.inf if limit is None else limit * (1 - reserved) - run.state.seconds_now()


def search_dollars_left(run: RunContext) -> float:
    limit = run.settings.max_cost
    paper = run.models.price("write", *PAPER_TOKENS) or 0.0 if run.settings.until == "paper" else 0.0
    return limit - min(max(limit * RESERVED_COST, paper), limit / 2) - run.state.known_cost_usd


def exhausted(run: RunContext, in_flight: int) -> str | None:
    """Why no further node can be afforded, counting those in flight at the average cost so far."""
    if search_seconds_left(run) <= 0:
        limit = format_duration(run.settings.max_time or 0)
        return (
            f"The search used its share of --max-time ({limit}). Go on with `ari resume --max-time` and a longer time."
        )
    finished = run.state.finished_nodes - 1
    each = run.state.known_cost_usd / finished if finished > 0 else run.models.price("node", *NODE_TOKENS) or 0.0
    # With nothing known, one node is always tried: the model layer holds the cap itself.
    if (in_flight or finished > 0) and each and search_dollars_left(run) < each * (in_flight + 1):
        limit = f"${run.settings.max_cost:g}"
        return (
            f"The search used its share of --max-cost ({limit}). Go on with `ari resume --max-cost` and a larger sum."
        )
    return None
