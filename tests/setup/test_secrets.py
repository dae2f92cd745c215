"""What is hidden, held out or held back reaches no prompt of the search."""

import re

import pytest

from ari.protocol.reading import parse_goal
from ari.protocol.report.masking import masked
from support.goal_files import access_of
from support.goals import EVALUATOR, GOAL, write_goal
from support.model_server import call
from support.projects import NO_CHANGE, project, setting_up, told, writes
from support.running import nodes, tool_results

TRAIN = """
    import json, model
    val, test = model.ERROR, model.ERROR + 0.01357
    print(f"final val_error={val} test_error={test:.5f}")
    print(f"On unseen data we are off by {test:.4f}")
    json.dump({"val_error": val, "test_error": test}, open("metrics.json", "w"), indent=1)
    open("log.csv", "w").write(f"epoch,test_error,val_error\\n1,{test:.5f},{val}\\n")
"""


def test_a_confirming_script_is_in_no_request_and_no_step_of_the_search(search, model, tmp_path):
    confirm = "CASES = 'HELD-OUT-CASES'\n" + EVALUATOR.replace("2 ** 0.5", "1.45")
    text = GOAL.replace("Exclusive", "Confirm: python confirm.py\nExact: no\nExclusive") + "- confirm.py\n"
    goal = write_goal(
        tmp_path / "p", text, confirm_py=confirm, evaluate_py="import os; print(os.listdir())\n" + EVALUATOR
    )

    run = search(
        [call("run_bash", command="cat *.py"), *writes("solve.py", "open('answer.txt', 'w').write('1.4')")],
        goal=goal,
        until="paper",
    )

    assert "HELD-OUT-CASES" not in told(model)
    assert "evaluate.py" in (listed := run.blobs.text(nodes(run)[1].measurement.output)) and "confirm.py" not in listed
    result = run.state.confirmation
    assert (result.verdict, result.basis) == ("unconfirmed", "held_out")
    assert (result.candidate.mean, result.baseline.mean) == pytest.approx((0.05, 0.45))


def test_a_copy_of_a_hidden_file_is_in_no_prompt_and_no_bundle(search, model, tmp_path):
    text = GOAL + "- labels.txt (hidden)\n- backup.txt\n"
    goal = write_goal(tmp_path / "p", text, labels_txt="SECRET-LABELS", backup_txt="SECRET-LABELS")

    run = search([call("run_bash", command="cat *.txt; echo >> solve.py")], goal=goal, until="paper")

    published = [file for folder in ("ear", "ear_published", "uploads") for file in (run.dir / folder).rglob("*")]
    assert len(published) > 20 and not any(
        b"SECRET-LABELS" in file.read_bytes() for file in published if file.is_file()
    )
    assert "SECRET-LABELS" not in told(model)


def test_what_the_prose_calls_secret_is_hidden_before_any_file_is_read(search, model, tmp_path):
    text = "The numbers in key.py are secret, and leave helper.py alone.\n" + GOAL + "- key.py\n- helper.py\n"
    goal = write_goal(tmp_path / "p", text, key_py="KEY = 'SECRET-KEY'", helper_py="#")

    run = search(1.2, goal=goal, others=setting_up({"hidden": ["key.py"], "protected": ["helper.py"]}))

    assert [run.state.inputs[name].access for name in ("key.py", "helper.py")] == ["hidden", "protected"]
    assert "SECRET-KEY" not in told(model)
    assert not (run.dir / "uploads/key.py").exists()


def test_hidden_files_work_without_a_run_step_at_a_weaker_grade(search, model, tmp_path):
    files = {"score.py": "import model\nprint(t := open('truth.txt').read())\nprint('error:', float(t) - model.X)"}
    text = "Closer.\nMetric: error (minimize)\nEvaluate: python score.py\n## Files\n- model.py\n- truth.txt (hidden)"
    goal = project(tmp_path / "p", text, files | {"model.py": "X = 0", "truth.txt": "7.250000"})

    run = search([*writes("model.py", "X = 1"), call("evaluate"), call("run_bash", command="cat truth.txt")], goal=goal)

    assert (nodes(run)[1].values, nodes(run)[1].measurement.grade.isolated) == ({"error": 6.25}, False)
    assert "7.250000" not in told(model)


@pytest.mark.parametrize("reading", ["", "Results: metrics.json\n"])
def test_held_back_values_are_masked_and_still_in_the_evidence(search, model, tmp_path, reading):
    text = f"""Lower it.
        Metrics: val_error (minimize), test_error (minimize, held back)
        Evaluate: python train.py
        Exclusive: no
        {reading}
        ## Files
        - model.py
        - README.md"""
    files = {"train.py": TRAIN, "model.py": "ERROR = 0.5", "README.md": "Last year: test error 0.61357."}
    looks = [
        *writes("model.py", "ERROR = 0.4"),
        call("evaluate"),
        call("run_bash", command="python train.py; cat log.csv README.md"),
        call("read_file", path="metrics.json"),
    ]

    run = search(looks, writes("model.py", "ERROR = 0.3"), goal=project(tmp_path / "p", text, files), judge=True)

    assert "val_error=0.4" in tool_results(run, nodes(run)[1])[2]
    assert not re.search(r"0\.[3-6]13[56]", told(model))
    searched = [row for row in run.observations() if (row["experiment"], row["metric"]) == ("search", "test_error")]
    assert [row["value"] for row in searched] == pytest.approx([0.51357, 0.41357, 0.31357])


