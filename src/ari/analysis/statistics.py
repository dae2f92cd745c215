"""Means, Student intervals, and how many repeats a test needs. SciPy is loaded only once the search is over."""

import math
import warnings
from collections.abc import Sequence
from statistics import fmean, stdev

from ari.protocol.measurement import Estimate, Interval

ALPHA = 0.05
SAME = 1e-12  # The order of a sum can change a value by this share of it.


def same(values: Sequence[float]) -> bool:
    return all(math.isclose(value, values[0], rel_tol=SAME, abs_tol=0) for value in values)


def standard_error(values: Sequence[float]) -> float:
    return stdev(values) / math.sqrt(len(values))


def critical(freedom: float, alpha: float = ALPHA) -> float:
    """The value of Student's t whose two-sided tail is `alpha`."""
    from scipy.special import stdtrit

    return -float(stdtrit(freedom, alpha / 2))


def interval(mean: float, error: float, n: int, alpha: float = ALPHA) -> Interval:
    half = critical(n - 1, alpha) * error
    return mean - half, mean + half


def estimate(name: str, values: Sequence[float], alpha: float = ALPHA) -> Estimate:
    if same(values):
        return Estimate(name=name, mean=values[0], interval=None, n=len(values))
    mean = fmean(values)
    return Estimate(
        name=name, mean=mean, interval=interval(mean, standard_error(values), len(values), alpha), n=len(values)
    )


def differences(ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    return [0.0 if same(pair) else pair[0] - pair[1] for pair in zip(ours, theirs, strict=True)]


def welch_interval(ours: Sequence[float], theirs: Sequence[float], alpha: float) -> Interval | None:
    """For the difference of the means of two samples that are not paired."""
    from scipy.stats import ttest_ind

    if min(len(ours), len(theirs)) < 2 or (same(ours) and same(theirs)):
        return None
    with warnings.catch_warnings(action="ignore"):  # Of lost precision, where one side is constant.
        low, high = ttest_ind(ours, theirs, equal_var=False).confidence_interval(1 - alpha)
    return float(low), float(high)


def pairs_needed(effect: float, spread: float, power: float = 0.95) -> float:
    """Pairs that detect `effect` when their differences have this standard deviation."""
    from scipy.special import ndtri

    reach = float(ndtri(1 - ALPHA / 2) + ndtri(power))
    return math.inf if effect <= 0 else (reach * min(spread / effect, 1e6)) ** 2 + 2
