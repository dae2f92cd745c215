"""A goal with no evaluator: the root writes one, and it is tested before it is trusted."""

import pytest

from support.goals import EVALUATOR, solver
from support.model_server import call
from support.running import nodes, tool_results

SOUND = call("write_code", path="evaluate.py", content=EVALUATOR)
GULLIBLE = call("write_code", path="evaluate.py", content="print('error: 0.5')")


def writes(guess):
    return call("write_code", path="solve.py", content=solver(guess))


@pytest.fixture
def claims():
    return []


@pytest.fixture
def from_prose(search, tmp_path, claims):
    goal = tmp_path / "goal.md"
    goal.write_text("Approximate the square root of two.\nDo not call a library.\nCloser is better.\n")

    def plan(request):
        return request.dull(metric="error", direction="minimize", claims=claims) if request.role == "plan" else None

    return lambda *plays, **settings: search(*plays, goal=goal, others=plan, **{"max_nodes": len(plays)} | settings)


def test_the_evaluator_is_frozen_for_later_nodes(from_prose):
    run = from_prose([writes(1.2), SOUND], [GULLIBLE, writes(1.4)], parallel=4)

    root, child = nodes(run)
    assert "protected" in tool_results(run, child)[0]
    assert child.values == {"error": abs(1.4 - 2**0.5)}
    assert (root.measurement.grade.author, root.measurement.grade.isolated) == ("model", True)
    assert run.summary().verdict == "improved"


def test_an_evaluator_that_accepts_anything_is_sent_back(from_prose):
    run = from_prose([writes(1.2), GULLIBLE, call("submit", summary=""), SOUND])

    refusal = tool_results(run, nodes(run)[0])[2]
    assert all(kind in refusal for kind in ("empty", "constant", "corrupted"))
    assert run.state.plan.evaluator_author == "model"
    assert run.summary().baseline == abs(1.2 - 2**0.5)


@pytest.mark.parametrize(
    "play", [[writes(1.2), GULLIBLE], [call("write_code", path="try.py", content="print('error: 0.5')")]]
)
def test_with_no_sound_evaluator_results_are_graded_self_reported(from_prose, play):
    run = from_prose(play)

    assert nodes(run)[0].measurement.grade.author == "self_reported"
    assert run.summary().baseline == 0.5
    assert any("self-reported" in notice.text for notice in run.state.notices)


def test_a_failed_set_up_is_taken_over_by_a_debug_child(from_prose):
    run = from_prose([call("write_code", path="solve.py", content="1 / 0"), SOUND], [writes(1.2)], 1.4, parallel=4)

    root, repaired, improved = nodes(run)
    assert (root.valid, repaired.label, improved.parent) == (False, "debug", repaired.id)
    assert (run.summary().baseline, run.summary().verdict) == (None, "unconfirmed")
    assert run.state.confirmation.candidate.mean == abs(1.4 - 2**0.5)


def test_the_rewrite_driver_writes_the_pair_in_two_replies(from_prose):
    def answer(request):
        return f"```python\n{EVALUATOR if 'complete evaluate.py' in request.text else solver(1.2)}```"

    run = from_prose([answer], driver="rewrite")

    assert (run.state.plan.evaluator_author, run.summary().baseline) == ("model", abs(1.2 - 2**0.5))


@pytest.mark.parametrize("claims", [[{"claim": "It is near the roofline.", "required_evidence": ["bandwidth_gbs"]}]])
def test_the_root_is_told_the_names_that_the_plan_needs(from_prose, model):
    def reporting(name):
        return call("write_code", path="evaluate.py", content=EVALUATOR.replace('{"error"', f'{{"{name}": 9, "error"'))

    run = from_prose([writes(1.2), reporting("stream_bw_gbs"), call("submit", summary=""), reporting("bandwidth_gbs")])

    assert "exactly these names: bandwidth_gbs" in model.asked("node")[0].text
    assert "must also report bandwidth_gbs" in tool_results(run, nodes(run)[0])[2]
    assert nodes(run)[0].values["bandwidth_gbs"] == 9
