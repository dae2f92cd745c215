"""Three kinds of data for a linear classifier. A seed fixes the true weights; `draw` fixes the examples."""

import math
import random

FEATURES = 12
# The ratio of the largest feature's scale to the smallest's, and the share of labels that are flipped.
DATASETS = {"well_scaled": (1, 0.0), "badly_scaled": (100, 0.0), "noisy_labels": (1, 0.2)}


def examples(dataset, seed, draw, count):
    ratio, flipped = DATASETS[dataset]
    scales = [ratio ** (index / (FEATURES - 1) - 0.5) for index in range(FEATURES)]
    truth, rng = random.Random(f"{dataset} {seed}"), random.Random(f"{dataset} {seed} {draw}")
    weights = [truth.choice((-1, 1)) / scale for scale in scales]
    found = []
    for _ in range(count):
        x = [rng.gauss(0, scale) for scale in scales]
        label = rng.random() < sigmoid(dot(weights, x))
        found.append((x, int(label != (rng.random() < flipped))))
    return found


def dot(weights, x):
    return sum(w * value for w, value in zip(weights, x, strict=True))


def sigmoid(z):
    return 0.5 + 0.5 * math.tanh(z / 2)
