import csv
import json
from pathlib import Path

from solve import make_tour

cities = [(int(x), int(y)) for x, y in csv.reader(Path("cities.csv").read_text().splitlines())]
Path("tour.json").write_text(json.dumps(list(make_tour(cities))))
