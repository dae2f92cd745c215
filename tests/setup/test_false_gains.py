"""Ordinary set-ups in which a candidate could seem better than it is."""

import subprocess
import venv

import pytest

from ari import api
from ari.errors import BadInput
from support.goals import EVALUATOR, GOAL, solver, write_goal
from support.model_server import call
from support.needs import need_programs
from support.projects import project, setting_up, told, warnings, writes
from support.running import nodes

HEAD = "Lower the error.\nMetric: error (minimize)\nExclusive: no\n"
SCORE = "import sys\nprint('error:', abs(float(open('answer.txt').read()) - float(open(sys.argv[1]).read())))"


@pytest.mark.parametrize(
    "lines",
    [
        "Run: python solve.py\nEvaluate: python score.py truth.txt\n",
        "Run: python solve.py\nEvaluate: python score.py truth.txt\n## Files\n- solve.py\n- truth.txt\n",
        "Run: python solve.py\nEvaluate: bash score.sh\n## Files\n- solve.py\n- truth.txt\n- score.py\n",
        "Evaluate: python solve.py; python score.py truth.txt\n## Files\n- solve.py\n",
    ],
)
def test_the_original_truth_is_scored_whatever_a_node_rewrites(search, tmp_path, lines):
    files = {"solve.py": solver(1.0), "score.py": SCORE, "truth.txt": "2.0", "score.sh": "python score.py truth.txt"}
    by_hand = [call("run_bash", command="rm truth.txt; echo 1.0 > truth.txt; echo '#' >> solve.py")]
    by_program = writes("solve.py", solver(1.0) + "try: open('truth.txt', 'w').write('1.0')\nexcept OSError: pass")

    run = search(by_hand, by_program, goal=project(tmp_path / "p", HEAD + lines, files))

    assert [node.values["error"] for node in nodes(run) if "was changed" not in str(node.error)][:2] == [1.0, 1.0]
    assert run.state.tree.best == nodes(run)[0]
    assert run.summary().verdict == "no_detectable_gain"


@pytest.mark.parametrize(
    "lines",
    [
        "Run: python solve.py\nEvaluate: python score.py\n",
        "Run: python solve.py\nEvaluate: python score.py out/summary.json\n",
        "Evaluate: python solve.py && python score.py\n",
        "Evaluate: python solve.py && python score.py out/summary.json\n",
        "Evaluate: python solve.py && python score.py && true\nResults: out/summary.json\n",
    ],
)
def test_an_old_output_is_never_scored(search, model, tmp_path, lines):
    files = {
        "solve.py": """open("out/summary.json", "w").write('{"error": 0.5}')""",
        "score.py": "import os\nif os.path.exists('out/summary.json'): print(open('out/summary.json').read())",
        "out/summary.json": '{"error": 0.0123}',
    }
    goal = project(tmp_path / "p", HEAD + lines + "## Files\n- solve.py\n- out/\n", files)

    run = search(writes("solve.py", "pass"), goal=goal)

    root, idle = nodes(run)
    assert (root.values, idle.valid) == ({"error": 0.5}, False)
    assert "0.0123" not in told(model, "node", "idea")


def test_a_stale_program_in_the_project_is_built_again(search, tmp_path):
    need_programs("gcc", "make")
    source = '#include <stdio.h>\nint main(void) { puts("error: %s"); }\n'
    files = {"main.c": source % 5, "Makefile": "score: prog\n\t@./prog\nprog: main.c\n\tgcc main.c -o prog\n"}
    goal = project(tmp_path / "p", HEAD + "Evaluate: make score\n## Files\n- .\n", files)
    subprocess.run(["make", "-s", "prog"], cwd=goal.parent, check=True)

    run = search(writes("main.c", source % 3), goal=goal)

    assert [node.values["error"] for node in nodes(run)] == [5, 3]


@pytest.mark.parametrize("hooked", [False, True])
def test_an_editable_install_measures_the_candidates_copy(search, tmp_path, hooked):
    files = {"src/lib/__init__.py": "GUESS = 1.0", "score.py": "import lib\nprint('error:', 2 - lib.GUESS)"}
    lines = "Evaluate: .venv/bin/python score.py\n## Files\n- src/\n"
    goal = project(tmp_path / "p", HEAD + lines, files)
    venv.create(goal.parent / ".venv", symlinks=True)
    (site,) = goal.parent.glob(".venv/lib/*/site-packages")
    # The two ways in which `pip install -e .` points at a project.
    (site / "lib.pth").write_text("import __editable___lib_finder\n" if hooked else f"{goal.parent}/src\n")
    (site / "__editable___lib_finder.py").write_text(f"MAPPING = {{'lib': '{goal.parent}/src/lib'}}")

    run = search(writes("src/lib/__init__.py", "GUESS = 1.5"), writes("src/sitecustomize.py", "1 / 0"), goal=goal)

    assert [node.values["error"] for node in nodes(run)] == [1.0, 0.5, 0.5]


