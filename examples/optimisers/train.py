"""Trains with each optimiser on each data set, and writes the weights after every epoch."""

import json
import math
import os
import random
from pathlib import Path

from data import DATASETS, FEATURES, dot, examples, sigmoid

EPOCHS, EXAMPLES, BATCH = 60, 160, 16


# An optimiser gets one weight's gradient, that weight's own state, and the number of the update. It returns the change.
def sgd(gradient, state, update):
    return -0.05 * gradient


def momentum(gradient, state, update):
    state["velocity"] = 0.9 * state.get("velocity", 0) + gradient
    return -0.02 * state["velocity"]


def adagrad(gradient, state, update):
    state["squares"] = state.get("squares", 0) + gradient**2
    return -0.1 * gradient / (math.sqrt(state["squares"]) + 1e-8)


def adam(gradient, state, update):
    state["mean"] = 0.9 * state.get("mean", 0) + 0.1 * gradient
    state["squares"] = 0.999 * state.get("squares", 0) + 0.001 * gradient**2
    mean, squares = state["mean"] / (1 - 0.9**update), state["squares"] / (1 - 0.999**update)
    return -0.02 * mean / (math.sqrt(squares) + 1e-8)


METHODS = {"SGD": sgd, "Momentum": momentum, "AdaGrad": adagrad, "Adam": adam}


def train(change, dataset, seed):
    data, order = examples(dataset, seed, "train", EXAMPLES), random.Random(seed)
    weights, states, update, history = [0.0] * FEATURES, [{} for _ in range(FEATURES)], 0, []
    for _ in range(EPOCHS):
        order.shuffle(data)
        for start in range(0, EXAMPLES, BATCH):
            errors = [(sigmoid(dot(weights, x)) - y, x) for x, y in data[start : start + BATCH]]
            update += 1
            for index, state in enumerate(states):
                weights[index] += change(sum(error * x[index] for error, x in errors) / BATCH, state, update)
        history.append([round(weight, 5) for weight in weights])
    return history


seed = os.environ.get("ARI_SEED", "0")
trained = {name: {dataset: train(change, dataset, seed) for dataset in DATASETS} for name, change in METHODS.items()}
Path("weights.json").write_text(json.dumps(trained))
