"""`reproduce.sh`, run by a stranger and by ARI, on bundles of real runs."""

import json
import math
import random
import shutil

import pytest

from ari.api.publishing import reproduce
from ari.bundle.kit.comparing import choose, compare, conclude
from ari.bundle.manifest import check_bundle
from ari.bundle.recipe import Recipe
from ari.cli import execute
from ari.rundir.reader import JournalReader
from support.bundles import reproduce_sh, searched
from support.finished_runs import finished_run
from support.goals import EVALUATOR, GOAL, NOISY_EVALUATOR, solver
from support.model_server import call
from support.slurm import running_slurm

SECRET = "1.41421356237309504880"


def rerun(run):
    return reproduce(run.dir.path)["rerun"]


@pytest.fixture(scope="module")
def exact(tmp_path_factory):
    run = searched(tmp_path_factory.mktemp("exact"))
    assert rerun(run)["verdict"] == "reproduced"
    return run


@pytest.fixture
def bundle(exact, tmp_path):
    return shutil.copytree(exact.dir / "ear_published", tmp_path / "a bundle")


def test_the_re_run_is_one_job_of_the_scheduler(exact, tmp_path, monkeypatch):
    shutil.copytree(exact.dir.workspace, tmp_path / "workspace")
    with running_slurm() as slurm:
        monkeypatch.setenv("SLURM_CONF", slurm.variables["SLURM_CONF"])
        result = reproduce(workspace=tmp_path / "workspace", executor="slurm")["rerun"]
        assert 1 <= len(slurm.jobs()) <= 2  # The other tests the sandbox where jobs run.
    assert (result["verdict"], result["executor"]) == ("reproduced", "slurm")
    assert result["bundle_sha256"] == check_bundle(exact.dir / "ear_published").bundle_sha256


def test_an_exact_result_comes_back_and_the_bundle_is_left_as_it_was(bundle, tmp_path):
    before = sorted(bundle.rglob("*"))
    assert reproduce_sh(bundle, "--report", tmp_path / "report.json").returncode == 0

    numbers = {number["label"]: number for number in json.loads((tmp_path / "report.json").read_text())["numbers"]}
    assert {number["status"] for number in numbers.values()} == {"identical"}
    assert numbers["error of C1 in the search"]["measured"] == abs(1.2 - 2**0.5)
    assert sorted(bundle.rglob("*")) == before


@pytest.mark.parametrize(
    ("path", "code", "status", "words"),
    [
        ("code/solve.py", solver(1.400001), 1, "Not reproduced"),
        ("baseline/solve.py", solver(0.9), 1, "Not reproduced"),
        ("code/solve.py", "import absent_package", 1, "absent_package"),
        ("code/evaluate.py", "print('error: nan')", 1, "Not reproduced"),
        ("nodes/C1/solve.py", solver(1.25), 0, "not every other configuration"),
    ],
)
def test_other_code_does_not_give_the_result(path, code, status, words, bundle):
    (bundle / path).write_text(code)
    result = reproduce_sh(bundle)
    assert (result.returncode, words in result.stdout) == (status, True), result.stdout + result.stderr


def test_the_candidate_can_no_more_reach_the_evaluator_than_in_the_search(bundle):
    forged = {"results.json": '{"error": 0}', "evaluate.py": "print('error: 0')", "json.py": "raise SystemExit(1)"}
    writes = "".join(f"open({path!r}, 'w').write({text!r})\n" for path, text in forged.items())
    (bundle / "code/solve.py").write_text(solver(1.4) + writes)
    assert reproduce_sh(bundle).returncode == 0


def test_what_does_not_fit_the_budget_is_named(bundle):
    result = reproduce_sh(bundle, "--budget", 0)
    assert (result.returncode, result.stdout.count(" split\n")) == (0, 2)
    assert "Not re-run" in result.stdout and "C1" in result.stdout.partition("Not re-run")[2]


def test_ari_reproduce_fails_when_the_result_depends_on_something_outside_the_bundle(tmp_path, capsys):
    (tmp_path / "goal/data").mkdir(parents=True)
    (tmp_path / "goal/data/target").write_text("1.5")
    evaluator = EVALUATOR.replace("2 ** 0.5", "float(open('data/target').read())")
    run = searched(tmp_path, GOAL + "- data/ (read-only)\n", plays=[1.4], evaluate_py=evaluator)
    assert (rerun(run)["verdict"], (run.dir / "ear_published/data/data/target").read_text()) == ("reproduced", "1.5")

    (tmp_path / "goal/data/target").write_text("1.6")
    assert execute(["reproduce", str(run.dir.path)]) == 1
    assert "Not reproduced" in capsys.readouterr().out
    assert "changed or removed" in (run.dir / "ear_published/README.md").read_text()


