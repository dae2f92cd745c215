"""What the paper says of the confirmation is what the confirmation did."""

import json
import shutil

import pytest

from ari import api
from ari.api.verifying import verify
from ari.paper.facts import gather_evidence
from support.goals import GOAL, researcher, write_goal
from support.model_server import ModelServer

HELD_OUT = GOAL.replace("Metric: error (minimize)", "Metrics: error (minimize), bias (minimize)")
EVALUATOR = """\
import json, os, sys
guess = float(open("answer.txt").read())
error = abs(guess - 1.5) + (0.25 if {} else 0)
items = [error + guess * step / 100 for step in range(-4, 5)]
json.dump(dict(measurements=dict(error=error, bias=3 * error + 1), items=items), open("results.json", "w"))
"""


def finished(folder, goal, held_out):
    goal = write_goal(folder / "goal", goal, evaluate_py=EVALUATOR.format(held_out))
    with ModelServer(researcher(1.4)) as model:
        settings = {"max_nodes": 2, "pdf_engine": "typst", "model_figures": 0, "writing": "plain"}
        run = api.run(goal, workspace=folder / "workspace", **settings, **model.settings)
    assert run.status == "done", run.reason
    return run


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    goal = HELD_OUT.replace("Exclusive:", "Confirm: python evaluate.py test\nExclusive:")
    return finished(tmp_path_factory.mktemp("held_out"), goal, "sys.argv[1:]")


def section(run, heading):
    return (run.dir / "full_paper.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]


def test_the_set_up_gives_the_confirming_command_and_speaks_of_no_seeds(run):
    setup = section(run, "Experimental Set-up")

    assert "Each measurement of the search ran `python solve.py` and then `python evaluate.py`." in setup
    assert "Each of these measurements ran `python solve.py` and then `python evaluate.py test`." in setup
    assert "held-out data that the search never used" in setup
    assert "seed" not in setup and "luck" not in setup


def test_the_set_up_names_a_split_that_the_evaluator_chose(tmp_path):
    setup = section(finished(tmp_path, HELD_OUT, 'os.environ["ARI_SPLIT"] == "confirm"'), "Experimental Set-up")

    assert "held-out data" in setup and "`ARI_SPLIT` set to `confirm`" in setup and "seed" not in setup


def test_the_other_metrics_are_given_as_the_confirmation_measured_them(run):
    facts, results = gather_evidence(run).facts, section(run, "Results")

    assert [facts[f"confirmed_cfg{n}_bias"].value for n in (0, 1)] == pytest.approx([3.25, 2.05])
    assert "| C1 | {{confirmed_candidate}} | – | {{confirmed_cfg1_bias}} |" in results
    assert "given as description" in results
    assert verify(run.dir.path).status == "passed"


def test_evidence_that_was_issued_without_them_keeps_its_facts(run, tmp_path):
    shutil.copytree(run.dir.workspace, tmp_path / "workspace", symlinks=True)
    earlier = api.open_run(workspace=tmp_path / "workspace")
    stored = json.loads((run.dir / "evidence.json").read_text())
    stored["facts"] = {name: fact for name, fact in stored["facts"].items() if not name.startswith("confirmed_cfg")}
    earlier.dir.write_json("evidence.json", stored)

    assert gather_evidence(earlier).facts.keys() == stored["facts"].keys()


def test_the_caption_promises_a_bar_only_for_the_difference(run):
    assert "Only a difference has a confidence interval" in section(run, "Results")
    assert "bars their" not in section(run, "Results")


def test_the_abstract_introduces_the_candidate_and_the_tables_give_the_grade_briefly(run):
    before, _, after = section(run, "Abstract").partition("C1")

    assert before.endswith("a program that this paper calls ") and "isolated from the candidate" in after
    assert section(run, "Results").count("Evaluator: the user's, isolated.") == 2
    assert "The values come from" not in section(run, "Results")