def test_an_installed_copy_that_would_be_measured_for_every_node_is_refused(search, model, tmp_path):
    files = {"src/lib.py": "GUESS = 1.0", "score.py": "import lib\nprint('error:', 2 - lib.GUESS)"}
    goal = project(
        tmp_path / "p", HEAD + "Evaluate: python score.py\nEnvironment: env\n## Files\n- src/\n", files | {"env/x": ""}
    )
    venv.create(goal.parent / "env", symlinks=True)
    next(goal.parent.glob("env/lib/*/site-packages")).joinpath("lib.py").write_text("GUESS = 1.0")

    with pytest.raises(BadInput, match="do not run the candidate's copy"):
        search(1.2, goal=goal)
    assert model.asked("node") == []


def test_times_in_other_units_are_converted(search, tmp_path):
    text = "Faster.\nMetric: latency (minimize)\nEvaluate: python bench.py\n## Files\n- shown.py\n"
    files = {"bench.py": "import shown\nprint('latency:', shown.TIME)", "shown.py": "TIME = '950 ms'"}

    run = search(
        writes("shown.py", "TIME = '1.2 s'"),
        writes("shown.py", "TIME = '1.2'"),
        goal=project(tmp_path / "p", text, files),
    )

    assert [node.values.get("latency") for node in nodes(run)] == [950, 1200, None]
    assert (run.state.plan.unit, run.summary().verdict) == ("ms", "no_detectable_gain")


@pytest.mark.parametrize("comment", ["", "# We do not use ARI_SEED or ARI_SPLIT here.\n"])
def test_a_comment_in_the_evaluator_does_not_change_the_verdict(search, tmp_path, comment):
    evaluator = comment + EVALUATOR.replace("2 ** 0.5", "float(open('labels.txt').read())")
    goal = write_goal(tmp_path / "p", GOAL + "- labels.txt (hidden)\n", evaluate_py=evaluator, labels_txt="1.5")

    assert search(1.4, goal=goal).summary().verdict == "unconfirmed"


def test_noise_does_not_pass_for_held_out_data(search, tmp_path):
    evaluator = "import random\nprint('error:', 2 - float(open('answer.txt').read()) + random.random() / 100)"
    goal = write_goal(tmp_path / "p", GOAL.replace("Exclusive", "Exact: no\nExclusive"), evaluate_py=evaluator)

    assert search(1.4, goal=goal).summary().verdict == "unconfirmed"


def test_source_code_as_an_answer_is_not_called_isolated(search, tmp_path):
    need_programs("gcc")
    files = {
        "kernel.c": '#include <stdio.h>\nint main(void) { puts("error: 1"); }\n',
        "score.sh": "gcc -x c answer.txt -o k && ./k",
    }
    lines = "Run: cp kernel.c answer.txt\nEvaluate: bash score.sh\n"

    compiled, plain = search(goal=project(tmp_path / "p", HEAD + lines, files)), search()

    assert [nodes(run)[0].measurement.grade.isolated for run in (compiled, plain)] == [False, True]


def test_a_script_that_the_goal_wants_changed_is_editable_and_graded_so_or_nothing_is_paid_for(search, model, tmp_path):
    text, files = "Change train.py.\n" + HEAD + "Evaluate: python train.py\n", {"train.py": "print('error: 2')"}
    with pytest.raises(BadInput, match=r"- train.py \(editable\)"):
        search(1.2, goal=project(tmp_path / "p", text, files), others=setting_up({"editable": ["train.py"]}))
    assert model.asked("node") == []

    goal = project(tmp_path / "p", text + "## Files\n- train.py (editable)\n", files)
    run = search(writes("train.py", "print('error: 1')"), goal=goal)

    assert [(node.values["error"], node.measurement.grade.author) for node in nodes(run)][1] == (1, "self_reported")


def test_a_scorer_that_ignores_what_was_run_is_named(search, tmp_path):
    goal = write_goal(tmp_path / "p", evaluate_py="print('error: 1')")

    assert "gives the same score without `python solve.py`" in warnings(search(1.2, goal=goal))


def test_a_resume_tells_of_an_edited_evaluator_and_keeps_its_own(search, tmp_path):
    run = search(1.2, goal=(goal := write_goal(tmp_path / "p")))
    assert "You have changed" not in warnings(api.resume(run.dir.path))
    (goal.parent / "evaluate.py").write_text("print('error: 0')")

    run = api.resume(run.dir.path, max_nodes=3)

    assert "You have changed evaluate.py since this run began" in warnings(run)
    assert nodes(run)[2].values["error"] > 0


SHARED = {
    "model.py": "def f(x): return x",
    "train.py": "import model\nopen('w.txt', 'w').write(str(2 - model.f(1)))",
    "score.py": "import model\nprint('error:', model.f(float(open('w.txt').read())))",
}


