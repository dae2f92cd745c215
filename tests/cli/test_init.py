import os
import pty
from pathlib import Path

import pytest

from ari.protocol.reading import read_goal
from support.goal_files import access_of, lay_out
from support.goals import EVALUATOR, researcher, solver
from support.projects import setting_up

FILES = {"solve.py": solver(1.0), "evaluate.py": EVALUATOR}
PLAN = {"metric": "error", "measured_by": "the_project", "run": "python solve.py", "evaluate": "python evaluate.py"}
REPLIES = setting_up({"editable": ["solve.py"], "protected": ["."]}, PLAN)


def test_init_in_a_project_writes_a_goal_that_then_needs_no_model(ari, model):
    lay_out(Path(), FILES)
    model.script = REPLIES

    result = ari("init", "--about", "Get closer to the root.", *model.flags)

    goal = read_goal(Path("goal.md"))
    assert "error 0.414214" in result.out
    assert (goal.title, goal.run, goal.evaluate) == ("Get closer to the root", "python solve.py", "python evaluate.py")
    assert access_of(goal) == {"solve.py": "editable", "evaluate.py": "protected"}
    model.script = lambda request: "No idea."
    assert ari("run", "goal.md", "--dry-run", "--json", *model.flags).json["baseline"] == pytest.approx(0.414214, 1e-5)


def test_init_with_no_capable_model_writes_what_the_names_show(ari):
    lay_out(Path(), FILES | {".venv/pyvenv.cfg": "", ".env": ""})

    assert ari("init").code == 0

    assert read_goal(Path("goal.md")).environment == (str(Path(".venv").resolve()),)
    assert "- solve.py" in (text := Path("goal.md").read_text()) and ".env" not in text


@pytest.mark.parametrize(("flags", "answer", "code"), [([], b"n\n", 2), ([], b"\n", 0), (["--yes"], b"n\n", 0)])
def test_a_terminal_is_asked_before_a_models_commands_run(spawn, model, flags, answer, code):
    lay_out(Path(), FILES | {"goal.md": "Get closer."})
    model.script = researcher(others=REPLIES)
    ours, theirs = pty.openpty()
    os.write(ours, answer)

    process = spawn("run", "goal.md", "--dry-run", *flags, *model.flags, stdin=theirs, stderr=theirs)

    assert process.wait(120) == code
    assert (b"Run: `python solve.py`" in os.read(ours, 10_000)) == (not flags)
