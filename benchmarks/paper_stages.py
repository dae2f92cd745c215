"""Our own time for the stages after the search, under a model that answers at once.

python benchmarks/paper_stages.py [NODES]
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from ari import api
from support.goals import researcher, write_goal
from support.model_server import ModelServer
from support.writing import author

PLOT = """Caption: The error of each valid node
```python
plt.bar([c["name"] for c in data["configurations"]], [c["values"]["error"] for c in data["configurations"]])
```"""


def cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def main(nodes: int) -> None:
    with tempfile.TemporaryDirectory() as folder, ModelServer(researcher(1.4, others=author(figure=PLOT))) as model:
        goal = write_goal(Path(folder) / "goal")
        run = api.run(goal, workspace=folder, max_nodes=nodes, until="search", **model.settings)
        wall, cpu = time.perf_counter(), cpu_seconds()
        run = api.paper(run.dir.path)
        wall, cpu = time.perf_counter() - wall, cpu_seconds() - cpu
        started, seconds = {}, {}
        for event in run.events:
            if event.kind == "stage_started":
                started[event.stage] = event.at
            elif event.kind == "stage_finished" and event.stage in started:
                seconds[event.stage] = seconds.get(event.stage, 0) + (event.at - started[event.stage]).total_seconds()
        for stage, spent in seconds.items():
            print(f"{stage:40}{spent:7.2f} s")
        print(f"{'all, some side by side':40}{wall:7.2f} s, {cpu:.2f} s of processor time; the run is {run.status}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 8)
