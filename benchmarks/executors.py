"""What the executor costs: its start, one measurement's two steps, and a cancellation."""

import asyncio
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from ari.executors.protocol import Handover, Step
from support.places import Place

REPEATS = 20


async def seconds(work):
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


async def sandbox_costs(folder, sandbox):
    place = Place(folder, {"sandbox": sandbox})
    start = await seconds(place.executor.start())
    steps = Step("echo 1 >answer", place.folder(), 60), Step("cat answer", place.folder(), 60, handover=Handover("^$"))
    jobs = [await seconds(place.executor.run(place.job(*steps))) for _ in range(REPEATS)]
    sleeping = asyncio.create_task(place.run("sleep 60"))
    await asyncio.sleep(1)
    sleeping.cancel()
    return start, statistics.median(jobs), await seconds(asyncio.wait([sleeping]))


def main():
    with tempfile.TemporaryDirectory() as name:
        print(f"{'sandbox':<10}{'start':>10}{'two steps':>12}{'cancel':>10}")
        for sandbox in ("bwrap", "landlock", "none"):
            start, job, cancel = asyncio.run(sandbox_costs(Path(name, sandbox), sandbox))
            print(f"{sandbox:<10}{start:>8.3f} s{job:>10.3f} s{cancel:>8.3f} s")


if __name__ == "__main__":
    main()
