"""Rows and curves, from the evaluator's report to the value that ranks a node."""

import json
import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ari.errors import BadInput
from ari.protocol import rows
from ari.protocol.reading import parse_goal
from ari.protocol.report.reader import Output, Reading, read_report
from support.goals import GOAL, write_goal
from support.grids import exported, reporting
from support.running import nodes


def table_of(document, **said):
    report = read_report(Output({"results.json": json.dumps(document).encode()}), Reading())
    return rows.tabulate(rows.columns_of(report.rows), rows.Said(**{"metrics": ["loss"], **said}))


def records(table):
    labels = [{name: levels[i] for name, levels in table.labels.items() if levels[i]} for i in range(len(table.value))]
    return sorted(zip(table.metric, (sorted(each.items()) for each in labels), table.value, strict=True))


@pytest.mark.parametrize(
    "document",
    [
        {"rows": [{"m": "a", "step": 1, "loss": 3}, {"m": "a", "step": 2.0, "loss": 2}]},
        {"rows": [{"Loss": 2, "step": 2, "m": "a"}, {"Loss": 3, "step": 1, "m": " a "}]},
        {"rows": [{"m": "a", "loss": [3, 2]}]},
        {"rows": [{"m": "a", "step": [2, 1], "loss": [2, 3]}]},
        {"rows": [{"m": "a", "step": n, "metric": "loss", "value": 4 - n} for n in (1, 2)]},
    ],
)
def test_a_curve_is_the_same_however_it_is_reported(document):
    table = table_of(document)

    assert records(table) == [("loss", [("m", "a"), ("step", "1")], 3), ("loss", [("m", "a"), ("step", "2")], 2)]
    assert rows.final_cells(table) == {"loss": {(("m", "a"), ("step", rows.LAST)): 2}}


@pytest.mark.parametrize(
    ("reported", "factors"),
    [
        ([{"m": m, "n": n, "loss": n / 7, "time": random.Random(m * n).random()} for m in "ab" for n in (1, 2)], "m n"),
        ([{"auc": n / 9 + len(m), "loss": 1, "m": m, "rate": n / 10} for m in ("a", "bb") for n in (1, 2)], "m rate"),
        ([{"d": "a", "loss": 1, "n": 178}, {"d": "a", "loss": 2, "n": 300}, {"d": "b", "loss": 3, "n": 9}], "d n"),
        ([{"rate": 0.1, "loss": 1, "acc": 0.5}, {"rate": 0.2, "loss": 2, "acc": 0.7}], "rate"),
        ([{"m": "a", "fold": n, "loss": n, "acc": n / 3} for n in (1, 2)], "m"),
        ([{"m": "a", "loss": n, "acc": n / 3} for n in (1, 2)], "m"),
        ([{"m": "a", "loss": 1, "other": "NaN"}, {"m": "b", "loss": 1, "other": 2.5}], "m"),
    ],
)
def test_a_size_is_never_taken_for_a_repeat_nor_an_outcome_for_a_factor(reported, factors):
    assert table_of({"rows": reported}).factors == tuple(factors.split())


def test_a_curve_that_ends_in_nan_has_no_score():
    (cells,) = rows.final_cells(table_of({"loss": [3, 1, math.nan]})).values()

    assert math.isnan(rows.score(cells))


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=4,
)
NAMES = st.sampled_from(["m", "loss", "step", "epoch", "metric", "value", "unit", "seed", "n", "", "^a$"])


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.dictionaries(NAMES, JSON, max_size=4), max_size=4))
def test_any_rows_are_read_whole_or_refused(reported):
    try:
        table = rows.own_names(table_of({"rows": reported}))
    except ValueError:
        return
    assert {len(column) for column in (table.metric, *table.labels.values())} == {len(table.value)}
    assert set(table.factors) <= table.labels.keys() and not {"metric", "value", "seed"} & table.labels.keys()
    assert rows.final_cells(table).keys() == set(table.metric)


CURVES = '{"rows": [{"data": d, "epoch": e, "error": k * guess / e} for d, k in %s for e in (1, 2)]}'


@pytest.mark.parametrize(("line", "score"), [("", 2.5), ("Metric: error (geomean)", 2)])
def test_a_metric_in_rows_ranks_by_its_mean_at_the_last_step(search, tmp_path, line, score):
    run = search(goal=reporting(tmp_path / "goal", CURVES % '[("x", 2), ("y", 8)]', line))

    assert run.summary().baseline == pytest.approx(score)


def test_candidates_are_ranked_over_the_baselines_cells_and_must_have_them_all(search, tmp_path):
    cells = '{1.0: [("x", 2), ("y", 8)], 0.5: [("x", 2)], 0.9: [("x", 2), ("y", 8), ("easy", 0)]}[guess]'
    run = search(0.5, 0.9, goal=reporting(tmp_path / "goal", CURVES % cells))

    _, lacking, padded = nodes(run)
    assert "The baseline has error at data y, the last epoch, and this candidate lacks it." in lacking.error
    assert padded.values["error"] == pytest.approx(0.9 * 2.5)


