"""The set-up, the ideas, the search and the confirmation are stages like the rest."""

import json

import pytest

from ari import api
from ari.errors import BadInput
from ari.rundir.events import StageStarted
from ari.workflow.definition import load_workflow


def workflow(tmp_path, *stages):
    (tmp_path / "w.yaml").write_text(json.dumps({"pipeline": stages}))
    return tmp_path / "w.yaml"


def started(events):
    return [event.stage for event in events if isinstance(event, StageStarted)]


def test_a_stage_of_the_users_can_come_before_the_search_and_runs_once(search, tmp_path):
    spec = {"skill": "evaluator", "tool": "make_metric_spec"}
    early = {"stage": "early", "part": "ideas", "outputs": {"file": "spec.json"}, **spec}
    run = search(1.4, workflow=workflow(tmp_path, early, {"stage": "late", "depends_on": [], **spec}))

    assert started(run.events) == ["set_up_experiment", "choose_ideas", "early", "search_tree", "confirm_result"]
    assert json.loads((run.dir / "spec.json").read_text())["metric_keyword"] == "error"
    seen = len(run.events)
    assert started(api.resume(run.dir.path).events[seen:]) == []
    assert started(api.resume(run.dir.path, max_nodes=3).events[seen:]) == ["search_tree", "confirm_result"]


def test_the_debate_can_be_turned_off(search, tmp_path, model):
    run = search(1.4, workflow=workflow(tmp_path, {"stage": "choose_ideas", "enabled": False}))

    assert run.summary().verdict == "improved" and run.state.ideas is None
    assert json.loads((run.dir / "idea.json").read_text())["ideas"] == []


@pytest.mark.parametrize("change", [{"enabled": False}, {"skill": "web", "tool": "web_search"}, {"part": "paper"}])
def test_no_workflow_goes_without_the_confirmation(tmp_path, change):
    with pytest.raises(BadInput, match="every run needs confirm_result as it is"):
        load_workflow(workflow(tmp_path, {"stage": "confirm_result", **change}))
