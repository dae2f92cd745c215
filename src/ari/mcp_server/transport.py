"""Serves tools over MCP, on stdio or on streamable HTTP."""

import hmac
from collections.abc import Callable, Sequence
from typing import Any

import uvicorn
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings
from pydantic_core import to_json, to_jsonable_python
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

from ari.config.keys import Keys
from ari.errors import AriError, ToolError
from ari.listening import listen
from ari.tools.tool import Tool
from ari.version import __version__

MAX_REQUEST = 16 * 1024 * 1024


def server_of(name: str, instructions: str, tools: Sequence[Tool], caller: Any, keys: Keys) -> Server[Any]:
    """`caller` is what each of the tools takes first."""
    by_name = {tool.name: tool for tool in tools}

    async def list_tools(_: Any, __: Any) -> types.ListToolsResult:
        specs = (tool.spec for tool in tools)
        listed = [types.Tool(name=s.name, description=s.description, input_schema=s.parameters) for s in specs]
        return types.ListToolsResult(tools=listed)

    async def call_tool(_: Any, request: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            if request.name not in by_name:
                raise ToolError(f"There is no tool {request.name!r}. The tools are: {', '.join(by_name)}.")
            result = await by_name[request.name].call(caller, request.arguments or {})
        except AriError as error:
            return types.CallToolResult(content=[types.TextContent(text=keys.mask(str(error)))], is_error=True)
        data = to_jsonable_python(result, inf_nan_mode="null")
        text = data if isinstance(data, str) else to_json(data, inf_nan_mode="null").decode()
        structured = data if isinstance(data, dict) else None
        return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=structured)

    return Server(
        name, version=__version__, instructions=instructions, on_list_tools=list_tools, on_call_tool=call_tool
    )


async def serve_stdio(server: Server[Any]) -> None:
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def serve_http(server: Server[Any], port: int, token: str, announce: Callable[[str], None]) -> None:
    """On loopback alone, for clients that send the token. A web page can reach loopback, so its Origin is refused."""
    listener = listen(port)
    security = TransportSecuritySettings(
        allowed_hosts=["127.0.0.1:*", "localhost:*"], allowed_origins=["http://127.0.0.1:*", "http://localhost:*"]
    )
    app = server.streamable_http_app(
        json_response=True, stateless_http=True, max_request_body_size=MAX_REQUEST, transport_security=security
    )

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        given = Headers(scope=scope).get("authorization", "") if scope["type"] == "http" else ""
        if scope["type"] == "lifespan" or hmac.compare_digest(given.encode(), f"Bearer {token}".encode()):
            await app(scope, receive, send)
        else:
            advice = "Send the token that `ari mcp --http` printed, as `Authorization: Bearer TOKEN`."
            await PlainTextResponse(advice, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)

    announce(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp")
    config = uvicorn.Config(guarded, log_level="warning", ws="none", timeout_graceful_shutdown=1)
    await uvicorn.Server(config).serve([listener])
