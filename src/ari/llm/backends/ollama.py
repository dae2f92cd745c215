"""Ollama's own API. Its OpenAI-compatible one cannot set the window, and drops what does not fit without a word."""

from typing import Any

from ari.llm.backends.chat_completions import arguments_of, function_tool, read_message
from ari.llm.backends.json_server import JsonServer
from ari.llm.backends.protocol import Completion, Request, Usage
from ari.llm.endpoints import Endpoint
from ari.llm.faults import Fault
from ari.llm.messages import Message, user
from ari.prompts import prompt


class Ollama:
    def __init__(self, endpoint: Endpoint, timeout: float, window: int) -> None:
        self._name, self._window = endpoint.name, window
        self._server = JsonServer(endpoint.url.removesuffix("/v1"), None, timeout)

    async def complete(self, request: Request) -> Completion:
        messages = list(request.messages)
        if any(message.images for message in messages) and not await self._sees():
            raise Fault("refused", "it has no vision")
        if request.schema:  # `format` constrains the sampling; the model is not shown it.
            messages.append(user(prompt("llm/schema", schema=request.schema)))
        tool_names = {call.id: call.name for message in messages for call in message.tool_calls}
        options = {"num_ctx": self._window, "num_predict": request.max_tokens, "temperature": request.temperature}
        body = {
            "model": self._name,
            "messages": [_message(message, tool_names) for message in messages],
            "tools": [function_tool(tool) for tool in request.tools],
            "stream": False,
            "truncate": False,
            "shift": False,
            "options": {name: value for name, value in options.items() if value is not None},
        } | ({"format": request.schema} if request.schema else {})
        return await self._server.post("/api/chat", body, request.headers, _read_completion)

    async def _sees(self) -> bool:
        """Ollama drops the images for a model that cannot see, which would then describe them all the same."""
        return await self._server.post(
            "/api/show", {"model": self._name}, {}, lambda shown: "vision" in shown.get("capabilities", ())
        )

    async def close(self) -> None:
        await self._server.close()


def _message(message: Message, tool_names: dict[str, str]) -> dict[str, Any]:
    wire: dict[str, Any] = {
        "role": message.role,
        "content": message.content,
        "images": [image.base64 for image in message.images],
        "tool_calls": [{"function": {"name": c.name, "arguments": arguments_of(c)}} for c in message.tool_calls],
    }
    return wire | {"tool_name": tool_names[message.tool_call_id]} if message.tool_call_id else wire


def _read_completion(reply: dict[str, Any]) -> Completion:
    usage = Usage(int(reply.get("prompt_eval_count", 0)), int(reply.get("eval_count", 0)))
    return Completion(read_message(reply["message"]), usage, cut_off=reply.get("done_reason") == "length")
