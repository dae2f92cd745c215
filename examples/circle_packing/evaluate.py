"""Checks a packing in rational arithmetic: an overlap of one bit is an overlap."""

import json
import sys
from fractions import Fraction
from itertools import combinations
from pathlib import Path

COUNT = 26

circles = [[Fraction(float(value)) for value in circle] for circle in json.loads(Path("circles.json").read_text())]
if len(circles) != COUNT:
    sys.exit(f"There must be {COUNT} circles, not {len(circles)}.")
for index, (x, y, r) in enumerate(circles):
    if not 0 < r <= min(x, y, 1 - x, 1 - y):
        sys.exit(f"Circle {index} has no positive radius, or crosses the border.")
for (first, (x1, y1, r1)), (second, (x2, y2, r2)) in combinations(enumerate(circles), 2):
    if (x1 - x2) ** 2 + (y1 - y2) ** 2 < (r1 + r2) ** 2:
        sys.exit(f"Circles {first} and {second} overlap.")
print(json.dumps({"sum_of_radii": float(sum(r for _, _, r in circles))}))
