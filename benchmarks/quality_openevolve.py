"""OpenEvolve's own program database, at its defaults, on the landscapes. It runs in the peers' environment."""

import itertools
import json
import logging
import random
import sys

from landscapes import World, simulate
from openevolve.config import DatabaseConfig
from openevolve.database import Program, ProgramDatabase


class OpenEvolve:
    def __init__(self, world, seed):
        self.database = ProgramDatabase(DatabaseConfig(random_seed=seed))
        self.numbers = itertools.count(1)
        self.database.add(
            Program(id="0", code=json.dumps(world.start), metrics={"combined_score": world.quality(world.start)})
        )

    def ask(self):
        number = next(self.numbers)
        island = number % len(self.database.islands)
        parent, _ = self.database.sample_from_island(island)
        return (number, island, parent), json.loads(parent.code), False

    def tell(self, token, point, score):
        number, island, parent = token
        metrics = {"combined_score": -10.0 if score is None else score}
        child = Program(
            id=str(number),
            code=json.dumps(point),
            parent_id=parent.id,
            generation=parent.generation + 1,
            metrics=metrics,
        )
        self.database.add(child, iteration=number, target_island=island)
        self.database.increment_island_generation(island_idx=island)
        if self.database.should_migrate():
            self.database.migrate_programs()


def outcome(kind, seed, limits):
    random.seed(seed)
    world = World(kind, seed)
    return simulate(world, OpenEvolve(world, seed), **limits)


if __name__ == "__main__":
    logging.disable()
    kind, seeds, limits = json.loads(sys.argv[1])
    print(json.dumps([outcome(kind, seed, limits) for seed in seeds]))
