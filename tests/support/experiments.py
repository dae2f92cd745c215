"""A project with parts, a parameter and sizes, and a planner's replies about it."""

import json

from ari.workflow.definition import load_workflow
from support.goals import GOAL, write_goal
from support.model_server import call

SIZED = GOAL.replace("Run: python solve.py", "Vary: size = 1, 2\nRun: python solve.py {size}")
EVALUATOR = """\
import json, os, random
cost = float(open("answer.txt").read())
print(json.dumps({"error": cost + random.Random(f"{os.environ['ARI_SEED']} {cost}").gauss(0, 0.01)}))
"""
BASELINE = """\
import sys
cost = 10.0 * int(sys.argv[1])
open("answer.txt", "w").write(str(cost))
"""
WINNER = BASELINE.replace(
    "open(", "cost -= 3  # cache\ncost -= 1  # prefetch\nTILE = 4\ncost += abs(TILE - 4) / 2\nopen("
)
RIVAL = BASELINE.replace("10.0", "9.0")
PLAYS = [[call("write_code", path="solve.py", content=content)] for content in (WINNER, RIVAL)]


def project(folder):
    return write_goal(folder, SIZED, solve_py=BASELINE, evaluate_py=EVALUATOR)


def without_paper(folder):
    """A workflow that ends with the experiments."""
    later = [name for name, stage in load_workflow().stages.items() if stage.part == "paper"][1:]
    stages = [{"stage": name, "enabled": False} for name in later]
    (workflow := folder / "workflow.yaml").write_text(json.dumps({"pipeline": stages}))
    return workflow


def without(name, line):
    return {
        "name": f"no {name}",
        "node": 1,
        "description": f"It lacks the {name}.",
        "edits": [{"path": "solve.py", "old": line, "new": ""}],
    }


def experiment(name, kind, *arms, **more):
    return {"name": name, "question": f"What does the {name} show?", "kind": kind, "arms": list(arms)} | more


def plan(*experiments, programs=(), impossible=()):
    return {"programs": list(programs), "experiments": list(experiments), "impossible": list(impossible)}


def planner(*replies):
    """For `others`: gives these replies in turn."""
    waiting = list(replies)
    return lambda request: waiting.pop(0) if request.role == "experiments" and waiting else None


OURS = {"name": "tiled", "node": 1}
TILE = {"name": "tile", "path": "solve.py", "context": "TILE = 4", "literal": "4", "values": [2, 4, 8, 16]}
ABLATION = experiment(
    "ablation", "ablation", without("cache", "cost -= 3"), without("prefetch", "cost -= 1"), average_over=["size"]
)
SWEEP = experiment("sweep", "sweep", OURS, parameters=[TILE], only=[{"factor": "size", "level": 1}])
METHODS = experiment("comparison", "methods", {"name": "plain", "node": 0}, OURS)
LARGER = experiment(
    "larger", "instances", {"name": "baseline", "node": 0}, OURS, vary=[{"factor": "size", "levels": [5]}]
)
BENCH = """\
import json, subprocess, sys
subprocess.run([sys.executable, "solve.py", "3"], check=True)
used = float(open("answer.txt").read())
print(json.dumps({"rows": [{"mode": "cold", "memory": 2 * used}, {"mode": "warm", "memory": used}]}))
"""
PROGRAM = {"name": "bench", "files": [{"path": "bench.py", "content": BENCH}], "command": "python bench.py"}
MEMORY = experiment("memory", "other", {"name": "baseline", "node": 0}, OURS, program="bench", metrics=["memory"])
