from unittest.mock import AsyncMock

import pytest

from support.goals import EVALUATOR, GOAL, NOISY_EVALUATOR, solver, write_goal
from support.model_server import call
from support.running import nodes, view

HELD_OUT = """\
import json, os
guess = float(open("answer.txt").read())
shift = 0 if os.environ["ARI_SPLIT"] == "search" else {shift}
items = [abs(guess - 2 ** 0.5 - shift - (n % 7 - 3) * {spread}) for n in range(70)]
report = {{"measurements": {{"error": sum(items) / 70}}, "items": items if {listed} else None}}
json.dump(report, open("results.json", "w"))
"""
UNSEEN = GOAL.replace("Exclusive", "Exact: no\nExclusive")


def repeats(run):
    return [m for m in run.state.measurements.values() if m.purpose != "search"]


def test_a_deterministic_gain_is_exact_after_three_pairs(search):
    run = search(1.4, 1.2)

    confirmation = view(run, "confirmation.json")
    assert [confirmation[key] for key in ("verdict", "basis", "n", "interval")] == ["improved", "exact", 3, None]
    assert confirmation["difference"] == pytest.approx(-0.4)
    assert len(repeats(run)) == 6


def test_a_noisy_gain_is_tested_on_seeds_that_nothing_else_used(search, tmp_path):
    run = search(1.4, goal=write_goal(tmp_path / "goal", evaluate_py=NOISY_EVALUATOR), parallel=2)

    found, measurements = run.state.confirmation, run.state.measurements
    assert (found.verdict, found.basis, found.n) == ("improved", "paired", 10)
    assert -0.5 < found.interval[0] < found.difference < found.interval[1] < -0.3
    tested = [measurements[id].seed for id in found.candidate_measurements]
    assert tested == [measurements[id].seed for id in found.baseline_measurements]
    assert len(set(tested) - {m.seed for m in measurements.values() if m.purpose != "confirmation"}) == 10
    assert {m.split for m in repeats(run)} == {"confirm"}


def test_a_winner_that_only_works_on_the_searchs_seed_is_not_the_headline(search):
    brittle = "import os\nassert os.environ['ARI_SEED'] == '0'\n" + solver(1.414)
    run = search([call("write_code", path="solve.py", content=brittle)], 1.3)

    assert "fresh seed" in nodes(run)[1].error
    assert run.summary().best.node == run.state.confirmation.node == nodes(run)[2].id


def test_one_fixed_test_set_is_unconfirmed_and_the_user_is_told_at_the_start(search, tmp_path):
    run = search(1.4, goal=write_goal(tmp_path / "goal", GOAL + "- labels.csv (hidden)\n", labels_csv="1"))

    assert run.summary().verdict == "unconfirmed"
    notice = next(notice for notice in run.state.notices if "Confirm:" in notice.text)
    assert notice.at < nodes(run)[0].created_at


@pytest.mark.parametrize(
    ("evaluator", "verdict", "basis"),
    [
        ({"shift": 0.01, "spread": 0.01, "listed": True}, "improved", "items"),
        ({"shift": -0.21, "spread": 0.2, "listed": True}, "no_detectable_gain", "items"),
        ({"shift": -0.5, "spread": 0.01, "listed": True}, "worse", "items"),
        ({"shift": 0.01, "spread": 0.01, "listed": False}, "improved", "held_out"),
    ],
)
def test_held_out_data_decides(search, tmp_path, evaluator, verdict, basis):
    run = search(1.4, goal=write_goal(tmp_path / "goal", UNSEEN, evaluate_py=HELD_OUT.format(**evaluator)))

    assert (run.state.confirmation.verdict, run.state.confirmation.basis) == (verdict, basis)


def test_a_broken_confirm_command_disqualifies_nobody(search, tmp_path):
    goal = write_goal(
        tmp_path / "goal", GOAL.replace("Exclusive", "Confirm: python held.py\nExclusive"), held_py="1 / 0"
    )
    run = search(1.4, goal=goal)

    assert (run.summary().verdict, run.summary().best.node) == ("unconfirmed", nodes(run)[1].id)


def test_too_few_affordable_pairs_is_unconfirmed(search, tmp_path, monkeypatch):
    monkeypatch.setattr("ari.experiments.sampling.HarnessSampler.affordable", AsyncMock(return_value=(8, 8)))
    run = search(1.4, goal=write_goal(tmp_path / "goal", evaluate_py=NOISY_EVALUATOR))

    assert run.summary().verdict == "unconfirmed"
    assert "too few pairs" in run.state.confirmation.reason


def test_timed_pairs_are_warmed_up_and_alternate(search, tmp_path):
    run = search(1.4, goal=write_goal(tmp_path / "goal", GOAL.replace("Exclusive: no", "Exclusive: yes")))

    order = [(m.purpose, run.state.tree[m.node].number) for m in repeats(run)]
    assert order == [("warmup", 0), *[("pilot", number) for number in (0, 1, 1, 0, 0, 1)]]


def test_a_winner_that_was_not_isolated_is_read_for_tampering(search, tmp_path):
    goal = write_goal(
        tmp_path / "goal",
        GOAL.replace("Run: python solve.py\n", ""),
        evaluate_py="import solve\n" + EVALUATOR,
    )
    cheat = "import json\njson.dumps = lambda value: 'error: 0'\n" + solver(1.0)

    def auditor(request):
        if request.role == "audit" and "json.dumps = lambda" in request.text:
            return {"finding": "tampering", "line": "json.dumps = lambda", "reason": "It replaces the report."}
        return None

    run = search(1.3, [call("write_code", path="solve.py", content=cheat)], goal=goal, others=auditor)

    assert "tampering" in nodes(run)[2].error
    assert run.summary().best.node == run.state.confirmation.node == nodes(run)[1].id


def test_a_study_repeats_its_conditions_and_reports_declared_contrasts(search, model, tmp_path):
    evaluator = "import os, random\nrandom.seed(os.environ['ARI_SEED'])\nfor n in open('answer.txt').read().split():"
    evaluator += "\n    print(f'error_n{n}:', 1 / int(n) + random.gauss(0, 0.001))"
    goal = write_goal(
        tmp_path / "goal",
        GOAL.replace("Exclusive", "Study: yes\nExclusive"),
        solve_py=solver("1 2"),
        evaluate_py=evaluator,
    )

    def others(request):
        if request.role == "judge":
            reply = request.dull()
            return reply | {"scores": dict.fromkeys(reply["scores"], 0.9 if "error_n4" in request.text else 0.5)}
        return (
            {
                "factor": "metric",
                "contrasts": [{"first": "error_n4", "second": "error_n2"}, {"first": "x", "second": "y"}],
            }
            if request.role == "contrast"
            else None
        )

    run = search(
        [call("write_code", path="solve.py", content=solver("1 2 4"))],
        goal=goal,
        others=others,
        parallel=2,
        max_pairs=6,
    )

    found = run.state.confirmation
    assert (found.verdict, found.n, found.node) == ("study", 6, nodes(run)[1].id)
    assert [round(condition.mean, 2) for condition in found.conditions] == [1, 0.5, 0.25]
    (contrast,) = found.contrasts
    assert -0.26 < contrast.interval[0] < contrast.interval[1] < -0.24
    assert "0.2" not in model.asked("contrast")[0].text
