"""Anthropic's and Gemini's replies, and the requests to them, held to the types of the vendors' own SDKs."""

import json
from functools import cache

from anthropic import types as claude
from anthropic.types.beta import BetaThinkingConfigAdaptiveParam
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from google.genai import types as gemini
from pydantic import TypeAdapter

from support.model_server import Raw

_adapter = cache(TypeAdapter)


def claude_says(*content, stop="end_turn"):
    usage = {
        "input_tokens": 100,
        "output_tokens": 1000,
        "cache_read_input_tokens": 10_000,
        "cache_creation_input_tokens": 40,
    }
    reply = {"id": "m", "type": "message", "role": "assistant", "model": "claude", "usage": usage}
    reply |= {"content": list(content), "stop_reason": stop}
    claude.Message.model_validate(reply)
    return Raw(200, reply)


def gemini_says(*parts, stop="STOP", **candidate):
    candidate |= {"content": {"role": "model", "parts": list(parts)}, "finishReason": stop}
    usage = {"promptTokenCount": 90, "cachedContentTokenCount": 40, "candidatesTokenCount": 3, "thoughtsTokenCount": 20}
    reply = {"candidates": [candidate], "usageMetadata": usage}
    gemini.GenerateContentResponse.model_validate(reply)
    return Raw(200, reply)


def check_request(visit):
    """Raises unless the SDK's types know every field and accept its value."""
    body = dict(visit.body)
    if visit.path.endswith("/messages"):
        if thinking := body.pop("thinking", None):
            _assert_kept(BetaThinkingConfigAdaptiveParam, thinking)
        _assert_kept(MessageCreateParamsNonStreaming, body)
        return
    for content in body.pop("contents"):
        gemini.Content.model_validate(content)
    gemini.GenerateContentConfig.model_validate(body.pop("generationConfig") | body)


def _assert_kept(kind, value):
    """A TypedDict drops the keys that it does not know, and checks an Iterable only when it is read."""
    assert json.loads(json.dumps(_adapter(kind).validate_python(value), default=list)) == value