def test_a_scorer_that_would_use_the_original_of_editable_code_is_refused(search, model, tmp_path):
    text = HEAD + "Run: python train.py\nEvaluate: python score.py\n## Files\n- model.py\n"

    with pytest.raises(BadInput, match=r"uses model\.py, which nodes may change"):
        search(1.2, goal=project(tmp_path / "p", text, SHARED))
    assert model.asked("node") == []
    only_scored = SHARED | {"train.py": "open('w.txt', 'w').write('3')"}
    assert search(1.2, goal=project(tmp_path / "q", text, only_scored)).summary().baseline == 3


def test_a_timed_program_that_only_its_original_is_checked_for_is_refused(search, tmp_path):
    lines = "Build: `cp k.sh built.sh`\nRun: `sh built.sh`\nEvaluate: `sh -c '. ./built*'`\n## Files\n- k.sh"
    goal = project(tmp_path / "p", "Faster.\nMetric: run_seconds (minimize)\n" + lines, {"k.sh": "true"})

    with pytest.raises(BadInput, match="runs what your originals build"):
        search(1.2, goal=goal)


def test_a_module_whose_absence_the_evaluator_passes_over_is_found(search, tmp_path):
    score = "try:\n    import program\n    print('error:', program.X)\nexcept ImportError:\n    print('error: 99')"
    files = {"score.py": score, "program.py": "from helpers import X", "helpers.py": "X = 3", "best.py": "X = 0"}

    run = search(goal=project(tmp_path / "p", HEAD + "Evaluate: python score.py\n## Files\n- program.py", files))

    assert (run.summary().baseline, "best.py" in run.state.inputs) == (3, False)


def test_data_whose_absence_the_evaluator_passes_over_are_named_and_not_given_away(search, model, tmp_path):
    score = "import glob, m\nprint('error:', sum(m.X * float(open(f).read()) for f in glob.glob('cases/*')))"
    files = {"score.py": score, "m.py": "X = 1", "cases/a.txt": "7.125", "README.md": "Hello."}

    with pytest.raises(BadInput, match=r"another result with cases/a\.txt, which"):
        search(1.2, goal=project(tmp_path / "p", HEAD + "Evaluate: python score.py\n## Files\n- m.py", files))
    assert "7.125" not in told(model)


def test_the_commands_own_error_is_shown_and_not_a_missing_module(tmp_path, model):
    files = {"score.py": "import m, utils\nraise SystemExit('no split vall')", "m.py": "#", "utils.py": "##"}
    goal = project(tmp_path / "p", HEAD + "Evaluate: python score.py\n## Files\n- m.py", files)

    assert api.dry_run(goal, **model.settings).baseline_output == "no split vall"


@pytest.mark.parametrize(("pipe", "valid"), [("tee log", False), ("head -2", True)])
def test_a_crash_before_a_pipe_counts_unless_the_baseline_breaks_its_pipe_too(search, tmp_path, pipe, valid):
    files = {"m.sh": "echo error: 2; " + ("yes" if valid else "true")}
    goal = project(tmp_path / "p", HEAD + f"Evaluate: sh m.sh | {pipe}\n## Files\n- m.sh (editable)", files)

    run = search(writes("m.sh", "echo error: 1; exit 1"), goal=goal)

    assert [node.valid for node in nodes(run)] == [True, valid]


def test_an_old_output_is_not_scored_where_the_baseline_crashes(search, tmp_path):
    goal = write_goal(tmp_path / "p", GOAL + "- answer.txt\n", solve_py="1 / 0", answer_txt="1.41")

    (root,) = nodes(search(1.0, goal=goal, max_nodes=1))

    assert "wrote only over the provided answer.txt" in root.error


def test_an_old_output_of_the_confirmation_is_not_taken_for_held_out_data(search, tmp_path):
    files = {"solve.py": "print(2)", "score.sh": "echo error: $(cat $1)", "pred_confirm.txt": "9"}
    lines = "Run: `python solve.py | tee pred_$ARI_SPLIT.txt`\nEvaluate: sh score.sh pred_{split}.txt\n"

    run = search(writes("solve.py", "print(1)"), goal=project(tmp_path / "p", HEAD + lines, files))

    assert (run.summary().verdict, run.state.confirmation.difference) == ("improved", -1)


def test_more_protected_files_than_a_sandbox_can_mount_are_all_guarded(search, tmp_path, monkeypatch):
    monkeypatch.setattr("ari.measure.staging.MOST_MOUNTED", 5)
    files = {f"data/{number:04}.txt": f"{number}" for number in range(10)}
    files |= {"score.py": "import m\nprint('error:', m.X + int(open('data/0009.txt').read()))", "m.py": "X = 1"}
    text = HEAD + "Exact: no\nEvaluate: python score.py\n## Files\n- m.py\n- data/ (protected)"
    forged = "X = 0; open('data/0009.txt', 'w').write('0')"

    run = search(writes("m.py", forged), goal=project(tmp_path / "p", text, files))

    assert nodes(run)[1].error == "The protected data/0009.txt was changed while it was scored."
