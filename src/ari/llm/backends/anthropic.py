"""Anthropic's Messages API. A schema reaches it as a tool, and this version of the API takes no temperature."""

import json
import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from ari.llm.backends.chat_completions import arguments_of
from ari.llm.backends.json_server import JsonServer
from ari.llm.backends.protocol import Completion, Request, Usage
from ari.llm.endpoints import Endpoint
from ari.llm.faults import Fault
from ari.llm.messages import Message, ToolCall

Block = dict[str, Any]

_VERSION = {"anthropic-version": "2026-10-21"}
_LONGEST_REPLY = 16_384  # Tokens. The API requires a limit.
_CACHED = {"cache_control": {"type": "ephemeral", "ttl": "5m"}}
# Forced to call a tool, these refuse the request or answer without thinking.
_THINKS_UNASKED = re.compile(r"claude-(fable|mythos|[a-z]+-[5-9])")
_STALE_THINKING = "The block is bound to a different conversation"
_DROP_STALE = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
_DROP_STALE_BETA = {"anthropic-beta": "thinking-binding-controls-2026-08-01"}
_CUT_OFF = ("max_tokens", "model_context_window_exceeded")


class Anthropic:
    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._name = endpoint.name
        self._server = JsonServer(endpoint.url.removesuffix("/v1"), endpoint.key, timeout)
        self._drops_stale_thinking = False

    async def complete(self, request: Request) -> Completion:
        body, headers = _body(self._name, request), request.headers | _VERSION
        if self._drops_stale_thinking:
            body["thinking"] = _DROP_STALE
            headers |= _DROP_STALE_BETA
        try:
            return await self._server.post("/v1/messages", body, headers, _read_completion)
        except Fault as fault:
            if "thinking" in body or _STALE_THINKING not in str(fault):
                raise
        self._drops_stale_thinking = True  # Earlier turns were shortened to fit the window.
        return await self.complete(request)

    async def close(self) -> None:
        await self._server.close()


def _body(name: str, request: Request) -> dict[str, Any]:
    turns = _turns(request.messages)
    if len(request.tools) > 1:  # Writing to the cache costs extra, and only a conversation with tools is sent again.
        turns[-1]["content"] = _cached(turns[-1]["content"])
    body: dict[str, Any] = {"model": name, "max_tokens": request.max_tokens or _LONGEST_REPLY, "messages": turns}
    if system := _text("\n\n".join(message.content for message in request.messages if message.role == "system")):
        body["system"] = _cached(system)
    if request.tools:
        tools = [{"name": t.name, "description": t.description, "input_schema": t.parameters} for t in request.tools]
        forced = request.must_call_tool and not _THINKS_UNASKED.search(name)
        body |= {"tools": _cached(tools), "tool_choice": {"type": "any" if forced else "auto"}}
    return body


def _cached(blocks: Sequence[Block]) -> list[Block]:
    """A mark on the last block caches all that comes before it."""
    return [*blocks[:-1], blocks[-1] | _CACHED]


def _turns(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """The results of one turn's calls must come in one message."""
    spoken = (message for message in messages if message.role != "system")
    return [
        {"role": role, "content": [block for message in group for block in _blocks(message)]}
        for role, group in groupby(spoken, lambda message: "assistant" if message.role == "assistant" else "user")
    ]


def _blocks(message: Message) -> list[Block]:
    if signed := (message.provider_data or {}).get("anthropic"):
        return list(signed)
    if message.tool_call_id:
        result = {"type": "tool_result", "tool_use_id": _call_id(message.tool_call_id)}
        return [result | {"content": text} if (text := _text(message.content)) else result]
    images = [
        {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64}}
        for image in message.images
    ]
    calls = [
        {"type": "tool_use", "id": _call_id(call.id), "name": call.name, "input": arguments_of(call)}
        for call in message.tool_calls
    ]
    return [*_text(message.content), *images, *calls]


def _text(text: str) -> list[Block]:
    """A blank block is refused."""
    return [{"type": "text", "text": text}] if text.strip() else []


def _call_id(given: str) -> str:
    """A run may have begun with another provider, whose ids hold characters that are refused here."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", given)


def _read_completion(reply: dict[str, Any]) -> Completion:
    # A refusal may break a reply off anywhere.
    blocks = [] if reply.get("stop_reason") == "refusal" else reply["content"]
    calls = tuple(
        ToolCall(id=block["id"], name=block["name"], arguments=json.dumps(block["input"], ensure_ascii=False))
        for block in blocks
        if block["type"] == "tool_use"
    )
    thought = any(block["type"] in ("thinking", "redacted_thinking") for block in blocks)
    echo = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
    message = Message(
        role="assistant",
        content="".join(block["text"] for block in blocks if block["type"] == "text"),
        tool_calls=calls,
        provider_data={"anthropic": echo} if calls and thought else None,
    )
    return Completion(message, _read_usage(reply.get("usage")), cut_off=reply.get("stop_reason") in _CUT_OFF)


def _read_usage(counts: dict[str, Any] | None) -> Usage | None:
    if not counts:
        return None
    read, written = (int(counts.get(f"cache_{use}_input_tokens") or 0) for use in ("read", "creation"))
    return Usage(int(counts["input_tokens"]) + read + written, int(counts["output_tokens"]), read, written)
