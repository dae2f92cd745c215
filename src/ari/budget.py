"""Keeps time and money back from the search, so that the experiments and the paper can be paid for."""

import math

from ari.context import RunContext
from ari.rundir.state import RunState
from ari.text import format_duration

RESERVED_COST = 0.2
NODE_TOKENS = (10_000, 2000)  # In and out: a guess at a node, until one has finished.
PAPER_TOKENS = (80_000, 12_000)
EXPERIMENT_TOKENS = (20_000, 5000)
MOST_EVIDENCE_NODES = 6
RESERVED_TIME = 0.3
RESERVED_FOR_PAPER = 0.1  # The part of the reserved time that the experiments leave alone.


def search_seconds_left(run: RunContext) -> float:
    return _seconds_left(run, RESERVED_TIME)


def measuring_seconds_left(run: RunContext) -> float:
    return _seconds_left(run, RESERVED_FOR_PAPER)


def searched_seconds(state: RunState) -> float:
    """The time that the search spent on measuring."""
    return sum(found.seconds for found in state.measurements.values() if found.purpose == "search")


def lent_nodes(state: RunState) -> int:
    """Those that sub-experiments took, or may still take."""
    ended = state.sub_experiments
    return sum(ended[index].nodes if index in ended else one.nodes for index, one in enumerate(state.decisions))


def evidence_nodes(run: RunContext) -> int:
    """The nodes that are kept for the experiments. The first budget decides, so an extension gets all that it adds."""
    first = min(run.state.started.settings.get("max_nodes", math.inf), run.settings.max_nodes)
    return min(int(first * run.settings.evidence_share), MOST_EVIDENCE_NODES)


def _seconds_left(run: RunContext, reserved: float) -> float:
    limit = run.settings.max_time
    return math.inf if limit is None else limit * (1 - reserved) - run.state.seconds_now()


def search_dollars_left(run: RunContext) -> float:
    limit = run.settings.max_cost
    prices = run.models.price("write", *PAPER_TOKENS), run.models.price("experiments", *EXPERIMENT_TOKENS)
    later = sum(filter(None, prices)) if run.settings.until == "paper" else 0.0
    return limit - min(max(limit * RESERVED_COST, later), limit / 2) - run.state.known_cost_usd


def has_money_for_experiments(run: RunContext) -> bool:
    """Whether one more request or node of theirs leaves enough for the paper."""
    limit, paper = run.settings.max_cost, run.models.price("write", *PAPER_TOKENS) or 0.0
    return not paper or run.state.known_cost_usd < limit - min(paper, limit / 3)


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
