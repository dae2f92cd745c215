"""Whether "so many percent higher" means anything for a metric. In doubt the difference stands alone."""

import re
from collections.abc import Iterable

# Scales with no true zero: logarithms, temperatures, ratings. And shares, whose differences are in points.
_NO_RATIO = re.compile(
    r"[%°℃℉]|(?<![a-z])(?:db[a-z]{0,2}|decibels?|p?snr|si.?sdr|sdr|ph|log(?:2|10|lik\w*|prob\w*)?(?!.?loss)|ln"
    r"|celsius|fahrenheit|deg.?[cf]|elo|rank|z.?score|percent(?:age)?|pct|pp)(?![a-z])"
)


def has_ratios(metric: str, unit: str, values: Iterable[float]) -> bool:
    """`values` are all that the run measured of it: one below zero shows that zero is no end of its scale."""
    return min(values) >= 0 and not _NO_RATIO.search(f"{metric} {unit}".lower())
