"""The frameworks' own cost, under one instant model and one instant evaluator. Run: python benchmarks/framework.py"""

import heapq
import itertools
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from harness import ARI, InstantModel, print_table, run_ari, timed
from peers import run_openevolve

NODES, PARALLEL, REPEATS = 200, 4, 3
HEAVY_TAILED = (0.5, 1, 8, 0.5, 1, 2, 0.5, 1, 16, 0.5, 1, 2, 0.5, 4, 1, 0.5, 10, 0.5, 0.5)
ONE_CALL = ("--driver", "rewrite", "--set", "selection=score", "--set", "judge=false", "--set", "lineage_mode=off")


def ari(*flags):
    return lambda folder, model, nodes, parallel, **options: run_ari(folder, model, nodes, parallel, *flags, **options)


SYSTEMS = {
    "ARI, defaults": ari(),
    "ARI, one call for each candidate": ari(*ONE_CALL),
    "OpenEvolve": run_openevolve,
    "OpenEvolve, candidate in its worker": partial(run_openevolve, in_process=True),
}


def ideal_schedule(durations, workers):
    free_at = [0.0] * workers
    for duration in durations:
        heapq.heapreplace(free_at, free_at[0] + duration)
    return max(free_at)


def measure(system, folders):
    starts, paces, sizes = [], [], []
    for _ in range(REPEATS):
        with InstantModel() as model:
            run = system(next(folders), model, NODES, PARALLEL)
        starts.append(model.first_at - run.started)
        paces.append((model.candidates_at[-1] - model.candidates_at[0]) / (len(model.candidates_at) - 1))
        sizes.append(sum(request.size for request in model.requests) / len(model.candidates_at))
    with InstantModel() as model:
        peak = system(next(folders), model, NODES, PARALLEL, memory=True).peak_mb
    with InstantModel(HEAVY_TAILED) as model:
        tailed = system(next(folders), model, len(HEAVY_TAILED) + 1, PARALLEL).seconds
    return [
        f"{median(starts):.2f} s",
        f"{median(paces) * 1000:.1f} ms",
        f"{median(sizes) / 1000:.1f} kB",
        f"{peak:.0f} MB",
        f"{tailed:.1f} s ({tailed / ideal_schedule(HEAVY_TAILED, PARALLEL):.2f}x ideal)",
    ]


def main():
    print(f"`ari --help`: {median(timed([ARI, '--help']).seconds for _ in range(15)):.3f} s\n")
    with tempfile.TemporaryDirectory() as scratch:
        folders = (Path(scratch, str(number)) for number in itertools.count())
        rows = ([name, *measure(system, folders)] for name, system in SYSTEMS.items())
        print_table(
            ["", "First request", "Time per candidate", "Requests per candidate", "Peak memory", "Heavy-tailed run"],
            rows,
        )


if __name__ == "__main__":
    main()
