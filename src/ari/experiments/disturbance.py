"""Whether the machine changed so much during a timed comparison that the change could pass for its result."""

from collections.abc import Sequence
from statistics import fmean, median

from ari.analysis.statistics import interval_of, welch_interval
from ari.protocol.measurement import Measurement

PARTS = 3  # A series is cut into so many stretches of time.
FEWEST_IN_A_PART = 3
DRIFT = 0.1  # Of the values. Any machine wanders by less.
LOAD = 0.25  # Of the machine.
SURE = 0.001

Timings = Sequence[Measurement]


def mean_load(measurements: Timings) -> float | None:
    loads = [found.load for found in measurements if found.load is not None]
    return round(fmean(loads), 3) if loads else None


def is_spoiled(ours: Timings, theirs: Timings, metric: str) -> bool:
    """The two are pairs, in the order of time. Steady load spoils nothing: the pairs share it."""
    values = [[found.values[metric] for found in side] for side in (ours, theirs)]
    gaps = [first - second for first, second in zip(*values, strict=True)]
    size = abs(median(values[1]))
    if len(gaps) < 2 or not size:
        return False
    loads = [[found.load or 0.0 for found in side] for side in (ours, theirs)]
    low, high = interval_of([first - second for first, second in zip(*loads, strict=True)], SURE)
    if max(low, -high) >= LOAD and abs(fmean(gaps)) / size < 2 * max(high, -low):
        return True  # One side had the busier machine.
    if len(gaps) < PARTS * FEWEST_IN_A_PART:
        return False
    changed = any(_moves(side, DRIFT * size) for side in values) or _moves(loads[0], LOAD)
    low, high = interval_of(gaps)
    holds_throughout = low * high > 0 and all(fmean(part) * low > 0 for part in _parts(gaps))
    # A null result that is sharper than the drift has not suffered from it.
    return changed and not holds_throughout and high - low > DRIFT * size


def _parts(values: Sequence[float]) -> list[Sequence[float]]:
    return [values[len(values) * part // PARTS : len(values) * (part + 1) // PARTS] for part in range(PARTS)]


def _moves(values: Sequence[float], least: float) -> bool:
    lowest, *_, highest = sorted(_parts(values), key=fmean)
    span = welch_interval(highest, lowest, SURE)
    return fmean(highest) - fmean(lowest) >= least and (span is None or span[0] > 0)
