"""`ari mcp` and `ari skills serve`, driven by the official clients."""

import base64
import csv
import json
import subprocess
import sys
import threading
from pathlib import Path

import httpx2
import pytest
from mcp import Client, StdioServerParameters

from ari import api
from ari.config.keys import Keys
from ari.mcp_server.desk import Desk
from ari.mcp_server.serving import server_settings
from ari.mcp_server.transport import server_of
from ari.tools.catalog import ORCHESTRATOR, tools_of
from support.goals import EVALUATOR, GOAL, researcher, solver, write_goal
from support.grids import GRID, STUDY
from support.workflows import TYPESCRIPT, code_blocks, need_npm_packages

FILES = {"solve.py": solver(1.0), "evaluate.py": EVALUATOR}
EXPERIMENT = {"experiment_md": GOAL, "files": FILES, "max_nodes": 2}


def ari(*arguments):
    return Client(
        StdioServerParameters(command=sys.executable, args=["-m", "ari", *arguments], env={"ARI_MAX_PAIRS": "5"})
    )


def in_process(model, **limits):
    settings = server_settings({**model.settings, "max_nodes": 5, "max_cost": 1, "max_recursion_depth": 1})
    tools = list(tools_of(ORCHESTRATOR).values())
    return Client(server_of("ari", "", tools, Desk(settings, **{"budget": 5, "max_running": 2} | limits), Keys({})))


async def ask(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    return result.structured_content or result.content[0].text


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


async def ended(client, run_id):
    while (status := await ask(client, "get_status", run_id=run_id, wait_seconds=20))["status"] == "running":
        pass
    return status


@pytest.fixture
def held(model):
    """The model answers nothing until this is set."""
    release, script = threading.Event(), researcher(1.4)
    model.script = lambda request: release.wait(200) and script(request)
    yield release
    release.set()
    for run in api.runs():
        run.stop()
        run.wait()


async def test_the_python_client_starts_a_run_that_outlives_it_and_fetches_the_paper(model, held):
    async with ari("mcp", *model.flags) as client:
        run_id = (await ask(client, "run_experiment", **EXPERIMENT))["run_id"]
        assert "running" in await refusal(client, "get_paper", run_id=run_id)
    held.set()

    async with ari("mcp", *model.flags) as client:
        status = await ended(client, run_id)
        paper = await ask(client, "get_paper", run_id=run_id)
        ear = await ask(client, "get_ear", run_id=run_id)
        listed = await ask(client, "list_runs")
        stages = [stage["stage"] for stage in (await ask(client, "get_workflow"))["pipeline"]]
        tex = api.open_run().dir / "full_paper.tex"
        tex.write_text(paper["content"].replace(r"\end{abstract}", r"\cite{nobody}\end{abstract}"))
        assert "claim gate" in await refusal(client, "get_paper", run_id=run_id, format="pdf")
        tex.write_text(paper["content"])

    assert (status["status"], status["verdict"], status["has_paper"]) == ("done", "improved", True)
    assert status["best_score"] == pytest.approx(2**0.5 - 1.4)
    assert set(status["stages"]) <= set(stages)
    assert paper["verified"] and paper["content"] == (api.open_run().dir / "full_paper.tex").read_text()
    assert "1.4" in ear["patch"]
    assert [run["run_id"] for run in listed["runs"]] == [run_id]


@pytest.fixture
def http(model):
    command = [sys.executable, "-m", "ari", "mcp", "--http", "--port", "0", *model.flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip(), server.stdout.readline().partition(": ")[2].strip()
        finally:
            server.terminate()


def test_the_typescript_client_starts_a_run_follows_it_and_fetches_the_paper(model, http):
    need_npm_packages()
    model.script = researcher(1.4)
    order = json.dumps({"url": http[0], "authorization": http[1], "experiment": EXPERIMENT})

    client = subprocess.run(
        ["node", TYPESCRIPT / "client.js"], input=order, capture_output=True, text=True, check=False
    )

    assert client.returncode == 0, client.stderr
    got = json.loads(client.stdout)
    assert (got["status"]["status"], got["status"]["total_nodes"]) == ("done", 2)
    assert base64.b64decode(got["paper"]["content"]) == api.open_run().paper.read_bytes()


def test_http_needs_the_token_and_a_loopback_host_and_origin(http):
    url, token = http

    def status(**headers):
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        return httpx2.post(
            url, json=ping, headers={"Accept": "application/json", **headers}, trust_env=False
        ).status_code

    assert url.startswith("http://127.0.0.1:")
    assert status(Authorization=token) == 200
    assert [status(), status(Authorization=token + "x")] == [401, 401]
    assert status(Authorization=token, Host="elsewhere.invalid") == 421
    assert status(Authorization=token, Origin="http://elsewhere.invalid") == 403


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"llm_base_url": "http://127.0.0.1:1/v1"}, "Extra inputs"),
        ({"files": FILES | {".env": "ARI_BASE_URL=http://127.0.0.1:1/v1"}}, "leading dots"),
        ({"files": FILES | {"../x": ""}}, "relative names"),
        ({"model": "openai/dearer"}, "--allow-model"),
        ({"max_nodes": 6}, "up to 5"),
        ({"max_cost": 1.5}, "up to 1"),
        ({"max_recursion_depth": 2}, "up to 1"),
        ({"experiment_md": GOAL + "- PRIVATE/notes.txt\n"}, "--allow-folder"),
        ({"experiment_md": GOAL.replace("Exclusive: no", "Environment: PRIVATE")}, "--allow-folder"),
        ({"experiment_md": GOAL.replace("Exclusive: no", "Network: yes")}, "--allow-network"),
        ({"experiment_md": GOAL.replace("Exclusive: no", "Packages: numpy")}, "--allow-network"),
        ({"files": {}}, "solve.py"),
        ({"parent_run_id": "nothing"}, "no run"),
    ],
)
async def test_a_client_gets_no_more_than_the_server_allows(model, tmp_path, change, words):
    (tmp_path / "notes.txt").write_text("Mine.")
    arguments = EXPERIMENT | change
    arguments["experiment_md"] = arguments["experiment_md"].replace("PRIVATE", str(tmp_path))

    async with in_process(model) as client:
        assert words in await refusal(client, "run_experiment", **arguments)

    assert api.runs() == []
    assert list(Path("workspace").glob("goals/*")) == []


