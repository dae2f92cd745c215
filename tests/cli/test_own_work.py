"""`ari add`, `ari run --from`, and what is handed over."""

import json
import subprocess

import pytest

from ari import api
from ari.paper.facts import gather_evidence
from support import experiments as x
from support.goals import EVALUATOR, GOAL, NOISY_EVALUATOR, researcher, solver, write_goal
from support.model_server import call
from support.needs import need_programs

PLAIN = ["--set", "writing=plain", "--set", "model_figures=0", "--set", "semantic_review=false"]


def folder_with(place, **files):
    place.mkdir()
    for name, text in files.items():
        (place / name.replace("_", ".")).write_text(text)
    return place


def test_ari_referees_work_done_elsewhere(ari, search, model, tmp_path):
    need_programs("git")
    run = search(goal=write_goal(tmp_path / "goal", evaluate_py=NOISY_EVALUATOR))
    old, new = (solver(guess).rstrip() for guess in (1.0, 1.4))
    (patch := tmp_path / "my.patch").write_text(f"--- a/solve.py\n+++ b/solve.py\n@@ -1 +1 @@\n-{old}\n+{new}\n")
    model.requests.clear()

    added = ari("add", run.dir.path, patch, "--name", "mine", "--json")
    rival = ari("add", run.dir.path, folder_with(tmp_path / "theirs", solve_py=solver(1.2)), "--name", "their way")
    assert (added.code, rival.code, added.json["winner"], model.requests) == (0, 0, None, [])

    done = ari("resume", run.dir.path, "--until", "paper", *PLAIN, "--json")
    run = api.open_run(run.dir.path)
    assert (done.code, done.json["nodes"], done.json["winner"]) == (0, 3, run.node("mine").id), done.err
    assert {row["arm"] for row in run.observations(experiment="rivals")} == {"baseline", "mine", "their way"}
    paper = (run.dir / "full_paper.md").read_text()
    assert "The user supplied mine and their way" in paper and "model wrote the candidates" not in paper
    assert ari("diff", run.dir.path).out == patch.read_text() and not model.asked("node")


def test_what_cannot_be_added_is_refused_with_its_cause_and_changes_nothing(ari, search, tmp_path):
    run = search(1.3)
    (junk := tmp_path / "notes.txt").write_text("Just some words.")
    cases = {
        "protected": (folder_with(tmp_path / "a", solve_py=solver(1.4), evaluate_py="print('error: 0')"), "mine"),
        "ZeroDivisionError": (folder_with(tmp_path / "b", solve_py="1 / 0"), "mine"),
        "does not differ": (tmp_path / "goal", "mine"),
        "very files of C1": (folder_with(tmp_path / "c", solve_py=solver(1.3)), "mine"),
        "another --name": (folder_with(tmp_path / "d", solve_py=solver(1.4)), "../up"),
        "does not exist": (tmp_path / "nowhere", "mine"),
        "patch": (junk, "mine"),
    }
    for cause, (place, name) in cases.items():
        refused = ari("add", run.dir.path, place, "--name", name)
        assert refused.code == 2 and cause in refused.err
    assert api.open_run(run.dir.path).summary() == run.summary()


def test_a_follow_up_starts_from_the_winner_and_knows_the_findings(ari, search, model, tmp_path):
    need_programs("patch")
    first, goal = search(1.3), tmp_path / "goal" / "goal.md"
    flags = [*model.flags, "--workspace", tmp_path / "ws", "--until", "search", "--max-nodes", 2, "--json"]
    model.script = researcher(1.4)

    second = ari("run", goal, "--from", first.id, *flags).json
    assert (second["baseline"], second["verdict"]) == (first.summary().best.value, "improved")
    assert "C1 minus its baseline: -0.3" in model.asked("node")[-1].text
    subprocess.run(["patch", "-p1"], input=ari("diff", second["run_dir"]).out, cwd=goal.parent, text=True, check=True)
    assert (goal.parent / "solve.py").read_text() == solver(1.4)

    clash = ari("run", goal, "--from", first.id, *flags)
    assert clash.code == 2 and "and so have you" in clash.err


def test_a_follow_up_is_not_told_the_values_of_a_metric_that_it_holds_back(search, model, tmp_path):
    evaluator = EVALUATOR.replace('{"error"', '{"test_error": 7 * abs(guess - 2 ** 0.5), "error"')
    metrics = "Metrics: error (minimize), test_error (minimize{})"
    goals = [GOAL.replace("Metric: error (minimize)", metrics.format(mark)) for mark in ("", ", held back")]
    old, new = (write_goal(tmp_path / str(n), text, evaluate_py=evaluator) for n, text in enumerate(goals))
    both = x.experiment("both", "methods", {"name": "plain", "node": 0}, x.OURS, metrics=["error", "test_error"])
    first = search(1.3, goal=old, others=x.planner(x.plan(both)), until="paper", workflow=x.without_paper(tmp_path))
    model.requests.clear()

    second = search(1.4, goal=new, from_run=first.id)

    assert "- test_error (both), tiled minus plain: -2.1" in dict(second.state.started.follows.results).values()
    for told in (*second.state.guidance, model.asked("node")[0].text):
        assert "- error (both), tiled minus plain: -0.3" in told
    for told in (*second.state.guidance, *(request.text for request in model.requests)):
        assert "test_error (both)" not in told and "-2.1" not in told


def test_a_candidate_that_proved_worse_is_handed_over_only_by_name(ari, search, tmp_path):
    brittle = "import os\n" + solver(1.4).replace('"1.4"', '"1.4" if os.environ["ARI_SEED"] == "0" else "0"')
    play = [call("write_code", path="solve.py", content=brittle)]
    run = search(play, until="paper", writing="plain", model_figures=0, semantic_review=False)

    status, diff, bundle = (
        ari("status", run.dir.path, "--json").json,
        ari("diff", run.dir.path),
        run.dir / "ear_published",
    )
    assert (status["status"], status["verdict"], status["winner"], diff.out) == ("done", "worse", None, "")
    assert "No gain was confirmed" in diff.err and "ARI_SEED" in ari("diff", run.dir.path, "--node", "C1").out
    assert [(bundle / place / "solve.py").read_text() for place in ("code", "nodes/C1")] == [solver(1.0), brittle]
    assert json.loads((bundle / "evidence.json").read_text())["winner"] is None
    assert "no winner" in (bundle / "RESULTS.md").read_text()


@pytest.mark.parametrize(
    ("metric", "before", "after", "percent", "unit"),
    [
        ("gain (maximize)", -0.01, 5, None, ""),
        ("quality (maximize, dB)", 20, 30, None, "dB"),
        ("psnr (maximize)", 20, 30, None, ""),
        ("accuracy (maximize, %)", 80, 88, None, "percentage points"),
        ("log_loss (minimize)", 2, 1, 50, ""),
    ],
)
def test_a_percentage_is_given_only_where_a_ratio_means_something(
    search, tmp_path, metric, before, after, percent, unit
):
    evaluator = EVALUATOR.replace('"error": abs(guess - 2 ** 0.5)', f'"{metric.split()[0]}": guess')
    goal = GOAL.replace("error (minimize)", metric)
    run = search(float(after), goal=write_goal(tmp_path / "goal", goal, solve_py=solver(before), evaluate_py=evaluator))

    facts = gather_evidence(run).facts
    assert [fact.value for fact in facts.values() if fact.kind == "percent"] == [percent] * 2 * bool(percent)
    assert facts["confirmed_difference"].unit == unit
