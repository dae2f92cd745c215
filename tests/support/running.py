"""Real runs under a scripted model, and ways to look into them."""

import json
import subprocess
import sys
import time

import pytest

from ari import api
from support.goals import researcher, write_goal
from support.needs import need_programs


@pytest.fixture
def search(model, tmp_path):
    """Runs a search with these plays (see `researcher`), one node at a time unless told otherwise."""

    def run(*plays, goal=None, others=None, **settings):
        model.script = researcher(*plays, others=others)
        defaults = {"max_nodes": len(plays) + 1, "parallel": 1, "until": "search", "judge": False, "max_repairs": 0}
        goal = goal or write_goal(tmp_path / "goal")
        return api.run(goal, workspace=tmp_path / "ws", **model.settings | defaults | settings)

    return run


@pytest.fixture(params=["bwrap", "landlock"])
def sandbox(request):
    if request.param == "bwrap":
        need_programs("bwrap")
    return request.param


def nodes(run):
    return list(run.state.tree)


def tool_results(run, node):
    return [run.blobs.text(call.result) for call in run.state.tool_calls.values() if call.node == node.id]


def view(run, name):
    return json.loads((run.dir / name).read_text())


def start_ari(*arguments):
    command = [sys.executable, "-m", "ari", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result
