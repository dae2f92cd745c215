"""Goals whose evaluators report rows."""

import csv
import io

from support.goals import GOAL, write_goal

# The error falls with the epochs, and is higher on `hard` data. `b` is better than `a` on `easy` data alone.
GRID = """\
import json, os, random
rng = random.Random(os.environ["ARI_SEED"])
shared = abs(float(open("answer.txt").read()) - 2 ** 0.5) + rng.gauss(0, 0.2)
level = {("a", "easy"): 2, ("b", "easy"): 1, ("a", "hard"): 5, ("b", "hard"): 5}
rows = [
    {"method": method, "data": data, "epoch": epoch, "error": base + 1 / epoch + shared + rng.gauss(0, 0.01)}
    for (method, data), base in level.items()
    for epoch in range(1, 11)
]
print(json.dumps({"rows": rows}))
"""
STUDY = GOAL.replace("Exclusive: no", "Exclusive: no\nStudy: yes\nSeeds: 4")


def reporting(folder, document, *lines, **files):
    """A goal with these further lines, whose evaluator prints the Python expression `document`, which knows `guess`."""
    evaluator = f'import json\nguess = float(open("answer.txt").read())\nprint(json.dumps({document}))\n'
    goal = GOAL.replace("Exclusive: no", "\n".join(["Exclusive: no", *lines]))
    return write_goal(folder, goal, evaluate_py=evaluator, **files)


def exported(run):
    run.export(file := io.BytesIO())
    return list(csv.DictReader(io.StringIO(file.getvalue().decode(), newline="")))
