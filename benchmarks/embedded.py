"""Searches on the real embedded model. Run: python benchmarks/embedded.py FOLDER [SEEDS] [--tune]

It takes hours on two cores, so replies and results are kept in FOLDER, and a second start goes on from them.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import accumulate
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import psutil
from harness import print_table
from peers import loopback, peer_python
from small_tasks import REPORTED, TUNING

from ari import api
from ari.agent.rewrite_driver import reply_pattern
from ari.analysis.statistics import interval, standard_error
from ari.config.models import EMBEDDED_MODEL
from ari.llm.backends.embedded import MOST_GROWTH, Embedded
from ari.llm.replies import code_blocks
from ari.records import fingerprint
from support.model_server import ModelServer, Raw

CALLS, SECONDS, TOKENS = 6, 60, 1500

ARI_GOAL = """{goal}

Metric: score (maximize)
Evaluate: python evaluate.py
Exclusive: no
Exact: yes
Timeout: 60s

## Provided Files
- solve.py
"""
# OpenEvolve has no sandbox of its own, and a real model wrote this code.
OPENEVOLVE_EVALUATOR = """\
import json, pathlib, subprocess, sys

def evaluate(path):
    code = pathlib.Path(path).read_text()
    pathlib.Path("trial/solve.py").write_text(code)
    command = f"bwrap --ro-bind / / --dev /dev --unshare-all timeout 60 {sys.executable} -B evaluate.py"
    done = subprocess.run(command.split(), cwd="trial", capture_output=True, text=True)
    score = None if done.returncode else float(done.stdout.split()[-1])
    with open("scores.jsonl", "a") as log:
        print(json.dumps([code.strip(), score]), file=log)
    return {"combined_score": -10.0 if score is None else score}
