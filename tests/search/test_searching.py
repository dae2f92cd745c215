import itertools
import json
import re
import threading

import pytest

from ari import api
from ari.config.search import Axis, SearchSettings
from ari.search.axes import axes_for, composite
from ari.venues.rubric import load_rubric
from support.goals import EVALUATOR, GOAL, solver, write_goal
from support.model_server import call
from support.running import nodes, view

WORSE = [1.3 - step / 100 for step in range(30)]


def writes(guess):
    return call("write_code", path="solve.py", content=solver(guess))


def test_one_slow_node_holds_nobody_up(search):
    others_done = threading.Event()

    def slow(request):
        assert others_done.wait(120)
        return writes(1.2)

    def last(request):
        others_done.set()
        return writes(1.3)

    run = search([slow], 1.1, 1.11, 1.12, [last], parallel=2)
    assert [node.valid for node in nodes(run)] == [True] * 6


def test_batch_scheduling_waits_for_the_whole_batch(search):
    children = nodes(search(max_nodes=7, parallel=3, scheduling="batch"))[1:]
    assert max(node.finished_at for node in children[:3]) <= min(node.created_at for node in children[3:])


def planner(*proposals):
    """Each call gets the next list of (parent, label, direction)."""
    calls = iter(proposals)

    def script(request):
        if request.role != "expand":
            return None
        children = [dict(zip(("parent", "label", "direction"), child, strict=True)) for child in next(calls)]
        return {f"child_{n + 1}": child for n, child in enumerate(children)} if len(children) > 1 else children[0]

    return script


def test_the_model_picks_the_parent_and_the_child_is_told_its_direction(search, model):
    first_call = [(0, "Improve", "First try"), (0, "wild guess", "Second try"), (0, "improve", "Outdated")]
    run = search(0.9, 1.2, 1.3, others=planner(first_call, [(99, "draft", "Third try")]))

    root, first, second, third = nodes(run)
    assert [(node.label, node.raw_label) for node in (first, second, third)] == [
        ("improve", "Improve"),
        ("other", "wild guess"),
        ("draft", "draft"),
    ]
    assert (second.parent, third.parent) == (root.id, second.id)
    assert "#1 (depth 1): error = 0.514" in model.asked("expand")[1].text
    briefing = next(request.text for request in model.asked("node") if request.node == second.id)
    assert "Second try" in briefing and "First try" not in briefing
    assert third.direction == "Third try"  # The second child was a new best, which outdated the spare proposal.


@pytest.mark.parametrize("parallel", [1, 3])
def test_on_a_plateau_four_nodes_share_a_proposal_and_a_review(search, model, parallel):
    plays = [[(writes(0.9 - step / 100), call("evaluate"), call("submit", summary="Lower."))] for step in range(11)]
    run = search(*plays, parallel=parallel, judge=True, lineage_mode="off")

    assert all(node.valid and node.judgement for node in nodes(run))
    assert [len(model.asked(role)) for role in ("node", "expand", "judge")] == [11, 3, 3]


def test_each_review_of_a_shared_call_goes_to_its_own_node(search):
    def judge(request):
        if request.role != "judge":
            return None
        reviews = request.dull()
        for name, measured in zip(reviews, re.findall(r"Measured: (.*)", request.text), strict=True):
            reviews[name]["summary"] = measured
        return reviews

    run = search(1.1, 1.2, 1.3, parallel=3, judge=True, others=judge)
    assert [node.judgement.summary for node in nodes(run)] == [f"error = {n.values['error']:.8g}" for n in nodes(run)]


def test_the_ranking_decides_when_the_planner_talks_nonsense(search):
    run = search(
        1.2, 1.3, others=lambda request: "no idea" if request.role in ("expand", "judge") else None, judge=True
    )
    assert [(node.label, node.depth) for node in nodes(run)[1:]] == [("improve", 1), ("improve", 2)]


@pytest.mark.parametrize("label", ["validation", "ablation"])
def test_the_search_makes_no_node_for_evidence_even_if_the_model_asks(search, model, label):
    run = search(1.3, 1.4, others=planner([(0, "improve", "")] * 2, [(1, label, "")]))

    _, first, second = nodes(run)
    assert (second.parent, second.label, second.measurement.seed) == (first.id, "other", first.measurement.seed)
    assert run.summary().winner == second.id


def test_a_plateau_brings_a_merge_and_the_last_node_is_kept_for_the_experiments(search, model):
    run = search(1.41, 1.40, *WORSE, max_nodes=12, parallel=2, stagnation_window=3, lineage_mode="off")

    merge = next(node for node in nodes(run) if node.label == "merge")
    assert merge.parent == run.state.tree.best.id
    assert '+open("answer.txt", "w").write("1.4")' in next(r.text for r in model.asked("node") if r.node == merge.id)
    assert len(nodes(run)) == 11 and {node.label for node in nodes(run)}.isdisjoint({"ablation", "validation"})


def test_a_target_ends_the_search(search, tmp_path):
    run = search(
        1.2, 1.41, max_nodes=9, goal=write_goal(tmp_path / "goal", GOAL.replace("Exclusive", "Target: 0.01\nExclusive"))
    )
    assert (run.status, len(nodes(run))) == ("done", 3)


def test_a_candidate_that_breaks_a_constraint_is_invalid(search, tmp_path):
    goal = write_goal(
        tmp_path / "goal",
        GOAL.replace("Metric: error (minimize)", "Metrics: error (minimize), digits (<= 4)"),
        evaluate_py=EVALUATOR.replace('{"error"', '{"digits": len(str(guess)), "error"'),
    )
    run = search(1.41421, 1.41, goal=goal)

    assert "digits is 7" in nodes(run)[1].error
    assert run.summary().best.node == nodes(run)[2].id


