import csv
import json
from pathlib import Path

from solve import step_cost

cities = [(int(x), int(y)) for x, y in csv.reader(Path("cities.csv").read_text().splitlines())]
tour, unvisited = [0], list(range(1, len(cities)))
while unvisited:
    tour.append(min(unvisited, key=lambda city: step_cost(*cities[tour[-1]], *cities[city])))
    unvisited.remove(tour[-1])
Path("tour.json").write_text(json.dumps(tour))
