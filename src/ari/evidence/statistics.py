"""Means, Student intervals, and how many repeats a test needs."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

from ari.experiment.measurement import Estimate, Interval

ALPHA = 0.05
_Z_SUM = 1.96 + 1.645  # A two-sided 5% test with 95% power.


def same(values: Sequence[float]) -> bool:
    """Equal but for the last digits, which the order of a sum can change."""
    return all(math.isclose(value, values[0], rel_tol=1e-12, abs_tol=0) for value in values)


def standard_error(values: Sequence[float]) -> float:
    return stdev(values) / math.sqrt(len(values))


def interval(mean: float, error: float, n: int, alpha: float = ALPHA) -> Interval:
    from scipy.special import stdtrit  # Slow to import, and needed only once the search is over.

    half = float(stdtrit(n - 1, 1 - alpha / 2)) * error
    return mean - half, mean + half


def estimate(name: str, values: Sequence[float], alpha: float = ALPHA) -> Estimate:
    if same(values):
        return Estimate(name=name, mean=values[0], interval=None, n=len(values))
    mean = fmean(values)
    return Estimate(
        name=name, mean=mean, interval=interval(mean, standard_error(values), len(values), alpha), n=len(values)
    )


def pairs_needed(effect: float, spread: float) -> float:
    """Pairs that detect `effect` when their differences have this standard deviation."""
    return math.inf if effect <= 0 else (_Z_SUM * min(spread / effect, 1e6)) ** 2 + 2