def with_ideas(advice):
    count = itertools.count()

    def script(request):
        if request.role == "idea" and request.schema and "experiment_plan" in request.schema["properties"]:
            number = next(count)
            return request.dull(
                title=f"Idea {number}", description=f"A hypothesis, number {number}.", experiment_plan=f"Plan {number}"
            )
        if request.role == "plan":
            return request.dull(metric="error", direction="minimize")
        return request.dull(**advice) if request.role == "lineage" else None

    return script


def test_stagnation_pivots_to_unused_ideas_before_the_model_is_asked(search, model):
    run = search(1.41, *WORSE, max_nodes=30, stagnation_window=2, others=with_ideas({"action": "terminate"}))

    ideas = run.state.ideas.ideas
    actions = [
        json.loads(line)["decision"]["action"]
        for line in (run.dir / "lineage_decisions.jsonl").read_text().splitlines()
    ]
    assert actions == ["switch_to_idea"] * (len(ideas) - 1) + ["terminate"]
    assert len(model.asked("lineage")) == 1
    pivot = next(node for node in nodes(run) if node.idea)
    assert (pivot.label, pivot.depth) == ("draft", 1)
    assert ideas[pivot.idea].title in pivot.direction
    assert (run.status, len(nodes(run)) < 30) == ("done", True)


def test_a_sub_experiment_shares_the_budget_and_cannot_nest_past_the_limit(search, model):
    question = "How does the error depend on the number of digits?"
    advice = {"action": "fanout", "question": question}

    def others(request):
        return (
            request.dull(**advice)
            if request.role == "lineage"
            else with_ideas({})(request)
            if request.role == "plan"
            else None
        )

    def setup(request):
        sets_up = "Set the experiment up" in request.text
        return (
            (writes(1.2), call("write_code", path="evaluate.py", content=EVALUATOR))
            if sets_up
            else writes(next(guesses))
        )

    guesses = iter([1.41, *WORSE])
    run = search(
        *[[setup]] * 30, max_nodes=14, stagnation_window=2, max_recursion_depth=1, rate_limit_per_run=1, others=others
    )

    (child,) = [other for other in api.runs(run.dir.workspace) if other.id != run.id]
    assert view(child, "meta.json")["parent_run_id"] == run.id
    assert child.state.goal.text.startswith(question)
    assert (child.status, len(nodes(run)) + len(nodes(child))) == ("done", 13)  # One is the experiments'.
    assert all(decision.action != "fanout" for decision in child.state.decisions)


def test_claims_steer_the_planner_by_name_alone(search, model, tmp_path):
    claims = [{"claim": "The fit holds on new data", "required_evidence": ["error", "digits", "fit"]}]
    goal = write_goal(tmp_path / "goal", evaluate_py=EVALUATOR.replace('{"error"', '{"digits": 3, "error"'))
    contract = {"claims": claims, "correctness": ["digits == 3", "unknown > 0", "error < 1"], "direction": "maximize"}
    run = search(1.2, goal=goal, others=lambda request: request.dull(**contract) if request.role == "plan" else None)

    assert "(needs error, digits, fit)\n#0 has measured digits, error," in model.asked("expand")[0].text
    assert view(run, "metric_contract.json")["correctness"] == {"expr": "(digits == 3)"}
    assert run.summary().direction == "minimize"
    assert any("would maximize" in notice.text for notice in run.state.notices)


def test_the_judges_review_lands_in_the_node_report(search, model):
    def judge(request):
        if request.role != "judge":
            return None
        scores = dict.fromkeys(request.dull()["experiment_1"]["scores"], 0.8) | {"novelty": 0.2, "reproducibility": 0.5}
        remarks = [{"axis": "novelty", "text": "Known."}, {"axis": "reproducibility", "text": "Seed it."}]
        review = {"summary": "Sound.", "scores": scores, "remarks": remarks, "comparison_found": True}
        return dict.fromkeys(request.dull(), review)

    run = search(1.2, judge=True, others=judge, composite="weighted_min")

    report = json.loads((run.dir.node(nodes(run)[1].id) / "node_report.json").read_text())
    assert (report["self_assessment"]["concerns"], report["next_steps_hints"]) == (["Known."], ["Seed it."])
    assert [file["path"] for file in report["files_changed"]["modified"]] == ["solve.py"]
    assert (report["metrics"]["_scientific_score"], report["metrics"]["_comparison_found"]) == (0.2, 1)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("harmonic_mean", 4 / (1 / 0.25 + 3)),
        ("arithmetic_mean", 3.25 / 4),
        ("geometric_mean", 0.25**0.25),
        ("weighted_min", 0.25),
    ],
)
def test_composites(kind, value):
    axes = [Axis(name="a", weight=1), Axis(name="b", weight=3), Axis(name="ignored", weight=0)]
    assert composite(kind, axes, {"a": 0.25, "b": 7}) == pytest.approx(value)


def test_axes_follow_the_mode_the_venue_and_the_plan():
    def names(**settings):
        return [axis.name for axis in axes_for(SearchSettings(**settings), load_rubric("neurips"), "Run an Ablation.")]

    assert len(names(axis_mode="legacy")) == 5
    assert names(axis_mode="custom", custom_axes=[{"name": "elegance"}]) == ["elegance"]
    assert {"soundness", "ablation_present", "claim_implementation_alignment"} < set(names())
    assert not {"overall", "confidence", "statistical_test_present"} & set(names())