async def test_spend_recursion_and_runs_at_once_are_bounded_and_a_run_can_be_stopped(model, held):
    async with in_process(model, budget=1.5) as client:
        parent = (await ask(client, "run_experiment", **EXPERIMENT))["run_id"]
        assert "$0.50 of" in await refusal(client, "run_experiment", **EXPERIMENT)
        child = (await ask(client, "run_experiment", **EXPERIMENT, max_cost=0.25, parent_run_id=parent))["run_id"]
        assert "2 runs are under way" in await refusal(client, "run_experiment", **EXPERIMENT, max_cost=0)
        await ask(client, "steer_experiment", run_id=parent, guidance="Try Newton's method.")
        await ask(client, "stop_experiment", run_id=parent)
        assert (await ended(client, parent))["status"] == "stopped"
        assert "may nest 1 deep" in await refusal(
            client, "run_experiment", **EXPERIMENT, max_cost=0, parent_run_id=child
        )
        children = await ask(client, "list_children", parent_run_id=parent)

    assert [run["run_id"] for run in children["runs"]] == [child]
    assert api.open_run(child).state.settings["max_cost"] == 0.25
    assert api.open_run(parent).state.guidance == ("Try Newton's method.",)


async def test_a_tiny_cap_on_an_unpriced_model_does_not_stretch_the_budget(model):
    async with in_process(model, budget=1) as client:
        cheap = EXPERIMENT | {"max_cost": 0.01, "until": "ideas"}
        await ended(client, (await ask(client, "run_experiment", **cheap))["run_id"])

        assert "$0.00 of" in await refusal(client, "run_experiment", **cheap)


async def test_a_client_reads_outputs_but_no_hidden_file_and_nothing_outside(model, tmp_path):
    goal = write_goal(tmp_path, GOAL + "- answers.csv (hidden)\n", answers_csv="the answers")
    run, foreign = api.create(goal, **model.settings), api.create(goal, workspace=tmp_path / "other", **model.settings)
    run.dir.write("ear/notes.txt", "0123456789")
    run.dir.write("ear/copy.csv", "the answers")
    (run.dir / "link.md").symlink_to(goal)
    blob = f"blobs/{run.state.inputs['answers.csv'].sha256}"

    async with in_process(model) as client:
        part = await ask(client, "read_file", run_id=run.id, filename="ear/notes.txt", offset=2, limit=3)
        for name in (blob, f"ear/../{blob}", "ear/copy.csv", "link.md", "events.jsonl", str(goal)):
            assert "no file" in await refusal(client, "read_file", run_id=run.id, filename=name)
        assert "no run" in await refusal(client, "get_status", run_id=str(foreign.dir.path))

    assert part == {"content": "234", "next_offset": 5}


