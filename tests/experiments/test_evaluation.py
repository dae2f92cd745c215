import shutil

import pytest

from ari import api
from ari.api.verifying import verify
from ari.bundle.cells import ClaimedCells
from ari.errors import BadInput
from ari.protocol.parameters import Parameter, check_literal, rewritten
from support import experiments as x
from support.goals import GOAL, researcher
from support.model_server import ModelServer, call
from support.reading import reader
from support.running import nodes, view

PLAIN_PAPER = {"writing": "plain", "model_figures": 0, "semantic_review": False, "pdf_engine": "typst", "max_pairs": 5}
SEARCH = {"parallel": 1, "judge": False, "selection": "score", "max_repairs": 0}
IMPOSSIBLE = {"what": "Energy use", "why": "This machine has no power meter."}


def contrasts(run, name):
    return {(one.first, one.second): round(one.difference, 1) for one in run.state.results[name].findings.contrasts}


@pytest.fixture(scope="module")
def evaluated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluated")
    reply = x.plan(x.ABLATION, x.SWEEP, x.METHODS, x.LARGER, x.MEMORY, programs=[x.PROGRAM], impossible=[IMPOSSIBLE])
    with ModelServer(researcher(*x.PLAYS, others=reader(others=x.planner(reply)))) as model:
        settings = SEARCH | PLAIN_PAPER | model.settings | {"max_nodes": 4, "evidence_share": 0.25, "writing": "brief"}
        run = api.run(x.project(folder / "goal"), workspace=folder / "ws", **settings)
        assert run.status == "done", run.reason
        yield run, model


def test_one_call_gives_ablations_sweeps_rivals_and_instances_with_paired_contrasts(evaluated):
    run, model = evaluated

    assert len(model.asked("experiments")) == 1 and len({request.node for request in model.asked("node")}) == 2
    assert contrasts(run, "ablation") == {("no cache", "C1"): 3, ("no prefetch", "C1"): 1}
    assert contrasts(run, "sweep") == {
        (f"tile = {n}, size = 1", "tile = 4, size = 1"): gap for n, gap in [(2, 1), (8, 2), (16, 6)]
    }
    assert contrasts(run, "larger") == {("tiled, size = 5", "baseline, size = 5"): -4}
    assert {arm.name for arm in run.state.results["comparison"].experiment.arms} == {"plain", "tiled", "C2"}
    assert contrasts(run, "memory") == {("tiled, cold", "baseline, cold"): -8, ("tiled, warm", "baseline, warm"): -4}
    assert all(one.paired and one.interval and one.n == 5 for one in run.state.results["ablation"].findings.contrasts)


def test_the_plan_is_journalled_first_and_its_seeds_are_its_own(evaluated):
    run, _ = evaluated
    kinds = [event.measurement.purpose if event.kind == "measured" else event.kind for event in run.events]
    seeds = [
        {m.seed for m in run.state.measurements.values() if (m.purpose == "experiment") == own} for own in (True, False)
    ]

    assert kinds.index("confirmed") < kinds.index("experiments_planned") < kinds.index("experiment")
    assert len(seeds[0]) == 5 and not seeds[0] & seeds[1]
    rows = run.observations(experiment="sweep", size=1)
    assert {(row["arm"], row["tile"]) for row in rows} == {("tiled", tile) for tile in (2, 4, 8, 16)} and len(
        rows
    ) == 20


def test_the_kept_node_ablates_the_winner_and_is_no_candidate(evaluated):
    run, _ = evaluated
    *_, last = view(run, "tree.json")["nodes"]

    assert (len(nodes(run)), last["label"], last["parent_id"]) == (4, "ablation", run.summary().winner)
    assert "cost -= 3" not in run.diff(run.node("3")) and run.node("3") not in run.state.tree.ranking


def test_the_paper_shows_each_experiment_and_names_what_was_not_measured(evaluated):
    run, _ = evaluated
    paper = (run.dir / "full_paper.md").read_text()

    for told in ("{{ablation__contrast1}}", "{{sweep__mean_error_tile_16", "{{larger__contrast1}}", "no power meter"):
        assert told in paper
    assert "The model wrote a scoring program" in paper and "Evaluator: model-written" in paper
    assert "sweep__cells" in view(run, "figures_manifest.json")["subjects"].values()
    assert verify(run.dir / "ear_published", paper=run.dir / "full_paper.tex").errors == ()


def test_the_rerun_judges_every_declared_contrast_beside_the_papers_number(evaluated):
    run, _ = evaluated
    rerun, facts = view(run, "ors_phase1.json"), view(run, "evidence.json")["facts"]
    compared = [number for number in rerun["numbers"] if number["comparison"]]

    stated = sorted(fact["value"] for fact in facts.values() if fact["kind"] == "difference")
    assert sorted(number["recorded"] for number in compared) == stated
    assert {number["status"] for number in compared} == {"identical"}
    assert f"{len(stated)} of {len(stated)} comparisons came back" in rerun["summary"]


