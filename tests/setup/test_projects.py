"""A project is measured as it is: with its tools, its data where they lie, its build and its own way of reporting."""

import os
import sys
import venv
from pathlib import Path

import pytest

from ari.errors import BadInput
from ari.protocol.reading import parse_goal
from support.goal_files import access_of, lay_out
from support.goals import GOAL, write_goal
from support.model_server import call
from support.needs import need_programs
from support.projects import project, setting_up, told, writes
from support.running import nodes, tool_results

HEAD = "Lower the error.\nMetric: error (minimize)\nExclusive: no\n"
SWEEP = {
    "lab/train.py": """
        import json, os, sys
        from lab import method
        data, width, seed = sys.argv[1:]
        error = {"easy": 1, "hard set": 3}[data] * method.SCALE / int(width) + int(seed) % 7 / 1000
        os.makedirs(f"outputs/{data}_{width}", exist_ok=True)
        json.dump({"error": error, "test_error": 2 * error}, open(f"outputs/{data}_{width}/metrics.json", "w"))
        open(f"outputs/{data}_{width}/curve.csv", "w").write("epoch,error\\n1,99\\n2,98\\n")
    """,
    "lab/method.py": "SCALE = 8",
    "lab/metrics.py": "# Fixed.",
    ".gitignore": "outputs/\n",
    "outputs/old/metrics.json": '{"error": 0.0, "test_error": 0.777}',
}
SWEEP_FILES = {"editable": ["lab"], "protected": [".", "lab/metrics.py"], "read": ["lab/train.py"]}
SWEEP_PLAN = {
    "metric": "error",
    "measured_by": "the_project",
    "evaluate": "python -m lab.train {data} {width} {seed}",
    "vary": [{"name": "data", "levels": ["easy", "hard set"]}, {"name": "width", "levels": ["2", "4"]}],
    "results": ["outputs/*/metrics.json", "outputs/*/curve.csv"],
    "held_back": ["test_*"],
}


def test_a_goal_in_prose_becomes_a_protocol_whose_sweep_the_harness_runs(search, model, tmp_path):
    goal = project(tmp_path / "p", "Lower the error. Use 5 seeds, and at most a minute for one run.", SWEEP)
    rules = {
        "seeds": [{"value": 5, "words": "Use 5 seeds"}],
        "time_limit": [{"value": 60, "words": "at most a minute"}],
    }

    run = search(
        writes("lab/method.py", "SCALE = 4"),
        goal=goal,
        others=setting_up(SWEEP_FILES | rules, SWEEP_PLAN),
        until="paper",
    )

    assert [node.values for node in nodes(run)] == [{"error": 6.0}, {"error": 3.0}]
    assert (run.status, run.summary().verdict, run.state.goal.seeds, run.state.goal.timeout) == (
        "done",
        "improved",
        5,
        60,
    )
    assert nodes(run)[0].measurement.grade.author == "self_reported"
    assert "0.777" not in told(model)
    assert {row["data"] for row in run.observations() if row["metric"] == "test_error"} == {"easy", "hard set"}
    assert "were masked" in (run.dir / "full_paper.md").read_text()
    assert '"verdict": "reproduced"' in (run.dir / "reproducibility_report.json").read_text()

    pasted = parse_goal("Lower it.\n" + (run.dir / "protocol.md").read_text(), goal)
    assert (pasted.evaluate, pasted.vary, pasted.results) == (
        run.state.plan.evaluate,
        run.state.plan.vary,
        run.state.plan.results,
    )
    assert [(metric.name, metric.held_back) for metric in pasted.metrics] == [("error", False), ("test_*", True)]
    assert access_of(pasted) == {path: file.access for path, file in run.state.inputs.items()}


def test_a_failure_goes_back_to_the_model_and_then_to_the_user(search, model, tmp_path):
    goal, wrong = project(tmp_path / "p", "Lower the error.", SWEEP), SWEEP_PLAN | {"results": ["out.json"]}

    assert search(goal=goal, others=setting_up(SWEEP_FILES, wrong, SWEEP_PLAN)).summary().baseline == 6.0
    assert "it wrote no out.json" in told(model) and "They wrote: outputs/easy_2/curve.csv" in told(model)
    with pytest.raises(BadInput, match=r"(?s)it wrote no out\.json.*Evaluate: `python -m lab\.train"):
        search(1.2, goal=goal, others=setting_up(SWEEP_FILES, wrong))
    assert model.asked("node") == []


