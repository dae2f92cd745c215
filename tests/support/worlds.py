"""Cases for the verdict's error rates. Each makes a `World` from a seed. Node 0 is the baseline; higher is better."""

import math
import random
from functools import cache
from statistics import fmean

from support.simulation import World

CANDIDATES = 19


def noisy(noise, gain=lambda node: 0, **more):
    return lambda seed: World(lambda node, luck: 100 + gain(node) + noise(luck.own), seed, **more)


def gaussian(own):
    return own.gauss(0, 1)


def heavy_tailed(own):
    """Student's t on two degrees of freedom, whose variance is infinite."""
    return own.gauss(0, 1) / math.sqrt(own.expovariate(1))


def failing(rate, loss, noise=0.0):
    """Every candidate gains 3, and at this rate loses `loss`, or crashes if that is None."""

    def score(node, luck):
        if node and luck.split == "confirm" and luck.own.random() < rate:
            return loss and 103 - loss
        return 100 + 3 * bool(node) + luck.own.gauss(0, noise)

    return lambda seed: World(score, seed)


def drifting(seed, **plan):
    """The machine speeds up by a deviation every ten measurements, and wanders."""
    return World(
        lambda _, luck: 100 + luck.time / 10 + 3 * math.sin(luck.time / 7) + luck.own.gauss(0, 1), seed, **plan
    )


def classifiers(*, held_out, with_items=False):
    """Each is right on four in five of all examples. A set has 100, and no seed changes it."""

    def world(seed):
        @cache
        def items(node, split="confirm"):
            own = random.Random(f"{seed} {node} {split if held_out else ''}")
            return [float(own.random() < 0.8) for _ in range(100)]

        more = {"confirm": "other"} if held_out else {}
        listed = items if with_items else None
        return World(lambda node, luck: fmean(items(node, luck.split)), seed, items=listed, fixed_test_set=True, **more)

    return world


NO_GAIN = {
    "Gaussian noise": noisy(gaussian),
    "Gaussian noise, a minute a measurement": noisy(gaussian, seconds=60),
    "heavy-tailed noise": noisy(heavy_tailed),
    "skewed noise": noisy(lambda own: own.lognormvariate(0, 1)),
    "discrete noise": noisy(lambda own: own.randrange(3)),
    "discrete noise, mostly ties": noisy(lambda own: own.random() < 0.1),
    "discrete noise, a minute a measurement": noisy(lambda own: own.random() < 0.3, seconds=60),
    "a large loss on 1 seed in 8": failing(1 / 8, 920),
    "a large loss on 1 seed in 20": failing(1 / 20, 920),
    "the same, with noise": failing(1 / 20, 920, 0.3),
    "a loss that just cancels the gain on 1 seed in 20": failing(1 / 20, 60, 0.3),
    "a loss that just cancels the gain on 1 seed in 10": failing(1 / 10, 30, 0.3),
    "a crash on 1 seed in 20": failing(1 / 20, None),
    "drift": drifting,
    "drift, in timings": lambda seed: drifting(seed, exclusive=True),
    "classifiers, one test set": classifiers(held_out=False),
    "classifiers, one held-out score each": classifiers(held_out=True),
    "classifiers, a held-out set with items": classifiers(held_out=True, with_items=True),
}
EXTENDED = {
    "Gaussian noise, 20 extensions": noisy(gaussian),
    "a loss on 1 seed in 20, 20 extensions": failing(1 / 20, 920, 0.3),
}
GAIN = {
    "all better by two deviations": noisy(gaussian, lambda node: 2 * bool(node)),
    "one of 19 better by two deviations": noisy(gaussian, lambda node: 2 * (node == 7)),
    "all better by two deviations, a minute a measurement": noisy(gaussian, lambda node: 2 * bool(node), seconds=60),
}


async def is_improved(world):
    return (await world.search(1 + CANDIDATES).verdict()).verdict == "improved"


async def is_ever_improved(world):
    world.search(1)
    return any([(await world.search(1).verdict()).verdict == "improved" for _ in range(21)])


async def share_improved(name, runs):
    make, ending = (NO_GAIN | EXTENDED | GAIN)[name], is_ever_improved if name in EXTENDED else is_improved
    return fmean([await ending(make(f"{name} {seed}")) for seed in range(runs)])
