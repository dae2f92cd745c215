import contextlib
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ari.measure.metrics import read_metrics, under_names
from ari.measure.validity import fault_in
from ari.protocol.expressions import evaluate
from ari.protocol.goal import Metric
from ari.protocol.plan import Plan


@pytest.mark.parametrize(
    "stdout",
    [
        '{"loss": 0.25}',
        'loss: 9\n{"measurements": {"loss": 0.25}}\n\n',
        "loss: 0.25",
        "loss=2.5e-1\r\ndone\r\n",
        "loss: 9\nloss : .25",
        "epoch=3 loss=0.25",
        "epoch: 3, loss: 0.25",
        "Loss: 0.25 ms",
        "\x1b[32mloss: 0.25\x1b[0m",
        "loss: 0.25\n{not json",
    ],
)
def test_the_ways_of_printing_a_result_agree(stdout):
    assert under_names(read_metrics(None, stdout).values, ["loss"])["loss"] == 0.25


def test_the_results_file_comes_first():
    report = read_metrics(b'\xef\xbb\xbf{"measurements": {"loss": 1}, "items": [0, 2]}', '{"loss": 2}')
    assert report == ({"loss": 1.0}, [0.0, 2.0], [])


@pytest.mark.parametrize(
    "stdout", ["loss: 1,234", "loss: 0.2.5", "loss: 3/4", "loss: 12 of 20", "loss: 0x10", "loss: 1e"]
)
def test_an_ambiguous_number_is_not_guessed_at(stdout):
    assert read_metrics(None, stdout).values == {}


@pytest.mark.parametrize("value", ["NaN", "Infinity", "null", "true", '"0.5"', "1e999", "1" + "0" * 400])
def test_what_is_no_finite_number_is_invalid(value):
    values = read_metrics(None, f'{{"loss": {value}}}').values
    assert fault_in(values, Plan(metric="loss", direction="minimize")) == "loss is not a finite number."


def test_a_report_cannot_set_the_harnesss_own_names():
    assert read_metrics(None, '{"_scientific_score": 1, "a": 2}').values == {"a": 2}
    assert read_metrics(None, "_sterile: 1").values == {}


def test_constraints_and_checks_decide_validity():
    plan = Plan(
        metric="time",
        direction="minimize",
        other_metrics=[Metric(name="error", at_most=0.1)],
        correctness=["rows == 3"],
    )
    assert fault_in({"time": 1, "error": 0.1, "rows": 3}, plan) is None
    assert "at most 0.1" in fault_in({"time": 1, "error": 0.2, "rows": 3}, plan)
    assert "no error" in fault_in({"time": 1, "rows": 3}, plan)
    assert "rows == 3" in fault_in({"time": 1, "error": 0}, plan)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("a / b", 0.5),
        ("0 < a <= b", 1),
        ("geomean([a, 8])", 4),
        ("a if a > b else -b", -4),
        ("not a or abs(-b) == 4", 1),
    ],
)
def test_expressions(expression, value):
    assert math.isclose(evaluate(expression, {"a": 2, "b": 4}), value)


@pytest.mark.parametrize(
    "expression", ["__import__('os')", "a.real", "9 ** 9 ** 9", "c", "a / 0", "sqrt(-1)", "(" * 400, "'x'"]
)
def test_anything_else_is_no_expression(expression):
    with pytest.raises(ValueError):
        evaluate(expression, {"a": 2})


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(alphabet='ab {}[]":=,.-+e019\n%', max_size=80), st.none() | st.binary(max_size=30))
def test_any_output_is_read_or_refused(stdout, results):
    with contextlib.suppress(ValueError):
        assert all(isinstance(value, float) for value in read_metrics(results, stdout).values.values())
