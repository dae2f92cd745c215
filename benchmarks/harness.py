"""What the benchmarks share: one small task, an instant model that serves any framework, and a timed process."""

import contextlib
import itertools
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from support.model_server import ModelServer, Raw, call

ARI = str(Path(sys.executable).with_name("ari"))

TASK = "Make solve() in solve.py return a number closer to the square root of two."
GOAL = f"""{TASK}

Metric: score (maximize)
Evaluate: python evaluate.py
Exclusive: no
Exact: yes

## Provided Files
- solve.py
"""
SCORE = "-abs(solve() - 2 ** 0.5)"
SCORING = f"print('score:', {SCORE})\n"
EVALUATOR = f"from solve import solve\n{SCORING}"
# Fills a program up to a realistic size. OpenEvolve refuses one of over 10,000 characters.
HELPER = """\
def refine_{0}(value, steps={0}):
    # Newton's method, with the step held back.
    for _ in range(steps):
        error = value * value - 2
        value -= min(error / (2 * value), 1 / {0})
    return value


"""
ANSWER_LINE = re.compile(r"(?<=def solve\(\):\n)    return .+")


def score(guess):
    return -abs(guess - 2**0.5)


def answer_line(guess, seconds=0.0):
    """It sleeps in the search alone, so that the confirmation adds no part of the schedule."""
    wait = f"__import__('time').sleep({seconds} * (__import__('os').getenv('ARI_SPLIT') != 'confirm')) or "
    return f"    return {wait if seconds else ''}{guess}"


def program(lines=2, answer="    return 1.0"):
    helpers = "".join(HELPER.format(number + 1) for number in range(lines // HELPER.count("\n")))
    return f"# EVOLVE-BLOCK-START\n{helpers}def solve():\n{answer}\n# EVOLVE-BLOCK-END\n"


def write_task(folder, lines=2):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "solve.py").write_text(program(lines))
    (folder / "evaluate.py").write_text(EVALUATOR)
    (folder / "goal.md").write_text(GOAL)
    return folder / "goal.md"


def processor_seconds():
    """Of the whole machine less this process: the accounts of a process tree miss what ends inside a sandbox."""
    spent = psutil.cpu_times()
    return spent.user + spent.nice + spent.system - time.process_time()


class InstantModel(ModelServer):
    """Changes one line of a program of `lines` lines at once, in the shortest form that the request allows.

    The n-th candidate takes `durations[n]` to run.
    """

    def __init__(self, durations=(), lines=2):
        super().__init__(self.reply)
        self.durations, self.lines, self.lock = list(durations), lines, threading.Lock()
        self.first_at, self.reply_sizes = None, []
        self.guesses, self.candidates_at, self.processor_at = [], [], []

    def answer(self, request):
        self.first_at = self.first_at or time.perf_counter()
        reply = super().answer(request)
        self.reply_sizes += [len(json.dumps(choice["message"])) for choice in reply.body.get("choices", [])]
        return reply

    def reply(self, request):
        if "input" in request.body:
            return embedding(request)
        if "submit_review" in request.tools:
            return review(request)
        if request.role not in (None, "node") or request.turn:
            return None
        return self.change(request, self.next_answer())

    def next_answer(self):
        with self.lock:
            number = len(self.guesses)
            self.guesses.append(round(1 + (number + 1) * 0.618034 % 1, 6))
            self.candidates_at.append(time.perf_counter())
            self.processor_at.append(processor_seconds())
        return answer_line(self.guesses[number], self.durations[number] if number < len(self.durations) else 0)

    def change(self, request, new):
        # Every framework shows the program to change last.
        shown = ANSWER_LINE.findall(request.text)
        if request.tools:
            edit = call("edit_code", path="solve.py", old=shown[-1], new=new)
            return edit, call("evaluate"), call("submit", summary="Another guess.")
        if "SEARCH/REPLACE" in request.text:
            change = f"<DIFF>\n<<<<<<< SEARCH\n{shown[-1]}\n=======\n{new}\n>>>>>>> REPLACE\n</DIFF>"
        else:
            scoring = SCORING if "prints out the evaluation metric" in request.text else ""  # AIDE has no evaluator.
            change = f"<CODE>\n```python\n{program(self.lines, new)}{scoring}```\n</CODE>"
        return f"<NAME>guess</NAME><DESCRIPTION>Another guess.</DESCRIPTION>\n{change}"


def embedding(request):
    """For ShinkaEvolve. As long as a small local model's: at its default model's 1,536, clustering takes it seconds."""
    numbers = random.Random(str(request.body["input"]))
    vector = [round(numbers.uniform(-1, 1), 8) for _ in range(384)]
    return Raw(200, {"data": [{"index": 0, "embedding": vector}], "usage": {"prompt_tokens": 0, "total_tokens": 0}})


def review(request):
    """For AIDE, whose model reads the score from the candidate's output."""
    printed = re.search(r"^score: (\S+)$", request.text, re.MULTILINE)
    metric = printed and float(printed[1])
    return call("submit_review", is_bug=not printed, summary="It ran.", metric=metric, lower_is_better=False)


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


def searching(nodes, parallel):
    """The flags of a run whose nodes all go to the search."""
    return ["--max-nodes", nodes, "--parallel", parallel, "--set", "evidence_share=0"]


def run_ari(folder, model, nodes, parallel, *flags, memory=False):
    command = [ARI, "run", write_task(folder, model.lines), *model.flags, *searching(nodes, parallel)]
    return timed([*command, "--until", "search", *flags], cwd=folder, memory=memory)


def ari_scores(folder):
    (tree,) = folder.glob("workspace/checkpoints/*/tree.json")
    return [node["metrics"]["score"] for node in json.loads(tree.read_text())["nodes"] if node["has_real_data"]]


def print_table(header, rows):
    for row in itertools.chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
