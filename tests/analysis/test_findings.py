"""Estimates and contrasts, held against SciPy's own tests and against known truths."""

import itertools
import math
import random

import polars as pl
import pytest
from scipy import stats

from ari.analysis.findings import MOST_CELLS, MOST_POINTS, analyse
from ari.analysis.observations import SERIES, Observations
from ari.paper.cell_facts import condition_ids
from ari.paper.tables import contrast_tables
from ari.protocol.rows import LAST


def found(records, factors, *, step=None, paired=True):
    frame = pl.DataFrame(records, [*factors, "seed", "value"], orient="row", strict=False)
    frame = frame.with_columns(pl.col(*factors, "seed").cast(pl.String), metric=pl.lit("loss"), unit=pl.lit(""))
    frame = frame.with_columns(pl.col(pl.String).cast(pl.Categorical), pl.col("value").cast(pl.Float64))
    frame = frame.with_columns(pl.lit(0).alias(SERIES))
    return analyse(Observations(frame, tuple(factors), step, paired), ["loss"], factors[0], [("b", "a")])


def test_contrasts_are_paired_within_each_cell_and_share_the_error_rate():
    chance = random.Random(1)
    values = {(m, d): [chance.gauss(seed, 1) for seed in range(6)] for m in "ab" for d in "xyz"}
    records = [(*cell, seed, value) for cell, column in values.items() for seed, value in enumerate(column)]
    chance.shuffle(records)

    result = found(records, ["m", "d"])

    for row in result.conditions:
        column = values[row.cell.levels["m"], row.cell.levels["d"]]
        assert row.interval == pytest.approx(tuple(stats.ttest_1samp(column, 0).confidence_interval()))
    assert sorted((row.first, row.second) for row in result.contrasts) == [(f"b, {d}", f"a, {d}") for d in "xyz"]
    for row in result.contrasts:
        test = stats.ttest_rel(*(values[m, row.cells[0].levels["d"]] for m in "ba"))
        assert row.interval == pytest.approx(tuple(test.confidence_interval(1 - 0.05 / 3)))


def test_with_no_true_difference_a_family_seldom_shows_any():
    chance = random.Random(2)

    def shows_one():
        records = [(*cell, chance.gauss(0, 1)) for cell in itertools.product("ab", "stuvwxyz", range(5))]
        return any(row.interval[0] * row.interval[1] > 0 for row in found(records, ["m", "d"]).contrasts)

    assert sum(shows_one() for _ in range(200)) <= 16  # 5% and two deviations; one by one it would be 67.


def test_a_cell_that_one_side_lacks_is_contrasted_with_nothing():
    records = [
        (m, d, seed, seed + len(d))
        for m, d in (("a", "wine"), ("b", "digits"), ("a", "iris"), ("b", "iris"))
        for seed in (1, 2)
    ]

    assert [(row.first, row.second) for row in found(records, ["m", "d"]).contrasts] == [("b, iris", "a, iris")]


def test_unlike_seeds_get_welchs_interval():
    a, b = [1.0, 2.5, 2.0], [4.0, 7.0, 5.5, 9.0]

    (row,) = found([(m, f"{m}{n}", v) for m, vs in (("a", a), ("b", b)) for n, v in enumerate(vs)], ["m"]).contrasts

    assert not row.paired and row.interval == pytest.approx(
        tuple(stats.ttest_ind(b, a, equal_var=False).confidence_interval())
    )


def test_rows_of_one_seed_are_one_repeat():
    (row,) = found([("a", seed, value) for seed in (1, 2) for value in (seed, seed + 2) * 50], ["m"]).conditions

    assert (row.mean, row.n) == (2.5, 2)


def test_each_run_is_taken_at_its_own_last_step_and_a_curve_ends_where_the_first_run_does():
    records = [("a", epoch, seed, 1 / epoch) for seed, last in ((1, 2), (2, 10)) for epoch in range(1, last + 1)]

    means = {row.cell.levels["epoch"]: row.mean for row in found(records, ["m", "epoch"], step="epoch").conditions}

    assert means == pytest.approx({LAST: 0.3, "1": 1, "2": 0.5})


def test_a_diverged_run_is_not_averaged_away():
    result = found([("a", 1, 1), ("a", 2, 2), ("b", 1, 0), ("b", 2, math.nan)], ["m"])

    assert ([row.name for row in result.conditions], result.contrasts, result.design.incomplete) == (["a"], (), 1)


def test_too_many_cells_are_averaged_over_what_both_sides_have():
    items = [(m, f"item {n}", seed, n + (m == "b")) for m in "ab" for n in range(MOST_CELLS) for seed in (1, 2)]

    result = found([*items, ("b", "easy", 1, -1e6), ("b", "easy", 2, -1e6)], ["m", "item"])

    assert result.design.averaged == {"loss": ("item",)} and [row.difference for row in result.contrasts] == [1]


def test_a_long_curve_is_thinned_keeps_its_ends_and_says_so():
    result = found([("a", n, 1, n) for n in range(1, 5001)], ["m", "step"], step="step")

    steps = [row.cell.levels["step"] for row in result.conditions]
    assert {"1", "5000", LAST} <= set(steps) and len(steps) <= MOST_POINTS + 2
    assert result.design.unlisted == 5000 - (len(steps) - 1)


def test_a_curves_end_is_told_from_a_plain_value_only_where_both_exist():
    curves = [(m, d, epoch, seed, epoch) for m in "ab" for d in "xy" for epoch in (1, 2) for seed in (1, 2)]
    plain = [(m, "x", None, seed, 7) for m in "ab" for seed in (1, 2)]
    result = found(curves + plain, ["m", "d", "epoch"], step="epoch")

    assert [one.first for one in result.contrasts] == ["b, x, last epoch", "b, y", "b, x"]
    means = {name: row.mean for name, row in zip(condition_ids(result), result.conditions, strict=True)}
    assert [means[f"mean_loss_b_{rest}"] for rest in ("x", "x_last_epoch", "y")] == [7, 2, 2]
    assert [(table.at_last, table.ids) for table in contrast_tables(result)] == [
        (False, ["contrast3"]),
        (True, ["contrast1", "contrast2"]),
    ]
