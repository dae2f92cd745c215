import math

import pytest

from ari.measure.validity import fault_in
from ari.protocol.expressions import evaluate
from ari.protocol.goal import Metric
from ari.protocol.plan import Plan
from ari.protocol.report.reader import Output, Reading, read_report


def values_in(stdout):
    return read_report(Output({}, stdout), Reading(["loss"])).values


@pytest.mark.parametrize("value", ["NaN", "Infinity", "null", "true", '"low"', "1e999", "1" + "0" * 400])
def test_what_is_no_finite_number_is_invalid(value):
    values = values_in(f'{{"loss": {value}}}')
    assert fault_in(values, Plan(metric="loss", direction="minimize")) == "loss is not a finite number."


def test_a_report_cannot_set_the_harnesss_own_names():
    assert values_in('{"_scientific_score": 1, "a": 2}') == {"a": 2}
    assert values_in("_sterile: 1") == {}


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
