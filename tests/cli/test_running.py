import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from ari import api
from ari.cli.output import SUMMARY_KEYS
from ari.config.keys import Keys
from ari.rundir import events as e
from ari.rundir.inbox import drain
from ari.rundir.journal import Journal
from support.finished_runs import finished_run
from support.goals import researcher, solver, write_goal
from support.model_server import ModelServer, call
from support.needs import need_programs

SHORT = ["--max-nodes", "3", "--parallel", "1", "--until", "search"]
TRICKY = "[bold red]x[/] [/nothing] \x1b]0;title\x07\x1b[2J :smile:"


def tricky_play(guess):
    return [call("write_code", path="solve.py", content=solver(guess)), call("submit", summary=TRICKY)]


def waiting_researcher():
    """Its nodes get no reply until `release` is set."""
    asked, release, answer = threading.Event(), threading.Event(), researcher()

    def script(request):
        if request.role == "node":
            asked.set()
            release.wait(60)
        return answer(request)

    return script, asked, release


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A workspace with a finished search and, newer, a run that has not begun."""
    folder = tmp_path_factory.mktemp("stored")
    with ModelServer(researcher(tricky_play(1.4), [call("write_code", path="solve.py", content="1/0")])) as model:
        settings = {**model.settings, "workspace": folder / "workspace"}
        run = api.run(write_goal(folder), max_nodes=3, parallel=1, until="search", **settings)
        api.create(folder / "goal.md", **settings)
    return run


def test_under_json_stdout_is_the_summary_and_progress_goes_to_stderr(ari, model, tmp_path):
    model.script = researcher(1.4, 1.2)

    result = ari("run", write_goal(tmp_path), *model.flags, *SHORT, "--json")

    summary = result.json
    assert (result.code, tuple(summary)) == (0, SUMMARY_KEYS)
    assert (summary["status"], summary["nodes"], summary["verdict"]) == ("done", 3, "improved")
    assert (summary["baseline"], summary["best"]["value"]) == pytest.approx((2**0.5 - 1, 2**0.5 - 1.4))
    assert (summary["paper"], summary["cost_usd"]) == (None, None)
    assert re.search(
        r"- evaluate.py \(protected\)\n +- solve.py \(editable\)\n(.*\n)+ +read from: error = 0.41", result.err
    )
    assert re.search(r"Node #1 \w+: error 0.0142136 \(best so far\)", result.err)
    assert ari("status", "--json").json == summary


def test_resume_extends_a_run_and_takes_up_guidance(ari, model, tmp_path):
    model.script = researcher()
    ari("run", write_goal(tmp_path), *model.flags, *SHORT, "--set", "max-depth=7")

    assert ari("steer", "Prefer decimals.").code == 0
    result = ari("resume", "--max-nodes", "4", "--json")

    assert (result.code, result.json["nodes"]) == (0, 4)
    assert "Prefer decimals." in model.asked("node")[-1].text
    assert api.open_run().state.settings["max_depth"] == 7


def test_a_whole_run_ends_with_the_verdict_the_paper_and_the_re_run(ari, model, tmp_path):
    model.script = researcher(1.4)

    result = ari("run", write_goal(tmp_path), *model.flags, "--max-nodes", "2")

    assert result.code == 0, result.err
    assert re.search(r"Verdict +improved: error differs by -0.4, the same on 5 seeds", result.out)
    assert re.search(r"Evidence +the user's evaluator, isolated", result.out)
    assert Path(re.search(r"Paper +(.*)", result.out)[1]).read_bytes().startswith(b"%PDF")
    assert re.search(r"Re-run +Reproduced", result.out)
    assert "--replicate" in result.out

    asked = len(model.requests)
    assert ari("paper", "--json").json["paper"] == ari("replay", "--json").json["paper"] == str(api.open_run().paper)
    assert len(model.requests) == asked


def test_a_run_with_no_valid_result_exits_1(ari, model, tmp_path):
    crash = [call("write_code", path="solve.py", content="raise SystemExit(5)")]
    model.script = researcher(crash, crash, crash)

    result = ari("run", write_goal(tmp_path, solve_py="1/0"), *model.flags, "--max-nodes", "2", "--json")

    assert (result.code, result.json["status"], result.json["best"], result.json["paper"]) == (1, "failed", None, None)


def test_a_dry_run_measures_the_baseline_and_leaves_no_run(ari, model, tmp_path):
    result = ari("run", write_goal(tmp_path), *model.flags, "--dry-run")

    assert result.code == 0
    assert re.search(r"Baseline +error 0.414214", result.out)
    assert model.asked("node") == api.runs() == []


def test_a_dry_run_shows_why_the_baseline_fails(ari, model, tmp_path):
    result = ari("run", write_goal(tmp_path, solve_py="1/0"), *model.flags, "--dry-run", "--json")

    assert (result.code, result.json["baseline"]) == (1, None)
    assert "ZeroDivisionError" in result.err


def test_a_detached_run_can_be_stopped(ari, model, tmp_path):
    model.script, asked, release = waiting_researcher()
    try:
        started = ari("run", write_goal(tmp_path), *model.flags, *SHORT, "--detach", "--json")
        assert (started.code, started.json["status"]) == (0, "running")
        assert asked.wait(60)
        assert re.search(r"▸ . #1 \w+ +running.*Status +running: search_tree\n", ari("status").out, re.DOTALL)
    finally:
        stopped = ari("stop")
        release.set()

    assert f"ari resume {started.json['run_id']}" in stopped.out
    assert api.open_run().wait().status == "stopped"
    assert re.search(r"◦ . #1 \w+ +unfinished", ari("status").out)
    assert [node["status"] for node in ari("status", "--all", "--json").json["tree"]] == ["success", "unfinished"]
    assert ", unfinished" in ari("show", 1).out


def test_an_extended_run_is_searching_though_a_stage_was_cut_off_before(ari):
    with Journal(finished_run(Path("workspace")), Keys({})) as journal:
        journal.record(e.StageStarted(stage="write_paper"))
        journal.record(e.RunResumed(settings=journal.state.settings))
        journal.record(e.StageStarted(stage="search_tree"))
        journal.record(e.NodeCreated(node="node_new", parent=journal.state.tree.root.id, label="improve", direction=""))
        assert re.search(r"Status +running: search_tree\n", ari("status").out)

        journal.record(e.StageStarted(stage="review_paper"))
        assert re.search(r"Status +running: search_tree, review_paper\n", ari("status").out)


def test_long_guidance_in_any_script_is_taken_as_it_is(ari):
    folder, guidance = finished_run(Path("workspace")), "近傍リストを試してください。" * 20

    assert ari("steer", guidance).code == 0
    assert [note.text for note in drain(folder)] == [guidance]


def test_ctrl_c_exits_130_with_a_summary_and_the_run_can_be_resumed(ari, spawn, model, tmp_path):
    model.script, asked, release = waiting_researcher()
    process = spawn("run", write_goal(tmp_path), *model.flags, *SHORT, "--json")
    assert asked.wait(60)

    process.send_signal(signal.SIGINT)
    out, err = process.communicate(timeout=30)
    release.set()

    assert (process.returncode, json.loads(out)["status"]) == (130, "interrupted")
    assert "ari resume" in err
    assert "Traceback" not in err
    assert ari("resume", "--json").json["nodes"] == 3


def test_ctrl_c_does_not_wait_for_a_thread_that_cannot_be_cancelled(model, tmp_path):
    script = """
