"""Times the candidate from outside its process, so that it has no clock to report from."""

import json
import math
import operator
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from array import array
from pathlib import Path

N = 512
REPEATS = 3


def times_vector(matrix, vector):
    return [math.fsum(map(operator.mul, matrix[row : row + N], vector)) for row in range(0, N * N, N)]


def error_of(a, b, c):
    """Freivalds' check, C x against A (B x). x is drawn after C is in, and any wrong entry shows in its row."""
    x = [random.SystemRandom().uniform(1, 2) for _ in range(N)]
    return max(abs(got - due) for got, due in zip(times_vector(c, x), times_vector(a, times_vector(b, x)), strict=True))


def trial(rng):
    """Every repeat has its own matrices, so nothing is gained by remembering an answer."""
    both = array("d", (rng.random() - 0.5 for _ in range(2 * N * N)))
    with tempfile.TemporaryFile(dir=".") as given, tempfile.TemporaryFile(dir=".") as answer:
        both.tofile(given)
        given.seek(0)
        start = time.perf_counter()
        subprocess.run(["./matmul", str(N)], stdin=given, stdout=answer, env={}, check=True)
        seconds = time.perf_counter() - start
        answer.seek(0)
        product = array("d", answer.read())
    if len(product) != N * N or not all(map(math.isfinite, product)):
        sys.exit(f"The product must be {N} x {N} finite numbers.")
    return seconds, error_of(both[: N * N], both[N * N :], product)


if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
subprocess.run(["cc", "-O3", "-march=native", "-o", "matmul", "main.c", "matmul.c", "-lm"], check=True)
rng = random.Random(int(os.environ.get("ARI_SEED", "0")))
seconds, errors = zip(*(trial(rng) for _ in range(REPEATS)), strict=True)
measurements = {"seconds": statistics.median(seconds), "max_error": max(errors)}
Path("results.json").write_text(json.dumps({"measurements": measurements}))
print(measurements)
