import errno
import os
import shutil
import signal
import threading
from collections import Counter

import psutil
import pytest

from ari import api
from ari.errors import BadInput
from support.goals import researcher, solver, write_goal
from support.model_server import Raw, call
from support.running import nodes, start_ari, view, wait_for


def writes(guess):
    return call("write_code", path="solve.py", content=solver(guess))


@pytest.fixture
def midway(model, tmp_path):
    """`ari run` in a process of its own, with its second child in the middle of a long command."""
    marker = f"sleep 2{os.getpid()}"
    slow = call("run_bash", command=f"test -e began || {{ touch began; {marker}; }}")
    table = call("write_code", path="guess.txt", content="1.4")
    reader = call("write_code", path="solve.py", content="open('answer.txt', 'w').write(open('guess.txt').read())")
    model.script = researcher(1.2, [table, slow, reader])
    flags = ["--workspace", tmp_path / "ws", "--max-nodes", 4, "--parallel", 1, "--until", "search"]
    process = start_ari("run", write_goal(tmp_path / "goal"), *model.flags, *flags)

    def sleepers():
        return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == marker.split()]

    wait_for(sleepers)
    yield process, api.open_run(workspace=tmp_path / "ws"), sleepers
    process.kill()
    process.communicate()


def assert_completes(run, model):
    run = api.resume(workspace=run.dir.workspace)
    assert (run.status, len(nodes(run)), run.summary().best.value) == ("done", 4, abs(1.4 - 2**0.5))
    assert set(Counter((request.node, request.turn) for request in model.asked("node")).values()) == {1}
    measured = [event.measurement.id for event in run.events if event.kind == "measured"]
    assert len(measured) == len(set(measured))


def test_after_a_kill_a_half_done_node_goes_on_from_its_last_turn(midway, model):
    process, run, sleepers = midway
    with pytest.raises(BadInput, match="already running"):
        api.resume(run.dir.path)
    process.kill()
    process.wait()
    wait_for(lambda: not sleepers())
    with (run.dir / "events.jsonl").open("ab") as journal:
        journal.write(b'{"kind": "node_fini')

    assert run.status == "interrupted"
    assert_completes(run, model)


@pytest.mark.parametrize(
    ("end", "code"),
    [
        (lambda process, run: run.stop(), 3),
        (lambda process, run: process.send_signal(signal.SIGTERM), 3),
        (lambda process, run: process.send_signal(signal.SIGINT), 130),
    ],
    ids=["stop", "terminate", "interrupt"],
)
def test_a_run_that_is_told_to_end_leaves_nothing_running_and_resumes(midway, model, end, code):
    process, run, sleepers = midway
    end(process, run)

    assert process.wait(60) == code
    assert not sleepers()
    assert "running" not in [node["status"] for node in view(run, "tree.json")["nodes"]]
    assert_completes(run, model)


def test_a_copy_of_a_live_workspace_resumes_by_itself(midway, model, tmp_path):
    _, run, _ = midway
    shutil.copytree(tmp_path / "ws", tmp_path / "copy", symlinks=True)
    shutil.rmtree(tmp_path / "goal")

    assert_completes(api.open_run(workspace=tmp_path / "copy"), model)
    assert run.status == "running"


def test_more_nodes_extend_a_run_and_the_best_survives(search, model):
    run = search(1.41, 1.1, 1.2, max_nodes=2)
    first = run.state.confirmation
    asked = len(model.requests)
    assert api.resume(run.dir.path).state.confirmation == first
    assert len(model.requests) == asked

    run.steer("Try smaller numbers.")
    run = api.resume(run.dir.path, max_nodes=4, max_depth=1)

    assert (len(nodes(run)), run.summary().best.node) == (4, first.node)
    assert run.state.confirmation.searched_nodes == 4
    assert "Try smaller numbers." in model.asked("node")[-1].text
    assert "Try smaller numbers." in model.asked("expand")[-1].text


def test_resuming_a_finished_run_keeps_the_record_of_its_software(search, monkeypatch):
    run = search(1.4)
    monkeypatch.setenv("PATH", "/usr/bin:/bin")  # Another Python, with other packages.
    assert api.resume(run.dir.path).state.environment == run.state.environment
    assert api.resume(run.dir.path, max_nodes=3).state.environment != run.state.environment


def test_a_review_of_several_nodes_is_not_paid_for_again_after_a_kill(search, model):
    run = search(1.1, 1.2, judge=True)
    journal = (run.dir / "events.jsonl").read_text().splitlines(keepends=True)
    first_judged = next(index for index, line in enumerate(journal) if '"node_judged"' in line)
    (run.dir / "events.jsonl").write_text("".join(journal[: first_judged + 1]))

    assert all(node.judgement for node in nodes(api.resume(run.dir.path)))
    assert len(model.asked("judge")) == 1
    assert all("_scientific_score" in node["metrics"] for node in view(run, "tree.json")["nodes"])


def test_a_run_paused_at_its_ideas_goes_on_when_resumed(search):
    run = search(1.2, until="ideas")
    assert (run.status, nodes(run)) == ("done", [])
    assert len(nodes(api.resume(run.dir.path, until="search"))) == 2


