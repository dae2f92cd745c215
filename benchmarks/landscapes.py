"""Simulated research: a candidate is a point, and the model is a random step from its parent. Standard library only."""

import heapq
import math
import random

DIMENSIONS, WORKERS = 8, 4


class World:
    """One seeded problem. Quality is 0 at the start and 1 at the optimum."""

    def __init__(self, kind, seed):
        self.kind, self.random = kind, random.Random(f"{kind} {seed}")
        self.start = (0.0,) * DIMENSIONS
        self.optimum = self._direction(4.0)
        self.decoy = tuple(-x / 3 + y for x, y in zip(self.optimum, self._direction(0.5), strict=True))

    def _direction(self, length):
        vector = [self.random.gauss(0, 1) for _ in range(DIMENSIONS)]
        return tuple(length * x / math.hypot(*vector) for x in vector)

    def quality(self, point):
        plain = 1 - math.dist(point, self.optimum) / 4
        if self.kind == "deceptive":  # A nearer, lower hill lies the other way.
            return max(plain, 0.45 - math.dist(point, self.decoy) * 0.3)
        if self.kind == "rugged":
            return (
                plain - 0.03 * sum(1 - math.cos(5 * (x - y)) for x, y in zip(point, self.optimum, strict=True)) + 0.24
            )
        return plain

    def attempt(self, parent, repair=False):
        """A child's point, its measured score (None if it crashed), and how long it took."""
        step = self._direction(0.1 if repair else self.random.lognormvariate(-0.3, 0.7))
        point = tuple(x + y for x, y in zip(parent, step, strict=True))
        crashed = self.random.random() < (0.5 if self.kind == "failure-prone" else 0.1)
        noise = self.random.gauss(0, 0.05) if self.kind == "noisy" else 0.0
        return point, None if crashed else self.quality(point) + noise, self.random.lognormvariate(0, 1)


def simulate(world, searcher, *, candidates=math.inf, until=math.inf, batches=False):
    """The true quality of the best-measured candidate. `searcher.ask()` gives (token, parent's point, is a repair)."""
    now, started, running = 0.0, 0, []
    best = (world.quality(world.start), world.start)
    while True:
        may_start = not (batches and running)
        while may_start and len(running) < WORKERS and started < candidates and (job := searcher.ask()):
            token, parent, repair = job
            point, score, seconds = world.attempt(parent, repair)
            heapq.heappush(running, (now + seconds, started, token, point, score))
            started += 1
        if not running or running[0][0] > until:
            return world.quality(best[1]) - world.quality(world.start)
        now, _, token, point, score = heapq.heappop(running)
        searcher.tell(token, point, score)
        if score is not None:
            best = max(best, (score, point))
