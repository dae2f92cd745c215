"""A user's skill: an MCP server that starts on first use. Whatever goes wrong with it fails one call."""

import asyncio
import json
import logging
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, TextIO

import httpx2
from mcp import Client, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from ari.config.keys import MASK, Keys
from ari.errors import ToolError
from ari.llm.messages import ToolSpec
from ari.tasks import first_cause
from ari.text import format_duration
from ari.tools.tool import Caller, Tool
from ari.workflow.entries import Skill
from ari.workflow.templates import VARIABLE, expand, map_strings, strings_in

MAX_TOOLS = 500
_LOG_TAIL = 1500

# The library logs a traceback for each stray line that a server prints.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class RemoteSkill:
    def __init__(self, skill: Skill, keys: Keys) -> None:
        self.skill, self._keys = skill, keys
        self._tools: dict[str, Tool] | None = None
        self._connections: list[_Connection] = []  # The last is the one in use.

    async def tools(self) -> dict[str, Tool]:
        if self._tools is None:
            listed = await self.ask(_list_tools, self.skill.start_timeout)
            self._tools = {tool.name: RemoteTool(self, tool) for tool in listed}
        return self._tools

    async def ask[T](self, request: Callable[[Client], Awaitable[T]], timeout: float) -> T:
        if not self._connections or self._connections[-1].retired:
            self._connections = [old for old in self._connections if not old.task.done()]
            self._connections.append(_Connection(self._expanded()))
        connection = self._connections[-1]
        try:
            return await connection.ask(request, timeout)
        except ToolError as error:
            raise ToolError(self.masked(f"The skill {self.skill.name} {error}")) from error

    async def close(self) -> None:
        await asyncio.gather(*(connection.close() for connection in self._connections))

    def masked(self, text: str) -> str:
        """What a server was given may come back in its errors, whatever the variable is called."""
        for name in VARIABLE.findall(" ".join(strings_in(self.skill.model_dump(mode="json")))):
            if len(value := self._keys.get(name) or "") >= 8:
                text = text.replace(value, MASK)
        return self._keys.mask(text)

    def _expanded(self) -> Skill:
        def filled(key: str) -> Any:
            value = self.skill.model_dump(mode="json")[key]
            return map_strings(value, lambda text: expand(text, self._keys, self.skill.where(key)))

        return self.skill.model_copy(update={key: filled(key) for key in ("command", "args", "env", "url", "headers")})


class RemoteTool(Tool):
    def __init__(self, skill: RemoteSkill, listed: types.Tool) -> None:
        self._skill, self.name = skill, listed.name
        self.spec = ToolSpec(name=listed.name, description=listed.description or "", parameters=listed.input_schema)

    async def call(self, caller: Caller, arguments: Mapping[str, Any]) -> Any:
        meta: Any = {"ari/folder": str(caller.folder), "ari/node": caller.node}
        result = await self._skill.ask(
            lambda client: client.call_tool(self.name, dict(arguments), meta=meta), self._skill.skill.timeout
        )
        text = "\n".join(map(_text_of, result.content))
        if result.is_error:
            raise ToolError(self._skill.masked(text) or f"{self.name} failed and gave no reason.")
        data = result.structured_content
        if isinstance(data, dict) and list(data) == ["result"]:  # How servers wrap a value that is no mapping.
            data = data["result"]
        if data is not None and not isinstance(data, str):
            return data
        try:
            return json.loads(text) if text.startswith(("{", "[")) else text or data or ""
        except ValueError, RecursionError:
            return text


def _text_of(block: Any) -> str:
    return str(getattr(getattr(block, "resource", block), "text", None) or getattr(block, "uri", f"[{block.type}]"))


async def _list_tools(client: Client) -> list[types.Tool]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor and len(tools) <= MAX_TOOLS:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    if len(tools) > MAX_TOOLS:
        raise MCPError(types.INTERNAL_ERROR, f"It lists more than {MAX_TOOLS} tools.")
    return tools


class _Connection:
    """One process or HTTP session. A task of its own holds it, as the library wants it closed where it was opened."""

    def __init__(self, skill: Skill) -> None:
        self._skill = skill
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._calls = 0
        self._unused = asyncio.Event()
        self._retired = False
        # Nameless, since a server may log its keys.
        self._log = tempfile.TemporaryFile("a+", errors="replace")  # noqa: SIM115
        self.task = asyncio.create_task(self._hold())

    @property
    def retired(self) -> bool:
        return self._retired or self.task.done()

    async def ask[T](self, request: Callable[[Client], Awaitable[T]], timeout: float) -> T:
        self._calls += 1
        try:
            await self._await(self._client, self._skill.start_timeout, "start_timeout")
            call = asyncio.ensure_future(request(self._client.result()))
            try:
                return await self._await(call, timeout, "timeout")
            finally:
                call.cancel()
        finally:
            self._calls -= 1
            if self._retired and not self._calls:
                self._end()

    async def close(self) -> None:
        self._end()
        await asyncio.gather(self.task, return_exceptions=True)
        self._log.close()

    def _end(self) -> None:
        if not self._client.done() and not self._unused.is_set():
            self.task.cancel()
        self._unused.set()

    async def _await[T](self, work: asyncio.Future[T], timeout: float, key: str) -> T:
        watched: list[asyncio.Future[Any]] = [work, self.task]
        await asyncio.wait(watched, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        over = next((future for future in watched if future.done()), None)
        raised = over.exception() if over and not over.cancelled() else None
        if over is work and raised is None:
            return work.result()
        error = raised and first_cause(raised)
        if over is work and isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError):
            raise ToolError(f"refused the call: {error}")
        # Calls under way may still finish here; later ones get a new server.
        self._retired = True
        if over is None:
            raise ToolError(f"gave no answer within {format_duration(timeout)} (its `{key}:`).{self._last_words()}")
        failure = "failed" if self._client.done() else "could not start"
        raise ToolError(f"{failure}: {str(error).rstrip('.') or type(error).__name__}.{self._last_words()}")

    def _last_words(self) -> str:
        self._log.seek(max(self._log.seek(0, 2) - _LOG_TAIL, 0))
        words = self._log.read().strip()
        return f" Its last output:\n{words}" if words else ""

    async def _hold(self) -> None:
        async with _connect(self._skill, self._log) as client:
            self._client.set_result(client)
            await self._unused.wait()


@asynccontextmanager
async def _connect(skill: Skill, log: TextIO) -> AsyncIterator[Client]:
    async with AsyncExitStack() as stack:
        if skill.url:
            http = await stack.enter_async_context(httpx2.AsyncClient(headers=skill.headers, timeout=None))
            transport = streamable_http_client(skill.url, http_client=http)
        else:
            transport = stdio_client(_process(skill), errlog=log)
        yield await stack.enter_async_context(Client(transport))


def _process(skill: Skill) -> StdioServerParameters:
    if skill.command:
        command = str(Path(skill.command).expanduser()) if skill.command.startswith("~") else skill.command
        return StdioServerParameters(command=command, args=list(skill.args), env=skill.env, cwd=skill.cwd)
    server, own_python = Path(str(skill.path), "src/server.py"), Path(str(skill.path), ".venv/bin/python")
    if not server.is_file():
        raise FileNotFoundError(f"there is no file {server}")
    python = str(own_python) if own_python.exists() else sys.executable
    return StdioServerParameters(command=python, args=[str(server), *skill.args], env=skill.env, cwd=skill.path)
