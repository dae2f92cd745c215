"""The referee in simulated searches. benchmarks/error_rates.py runs the same cases 400 times each."""

import pytest
from scipy.stats import binomtest

from ari.analysis import statistics
from ari.protocol.goal import Margin
from support.simulation import World
from support.worlds import EXTENDED, GAIN, NO_GAIN, gaussian, noisy, share_improved

RUNS = 40


@pytest.mark.parametrize("case", NO_GAIN | EXTENDED)
async def test_false_gains_are_not_significantly_above_five_percent(case):
    assert binomtest(round(RUNS * await share_improved(case, RUNS)), RUNS, 0.05, "greater").pvalue > 0.05


@pytest.mark.parametrize("case", GAIN)
async def test_a_gain_of_two_deviations_is_found(case):
    assert await share_improved(case, RUNS) >= 0.9


async def test_a_cheap_gain_takes_enough_pairs_to_see_one_failure_in_twenty_whatever_seeds_says():
    result = await noisy(gaussian, lambda node: 5 * node, goal={"seeds": 5})(0).search(2).verdict()

    assert (result.verdict, result.n, result.confidence, result.tests) == ("improved", 72, 0.95, 1)
    assert 0.04 < result.unseen_rate < 0.05


async def test_an_extension_tests_only_a_new_leader_and_more_strictly():
    world = World(lambda node, luck: [0, 1, 0.5, 2][node] if luck.split == "search" else luck.own.gauss(0, 1), 1)
    first, measured = await world.search(2).verdict(), world.time

    assert await world.search(1).verdict() == first and world.time == measured + 1
    second = await world.search(1).verdict()
    assert (first.node, second.node, second.tests, second.confidence) == ("n1", "n3", 2, pytest.approx(1 - 0.1 / 6))
    assert not set(first.baseline_measurements) & set(second.baseline_measurements)


@pytest.mark.parametrize(("truth", "winner"), [(0, "n1"), (3, "n1"), (9, "n2")])
async def test_a_confirmed_gain_stands_until_a_larger_one_is_confirmed(truth, winner):
    world = World(lambda n, luck: [0, 5, 10 if luck.split == "search" else truth][n] + luck.own.gauss(0, 0.1), 0)
    await world.search(2).verdict()
    result = await world.search(1).verdict()

    assert (result.verdict, result.node, result.tests) == ("improved", winner, 2)


async def test_the_runner_up_is_tested_when_the_leaders_steady_score_proves_false():
    world = World(lambda node, luck: [83, -1000 if luck.time == 30 else 90, 85][node], 0)
    result = await world.search(3).verdict()

    assert (result.verdict, result.basis, result.node, result.tests) == ("improved", "exact", "n2", 2)


async def test_seeds_on_which_the_baseline_fails_are_left_out():
    def score(node, luck):
        return None if luck.split == "confirm" and luck.shared.random() < 0.05 else 5 * node + luck.own.gauss(0, 1)

    result = await World(score, 0).search(2).verdict()
    assert result.verdict == "improved" and 60 < result.n < 72


@pytest.mark.parametrize(
    ("scores", "margin", "verdict", "node"),
    [
        ((1.1e-16, 2.2e-16), None, "no_detectable_gain", "n1"),
        ((1e6, 1e6 + 1e-4), None, "no_detectable_gain", "n1"),
        ((1, 2, 2 + 1e-13), None, "improved", "n1"),
        ((1, 1 + 1e-8), None, "improved", "n1"),
        ((10, 10.4), Margin(amount=0.5), "no_detectable_gain", "n1"),
        ((10, 10.4, 10.8), Margin(amount=0.5), "improved", "n2"),
        ((10, 10.1), Margin(amount=0.02, relative=True), "no_detectable_gain", "n1"),
    ],
)
async def test_a_difference_below_the_margin_is_a_tie(scores, margin, verdict, node):
    world = World(lambda number, _: scores[number], 0, margin=margin)
    result = await world.search(len(scores)).verdict()

    assert (result.verdict, result.node) == (verdict, node)
    assert world.state.tree.best.id == (node if verdict == "improved" else "n0")


@pytest.mark.parametrize(
    ("timing", "verdict", "tests"),
    [
        # Another job takes most of the machine for a while, during one test or during both.
        (lambda node, time: (100 - 80 * (60 < time < 110), 0.9 * (60 < time < 110)), "no_detectable_gain", 2),
        (lambda node, time: (100 - 80 * (time // 40 % 3 == 1), 0.9 * (time // 40 % 3 == 1)), "unconfirmed", 2),
        # It runs whenever the baseline does.
        (lambda node, time: (100 if node else 70, 0 if node else 0.5), "unconfirmed", 2),
        # A steady load, and a gain that holds throughout a change of load, spoil nothing.
        (lambda node, time: (100 + 20 * node, 0.9), "improved", 1),
        (lambda node, time: ((100 + 100 * node) * (0.5 if time > 70 else 1), 0.9 * (time > 70)), "improved", 1),
    ],
)
async def test_timings_that_load_spoils_are_repeated_and_then_left_unconfirmed(timing, verdict, tests):
    def score(node, luck):
        speed, load = timing(node, luck.time)
        return speed + luck.own.gauss(0, 1 + 40 * load * (verdict != "improved") * (speed < 50)), load

    result = await World(score, 0, exclusive=True).search(2).verdict()
    assert (result.verdict, result.tests, result.spoiled) == (verdict, tests, verdict == "unconfirmed")


def test_an_interval_is_students_unless_the_sample_has_a_long_tail():
    even, with_a_failure = [n % 7 - 1.0 for n in range(70)], [3.0] * 71 + [-57.0]

    def students(values):
        return statistics.interval(sum(values) / len(values), statistics.standard_error(values), len(values))

    assert statistics.interval_of(even) == pytest.approx(students(even))
    assert statistics.interval_of(with_a_failure)[0] < 0 < students(with_a_failure)[0]
