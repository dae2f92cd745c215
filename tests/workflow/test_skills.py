"""The registry of built-in tools, what agents are shown, users' MCP servers and `react:` stages."""

import asyncio
import json
import socket
import sys
from pathlib import Path

import psutil
import pytest

from ari import api
from ari.errors import BadInput, RunFailed, ToolError
from ari.tools import catalog
from ari.tools.tool import Caller
from support.bundles import searched
from support.model_server import call

MOODY = Path(__file__).with_name("moody_server.py")
SKILL = f"skills:\n- {{name: moody, command: '{sys.executable}', args: ['{MOODY}'], %s}}\n"
PUBLISHED = {
    "hpc": "slurm_submit job_status job_cancel singularity_build singularity_run singularity_pull "
    "singularity_build_fakeroot singularity_run_gpu",
    "memory": "add_memory search_memory get_node_memory clear_node_memory get_experiment_context",
    "idea": "survey generate_ideas",
    "evaluator": "make_metric_spec claim_evidence_hard_gate evidence_grounded_semantic_review",
    "transform": "nodes_to_science_data generate_ear curate_ear publish_ear",
    "web": "web_search fetch_url search_arxiv search_semantic_scholar collect_references_iterative",
    "plot": "generate_figures generate_figures_llm",
    "paper": "list_venues get_template generate_section compile_paper check_format review_section revise_section "
    "write_paper_iterative review_compiled_paper list_rubrics inject_code_availability merge_reviews",
    "paper-re": "fetch_code_bundle build_reproduce_sh run_reproduce grade_with_simplejudge",
    "replicate": "generate_rubric audit_rubric",
    "benchmark": "analyze_results plot statistical_test",
    "vlm": "review_figure review_table",
    "coding": "write_code run_code read_file run_bash",
    "orchestrator": "run_experiment get_status list_runs list_children get_paper",
}


@pytest.mark.parametrize("skill", PUBLISHED)
def test_every_published_tool_is_there(skill):
    assert set(PUBLISHED[skill].split()) <= {tool.spec.name for tool in catalog.tools_of(skill).values()}


async def test_every_default_stage_gives_its_tool_the_arguments_that_it_takes(bench):
    bench.define("", complete=False)
    async with bench.open() as (_, workflow, skills):
        for stage in workflow.stages.values():
            schema = (await skills.tool(stage.skill, stage.tool)).spec.parameters
            assert set(schema.get("required", ())) <= set(stage.arguments) <= set(schema["properties"]), stage.name


async def shown(bench, **settings):
    async with bench.open(**settings) as (_, _, skills):
        await skills.check()
        return await skills.tools_for("bfts")


async def test_nodes_are_shown_few_tools_by_default_and_no_process_starts(bench):
    bench.define("", complete=False)
    before = psutil.Process().children()
    async with bench.open() as (_, _, skills):
        await skills.check()
        tools = await skills.tools_for("bfts")
        assert set(psutil.Process().children()) <= set(before)

    assert [tool.name for tool in tools] == ["analyze_results", "plot", "statistical_test"]
    assert sum(len(tool.spec.model_dump_json()) for tool in tools) < 1300


async def test_web_tools_need_allow_web_and_a_network_and_any_tool_can_be_disabled(bench):
    bench.define("disabled_tools: [plot, search_arxiv]", complete=False)

    assert [tool.name for tool in await shown(bench, allow_web=True)] == ["analyze_results", "statistical_test"]
    names = {tool.name for tool in await shown(bench, allow_web=True, offline=False)}
    assert "fetch_url" in names
    assert not names & {"search_arxiv", "collect_references_iterative"}


async def test_a_server_gets_only_its_variables_and_its_faults_fail_one_call(bench, monkeypatch):
    monkeypatch.setenv("LAB_PASS", "open-sesame-123")
    monkeypatch.setenv("OTHER_API_KEY", "not-for-skills")
    bench.define(SKILL % "env: [LAB_PASS], timeout: 2s")
    async with bench.open() as (run, _, skills):
        tools = {tool.name: tool for tool in await skills.tools_for("bfts")}

        async def use(name, **arguments):
            return await tools[name].call(Caller(run, bench.folder), arguments)

        first = await use("about")
        assert first["variables"]["LAB_PASS"] == "open-sesame-123"
        assert "OTHER_API_KEY" not in first["variables"]
        with pytest.raises(ToolError, match="size_of"):
            await use("size_of")
        with pytest.raises(ToolError, match=r"giving up with \[key\]"):
            await use("crash")
        second = await use("about")
        hung = asyncio.create_task(use("nap", seconds=600))
        await asyncio.sleep(1.2)
        assert await use("nap", seconds=1) == "awake"  # It is under way when the other call times out.
        with pytest.raises(ToolError, match="no answer within 2"):
            await hung
        third = await use("about")

    pids = {answer["pid"] for answer in (first, second, third)}
    assert len(pids) == 3
    assert not any(map(psutil.pid_exists, pids))