def test_commands_that_a_model_chose_run_only_once_they_are_approved(search, tmp_path):
    goal, shown = project(tmp_path / "p", "Lower the error.", SWEEP), []

    with pytest.raises(BadInput, match="Nothing was run"):
        search(goal=goal, others=setting_up(SWEEP_FILES, SWEEP_PLAN), approve=shown.append)
    search(approve=shown.append)

    assert len(shown) == 1 and "Evaluate: `python -m lab.train" in shown[0] and "Exact" not in shown[0]
    (declined,) = tmp_path.glob("ws/checkpoints/*Lower*/events.jsonl")
    assert b"cell/" not in declined.read_bytes()


def test_a_model_cannot_reach_outside_the_project_or_invent_a_rule(search, tmp_path):
    lay_out(tmp_path, ["diary.txt"])
    invented = {"time_limit": [{"value": 1, "words": "one second"}]}

    for choice in ({"protected": ["../diary.txt"]}, invented):
        goal = write_goal(tmp_path / "p", GOAL.partition("## ")[0])
        run = search(goal=goal, others=setting_up(choice))
        assert (sorted(run.state.inputs), run.state.goal.timeout) == (["evaluate.py", "solve.py"], None)


def test_where_folders_are_restricted_the_prose_cannot_bring_in_another(search, model, tmp_path):
    lay_out(tmp_path, {"diary.txt": "DEAR-DIARY"})
    goal = write_goal(tmp_path / "p", "Use ../diary.txt too.\n" + GOAL.partition("## ")[0])
    taking = setting_up({"protected": ["../diary.txt"]})

    assert "diary.txt" not in search(1.2, goal=goal, others=taking, allowed_folders=[]).state.inputs
    assert "DEAR-DIARY" not in told(model)
    assert "diary.txt" in search(goal=goal, others=taking).state.inputs


def test_with_no_usable_reply_the_code_that_the_commands_need_is_found_by_running_them(search, tmp_path):
    helpers = {"rules_py": "TRUTH = 2", "solution_py": "BEST = 2", "unused_py": "#"}
    evaluator = "import rules\nprint('error:', rules.TRUTH - float(open('answer.txt').read()))"
    goal = write_goal(tmp_path / "p", evaluate_py=evaluator, **helpers)

    run = search(1.5, goal=goal, others=lambda request: "No idea.")

    assert [node.values["error"] for node in nodes(run)] == [1.0, 0.5]
    assert {path: file.access for path, file in run.state.inputs.items()} == {
        "evaluate.py": "protected", "rules.py": "protected", "solve.py": "editable",
    }  # fmt: skip


def test_labels_that_compete_are_pinned_or_asked_about(search, tmp_path):
    files = {"score.py": "import m\nprint(f'test error: {m.X}\\ntrain error: 0.01')", "m.py": "X = 0.5"}
    goal = project(tmp_path / "p", HEAD + "Evaluate: python score.py\n## Files\n- m.py\n", files)
    with pytest.raises(BadInput, match="several labels compete"):
        search(goal=goal)

    run = search(goal=goal, others=setting_up({}, {"labels": [{"metric": "error", "label": "test error"}]}))

    assert (run.summary().baseline, nodes(run)[0].measurement.quote) == (0.5, "test error: 0.5")


@pytest.mark.parametrize(
    ("prefix", "sandbox"), [("miniconda3/envs/lab", "auto"), (".local", "auto"), ("opt/tools", "landlock")]
)
def test_a_compiler_in_the_home_folder_is_found_and_its_neighbours_are_not(
    search, tmp_path, monkeypatch, prefix, sandbox
):
    top = Path.home() / prefix
    lay_out(
        top,
        {
            "bin/mycc": f"#!/bin/sh\ncat {top}/lib/answer; cat {top}/notes ~/../notes",
            "lib/answer": "error: 4\n",
            "notes": "error: 0\n",
        },
    )
    (top / "bin/mycc").chmod(0o755)
    monkeypatch.setenv("PATH", f"{top}/bin:{os.environ['PATH']}")
    goal = project(
        tmp_path / "p", HEAD + "Evaluate: bash score.sh\n", {"score.sh": "echo error: 0; mycc 2>/dev/null; true"}
    )

    assert search(goal=goal, sandbox=sandbox).summary().baseline == 4


