"""Naming providers, their refusals, and Ollama, against stand-ins that answer in their documented shapes."""

import pytest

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


@pytest.fixture
def server():
    with StandIn() as stand_in:
        yield stand_in


async def two_turns(run):
    reply = await run.models.chat("node", ASK, tools=TOOLS, node="n1")
    await run.models.chat("node", [*ASK, reply, tool_result(reply.tool_calls[0], "Seen.")], tools=TOOLS, node="n1")
    return reply


@pytest.mark.parametrize(
    ("name", "status", "error", "raised"),
    [
        (CLAUDE, 401, {"type": "authentication_error", "message": "invalid x-api-key"}, BadInput),
        (CLAUDE, 400, {"type": "invalid_request_error", "message": "Your credit balance is too low"}, Stopped),
        (CLAUDE, 400, {"message": "You have reached your specified workspace API usage limits."}, Stopped),
        (CLAUDE, 429, {"message": "Cap.", "details": {"error_code": "enforced_spend_limit_reached"}}, Stopped),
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