import asyncio, signal, threading
from ari import cli
from ari.setup import planning

async def stuck(run):
    asyncio.get_running_loop().call_later(0.1, signal.raise_signal, signal.SIGINT)
    await asyncio.to_thread(threading.Event().wait)

planning.prepare = stuck
cli.main()
"""
    command = [sys.executable, "-c", script, "run", write_goal(tmp_path), *model.flags, "--json"]

    result = subprocess.run(command, capture_output=True, timeout=60)

    assert (result.returncode, json.loads(result.stdout)["status"]) == (130, "interrupted")


def test_a_closed_pipe_does_not_end_a_run(spawn, model, tmp_path):
    model.script = researcher()
    process = spawn("run", write_goal(tmp_path), *model.flags, *SHORT)

    process.stdout.close()

    assert (process.stderr.read(), process.wait()) == ("", 0)
    assert api.open_run().summary().nodes == 3


def test_the_live_view_shows_a_models_text_as_text(spawn, model, tmp_path):
    script, asked, release = waiting_researcher()
    first = researcher(tricky_play(1.4))
    model.script = lambda request: first(request) if list(first.assigned) in ([], [request.node]) else script(request)
    screen, terminal = pty.openpty()
    size = {"TERM": "xterm", "COLUMNS": "120", "LINES": "30"}
    process = spawn("run", write_goal(tmp_path), *model.flags, *SHORT, stdout=terminal, env=size)
    os.close(terminal)

    shown = b""
    with os.fdopen(screen, "rb", buffering=0) as stream:
        while b"Folder" not in shown:
            shown += stream.read(4096)
            if b"2/3 nodes" in shown:
                release.set()
        assert process.wait() == 0

    assert asked.is_set()
    assert b"[bold red]x[/] [/nothing] ]0;title[2J :smile:" in shown
    assert b"\x1b[2J" not in shown


def test_status_draws_the_tree(ari, stored):
    out = ari("status", stored.dir.path).out

    assert re.search(r"✓ #0 root +0.414214.*\n★ . #1 \w+ +0.0142136 .*\n✗ .*#2 \w+ +failed", out)
    assert "\x1b" not in out


def test_runs_lists_all_and_survives_a_damaged_one(ari, stored, tmp_path):
    workspace = shutil.copytree(stored.dir.workspace, tmp_path / "copy", symlinks=True)
    (workspace / "checkpoints" / "broken").mkdir()
    (workspace / "checkpoints" / "broken" / "events.jsonl").write_text("nonsense\n")

    result = ari("runs", "--workspace", workspace, "--json")

    assert [run["nodes"] for run in result.json] == [3, 0]
    assert "damaged" in result.err
    assert re.search(rf"{stored.id} +done +3 +error +0.414214 +0.0142136", ari("runs", "--workspace", workspace).out)


def test_show_finds_a_node_in_an_older_run(ari, stored):
    out = ari("show", stored.node("2").id, "--workspace", stored.dir.workspace).out

    assert "ZeroDivisionError" in out
    assert "\n+1/0" in out


def test_the_diff_applies_to_the_users_files(ari, stored, tmp_path):
    need_programs("patch")
    write_goal(tmp_path)

    subprocess.run(["patch", "-p1"], input=ari("diff", stored.dir.path).out, text=True, cwd=tmp_path, check=True)

    assert (tmp_path / "solve.py").read_text() == solver(1.4)
