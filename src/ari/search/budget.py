"""Keeps time and money back from the search, so that the confirmation and the paper can be paid for."""

import math

from ari.context import RunContext
from ari.text import format_duration

RESERVED_COST = 0.2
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
    return run.settings.max_cost * (1 - RESERVED_COST) - run.state.known_cost_usd


def exhausted(run: RunContext, in_flight: int) -> str | None:
    """Why no further node can be afforded, counting those in flight at the average cost so far."""
    if search_seconds_left(run) <= 0:
        limit = format_duration(run.settings.max_time or 0)
        return (
            f"The search used its share of --max-time ({limit}). Go on with `ari resume --max-time` and a longer time."
        )
    finished = sum(node.finished for node in run.state.tree) - 1
    each = run.state.known_cost_usd / finished if finished > 0 else 0.0
    if run.state.known_cost_usd and search_dollars_left(run) < each * (in_flight + 1):
        limit = f"${run.settings.max_cost:g}"
        return (
            f"The search used its share of --max-cost ({limit}). Go on with `ari resume --max-cost` and a larger sum."
        )
    return None
