"""Means, Student intervals, and how many repeats a test needs."""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist, fmean, stdev
from typing import Any

from ari.experiment.measurement import Estimate, Interval

ALPHA = 0.05
_Z_SUM = 1.96 + 1.645  # A two-sided 5% test with 95% power.
_UNDERFLOW = 1500  # A tail is below e ** (-x / 2), and a float ends at e ** -745.


def same(values: Sequence[float]) -> bool:
    """Equal but for the last digits, which the order of a sum can change."""
    return all(math.isclose(value, values[0], rel_tol=1e-12, abs_tol=0) for value in values)


def standard_error(values: Sequence[float]) -> float:
    return stdev(values) / math.sqrt(len(values))


def interval(mean: float, error: float, n: int, alpha: float = ALPHA) -> Interval:
    half = t_critical(alpha, n - 1) * error
    return mean - half, mean + half


def t_p_value(t: float, freedom: float) -> float:
    """The two-sided tail of Student's distribution."""
    if freedom * math.log1p(t * t / freedom) > _UNDERFLOW:  # mpmath would take long to find that it is 0.
        return 0.0
    return float(_t_tail(_precise(), t, freedom))


@lru_cache(maxsize=1024)
def t_critical(alpha: float, freedom: int) -> float:
    """The t whose two-sided tail is `alpha`. In logarithms the tail is nearly straight, and the root is found fast."""
    mp = _precise()
    start = math.log(-NormalDist().inv_cdf(alpha / 2))
    root = mp.findroot(lambda log_t: mp.log(_t_tail(mp, mp.exp(log_t), freedom) / alpha), (start, start + 0.01))
    return float(mp.exp(root))


def _t_tail(mp: Any, t: float, freedom: float) -> Any:
    return mp.betainc(freedom / 2, 0.5, 0, freedom / (freedom + mp.mpf(t) ** 2), regularized=True)


def _precise() -> Any:
    """A context for one calculation: mpmath changes its precision as it works, so threads cannot share one."""
    import mpmath  # Needed only once the search is over.

    context = mpmath.MPContext()
    context.dps = 30
    return context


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
