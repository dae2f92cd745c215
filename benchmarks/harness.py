"""What the benchmarks share: one small task, an instant model that serves any framework, and a timed process."""

import contextlib
import itertools
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.model_server import ModelServer, call

ARI = str(Path(sys.executable).with_name("ari"))
PEERS = Path(os.environ.get("PEERS", Path(__file__).parent / ".peers"))

TASK = "Make solve() in solve.py return a number closer to the square root of two."
GOAL = f"""{TASK}

Metric: score (maximize)
Evaluate: python evaluate.py
Exclusive: no
Exact: yes
"""
EVALUATOR = "from solve import solve\nprint('score:', -abs(solve() - 2 ** 0.5))\n"


def program(guess, seconds=0.0):
    """It sleeps in the search alone, so that the confirmation adds no part of the schedule."""
    wait = (
        f"    import os, time\n    time.sleep({seconds} * (os.environ.get('ARI_SPLIT') != 'confirm'))\n"
        if seconds
        else ""
    )
    return f"# EVOLVE-BLOCK-START\ndef solve():\n{wait}    return {guess}\n# EVOLVE-BLOCK-END\n"


def write_task(folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "solve.py").write_text(program(1.0))
    (folder / "evaluate.py").write_text(EVALUATOR)
    (folder / "goal.md").write_text(GOAL)
    return folder / "goal.md"


class InstantModel(ModelServer):
    """Answers at once with another program, by tool call or in a code block. The n-th takes `durations[n]` to run."""

    def __init__(self, durations=()):
        super().__init__(self.reply)
        self.numbers, self.durations = itertools.count(), list(durations)
        self.first_at, self.candidates_at = None, []

    def reply(self, request):
        self.first_at = self.first_at or time.perf_counter()
        if request.role not in (None, "node") or request.turn:
            return None
        number = next(self.numbers)
        self.candidates_at.append(time.perf_counter())
        code = program(1 + (number + 1) * 0.618034 % 1, self.durations[number] if number < len(self.durations) else 0)
        if request.tools:
            return call("write_code", path="solve.py", content=code)
        return f"<NAME>guess</NAME><DESCRIPTION>Another guess.</DESCRIPTION>\n<CODE>\n```python\n{code}```\n</CODE>"


@dataclass
class Timed:
    started: float
    seconds: float
    peak_mb: float  # Proportional set size of the whole process tree, so shared pages count once.


def timed(command, *, cwd=None, env=None, memory=False):
    """Looking at memory takes processor time, so a run is watched for one thing or the other."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    # Experiments get the same Python under every framework.
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    started, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([*map(str, command)], cwd=cwd, env=environment | (env or {}), stdout=log, stderr=log)
        while memory and process.poll() is None:
            with contextlib.suppress(psutil.Error):
                tree = [top := psutil.Process(process.pid), *top.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in tree))
            time.sleep(0.2)
        if process.wait():
            log.seek(0)
            sys.exit(f"{command} ended with {process.returncode}:\n{log.read()[-3000:]}")
    return Timed(started, time.perf_counter() - started, peak / 2**20)


def run_ari(folder, model, nodes, parallel, *flags, memory=False):
    command = [ARI, "run", write_task(folder), *model.flags, "--max-nodes", nodes, "--parallel", parallel]
    return timed([*command, "--until", "search", *flags], cwd=folder, memory=memory)


def print_table(header, rows):
    for row in itertools.chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
