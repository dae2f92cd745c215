"""Anthropic, Gemini and Ollama, against stand-ins that answer in their documented shapes."""

import json

import pytest
from pydantic import BaseModel

from ari.config.keys import Keys
from ari.config.settings import Settings
from ari.errors import BadInput, ModelFailed, Stopped, ToolsUnsupported
from ari.llm.client import check_models
from ari.llm.endpoints import resolve_endpoints
from ari.llm.messages import Image, ToolSpec, system, tool_result, user
from support.bare_run import bare_run
from support.model_server import Raw
from support.stand_in import StandIn

ASK = [system("The goal."), user("Begin.", Image(base64="AAAA"))]
PATH = {"type": "object", "properties": {"path": {"type": "string"}}}
TOOLS = [ToolSpec(name=name, description="Do it.", parameters=PATH) for name in ("look", "submit")]
KEYS = {"OPENAI_API_KEY": "openai-secret", "ANTHROPIC_API_KEY": "anthropic-secret", "GEMINI_API_KEY": "gemini-secret"}
CLAUDE, GEMINI = "anthropic/claude-sonnet-4-5", "gemini/gemini-2.5-pro"


class Rating(BaseModel):
    score: int


@pytest.fixture
def server():
    with StandIn() as stand_in:
        yield stand_in


def claude_says(*content, stop="end_turn"):
    usage = {"input_tokens": 100, "output_tokens": 1000, "cache_read_input_tokens": 10_000}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", "usage": usage}
    return Raw(200, message | {"content": content, "stop_reason": stop})


def gemini_says(*parts):
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    return Raw(200, {"candidates": [candidate], "usageMetadata": {"promptTokenCount": 9, "candidatesTokenCount": 3}})


async def two_turns(run):
    reply = await run.models.chat("node", ASK, tools=TOOLS, node="n1")
    await run.models.chat("node", [*ASK, reply, tool_result(reply.tool_calls[0], "Seen.")], tools=TOOLS, node="n1")
    return reply


async def test_anthropic_gets_its_thinking_back_and_is_asked_to_cache(server, tmp_path):
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "sig"}
    use = {"type": "tool_use", "id": "t1", "name": "look", "input": {"path": "a"}}
    server.route = lambda visit: claude_says(thinking, use, stop="tool_use")

    async with bare_run(tmp_path, model=CLAUDE, base_url=server.url, keys=KEYS) as run:
        reply = await two_turns(run)

    second = server.visits[1]
    assert (reply.content, json.loads(reply.tool_calls[0].arguments)) == ("", {"path": "a"})
    assert second.path == "/v1/messages"
    assert "anthropic-secret" in str(second.headers) and "openai-secret" not in str(second.headers)
    assert second.headers["x-ari-node"] == "n1"
    assert second.body["messages"][1]["content"] == [thinking, use]
    assert second.body["messages"][2]["content"][0]["tool_use_id"] == "t1"
    assert "cache_control" in second.body["system"][-1] and "cache_control" in second.body["messages"][2]["content"][0]
    assert run.state.model_calls[0].cost_usd == pytest.approx((100 * 3 + 10_000 * 0.3 + 1000 * 15) / 1e6)


async def test_anthropic_fills_a_schema_through_one_tool_after_an_overload(server, tmp_path):
    overloaded = Raw(529, {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})
    replies = iter([overloaded, claude_says({"type": "tool_use", "id": "t", "name": "reply", "input": {"score": 6}})])
    server.route = lambda visit: next(replies)

    async with bare_run(tmp_path, model=CLAUDE, base_url=server.url) as run:
        assert await run.models.structured("judge", ASK, Rating) == Rating(score=6)

    assert server.visits[-1].body["tool_choice"]["type"] in ("any", "tool")
    assert [call.error for call in run.state.model_calls] == ["HTTP 529: Overloaded", None]


async def test_gemini_gets_its_thought_signature_back(server, tmp_path):
    part = {"functionCall": {"name": "look", "args": {"path": "a"}}, "thoughtSignature": "c2ln"}
    server.route = lambda visit: gemini_says(part) if "tools" in visit.body else gemini_says({"text": '{"score": 6}'})

    async with bare_run(tmp_path, model=GEMINI, base_url=server.url, keys=KEYS) as run:
        await two_turns(run)
        assert await run.models.structured("judge", ASK, Rating) == Rating(score=6)

    _, second, third = server.visits
    assert second.path == "/v1beta/models/gemini-2.5-pro:generateContent"
    assert (second.headers["x-goog-api-key"], second.headers["x-ari-role"]) == ("gemini-secret", "node")
    assert second.body["contents"][1]["parts"][0]["thoughtSignature"] == "c2ln"
    assert "score" in json.dumps(third.body["generationConfig"])


