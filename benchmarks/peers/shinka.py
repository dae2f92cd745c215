"""ShinkaEvolve: a call and an embedding for a candidate, which it evaluates in a process and stores in SQLite.

No setting changes its poll of 0.1 s, or its cap on workers by the number of cores: on two cores it takes one.
"""

import contextlib
import json
import sqlite3
import sys

from harness import SCORE, TASK, program, timed

from peers import loopback, peer_python

# Its examples import its own package here, which would add seconds to each candidate.
EVALUATOR = f"""\
import sys

_, _, path, _, results = sys.argv
exec(open(path).read())
with open(results + "/metrics.json", "w") as metrics, open(results + "/correct.json", "w") as correct:
    metrics.write('{{"combined_score": %r}}' % {SCORE})
    correct.write('{{"correct": true}}')
"""


def run(folder, model, candidates, workers, *, quickest=False, memory=False):
    (folder / "initial.py").write_text(program(model.lines))
    (folder / "evaluate.py").write_text(EVALUATOR)
    instant = f"local/instant@{model.url}"
    config = {
        "evo": {"task_sys_msg": TASK, "llm_models": [instant], "embedding_model": instant},
        "job": {"python_executable": sys.executable},
        "max_evaluation_jobs": workers,
    }
    if quickest:
        config["evo"] |= {"embedding_model": None, "enable_controlled_oversubscription": True}
        config["verbose"] = False
    (folder / "config.yaml").write_text(json.dumps(config))
    command = [peer_python("shinka"), "-m", "shinka.cli.run", "--task-dir", ".", "--config-fname", "config.yaml"]
    command += ["--results_dir", "results", "--num_generations", candidates + 1]
    return timed(command, cwd=folder, env=loopback(model), memory=memory)


def scores(folder):
    with contextlib.closing(sqlite3.connect(folder / "results" / "programs.sqlite")) as database:
        return [value for (value,) in database.execute("SELECT combined_score FROM programs WHERE correct")]
