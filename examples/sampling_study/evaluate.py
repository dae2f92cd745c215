"""Reports, for each layout in points.json, its root-mean-square relative error on random Gaussian bumps."""

import json
import math
import os
import random
import re
import sys
from pathlib import Path
from statistics import fmean

POINTS, DIMENSIONS, FUNCTIONS = 256, 4, 50


def relative_error(points, bump):
    """A bump is exp(-sum((a (x - u))^2)), with a sharpness a and a centre u for each dimension."""
    exact = math.prod(math.sqrt(math.pi) / (2 * a) * (math.erf(a * (1 - u)) + math.erf(a * u)) for a, u in bump)
    values = (math.exp(-sum((a * (x - u)) ** 2 for x, (a, u) in zip(point, bump, strict=True))) for point in points)
    return fmean(values) / exact - 1


# The candidate is told the seed, so the functions also depend on something that it cannot know.
rng = random.Random(f"{os.environ.get('ARI_SEED', '0')} {Path('salt.txt').read_text()}")
bumps = [[(rng.uniform(1, 4), rng.random()) for _ in range(DIMENSIONS)] for _ in range(FUNCTIONS)]
errors = {}
for name, points in json.loads(Path("points.json").read_text()).items():
    inside = all(len(point) == DIMENSIONS and all(0 <= x <= 1 for x in point) for point in points)
    if len(points) != POINTS or not inside or not re.fullmatch(r"\w+", name):
        sys.exit(f"{name} needs a plain name and {POINTS} points of the {DIMENSIONS}-dimensional unit cube.")
    errors[f"rms_error_{name}"] = math.sqrt(fmean(relative_error(points, bump) ** 2 for bump in bumps))
print(json.dumps(errors))