@pytest.mark.parametrize(
    "text",
    [
        "val_acc=0.75 test_acc=0.8123",
        "Test acc: 81.23% (val acc: 0.75)",
        "{'val_acc': 0.75, 'test_acc': tensor(0.8123)}",
        '{"result":"{\\"test_acc\\": 0.8123, \\"val_acc\\": 0.75}"}',
        '{"test_acc": [\n 0.8123,\n 0.8123\n], "val_acc": 0.75}',
        "epoch;val_acc;test_acc\n1;0.75;0.8123\n2;0.75;0.8123",
        "| model | val acc | test acc |\n|---|---|---|\n| mlp | 0.75 | 0.8123 |",
        "val_acc 0.75\nfinal_test_acc 8.123e-01 +/- 0.8123",
    ],
)
def test_masking_by_name_takes_those_values_and_leaves_the_others(text):
    for name in ("test_acc", "test_*"):
        assert "123" not in masked(text, [name]).replace(".", "") and "0.75" in masked(text, [name])


def test_an_open_value_that_equals_a_held_back_one_by_chance_stays():
    assert (
        masked("val_acc=0.8123 other 0.8123", ["test_acc"], [0.8123], ["val_acc"]) == "val_acc=0.8123 other [held back]"
    )


@pytest.mark.parametrize(("reads", "kept"), [("float(open('labels.txt').read())", True), ("7", False)])
def test_a_secret_that_the_score_does_not_need_is_not_put_beside_the_candidate(search, tmp_path, reads, kept):
    files = {"score.py": f"import model\nprint('error:', {reads} - model.X)", "model.py": "X = 0", "labels.txt": "7"}
    goal = project(tmp_path / "p", "labels.txt is secret.\nMetric: error (minimize)\nEvaluate: python score.py", files)

    run = search(goal=goal, others=setting_up({"editable": ["model.py"], "hidden": ["labels.txt"]}))

    assert (run.summary().baseline, "labels.txt" in run.state.inputs) == (7, kept)


def test_a_value_is_masked_wherever_the_same_text_repeats_it_and_in_nested_objects():
    keras = "10/10 - accuracy: 0.8732 - loss: 0.3372\nTest loss: 0.33721"
    nested = '{"val": {"nll": 0.75}, "test": {\n "nll": 1.1661, "ece": 0.3}}'

    assert masked(keras, ["test_loss"]) == "10/10 - accuracy: 0.8732 - loss: [held back]\nTest loss: [held back]"
    for name in ("test.*", "test_*"):
        assert re.findall(r"\d\.\d+", masked(nested, [name])) == ["0.75"]


def test_a_report_is_masked_even_without_its_header(search, model, tmp_path):
    train = "import m\nopen('log.csv', 'w').write(f'epoch,error,test_error\\n1,{m.X},\\n2,,{m.X * 1.2566:.4f}\\n')"
    text = "Metrics: error (min), test_* (held back)\nEvaluate: python t.py\nResults: log.csv\n## Files\n- m.py"
    look = [*writes("m.py", "X = 0.5"), call("run_bash", command="python t.py; tail -n 2 log.csv")]

    run = search(look, goal=project(tmp_path / "p", text, {"t.py": train, "m.py": "X = 1.0"}))

    assert tool_results(run, nodes(run)[1])[1].startswith("1,0.5,\n2,,[held back]")


def test_what_was_hidden_stays_so_and_a_pasted_protocol_does_not_bring_it_back(search, model, tmp_path):
    files = {"score.py": "import m\nprint('error:', m.X)", "m.py": "X = 1", "data/secret/l.txt": "SECRET-LABELS"}
    files |= {f"data/{number}.txt": str(number) for number in range(6)}
    goal = project(tmp_path / "p", "Lower.\nMetric: error (minimize)\nEvaluate: python score.py", files)
    later = {"files": NO_CHANGE | {"protected": ["data/secret/l.txt"]}}

    run = search(
        1.2, goal=goal, others=setting_up({"editable": ["m.py"], "protected": ["."], "hidden": ["data/secret"]}, later)
    )

    pasted = parse_goal("Lower.\n" + (run.dir / "protocol.md").read_text(), goal)
    assert "data/0.txt" in access_of(pasted) and "data/secret/l.txt" not in access_of(pasted)
    assert "SECRET-LABELS" not in told(model)
