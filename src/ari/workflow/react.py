"""A `react:` stage: an agent works in a folder of its own, between an optional tool before and one after."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ari.agent.loop import react
from ari.context import RunContext
from ari.errors import ToolError
from ari.llm.messages import system, user
from ari.rundir.events import StageFinished
from ari.rundir.paths import write_atomically
from ari.tools.tool import Caller, Tool
from ari.workflow.calling import MAX_LOADED, call_tool, with_files_loaded
from ari.workflow.entries import Stage
from ari.workflow.inputs import Inputs
from ari.workflow.templates import as_text, render, strings_in
from ari.workflow.toolbox import Toolbox


async def run_react(run: RunContext, skills: Toolbox, stage: Stage, inputs: Inputs) -> Any:
    agent = stage.react
    assert agent is not None
    folder = run.dir / agent.sandbox if agent.sandbox else run.dir.scratch(f"stage-{stage.name}")
    folder.mkdir(parents=True, exist_ok=True)
    # An interrupted attempt goes on from its last turn; one that ended is not replayed.
    attempt = sum(isinstance(event, StageFinished) and event.stage == stage.name for event in run.journal.events)
    key = f"stage/{stage.name}/{inputs.digest[-12:]}/{attempt}"
    arguments = with_files_loaded(run, stage, inputs.arguments, ())

    async def around(name: str, offered: Mapping[str, Any]) -> Any:
        tool = await skills.tool(stage.skill, name)
        taken = {part: value for part, value in offered.items() if part in tool.spec.parameters.get("properties", {})}
        return await run.journal.once(
            f"{key}/{name}/{len(offered)}", lambda: call_tool(run, skills, stage, tool, taken), Any
        )

    async def hand_in() -> dict[str, Any]:
        return {name: copy for name, value in arguments.items() if (copy := _copied(value, folder))}

    pre = await around(stage.pre_tool, arguments) if stage.pre_tool else {}
    handed = await run.journal.once(f"{key}/files", hand_in, dict[str, str])
    copies = {name: str(folder / copy) for name, copy in handed.items()}
    values = {**inputs.variables, **arguments, **copies, "pre": pre, "sandbox": str(folder)}
    shown = [tool for tool in await skills.tools_for(agent.agent_phase) if tool.name != agent.final_tool]
    ending = await react(
        Caller(run, folder),
        role="react",
        key=key,
        messages=[
            system(as_text(render(agent.system_prompt, values))),
            user(as_text(render(agent.user_prompt, values))),
        ],
        tools=[*map(_Confined, shown), _final_tool(agent.final_tool)],
        final_tool=agent.final_tool,
        max_steps=agent.max_steps,
        timeout=agent.timeout,
    )
    if ending.kind != "submitted":
        raise ToolError(f"The agent did not call {agent.final_tool}. {ending.reason}")
    reported = {"unit": "", "notes": "", **ending.arguments, "value": float(ending.arguments["value"])}
    actual = {f"actual_{name}": value for name, value in reported.items()}
    if not stage.post_tool:
        return actual
    return await around(stage.post_tool, {**(pre if isinstance(pre, dict) else {}), **arguments, "pre": pre, **actual})


def _copied(value: Any, folder: Path) -> str | None:
    """An input that names a file gives the agent a copy of it."""
    if not (isinstance(value, str) and Path(value).is_absolute() and os.path.isfile(value)):  # noqa: PTH113
        return None
    file = Path(value)
    if file.stat().st_size > MAX_LOADED:
        raise ToolError(f"{file} is over {MAX_LOADED >> 20} MB, too large to hand to the agent.")
    write_atomically(folder / file.name, file.read_bytes())
    return file.name


def _final_tool(name: str) -> Tool:
    async def report(caller: Caller, value: float, unit: str = "", notes: str = "") -> str:
        """Report the value that you found. This ends your work."""
        return "Recorded."

    report.__name__ = name
    return Tool(report)


class _Confined(Tool):
    """Refuses a path that leaves the agent's folder. A user's skill runs outside any sandbox and would accept it."""

    def __init__(self, tool: Tool) -> None:
        self._tool, self.name, self.spec = tool, tool.name, tool.spec

    async def call(self, caller: Caller, arguments: Mapping[str, Any]) -> Any:
        if type(self._tool) is not Tool:  # Built-in tools confine themselves.
            for text in strings_in(dict(arguments)):
                if "\n" not in text and _leaves(caller.folder, text.removeprefix("file://")):
                    raise ToolError(f"Sandbox violation: {text} lies outside {caller.folder}. Work inside it.")
        return await self._tool.call(caller, arguments)


def _leaves(folder: Path, text: str) -> bool:
    if text.startswith("~/") or "\0" in text:
        return True
    return not Path(os.path.realpath(folder / text)).is_relative_to(folder.resolve())
