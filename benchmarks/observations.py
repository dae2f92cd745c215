"""Time and memory as the table of observations grows: measuring, export, status and the paper.

Run: python benchmarks/observations.py [OBSERVATIONS ...]

Each size is what one measurement reports, as rows of 4 methods x 5 data sets x epochs. The study takes one measurement
in the search and two repeats. A scripted model answers, and the paper is rendered from the evidence.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from harness import ModelServer, print_table

GOAL = """\
Compare four methods.

Study: yes
Metric: loss (minimize)
Factors: method, dataset, epoch
Seeds: 2
Evaluate: python evaluate.py
Exclusive: no
"""
EVALUATOR = """\
import json, os, random
random.seed(os.environ["ARI_SEED"])
with open("results.json", "w") as file:
    file.write('{{"rows": [' + ",".join(
        f'{{{{"method": "method {{m}}", "dataset": "set {{d}}", "epoch": {{e}}, "loss": {{random.random() / e}}}}}}'
        for m in range(4) for d in range(5) for e in range(1, {epochs} + 1)
    ) + "]}}")
"""
SETTINGS = {"ARI_WRITING": "plain", "ARI_MODEL_FIGURES": "0", "ARI_PDF_ENGINE": "typst", "ARI_PARALLEL": "1"}
IN_PYTHON = "from ari import api; api.open_run().observations()"
OVER_MCP = """\
import asyncio, sys
from mcp import Client, StdioServerParameters
from ari import api
async def main():
    async with Client(StdioServerParameters(command=sys.executable, args=["-m", "ari", "mcp"])) as client:
        assert not (await client.call_tool("get_observations", {"run_id": api.open_run().id})).is_error
asyncio.run(main())
"""


def cost(folder, *arguments, output=os.devnull):
    """The seconds that a Python process takes, and the peak memory of the largest process in it."""
    started = time.monotonic()
    with Path(output).open("wb") as out:
        process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=out, env=os.environ | SETTINGS)
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return f"{time.monotonic() - started:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


def measured(size, model):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "goal.md").write_text(GOAL)
        (folder / "evaluate.py").write_text(EVALUATOR.format(epochs=size // 20))
        ari, table = ("-m", "ari"), folder / "table.csv"
        start = ("run", "goal.md", "--max-nodes=1", "--until=ideas", *model.flags)
        costs = {
            "set-up, with one measurement": cost(folder, *ari, *start),
            "two repeats and their analysis": cost(folder, *ari, "resume", "--until=search"),
            "`ari export` (three measurements)": cost(folder, *ari, "export", output=table),
            "`run.observations()` (the same)": cost(folder, "-c", IN_PYTHON),
            "first page over MCP, start included": cost(folder, "-c", OVER_MCP),
            "`ari paper`, with the bundle's re-run": cost(folder, *ari, "paper"),
            "`ari status`": cost(folder, *ari, "status"),
            "`ari verify`": cost(folder, *ari, "verify"),
        }
        with table.open() as lines, (table := folder / "part.csv").open("w") as part:
            part.writelines(islice(lines, 1 + size))
            assert sum(1 for _ in lines) == 2 * size
        costs["`ari paper --results` (one measurement's rows)"] = cost(
            folder, *ari, "paper", "--results", table, *model.flags
        )
        return costs


if __name__ == "__main__":
    sizes = [int(size) for size in sys.argv[1:]] or [1000, 100_000, 1_000_000]
    with ModelServer() as server:
        columns = [measured(size, server) for size in sizes]
    print_table(
        ["", *(f"{size:,}" for size in sizes)], [[step, *(costs[step] for costs in columns)] for step in columns[0]]
    )
