import csv
import math
from pathlib import Path
from statistics import fmean

FEATURES = ("a", "b", "c", "d")


def read(name):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def features(row):
    return [float(row[name]) for name in FEATURES]


def predict(points, labels, queries):
    """The class whose mean is nearest."""
    means = {}
    for label in sorted(set(labels)):
        members = [point for point, own in zip(points, labels, strict=True) if own == label]
        means[label] = [fmean(column) for column in zip(*members, strict=True)]
    return [min(means, key=lambda label: math.dist(query, means[label])) for query in queries]


train, test = read("train.csv"), read("test.csv")
predictions = predict(list(map(features, train)), [row["label"] for row in train], list(map(features, test)))
Path("predictions.txt").write_text("\n".join(predictions) + "\n")