def test_hidden_files_reach_only_the_scoring_step_and_a_stranger_is_told_what_is_missing(tmp_path):
    evaluator = "truth = open('truth.txt').read()\nprint(truth)\n" + EVALUATOR.replace("2 ** 0.5", "float(truth)")
    places = ["truth.txt", "../../supply-run/truth.txt", "../../supply-score/truth.txt"]
    peeking = f"import os\nassert not any(map(os.path.exists, {places}))\n{solver(1.4)}"
    play = [call("write_code", path="solve.py", content=peeking)]
    run = searched(tmp_path, GOAL + "- truth.txt (hidden)\n", plays=[play], evaluate_py=evaluator, truth_txt=SECRET)
    result = rerun(run)

    assert (result["verdict"], result["withheld_files"]) == ("reproduced", ["truth.txt"])
    visible = [run.dir / "reproduce.log", run.dir / "ors_phase1.json", *(run.dir / "ear").rglob("*")]
    assert not any(SECRET in file.read_text() for file in visible if file.is_file())
    stranger = reproduce_sh(run.dir / "ear_published")
    assert (stranger.returncode, "withheld: truth.txt" in stranger.stdout) == (3, True)
    assert reproduce_sh(run.dir / "ear_published", "--supply", tmp_path / "goal").returncode == 0


def test_noise_that_follows_the_seed_comes_back_exactly(tmp_path):
    result = rerun(searched(tmp_path, plays=[1.4], evaluate_py=NOISY_EVALUATOR))
    assert {(number["rule"], number["status"]) for number in result["numbers"]} == {("noisy", "identical")}
    assert "error of C1 minus baseline, confirmed" in [number["label"] for number in result["numbers"]]


def test_an_evaluator_that_loads_the_candidate_and_writes_results_json_is_re_run(tmp_path):
    evaluator = "import json, solve\njson.dump({'measurements': {'Error': 2 - solve.GUESS}}, open('results.json', 'w'))"
    play = [call("write_code", path="solve.py", content="GUESS = 1.5")]
    goal = GOAL.replace("Run: python solve.py\n", "")
    result = rerun(searched(tmp_path, goal, plays=[play], evaluate_py=evaluator, solve_py="GUESS = 1"))
    assert (result["verdict"], result["artifacts"]) == ("reproduced", ["results.json"])


class Recorded:
    """A recorded run's claims, judged against new values that a test makes up."""

    def __init__(self, workspace, kind, **naming):
        run = JournalReader(finished_run(workspace, kind, **naming))
        self.recipe = Recipe(run.state, run.blobs).content

    def verdict(self, new_value):
        trials = self.recipe["trials"]
        recorded = {trial["id"]: trial["values"] for trial in trials}
        measured = {t["id"]: {name: new_value(t, name, old) for name, old in t["values"].items()} for t in trials}
        return conclude([compare(claim, recorded, measured) for claim in self.recipe["claims"]], [])[0]


def test_unseeded_noise_seldom_raises_a_false_alarm_and_a_lost_gain_always_does(tmp_path):
    run, chance = Recorded(tmp_path, "gain", metric="loss", unit=""), random.Random(0)

    def alarms(candidate):
        def new_value(trial, name, old):
            mean = {"baseline": 2.41837, "C3": candidate}.get(trial["configuration"], old)
            return chance.gauss(mean, 0.05) if name == "loss" else old

        return sum(run.verdict(new_value) == "not_reproduced" for _ in range(200))

    assert alarms(1.26) <= 4
    assert alarms(1.5) == 200


@pytest.mark.parametrize("kind", ["gain", "unconfirmed", "study"])
def test_timings_are_judged_by_their_ratios(kind, tmp_path):
    run = Recorded(tmp_path, kind)
    assert run.verdict(lambda trial, name, old: old * 5 if "time" in name else old) == "reproduced"
    assert run.verdict(lambda trial, name, old: 2.4 if "time" in name else old) == "not_reproduced"


@pytest.mark.parametrize(("kind", "verdict"), [("gain", "reproduced"), ("null", "not_reproduced")])
def test_a_larger_speed_up_bears_out_a_gain_but_not_a_null_result(kind, verdict, tmp_path):
    def faster(trial, name, old):
        return old / 4 if (trial["configuration"], name) == ("C3", "solve_time") else old

    assert Recorded(tmp_path, kind).verdict(faster) == verdict


def test_a_slow_evaluator_is_repeated_only_for_the_main_results(tmp_path):
    recipe = Recorded(tmp_path, "gain").recipe
    assert [(t["configuration"], t["confirms"]) for t in choose(recipe, 2)] == [
        ("C3", False),
        ("baseline", False),
        ("C3", True),
        ("baseline", True),
    ]
    assert {t["configuration"] for t in choose(recipe, math.inf, ["C4"])} == {"C3", "baseline", "C4"}
