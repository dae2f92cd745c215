"""Shares the measuring time out among the experiments, in their order of importance."""

from collections.abc import Sequence

from ari.budget import measuring_seconds_left, searched_seconds
from ari.context import RunContext
from ari.experiments.comparison import FEWEST_PAIRS, USUAL_PAIRS
from ari.experiments.sampling import OVERHEAD_SECONDS
from ari.protocol.experiments import Experiment

LEAST_SECONDS = 600.0


def allowance_of(run: RunContext, *, asked: bool) -> float:
    """In seconds of measuring. Only --max-time limits what the user asked for."""
    usual = max(searched_seconds(run.state), LEAST_SECONDS)
    stated = usual if run.settings.experiment_time is None else run.settings.experiment_time
    return min(measuring_seconds_left(run), 1e12 if asked else stated)


def limits_of(run: RunContext) -> str:
    """What did not fit gets another try when these change."""
    return f"{run.settings.experiment_time} {run.settings.max_time}"


def fewest_seeds(run: RunContext) -> int:
    return run.state.goal.seeds or FEWEST_PAIRS


def seeds_for(run: RunContext, experiments: Sequence[Experiment], allowance: float) -> dict[str, int]:
    """First the fewest seeds for as many as fit, then the usual number for as many of those. 0: it does not fit."""
    seeds = dict.fromkeys((one.name for one in experiments), 0)
    usual = run.state.goal.seeds or min(USUAL_PAIRS, run.settings.max_pairs)
    for earlier, wanted in ((0, fewest_seeds(run)), (fewest_seeds(run), usual)):
        for name in [name for name, count in seeds.items() if count == earlier]:
            if _seconds(experiments, seeds | {name: wanted}) <= allowance:
                seeds[name] = wanted
    return seeds


def _seconds(experiments: Sequence[Experiment], seeds: dict[str, int]) -> float:
    """An arm that two experiments share is measured once, unless it is timed."""
    costs: dict[tuple[str, str], float] = {}
    for one in experiments:
        for arm in one.arms:
            key = one.question_of(arm), one.name if one.protocol.exclusive else ""
            costs[key] = max(costs.get(key, 0.0), seeds[one.name] * (arm.seconds + OVERHEAD_SECONDS))
    return sum(costs.values())
