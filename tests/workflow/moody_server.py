"""A user's skill that can misbehave on request. With an argument, it serves HTTP on that port."""

import asyncio
import os
import sys

from mcp.server.mcpserver import MCPServer

server = MCPServer("moody")


@server.tool()
def about() -> dict:
    return {"pid": os.getpid(), "variables": dict(os.environ)}


@server.tool()
def crash() -> str:
    print("giving up with", os.environ.get("LAB_PASS"), file=sys.stderr, flush=True)
    os._exit(3)


@server.tool()
async def nap(seconds: float) -> str:
    await asyncio.sleep(seconds)
    return "awake"


@server.tool()
def size_of(path: str) -> int:
    return os.stat(path).st_size  # noqa: PTH116


@server.tool()
def expected(claim: float) -> dict:
    return {"claimed": claim}


@server.tool()
def verdict(claimed: float, actual_value: float, actual_unit: str) -> dict:
    return {"agrees": claimed == actual_value, "unit": actual_unit}


os.write(1, b"Welcome to moody 1.0\n\xff\xfe\n{}\n")
if sys.argv[1:]:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
