"""Whole runs under kills and bad replies. The tests take a few; benchmarks/resilience.py takes many."""

import random
import signal
import time
from collections import Counter

import psutil

from ari import api
from ari.api.verifying import verify
from support.goals import NOISY_EVALUATOR, researcher, write_goal
from support.model_server import ModelServer, Raw, completion
from support.running import start_ari, wait_for

NODES = 6


def killed_and_resumed(folder, kill_after_events, *flags):
    """Kill -9 a run once its journal has that many events, and resume it. Returns the run, and its phase."""
    goal, workspace = write_goal(folder / "goal", evaluate_py=NOISY_EVALUATOR), folder / "ws"
    with ModelServer(researcher(1.2, 1.4)) as model:
        options = ["--workspace", workspace, "--max-nodes", NODES, "--parallel", 2, *flags]
        process = start_ari("run", goal, *model.flags, *options)
        journal = wait_for(lambda: next(workspace.glob("checkpoints/*/events.jsonl"), None))
        wait_for(lambda: journal.read_bytes().count(b"\n") >= kill_after_events or process.poll() is not None, 300)
        time.sleep(random.Random(kill_after_events).random() * 0.03)
        process.send_signal(signal.SIGKILL)
        process.communicate()
        before = api.open_run(workspace=workspace)
        wait_for(lambda: not processes_in(folder), 10)

        resumed = start_ari("resume", "--workspace", workspace)
        output, _ = resumed.communicate(timeout=600)
        assert resumed.returncode == 0, output
    run = api.open_run(workspace=workspace)
    assert run.events[: len(before.events)] == before.events
    assert_whole(run)
    assert not processes_in(folder)
    return run, phase_of(before)


def assert_whole(run):
    assert (run.status, sum(node.finished for node in run.state.tree)) == ("done", run.state.settings["max_nodes"])
    done = Counter(event.measurement.id for event in run.events if event.kind == "measured")
    done.update(call.key for call in run.state.model_calls if call.reply)
    assert set(done.values()) == {1}
    assert run.paper.read_bytes().startswith(b"%PDF")
    assert verify(run.dir.path).exit_code == 0


def phase_of(run):
    state = run.state
    if state.ended:
        return "after the end"
    if state.stages:
        return "paper and bundle"
    if not state.tree:
        return "plan and ideas"
    return "confirmation" if sum(node.finished for node in state.tree) == NODES else "search"


def processes_in(folder):
    found = psutil.process_iter(["cmdline", "cwd", "status"])
    return [p for p in found if p.info["status"] != "zombie" and str(folder) in f"{p.info['cmdline']} {p.info['cwd']}"]


def unreliable(script, *, share, outage, seed=0):
    """Spoils a share of the replies, and from the first node's request on answers 503 for `outage` seconds."""
    rng, began = random.Random(seed), []

    def spoiled(request):
        if request.role == "node" and not began:
            began.append(time.monotonic())
        if began and time.monotonic() < began[0] + outage:
            return Raw(503, "<html>Service Unavailable</html>")
        if rng.random() >= share:
            return script(request)
        spoiled.count += 1
        return rng.choice(
            [
                Raw(500, {"error": {"message": "Internal error"}}),
                Raw(429, {"error": {"message": "Rate limit"}}, {"Retry-After": "0.1"}),
                Raw(200, '{"choices": [{"mess'),
                Raw(200, completion("It was cut o", request, "length")),
                "",
                '{"broken": ',
            ]
        )

    spoiled.count = 0
    return spoiled
