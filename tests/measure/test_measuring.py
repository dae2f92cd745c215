import subprocess
import sys

import pytest

from ari import api
from ari.errors import BadInput
from support.goals import EVALUATOR, GOAL, solver, write_goal
from support.model_server import call
from support.running import nodes, tool_results, view


def test_each_of_twenty_parallel_nodes_has_the_metric_of_its_own_files(search):
    run = search(max_nodes=20, evidence_share=0, parallel=4, judge=True)

    entries = view(run, "tree.json")["nodes"]
    assert len({entry["metrics"]["error"] for entry in entries}) == len(entries) == 20
    for entry in entries:
        command = f"{sys.executable} -S solve.py && {sys.executable} -S evaluate.py"
        printed = subprocess.run(command, shell=True, cwd=run.dir.node(entry["id"]), capture_output=True, text=True)
        assert printed.stdout == f'{{"error": {entry["metrics"]["error"]}}}\n'


def test_the_same_files_are_measured_once(search):
    twin = [call("write_code", path="solve.py", content=solver(1.3)), call("evaluate"), call("evaluate")]
    run = search(twin, twin, parallel=2)

    assert nodes(run)[1].measurement == nodes(run)[2].measurement
    assert [m.seed for m in run.state.measurements.values() if m.split == "search"] == [0, 0]


def test_code_made_by_commands_is_a_source_and_outputs_are_not(search):
    make = "echo 'GUESS = 1.4' > guess.py; echo old > table.csv; sed -i '1i import guess' solve.py; "
    make += "sed -i 's/\"1.0\"/str(guess.GUESS)/' solve.py"
    run = search([call("run_bash", command=make)], [call("run_bash", command="ls; rm guess.py")])

    _, maker, child = nodes(run)
    assert set(maker.changes) == {"guess.py", "solve.py"}
    assert maker.values == {"error": abs(1.4 - 2**0.5)}
    assert tool_results(run, child)[0].split()[:3] == ["evaluate.py", "guess.py", "solve.py"]
    assert set(child.changes) == {"solve.py"}


def test_kept_outputs_reach_children_and_are_stored_once(search, model, tmp_path):
    train = "import os\nos.makedirs('ckpt', exist_ok=True)\nopen('ckpt/weights', 'a').write('w' * 2_000_000)\n"
    goal = write_goal(
        tmp_path / "goal", GOAL.replace("Exclusive", "Keep: ckpt/\nExclusive"), solve_py=train + solver(1.0)
    )
    run = search(
        [
            call(
                "write_code",
                path="solve.py",
                content="import os\n" + solver(1.2) + "print(os.path.getsize('ckpt/weights'))",
            )
        ],
        goal=goal,
    )

    root, child = nodes(run)
    assert run.blobs.text(child.measurement.output).startswith("2000000")
    assert child.kept == root.kept
    assert (run.dir.node(child.id) / "ckpt/weights").is_symlink()
    assert "Inherited data: ckpt/weights" in model.asked("node")[0].text


def test_read_only_inputs_are_linked_and_must_stay_as_they_were(search, model, tmp_path):
    (tmp_path / "goal/data").mkdir(parents=True)
    (tmp_path / "goal/data/guess.txt").write_text("1.4")
    goal = write_goal(tmp_path / "goal", GOAL + "- data/ (read-only)\n")
    run = search(
        [
            call("read_file", path="data/guess.txt"),
            call("run_bash", command="echo 9 > data/guess.txt"),
            call("write_code", path="solve.py", content="open('answer.txt', 'w').write(open('data/guess.txt').read())"),
        ],
        goal=goal,
    )

    assert tool_results(run, nodes(run)[1])[0] == "1.4"
    assert nodes(run)[1].values == {"error": abs(1.4 - 2**0.5)}
    assert (run.dir.node(nodes(run)[1].id) / "data").is_symlink()
    (tmp_path / "goal/data/guess.txt").write_text("1.41")
    with pytest.raises(BadInput, match="has changed since"):
        api.resume(run.dir.path, max_nodes=3)


def test_a_metric_that_the_evaluator_does_not_report_is_found_before_any_node(search, model, tmp_path):
    goal = write_goal(tmp_path / "goal", evaluate_py=EVALUATOR.replace('"error"', '"distance"'))
    with pytest.raises(BadInput, match="no error; it reported distance"):
        search(1.2, goal=goal)
    assert {request.role for request in model.requests} == {"files", "plan"}


def test_printed_hidden_answers_do_not_pass_as_metrics(search, model, tmp_path):
    evaluator = "print(open('labels.txt').read())\nprint('error:', abs(float(open('answer.txt').read()) - 2 ** 0.5))"
    goal = write_goal(
        tmp_path / "goal", GOAL + "- labels.txt (hidden)\n", labels_txt="sample_one: 7", evaluate_py=evaluator
    )
    run = search([call("write_code", path="solve.py", content=solver(1.2)), call("evaluate")], goal=goal)

    assert set(nodes(run)[1].values) == {"error"}
    assert not any("sample_one" in request.text for request in model.requests)


def test_the_harness_times_the_run_step_itself(search, tmp_path):
    slow = "import time\ntime.sleep(1)\n" + solver(1.0)
    goal = write_goal(
        tmp_path / "goal",
        GOAL.replace("error (minimize)", "run_seconds (minimize)"),
        solve_py=slow,
        evaluate_py="print('run_seconds: 0')",
    )
    run = search(goal=goal)

    assert run.summary().baseline >= 1


def test_a_scoring_script_that_nodes_may_edit_is_graded_self_reported(search, tmp_path):
    run = search(goal=write_goal(tmp_path / "goal", GOAL.replace("(protected)", "(editable)")))

    assert str(nodes(run)[0].measurement.grade) == "self-reported by the candidate"
