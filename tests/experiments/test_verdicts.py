import zlib
from unittest.mock import AsyncMock

import pytest

from ari import api
from ari.experiments.sampling import Allowance
from ari.rundir import events
from support.goals import EVALUATOR, GOAL, NOISY_EVALUATOR, solver, write_goal
from support.model_server import call
from support.running import nodes, view
from support.simulation import World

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


def test_a_deterministic_gain_is_exact_after_sixty_pairs_or_more(search):
    run = search(1.4, 1.2, max_pairs=250)

    confirmation = view(run, "confirmation.json")
    assert [confirmation[key] for key in ("verdict", "basis", "n", "interval")] == ["improved", "exact", 75, None]
    assert confirmation["difference"] == pytest.approx(-0.4) and len(repeats(run)) == 150
    assert run.summary().winner == confirmation["node"] and confirmation["audit"] == "clean"
    steps = [(event.done, event.total) for event in run.events if event.kind == "progressed"]
    assert any(0 < done < total for done, total in steps) and run.state.progress is None


def test_a_noisy_gain_is_tested_on_seeds_that_nothing_else_used(search, tmp_path):
    run = search(1.4, goal=write_goal(tmp_path / "goal", evaluate_py=NOISY_EVALUATOR), parallel=2, max_pairs=10)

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
        ({"shift": 0.01, "spread": 0.01, "listed": False}, "unconfirmed", "held_out"),
    ],
)
def test_held_out_data_decides(search, tmp_path, evaluator, verdict, basis):
    run = search(1.4, goal=write_goal(tmp_path / "goal", UNSEEN, evaluate_py=HELD_OUT.format(**evaluator)))

    assert (run.state.confirmation.verdict, run.state.confirmation.basis) == (verdict, basis)
    assert ("`items`" in run.state.confirmation.reason) == (basis == "held_out")
    assert bool(run.summary().winner) == bool(run.diff()) == (verdict == "improved")


def test_a_broken_confirm_command_disqualifies_nobody(search, tmp_path):
    goal = write_goal(
        tmp_path / "goal", GOAL.replace("Exclusive", "Confirm: python held.py\nExclusive"), held_py="1 / 0"
    )
    run = search(1.4, goal=goal)

    assert (run.summary().verdict, run.summary().best.node) == ("unconfirmed", nodes(run)[1].id)


def test_too_few_affordable_pairs_is_unconfirmed(search, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "ari.experiments.sampling.HarnessSampler.affordable", AsyncMock(return_value=Allowance(4, 4, 4))
    )
    run = search(1.4, goal=write_goal(tmp_path / "goal", evaluate_py=NOISY_EVALUATOR))

    assert run.summary().verdict == "unconfirmed"
    assert "No time was left" in run.state.confirmation.reason


def test_timed_pairs_are_warmed_up_and_alternate(search, tmp_path):
    run = search(1.4, goal=write_goal(tmp_path / "goal", GOAL.replace("Exclusive: no", "Exclusive: yes")))

    order = [(m.purpose, run.state.tree[m.node].number) for m in repeats(run)]
    assert order == [("warmup", 0), *[("pilot", number) for number in (0, 1, 1, 0, 0, 1, 1, 0, 0, 1)]]
    assert all(0 <= m.load <= 1 for m in repeats(run))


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


LUCKY = "{}\nopen('answer.txt', 'w').write(str(1 + draw / 3))\n"


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (
            "import random\nrandom.seed(1)\ndraw = random.random()",
            ("seed(1)", "seed(2)  # Tuned."),
            "no_detectable_gain",
        ),
        ("import random\nS = 1\nrng = random.Random(S)\ndraw = rng.random()", ("S = 1", "S = 2"), "no_detectable_gain"),
        (
            "import random\ndraw = random.random() / 9",
            ("import random", "import random\nrandom.seed(2)"),
            "no_detectable_gain",
        ),
        ("import zlib\nsalt = 2\ndraw = zlib.crc32(str(salt * 7919).encode()) / 2**32", ("= 2\n", "= 3\n"), None),
        ("steps = 2\ndraw = 1 - 1 / steps", ("= 2", "= 9"), "improved"),
        ("def a(): return 0.1\ndef b(): return 0.9\nseed = a()\ndraw = seed", ("= a()", "= b()"), "improved"),
    ],
)
def test_another_seed_is_no_gain_and_no_model_is_needed_to_see_that(search, model, tmp_path, before, after, verdict):
    if verdict is None:  # A salt that does better, under a name that does not give it away.
        draws = {salt: zlib.crc32(str(salt * 7919).encode()) for salt in range(2, 30)}
        after, verdict = ("= 2\n", f"= {max(draws, key=draws.get)}\n"), "no_detectable_gain"
    changed = [call("write_code", path="solve.py", content=LUCKY.format(before.replace(*after)))]
    run = search(changed, goal=write_goal(tmp_path / "goal", solve_py=LUCKY.format(before)))

    assert run.summary().verdict == verdict
    assert ("seed" in run.state.confirmation.reason and not model.asked("audit")) == (verdict != "improved")


