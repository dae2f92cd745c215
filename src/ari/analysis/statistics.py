"""Means, Student intervals, and how many repeats a test needs. SciPy is loaded only once the search is over."""

import math
import warnings
from collections.abc import Sequence
from statistics import fmean, stdev

from ari.protocol.measurement import Estimate, Interval

ALPHA = 0.05
SAME = 1e-12  # The order of a sum can change a value by this share of it.
PLAIN_SKEW = 3  # Standard errors of the skewness of a normal sample.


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


def interval_of(values: Sequence[float], alpha: float = ALPHA) -> Interval:
    """Student's interval for their mean, stretched on the side of a long tail.

    A sample that is plainly skewed has seen too little of its tail, as with one failure in sixty. The stretch is
    Hall's transformation (J. R. Statist. Soc. B 54, 1992).
    """
    n, mean, error = len(values), fmean(values), standard_error(values)
    low, high = interval(mean, error, n, alpha)
    skew = fmean(((value - mean) / (error * math.sqrt(n))) ** 3 for value in values) if error else 0.0
    if abs(skew) <= PLAIN_SKEW * math.sqrt(6 / n):
        return low, high
    slope, reach = abs(skew) / math.sqrt(n), critical(n - 1, alpha)
    stretched = error * 3 / slope * (1 - math.cbrt(1 - slope * (reach + slope / 6)))
    return (low, max(high, mean + stretched)) if skew > 0 else (min(low, mean - stretched), high)


def estimate(name: str, values: Sequence[float], alpha: float = ALPHA) -> Estimate:
    if same(values):
        return Estimate(name=name, mean=values[0], interval=None, n=len(values))
    return Estimate(name=name, mean=fmean(values), interval=interval_of(values, alpha), n=len(values))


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


def pairs_needed(effect: float, spread: float, alpha: float = ALPHA, power: float = 0.95) -> float:
    """Pairs that detect `effect` when their differences have this standard deviation."""
    from scipy.special import ndtri

    reach = float(ndtri(1 - alpha / 2) + ndtri(power))
    return math.inf if effect <= 0 else (reach * min(spread / effect, 1e6)) ** 2 + 2


def unseen_rate(trials: int) -> float:
    """The highest rate of failure that so many trials without one leave open, at 95%."""
    return float(1 - ALPHA ** (1 / trials))


def trials_to_see(rate: float, alpha: float) -> int:
    """After so many, a failure at this rate has stayed unseen with a chance of `alpha` at most."""
    return math.ceil(math.log(alpha) / math.log(1 - rate))
