import asyncio

import pytest
from pydantic import BaseModel

from ari.errors import ModelFailed, Stopped, ToolsUnsupported
from ari.llm.messages import Image, ToolSpec, system, tool_result, user
from ari.llm.replies import CodeBlock, code_blocks, without_reasoning
from ari.llm.schemas import lean
from ari.prompts import MATERIAL_END, MATERIAL_START, material
from support.bare_run import bare_run
from support.model_server import Call, Raw, call, completion

ASK = [user("Rate it.")]
TOOLS = [ToolSpec(name="look", description="Look.", parameters={"type": "object", "properties": {}})]


class Rating(BaseModel):
    score: int


@pytest.fixture
async def run(model, tmp_path):
    async with bare_run(tmp_path, **model.settings) as opened:
        yield opened


def refusal(message, status=400):
    return Raw(status, {"error": {"message": message}})


@pytest.mark.parametrize(
    "reply",
    [
        '{"score": 6}',
        '```json\n{"score": 6}\n```',
        '```\n{"score": 6}\n```',
        'Here is my {rating}. {"score": 6} I hope it helps.',
        '<think>try {"score": 1}</think>{"score": 6}',
        '[thinking]try {"score": 1}[/thinking]\n{"score": 6}',
        'try {"score": 1}</think>{"score": 6}',
        '{"score": 6}\n<think>or {"score": 1}</think>',
    ],
)
async def test_an_object_is_found_however_it_is_wrapped(model, run, reply):
    model.script = lambda request: reply

    assert await run.models.structured("judge", ASK, Rating, node="n1") == Rating(score=6)

    (request,) = model.requests
    assert (request.role, request.node, request.schema) == ("judge", "n1", lean(Rating.model_json_schema()))


@pytest.mark.parametrize(
    "text",
    [
        "  plain\r\n\n",
        "```python\nprint('<think>a</think>')\n```\n",
        '{"note": "<think>a</think>"}',
        "Strip `</think>` from it.",
        "As in [reasoning] above.",
    ],
)
def test_a_reply_without_reasoning_is_unchanged(text):
    assert without_reasoning(text) == text


def test_reasoning_before_code_goes_even_if_it_holds_code():
    assert without_reasoning("<think>```py\nx = 1\n```</think>\n```py\nx = 2\n```") == "```py\nx = 2\n```"
    assert without_reasoning("<think>never closed") == ""


def test_code_blocks_come_with_the_line_above_and_never_as_fragments():
    text = "**a.md**\n\n````Markdown\n```\ninner\n```\n````\n  ```\n  if x:\n      y\n  ```\nb.py\n```python\nprint("

    assert code_blocks(text) == [
        CodeBlock("markdown", "```\ninner\n```\n", "**a.md**"),
        CodeBlock("", "if x:\n    y\n", ""),
    ]


async def test_a_broken_reply_is_asked_for_again_with_its_error(model, run):
    replies = iter(['{"score": 6', {"score": "high"}, {"score": 11}, {"score": 6}])
    model.script = lambda request: next(replies)

    def at_most_ten(rating):
        if rating.score > 10:
            raise ValueError("the scale ends at 10")

    assert (await run.models.structured("judge", ASK, Rating, check=at_most_ten)).score == 6
    complaints = [request.messages[-1]["content"] for request in model.requests[1:]]
    for complaint, cause in zip(complaints, ["not valid JSON", "score: Input should be", "ends at 10"], strict=True):
        assert cause in complaint


async def test_asking_again_is_bounded(model, run):
    model.script = lambda request: "I would rather not."

    with pytest.raises(ModelFailed, match="no JSON object"):
        await run.models.structured("judge", ASK, Rating)
    assert len(model.requests) == run.settings.reply_attempts


async def test_the_schema_falls_back_to_a_tool_and_stays_there(model, run):
    model.script = lambda r: refusal("response_format is not supported") if r.schema else call("reply", score=6)

    for text in ("one", "two"):
        assert (await run.models.structured("judge", [user(text)], Rating)).score == 6

    assert [request.tools for request in model.requests] == [[], ["reply"], ["reply"]]


async def test_the_schema_goes_in_the_prompt_where_the_server_lacks_both(model, run):
    def script(request):
        if request.schema or request.tools:
            return refusal("response_format is unknown" if request.schema else "This model does not support tools")
        return {"score": 6}

    model.script = script

    assert (await run.models.structured("judge", ASK, Rating)).score == 6
    assert '"required": ["score"]' in model.requests[-1].text


async def test_a_cut_off_reply_is_repeated_with_more_room(model, run):
    model.script = lambda r: Raw(200, completion("print(", r, "length")) if r.body["max_tokens"] < 500 else "print(1)"

    assert (await run.models.chat("node", ASK, max_tokens=100)).content == "print(1)"


async def test_a_call_that_is_always_cut_off_is_never_returned(model, run):
    model.script = lambda request: Raw(200, completion(call("look"), request, "length"))

    with pytest.raises(ModelFailed, match="output limit"):
        await run.models.chat("node", ASK, tools=TOOLS)
    assert not run.state.replies
    assert len(run.state.model_calls) == run.settings.reply_attempts


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ("", "empty"),
        (Raw(200, {"choices": [{"message": {"content": None}}]}), "empty"),
        (Raw(200, '{"choices": [{"mess'), "no chat completion"),
        (Raw(200, {"choices": []}), "no chat completion"),
        (Raw(200, "{", {"Content-Length": 99, "Connection": "close"}), "cut short"),
    ],
)
async def test_one_node_with_bad_replies_fails_alone(model, run, bad, reason):
    model.script = lambda request: bad if request.node == "b" else "Fine."

    a, b, c = await asyncio.gather(*(run.models.chat("node", ASK, node=n) for n in "abc"), return_exceptions=True)

    assert (a.content, c.content) == ("Fine.", "Fine.")
    assert isinstance(b, ModelFailed) and reason in str(b)
    assert all(reason in made.error for made in run.state.model_calls if made.node == "b")


