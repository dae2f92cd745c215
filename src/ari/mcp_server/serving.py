"""Starts `ari mcp`."""

import secrets
from collections.abc import Callable, Mapping
from typing import Any

from ari import api
from ari.config.keys import Keys, env_folders
from ari.config.settings import Settings, environment_layers
from ari.mcp_server.desk import Desk
from ari.mcp_server.orchestrator import INSTRUCTIONS
from ari.mcp_server.transport import serve_http, serve_stdio, server_of
from ari.tools.catalog import ORCHESTRATOR, tools_of
from ari.workflow.definition import load_workflow


def server_settings(flags: Mapping[str, Any]) -> Settings:
    """The settings of the runs to come, from the same sources as for `ari run`, so that a mistake shows at once."""
    layers = [{**flags, "workspace": api.workspace_of(flags.get("workspace"))}, *environment_layers(env_folders())]
    return Settings.of(*layers, load_workflow(Settings.of(*layers).workflow).settings)


async def serve(desk: Desk, port: int | None, say: Callable[[str], None]) -> None:
    """On stdio, unless a port is given."""
    keys = Keys.load(env_folders())
    server = server_of("ari", INSTRUCTIONS, list(tools_of(ORCHESTRATOR).values()), desk, keys)
    if port is None:
        await serve_stdio(server)
        return
    own = keys.get("ARI_MCP_TOKEN")
    token = own or secrets.token_urlsafe(24)
    await serve_http(
        server, port, token, lambda url: say(f"{url}\nAuthorization: Bearer {'$ARI_MCP_TOKEN' if own else token}")
    )
