"""Reports a row for each method, data set and epoch: the cross-entropy of those weights on unseen examples."""

import json
import math
import os
import sys
from pathlib import Path
from statistics import fmean

from data import DATASETS, dot, examples

EPOCHS, EXAMPLES = 60, 400


def loss(weights, test):
    margins = (dot(weights, x) * (1 if y else -1) for x, y in test)
    return fmean(max(-margin, 0) + math.log1p(math.exp(-abs(margin))) for margin in margins)


trained, rows = json.loads(Path("weights.json").read_text()), []
for dataset in DATASETS:
    # The candidate is told the seed, so the examples also depend on something that it cannot know.
    test = examples(dataset, os.environ.get("ARI_SEED", "0"), Path("salt.txt").read_text(), EXAMPLES)
    for method, histories in trained.items():
        if len(histories[dataset]) != EPOCHS:
            sys.exit(f"{method} needs weights for each of {EPOCHS} epochs.")
        for epoch, weights in enumerate(histories[dataset], 1):
            rows.append({"method": method, "dataset": dataset, "epoch": epoch, "test_loss": loss(weights, test)})
Path("results.json").write_text(json.dumps({"rows": rows}))
