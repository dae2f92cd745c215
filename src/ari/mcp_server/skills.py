"""Serves one built-in skill."""

from pathlib import Path
from typing import Any, cast

from ari import api
from ari.agent.tool import Caller
from ari.config.keys import Keys
from ari.errors import BadInput
from ari.mcp_server.transport import serve_stdio, server_of
from ari.skills import catalog


async def serve_skill(name: str, reference: str | None, node: str | None, workspace: Path | None) -> None:
    """With a run, its tools work on that run, which is held meanwhile. Without, they work in the current folder."""
    skill = catalog.SKILLS[name]
    if reference is None:
        if not skill.runless or node:
            raise BadInput(f"The tools of {name} work on a run. Name one with --run.")
        tools = [catalog.load_tool(name, tool) for tool in skill.runless]
        caller = Caller(cast(Any, None), Path.cwd())
        await serve_stdio(server_of(f"ari-{name}", skill.description, tools, caller, Keys({})))
        return
    node_id = api.open_run(reference, workspace).node(node).id if node else None
    async with api.session(reference, workspace=workspace) as run:
        tools = [catalog.load_tool(name, tool) for tool in skill.tools if catalog.usable(run, name, tool)]
        caller = Caller(run, catalog.folder_for(run, name), node_id)
        await serve_stdio(server_of(f"ari-{name}", skill.description, tools, caller, run.keys))
