"""`Margin:` is brought into the unit of the metric."""

import pytest

from ari.errors import BadInput
from ari.protocol.goal import Margin
from ari.protocol.reading.values import margin
from ari.setup.proposal import _in_unit
from support.goals import GOAL, write_goal


@pytest.mark.parametrize(
    ("text", "unit", "expected"),
    [
        ("0.5", "ms", Margin(amount=0.5)),
        ("2 s", "ms", Margin(amount=2000)),
        ("2%", "ms", Margin(amount=0.02, unit="%", relative=True)),
        ("2%", "%", Margin(amount=2)),
        ("2 points", "%", Margin(amount=2)),
        ("3 widgets", "widgets", Margin(amount=3)),
    ],
)
def test_it_is_converted(text, unit, expected):
    assert _in_unit(margin(text), unit) == expected


@pytest.mark.parametrize(("unit", "words"), [("MB", "is in MB"), ("", "has no unit")])
def test_a_unit_that_does_not_convert_is_refused(unit, words):
    with pytest.raises(BadInput, match=words):
        _in_unit(margin("5 ms"), unit)


def test_a_gain_below_it_has_no_winner(search, tmp_path):
    text = GOAL.replace("(minimize)", "(minimize, s)\nMargin: 500 ms")
    run = search(1.4, goal=write_goal(tmp_path / "goal", text))

    result = run.state.confirmation
    assert (result.verdict, result.margin, run.summary().winner) == ("no_detectable_gain", 0.5, None)