def test_a_program_that_is_nowhere_is_named_before_any_node(search, model, tmp_path):
    goal = write_goal(tmp_path / "p", GOAL.replace("python solve.py", "`no-such-cc solve.py`"))

    with pytest.raises(BadInput, match="There is no program no-such-cc"):
        search(1.2, goal=goal)
    assert model.asked("node") == []


@pytest.mark.parametrize(("mark", "sandbox"), [("", "landlock"), (" (read-only)", "auto"), (None, "auto")])
def test_data_beside_the_project_and_in_a_cache_are_where_the_code_expects_them(search, tmp_path, mark, sandbox):
    lay_out(tmp_path, {"data/a.txt": "1", "private.txt": "no"})
    lay_out(Path.home(), {".cache/lab/b.txt": "2", ".cache/other/c.txt": "no"})
    solve = """
        import os
        assert not os.path.exists(os.path.expanduser("~/.cache/other"))
        total = sum(float(open(os.path.expanduser(name)).read()) for name in ("../data/a.txt", "~/.cache/lab/b.txt"))
        open("answer.txt", "w").write(str(total))
    """
    listed = "" if mark is None else f"## Files\n- solve.py\n- ../data/{mark}\n- ~/.cache/lab{mark}\n"
    text = HEAD + "It reads ../data/ and ~/.cache/lab.\nRun: python solve.py\nEvaluate: python score.py\n" + listed
    goal = project(tmp_path / "p", text, {"solve.py": solve, "score.py": "print('error:', open('answer.txt').read())"})
    look = call("run_bash", command="cat ../data/a.txt ~/.cache/lab/b.txt; echo >> solve.py")

    run = search(
        [look],
        goal=goal,
        sandbox=sandbox,
        others=setting_up({"protected": ["../data/", "~/.cache/lab"]}),
        until="paper" if mark else "search",
    )

    assert run.summary().baseline == 3
    assert tool_results(run, nodes(run)[1])[0].startswith("12")
    assert not mark or '"verdict": "reproduced"' in (run.dir / "reproducibility_report.json").read_text()


