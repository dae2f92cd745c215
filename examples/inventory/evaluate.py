"""Simulates a year under the table in policy.json. The policy is data, so it cannot peek at tomorrow's demand."""

import json
import os
import random
import sys
from pathlib import Path

CAPACITY = 200
DAYS = 364
MEAN_DEMAND = (6, 6, 7, 8, 12, 18, 14)
ORDER_COST, HOLDING_COST, LOST_SALE_COST = 40, 0.25, 6

table = json.loads(Path("policy.json").read_text())
if [len(row) for row in table] != [CAPACITY + 1] * 7:
    sys.exit(f"The policy needs 7 rows of {CAPACITY + 1} orders.")
if not all(type(units) is int and 0 <= units <= CAPACITY - at for row in table for at, units in enumerate(row)):
    sys.exit(f"An order is a whole number, 0 or more, that keeps the position within {CAPACITY}.")

# The candidate is told the seed, so the year also depends on something that it cannot know.
rng = random.Random(f"{os.environ.get('ARI_SEED', '0')} {Path('salt.txt').read_text()}")
shelf, arriving = 30, [0] * (DAYS + 4)
cost = demanded = lost = 0
for day in range(DAYS):
    # Both are drawn whatever the policy does, so that two policies meet the same year on the same seed.
    demand, delay = round(rng.gammavariate(4, MEAN_DEMAND[day % 7] / 4)), rng.randint(1, 3)
    shelf += arriving[day]
    units = table[day % 7][shelf + sum(arriving[day + 1 : day + 4])]
    arriving[day + delay] += units
    sold = min(shelf, demand)
    shelf -= sold
    demanded, lost = demanded + demand, lost + demand - sold
    cost += ORDER_COST * (units > 0) + HOLDING_COST * shelf + LOST_SALE_COST * (demand - sold)
print(json.dumps({"daily_cost": cost / DAYS, "fill_rate": 1 - lost / demanded}))
