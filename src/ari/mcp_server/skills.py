"""Serves one built-in skill."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ari import api
from ari.agent.tool import Caller
from ari.errors import BadInput
from ari.mcp_server.transport import serve_stdio, server_of
from ari.skills import catalog


async def serve_skill(name: str, reference: str | None, node: str | None, workspace: Path | None) -> None:
    """With a run, its tools work on that run, which is held meanwhile. Without, they work in the current folder."""
    skill = catalog.SKILLS[name]
    if reference is not None:
        stored = api.open_run(reference, workspace)
        await _serve(name, skill.tools, stored, node=stored.node(node).id if node else None)
        return
    if not skill.runless or node:
        raise BadInput(f"The tools of {name} work on a run. Name one with --run.")
    # Tools take their settings, keys and budget from a run, so these get an empty one that is thrown away.
    with TemporaryDirectory(prefix="ari-skill-") as scratch:
        goal = Path(scratch, "goal.md")
        goal.write_text(f"Serve the {name} skill.\n")
        await _serve(name, skill.runless, api.create(goal, workspace=Path(scratch, "workspace")), folder=Path.cwd())


async def _serve(
    skill: str, names: Sequence[str], stored: api.Run, *, node: str | None = None, folder: Path | None = None
) -> None:
    async with api.session(stored.dir.path) as run:
        tools = [catalog.load_tool(skill, name) for name in names if catalog.usable(run, skill, name)]
        caller = Caller(run, folder or catalog.folder_for(run, skill), node)
        await serve_stdio(server_of(f"ari-{skill}", catalog.SKILLS[skill].description, tools, caller, run.keys))