async def test_half_a_character_in_a_reply_does_no_harm(model, run):
    model.script = lambda request: "a\ud83db"

    assert (await run.models.chat("write", ASK)).content == "a\ufffdb"


@pytest.mark.parametrize("status", [400, 404, 501])
async def test_a_server_that_refuses_tools_is_not_offered_them_again(model, run, status):
    model.script = lambda request: refusal("Tools are not supported.", status)

    for key in "ab":
        with pytest.raises(ToolsUnsupported):
            await run.models.chat("node", ASK, tools=TOOLS, key=key)
    assert not run.models.can_call_tools("node")
    assert len(model.requests) == 1


async def test_a_model_that_refuses_images_cannot_see_from_then_on(model, run):
    model.script = lambda request: refusal("content must be a string")
    assert run.models.can_see("vlm")

    with pytest.raises(ModelFailed, match="cannot see"):
        await run.models.chat("vlm", [user("Look.", Image(base64="AAAA"))])

    assert not run.models.can_see("vlm")
    assert "data:image/png;base64,AAAA" in model.requests[0].text


async def test_a_signature_goes_back_and_broken_arguments_do_not(model, run):
    def script(request):
        body = completion(Call("look", '{"a": '), request)
        body["choices"][0]["message"]["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "sig"}}
        return Raw(200, body)

    model.script = script
    reply = await run.models.chat("node", ASK, tools=TOOLS)
    await run.models.chat("node", [*ASK, reply, tool_result(reply.tool_calls[0], "Error")], tools=TOOLS)

    assert reply.tool_calls[0].arguments == '{"a": '
    (replayed,) = model.requests[1].messages[1]["tool_calls"]
    assert replayed["extra_content"] == {"google": {"thought_signature": "sig"}}
    assert replayed["function"]["arguments"] == "{}"


@pytest.mark.parametrize("complaint", ["This model's maximum context length is 8000 tokens.", "prompt is too long"])
async def test_material_is_shortened_until_the_server_takes_it(model, run, complaint):
    model.script = lambda request: refusal(complaint) if len(request.text) > 8000 * 2 else "Read."
    messages = [system("The goal."), user(f"Review.\n{material('word ' * 60_000)}\n{material('note')}\nBe brief.")]

    await run.models.chat("review", messages)

    sizes, last = [request.size for request in model.requests], model.requests[-1].text
    assert sizes == sorted(set(sizes), reverse=True)
    assert last.startswith("The goal.\nReview.\nword") and last.endswith("\nnote\nBe brief.")
    assert "characters cut" in last and len(last) > 8000
    assert not any(mark in request.text for request in model.requests for mark in (MATERIAL_START, MATERIAL_END))
    await run.models.chat("review", messages, key="again")
    assert len(model.requests) == len(sizes) + 1


async def test_a_goal_that_overflows_is_never_cut_or_sent_twice(model, run):
    model.script = lambda request: refusal("prompt is too long")
    window = run.models.window("idea")

    with pytest.raises(ModelFailed, match="overflow"):
        await run.models.chat("idea", [user("goal " * 10_000)])

    assert len(model.requests) == 1
    assert run.models.window("idea") == window


async def test_an_overflow_by_the_reply_limit_lowers_that_limit(model, run):
    model.script = lambda r: refusal("input and limit exceed context limit") if r.body["max_tokens"] > 4000 else None

    await run.models.chat("idea", ASK, max_tokens=16_000)

    assert [request.body["max_tokens"] for request in model.requests] == [16_000, 8000, 4000]


async def test_old_turns_are_dropped_as_whole_groups(model, tmp_path):
    model.script = lambda request: (call("look"), call("look"))
    async with bare_run(tmp_path, context_window=4000, **model.settings) as run:
        messages = [system("The goal."), user("Begin.")]
        for turn in range(8):
            reply = await run.models.chat("node", messages, tools=TOOLS)
            messages += [reply, *(tool_result(made, material(f"<{turn}>" * 500)) for made in reply.tool_calls)]

    last = model.requests[-1]
    assert [message["role"] for message in last.messages] == [
        "system",
        "user",
        *["assistant", "tool", "tool"] * last.turn,
    ]
    assert last.text.startswith("The goal.\nBegin.") and "left out" in last.text
    assert "<0>" not in last.text and "<6>" * 500 in last.text


async def test_a_reply_is_paid_for_once_by_twins_resumes_and_replays(model, tmp_path):
    async with bare_run(tmp_path, **model.settings) as run:
        first, twin = await asyncio.gather(run.models.chat("idea", ASK), run.models.chat("idea", ASK))
    async with bare_run(tmp_path, replay=True, **model.settings) as run:
        assert await run.models.chat("idea", ASK) == first == twin
        with pytest.raises(Stopped, match="no reply"):
            await run.models.chat("idea", ASK, key="another sample")

    assert len(model.requests) == 1
