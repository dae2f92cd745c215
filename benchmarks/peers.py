"""The peers, installed in an environment of their own and pointed at the instant model."""

import json
import subprocess
import sys
from pathlib import Path

from harness import PEERS, TASK, program, timed

REQUIREMENTS = ["openevolve==0.4.1"]

OPENEVOLVE_EVALUATOR = """\
import runpy

def evaluate(path):
    return {"combined_score": -abs(runpy.run_path(path)["solve"]() - 2 ** 0.5)}
"""
# The same work as ours: the candidate runs in a process of its own, as in OpenEvolve's own examples.
OPENEVOLVE_PROCESS_EVALUATOR = """\
import subprocess

def evaluate(path):
    code = f"exec(open({path!r}).read()); print(-abs(solve() - 2 ** 0.5))"
    return {"combined_score": float(subprocess.check_output(["python", "-c", code]))}
"""


def peer_python():
    python = PEERS / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *REQUIREMENTS], check=True)
    return python


def run_openevolve(folder: Path, model, nodes, parallel, *, in_process=False, memory=False):
    folder.mkdir(parents=True)
    (folder / "solve.py").write_text(program(1.0))
    (folder / "evaluate.py").write_text(OPENEVOLVE_EVALUATOR if in_process else OPENEVOLVE_PROCESS_EVALUATOR)
    config = {
        "max_iterations": nodes - 1,
        "diff_based_evolution": False,
        "llm": {"api_base": model.url, "api_key": "none", "models": [{"name": "instant"}]},
        "prompt": {"system_message": TASK},
        "evaluator": {"parallel_evaluations": parallel, "cascade_evaluation": False},
    }
    (folder / "config.yaml").write_text(json.dumps(config))
    command = [peer_python(), "-m", "openevolve.cli", "solve.py", "evaluate.py", "--config", "config.yaml"]
    return timed(command, cwd=folder, env={"OPENAI_API_KEY": "none"}, memory=memory)