def test_a_bound_holds_in_every_cell(search, tmp_path):
    document = '{"error": guess, "rows": [{"d": "x", "drift": 0}, {"d": "y", "drift": 3 * (guess < 1)}]}'
    run = search(0.5, goal=reporting(tmp_path / "goal", document, "Metrics: drift (<= 2)"))

    assert "drift is 3, and must be at most 2" in nodes(run)[1].error


def test_the_set_up_names_the_step_and_the_baseline_is_not_measured_twice(search, tmp_path):
    def set_up(request):
        return (
            {"factors": ["t"], "step": "t"}
            if request.role == "plan" and "step" in request.schema["properties"]
            else None
        )

    run = search(
        goal=reporting(tmp_path / "goal", '{"rows": [{"t": t, "error": 6 / t} for t in (1, 2, 3)]}'), others=set_up
    )

    assert (run.summary().baseline, run.state.plan.step, len(run.state.measurements)) == (2, "t", 1)


def test_a_factor_that_the_rows_lack_is_refused_before_any_node(search, tmp_path):
    with pytest.raises(BadInput, match=r"`Factors:` names dataset, and the evaluator's rows have: data, epoch, error"):
        search(goal=reporting(tmp_path / "goal", CURVES % '[("x", 2)]', "Factors: dataset, epoch"))


@pytest.mark.parametrize(
    "evaluator",
    [
        'print("error: 0.25")\nfor n in range(40_000): print(f"value_{n}: {n}")',
        'import json\nprint(json.dumps({"error": 0.25} | {f"value_{n}": n for n in range(40_000)}))',
        'import json\nprint(json.dumps({"error": 0.25, "trace": list(range(40_000))}))',
    ],
)
def test_many_printed_values_are_all_kept(search, tmp_path, evaluator):
    run = search(goal=write_goal(tmp_path / "goal", evaluate_py=evaluator))

    assert run.summary().baseline == 0.25
    assert sorted(row["value"] for row in run.observations()) == sorted([0.25, *range(40_000)])


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        ("ari.protocol.rows.MAX_VALUES", "more than 1,000 values, which is the limit"),
        ("ari.measure.reporting.MAX_REPORT_BYTES", "which is the limit"),
    ],
)
def test_past_a_limit_the_error_names_it(search, tmp_path, monkeypatch, limit, words):
    monkeypatch.setattr(limit, 1000)
    evaluator = 'import json\nn = 2 if open("answer.txt").read() == "1.0" else 2000\n'
    evaluator += 'json.dump({"error": [1] * n}, open("results.json", "w"))'

    assert words in nodes(search(1.4, goal=write_goal(tmp_path / "goal", evaluate_py=evaluator)))[1].error


def test_beside_hidden_files_only_named_metrics_and_the_candidates_artifacts_come_out(search, tmp_path, model):
    goal = GOAL.replace("Exclusive: no", "Exclusive: no\nArtifacts: *.txt") + "- truth.txt (hidden)\n"
    evaluator = (
        'import json\nopen("copy.txt", "w").write("7731 ")\nprint(json.dumps({"error": [2, 1], "truth": [7731, 7731]}))'
    )
    run = search(
        1.4,
        goal=write_goal(tmp_path / "goal", goal, evaluate_py=evaluator, truth_txt="7731"),
        until="paper",
        pdf_engine="typst",
    )

    assert {row["metric"] for row in exported(run)} == {"error"}
    assert {file.name for file in (run.dir / "ear_published/artifacts").rglob("*.txt")} == {"answer.txt"}
    assert list(nodes(run)[0].measurement.withheld_artifacts) == ["copy.txt"]
    assert not any("truth =" in request.text for request in model.requests)
    assert any("are not kept: truth" in notice.text for notice in run.state.notices)


def test_the_goal_states_factors_seeds_and_artifacts(tmp_path):
    goal = parse_goal(
        "Compare.\n\n**Factors:** method, `data set`, round (Step)\nSeeds: 5 seeds\nArtifacts: out/*.npy\n",
        tmp_path / "g",
    )

    assert (goal.factors, goal.step, goal.seeds, goal.artifacts) == (
        ("method", "data set", "round"),
        "round",
        5,
        ("out/*.npy",),
    )
    assert (
        parse_goal(
            "Compare.\n\nSeed: 42\nSeeds: as many as are needed\nFactors: the usual ones that matter\n", tmp_path / "g"
        ).seeds
        is None
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("Factors: a (step), b (step)", "Keep one"),
        ("Factors: size (small)", "only mark"),
        ("Seeds: 0", "from 1 to"),
        ("Metric: a\nFactors: a", "both a metric and a factor"),
    ],
)
def test_a_slip_in_those_lines_is_named(tmp_path, line, words):
    with pytest.raises(BadInput, match=words):
        parse_goal(f"Compare.\n\n{line}\n", tmp_path / "g")
