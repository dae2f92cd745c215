"""OpenEvolve: one call for a candidate, in a pool of worker processes. Its embeddings are off by default."""

import json
import re

from harness import SCORE, TASK, program, timed

from peers import loopback, peer_python

# The same work as ours: the candidate runs in a process of its own, as in OpenEvolve's own examples.
EVALUATOR = f"""\
import subprocess

def evaluate(path):
    code = f"exec(open({{path!r}}).read()); print({SCORE})"
    return {{"combined_score": float(subprocess.check_output(["python", "-c", code]))}}
"""
IN_WORKER_EVALUATOR = f"""\
import runpy

def evaluate(path):
    solve = runpy.run_path(path)["solve"]
    return {{"combined_score": {SCORE}}}
"""


def run(folder, model, candidates, workers, *, in_worker=False, memory=False):
    (folder / "solve.py").write_text(program(model.lines))
    (folder / "evaluate.py").write_text(IN_WORKER_EVALUATOR if in_worker else EVALUATOR)
    config = {
        "max_iterations": candidates,
        "llm": {"api_base": model.url, "api_key": "none", "models": [{"name": "instant"}]},
        "prompt": {"system_message": TASK},
        "evaluator": {"parallel_evaluations": workers, "cascade_evaluation": False},  # The evaluator has one stage.
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    command = [peer_python("openevolve"), "-m", "openevolve.cli", "solve.py", "evaluate.py", "--config", "config.yaml"]
    return timed(command, cwd=folder, env=loopback(model), memory=memory)


def scores(folder):
    """From its log: it saves the programs only at every hundredth."""
    (log,) = folder.glob("openevolve_output/logs/*.log")
    return [float(value) for value in re.findall(r" - Metrics: combined_score=(\S+)", log.read_text())]