def test_ask_measures_only_what_is_new_and_a_refusal_says_why(evaluated, model, tmp_path):
    folder = shutil.copytree(evaluated[0].dir.workspace, tmp_path / "ws") / "checkpoints" / evaluated[0].id
    wider = x.experiment("wider", "sweep", x.OURS, parameters=[x.TILE | {"values": [4, 32]}])
    model.script = x.planner(x.plan(impossible=[IMPOSSIBLE]), x.plan(wider))
    known, pdf = set(evaluated[0].state.measurements), evaluated[0].paper.read_bytes()

    with pytest.raises(BadInput, match="no power meter"):
        api.ask(folder, "How much energy does it use?", **model.settings)
    refused = api.open_run(folder)
    assert (refused.status, refused.paper.read_bytes(), len(model.requests)) == ("done", pdf, 1)

    run = api.ask(folder, "Try a tile of 32.", **model.settings)
    new = [found for name, found in run.state.measurements.items() if name not in known]
    assert len(new) == 1 + 5 and all("TILE = 32" in run.blobs.text(found.changes["solve.py"]) for found in new)
    assert "{{wider__contrast1}}" in (run.dir / "full_paper.md").read_text() and verify(folder).errors == ()
    asked = len(model.requests)
    assert api.ask(folder, "Try a tile of 32.").status == "done" and len(model.requests) == asked


@pytest.fixture
def evaluate(search, tmp_path):
    """Runs the search and the experiments, and no paper."""

    def run(*replies, plays=x.PLAYS[:1], goal=None, **settings):
        more = {"until": "paper", "workflow": x.without_paper(tmp_path), "selection": "score"} | settings
        return search(*plays, goal=goal or x.project(tmp_path / "goal"), others=x.planner(*replies), **more)

    return run


def test_what_fails_when_it_is_tried_out_goes_back_to_the_model(evaluate, model):
    constant = x.PROGRAM | {"files": [{"path": "bench.py", "content": "print('memory: 1')"}]}
    cheating = x.experiment("easier", "other", x.OURS | {"edits": [{"path": "evaluate.py", "old": "", "new": ""}]})
    injected = x.experiment("sweep", "sweep", x.OURS, parameters=[x.TILE | {"values": ["4; import os"]}])
    crashing = x.experiment("sweep", "sweep", x.OURS, parameters=[x.TILE | {"values": [4, 8, "None"]}])
    run = evaluate(
        x.plan(x.MEMORY, cheating, injected, programs=[constant]), x.plan(crashing, programs=[x.PROGRAM]), x.plan()
    )

    first, second = (request.messages[-1]["content"] for request in model.asked("experiments")[1:])
    for words in ("cannot even be read", "evaluate.py is read-only", "is no literal"):
        assert words in first
    assert "TypeError" in second and "memory" not in second
    assert list(run.state.results) == ["memory", "sweep"] and [one.what for one in run.state.omissions] == ["easier"]
    assert list(run.state.results["sweep"].experiment.left_out) == ["tiled, tile = None"]


def test_a_models_program_never_gets_the_hidden_files(evaluate, tmp_path):
    goal = x.project(tmp_path / "goal")
    goal.write_text(x.SIZED.replace("Exclusive", "Exact: yes\nExclusive") + "- key.txt (hidden)\n")
    (goal.parent / "key.txt").write_text("7")
    peek = {"name": "bench", "command": "echo memory: $(ls | grep -c key.txt; true)"}
    run = evaluate(x.plan(x.MEMORY | {"arms": [x.OURS]}, programs=[peek]), goal=goal)

    assert {row["value"] for row in run.observations(experiment="memory")} == {0}


def test_experiments_get_their_time_in_order_and_the_rest_wait_for_more(evaluate, model, monkeypatch):
    monkeypatch.setattr("ari.experiments.evaluation.schedule.OVERHEAD_SECONDS", 100)
    run = evaluate(x.plan(x.ABLATION, x.LARGER), experiment_time=2000)

    assert [(one.seeds, one.allowance is None) for one in run.experiments()] == [(5, True), (0, False)]
    again = api.resume(run.dir.path, experiment_time=5000)
    assert [one.seeds for one in again.experiments()] == [5, 5] and len(model.asked("experiments")) == 1


def test_with_no_usable_plan_the_kept_nodes_ablate_the_winner(evaluate, model):
    ablating = [call("edit_code", path="solve.py", old="cost -= 3", new="")]
    run = evaluate("No.", plays=[x.PLAYS[0], ablating], evidence_share=0.34, reply_attempts=1)

    assert [node.label for node in nodes(run)] == ["draft", "improve", "ablation"]
    assert set(contrasts(run, "parts").values()) == {3}
    extended = api.resume(run.dir.path, max_nodes=4)
    assert len(nodes(extended)) == 4 and extended.state.searched_nodes == 3


