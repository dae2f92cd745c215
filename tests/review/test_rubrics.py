import re

import pytest

from ari.errors import BadInput
from ari.venues.rubric import load_rubric, rubric_ids

OWN = """\
id: lab
venue: Our lab's seminar
version: 2
score_dimensions:
  - {name: usefulness, scale: [0, 3]}
text_sections: [summary, {name: what next, required: true}]
plan_keyword_axes:
  - {pattern: titration, axis: titrated}
params: {temperature: 0.75, num_reflections: 2}
"""


def triggered(rubric, plan):
    return {axis.axis for axis in rubric.plan_keyword_axes if re.search(axis.pattern, plan, re.IGNORECASE)}


def test_every_venue_loads_and_can_both_accept_and_reject():
    rubrics = list(map(load_rubric, rubric_ids()))

    assert [rubric.id for rubric in rubrics] == rubric_ids()
    assert len(rubrics) == 23
    for rubric in rubrics:
        lowest, highest = rubric.deciding.scale
        assert rubric.deciding.name == "overall"
        assert (rubric.decide(highest), rubric.decide(lowest)) == (
            rubric.decision.options[0],
            rubric.decision.options[-1],
        )


@pytest.mark.parametrize(
    ("venue", "score", "decision"),
    [("neurips", 6, "accept"), ("neurips", 5.9, "reject"), ("nature", 4, "minor_revision"), ("cvpr", 6, "borderline")],
)
def test_a_score_gives_the_venues_decision(venue, score, decision):
    assert load_rubric(venue).decide(score) == decision


def test_a_fields_plan_axes_come_only_with_its_rubrics():
    plan = "Compare with the baseline under strong scaling, on a held-out set. It is a performance study."

    assert triggered(load_rubric("generic_conference"), plan) == {"baseline_comparison_present"}
    assert triggered(load_rubric("osdi"), plan) == {"baseline_comparison_present", "scaling_study_present"}
    assert triggered(load_rubric("ICLR"), plan) == {"baseline_comparison_present", "held_out_eval_present"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_users_own_file_is_a_rubric(tmp_path, encoding):
    (tmp_path / "lab.yml").write_text(OWN, encoding=encoding, newline="\r\n")

    rubric = load_rubric(str(tmp_path / "lab.yml"))

    assert (rubric.version, rubric.deciding.name, rubric.params.num_reflections) == ("2", "usefulness", 2)
    assert triggered(rubric, "A titration, with an ablation.") == {"titrated", "ablation_present"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (OWN.replace("[0, 3]", "[3, 0]"), "lowest, highest"),
        (OWN.replace("titration", "'(('"), "regular expression"),
        (OWN.replace("score_dimensions", "dimensions"), "score_dimensions"),
        (OWN + "extends: lancet", "can extend one of"),
        ("id: [", "not YAML"),
        ("[" * 1000, "nest"),
        ("Just prose.", "must hold"),
    ],
    ids=range(7),
)
def test_a_faulty_rubric_is_bad_input_that_names_the_cause(tmp_path, text, cause):
    (tmp_path / "lab.yaml").write_text(text)
    with pytest.raises(BadInput, match=cause):
        load_rubric(str(tmp_path / "lab.yaml"))


def test_an_unknown_venue_lists_the_choices():
    with pytest.raises(BadInput, match=r"'nurips'.*neurips"):
        load_rubric("nurips")
