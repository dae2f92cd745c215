"""The rubric, the replicating agent and the judge, on a real paper with a scripted model."""

import json
import shutil

import pytest

from ari import api
from ari.api.publishing import reproduce
from ari.cli import execute
from ari.records import fingerprint
from support.bundles import searched
from support.model_server import Raw, call


def criterion(text, category, weight=1, fine="method implementation", quote="error"):
    categories = {"task_category": category, "finegrained_task_category": fine}
    return {"requirements": text, "weight": weight, "section": "Results", "quote": quote} | categories


RUBRIC = {
    "parts": [
        {
            "requirements": "The method is rebuilt.",
            "weight": 3,
            "criteria": [
                criterion("The guess is computed.", "code_development", 2),
                criterion("The baseline is computed.", "Execution", fine="experiment setup", quote="never written"),
            ],
        },
        {
            "requirements": "The result is found.",
            "weight": 1,
            "criteria": [criterion("The error is small.", "Results analysis", fine="Evaluation")],
        },
    ],
    "expected_artifacts": ["./results.json", "plot.png", "../outside"],
    "max_runtime_sec": 1,
}
WORK = (
    call("write_code", path="main.py", content="open('results.json', 'w').write(str(abs(1.4 - 2**0.5)))"),
    call("write_code", path="plot.png", content="Not made by the script."),
    call("write_code", path="reproduce.sh", content="python main.py && echo finished"),
    call("submit", summary="Done."),
)


def ruling(score):
    return {"expectations": "It is done.", "reality": f"It earns {score}.", "score": score}


def fair_judge(request):
    return ruling(int("main.py" in request.text and "Criterion: The baseline" not in request.text))


@pytest.fixture(scope="module")
def _written(tmp_path_factory):
    return searched(tmp_path_factory.mktemp("written"), plays=[1.4], settings={"until": "paper"})


@pytest.fixture
def run(_written, tmp_path):
    shutil.copytree(_written.dir.workspace, tmp_path / "workspace")
    return api.open_run(workspace=tmp_path / "workspace")


@pytest.fixture
def replicate(run, model):
    def replicate(leaves=3, runs=1, by=api.paper, **roles):
        answers = {"rubric": RUBRIC, "replicate": WORK, "grade": fair_judge} | roles
        model.script = lambda request: a(request) if callable(a := answers.get(request.role)) else a
        by(run.dir.path, replicate=True, rubric_leaves=leaves, judge_runs=runs, **model.settings)
        return stored(run, "reproducibility_report.json")

    return replicate


def stored(run, name):
    return json.loads((run.dir / name).read_text())


def test_a_replication_is_graded_beside_the_re_run_with_both_controls(run, replicate, model, tmp_path, capsys):
    report = replicate(
        runs=3,
        by=reproduce,
        audit={"findings": [{"id": "2.1", "flag": "vague_qualifier"}, {"id": "9", "flag": "duplicate"}]},
    )
    replication, rubric = report["replication"], stored(run, "ors_rubric.json")

    assert (report["rerun"]["verdict"], replication["status"]) == ("reproduced", "graded")
    assert replication["score"] == pytest.approx(3 / 4 * 2 / 3 + 1 / 4)
    assert replication["controls"] == {"empty": 0, "boilerplate": 0, "passed": True}
    assert replication["missing"] == ["plot.png"]
    assert len(model.asked("grade")) == 3 * 3 + 2 * 2  # No call about results where nothing was written.
    assert replication["summary"] in (run.dir / "full_paper.html").read_text()

    leaves = [leaf for part in rubric["rubric"]["sub_tasks"] for leaf in part["sub_tasks"]]
    assert [(leaf["task_category"], leaf["finegrained_task_category"], leaf["flags"]) for leaf in leaves] == [
        ("Code Development", "Method Implementation", []),
        ("Code Execution", "Experimental Setup", ["no_paper_evidence"]),
        ("Result Analysis", "Evaluation, Metrics & Benchmarking", ["vague_qualifier"]),
    ]
    assert rubric["reproduce_contract"]["max_runtime_sec"] == 60
    assert rubric["rubric_sha256"] == fingerprint(
        {k: v for k, v in rubric.items() if k not in ("rubric_sha256", "audit")}
    )
    (tmp_path / "grades.json").write_text('{"1.1": 1, "1.2": 0, "2.1": 1}')
    assert execute(["grade", str(run.dir / "ors_rubric.json"), str(tmp_path / "grades.json")]) == 0
    assert capsys.readouterr().out == "0.7500\n"

    [told] = model.asked("replicate")
    for withheld in (
        report["rerun"]["bundle_sha256"],
        "CLAIM",
        "The guess is computed",
        "guess = float(open(",
        "answer.txt",
    ):
        assert withheld not in told.text


def test_a_judge_that_credits_nothing_done_voids_the_score(replicate):
    replication = replicate(grade=ruling(1))["replication"]
    assert (replication["status"], replication["score"], replication["controls"]["passed"]) == ("void", None, False)


def test_a_failed_ruling_is_an_error_and_only_it_is_asked_for_again(run, replicate, model):
    def failing(request):
        refused = "Criterion: The error" in request.text
        return Raw(400, {"error": {"message": "Blocked by a filter."}}) if refused else fair_judge(request)

    replication = replicate(grade=failing)["replication"]
    assert api.open_run(run.dir.path).exit_code == 1
    assert (replication["status"], replication["score"]) == ("incomplete", None)

    model.requests.clear()
    assert replicate()["replication"]["score"] == pytest.approx(0.75)
    assert [request.role for request in model.requests] == ["grade"]


def test_a_large_rubric_is_written_part_by_part(run, replicate, model):
    outline = RUBRIC | {"parts": [part | {"criteria": []} for part in RUBRIC["parts"]]}
    one_part = {"criteria": RUBRIC["parts"][0]["criteria"]}
    replicate(leaves=40, rubric=lambda request: one_part if "of this part alone" in request.text else outline)

    assert sorted("the 30 `criteria`" in request.text for request in model.asked("rubric")) == [False, False, True]
    assert [leaf["id"] for leaf in stored(run, "ors_grade.json")["leaf_grades"]] == ["1.1", "1.2", "2.1", "2.2"]


def test_a_dull_model_gets_a_plain_rubric_and_no_credit(run, replicate):
    replication = replicate(rubric=None, replicate=None, grade=None)["replication"]
    assert "plain rubric" in stored(run, "ors_rubric.json")["generator"]["model"]
    assert (replication["score"], replication["execution"]["executed"]) == (0, False)


def test_a_model_without_tool_calls_writes_one_program(run, replicate):
    replication = replicate(replicate="```python\nopen('results.json', 'w').write('0.0142')\n```")["replication"]
    assert (replication["execution"]["exit_code"], replication["missing"]) == (0, ["plot.png"])
    assert "0.0142" in (run.dir / "repro_sandbox/main.py").read_text()