def test_the_cost_cap_ends_the_search_in_time_to_confirm(search):
    run = search(max_nodes=50, max_cost=0.5, prices={"openai/scripted": (10, 10)})

    assert (run.status, run.exit_code, run.summary().verdict) == ("stopped", 3, "improved")
    assert 0.3 < run.summary().cost_usd <= 0.4
    assert view(run, "cost_summary.json")["total_cost_usd"] == run.summary().cost_usd
    more = len(nodes(run)) + 1
    assert api.resume(run.dir.path, max_cost=5, max_nodes=more).status == "done"


def test_the_time_limit_ends_a_waiting_node_and_stops_the_run(search):
    release = threading.Event()
    run = search([writes(1.4), lambda request: release.wait(100) and "late"], max_nodes=9, max_time=12)
    release.set()

    assert (run.status, "--max-time" in run.reason) == ("stopped", True)
    assert nodes(run)[1].valid


def test_a_full_disk_stops_the_run_and_loses_nothing(search, monkeypatch):
    write, failures = os.write, []

    def fill_up(descriptor, data):
        if b'"node_finished"' in bytes(data) and b"Tried" in bytes(data) and not failures:
            failures.append(write(descriptor, data[:20]))
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(descriptor, data)

    monkeypatch.setattr(os, "write", fill_up)
    run = search(1.4)
    assert (run.status, "No space left" in run.reason) == ("stopped", True)
    assert api.resume(run.dir.path).summary().verdict == "improved"


def test_replay_rebuilds_the_views_and_folders_with_no_model(search, model):
    run = search(1.4, judge=True)
    before = {
        name: (run.dir / name).read_bytes()
        for name in ("tree.json", "confirmation.json", "cost_trace.jsonl", "idea.json")
    }
    for name in before:
        (run.dir / name).unlink()
    shutil.rmtree(run.dir.experiments)
    asked = len(model.requests)

    api.replay(run.dir.path)

    assert {name: (run.dir / name).read_bytes() for name in before} == before
    assert (run.dir.node(nodes(run)[1].id) / "solve.py").read_text() == solver(1.4)
    assert len(model.requests) == asked


def test_a_run_with_no_valid_result_fails(search, tmp_path):
    crash = [call("write_code", path="solve.py", content="raise ValueError")]
    run = search(crash, crash, max_nodes=2, goal=write_goal(tmp_path / "goal", solve_py=""), until="paper")

    assert (run.exit_code, run.summary().best, run.paper) == (1, None, None)
    assert "No node gave a valid measurement" in run.reason


def test_a_detached_run_is_running_when_its_start_returns(model, tmp_path):
    model.script = researcher(1.4)
    run = api.start(
        write_goal(tmp_path / "goal"), workspace=tmp_path / "ws", max_nodes=2, until="search", **model.settings
    )

    assert run.status in ("running", "done")
    assert run.wait().summary().verdict == "improved"


def test_a_dry_run_measures_the_baseline_and_leaves_no_run(model, tmp_path):
    settings = model.settings | {"workspace": tmp_path / "ws", "prices": {"openai/scripted": (1, 1)}}
    estimate = api.dry_run(write_goal(tmp_path / "goal"), **settings)

    assert estimate.baseline.values == {"error": 2**0.5 - 1}
    assert estimate.cost_usd > 0 and estimate.seconds > 0
    assert (api.runs(tmp_path / "ws"), model.asked("node")) == ([], [])


def test_a_paper_written_midway_does_not_fix_the_verdict(search, model):
    run = search([lambda request: Raw(401, "revoked")], pdf_engine="typst")
    assert api.paper(run.dir.path).summary().verdict == "no_detectable_gain"

    model.script = researcher(1.4)
    assert api.resume(run.dir.path).summary().verdict == "improved"


def test_the_time_after_a_kill_is_not_the_runs(search):
    run = search(1.4)
    journal = run.dir / "events.jsonl"
    *events, _ended = (
        journal.read_text().replace(f'"at":"{run.events[0].at:%Y}', '"at":"2000').splitlines(keepends=True)
    )
    journal.write_text("".join(events))
    run.steer("Go on.")

    assert api.resume(run.dir.path, max_nodes=3, max_time="1h").status == "done"


def test_a_run_refused_at_its_first_request_leaves_no_folder(model, tmp_path):
    model.script = lambda request: Raw(401, {"error": {"message": "Bad key"}})
    with pytest.raises(BadInput, match="Bad key"):
        api.run(write_goal(tmp_path / "goal"), workspace=tmp_path / "ws", **model.settings)
    assert api.runs(tmp_path / "ws") == []


def test_ctrl_c_does_not_wait_out_a_rate_limit(model, tmp_path):
    model.script = researcher([lambda request: Raw(429, {"error": {"message": "Slow down"}}, {"Retry-After": "600"})])
    process = start_ari("run", write_goal(tmp_path / "goal"), *model.flags, "--max-nodes", 2, "--until", "search")
    wait_for(lambda: model.asked("node"))
    wait_for(lambda: any(call.error for call in api.open_run().state.model_calls))
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=100)

    assert process.returncode == 130
    model.script = researcher(1.4)
    assert api.resume().summary().verdict == "improved"