async def test_a_damaged_run_does_not_hide_the_others(model, tmp_path):
    damaged, sound = (api.create(write_goal(tmp_path / name), **model.settings) for name in ("first", "second"))
    with (damaged.dir / "events.jsonl").open("a") as journal:
        journal.write("no event\n")

    async with in_process(model) as client:
        listed = (await ask(client, "list_runs"))["runs"]
        assert (await ask(client, "list_children", parent_run_id=sound.id))["runs"] == []
    assert {row["run_id"]: row["status"] for row in listed} == {sound.id: sound.status, damaged.id: "unreadable"}


async def test_the_client_configuration_in_the_docs_starts_a_server_with_its_limit(tmp_path):
    entry = json.loads(code_blocks("mcp.md", "json")[0])["mcpServers"]["ari"]
    async with ari(*(word.replace("/data", str(tmp_path)) for word in entry["args"])) as client:
        assert "max_cost up to 2" in await refusal(client, "run_experiment", **EXPERIMENT, max_cost=3)


async def test_a_built_in_skill_is_served_with_no_run():
    Path("r.csv").write_text("time\n1\n3\n")

    async with ari("skills", "serve", "benchmark") as client:
        assert (await ask(client, "analyze_results", result_path="r.csv", metrics=[]))["time"]["mean"] == 2
    async with ari("skills", "serve", "paper") as client:
        assert "neurips" in str(await ask(client, "list_rubrics"))


async def test_served_commands_run_in_the_sandbox_of_a_run_and_cannot_see_its_folder(model, tmp_path):
    run = api.create(write_goal(tmp_path), **model.settings)

    async with ari("skills", "serve", "coding", "--run", run.id) as client:
        output = await ask(client, "run_bash", command=f"echo $((6 * 7)); cat {run.dir / 'events.jsonl'}")

    assert "42" in output
    assert "run_started" not in output


async def test_observations_come_as_csv_a_page_at_a_time(model, tmp_path):
    run = api.run(write_goal(tmp_path, STUDY, evaluate_py=GRID), max_nodes=1, until="search", **model.settings)
    where = {"experiment": "confirmation", "epoch": 10}

    async with in_process(model) as client:
        first = await ask(client, "get_observations", run_id=run.id, where=where, limit=10)
        rest = await ask(client, "get_observations", run_id=run.id, where=where, offset=first["next_offset"])
        assert "no column 'size'" in await refusal(client, "get_observations", run_id=run.id, where={"size": 1})

    values = [float(row["value"]) for page in (first, rest) for row in csv.DictReader(page["csv"].splitlines())]
    assert (first["total"], rest["next_offset"]) == (16, None)
    assert values == [record["value"] for record in run.observations(**where)]


async def test_a_client_adds_its_own_candidate_and_builds_on_the_winner(model, tmp_path):
    run = api.run(write_goal(tmp_path / "goal"), max_nodes=1, until="search", **model.settings)
    mine = {"run_id": run.id, "name": "mine", "files": {"solve.py": solver(1.4)}}
    old, new = (solver(guess).rstrip() for guess in (1.0, 1.2))
    patch = f"--- a/solve.py\n+++ b/solve.py\n@@ -1 +1 @@\n-{old}\n+{new}\n"

    async with in_process(model) as client:
        for change, words in [
            ({"files": None}, "either"),
            ({"patch": patch}, "either"),
            ({"files": {"../solve.py": ""}}, "cannot be sent"),
            ({"files": {"evaluate.py": "print('error: 0')"}}, "protected"),
            ({"run_id": str(run.dir.path)}, "no run"),
        ]:
            assert words in await refusal(client, "add_candidate", **mine | change)
        rival = await ask(client, "add_candidate", run_id=run.id, name="rival", patch=patch, conclude=False)
        assert (rival["status"], rival["values"]) == ("added", {"error": pytest.approx(2**0.5 - 1.2)})
        assert "no verdict" in await refusal(client, "run_experiment", **EXPERIMENT, from_run_id=run.id)

        added = await ask(client, "add_candidate", **mine)
        status = await ended(client, run.id)
        assert (added["status"], status["verdict"], status["total_nodes"]) == ("started", "improved", 3)

        follow_up = EXPERIMENT | {"max_nodes": 1, "until": "search"}
        assert "no run" in await refusal(client, "run_experiment", **follow_up, from_run_id=str(run.dir.path))
        second = await ask(client, "run_experiment", **follow_up, from_run_id=run.id)
        assert (await ended(client, second["run_id"]))["status"] == "done"

    assert api.open_run(run.id).summary().winner == added["node_id"]
    assert api.open_run(second["run_id"]).summary().baseline == pytest.approx(2**0.5 - 1.4)
