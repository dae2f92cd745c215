"""A small goal whose right answers a test can work out, and a scripted researcher for it."""

import itertools
import threading
from textwrap import dedent

from support.model_server import call

GOAL = """\
Make solve.py write a number closer to the square root of two.

Metric: error (minimize)
Run: python solve.py
Evaluate: python evaluate.py
Exclusive: no

## Provided Files
- solve.py
- evaluate.py (protected)
"""

EVALUATOR = """\
import json
guess = float(open("answer.txt").read())
print(json.dumps({"error": abs(guess - 2 ** 0.5)}))
"""

NOISY_EVALUATOR = """\
import json, os, random
guess = float(open("answer.txt").read())
random.seed(f"{os.environ['ARI_SEED']} {guess}")
print(json.dumps({"error": abs(guess - 2 ** 0.5) + 1 + random.gauss(0, 0.02)}))
"""


def solver(guess):
    return f'open("answer.txt", "w").write("{guess}")\n'


def write_goal(folder, goal=GOAL, **files):
    """Write the goal and its files. `a_py="..."` adds or replaces `a.py`."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in ({"solve_py": solver(1.0), "evaluate_py": EVALUATOR, "goal_md": goal} | files).items():
        (folder / ".".join(name.rsplit("_", 1))).write_text(dedent(text))
    return folder / "goal.md"


def researcher(*plays, others=None):
    """A script in which the n-th node to speak makes the calls of the n-th play, one a turn, and then submits.

    A play that is a number writes a solver with that guess. Past the last play, guesses creep up from 1.001.
    """
    waiting = itertools.chain(plays, (1 + step / 1000 for step in itertools.count(1)))
    assigned, lock = {}, threading.Lock()

    def script(request):
        if request.role != "node":
            return others(request) if others else None
        with lock:
            if request.node not in assigned:
                play = next(waiting)
                assigned[request.node] = (
                    [call("write_code", path="solve.py", content=solver(play))] if isinstance(play, float) else play
                )
        steps = assigned[request.node]
        step = steps[request.turn] if request.turn < len(steps) else call("submit", summary="Tried another guess.")
        return step(request) if callable(step) else step

    script.assigned = assigned
    return script
