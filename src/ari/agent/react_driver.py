"""The `react` driver: the model works in the node's folder with tools until it submits."""

from typing import Any

from ari.agent.briefing import describe_values, output_of, run_facts
from ari.agent.loop import Ending, react
from ari.agent.workbench import Assessment, Workbench
from ari.errors import ToolError
from ari.llm.messages import system, user
from ari.measure.scoring import describe_cells
from ari.prompts import prompt
from ari.tools.catalog import tools_of
from ari.tools.tool import Amendment, Tool

REFUSALS = 2  # How often an unsound evaluator is sent back before the run settles for less.


async def drive(bench: Workbench, facts: dict[str, Any], node_tools: Amendment, timeout: float) -> Ending:
    run, setting = bench.run, run_facts(bench.run)
    return await react(
        bench.caller,
        role="node",
        key=bench.node.id,
        messages=[
            system(prompt("agent/react", **setting)),
            user(prompt("agent/task", **setting, **facts)),
        ],
        tools=await node_tools([*tools_of("coding").values(), evaluate.given(bench), submit.given(bench), *_notes()]),
        final_tool="submit",
        max_steps=run.settings.max_react,
        timeout=timeout,
    )


@Tool
async def evaluate(bench: Workbench) -> str:
    """Have the harness measure your files as they are now."""
    assessment = await bench.assess()
    if assessment.problem:
        raise ToolError(_report(bench, assessment))
    return _report(bench, assessment)


@Tool
async def submit(bench: Workbench, summary: str) -> str:
    """Finish, saying in a sentence or two what you changed. Your files are then measured."""
    if bench.authoring and _refusals(bench) < REFUSALS and (assessment := await bench.assess()).problem:
        raise ToolError(f"Not yet. {_report(bench, assessment)}")
    return "Submitted."


def _refusals(bench: Workbench) -> int:
    calls = bench.run.state.tool_calls.values()
    return sum(call.node == bench.node.id and call.tool == "submit" and call.failed for call in calls)


def _report(bench: Workbench, assessment: Assessment) -> str:
    measurement, lines = assessment.measurement, []
    if measurement and measurement.valid:
        values = describe_values(bench.run.state.tree, measurement, limit=60)
        lines.append(f"Measured: {values} ({measurement.seconds:.1f} s)")
        lines += filter(None, [describe_cells(bench.run, measurement)])
    if assessment.problem:
        lines.append(f"Invalid: {assessment.problem}")
    if output := output_of(bench.run, measurement, 4000 if assessment.problem else 1000):
        lines.append(f"Output:\n{output}")
    return "\n".join(lines)


def _notes() -> list[Tool]:
    """A node's prompt holds the experiment's context already."""
    return [tool for name, tool in tools_of("memory").items() if name != "get_experiment_context"]
