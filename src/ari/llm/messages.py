"""Requests and replies, in a form that no provider owns and the journal can store."""

from typing import Any, Literal

from ari.records import Record


class ToolSpec(Record):
    name: str
    description: str
    parameters: dict[str, Any]  # A JSON schema.


class ToolCall(Record):
    id: str
    name: str
    arguments: str  # As the model wrote them: possibly not JSON.


class Image(Record):
    media_type: str = "image/png"
    base64: str


class Message(Record):
    role: Literal["system", "user", "assistant", "tool"]
    content: str = ""
    images: tuple[Image, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    provider_data: Any = None  # Signatures and thinking blocks that must go back unchanged.


def system(content: str) -> Message:
    return Message(role="system", content=content)


def user(content: str, *images: Image) -> Message:
    return Message(role="user", content=content, images=images)


def assistant(content: str) -> Message:
    return Message(role="assistant", content=content)


def tool_result(call: ToolCall, content: str) -> Message:
    return Message(role="tool", content=content, tool_call_id=call.id)