async def test_a_skill_that_nothing_uses_is_never_started(bench):
    bench.define("skills: [{name: idle, command: touch, args: [started], phase: paper}]")
    await shown(bench)

    assert not (bench.folder / "started").exists()


def test_the_nodes_server_is_needed_only_while_the_search_can_go_on(tmp_path):
    run = searched(tmp_path, plays=(1.4,))
    (tmp_path / "w.yaml").write_text("skills: [{name: gone, path: absent, phase: bfts}]")

    assert api.resume(run.dir.path, workflow=tmp_path / "w.yaml").status == "done"
    with pytest.raises(BadInput, match="gone could not start"):
        api.resume(run.dir.path, max_nodes=3)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (SKILL % "" + "pipeline:\n- {stage: a, skill: moody, tool: abuot}", "line 4: .*Did you mean 'about'"),
        (SKILL % "" + "pipeline:\n- {stage: a, skill: moody, tool: nap}", "line 4: nap needs 'seconds'"),
        (
            SKILL % "" + SKILL.partition("\n")[2].replace("name: moody", "name: twin") % "",
            "line 3: twin's tool 'about'",
        ),
        ("skills:\n- {name: a, command: no-such-program}", "line 2: .*could not start.*no-such-program"),
        ("skills:\n- {name: a, path: nowhere}", "line 2: .*nowhere/src/server.py"),
        ("skills:\n- {name: a, command: sleep, args: [60], start_timeout: 0.2}", "line 2: .*start_timeout"),
        ("skills:\n- {name: a, command: sh, args: [-c, 'echo oops >&2']}", "(?s)line 2: .*oops"),
        ("skills:\n- {name: a, command: sh, env: [NOT_SET_ANYWHERE]}", "line 2: .*NOT_SET_ANYWHERE is not set"),
        ("pipeline:\n- {stage: a, skill: benchmark, tool: plot, inputs: {titel: x}}", "line 2: .*Did you mean 'title'"),
        ("disabled_tools: [plto]", "line 1: .*Did you mean 'plot'"),
    ],
    ids=lambda value: value[-25:],
)
async def test_what_only_the_tools_can_tell_is_checked_at_the_start(bench, text, words):
    bench.define(text)

    with pytest.raises(BadInput, match=words):
        await shown(bench)


async def test_a_skill_can_be_reached_by_url(bench):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    bench.define(f"""
        skills: [{{name: far, url: "http://127.0.0.1:{port}/mcp"}}]
        pipeline: [{{stage: a, skill: far, tool: about}}]
    """)
    server = await asyncio.create_subprocess_exec(sys.executable, MOODY, str(port), stdout=-3, stderr=-1)
    try:
        while b"running on" not in await server.stderr.readline():
            assert not server.stderr.at_eof()
        await bench.go()
    finally:
        server.kill()
        await server.wait()

    assert bench.result("a")["pid"] == server.pid
    with pytest.raises(RunFailed, match="far could not start"):
        await bench.go(from_stage="a")


async def test_a_react_stage_works_in_its_sandbox_between_its_two_tools(bench, model):
    (bench.folder / "paper.txt").write_text("The answer is 6 * 7.")
    (bench.folder / "outside.txt").write_text("Not for the agent.")
    plays = [
        call("size_of", path=str(bench.folder / "outside.txt")),
        call("size_of", path="../outside.txt"),
        call("run_bash", command="cat paper.txt; echo $((6 * 7))"),
        call("report_metric", value=42, unit="points"),
    ]
    model.script = lambda request: plays[request.turn]
    stage = {
        "stage": "check",
        "skill": "moody",
        "pre_tool": "expected",
        "post_tool": "verdict",
        "inputs": {"claim": 42, "paper": "{{workflow_dir}}/paper.txt"},
        "outputs": {"file": "check.json"},
        "react": {"system_prompt": "Check {{pre.claimed}}.", "user_prompt": "Read {{paper}}."},
    }
    skills = (
        SKILL % "phase: reproduce, tools: size_of"
        + "- {name: coding, phase: reproduce}\n- {name: benchmark, phase: bfts}\n"
    )
    bench.define(skills + f"pipeline: [{json.dumps(stage)}]")

    await bench.go()

    last = model.asked("react")[-1]
    assert set(last.tools) == {*catalog.tools_of("coding"), "size_of", "report_metric"}
    assert "Check 42" in last.text
    assert last.text.count("Sandbox violation") == 2
    assert "The answer is 6 * 7.42" in last.text
    assert json.loads((bench.dir / "check.json").read_text()) == {"agrees": True, "unit": "points"}
    assert await bench.go() == []


async def test_an_agent_that_never_reports_fails_its_stage_and_gets_a_fresh_attempt(bench, model):
    model.script = lambda request: call("report_metric", value="unknown")
    bench.define("pipeline: [{stage: check, react: {system_prompt: a, user_prompt: b, max_steps: 2}}]")
    with pytest.raises(RunFailed, match="did not call report_metric"):
        await bench.go()
    model.script = lambda request: call("report_metric", value=1.5)

    await bench.go()

    assert bench.result("check") == {"actual_value": 1.5, "actual_unit": "", "actual_notes": ""}
