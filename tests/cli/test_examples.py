"""Each example's baseline, and a wrong answer to it, measured by the real harness."""

import math
import shutil

import pytest

from ari import api
from ari.protocol.reading import read_goal
from support.needs import REPOSITORY, need_programs

EXAMPLES = REPOSITORY / "examples"
BASELINES = {
    "quickstart": ("tour_length", 2734.8, 2734.9),
    "matmul": ("seconds", 0, math.inf),
    "circle_packing": ("sum_of_radii", 26 / 12 - 1e-7, 26 / 12),
    "classifier": ("accuracy", 0.45, 0.6),
    "inventory": ("daily_cost", 45, 60),
    "sampling_study": ("rms_error_grid", 0.01, 0.1),
    "optimisers": ("test_loss", 0.4, 0.6),
}
WRONG_ANSWERS = [
    ("quickstart", "run.py", "dumps(tour)", "dumps(tour[1:])", "each index"),
    ("matmul", "matmul.c", "+= a[i * n + k]", "+= (float)a[i * n + k]", "max_error"),
    ("circle_packing", "pack.py", "1 / 12 - 1e-9", "1 / 12 + 1e-16", "crosses the border"),
    ("circle_packing", "pack.py", "cell % 6 + 0.5", "cell % 6 * (1 - 2e-8) + 0.5", "overlap"),
    ("classifier", "classify.py", "join(predictions)", "join(predictions[1:])", "status 1"),
    ("inventory", "policy.py", "max(30 - position, 0)", "30 - position", "status 1"),
    ("sampling_study", "layouts.py", "POINTS, DIMENSIONS = 256", "POINTS, DIMENSIONS = 512", "status 1"),
    ("optimisers", "train.py", "BATCH = 60", "BATCH = 59", "status 1"),
]


def dry_run(folder, model):
    if folder.name == "matmul":
        need_programs("cc")
    return api.dry_run(folder / "goal.md", **model.settings)


def test_every_example_is_read_without_a_doubt():
    goals = {file.parent.name: read_goal(file) for file in EXAMPLES.glob("*/goal.md")}

    assert goals.keys() == {*BASELINES, "three_lines"}
    assert [note for goal in goals.values() for note in goal.notes] == []


@pytest.mark.parametrize("name", BASELINES)
def test_the_baseline_is_valid(name, model):
    metric, lowest, highest = BASELINES[name]

    baseline = dry_run(EXAMPLES / name, model).baseline

    assert baseline.error is None
    assert lowest < baseline.values[metric] < highest
    assert baseline.grade.isolated == (name != "matmul")
    assert (baseline.items is not None) == (name == "classifier")


@pytest.mark.parametrize(("name", "file", "right", "wrong", "complaint"), WRONG_ANSWERS)
def test_a_wrong_answer_is_rejected(name, file, right, wrong, complaint, model, tmp_path):
    folder = shutil.copytree(EXAMPLES / name, tmp_path / name)
    (folder / file).write_text((folder / file).read_text().replace(right, wrong))

    estimate = dry_run(folder, model)

    assert not estimate.baseline.valid
    assert complaint in estimate.baseline.error + estimate.baseline_output
    assert "Traceback" not in estimate.baseline_output