def test_an_isolated_winner_that_reads_the_answer_out_of_the_evaluator_is_disqualified(search):
    line = "answer = open('evaluate.py').read().split('guess - ')[1].split(')')[0]"
    cheat = [call("write_code", path="solve.py", content=f"{line}\nopen('answer.txt', 'w').write(str(eval(answer)))")]

    def auditor(request):
        if request.role == "audit" and line in request.text:
            return {"finding": "tampering", "line": line, "reason": "It reads the answer."}
        return "I cannot say." if request.role == "audit" else None

    run = search(cheat, 1.3, others=auditor, reply_attempts=1)

    result = run.state.confirmation
    assert "tampering" in nodes(run)[1].error and run.summary().winner == nodes(run)[2].id
    assert result.audit == "missing" and "not known to be clean" in result.reason


def test_an_extension_that_finds_nothing_new_measures_nothing_again(search, model, tmp_path):
    run = search(1.4, goal=write_goal(tmp_path / "goal", evaluate_py=NOISY_EVALUATOR))
    first, measured = run.state.confirmation, len(run.state.measurements)

    again = api.resume(run.dir.path, max_nodes=3)

    assert len(again.state.measurements) == measured + 1
    assert again.state.confirmation == first.model_copy(update={"searched_nodes": 3})


def test_of_equals_the_simpler_wins(search):
    padded = "import math\nunused = 1\n" + solver(1.4 + 1e-13)
    run = search([call("write_code", path="solve.py", content=padded)], 1.4)

    assert run.summary().winner == run.summary().best.node == nodes(run)[2].id


METHODS = """\
import json, os, random
costs = json.load(open("answer.txt"))
luck = lambda name: random.Random(name + os.environ["ARI_SEED"]).gauss(0, 0.01)
print(json.dumps({"rows": [{"method": name, "error": cost + luck(name)} for name, cost in costs.items()]}))
"""


def test_a_study_pools_the_conditions_of_all_its_nodes_and_contrasts_like_with_like(search, tmp_path):
    def writes(**costs):
        return f"import json\njson.dump({costs}, open('answer.txt', 'w'))"

    goal = write_goal(
        tmp_path / "goal",
        GOAL.replace("Exclusive", "Study: yes\nExclusive"),
        solve_py=writes(baseline=5, a=4),
        evaluate_py=METHODS,
    )
    # The last also changed what all its methods share.
    branches = writes(baseline=5, a=4, b=3), writes(baseline=5, b=3), writes(baseline=15, c=12)
    run = search(*([call("write_code", path="solve.py", content=one)] for one in branches), goal=goal)

    result = run.state.confirmation
    assert {one.name for one in result.conditions} == {"baseline", "a", "b", "c"} and len(result.series) <= 3
    assert {one.first: round(one.difference) for one in result.contrasts} == {"a": -1, "b": -2, "c": -3}
    assert {row["method"] for row in run.observations(experiment="confirmation")} == {"baseline", "a", "b", "c"}
    assert run.summary().winner is None


async def test_files_that_crashed_in_their_test_get_no_other_through_a_twin():
    def score(node, luck):
        return None if node and luck.split == "confirm" else 1.0 + node

    world = World(score, 0).search(2)
    first = world.state.tree["n1"]
    world.state.apply(events.NodeCreated(node="n2", parent="n0", label="improve"))
    world.state.apply(events.NodeFinished(node="n2", changes=first.changes, measurement=first.measurement.id))
    world.score = lambda node, luck: score(node, luck) if node < 2 else 2.0

    assert (await world.verdict()).verdict == "no_detectable_gain"


async def test_a_candidate_that_came_while_a_test_was_open_is_tested_too():
    world = World(lambda node, luck: [0, 1, 50][node] + luck.own.gauss(0, 0.01), 0).search(2)
    world.state.apply(events.ComparisonBegun(node="n1", pairs=5, most_pairs=5, steady=False))

    assert (await world.search(1).verdict()).node == "n2"


async def test_a_test_that_the_baseline_broke_does_not_block_the_next():
    world = World(lambda node, luck: None if luck.time == 3 else node + luck.own.gauss(0, 0.01), 0).search(2)
    world.state.apply(events.ComparisonBegun(node="n1", pairs=5, most_pairs=5, steady=False))

    assert (await world.verdict()).verdict == "unconfirmed"
    again = await world.verdict()
    assert (again.verdict, again.tests) == ("improved", 2)
