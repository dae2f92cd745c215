"""Two-sided tests of two samples. Each gives its statistic and p-value, and is exact where SciPy's default is."""

import math
from itertools import accumulate
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from ari.evidence.statistics import standard_error, t_p_value

Sample = NDArray[np.float64]

_MOST_EXACT_VALUES = 8  # In the smaller sample.
_MOST_EXACT_PAIRS, _MOST_EXACT_TIED_PAIRS = 50, 13


def welch(a: Sample, b: Sample) -> tuple[float, float]:
    error_a, error_b = standard_error(a.tolist()), standard_error(b.tolist())
    error = math.hypot(error_a, error_b)
    t = (fmean(a) - fmean(b)) / error
    freedom = 1 / ((error_a / error) ** 4 / (len(a) - 1) + (error_b / error) ** 4 / (len(b) - 1))
    return t, t_p_value(t, freedom)


def mann_whitney(a: Sample, b: Sample) -> tuple[float, float]:
    ranks, ties = _ranked(np.concatenate([a, b]))
    pairs, n = len(a) * len(b), len(ranks)
    u = float(ranks[: len(a)].sum()) - len(a) * (len(a) + 1) / 2
    few, many = sorted((len(a), len(b)))
    if few <= _MOST_EXACT_VALUES and not ties:
        return u, min(2 * _orders_up_to(int(min(u, pairs - u)), few, many) / math.comb(n, few), 1.0)
    variance = pairs / 12 * (n + 1 - ties / (n * (n - 1)))
    return u, _normal_p_value(abs(u - pairs / 2) - 0.5, variance)


def wilcoxon(a: Sample, b: Sample) -> tuple[float, float]:
    """Pairs that do not differ are left out."""
    differences = (a - b)[a != b]
    ranks, ties = _ranked(np.abs(differences))
    n = len(ranks)
    w = float(min(ranks[differences > 0].sum(), ranks[differences < 0].sum()))
    if len(a) <= (_MOST_EXACT_TIED_PAIRS if ties or n < len(a) else _MOST_EXACT_PAIRS):
        return w, min(2 * _signs_up_to(w, ranks) / (1 << n), 1.0)
    variance = (n * (n + 1) * (2 * n + 1) - ties / 2) / 24
    return w, _normal_p_value(n * (n + 1) / 4 - w, variance)


TESTS = {"ttest": welch, "mannwhitney": mann_whitney, "wilcoxon": wilcoxon}


def _ranked(values: Sample) -> tuple[Sample, int]:
    """Ranks, in which equal values share their mean; and the sum of t³ − t over the groups of t equal values."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - (sizes - 1) / 2)[group], int((sizes**3 - sizes).sum())


def _orders_up_to(u: int, few: int, many: int) -> int:
    """How many orders of two samples have a U of at most `u`: the first coefficients of a Gaussian binomial."""
    counts = [1] + [0] * u
    for i in range(1, few + 1):  # Multiply by (1 − q^(many + i)) / (1 − q^i).
        counts[many + i :] = [high - low for high, low in zip(counts[many + i :], counts, strict=False)]
        for start in range(i):
            counts[start::i] = accumulate(counts[start::i])
    return sum(counts)


def _signs_up_to(w: float, ranks: Sample) -> int:
    """How many choices of signs give the positive ranks a sum of at most `w`. Doubling makes shared ranks whole."""
    counts = [1] + [0] * int(2 * w)
    for rank in map(int, 2 * ranks):
        counts[rank:] = [without + with_it for without, with_it in zip(counts[rank:], counts, strict=False)]
    return sum(counts)


def _normal_p_value(distance: float, variance: float) -> float:
    return min(math.erfc(distance / math.sqrt(2 * variance)), 1.0)
