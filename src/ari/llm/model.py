"""One named model: its backend, and what has been learnt about what it accepts."""

import re
from dataclasses import replace
from functools import cached_property

from ari.config.settings import Settings
from ari.errors import ModelFailed, ToolsUnsupported
from ari.llm.backends.anthropic import Anthropic
from ari.llm.backends.chat_completions import ChatCompletions
from ari.llm.backends.embedded import Embedded
from ari.llm.backends.gemini import Gemini
from ari.llm.backends.ollama import Ollama
from ari.llm.backends.protocol import Backend, Request
from ari.llm.catalog import Listing
from ari.llm.endpoints import Endpoint
from ari.llm.faults import Fault
from ari.llm.messages import ToolSpec, user
from ari.llm.window import count_overhead, count_tokens, fit
from ari.machine import Machine
from ari.prompts import prompt

_REPLY_ROOM = 8192  # Tokens of the window that a prompt leaves free, where the caller names no limit.
_ABOUT_SCHEMA = re.compile(r"response.?format|schema|structured|grammar|output_config|output_format", re.IGNORECASE)
_ABOUT_TOOL_CHOICE = re.compile(r"tool.?choice", re.IGNORECASE)
_ABOUT_TOOLS = re.compile(r"\btools?\b|tool.?choice|function.?call", re.IGNORECASE)
_ABOUT_LIMIT = re.compile(r"max_?(completion_|output_?)?tokens", re.IGNORECASE)
_SMALLEST_LIMIT = 2048


class Model:
    def __init__(self, endpoint: Endpoint, settings: Settings, machine: Machine) -> None:
        self.endpoint = endpoint
        self.listing = Listing(endpoint, settings)
        self.embedded = endpoint.wire == "embedded"
        self.calls_tools = self.sees = not self.embedded
        self.answers = 0  # In this process.
        self.longest_reply: int | None = None
        self._has_called_tools = False
        self._takes_schema = endpoint.wire != "anthropic"  # Its own schemas cannot state bounds; a tool's can.
        self._takes_tool_choice = True
        self._temperature = settings.temperature
        self._timeout, self._machine = settings.request_timeout, machine

    @cached_property
    def window(self) -> int:
        """Lowered when the server turns out to take less."""
        return self.listing.window

    @cached_property
    def backend(self) -> Backend:
        match self.endpoint.wire:
            case "chat_completions":
                return ChatCompletions(self.endpoint, self._timeout)
            case "ollama":
                return Ollama(self.endpoint, self._timeout, self.listing.window)
            case "embedded":
                return Embedded(self.endpoint, self._timeout, self._machine)
            case "anthropic":
                return Anthropic(self.endpoint, self._timeout)
            case "gemini":
                return Gemini(self.endpoint, self._timeout)

    def prepare(self, wanted: Request, window: int) -> Request:
        """`wanted`, in a form that this model accepts and that fits `window`."""
        if wanted.tools and not self.calls_tools:
            raise ToolsUnsupported(f"{self.endpoint} does not take tools.")
        if not self.sees and any(message.images for message in wanted.messages):
            raise ModelFailed(f"{self.endpoint} cannot see images.")
        request = replace(self._with_schema(wanted), temperature=self._temperature)
        room = min(request.max_tokens or _REPLY_ROOM, window // 4)
        return replace(request, messages=fit(request.messages, window - room - count_overhead(request)))

    def limited(self, request: Request, max_tokens: int | None, window: int) -> Request:
        if max_tokens:
            free = max(window - prompt_size(request), window // 8)
            max_tokens = min(max_tokens, free, self.longest_reply or max_tokens)
        return replace(request, max_tokens=max_tokens)

    def _with_schema(self, wanted: Request) -> Request:
        if wanted.schema is None or self._takes_schema:
            return wanted
        if self.calls_tools:
            tool = ToolSpec(name="reply", description="Give your answer by calling this.", parameters=wanted.schema)
            return replace(wanted, schema=None, tools=(tool,), must_call_tool=self._takes_tool_choice)
        asking = user(prompt("llm/schema", schema=wanted.schema))
        return replace(wanted, schema=None, messages=(*wanted.messages, asking))

    def note_answer(self, called_tools: bool) -> None:
        self.answers += 1
        self._has_called_tools |= called_tools

    def learn(self, refusal: Fault, sent: Request) -> bool:
        """Give up the feature that the server objects to. False if the refusal names none."""
        text = str(refusal)
        if sent.temperature is not None and "temperature" in text:
            self._temperature = None
        elif sent.max_tokens and sent.max_tokens > _SMALLEST_LIMIT and _ABOUT_LIMIT.search(text):
            self.longest_reply = sent.max_tokens // 2
        elif sent.schema and _ABOUT_SCHEMA.search(text):
            self._takes_schema = False
        elif sent.must_call_tool and _ABOUT_TOOL_CHOICE.search(text):
            self._takes_tool_choice = False
        elif any(message.images for message in sent.messages):  # Servers word this refusal in too many ways.
            self.sees = False
        elif sent.tools and not self._has_called_tools and _ABOUT_TOOLS.search(text):
            self.calls_tools = False
        else:
            return False
        return True

    async def close(self) -> None:
        if "backend" in vars(self):
            await self.backend.close()
            del self.backend


def prompt_size(request: Request) -> int:
    return count_tokens(request.messages) + count_overhead(request)
