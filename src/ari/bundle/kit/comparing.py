"""Which measurements to repeat, and whether the new values agree with the recorded ones."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Mapping
from statistics import fmean, median
from typing import Any

RULES = """\
Each number is compared over the same seeds as were recorded. A value that is equal to nine digits always agrees.

- exact: its repeats scored the same, so nothing else agrees.
- noisy: the mean of m new measurements is within t * s * sqrt(2 / m) of the recorded mean, where s is the standard
  deviation of the recorded repeats, and Student's t leaves a 1% chance of a false alarm over all deciding numbers.
- ratio: two timings are compared by their ratio, since machines differ. The median log ratio is within the largest of
  the noisy bound, half the recorded log ratio, and log 1.25. Unless the run found no difference, one that is larger
  in the same direction agrees too.
- timing: one timing alone is within a factor of two. It decides nothing where a ratio does.
- unrepeated: its noise is unknown, and it is within 5%.

A difference or ratio whose interval excluded zero must also keep its direction, when all its pairs are repeated."""

Json = dict[str, Any]
Values = Mapping[str, Mapping[str, float]]  # Trial to name to value.


def choose(recipe: Json, budget: float, stated: Collection[str] | None = None) -> list[Json]:
    """The essential trials, and then whichever fit the budget by their recorded times.

    With `stated`, only the confirmation and the configurations of those names are wanted.
    """
    chosen, spent = [], 0.0
    for trial in recipe["trials"]:
        wanted = stated is None or trial["confirms"] or trial["configuration"] in stated
        if trial["essential"] or (wanted and spent + trial["seconds"] <= budget):
            chosen.append(trial)
            spent += trial["seconds"]
    return chosen


def samples(claim: Json, values: Values, rows: Collection[int], *, logs: bool = False) -> list[float]:
    """What a claim is about, for each of these repeats: a value or a difference; with `logs`, a log ratio."""

    def side(name: str, row: int) -> float:
        value = values[claim[name]["trials"][row]].get(claim[name]["name"], math.nan)
        return value if not logs else math.log(value) if value > 0 else math.nan

    return [side("first", row) - (side("second", row) if claim["second"] else 0) for row in rows]


def compare(claim: Json, recorded: Values, measured: Values) -> Json:
    """`recorded` in the result is the paper's own number, over all its repeats."""
    sides = [claim[name]["trials"] for name in ("first", "second") if claim[name]]
    rows = [row for row in range(len(sides[0])) if all(side[row] in measured for side in sides)]
    result = {name: claim[name] for name in ("label", "configuration", "rule", "decides", "primary", "recorded")}
    result["comparison"] = len(sides) == 2
    if not rows:
        return {**result, "status": "not_rerun"}
    old, new = (samples(claim, values, rows, logs=claim["rule"] == "ratio") for values in (recorded, measured))
    if not all(map(math.isfinite, new)):
        status = "failed"
    elif all(math.isclose(old[row], new[row], rel_tol=1e-9, abs_tol=claim["rounding"]) for row in range(len(rows))):
        status = "identical"
    else:
        status = "agrees" if _agrees(claim, old, new, whole=len(rows) == len(sides[0])) else "differs"
    result["recorded_on_these_seeds"] = fmean(samples(claim, recorded, rows))
    result["measured"] = None if status == "failed" else fmean(samples(claim, measured, rows))
    if claim["rule"] == "ratio" and status != "failed":
        result["ratios"] = [math.exp(median(old)), math.exp(median(new))]
    return {**result, "status": status, "repeats": len(rows), "recorded_repeats": len(sides[0])}


def _agrees(claim: Json, old: list[float], new: list[float], *, whole: bool) -> bool:
    rule = claim["rule"]
    before, after = (median(old), median(new)) if rule in ("ratio", "timing") else (fmean(old), fmean(new))
    if rule == "exact" or (claim["significant"] and whole and before * after <= 0):
        return False
    if rule == "timing":
        return before / 2 <= after <= before * 2
    tolerance = 0.05 * abs(before) if rule == "unrepeated" else claim["spread"] * math.sqrt(2 / len(new))
    if rule == "ratio":
        tolerance = max(tolerance, abs(before) / 2, math.log(1.25))
        if not claim["null"] and before * (after - before) > 0:
            return True
    return abs(after - before) <= tolerance


def conclude(numbers: list[Json], missing: list[str]) -> tuple[str, str]:
    """The verdict, and a sentence that explains it."""
    checked = [number for number in numbers if number["status"] != "not_rerun"]
    off = [number for number in checked if number["status"] in ("differs", "failed")]
    if deciding := [number["label"] for number in off if number["decides"]]:
        return "not_reproduced", f"Not reproduced: {'; '.join(deciding[:3])} did not come back."
    if missing:
        return "needs_withheld_files", f"It cannot be checked without files that are withheld: {', '.join(missing)}."
    if not checked:
        return "not_run", "There is no measurement to repeat."
    tally = "; ".join(filter(None, [_tally(numbers, "comparison", True), _tally(numbers, "single value", False)])) + "."
    if any(number["primary"] and (number["rule"] != "timing" or number["status"] == "failed") for number in off):
        return "partly_reproduced", f"The main result is reproduced, but not every other configuration's: {tally}"
    return "reproduced", f"Reproduced: {tally}"


def _tally(numbers: list[Json], noun: str, comparisons: bool) -> str:
    """A timing that decides nothing is shown and not counted: alone, it says more of the machine than of the work."""
    counted = [n for n in numbers if n["comparison"] == comparisons and (n["decides"] or n["rule"] != "timing")]
    found = Counter(number["status"] for number in counted)
    checked = len(counted) - found["not_rerun"]
    if not checked:
        return ""
    told = f"{found['identical'] + found['agrees']} of {checked} {noun}{'s' * (checked > 1)} came back"
    notes = [f"{found['identical']} exactly"] * bool(found["identical"])
    notes += [f"{found['not_rerun']} more were not re-run"] * bool(found["not_rerun"])
    return told + (f" ({', '.join(notes)})" if notes else "")