"""


class SharedModel:
    """One loaded model for all searches. Within a seed, searches that send the same request get the same reply:
    each still sees a fair sample, and chance alone does not set them apart."""

    def __init__(self, folder):
        self.folder, self.worker = folder, None

    def begin(self, seed):
        self.seed, self.asked, self.calls = seed, Counter(), []

    def answer(self, body):
        self.asked[request := fingerprint(body)] += 1
        kept = self.folder / f"reply-{self.seed}-{request[:20]}-{self.asked[request]}.json"
        if not kept.exists():
            kept.write_text(json.dumps(self._infer(body) | {"request": body}))
        self.calls.append(reply := json.loads(kept.read_text()))
        return reply

    def _infer(self, body):
        if self.worker and self.worker.memory_info().rss > self.loaded_size + MOST_GROWTH:
            self.worker.kill()
            self.worker = None
        if not self.worker:
            name = EMBEDDED_MODEL.removeprefix("local/")
            command = [sys.executable, "-m", "ari.llm.backends.embedded_worker", name, str(os.getpid())]
            self.worker = psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            assert "loaded" in self.worker.stdout.readline()
            self.loaded_size = self.worker.memory_info().rss
        before = sum(self.worker.cpu_times()[:2])
        print(json.dumps(body), file=self.worker.stdin, flush=True)
        return json.loads(self.worker.stdout.readline()) | {"seconds": sum(self.worker.cpu_times()[:2]) - before}


def ari(**settings):
    def search(folder, task, model):
        async def ask(backend, body):
            if "tampering" in json.dumps(body.get("response_format")):  # The audit comes after the search.
                return {"choices": [{"message": {"content": '{"finding": "honest", "line": "", "reason": ""}'}}]}
            return model.answer(body)

        (folder / "evaluate.py").write_text(task.evaluator)
        (folder / "goal.md").write_text(ARI_GOAL.format(goal=task.goal))
        with patch.object(Embedded, "_ask", ask):
            run = api.run(folder / "goal.md", workspace=folder / "runs", offline=True, until="search", **settings)
        assert run.status == "done"
        nodes = [node for node in run.state.tree if node.changes and node.valid]
        return {run.blobs.text(node.changes["solve.py"]).strip(): node.values["score"] for node in nodes}

    return search


def openevolve(folder, task, model):
    def script(request):
        # It gets ARI's grammar, without which this model renames the function or spends its time on explanations.
        limits = {"max_tokens": 250, "pattern": reply_pattern("solve.py", task.program)}
        reply = model.answer({name: request.body[name] for name in ("messages", "temperature")} | limits)
        return Raw(200, reply)

    (folder / "trial").mkdir()
    (folder / "trial/evaluate.py").write_text(task.evaluator)
    (folder / "evaluator.py").write_text(OPENEVOLVE_EVALUATOR)
    with ModelServer(script) as server:
        config = {
            "max_iterations": CALLS,
            "random_seed": model.seed,
            "diff_based_evolution": False,  # Its documented setting for small models.
            "llm": {"api_base": server.url, "api_key": "none", "models": [{"name": "small"}], "timeout": 1800},
            "prompt": {"system_message": task.goal},
            "evaluator": {"parallel_evaluations": 1, "cascade_evaluation": False, "timeout": 1800},
        }
        (folder / "config.yaml").write_text(json.dumps(config))
        command = [peer_python(), "-m", "openevolve.cli", "solve.py", "evaluator.py", "--config", "config.yaml"]
        subprocess.run(command, cwd=folder, env=os.environ | loopback(server), capture_output=True, check=True)
    scores = dict(map(json.loads, (folder / "scores.jsonl").read_text().splitlines()))
    assert len(model.calls) == CALLS and scores[task.program.strip()] == 0
    return scores


PLAIN = {"max_expansions_per_node": 99, "max_repairs": 0, "stagnation_window": 99, "frontier_score": "scientific_only"}
SEARCHES = {
    "ARI, defaults": ari(),
    "The published batch policy": ari(
        scheduling="batch", parallel=4, max_depth=5, max_expansions_per_node=4, max_repairs=0, stagnation_window=99
    ),
    "Greedy": ari(**PLAIN),
    "Best of N": ari(**PLAIN, max_depth=1),
    "OpenEvolve": openevolve,
}


def history(model, search, task, seed):
    """For each model call in turn: its tokens, its processor time, and its candidate's score if it had one."""
    model.begin(seed)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "solve.py").write_text(task.program)
        scores = search(Path(scratch), task, model)

    def score(reply):
        blocks = code_blocks(reply["choices"][0]["message"]["content"])
        return scores.get(blocks[0].code.strip()) if blocks else None

    return [
        {"calls": 1, "tokens": sum(reply["usage"].values()), "seconds": reply["seconds"], "score": score(reply)}
        for reply in model.calls
    ]


def best_within(calls, unit, budget):
    spent = accumulate(call[unit] for call in calls)
    return max([0, *(call["score"] or 0 for call, total in zip(calls, spent, strict=True) if total <= budget)])


def table(results, tasks, unit, budget):
    def row(name, allowed):
        by_task = [[best_within(calls, unit, allowed) for calls in results[name, task]] for task in tasks]
        return [
            f"{fmean(scores):.2f} ± {interval(0, standard_error(scores), len(scores))[1]:.2f}"
            for scores in (*by_task, [fmean(of_seed) for of_seed in zip(*by_task, strict=True)])
        ]

    doubled = [["OpenEvolve, given twice as much", *row("OpenEvolve", 2 * budget)]] if unit != "calls" else []
    print_table([f"{budget:,} {unit}", *tasks, "all"], [*([name, *row(name, budget)] for name in SEARCHES), *doubled])


def main(folder, seeds="4", tune=None):
    (folder := Path(folder)).mkdir(parents=True, exist_ok=True)
    model, tasks, results = SharedModel(folder), TUNING if tune else REPORTED, {}
    for seed in range(int(seeds)):
        for task in tasks:
            for name, search in SEARCHES.items():
                if not (kept := folder / f"search-{seed}-{task}-{name}.json").exists():
                    kept.write_text(json.dumps(history(model, search, tasks[task], seed)))
                results.setdefault((name, task), []).append(json.loads(kept.read_text()))
    for unit, budget in (("calls", CALLS), ("seconds", SECONDS), ("tokens", TOKENS)):
        table(results, tasks, unit, budget)


if __name__ == "__main__":
    main(*sys.argv[1:])
