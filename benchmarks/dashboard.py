"""How soon the dashboard shows a run of 2,000 nodes, and a node that has just finished in it.

Needs the `dev` extra and Chromium on PATH. The run is made by recording events, ten for each node.
"""

import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.dashboard import Dashboard, GrowingRun, chromium

NODES = 2000
OPENINGS = 5
ARRIVALS = 20

# Resolves after the frame in which the tree has this many finished nodes was painted.
PAINTED = """count => new Promise((resolve, reject) => {
  setTimeout(reject, 30000, "the nodes did not appear");
  const drawn = () => [...document.querySelectorAll(".tree .mark.success, .tree .mark.failed")]
    .reduce((sum, mark) => sum + mark.shapes.length, 0);
  const look = () => drawn() >= count ? setTimeout(resolve) : requestAnimationFrame(look);
  look();
})"""


def seconds_to_open(page, address):
    page.goto("about:blank")
    started = time.perf_counter()
    page.goto(address, wait_until="commit")
    page.evaluate(PAINTED, NODES)
    return time.perf_counter() - started


def seconds_to_appear(page, run):
    time.sleep(random.uniform(0.2, 0.6))  # At any point between two of the page's requests.
    started = time.perf_counter()
    run.grow()
    page.evaluate(PAINTED, len(run.journal.state.tree))
    return time.perf_counter() - started


def main():
    first, again = [], []
    with tempfile.TemporaryDirectory() as folder, GrowingRun(Path(folder)) as run, chromium() as browser:
        for _ in range(NODES - len(run.journal.state.tree)):
            run.grow()
        page = browser.new_page(viewport={"width": 1360, "height": 900})
        for _ in range(OPENINGS):
            with Dashboard(folder, folder) as dashboard:
                first.append(seconds_to_open(page, dashboard.view("runs", run.dir.id)))
                again.append(seconds_to_open(page, dashboard.view("runs", run.dir.id)))
        with Dashboard(folder, folder) as dashboard:
            seconds_to_open(page, dashboard.view("runs", run.dir.id))
            arrivals = [seconds_to_appear(page, run) for _ in range(ARRIVALS)]
    print(f"{NODES} nodes, {os.cpu_count()} CPUs, load {os.getloadavg()[0]:.1f}")
    print(f"{'':46}{'n':>3}{'median':>9}{'worst':>9}{'target':>9}")
    for name, times, target in (
        ("open, on a server that has just started", first, 1),
        ("open, once the server has read the journal", again, 1),
        ("a finished node appears", arrivals, 0.5),
    ):
        print(f"{name:46}{len(times):3}{statistics.median(times):8.2f}s{max(times):8.2f}s{target:8.2f}s")


if __name__ == "__main__":
    main()
