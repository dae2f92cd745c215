"""Scores predictions.txt, one class a line in the order of test.csv, on the split named as the argument."""

import csv
import json
import sys
from pathlib import Path
from statistics import fmean

rows = list(csv.DictReader(Path("labels.csv").read_text().splitlines()))
predictions = Path("predictions.txt").read_text().split()
if len(predictions) != len(rows) or not set(predictions) <= {row["label"] for row in rows}:
    sys.exit("There must be one known class for each row of test.csv.")
hits = [int(guess == row["label"]) for guess, row in zip(predictions, rows, strict=True) if row["split"] == sys.argv[1]]
# With a score for each item, the confirmation can give a paired interval on the held-out rows.
Path("results.json").write_text(json.dumps({"measurements": {"accuracy": fmean(hits)}, "items": hits}))
