import csv
import json
import math
import sys
from pathlib import Path

cities = [(int(x), int(y)) for x, y in csv.reader(Path("cities.csv").read_text().splitlines())]
tour = json.loads(Path("tour.json").read_text())
if any(type(city) is not int for city in tour) or sorted(tour) != list(range(len(cities))):
    sys.exit(f"A tour must hold each index from 0 to {len(cities) - 1} once. This is {str(tour)[:80]}")
length = sum(math.dist(cities[tour[leg - 1]], cities[tour[leg]]) for leg in range(len(tour)))
print(json.dumps({"tour_length": length}))
