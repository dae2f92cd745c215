"""Fitting a conversation into a window. Goals and instructions are never touched."""

import json
import re
from collections.abc import Sequence

from ari.llm.backends.protocol import Request
from ari.llm.messages import Message
from ari.prompts import MATERIAL_END, MATERIAL_START
from ari.text import cut_middle

BYTES_PER_TOKEN = 3  # Cautious for prose and code; a server's overflow error corrects it for the rest.
_IMAGE_TOKENS = 1500
_MESSAGE_TOKENS = 8
_ROOMY_SPAN = 2000  # Characters. Old turns go before any material gets shorter than this.
_SHORTEST_SPAN = 40
_SPAN = re.compile(
    f"{MATERIAL_START}([^{MATERIAL_START}{MATERIAL_END}]*){MATERIAL_END}|[{MATERIAL_START}{MATERIAL_END}]"
)
_DROPPED = "\n\n[... earlier turns were left out to fit the context window ...]"


def count_tokens(messages: Sequence[Message]) -> int:
    """An estimate."""
    texts = (m.content + "".join(call.arguments for call in m.tool_calls) for m in messages)
    size = sum(len(text.encode(errors="replace")) for text in texts)
    return size // BYTES_PER_TOKEN + sum(_MESSAGE_TOKENS + _IMAGE_TOKENS * len(m.images) for m in messages)


def count_overhead(request: Request) -> int:
    """The tokens of a request's tools and schema."""
    return len(json.dumps([request.schema, *(tool.model_dump() for tool in request.tools)])) // BYTES_PER_TOKEN


def fit(messages: Sequence[Message], tokens: int) -> tuple[Message, ...]:
    """The messages without their markers, in at most `tokens` if what may be shortened allows it."""
    whole = _shortened(messages, None)
    if count_tokens(whole) <= tokens:
        return whole
    kept = _without_old_turns(messages, count_tokens(_shortened(messages, _ROOMY_SPAN)) - tokens)
    low, high = _SHORTEST_SPAN, max(len(message.content) for message in kept)
    while low < high:  # The longest span that fits; shorter ones stay whole.
        middle = (low + high + 1) // 2
        low, high = (middle, high) if count_tokens(_shortened(kept, middle)) <= tokens else (low, middle - 1)
    return _shortened(kept, low)


def _shortened(messages: Sequence[Message], span_limit: int | None) -> tuple[Message, ...]:
    def cut(span: re.Match[str]) -> str:
        text = span[1] or ""
        return text if span_limit is None else min(text, cut_middle(text, span_limit), key=len)

    return tuple(message.model_copy(update={"content": _SPAN.sub(cut, message.content)}) for message in messages)


def _without_old_turns(messages: Sequence[Message], excess: int) -> list[Message]:
    """A tool call goes together with its results, or the server refuses the rest. The last one always stays."""
    last_call = max((index for index, message in enumerate(messages) if message.tool_calls), default=0)
    kept: list[Message] = []
    dropping = False
    for index, message in enumerate(messages):
        if message.role != "tool":
            dropping = bool(message.tool_calls) and excess > 0 and index < last_call
        if not dropping:
            kept.append(message)
            continue
        excess -= count_tokens(_shortened([message], _ROOMY_SPAN))
        if kept and not kept[-1].content.endswith(_DROPPED):
            kept[-1] = kept[-1].model_copy(update={"content": kept[-1].content + _DROPPED})
    return kept
