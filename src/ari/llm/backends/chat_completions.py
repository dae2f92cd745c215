"""OpenAI's Chat Completions, which most servers speak."""

import json
import secrets
from typing import Any

from ari.llm.backends.json_server import JsonServer
from ari.llm.backends.protocol import Completion, Request, Usage
from ari.llm.endpoints import Endpoint
from ari.llm.faults import Fault
from ari.llm.messages import Message, ToolCall, ToolSpec
from ari.llm.replies import storable

# Some servers refuse a conversation unless these come back as they were sent.
_ECHOED_FIELDS = ("reasoning_content", "reasoning_details", "extra_content")


class ChatCompletions:
    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._name = endpoint.name
        self._server = JsonServer(endpoint.url, endpoint.key, timeout)
        at_openai = endpoint.provider == "openai" and endpoint.is_providers_own
        self._limit_name = "max_completion_tokens" if at_openai else "max_tokens"

    async def complete(self, request: Request) -> Completion:
        body = request_body(self._name, request)
        if request.max_tokens:
            body[self._limit_name] = request.max_tokens
        try:
            return await self._server.post("/chat/completions", body, request.headers, read_completion)
        except Fault as fault:
            if fault.kind != "refused" or "max_tokens" not in body or "max_completion_tokens" not in str(fault):
                raise
        self._limit_name = "max_completion_tokens"  # A reasoning model behind a gateway.
        return await self.complete(request)

    async def close(self) -> None:
        await self._server.close()


def request_body(name: str, request: Request) -> dict[str, Any]:
    body: dict[str, Any] = {"model": name, "messages": [_message(message) for message in request.messages]}
    if request.tools:
        body["tools"] = [function_tool(tool) for tool in request.tools]
    if request.must_call_tool:
        body["tool_choice"] = {"type": "function", "function": {"name": request.tools[0].name}}
    if request.schema:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": request.schema}}
    if request.temperature is not None:
        body["temperature"] = request.temperature
    return body


def function_tool(tool: ToolSpec) -> dict[str, Any]:
    return {"type": "function", "function": tool.model_dump()}


def _message(message: Message) -> dict[str, Any]:
    wire: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.images:
        wire["content"] = [{"type": "text", "text": message.content}] + [
            {"type": "image_url", "image_url": {"url": f"data:{image.media_type};base64,{image.base64}"}}
            for image in message.images
        ]
    if message.tool_call_id:
        wire["tool_call_id"] = message.tool_call_id
    if message.tool_calls:
        own, *of_calls = (message.provider_data or {}).get("echo") or [{}] * (1 + len(message.tool_calls))
        calls = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": _replayable(call)}} | echo
            for call, echo in zip(message.tool_calls, of_calls, strict=True)
        ]
        wire |= own | {"content": message.content or None, "tool_calls": calls}
    return wire


def _replayable(call: ToolCall) -> str:
    return call.arguments if arguments_of(call) else "{}"


def arguments_of(call: ToolCall) -> dict[str, Any]:
    """For sending a call back: servers refuse a history that holds broken arguments."""
    try:
        arguments = json.loads(call.arguments)
    except ValueError, RecursionError:
        return {}
    return arguments if isinstance(arguments, dict) else {}


def read_completion(reply: dict[str, Any]) -> Completion:
    choice, counts = reply["choices"][0], reply.get("usage") or {}
    usage = None
    if counts.get("prompt_tokens"):
        cached = (counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
        usage = Usage(int(counts["prompt_tokens"]), int(counts.get("completion_tokens") or 0), int(cached))
    return Completion(read_message(choice["message"]), usage, cut_off=choice.get("finish_reason") == "length")


def read_message(wire: dict[str, Any]) -> Message:
    content, calls = wire.get("content") or "", wire.get("tool_calls") or []
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    echo = [{name: part[name] for name in _ECHOED_FIELDS if part.get(name)} for part in (wire, *calls)]
    return Message(
        role="assistant",
        content=storable(content),
        tool_calls=tuple(map(_read_call, calls)),
        provider_data={"echo": echo} if calls and any(echo) else None,
    )


def _read_call(call: dict[str, Any]) -> ToolCall:
    arguments = call["function"].get("arguments") or "{}"
    return ToolCall(
        id=call.get("id") or new_call_id(),
        name=call["function"]["name"],
        arguments=storable(arguments if isinstance(arguments, str) else json.dumps(arguments)),
    )


def new_call_id() -> str:
    return f"call_{secrets.token_hex(6)}"
