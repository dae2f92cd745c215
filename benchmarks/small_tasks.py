"""Problems that a 1.7B model can sometimes improve: one short function each.

An evaluator scores 0 for the function that the search starts from and 1 for the textbook rule.
"""

from typing import NamedTuple


class Task(NamedTuple):
    goal: str
    program: str
    textbook: str
    cost: str  # Defines cost(function), on data from `dice`.

    @property
    def evaluator(self):
        name = self.program.split("(")[0].removeprefix("def ")
        return (
            f"import math, random\nfrom solve import {name} as candidate\n"
            f"dice = random.Random(0)\n{self.cost}\n{self.program}\n"
            f"start, textbook = cost({name}), cost({self.textbook})\n"
            "print('score:', (start - cost(candidate)) / (start - textbook))\n"
        )


TUNING = {
    "knapsack": Task(
        "A knapsack is filled with items in order of `priority`, highest first, while they fit. Change `priority` so "
        "that the total value in the knapsack is larger.",
        "def priority(value, weight):\n    return 1\n",
        "lambda value, weight: value / weight",
        """
items = [(dice.randint(1, 100), dice.randint(1, 100)) for _ in range(300)]
def cost(priority):
    room, total = 3000, 0
    for value, weight in sorted(items, key=lambda item: -priority(*item)):
        if weight <= room:
            room, total = room - weight, total + value
    return -total
""",
    ),
    "tour": Task(
        "A traveller always goes on to the unvisited city for which `step_cost` is lowest. Change `step_cost` so that "
        "the round trip is shorter.",
        "def step_cost(x1, y1, x2, y2):\n    return 1\n",
        "lambda x1, y1, x2, y2: math.hypot(x1 - x2, y1 - y2)",
        """
cities = [(dice.randint(0, 100), dice.randint(0, 100)) for _ in range(60)]
def cost(step_cost):
    tour, left = cities[:1], cities[1:]
    while left:
        tour.append(min(left, key=lambda city: step_cost(*tour[-1], *city)))
        left.remove(tour[-1])
    return sum(map(math.dist, tour, tour[1:] + tour[:1]))
""",
    ),
}

REPORTED = {
    "scheduling": Task(
        "One machine runs jobs in order of `urgency`, highest first. Each job costs its importance for every minute "
        "until it is finished. Change `urgency` so that the total cost is lower.",
        "def urgency(minutes, importance):\n    return 1\n",
        "lambda minutes, importance: importance / minutes",
        """
jobs = [(dice.randint(1, 60), dice.randint(1, 10)) for _ in range(200)]
def cost(urgency):
    now = total = 0
    for minutes, importance in sorted(jobs, key=lambda job: -urgency(*job)):
        now += minutes
        total += now * importance
    return total
""",
    ),
    "forecasting": Task(
        "`forecast` gets a list of 30 noisy daily readings of a level that drifts slowly, and predicts the next "
        "reading. Change `forecast` so that its error is smaller.",
        "def forecast(readings):\n    return readings[0]\n",
        "lambda readings: sum(readings[-5:]) / 5",
        """
level, series = 50, []
for _ in range(600):
    level += dice.gauss(0, 1)
    series.append(level + dice.gauss(0, 3))
def cost(forecast):
    return sum(abs(forecast(series[day - 30 : day]) - series[day]) for day in range(30, 600))
""",
    ),
    "bin packing": Task(
        "Each item goes into the open bin with the highest `fit`, among those with enough free space for its size. "
        "Change `fit` so that fewer bins are needed.",
        "def fit(size, free_space):\n    return free_space\n",
        "lambda size, free_space: size - free_space",
        """
sizes = [dice.randint(10, 70) for _ in range(400)]
def cost(fit):
    bins = []
    for size in sizes:
        roomy = [index for index, free in enumerate(bins) if free >= size]
        if roomy:
            bins[max(roomy, key=lambda index: fit(size, bins[index]))] -= size
        else:
            bins.append(100 - size)
    return len(bins)
""",
    ),
}
