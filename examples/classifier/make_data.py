"""Wrote the three CSV files: noisy spiral arms in a and b, and mere noise in c and d. No node gets this script."""

import math
import random
from pathlib import Path

CLASSES = ("red", "green", "blue")
rng = random.Random(3)


def sample():
    arm, along = rng.randrange(3), rng.uniform(0.15, 1)
    angle = 2 * math.pi * arm / 3 + 5 * along + rng.gauss(0, 0.45)
    point = along * math.cos(angle), along * math.sin(angle), rng.gauss(0, 0.5), rng.gauss(0, 0.5)
    return ",".join(f"{value:.3f}" for value in point), CLASSES[arm]


def write(name, header, lines):
    Path(__file__).with_name(name).write_text("\n".join([header, *lines]) + "\n")


train, test = [sample() for _ in range(300)], [sample() for _ in range(600)]
splits = rng.sample(["search", "confirm"] * 300, 600)
write("train.csv", "a,b,c,d,label", map(",".join, train))
write("test.csv", "a,b,c,d", (point for point, _ in test))
write("labels.csv", "label,split", (f"{label},{split}" for (_, label), split in zip(test, splits, strict=True)))
