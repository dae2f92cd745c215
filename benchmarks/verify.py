"""How long `ari verify` takes, from the start of the process, as the tree grows. Run: python benchmarks/verify.py"""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from ari.config.keys import Keys
from ari.experiment.measurement import Grade
from ari.rundir.journal import Journal
from ari.rundir.paths import RunDir
from ari.rundir.views import write_views
from support.finished_runs import Recorder, finished_run
from support.model_server import ModelServer
from support.writing import stages

REPEATS = 5


def run_with_paper(workspace: Path, nodes: int) -> RunDir:
    folder = finished_run(workspace)
    with Journal(folder, Keys({})) as journal:
        state = journal.state
        recorder, verdict, root = (
            Recorder(journal, state.plan, Grade(author="user", isolated=True)),
            state.confirmation,
            state.tree.root,
        )
        for number in range(len(state.tree), nodes):
            recorder.node(root.id, "improve", {"solve_time": 1.5 + number / nodes, "tour_length": 10800.5 + number})
        recorder.confirm(**{name: value for name, value in verdict if name not in ("metric", "searched_nodes")})
        write_views(folder, state)
    with ModelServer() as model:
        asyncio.run(stages(folder, model, "nodes_to_science_data", "write_paper_iterative", writing="plain"))
    return folder


def seconds(folder: RunDir) -> tuple[float, float]:
    wall, before = time.monotonic(), os.times()
    subprocess.run([sys.executable, "-m", "ari", "verify", folder.path], check=True, capture_output=True)
    return time.monotonic() - wall, sum(os.times()[2:4]) - sum(before[2:4])


if __name__ == "__main__":
    print(f"{'nodes':>6} {'wall s':>7} {'CPU s':>7}   (median of {REPEATS})")
    with tempfile.TemporaryDirectory() as workspace:
        for size in (50, 2000):
            run = run_with_paper(Path(workspace), size)
            wall, cpu = map(statistics.median, zip(*(seconds(run) for _ in range(REPEATS)), strict=True))
            print(f"{size:>6} {wall:>7.2f} {cpu:>7.2f}")
