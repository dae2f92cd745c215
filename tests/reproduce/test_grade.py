"""`ari grade`, on PaperBench's own rubrics."""

import json
import random
from fractions import Fraction

import pytest

from ari.cli import execute
from ari.reproduce.rubric import read_rubric
from support.needs import outside_data


def leaf(name, weight=1, **fields):
    task = {"id": name, "requirements": "It is done.", "weight": weight, "sub_tasks": []}
    return task | {"task_category": "Code Development"} | fields


def parent(name, *children, weight=1):
    return leaf(name, weight, sub_tasks=list(children), task_category=None)


def shares(task, share=Fraction(1)):
    """Each leaf's part of the whole score, worked out from the top down and exactly."""
    if not task["sub_tasks"]:
        return {task["id"]: share}
    total = sum(child["weight"] for child in task["sub_tasks"])
    parts = (shares(child, share * child["weight"] / total) for child in task["sub_tasks"])
    return {name: value for part in parts for name, value in part.items()}


@pytest.fixture
def grade(tmp_path, capsys):
    def grade(rubric, grades, encoding="utf-8"):
        for name, content in (("rubric", rubric), ("grades", grades)):
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content), encoding)
        code = execute(["grade", str(tmp_path / "rubric"), str(tmp_path / "grades")])
        return code, "".join(capsys.readouterr()).strip()

    return grade


@pytest.mark.parametrize(("name", "leaves"), [("semantic-self-consistency", 77), ("stochastic-interpolants", 69)])
def test_a_real_rubric_loads_whole_and_scores_as_documented(name, leaves, grade):
    file = outside_data(f"paperbench/{name}.rubric.json")
    rubric, chance = read_rubric(file), random.Random(0)
    weights = shares(json.loads(file.read_text()))
    assert len(rubric.leaves) == len(weights) == leaves
    for _ in range(200):
        grades = {name: chance.randint(0, 1) for name in weights}
        expected = float(sum(weights[name] for name in weights if grades[name]))
        assert rubric.score(grades) == pytest.approx(expected, abs=1e-12)
    assert grade(file.read_text(), grades) == (0, f"{expected:.4f}")


def test_weights_count_among_siblings_and_a_weightless_group_scores_nothing(grade):
    rubric = parent("root", parent("group", leaf("a", 0), leaf("b", 0)), leaf("c", 2))
    assert grade(rubric, {"a": 1, "b": 1, "c": 1}) == (0, "0.6667")
    assert grade({"version": "3", "rubric": rubric}, {"a": 1, "b": 1, "c": True}, "utf-8-sig") == (0, "0.6667")


@pytest.mark.parametrize(
    ("rubric", "grades", "cause"),
    [
        (parent("root", leaf("a"), leaf("b")), {"a": 1}, "without a grade, such as 'b'"),
        (parent("root", leaf("a")), {"a": 1, "root": 1}, "no leaf of the rubric"),
        (parent("root", leaf("a")), {"a": "yes"}, "neither 0 nor 1"),
        (parent("root", leaf("a")), [1], "one JSON object"),
        (parent("root", leaf("a"), leaf("a")), {"a": 1}, "2 leaves with the id 'a'"),
        (parent("root", leaf("a", -1)), {"a": 1}, "weight"),
        (parent("root", leaf("a", task_category=None)), {"a": 1}, "task_category"),
        (parent("root", leaf("a", task_category="Coding")), {"a": 1}, "task_category"),
        pytest.param('{"sub_tasks": [' * 5000, {}, "not JSON", id="nested without end"),
    ],
)
def test_a_faulty_file_gives_its_cause_and_no_score(rubric, grades, cause, grade):
    code, message = grade(rubric, grades)
    assert code == 2
    assert cause in message
