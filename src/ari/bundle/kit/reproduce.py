"""Measures this bundle's results again, and compares them with the recorded ones."""

from __future__ import annotations

import argparse
import json
import math
import sys
import tempfile
from pathlib import Path

from ari.bundle.kit.comparing import RULES, Json, choose, compare, conclude
from ari.bundle.kit.trials import Bench, TrialFailed

EXIT_STATUS = {"reproduced": 0, "partly_reproduced": 0, "not_reproduced": 1, "needs_withheld_files": 3, "not_run": 3}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="reproduce.sh", description=__doc__, epilog=RULES, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--all", action="store_true", help="repeat every measurement, however long that takes")
    parser.add_argument("--budget", type=float, metavar="SECONDS", help="repeat those that took this long in all")
    parser.add_argument("--only", nargs="*", metavar="NAME", help="beside the main results, only these, such as C3")
    parser.add_argument("--supply", type=Path, metavar="FOLDER", help="where the files that the bundle lacks are")
    parser.add_argument("--report", type=Path, metavar="FILE", help="also write the comparison as JSON")
    parser.add_argument("--work", type=Path, metavar="FOLDER", help="work here, not in a temporary folder")
    parser.add_argument("--step", choices=("run", "score"), help="do one half, so that only scoring sees hidden files")
    return parser.parse_args()


def measure(
    benches: dict[str, Bench], trials: list[Json], step: str | None
) -> tuple[dict[str, dict[str, float]], list[str]]:
    """The new values of each trial, and what went wrong."""
    measured, errors = {}, []
    for number, trial in enumerate(trials, 1):
        name = f"{trial['configuration']}, seed {trial['seed']}, {trial['split']} split"
        print(f"[{number}/{len(trials)}] {name}", flush=True)
        bench = benches[trial["protocol"]]
        try:
            if step != "score":
                bench.run(trial)
            if step != "run":
                measured[trial["id"]] = bench.score(trial)
        except TrialFailed as failure:
            measured[trial["id"]] = {}
            errors.append(f"{name}: {failure}")
            print(failure, flush=True)
    return measured, errors


def show(numbers: list[Json]) -> None:
    sides = {"recorded": "in the paper", "recorded_on_these_seeds": "then, same seeds", "measured": "now"}
    print(
        "\n"
        + " ".join(f"{title:>17}" for title in sides.values())
        + f"  {'seeds':<8}{'outcome':<10} {'rule':<11}number"
    )
    for number in sorted(numbers, key=lambda number: not number["comparison"]):
        if number["status"] != "not_rerun":
            values = " ".join(f"{'-' if number[side] is None else format(number[side], '.10g'):>17}" for side in sides)
            seeds = f"{number['repeats']}/{number['recorded_repeats']}"
            ratios = " (as a ratio: {:.3g} then, {:.3g} now)".format(*number["ratios"]) if "ratios" in number else ""
            print(f"{values}  {seeds:<8}{number['status']:<10} {number['rule']:<11}{number['label']}{ratios}")
    left = [number["label"] for number in numbers if number["status"] == "not_rerun"]
    if left:
        more = [f"and {len(left) - 20} more"] if left[20:] else []
        print("\nNot re-run (see --all):", *left[:20], *more, sep="\n  ")


def main() -> int:
    arguments, bundle = parse_arguments(), Path(__file__).resolve().parents[1]
    recipe = json.loads((bundle / "scripts" / "recipe.json").read_text(encoding="utf-8"))
    budget = math.inf if arguments.all else recipe["budget"] if arguments.budget is None else arguments.budget
    chosen = choose(recipe, budget, arguments.only)
    with tempfile.TemporaryDirectory() as temporary:
        work = (arguments.work or Path(temporary)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        supply = arguments.supply and arguments.supply.resolve()
        benches = {name: Bench(bundle, {**recipe, **own}, work, supply) for name, own in recipe["protocols"].items()}
        steps = ["run"] if arguments.step == "run" else ["run", "score"]
        lacks = {trial["id"]: benches[trial["protocol"]].missing(trial, *steps) for trial in chosen}
        measured, errors = measure(benches, [trial for trial in chosen if not lacks[trial["id"]]], arguments.step)
    if arguments.step == "run":
        return 0
    recorded = {trial["id"]: trial["values"] for trial in recipe["trials"]}
    numbers = [compare(claim, recorded, measured) for claim in recipe["claims"]]
    missing = sorted({path for trial in chosen if trial["essential"] for path in lacks[trial["id"]]})
    verdict, summary = conclude(numbers, missing)
    if measured:
        show(numbers)
    print(f"\n{summary}")
    if missing or errors:
        print("Put them in a folder, and pass it with --supply." if missing else "Is requirements.txt installed?")
    if arguments.report:
        report = {"verdict": verdict, "summary": summary, "numbers": numbers, "missing_files": missing}
        report |= {
            "errors": errors,
            "artifacts": sorted({path for bench in benches.values() for path in bench.artifacts}),
        }
        arguments.report.write_text(json.dumps(report, indent=1), encoding="utf-8")
    return EXIT_STATUS[verdict]


if __name__ == "__main__":
    sys.exit(main())
