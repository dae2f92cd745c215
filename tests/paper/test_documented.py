"""The examples in docs/papers.md, gate.md and review.md work as they are printed."""

import re
from pathlib import Path

from ari.paper.facts import gather_evidence
from ari.protocol.reading import parse_goal
from ari.rundir.reader import JournalReader
from ari.setup.supplied.table import read_results
from ari.venues.rubric import load_rubric
from support.finished_runs import finished_run
from support.goals import GOAL, write_goal
from support.reading import audit_of

DOCS = Path(__file__).parents[2] / "docs"


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.S)[1]


def test_the_table_of_results_has_paired_repeats_and_a_unit(tmp_path):
    (tmp_path / "results.csv").write_text(example("papers.md", "csv"))

    results = read_results(tmp_path / "results.csv", parse_goal("Results.", tmp_path / "notes.md"))

    assert (results.table.factors, results.units) == (("method",), {"accuracy": "", "time": "s"})
    assert results.table.labels["seed"][:4] == ["1", "2", "1", "2"]


def test_the_anchored_line_passes_the_gate(tmp_path):
    anchoring = audit_of(example("papers.md", "latex"), JournalReader(finished_run(tmp_path))).text.anchoring

    assert not anchoring.refused and next(iter(anchoring.facts.values())).id == "confirmed_candidate"


def test_each_anchor_of_the_table_covers_its_number(tmp_path):
    anchors = re.findall(r"^\| `(% CLAIM.*?)`", (DOCS / "gate.md").read_text(), re.M)
    lines = ["In the search C3 gave 1.207", "The ratio in the search was 2.00", "It has 200", "The search gave 2.00x"]
    evidence = gather_evidence(JournalReader(finished_run(tmp_path, metric="error")))

    tex = "\n\n".join(f"{line} {anchor}" for line, anchor in zip(lines, anchors, strict=True))
    anchoring = audit_of(tex, evidence=evidence).text.anchoring

    assert (len(anchoring.facts), len(anchoring.quoted)) == (3, 1)


def test_the_rubric_decides_by_its_threshold(tmp_path):
    (tmp_path / "lab.yaml").write_text(example("review.md", "yaml"))

    rubric = load_rubric(str(tmp_path / "lab.yaml"))

    assert (rubric.decide(3), rubric.decide(2), rubric.plan_keyword_axes[-1].axis) == ("present", "rework", "titrated")


def test_the_rows_and_lines_of_the_page_on_grids_give_two_curves(search, tmp_path):
    goal = GOAL.replace("Metric: error (minimize)", example("results.md", "markdown"))
    evaluator = f"open('results.json', 'w').write({example('results.md', 'json')!r})"

    run = search(goal=write_goal(tmp_path / "goal", goal, evaluate_py=evaluator))

    assert run.summary().baseline == 0.4
    assert [(row["method"], row["epoch"], row["value"]) for row in run.observations(metric="loss")] == [
        ("sgd", 1, 0.9), ("sgd", 2, 0.5), ("adam", 1, 0.7), ("adam", 2, 0.3),
    ]  # fmt: skip
