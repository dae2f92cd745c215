"""Kills at random moments, then bad replies with an outage. Run: python benchmarks/resilience.py [KILLS]"""

import random
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import print_table

from ari import api
from support.chaos import assert_whole, killed_and_resumed, unreliable
from support.goals import researcher, write_goal
from support.model_server import ModelServer


def kills(scratch, count):
    """Each run is checked: complete, its paper verified, no measurement or reply twice, and no process left."""
    whole, _ = killed_and_resumed(scratch / "whole", 10**6)
    moments = random.Random(0).choices(range(1, len(whole.events) - 3), k=count)

    def attempt(number):
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            try:
                return killed_and_resumed(Path(folder), moments[number])[1], True
            except AssertionError as error:
                print(f"Killed after {moments[number]} events: {error!r}", file=sys.stderr)
                return "failed", False

    with ThreadPoolExecutor(2) as pool:
        outcomes = list(pool.map(attempt, range(count)))
    print(f"{sum(ok for _, ok in outcomes)} of {count} killed runs completed.\n")
    print_table(["Killed during", "Runs"], Counter(phase for phase, _ in outcomes).items())


def bad_replies(scratch):
    with ModelServer(unreliable(researcher(1.2, 1.4), share=0.2, outage=30)) as model:
        run = api.run(write_goal(scratch / "goal"), workspace=scratch / "ws", max_nodes=20, **model.settings)
    assert_whole(run)
    valid = f"{sum(node.valid for node in run.state.tree)} of {len(run.state.tree)} nodes valid"
    print(f"{model.script.count} spoiled replies of {len(model.requests)} and a 30 s outage: {valid}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        bad_replies(Path(directory))
        kills(Path(directory), int(sys.argv[1]) if len(sys.argv) > 1 else 100)