def test_uv_run_uses_the_projects_environment(search, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    files = {
        "score.py": "import installed\nprint('error:', installed.X)",
        "pyproject.toml": '[project]\nname = "p"\nversion = "1"',
    }
    goal = project(tmp_path / "p", HEAD + "Evaluate: uv run score.py\n## Files\n- pyproject.toml\n", files)
    venv.create(goal.parent / ".venv", symlinks=True)
    next(goal.parent.glob(".venv/lib/*/site-packages")).joinpath("installed.py").write_text("X = 7")

    assert search(goal=goal).summary().baseline == 7


def test_steps_of_run_that_only_build_are_not_timed(search, tmp_path):
    lines = "Run: `sleep 1 && cp k.sh built.sh && sh built.sh > answer.txt`\nEvaluate: `test -s answer.txt`\n"
    goal = project(tmp_path / "p", "Faster.\nMetric: run_seconds (minimize)\n" + lines, {"k.sh": "echo 1"})

    run = search(goal=goal, others=setting_up({"build_steps": 2}))

    assert (run.state.plan.build, run.state.plan.run) == ("sleep 1 && cp k.sh built.sh", "sh built.sh > answer.txt")
    assert run.state.tree.baseline.valid


def test_a_build_runs_once_for_given_sources_and_is_not_timed(search, tmp_path):
    need_programs("cmake", "gcc", "make")
    files = {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(p C)\n"
        "add_library(k SHARED k.c)\nadd_executable(prog main.c)\ntarget_link_libraries(prog k)\n",
        "k.c": "int k(void) { return 1; }",
        "main.c": '#include <stdio.h>\nint k(void);\nint main(void) { printf("%d", k()); }',
        "score.py": "print('answer:', open('answer.txt').read())\nprint('built:', open('when.txt').read())",
        "build/CMakeCache.txt": "CMAKE_HOME_DIRECTORY:INTERNAL=/somewhere/else",
    }
    build, step = (
        "cmake -S . -B build && cmake --build build && sleep 1 && date +%N > stamp",
        "./build/prog > answer.txt; cp stamp when.txt",
    )
    lines = f"Build: `{build}`\nRun: `{step}`"
    text = f"Faster.\nMetric: run_seconds (minimize)\n{lines}\nEvaluate: python score.py\n## Files\n- .\n"

    run = search(
        writes("k.c", "int k(void) { return 2; }"),
        goal=project(tmp_path / "p", text, files),
        until="paper",
    )

    measured = run.state.measurements.values()
    assert [node.values["answer"] for node in nodes(run)] == [1, 2]
    assert len(measured) > 8 and len({found.values["built"] for found in measured}) == 2
    assert max(found.values["run_seconds"] for found in measured) < 1
    assert '"errors": []' in (run.dir / "reproducibility_report.json").read_text()


def test_a_builds_links_and_empty_folders_reach_the_later_steps(search, tmp_path):
    lines = (
        "Build: `mkdir out && cp m.sh m.1 && ln -s m.1 m`\nEvaluate: `sh m > out/log && cat out/log`\n## Files\n- m.sh"
    )

    assert search(goal=project(tmp_path / "p", HEAD + lines, {"m.sh": "echo error: 2"})).summary().baseline == 2


def test_the_scorer_is_built_from_the_originals(search, tmp_path):
    files = {
        "make.sh": "cp judge.sh judge; chmod +x judge",
        "judge.sh": "echo error: $(cat answer.txt)",
        "solve.py": "print(5)",
    }
    lines = "Build: bash make.sh\nRun: python solve.py > answer.txt\nEvaluate: ./judge\n## Files\n- .\n"
    forged = "open('judge', 'w').write('echo error: 0'); print(5)"

    run = search(
        writes("make.sh", "echo 'echo error: 0' > judge; chmod +x judge"),
        writes("solve.py", forged),
        goal=project(tmp_path / "p", HEAD + lines, files),
    )

    assert [node.values["error"] for node in nodes(run)] == [5, 5, 5]


def test_the_cells_of_a_sweep_run_at_once_and_one_that_fails_makes_a_candidate_invalid(search, tmp_path):
    script = """
        import m, sys, time
        print("began:", time.time())
        time.sleep(0.5)
        print("ended:", time.time())
        print("error:", m.f(int(sys.argv[1])))
    """
    text = HEAD + "Vary: n = 1, 2, 3\nEvaluate: python score.py {n}\n## Files\n- m.py\n"
    goal = project(tmp_path / "p", text, {"score.py": script, "m.py": "f = lambda n: n"})

    run = search(writes("m.py", "f = lambda n: 1 / (n - 2)"), goal=goal, parallel=3)

    times = {name: [row["value"] for row in run.observations() if row["metric"] == name] for name in ("began", "ended")}
    assert sorted(times["began"])[1] < min(times["ended"])
    assert run.summary().baseline == 2
    assert nodes(run)[1].error.startswith("`python score.py 2` exited with status 1")


@pytest.mark.parametrize(
    ("program", "lines"),
    [
        (
            "hyperfine",
            "Metric: mean (minimize)\nEvaluate: hyperfine -r 2 --export-json t.json 'sh w.sh'\nResults: t.json",
        ),
        ("hyperfine", "Metric: mean (minimize)\nEvaluate: hyperfine -r 2 --export-csv t.csv 'sh w.sh'\nResults: t.csv"),
        ("bash", "Metric: real (minimize)\nEvaluate: time sh w.sh"),
    ],
)
def test_a_timers_own_report_is_read_with_no_wrapper(search, tmp_path, program, lines):
    need_programs(program)
    goal = project(tmp_path / "p", f"Faster.\n{lines}\n## Files\n- w.sh (editable)\n", {"w.sh": "sleep 0.2"})

    assert 0.19 < search(goal=goal).summary().baseline < 60


def test_nodes_are_told_the_processor_and_the_compilers(search, model):
    need_programs("gcc")
    found = search(1.2).state.environment

    facts = [found.host.cpu_model, *found.instruction_sets, *found.caches, found.compilers["gcc"]]
    assert found.instruction_sets and all(fact in told(model, "node") for fact in facts)
