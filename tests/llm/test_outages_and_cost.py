import asyncio
import itertools
import socket
import time

import pytest

from ari.config.keys import Keys
from ari.config.settings import Settings
from ari.errors import BadInput, ModelFailed, Stopped
from ari.http import retry_after
from ari.llm import call as calls
from ari.llm import client
from ari.llm.faults import http_fault
from ari.llm.messages import user
from support.bare_run import bare_run
from support.model_server import Raw, completion

ASK = [user("Hello.")]
KEYS = {"OPENAI_API_KEY": "sk-very-secret"}
PRICES = {"openai/scripted": (1.0, 1000.0)}


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(calls, "_FIRST_PAUSE", 0.005)


@pytest.fixture
async def run(model, tmp_path):
    async with bare_run(tmp_path, keys=KEYS, **model.settings) as opened:
        yield opened


def error(status, message, **headers):
    return Raw(status, {"error": {"message": message}}, headers)


def in_turn(*replies):
    waiting = iter(replies)
    return lambda request: next(waiting, None)


@pytest.mark.parametrize(("status", "advice"), [(401, "OPENAI_API_KEY"), (403, "OPENAI_API_KEY"), (404, "name")])
async def test_a_rejection_is_bad_input_at_first_and_a_stop_later(model, run, status, advice):
    model.script = in_turn(error(status, "No."), "Hello.", error(status, "No."))

    with pytest.raises(BadInput, match=f"openai/scripted at {model.url}.*{advice}"):
        await run.models.chat("idea", ASK)
    await run.models.chat("idea", ASK)
    with pytest.raises(Stopped, match="ari resume"):
        await run.models.chat("judge", ASK)

    assert len(model.requests) == 3


async def test_an_unreachable_server_is_bad_input_at_first_and_an_outage_later(model, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        nowhere = model.settings | {"base_url": f"http://127.0.0.1:{deaf.getsockname()[1]}", "outage_wait": 0.2}
        async with bare_run(tmp_path, **nowhere) as run:
            with pytest.raises(BadInput, match="cannot be reached"):
                await run.models.chat("idea", ASK)
        async with bare_run(tmp_path, **model.settings) as run:
            await run.models.chat("idea", ASK)
        async with bare_run(tmp_path, **nowhere) as run:
            with pytest.raises(Stopped, match="outage"):
                await run.models.chat("judge", ASK)


async def test_a_400_shows_its_explanation_without_the_key(model, run):
    model.script = lambda request: error(400, "Policy 7 forbids sk-very-secret")

    with pytest.raises(Stopped) as stop:
        await run.models.chat("idea", ASK)

    assert all(part in str(stop.value) for part in ("idea", "openai/scripted", "400", "Policy 7 forbids [key]"))
    assert model.requests[0].headers["Authorization"] == "Bearer sk-very-secret"
    assert "sk-very-secret" not in (run.dir / "events.jsonl").read_text()


async def test_one_refused_request_fails_alone_but_a_row_of_them_stops_the_run(model, run):
    await run.models.chat("node", ASK)
    model.script = lambda request: error(400, "Filtered.")

    for node, raised in zip("abc", (ModelFailed, ModelFailed, Stopped), strict=True):
        with pytest.raises(raised, match="Filtered"):
            await run.models.chat("node", ASK, node=node)


async def test_parameters_that_a_model_rejects_are_not_sent_again(model, tmp_path):
    def script(request):
        if "temperature" in request.body:
            return error(400, "Unsupported value: 'temperature' does not support 0.2")
        if "max_tokens" in request.body:
            return error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        return error(400, "max_tokens is too large") if request.body["max_completion_tokens"] > 4096 else None

    model.script = script
    async with bare_run(tmp_path, temperature=0.2, **model.settings) as run:
        await run.models.chat("idea", ASK, max_tokens=8000)
        learnt_after = len(model.requests)
        await run.models.chat("judge", ASK, max_tokens=8000)

    assert len(model.requests) == learnt_after + 1


async def test_retry_after_is_obeyed(model, run):
    model.script = in_turn(error(429, "Slow down.", **{"Retry-After": "0.3"}))

    await run.models.chat("idea", ASK)

    refused, answered = run.state.model_calls
    assert (answered.at - refused.at).total_seconds() >= 0.3


def test_a_delay_is_read_in_each_of_its_forms():
    in_a_minute = time.strftime("%a, %d %b %Y %H:%M:%S GMT", time.gmtime(time.time() + 60))
    gemini = '[{"error": {"message": "You exceeded your current quota", "quotaId": "PerMinute", "retryDelay": "36s"}}]'

    assert retry_after({"retry-after-ms": "250", "retry-after": "9"}) == 0.25
    assert retry_after({"retry-after": in_a_minute}) == pytest.approx(60, abs=10)
    assert retry_after({"retry-after": "soon"}) is retry_after({"retry-after": "inf"}) is None
    assert (http_fault(429, gemini, {}).kind, http_fault(429, gemini, {}).wait) == ("busy", 36)


async def test_a_long_wait_is_shown_and_can_be_cancelled(model, run):
    model.script = lambda request: error(429, "Slow down.", **{"Retry-After": "600"})
    paused = asyncio.Event()
    run.journal.listeners.append(lambda event: "Paused" in getattr(event, "text", "") and paused.set())

    waiting = asyncio.create_task(run.models.chat("idea", ASK))
    await paused.wait()
    waiting.cancel()

    with pytest.raises(asyncio.CancelledError):
        await waiting
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    "reply", [error(429, "Later.", **{"Retry-After": "86400"}), Raw(429, {"error": {"code": "insufficient_quota"}})]
)
async def test_what_no_wait_can_mend_stops_at_once(model, run, reply):
    model.script = lambda request: reply

    with pytest.raises(Stopped, match="ari resume"):
        await run.models.chat("idea", ASK)
    assert len(model.requests) == 1