@pytest.mark.parametrize(
    ("name", "status", "error", "raised"),
    [
        (CLAUDE, 401, {"type": "authentication_error", "message": "invalid x-api-key"}, BadInput),
        (CLAUDE, 400, {"type": "invalid_request_error", "message": "Your credit balance is too low"}, Stopped),
        (GEMINI, 400, {"code": 400, "message": "API key not valid."}, BadInput),
        (GEMINI, 429, {"code": 429, "message": "Quota.", "details": [{"quotaId": "RequestsPerDay"}]}, Stopped),
        ("ollama/tiny", 404, "model 'tiny' not found", BadInput),
    ],
)
async def test_a_final_refusal_costs_one_request(server, tmp_path, name, status, error, raised):
    server.route = lambda visit: Raw(status, {"error": error})

    async with bare_run(tmp_path, model=name, base_url=server.url) as run:
        with pytest.raises(raised, match=f"{name} at {server.url} failed: HTTP {status}"):
            await run.models.chat("idea", ASK)

    assert len(server.visits) == 1


async def test_ollama_is_told_the_window_and_never_to_cut(server, tmp_path):
    message = {"role": "assistant", "tool_calls": [{"function": {"name": "look", "arguments": {"path": "a"}}}]}
    replies = {"/api/show": {"capabilities": ["vision"]}, "/api/chat": {"message": message, "done_reason": "stop"}}
    server.route = lambda visit: Raw(200, replies[visit.path])

    settings = {"model": "ollama_chat/tiny:3b", "base_url": f"{server.url}/v1", "context_window": 16384}
    async with bare_run(tmp_path, keys=KEYS, **settings) as run:
        await two_turns(run)

    second = server.visits[-1]
    assert (second.path, second.body["model"]) == ("/api/chat", "tiny:3b")
    assert (second.body["options"], second.body["truncate"]) == ({"num_ctx": 16384}, False)
    assert second.body["messages"][2]["tool_calls"] == message["tool_calls"]
    assert second.body["messages"][3]["tool_name"] == "look"
    assert "authorization" not in second.headers
    assert run.state.cost_usd == 0


async def test_an_ollama_model_without_vision_is_never_asked_about_an_image(server, tmp_path):
    server.route = lambda visit: Raw(200, {"capabilities": ["completion"]})

    async with bare_run(tmp_path, model="ollama/tiny", base_url=server.url) as run:
        with pytest.raises(ModelFailed, match="cannot see"):
            await run.models.chat("vlm", ASK)

    assert [visit.path for visit in server.visits] == ["/api/show"]


async def test_an_ollama_model_without_tools_says_so(server, tmp_path):
    server.route = lambda visit: Raw(400, {"error": "library/tiny:latest does not support tools"})

    async with bare_run(tmp_path, model="ollama/tiny", base_url=server.url) as run:
        with pytest.raises(ToolsUnsupported):
            await run.models.chat("node", [user("Begin.")], tools=TOOLS)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"model": "antropic/claude"}, "Did you mean anthropic/claude"),
        ({"model": "tiny"}, "provider/name"),
        ({"model": "openai/"}, "provider/name"),
        ({"model": "gpt-4o"}, "OPENAI_API_KEY"),
        ({"role_models": {"judge": "gemini/any"}}, "GEMINI_API_KEY"),
        ({"model": "hosted_vllm/tiny"}, "--base-url"),
        ({"model": "openai/tiny", "base_url": "localhost:8000"}, "--base-url like"),
        ({"model": "openai/tiny", "base_url": "http://me:secret@localhost"}, "password"),
        ({"model": "openai/tiny", "base_url": "https://openrouter.ai/api/v1"}, "--model openrouter/tiny"),
        ({"base_url": "http://localhost:8000"}, "Add --model"),
        ({"model": "local/./absent"}, "config.json"),
    ],
)
def test_a_model_that_cannot_work_is_bad_input(settings, cause):
    with pytest.raises(BadInput, match=cause):
        check_models(Settings.of(settings), Keys({}))


def test_each_key_goes_only_to_its_own_server():
    settings = {"model": "tiny-lab-3b", "base_url": "http://localhost:8000/v1", "role_models": {"judge": CLAUDE}}

    endpoints = resolve_endpoints(Settings.of(settings), Keys(KEYS)).values()

    assert [(endpoint.url, endpoint.key) for endpoint in endpoints] == [
        ("http://localhost:8000/v1", "openai-secret"),
        ("https://api.anthropic.com", "anthropic-secret"),
    ]


def test_keys_alone_never_choose_a_paid_model():
    assert [endpoint.wire for endpoint in resolve_endpoints(Settings(), Keys(KEYS)).values()] == ["embedded"]
