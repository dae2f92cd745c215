"""Gemini's generateContent."""

import base64
import json
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any
from urllib.parse import quote

from ari.llm.backends.chat_completions import arguments_of, new_call_id
from ari.llm.backends.json_server import JsonServer
from ari.llm.backends.protocol import Completion, Request, Usage
from ari.llm.endpoints import Endpoint
from ari.llm.faults import Fault
from ari.llm.messages import Message, ToolCall

Part = dict[str, Any]

# A turn's first call needs a signature. This is the documented one for a call that Gemini did not sign.
_UNSIGNED = base64.b64encode(b"skip_thought_signature_validator").decode()
_CUT_OFF = ("MAX_TOKENS", "CONTINUATION")
_MOST_PIECES = 8
_REFUSED_KEYWORDS = {"$schema", "title", "format", "examples", "discriminator", "exclusiveMinimum", "exclusiveMaximum"}
_NAMED_SCHEMAS = {"properties", "patternProperties", "$defs", "definitions"}
_INNER_SCHEMAS = {"items", "prefixItems", "additionalProperties", "propertyNames", "anyOf", "oneOf", "allOf", "not"}


class Gemini:
    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._server = JsonServer(endpoint.url.removesuffix("/v1beta"), None, timeout)
        collection = "" if endpoint.name.startswith(("models/", "tunedModels/")) else "models/"
        self._path = f"/v1beta/{collection}{quote(endpoint.name)}:generateContent"
        self._headers = {"X-Server-Timeout": f"{max(timeout, 1):.0f}"}
        if endpoint.key:
            self._headers["X-Goog-Api-Key"] = endpoint.key

    async def complete(self, request: Request) -> Completion:
        body, reply = _body(request), _Reply()
        for _ in range(_MOST_PIECES):
            completion = await self._server.post(self._path, body, request.headers | self._headers, reply.extended)
            if not reply.continuation:
                break
            body["continuationToken"] = reply.continuation
        return completion

    async def close(self) -> None:
        await self._server.close()


def _body(request: Request) -> dict[str, Any]:
    config: dict[str, Any] = {"responseModalities": ["TEXT"]}
    body: dict[str, Any] = {"contents": _contents(request.messages), "generationConfig": config}
    if system := [{"text": message.content} for message in request.messages if message.role == "system"]:
        body["systemInstruction"] = {"role": "user", "parts": system}
    if request.tools:
        functions = [
            {"name": tool.name, "description": tool.description, "parametersJsonSchema": _accepted(tool.parameters)}
            for tool in request.tools
        ]
        body["tools"] = [{"functionDeclarations": functions}]
        body["toolConfig"] = {"functionCallingConfig": {"mode": "ANY" if request.must_call_tool else "AUTO"}}
    if request.schema:
        config |= {"responseMimeType": "application/json", "responseJsonSchema": _accepted(request.schema)}
    if request.max_tokens:
        config["maxOutputTokens"] = request.max_tokens
    if request.temperature is not None:
        config["temperature"] = request.temperature
    return body


def _accepted(schema: Any) -> Any:
    """`schema` in the part of JSON Schema that Gemini takes. Replies are still checked against the whole of it."""
    if isinstance(schema, list):
        return [_accepted(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    kept: dict[str, Any] = {}
    for keyword, value in schema.items():
        if keyword == "const":
            kept["enum"] = [value]
        elif keyword in _NAMED_SCHEMAS:
            kept[keyword] = {name: _accepted(part) for name, part in value.items()}
        elif keyword not in _REFUSED_KEYWORDS:
            kept[keyword] = _accepted(value) if keyword in _INNER_SCHEMAS else value
    return kept


def _contents(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """The results of one turn's calls must come in one content, with nothing else in it."""
    tool_names = {call.id: call.name for message in messages for call in message.tool_calls}
    spoken = (message for message in messages if message.role != "system")
    return [
        {
            "role": "model" if role == "assistant" else "user",
            "parts": [part for message in group for part in _parts(message, tool_names)],
        }
        for role, group in groupby(spoken, lambda message: message.role)
    ]


def _parts(message: Message, tool_names: dict[str, str]) -> list[Part]:
    if call_id := message.tool_call_id:
        result = {"id": call_id, "name": tool_names[call_id], "response": {"return_value": message.content}}
        return [{"functionResponse": result}]
    parts: list[Part] = (message.provider_data or {}).get("gemini") or [
        *([{"text": message.content}] if message.content else []),
        *({"inlineData": {"mimeType": image.media_type, "data": image.base64}} for image in message.images),
        *({"functionCall": {"id": c.id, "name": c.name, "args": arguments_of(c)}} for c in message.tool_calls),
    ]
    first_call = next((part for part in parts if "functionCall" in part), None)
    return [{"thoughtSignature": _UNSIGNED} | part if part is first_call else part for part in parts]


class _Reply:
    """A long reply comes in pieces, each the answer to a request of its own."""

    def __init__(self) -> None:
        self.continuation: str | None = None
        self._parts: list[Part] = []
        self._counts: Counter[str] = Counter()

    def extended(self, piece: dict[str, Any]) -> Completion:
        if blocked := piece.get("promptFeedback", {}).get("blockReason"):
            raise Fault("garbled", f"the prompt was blocked ({blocked})")
        candidate = piece["candidates"][0]
        reason = candidate.get("finishReason", "STOP")
        self.continuation = candidate.get("continuationToken") if reason == "CONTINUATION" else None
        self._parts += candidate.get("content", {}).get("parts", [])
        self._counts.update({k: n for k, n in piece.get("usageMetadata", {}).items() if k.endswith("TokenCount")})
        filtered = reason not in ("STOP", *_CUT_OFF)  # A filter may break a reply off anywhere.
        return Completion(_read_message([] if filtered else self._parts), self._usage(), cut_off=reason in _CUT_OFF)

    def _usage(self) -> Usage | None:
        counts = self._counts
        prompt = counts["promptTokenCount"] + counts["toolUsePromptTokenCount"]
        written = counts["candidatesTokenCount"] + counts["thoughtsTokenCount"]
        return Usage(prompt, written, counts["cachedContentTokenCount"]) if prompt else None


def _read_message(parts: list[Part]) -> Message:
    calls = [part["functionCall"] for part in parts if "functionCall" in part]
    for call in calls:
        call.update(id=call.get("id") or new_call_id(), args=call.get("args") or {})
    signed = any("thoughtSignature" in part for part in parts)
    return Message(
        role="assistant",
        content="".join(part.get("text", "") for part in parts if not part.get("thought")),
        tool_calls=tuple(
            ToolCall(id=call["id"], name=call["name"], arguments=json.dumps(call["args"], ensure_ascii=False))
            for call in calls
        ),
        provider_data={"gemini": parts} if calls and signed else None,
    )
