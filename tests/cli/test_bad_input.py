"""Bad input exits 2 and names its cause, before any model is asked."""

import shutil
from pathlib import Path

import pytest

from support.goals import GOAL, write_goal
from support.model_server import Raw


@pytest.fixture
def goal(tmp_path):
    return write_goal(tmp_path)


def assert_refused(result, cause):
    assert (result.code, result.out) == (2, "")
    assert cause in result.err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "empty"),
        (GOAL + "- data.csv\n", "no file data.csv"),
        (GOAL.replace("Evaluate:", "Evalute:"), "did you mean `Evaluate:`"),
        (GOAL.replace("(protected)", "(the judge)"), "is no mark"),
    ],
    ids=["empty", "missing file", "near miss", "unknown mark"],
)
def test_a_bad_goal(ari, model, tmp_path, text, cause):
    assert_refused(ari("run", write_goal(tmp_path, text), *model.flags), cause)
    assert model.requests == []
    assert not Path("workspace").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--max-nodes 0", "max-nodes"),
        ("--max-nodes many", "'many'"),
        ("--parallel -1", "parallel"),
        ("--until lunch", "'ideas', 'search' or 'paper'"),
        ("--sandbox jail", "sandbox"),
        ("--driver fast", "driver"),
        ("--executor cloud", "executor"),
        ("--max-cost -1", "max-cost"),
        ("--max-cost nan", "max-cost"),
        ("--max-time soon", "not a duration"),
        ("--model opnai/x", "Did you mean openai/x"),
        ("--base-url nowhere", "base-url"),
        ("--venue nowhere", "nowhere"),
        ("--workflow absent.yaml", "absent.yaml"),
        ("--set max_node=3", "Did you mean 'max_nodes'"),
        ("--set max_nodes", "name=value"),
        ("--set axis_weights={a", "JSON"),
        ("--max-node 3", "--max-nodes"),
        ("--dry-run --detach", "--dry-run or --detach"),
        ("--detach --venue nowhere", "nowhere"),
        ("--dry-run --max-nodes 0", "max-nodes"),
    ],
)
def test_a_bad_flag(ari, model, goal, flags, cause):
    assert_refused(ari("run", goal, *model.flags, *flags.split()), cause)
    assert model.requests == []
    assert ari("runs", "--json").json == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run absent.md --offline", "absent.md does not exist"),
        ("run . --offline", "not a file"),
        ("run", "Missing argument"),
        ("rnu", "No such command"),
        ("resume", "no runs"),
        ("status nothing", "no runs"),
        ("show node_12345678", "node_12345678"),
        ("paper --notes notes.md", "--results"),
        ("steer try something else", "quotes"),
    ],
)
def test_a_bad_command(ari, arguments, cause):
    assert_refused(ari(*arguments.split()), cause)


def test_a_workspace_that_cannot_be_written(ari, model, goal):
    assert_refused(ari("run", goal, *model.flags, "--workspace", goal / "inside"), "--workspace")
    assert model.requests == []


def test_a_bad_variable_or_env_file(ari, model, goal, monkeypatch):
    Path(".env").write_text("my key is sk-0123456789\n")
    assert_refused(ari("run", goal, *model.flags), ".env, line 1")

    Path(".env").unlink()
    monkeypatch.setenv("ARI_PARALLEL", "lots")
    assert_refused(ari("run", goal, *model.flags), "ARI_PARALLEL")
    assert model.requests == []


def test_a_demand_for_tex_where_there_is_none_is_refused_before_any_spend(ari, model, goal, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name, real=shutil.which: None if "latex" in name else real(name))

    assert_refused(ari("run", goal, *model.flags, "--set", "pdf_engine=tex"), "Install TeX Live")
    assert model.requests == []


def test_a_missing_key(ari, goal):
    assert_refused(ari("run", goal, "--offline", "--model", "anthropic/claude-sonnet-4-5"), "ANTHROPIC_API_KEY")


@pytest.mark.parametrize(("status", "cause"), [(401, "key"), (404, "openai/scripted")])
def test_a_rejected_key_or_an_unknown_model_costs_one_round_of_requests(ari, model, goal, status, cause):
    model.script = lambda request: Raw(status, {"error": {"message": "No."}})

    result = ari("run", goal, *model.flags)

    assert result.code == 2
    assert cause in result.err
    assert len({str(request.body) for request in model.requests}) == len(model.requests)


@pytest.mark.parametrize("arguments", ["run absent.md --json", "run --json --nonsense"])
def test_under_json_a_failure_is_one_object_too(ari, arguments):
    result = ari(*arguments.split())

    assert (result.code, result.json["status"], result.json["run_id"]) == (2, "failed", None)
    assert result.json["error"] in result.err
