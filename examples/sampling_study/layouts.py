import json
import os
import random
from itertools import product
from pathlib import Path

POINTS, DIMENSIONS = 256, 4


def uniform(rng):
    return [[rng.random() for _ in range(DIMENSIONS)] for _ in range(POINTS)]


def grid(rng):
    return list(product([1 / 8, 3 / 8, 5 / 8, 7 / 8], repeat=DIMENSIONS))


LAYOUTS = {"uniform": uniform, "grid": grid}

seed = os.environ.get("ARI_SEED", "0")
Path("points.json").write_text(json.dumps({name: make(random.Random(seed)) for name, make in LAYOUTS.items()}))
