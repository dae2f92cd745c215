"""Anthropic and Gemini. Every request and reply here is also checked against the types of the vendor's SDK."""

import base64
import json
from pathlib import Path
from typing import Literal

import anthropic
import pytest
from pydantic import BaseModel, Field

from ari.errors import ModelFailed
from ari.llm.backends.protocol import Usage
from ari.llm.catalog import Listing
from ari.llm.endpoints import resolve_endpoints
from ari.llm.messages import Image, Message, ToolCall, ToolSpec, assistant, system, tool_result, user
from support.bare_run import bare_run
from support.model_server import Raw
from support.stand_in import StandIn
from support.vendors import check_request, claude_says, gemini_says

# What pydantic-ai 2.85 sent for `conversation` through anthropic 2.25 and google-genai 3.12, and a reply as
# ARI 0.1.0 stored it.
RECORDED = json.loads((Path(__file__).parent / "recorded" / "vendor_sdks.json").read_text())
CLAUDE, GEMINI = "anthropic/claude-sonnet-4-5", "gemini/gemini-2.5-pro"
MODELS = [CLAUDE, "anthropic/claude-haiku-5-5", "anthropic/claude-opus-5-6", GEMINI, "gemini/gemini-3.8-flash"]
KEYS = {"OPENAI_API_KEY": "openai-secret", "ANTHROPIC_API_KEY": "anthropic-secret", "GEMINI_API_KEY": "gemini-secret"}
ASK = [system("The goal."), user("Begin.", Image(base64="AAAA"))]
PATH = {"type": "object", "properties": {"path": {"type": "string"}}}
TOOLS = [ToolSpec(name=name, description="Do it.", parameters=PATH) for name in ("look", "submit")]
RATING = {"score": 6, "kind": "rating", "parts": [{"title": "ab"}]}
CLAUDE_CALLS = claude_says(
    {"type": "thinking", "thinking": "Hm.", "signature": "sig"},
    {"type": "redacted_thinking", "data": "xx"},
    {"type": "text", "text": "Looking."},
    {"type": "tool_use", "id": "a", "name": "look", "input": {"path": "é"}},
    {"type": "tool_use", "id": "b", "name": "submit", "input": {}},
    stop="tool_use",
)
GEMINI_CALLS = gemini_says(
    {"text": "Hm.", "thought": True},
    {"text": "Looking.", "thoughtSignature": "dHh0"},
    {"functionCall": {"id": "a", "name": "look", "args": {"path": "é"}}, "thoughtSignature": "c2ln"},
    {"functionCall": {"id": "b", "name": "submit"}},
)


class Part(BaseModel):
    title: str = Field(min_length=2, examples=["ab"])


class Rating(BaseModel):
    score: int = Field(gt=0, le=10)
    kind: Literal["rating"]
    parts: list[Part]
    format: str | None = None


@pytest.fixture
def server():
    with StandIn(answer) as stand_in:
        yield stand_in
    for visit in stand_in.visits:
        check_request(visit)


def answer(visit):
    if "contents" in visit.body:
        return GEMINI_CALLS if "tools" in visit.body else gemini_says({"text": json.dumps(RATING)})
    if len(visit.body["tools"]) > 1:
        return CLAUDE_CALLS
    return claude_says({"type": "tool_use", "id": "t", "name": "reply", "input": RATING})


def in_turn(*replies):
    remaining = iter(replies)
    return lambda visit: next(remaining)


def results(reply):
    return [tool_result(call, "Seen.") for call in reply.tool_calls]


async def conversation(run):
    """An image, signed calls sent back, a turn of another model with broken arguments, and a schema."""
    reply = await run.models.chat("node", ASK, tools=TOOLS, node="n1")
    foreign = Message(role="assistant", tool_calls=(ToolCall(id="c", name="look", arguments="{broken"),))
    history = [*ASK, reply, *results(reply), user("More."), assistant("Text."), user("On."), foreign, *results(foreign)]
    await run.models.chat("node", history, tools=TOOLS, node="n1")
    return reply, await run.models.structured("judge", [user("Rate.")], Rating)


def canonical(value):
    """Without what cannot matter to a server: stated defaults, schema titles, and protobuf's second spellings."""
    if isinstance(value, list):
        return [canonical(part) for part in value]
    if not isinstance(value, dict):
        return value
    names = {"mime_type": "mimeType", "parameters_json_schema": "parametersJsonSchema"}
    return {
        names.get(key, key): canonical(part)
        for key, part in value.items()
        if (key, part) not in [("stream", False), ("is_error", False), ("default", None)]
        and (key, type(part)) != ("title", str)
    }