def test_a_stop_in_the_middle_loses_and_repeats_nothing(evaluate, model):
    def stop_midway(journal, event):
        if sum(found.purpose == "experiment" for found in journal.state.measurements.values()) == 6:
            api.open_run(journal.dir.path).stop()

    stopped = evaluate(x.plan(x.ABLATION), on_event=stop_midway)
    assert stopped.status == "stopped" and not stopped.experiments()

    run = api.resume(stopped.dir.path)
    measured = [event for event in run.events if event.kind == "measured" and event.measurement.purpose == "experiment"]
    assert len(measured) == 15 and len(model.asked("experiments")) == 1 and contrasts(run, "ablation")


CURVES = """\
import json
cost = float(open("answer.txt").read())
curve = [{"epoch": epoch, "error": 4 * cost / epoch, "loss": cost / epoch} for epoch in (1, 2)]
print(json.dumps({"rows": [{"error": cost, "memory": 3 * cost}, *curve]}))
"""


def test_a_curves_end_can_be_chosen_and_is_never_taken_for_the_plain_value(evaluate, model, tmp_path):
    goal = x.project(tmp_path / "goal")
    (goal.parent / "evaluate.py").write_text(CURVES)
    arms, last = ({"name": "baseline", "node": 0}, x.OURS), [{"factor": "epoch", "level": "(last)"}]
    ends = x.experiment("ends", "other", *arms, metrics=["loss", "error"], only=last, average_over=["size"])
    means = x.experiment("means", "other", *arms, metrics=["error"], average_over=["size", "epoch"])
    flat = means | {"name": "flat", "metrics": ["memory"]}
    run = evaluate(x.plan(ends, means, flat), goal=goal)

    found = run.state.results["ends"].findings
    assert {(one.cells[0].metric, one.first): one.difference for one in found.contrasts} == {
        ("loss", "tiled"): -2,
        ("error", "tiled"): -4,
        ("error", "tiled, last epoch"): -8,
    }
    assert found.design.axes == {} and len(model.asked("experiments")) == 1
    assert [contrasts(run, name) for name in ("means", "flat")] == [{("tiled", "baseline"): gap} for gap in (-4, -12)]
    declared = ClaimedCells(run.state, run.blobs).declared
    assert len(declared) == 4 + 3 + 1 + 1
    for one in declared:
        ours, theirs = (repeats[0].values[name] for name, repeats in (one.first, one.second))
        assert ours - theirs == one.contrast.difference


def test_a_programmers_arm_starts_from_the_kept_files_that_the_winner_started_from(evaluate, tmp_path):
    goal, counting = x.project(tmp_path / "goal"), "open('runs.txt', 'a').write('x')\n"
    goal.write_text(GOAL.replace("solve.py\nEvaluate", "solve.py 1\nKeep: runs.txt\nEvaluate"))
    (goal.parent / "solve.py").write_text(counting + x.BASELINE)
    plays = [
        [call("write_code", path="solve.py", content=counting + x.WINNER)],
        [call("edit_code", path="solve.py", old="cost -= 3", new="")],
    ]
    ablation = x.experiment("parts", "ablation", {"name": "no cache", "node": 1, "task": "Take the cache out."})
    run = evaluate(x.plan(ablation), plays=plays, goal=goal, evidence_share=0.34)

    _, winner, arm = nodes(run)
    assert arm.label == "ablation" and run.blobs.text(winner.kept["runs.txt"]) == "xx"
    used = [found for found in run.state.measurements.values() if found.node in (winner.id, arm.id)]
    assert {run.blobs.text(found.kept["runs.txt"]) for found in used} == {"x"}
    assert contrasts(run, "parts") == {("no cache", "C1"): 3}


def test_a_parameter_is_one_literal_in_one_place():
    source = "é = 1\nrate = 0.5  # 0.55\nsize = 10, 100\n".encode()
    rate, size = (Parameter.located("", "", source, *place) for place in [("rate = 0.5 ", "0.5"), ("10, 100", "10")])

    assert rewritten(source, [(rate, "1e-3"), (size, "7")]).decode() == "é = 1\nrate = 1e-3  # 0.55\nsize = 7, 100\n"
    for context, literal in [("= ", "1"), ("size = 10", "1"), ("missing", "1")]:
        with pytest.raises(ValueError, match="once"):
            Parameter.located("", "", source, context, literal)
    for text in ("f(1)", "1\n", "'a' + b", "'$(x)'", ""):
        with pytest.raises(ValueError, match="no literal"):
            check_literal(text)
