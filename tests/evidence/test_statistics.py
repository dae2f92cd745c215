"""ARI's statistics agree with SciPy, which is not installed with it."""

import numpy as np
import pytest
from scipy import stats

from ari.errors import ToolError
from ari.evidence.statistics import interval, t_critical, t_p_value
from ari.skills.analysis import MAX_POINTS, compare

REFERENCE = {
    "ttest": lambda a, b: stats.ttest_ind(a, b, equal_var=False),
    "mannwhitney": stats.mannwhitneyu,
    "wilcoxon": stats.wilcoxon,
}
# On both sides of each size at which a test stops being exact.
SIZES = [2, 3, 5, 8, 9, 13, 14, 50, 51, 400]


def close(value):
    return pytest.approx(value, rel=1e-9, abs=1e-300)


def assert_agrees(a, b, test):
    ours, theirs = compare(a.tolist(), b.tolist(), test), REFERENCE[test](a, b)
    assert ours["statistic"] == pytest.approx(theirs.statistic, rel=1e-9, abs=1e-12)
    assert ours["p_value"] == close(theirs.pvalue)


@pytest.mark.parametrize("alpha", [0.5, 0.05, 0.05 / 12, 1e-6])
def test_critical_values_from_1_to_10000_degrees_of_freedom(alpha):
    for freedom in (1, 2, 3, 4, 7, 29, 100, 341, 1000, 10_000):
        assert t_critical(alpha, freedom) == pytest.approx(stats.t.isf(alpha / 2, freedom), rel=1e-11)


def test_an_interval_is_students():
    assert interval(3.0, 0.5, 6) == close(stats.t.interval(0.95, 5, loc=3.0, scale=0.5))


@pytest.mark.parametrize("freedom", [1, 1.5, 7.3, 200, 10_000, 199_998])
def test_tails_down_to_the_smallest_float(freedom):
    for t in (0, 1e-9, -0.3, 2, 9, 30, 300, 1e9, np.inf):
        assert t_p_value(t, freedom) == close(2 * stats.t.sf(abs(t), freedom))


@pytest.mark.parametrize("test", REFERENCE)
@pytest.mark.parametrize("values", ["distinct", "tied", "one equal pair"])
@pytest.mark.filterwarnings("ignore:Precision loss")
def test_seeded_samples(test, values):
    random = np.random.default_rng(7)
    for size in SIZES:
        for shift in (0, 1):
            a = random.normal(shift, 1, size)
            b = random.normal(0, 3, size if test == "wilcoxon" else random.choice(SIZES))
            if values == "tied":
                a, b = a.round(), b.round()
            elif values == "one equal pair":
                b[0] = a[0]
            assert_agrees(a, b, test)


@pytest.mark.parametrize("test", REFERENCE)
def test_the_largest_samples(test):
    assert_agrees(*np.random.default_rng(7).normal(0, 1, (2, MAX_POINTS)).round(2), test)


def test_a_tiny_sample_against_a_large_one_is_still_exact():
    random = np.random.default_rng(7)
    assert_agrees(random.normal(1, 1, 8), random.normal(0, 1, 1000), "mannwhitney")


def test_values_at_the_end_of_the_floats_are_refused():
    with pytest.raises(ToolError, match="scale them"):
        compare([1.7e308, 1.6e308], [0, 1], "ttest")