@pytest.mark.parametrize("name", MODELS)
async def test_requests_are_those_that_the_vendors_sdks_send(server, tmp_path, name):
    temperature = None if "gemini-3" in name else 0.5  # That server ignores one, so it may be sent or not.

    async with bare_run(tmp_path, model=name, base_url=server.url, keys=KEYS, temperature=temperature) as run:
        reply, rating = await conversation(run)

    assert (reply.content, json.loads(reply.tool_calls[0].arguments)) == ("Looking.", {"path": "é"})
    assert rating == Rating(**RATING)
    for visit, recorded in zip(server.visits, RECORDED["requests"][name], strict=True):
        assert (visit.path, canonical(visit.body)) == (recorded["path"], canonical(recorded["body"]))
        assert visit.headers.items() >= recorded["headers"].items()
        assert "openai-secret" not in str(visit.headers)


async def test_the_api_version_is_the_one_that_the_types_describe(server, tmp_path):
    async with bare_run(tmp_path, model=CLAUDE, base_url=f"{server.url}/v1") as run:
        await run.models.chat("node", ASK, tools=TOOLS)

    sdk_headers = anthropic.Anthropic(api_key="none").default_headers
    assert server.visits[0].path == "/v1/messages"
    assert server.visits[0].headers["anthropic-version"] == sdk_headers["anthropic-version"]


async def test_gemini_gets_no_titles_but_keeps_a_field_of_that_name(server, tmp_path):
    async with bare_run(tmp_path, model=GEMINI, base_url=server.url) as run:
        await run.models.structured("judge", ASK, Rating)

    part = server.visits[0].body["generationConfig"]["responseJsonSchema"]["$defs"]["Part"]
    assert part == {
        "type": "object",
        "required": ["title"],
        "properties": {"title": {"type": "string", "minLength": 2}},
    }


@pytest.mark.parametrize(("name", "usage"), [(CLAUDE, Usage(10_140, 1000, 10_000, 40)), (GEMINI, Usage(90, 23, 40))])
async def test_cached_and_thinking_tokens_are_billed(server, tmp_path, name, usage):
    async with bare_run(tmp_path, model=name, base_url=server.url) as run:
        await run.models.chat("node", ASK, tools=TOOLS)

    (called,) = run.state.model_calls
    listing = Listing(resolve_endpoints(run.settings, run.keys)[name], run.settings)
    assert (called.prompt_tokens, called.completion_tokens) == (usage.prompt, usage.completion)
    assert called.cost_usd == listing.price(usage) < listing.price(Usage(usage.prompt, usage.completion))


@pytest.mark.parametrize("name", [CLAUDE, GEMINI])
@pytest.mark.parametrize("begun_with", [CLAUDE, GEMINI])
async def test_a_conversation_stored_by_version_0_1_0_goes_on(server, tmp_path, name, begun_with):
    stored = Message.model_validate(RECORDED["stored"][begun_with])

    async with bare_run(tmp_path, model=name, base_url=server.url) as run:
        await run.models.chat("node", [*ASK, stored, *results(stored)], tools=TOOLS)

    body = server.visits[0].body
    if name == CLAUDE:
        assert body["messages"][1]["content"] == CLAUDE_CALLS.body["content"][2:]
    else:
        _, first, second = body["contents"][1]["parts"]
        assert base64.b64decode(first["thoughtSignature"]) == b"skip_thought_signature_validator"
        assert (first["functionCall"]["args"], second["functionCall"]["name"]) == ({"path": "é"}, "submit")


async def test_anthropic_gets_no_blank_text_and_no_id_that_it_refuses(server, tmp_path):
    foreign = Message(role="assistant", content="\n", tool_calls=(ToolCall(id="look.0:1", name="look", arguments=""),))

    async with bare_run(tmp_path, model=CLAUDE, base_url=server.url) as run:
        await run.models.chat("node", [*ASK, foreign, tool_result(foreign.tool_calls[0], "")], tools=TOOLS)

    _, (use,), (result,) = (turn["content"] for turn in server.visits[0].body["messages"])
    assert use["id"] == result["tool_use_id"] == "look_0_1"
    assert "content" not in result


