"""The tools of one run: built-in ones, called in this process, and those of the user's MCP servers."""

import asyncio
import re
from importlib import import_module
from typing import TYPE_CHECKING, Self

from ari.context import RunContext
from ari.errors import BadInput, ToolError
from ari.tools import catalog
from ari.tools.tool import Tool
from ari.workflow.definition import Workflow, load_workflow
from ari.workflow.document import unknown
from ari.workflow.entries import Skill, Stage, file_argument

if TYPE_CHECKING:
    from ari.workflow.remote import RemoteSkill

NODES = "bfts"
_RENAME = "Rename it, or list only the others under `tools:`."


class Toolbox:
    """Nothing is imported or started before it is needed. Leaving the context ends the user's servers."""

    def __init__(self, workflow: Workflow, run: RunContext) -> None:
        self._workflow, self._run = workflow, run
        self._remote: dict[str, RemoteSkill] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(skill.close() for skill in self._remote.values()))

    async def check(self) -> None:
        """Raise BadInput for what only the tools can tell. Starts those of the user's skills that the run will use."""
        workflow, default = self._workflow, load_workflow().stages
        for note in workflow.notes:
            self._run.journal.notice(note, "warning")
        own = [
            stage
            for stage in workflow.stages.values()
            if stage.is_on(self._run.settings)
            and (stage.name not in default or _call_of(stage) != _call_of(default[stage.name]))
        ]
        phases = {stage.react.agent_phase for stage in own if stage.react}
        phases |= {NODES} if _may_search(self._run) else set()
        called = {stage.skill for stage in own if stage.tools}
        users = [skill for skill in workflow.skills.values() if not skill.built_in]
        used = [skill for skill in users if skill.name in called or any(map(skill.serves, phases))]
        listed = await asyncio.gather(*map(self._check_skill, used))
        for stage in own:
            await self._check_stage(stage)
        if used:
            for phase in phases:
                await self.tools_for(phase)
        if workflow.disabled_tools and len(used) == len(users):
            known = _own_to_nodes().union(*listed, *map(catalog.tools_of, catalog.SKILLS))
            for name in set(workflow.disabled_tools) - known:
                raise workflow.document.problem("disabled_tools", unknown("tool", name, known))

    async def tool(self, skill: str, name: str) -> Tool:
        if self._workflow.skills[skill].built_in:
            return catalog.load_tool(skill, name)
        tools = await self._listed(self._workflow.skills[skill])
        if name not in tools:
            raise ToolError(unknown(f"tool of {skill}", name, tools))
        return tools[name]

    async def tools_for(self, phase: str) -> list[Tool]:
        """What an agent of this phase is shown. For nodes, that is what they get beyond their core and memory tools."""
        tools: dict[str, Tool] = {}
        owners = dict.fromkeys(_own_to_nodes() if phase == NODES else (), "a node's own tools")
        skills = sorted(self._workflow.skills.values(), key=lambda skill: not skill.built_in)
        for skill in (skill for skill in skills if skill.serves(phase)):
            for tool in await self._shown(skill, phase):
                if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", tool.name):
                    raise skill.problem("name", f"models refuse the tool name {tool.name!r}. {_RENAME}")
                if tool.name in owners:
                    raise skill.problem(
                        "name", f"{skill.name}'s tool {tool.name!r} is also among {owners[tool.name]}. {_RENAME}"
                    )
                tools[tool.name], owners[tool.name] = tool, f"the tools of {skill.name}"
        return list(tools.values())

    async def node_tools(self, own: list[Tool]) -> list[Tool]:
        offered = [*own, *await self.tools_for(NODES)]
        return [tool for tool in offered if tool.name == "submit" or tool.name not in self._workflow.disabled_tools]

    async def _shown(self, skill: Skill, phase: str) -> list[Tool]:
        def wanted(name: str) -> bool:
            return name not in self._workflow.disabled_tools and (skill.tools is None or name in skill.tools)

        if not skill.built_in:
            try:
                return [tool for name, tool in (await self._listed(skill)).items() if wanted(name)]
            except ToolError as error:
                self._run.journal.notice(f"Agents go without the tools of {skill.name}. {error}", "warning")
                return []
        offered = catalog.tools_of(skill.name) if self._offered(skill.name, phase) else {}
        return [tool for name, tool in offered.items() if wanted(name) and tool.works_in(self._run)]

    def _offered(self, skill: str, phase: str) -> bool:
        """Decided from the settings alone, so that a skill that is not offered is not imported."""
        settings = self._run.settings
        return {
            "hpc": settings.executor != "local",
            "web": not settings.offline and (settings.allow_web or phase != NODES),
            "coding": phase != NODES,
            "memory": phase != NODES,
            catalog.ORCHESTRATOR: False,
            catalog.OWN_STAGES: False,
        }.get(skill, True)

    async def _listed(self, skill: Skill) -> dict[str, Tool]:
        if skill.name not in self._remote:
            remote = await asyncio.to_thread(import_module, "ari.workflow.remote")  # The MCP library is slow to load.
            self._remote.setdefault(skill.name, remote.RemoteSkill(skill, self._run.keys))
        return await self._remote[skill.name].tools()

    async def _check_skill(self, skill: Skill) -> list[str]:
        try:
            tools = await self._listed(skill)
        except ToolError as error:
            raise skill.problem("name", str(error)) from error
        for name in set(skill.tools or ()) - set(tools):
            raise skill.problem("tools", unknown(f"tool of {skill.name}", name, tools))
        return list(tools)

    async def _check_stage(self, stage: Stage) -> None:
        for key, name in stage.tools.items():
            try:
                schema = (await self.tool(stage.skill, name)).spec.parameters
            except ToolError as error:
                raise stage.problem(key, str(error)) from error
            if key != "tool":
                continue
            known = schema.get("properties", {})
            given = {file_argument(argument, known) or argument: argument for argument in stage.arguments}
            if schema.get("additionalProperties", "properties" not in schema) is False:
                for argument in given.keys() - known:
                    place = stage.where("inputs" if given[argument] in stage.inputs else "params", given[argument])
                    raise BadInput(f"{place}: {unknown(f'argument of {name}', argument, known)}")
            for argument in set(schema.get("required", ())) - set(given):
                raise stage.problem("tool", f"{name} needs {argument!r}. Give it under `inputs:`.")


def _own_to_nodes() -> set[str]:
    """A node's driver brings these itself."""
    return {"evaluate", "submit", *catalog.tools_of("coding"), *catalog.tools_of("memory")}


def _may_search(run: RunContext) -> bool:
    return run.state.confirmation is None or sum(node.finished for node in run.state.tree) < run.settings.max_nodes


def _call_of(stage: Stage) -> object:
    return stage.skill, stage.tools, stage.arguments, stage.react
