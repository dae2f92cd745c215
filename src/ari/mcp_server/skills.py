"""Serves one built-in skill."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ari import api
from ari.errors import BadInput
from ari.mcp_server.transport import serve_stdio, server_of
from ari.tools import catalog
from ari.tools.tool import Caller, Tool


async def serve_skill(name: str, reference: str | None, node: str | None, workspace: Path | None) -> None:
    """With a run, its tools work on that run, which is held meanwhile. Without, they work in the current folder."""
    tools = list(catalog.tools_of(name).values())
    if reference is not None:
        stored = api.open_run(reference, workspace)
        await _serve(name, tools, stored, node=stored.node(node).id if node else None)
        return
    runless = [tool for tool in tools if tool.runless]
    if not runless or node:
        raise BadInput(f"The tools of {name} work on a run. Name one with --run.")
    # Tools take their settings, keys and budget from a run, so these get an empty one that is thrown away.
    with TemporaryDirectory(prefix="ari-skill-") as scratch:
        goal = Path(scratch, "goal.md")
        goal.write_text(f"Serve the {name} skill.\n")
        await _serve(name, runless, api.create(goal, workspace=Path(scratch, "workspace")), folder=Path.cwd())


async def _serve(
    skill: str, tools: Sequence[Tool], stored: api.Run, *, node: str | None = None, folder: Path | None = None
) -> None:
    async with api.session(stored.dir.path) as run:
        tools = [tool for tool in tools if tool.works_in(run)]
        caller = Caller(run, folder or catalog.folder_for(run, skill), node)
        await serve_stdio(server_of(f"ari-{skill}", catalog.SKILLS[skill].description, tools, caller, run.keys))
