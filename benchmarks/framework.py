"""The frameworks' own cost, under one instant model and one instant evaluator. Run: python benchmarks/framework.py

It needs an idle machine, whose whole processor time it counts. `--candidates 12 --repeats 1 --no-tail` is a quick look.
"""

import argparse
import heapq
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from harness import ARI, TASK, InstantModel, ari_scores, print_table, run_ari, score, timed, write_task
from peers import aide, openevolve, shinka

ONE_CALL = ("--driver", "rewrite", "--set", "selection=score", "--set", "judge=false", "--set", "lineage_mode=off")
CANDIDATES, SLOW_CANDIDATES, WORKERS, REPEATS = 100, 15, 4, 3
SHORT, REALISTIC = 2, 200  # Lines of the program.
HEAVY_TAILED = (0.5, 1, 8, 0.5, 1, 2, 0.5, 1, 16, 0.5, 1, 2, 0.5, 4, 1, 0.5, 10, 0.5, 0.5)

# Less is better in each. Those after the first, up to the replies, are for one candidate.
FORMATS = {
    "First request": "{:.2f} s",
    "Time": "{:.1f} ms",
    "Processor time": "{:.1f} ms",
    "Model calls": "{:.2f}",
    "Requests": "{:.1f} kB",
    "Replies": "{:.2f} kB",
    "Whole run": "{:.1f} s",
    "Peak memory": "{:.0f} MB",
}


@dataclass(frozen=True)
class System:
    name: str
    run: Callable
    scores: Callable
    slow: bool = False  # It evaluates one candidate at a time, and gets fewer.


def run_ours(flags, folder, model, candidates, workers, *, memory):
    return run_ari(folder, model, candidates + 1, workers, *flags, memory=memory)


def run_floor(folder, model, candidates, workers, *, memory):
    write_task(folder, model.lines)
    command = [sys.executable, Path(__file__).with_name("floor.py").absolute(), model.url, TASK, candidates, workers]
    return timed(command, cwd=folder, memory=memory)


def floor_scores(folder):
    return [float(line) for line in (folder / "scores.txt").read_text().split()]


FLOOR = System("Floor", run_floor, floor_scores)
OURS = (
    System("ARI, defaults", partial(run_ours, ()), ari_scores),
    System("ARI, one call", partial(run_ours, ONE_CALL), ari_scores),
)
PEERS = (
    System("OpenEvolve", openevolve.run, openevolve.scores),
    System("ShinkaEvolve", shinka.run, shinka.scores, slow=True),
    System("ShinkaEvolve, quickest settings", partial(shinka.run, quickest=True), shinka.scores, slow=True),
    System("AIDE", aide.run, aide.scores, slow=True),
)
COMPARED = (FLOOR, *OURS, *PEERS)
# Shown, but in no ratio: it starts no process for a candidate, so it does less than the floor.
IN_WORKER = System("OpenEvolve, candidate in its worker", partial(openevolve.run, in_worker=True), openevolve.scores)
SHOWN = (*COMPARED, IN_WORKER)


def tally(scores):
    return Counter(round(value, 4) for value in scores)  # OpenEvolve records four decimals.


def checked_run(system, model, candidates, *, memory=False):
    """Fails unless the system asked for every candidate, and its own records hold the true score of each."""
    with tempfile.TemporaryDirectory() as scratch, model:
        run = system.run(Path(scratch), model, candidates, WORKERS, memory=memory)
        recorded = system.scores(Path(scratch))
    scored = (tally(map(score, model.guesses)) & tally(recorded)).total()
    if not scored == len(model.guesses) == candidates:
        sys.exit(f"{system.name} asked for {len(model.guesses)} of {candidates} candidates, and scored {scored}.")
    return run


def cost(system, lines, candidates):
    model = InstantModel(lines=lines)
    run = checked_run(system, model, candidates)
    candidates = len(model.guesses)

    def milliseconds_each(clock):
        # The first requests leave together, while workers are still starting.
        return (clock[-1] - clock[WORKERS]) / (candidates - 1 - WORKERS) * 1000

    return {
        "First request": model.first_at - run.started,
        "Time": milliseconds_each(model.candidates_at),
        "Processor time": milliseconds_each(model.processor_at),
        "Model calls": len(model.requests) / candidates,
        "Requests": sum(request.size for request in model.requests) / candidates / 1000,
        "Replies": sum(model.reply_sizes) / candidates / 1000,
    }


def median_costs(lines, candidates, repeats):
    """The systems take turns within each repeat, so that a drift of the machine falls on all alike."""
    counts = {system: min(candidates, SLOW_CANDIDATES) if system.slow else candidates for system in SHOWN}
    rounds = [{system: cost(system, lines, count) for system, count in counts.items()} for _ in range(repeats)]
    return {
        system: {column: median(costs[system][column] for costs in rounds) for column in figures}
        for system, figures in rounds[0].items()
    }


def heavy_tailed(system):
    """Memory is watched here, where the processor is free and every worker is busy."""
    run = checked_run(system, InstantModel(HEAVY_TAILED), len(HEAVY_TAILED), memory=True)
    return {"Whole run": run.seconds, "Peak memory": run.peak_mb}


def heavy_tailed_runs():
    figures = {system: heavy_tailed(system) for system in COMPARED if not system.slow}
    slow = [system for system in COMPARED if system.slow]
    # Side by side, since each sleeps for most of a minute. Starting together costs each a few seconds.
    with ThreadPoolExecutor(len(slow)) as pool:
        return figures | dict(zip(slow, pool.map(heavy_tailed, slow), strict=True))


def ideal_schedule(durations, workers):
    free_at = [0.0] * workers
    for duration in durations:
        heapq.heapreplace(free_at, free_at[0] + duration)
    return max(free_at)


def report(title, figures):
    columns = list(figures[FLOOR])
    best = {column: min(figures[peer][column] for peer in PEERS) for column in columns}

    def ratios(above, below):
        return [f"{above[column] / below[column]:.2f}×" for column in columns]

    rows = [
        [system.name, *(FORMATS[column].format(value) for column, value in values.items())]
        for system, values in figures.items()
    ]
    rows += [[f"{ours.name} ÷ floor", *ratios(figures[ours], figures[FLOOR])] for ours in OURS]
    rows += [[f"Best peer ÷ {ours.name}", *ratios(best, figures[ours])] for ours in OURS]
    print(f"{title}\n")
    print_table(["", *columns], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--candidates", type=int, default=CANDIDATES)
    parser.add_argument("--repeats", type=int, default=REPEATS, help="on the short program; the long one runs once")
    parser.add_argument("--no-tail", action="store_true", help="leave out the heavy-tailed runs")
    options = parser.parse_args()
    if options.candidates < 2 * WORKERS or options.repeats < 1:
        parser.error(f"it takes at least {2 * WORKERS} candidates and one repeat")

    print(f"`ari --help`: {median(timed([ARI, '--help']).seconds for _ in range(15)):.3f} s\n")
    counts = f"{options.candidates} candidates ({min(options.candidates, SLOW_CANDIDATES)} for ShinkaEvolve and AIDE)"
    for lines, repeats in ((SHORT, options.repeats), (REALISTIC, 1)):
        title = f"Start-up, and the cost of a candidate of {lines} lines: {counts}, median of {repeats}."
        report(title, median_costs(lines, options.candidates, repeats))
    if not options.no_tail:
        ideal = ideal_schedule(HEAVY_TAILED, WORKERS)
        report(f"Heavy-tailed times, which {WORKERS} ideal workers finish in {ideal} s.", heavy_tailed_runs())


if __name__ == "__main__":
    main()