async def test_an_outage_is_waited_out_by_every_call_and_costs_nothing(model, tmp_path, monkeypatch):
    monkeypatch.setattr(calls, "_QUIET_WAIT", 0)
    model.script = in_turn(*[Raw(503, "<html>Down</html>"), Raw(200, {"error": {"code": 502}})] * 9)

    async with bare_run(tmp_path, prices={"openai/scripted": (1, 1)}, **model.settings) as run:
        await asyncio.gather(*(run.models.chat("node", ASK, node=node) for node in "abc"))

    assert [notice.text.split(",")[0] for notice in run.state.notices][:2] == [
        "Paused",
        "openai/scripted answers again.",
    ]
    assert [call.cost_usd for call in run.state.model_calls if call.error] == [0.0] * 18


async def test_a_request_that_alone_breaks_the_server_is_no_outage(model, run):
    model.script = lambda request: error(500, "Crashed.") if request.node else None

    poisoned = asyncio.create_task(run.models.chat("node", ASK, node="a"))
    for number in itertools.takewhile(lambda _: not poisoned.done(), itertools.count()):
        await run.models.chat("judge", ASK, key=str(number))

    with pytest.raises(ModelFailed, match="Crashed"):
        await poisoned


async def test_max_cost_holds_with_calls_in_flight_and_the_run_can_go_on(model, tmp_path):
    def longest_reply(request):
        usage = {"prompt_tokens": 10, "completion_tokens": request.body["max_tokens"]}
        return Raw(200, completion("Long.", request) | {"usage": usage})

    async def ask_twenty(limit):
        async with bare_run(tmp_path, max_cost=limit, prices=PRICES, **model.settings) as run:
            asked = (run.models.chat("node", ASK, node=str(node), max_tokens=1000) for node in range(20))
            return run.state, await asyncio.gather(*asked, return_exceptions=True)

    model.script = longest_reply
    state, results = await ask_twenty(5.5)
    assert 5 < state.cost_usd <= 5.5
    assert sum(isinstance(result, Stopped) for result in results) == 14

    state, results = await ask_twenty(30)
    assert [result.content for result in results] == ["Long."] * 20
    assert len(model.requests) == 20


async def test_max_cost_holds_when_the_server_counts_more_than_we_do(model, tmp_path):
    usage = {"prompt_tokens": 1_000_000, "completion_tokens": 1}
    model.script = lambda request: Raw(200, completion("Short.", request) | {"usage": usage})

    async with bare_run(tmp_path, max_cost=3.5, prices={"openai/scripted": (1, 1)}, **model.settings) as run:
        await run.models.chat("idea", ASK)
        await asyncio.gather(*(run.models.chat("node", ASK, node=node) for node in "abcdef"), return_exceptions=True)

    assert run.state.cost_usd == pytest.approx(3, abs=0.01)


async def test_useless_replies_count_as_spend(model, tmp_path):
    model.script = lambda request: ""

    async with bare_run(tmp_path, prices=PRICES, **model.settings) as run:
        with pytest.raises(ModelFailed):
            await run.models.chat("node", ASK)

    assert all(call.cost_usd > 0 for call in run.state.model_calls)


async def test_an_unknown_price_is_said_once_and_is_not_zero(run):
    for role in ("idea", "judge"):
        await run.models.chat(role, ASK)

    (notice,) = run.state.notices
    assert "No price is known for openai/scripted" in notice.text
    assert run.state.cost_usd is run.models.price("idea", 1, 1) is None


async def test_a_role_has_its_own_model_with_its_listed_price_and_window(model, tmp_path):
    async with bare_run(tmp_path, role_models={"judge": "openai/gpt-4o"}, **model.settings) as run:
        await run.models.chat("judge", ASK)
        await run.models.chat("idea", ASK)

        assert [request.body["model"] for request in model.requests] == ["gpt-4o", "scripted"]
        assert run.models.price("judge", 1_000_000, 1_000_000) == pytest.approx(12.5)


async def test_loopback_is_never_sent_to_a_proxy(model, run, monkeypatch):
    with type(model)() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        await run.models.chat("idea", ASK)

    assert (len(model.requests), len(proxy.requests)) == (1, 0)


async def test_a_connection_can_be_tried_without_a_run(model):
    settings = Settings.of(model.settings)
    assert "answers" in await client.test_connection(settings, Keys({}))

    model.script = lambda request: error(401, "No.")
    with pytest.raises(BadInput, match="OPENAI_API_KEY"):
        await client.test_connection(settings, Keys({}))