async def test_thinking_that_no_longer_matches_its_conversation_is_dropped(server, tmp_path):
    error = "messages.1.content.0: Invalid `signature`. The block is bound to a different conversation."
    stale = Raw(400, {"type": "error", "error": {"type": "invalid_request_error", "message": error}})
    server.route = in_turn(CLAUDE_CALLS, stale, CLAUDE_CALLS, CLAUDE_CALLS)

    async with bare_run(tmp_path, model="anthropic/claude-opus-5-6", base_url=server.url) as run:
        reply = await run.models.chat("node", ASK, tools=TOOLS)
        for shortened in ("Be…", "B…"):
            await run.models.chat("node", [user(shortened), reply, *results(reply)], tools=TOOLS)

    assert ["thinking" in visit.body for visit in server.visits] == [False, False, True, True]
    assert server.visits[-1].body["thinking"]["block_binding"] == {"prefix_mismatch_behavior": "drop_block"}
    assert server.visits[-1].headers["anthropic-beta"] in str(anthropic.types.AnthropicBetaParam)


async def test_anthropic_is_asked_again_after_an_overload_and_with_a_limit_that_it_takes(server, tmp_path):
    overloaded = Raw(529, {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})
    too_long = Raw(400, {"error": {"message": "max_tokens: 16384 > 8192, which is the maximum allowed"}})
    server.route = in_turn(overloaded, too_long, claude_says({"type": "text", "text": "Yes."}))

    async with bare_run(tmp_path, model=CLAUDE, base_url=server.url) as run:
        assert (await run.models.chat("idea", ASK)).content == "Yes."

    assert [visit.body["max_tokens"] for visit in server.visits] == [16384, 16384, 8192]
    assert run.state.model_calls[0].error == "HTTP 529: Overloaded"


@pytest.mark.parametrize(
    ("name", "reply", "cause"),
    [
        (CLAUDE, claude_says({"type": "text", "text": "Half"}, stop="max_tokens"), "cut off"),
        (CLAUDE, claude_says({"type": "text", "text": "Half"}, stop="model_context_window_exceeded"), "cut off"),
        (CLAUDE, claude_says({"type": "text", "text": "Half"}, stop="refusal"), "empty"),
        (CLAUDE, claude_says(), "empty"),
        (CLAUDE, Raw(200, {"content": "odd"}), "no chat completion"),
        (GEMINI, gemini_says({"text": "Half"}, stop="MAX_TOKENS"), "cut off"),
        (GEMINI, gemini_says({"text": "Half"}, stop="CONTINUATION", continuationToken="dG9r"), "cut off"),
        (GEMINI, gemini_says({"text": "Half"}, stop="RECITATION"), "empty"),
        (GEMINI, Raw(200, {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}), "empty"),
        (GEMINI, Raw(200, {"promptFeedback": {"blockReason": "SAFETY"}}), r"blocked \(SAFETY\)"),
    ],
)
async def test_a_fragment_is_never_used(server, tmp_path, name, reply, cause):
    server.route = lambda visit: reply

    async with bare_run(tmp_path, model=name, base_url=server.url, reply_attempts=1) as run:
        with pytest.raises(ModelFailed, match=cause):
            await run.models.chat("idea", ASK)

    assert run.state.cost_usd > 0


async def test_the_pieces_of_a_long_gemini_reply_are_joined(server, tmp_path):
    first = gemini_says({"text": "One, "}, stop="CONTINUATION", continuationToken="dG9r")
    server.route = in_turn(first, gemini_says({"text": "two."}))

    async with bare_run(tmp_path, model=GEMINI, base_url=server.url) as run:
        assert (await run.models.chat("idea", ASK)).content == "One, two."

    assert [visit.body.get("continuationToken") for visit in server.visits] == [None, "dG9r"]
    assert run.state.model_calls[0].completion_tokens == 46


async def test_a_gemini_call_with_no_id_and_half_a_character_is_stored_and_answered(server, tmp_path):
    part = {"functionCall": {"name": "look", "args": {"path": "\ud83d"}}, "thoughtSignature": "c2ln"}
    server.route = lambda visit: gemini_says(part)

    async with bare_run(tmp_path, model=GEMINI, base_url=server.url) as run:
        reply = await run.models.chat("node", ASK, tools=TOOLS)
        await run.models.chat("node", [*ASK, reply, *results(reply)], tools=TOOLS)

    _, (called,), (result,) = (content["parts"] for content in server.visits[1].body["contents"])
    assert called["functionCall"]["id"] == result["functionResponse"]["id"]
    assert (called["functionCall"]["args"], called["thoughtSignature"]) == ({"path": "\ufffd"}, "c2ln")
