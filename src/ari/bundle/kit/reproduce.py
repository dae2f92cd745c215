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


def measure(bench: Bench, trials: list[Json], step: str | None) -> tuple[dict[str, dict[str, float]], list[str]]:
    """The new values of each trial, and what went wrong."""
    measured, errors = {}, []
    for number, trial in enumerate(trials, 1):
        name = f"{trial['configuration']}, seed {trial['seed']}, {trial['split']} split"
        print(f"[{number}/{len(trials)}] {name}", flush=True)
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
    print(f"\n{'recorded':>18} {'measured':>18}  {'outcome':<10} {'rule':<11}number")
    for number in numbers:
        if number["status"] != "not_rerun":
            old, new = (
                f"{number[side]:.12g}" if number[side] is not None else "-" for side in ("recorded", "measured")
            )
            print(f"{old:>18} {new:>18}  {number['status']:<10} {number['rule']:<11}{number['label']}")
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
        bench = Bench(bundle, recipe, work, arguments.supply and arguments.supply.resolve())
        steps = ["run"] if arguments.step == "run" else ["run", "score"]
        lacks = {trial["id"]: bench.missing(trial, *steps) for trial in chosen}
        measured, errors = measure(bench, [trial for trial in chosen if not lacks[trial["id"]]], arguments.step)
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
        report |= {"errors": errors, "artifacts": sorted(bench.artifacts)}
        arguments.report.write_text(json.dumps(report, indent=1), encoding="utf-8")
    return EXIT_STATUS[verdict]


if __name__ == "__main__":
    sys.exit(main())
