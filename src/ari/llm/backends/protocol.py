"""What a backend is given and what it returns."""

from dataclasses import dataclass
from typing import Any, Protocol

from ari.llm.messages import Message, ToolSpec


@dataclass(frozen=True)
class Request:
    role: str
    messages: tuple[Message, ...]
    node: str | None = None
    tools: tuple[ToolSpec, ...] = ()
    must_call_tool: bool = False  # Then there is one tool.
    schema: dict[str, Any] | None = None
    pattern: str | None = None
    max_tokens: int | None = None
    temperature: float | None = None

    @property
    def headers(self) -> dict[str, str]:
        return {"X-ARI-Role": self.role} | ({"X-ARI-Node": self.node} if self.node else {})


@dataclass(frozen=True)
class Usage:
    prompt: int  # Tokens, the cached ones included.
    completion: int
    cache_read: int = 0
    cache_write: int = 0


@dataclass(frozen=True)
class Completion:
    message: Message
    usage: Usage | None  # None if the server does not say.
    cut_off: bool = False


class Backend(Protocol):
    async def complete(self, request: Request) -> Completion:
        """Raises Fault."""
        ...

    async def close(self) -> None: ...
