"""Model calls and tokens until 26 circles reach a given sum of radii: a run of ARI, and OpenEvolve beside it.

Run: python benchmarks/circles.py RUN URL MODEL, where RUN is ARI's run of examples/circle_packing on the capable
model behind that Chat Completions address. OpenEvolve gets as many candidates.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from itertools import accumulate
from pathlib import Path

import httpx2
from harness import print_table
from peers import loopback, peer_python

from ari import api
from support.model_server import ModelServer, Raw

EXAMPLES = Path(__file__).parent.parent / "examples"
LEVELS = (2.6, 2.63, 2.635, 2.63598)

# OpenEvolve has no sandbox of its own, and a real model wrote this code.
EVALUATOR = """\
import json, shutil, subprocess, sys

def evaluate(path):
    shutil.copy(path, "trial/pack.py")
    steps = f"rm -f circles.json && {sys.executable} pack.py >&2 && {sys.executable} evaluate.py"
    command = "bwrap --ro-bind / / --dev /dev --bind . /mnt --chdir /mnt --unshare-all timeout 180 sh -c".split()
    done = subprocess.run([*command, steps], cwd="trial", capture_output=True, text=True)
    score = 0.0 if done.returncode else json.loads(done.stdout)["sum_of_radii"]
    with open("history.jsonl", "a") as log:
        print(json.dumps({"score": score}), file=log)
    return {"combined_score": score}
"""


def ari_history(run):
    """In order, the tokens of each model call and the score of each measurement."""
    for event in run.events:
        if event.kind == "model_called":
            yield {"tokens": event.prompt_tokens + event.completion_tokens}
        elif event.kind == "measured" and event.measurement.valid:
            yield {"score": event.measurement.values["sum_of_radii"]}


def openevolve_history(folder, url, model, candidates):
    def forward(request):
        key = {"Authorization": f"Bearer {os.environ.get('OPENAI_API_KEY', 'none')}"}
        reply = httpx2.post(f"{url}/chat/completions", json=request.body, headers=key, timeout=3600).json()
        with (folder / "history.jsonl").open("a") as log:
            print(json.dumps({"tokens": reply["usage"]["total_tokens"]}), file=log)
        return Raw(200, reply)

    shutil.copytree(EXAMPLES / "circle_packing", folder / "trial")
    shutil.copy(folder / "trial/pack.py", folder)
    (folder / "evaluator.py").write_text(EVALUATOR)
    with ModelServer(forward) as server:
        config = {
            "max_iterations": candidates,
            "diff_based_evolution": False,  # As in its own circle packing example.
            "llm": {"api_base": server.url, "api_key": "none", "models": [{"name": model}], "timeout": 3600},
            "prompt": {"system_message": (folder / "trial/goal.md").read_text().partition("Metric:")[0]},
            "evaluator": {"cascade_evaluation": False},
            "max_code_length": 50_000,
        }
        (folder / "config.yaml").write_text(json.dumps(config))
        command = [peer_python(), "-m", "openevolve.cli", "pack.py", "evaluator.py", "--config", "config.yaml"]
        subprocess.run(command, cwd=folder, env=os.environ | loopback(server), capture_output=True, check=True)
    return list(map(json.loads, (folder / "history.jsonl").read_text().splitlines()))


def row(name, history):
    calls = accumulate("tokens" in step for step in history)
    tokens = accumulate(step.get("tokens", 0) for step in history)
    steps = list(zip((step.get("score", 0) for step in history), calls, tokens, strict=True))
    reached = (next((f"{c} / {t:,}" for score, c, t in steps if score >= level), "never") for level in LEVELS)
    return [name, *reached, f"{max(score for score, _, _ in steps):.6f}"]


def main(folder, url, model):
    run = api.open_run(folder)
    with tempfile.TemporaryDirectory() as scratch:
        peer = openevolve_history(Path(scratch), url, model, len(run.state.tree) - 1)
    print("OpenEvolve spent", sum(step.get("tokens", 0) for step in peer), "tokens in all.\n")
    ours = list(ari_history(run))
    print_table(["Calls / tokens until", *LEVELS, "Best"], [row("ARI, defaults", ours), row("OpenEvolve", peer)])


if __name__ == "__main__":
    main(*sys.argv[1:])
