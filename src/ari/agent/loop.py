"""The tool-calling loop. It is journaled turn by turn, so after a resume it replays to where it was and goes on."""

import asyncio
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic_core import to_json

from ari.errors import ModelFailed, ToolError, ToolsUnsupported
from ari.llm.messages import Message, ToolCall, tool_result, user
from ari.measure.held_back import without_held_back
from ari.prompts import material
from ari.protocol.code_files import is_code
from ari.rundir.events import ToolCalled
from ari.text import cut_middle
from ari.tools.tool import Caller, Tool

RESULT_LIMIT = 12_000  # Characters of one tool result that a model sees.
PATIENCE = 3  # Identical failures, or turns without a tool call, that end a loop.
LAST_TURNS = 3
SECOND_CHANCES = 2  # How often the final call is held back because one before it, in the same reply, failed.


@dataclass(frozen=True)
class Ending:
    kind: Literal["submitted", "steps", "timeout", "stuck", "model_failed"]
    reason: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)  # Of the final tool.


async def react(
    caller: Caller,
    *,
    role: str,
    key: str,
    messages: Sequence[Message],
    tools: Sequence[Tool],
    final_tool: str,
    max_steps: int,
    timeout: float,
) -> Ending:
    """Serve the model's tool calls until `final_tool` succeeds or a limit is met.

    `key` names this conversation in the journal. Raises ToolsUnsupported if the model never calls a tool.
    """
    conversation = asyncio.create_task(_Conversation(caller, role, key, messages, tools, final_tool).run(max_steps))
    try:
        return await _within(conversation, timeout, caller)
    finally:
        conversation.cancel()
        await asyncio.wait([conversation])


async def _within(conversation: asyncio.Task[Ending], timeout: float, caller: Caller) -> Ending:
    started = time.monotonic()
    while (left := timeout - (time.monotonic() - started - caller.clock.paused_seconds)) > 0:
        done, _ = await asyncio.wait([conversation], timeout=max(left, 0.05))
        if done:
            return conversation.result()
    return Ending("timeout", "It ran out of time.")


class _Conversation:
    def __init__(
        self, caller: Caller, role: str, key: str, messages: Sequence[Message], tools: Sequence[Tool], final_tool: str
    ) -> None:
        self.caller, self.role, self.key, self.final_tool = caller, role, key, final_tool
        self.messages = list(messages)
        self.tools = {tool.name: tool for tool in tools}
        self.failures: list[tuple[str, str]] = []  # Since the last success.
        self.chances = SECOND_CHANCES

    async def run(self, max_steps: int) -> Ending:
        specs = [tool.spec for tool in self.tools.values()]
        silent_turns = 0
        for turn in range(max_steps):
            if max_steps - turn == LAST_TURNS < max_steps:
                self.messages.append(user(f"{LAST_TURNS} turns are left. Call {self.final_tool} before they run out."))
            try:
                reply = await self.caller.run.models.chat(
                    self.role, self.messages, tools=specs, node=self.caller.node, key=f"{self.key}/{turn}"
                )
            except ToolsUnsupported:
                raise
            except ModelFailed as error:
                return Ending("model_failed", str(error))
            self.messages.append(reply)
            silent_turns = 0 if reply.tool_calls else silent_turns + 1
            if silent_turns == PATIENCE:
                return Ending("stuck", "The model stopped calling tools.")
            if silent_turns == turn + 1 == 2:
                raise ToolsUnsupported("The model answers in plain text when it is given tools.")
            if silent_turns:
                self.messages.append(user(f"Go on with a tool call, or call {self.final_tool} if you are done."))
            elif ending := await self._serve(reply.tool_calls, turn):
                return ending
        return Ending("steps", f"It used all {max_steps} turns.")

    async def _serve(self, calls: Sequence[ToolCall], turn: int) -> Ending | None:
        any_failed = False
        for index, call in enumerate(calls):
            if call.name == self.final_tool and any_failed and self.chances:
                self.chances -= 1
                self.messages.append(tool_result(call, "Held back, since a call failed. Mend it, or send this again."))
                continue
            done = await self._call_once(call, f"{self.key}/{turn}/{index}")
            self.messages.append(tool_result(call, material(self.caller.run.blobs.text(done.result))))
            if not done.failed:
                self.failures.clear()
                if call.name == self.final_tool:
                    return Ending("submitted", arguments=_arguments(call))
                continue
            any_failed = True
            self.failures.append((call.name, call.arguments))
            if self.failures.count(self.failures[-1]) == PATIENCE:
                return Ending("stuck", f"The model repeated a failing {call.name} call.")
        return None

    async def _call_once(self, call: ToolCall, key: str) -> ToolCalled:
        run = self.caller.run
        if key not in run.state.tool_calls:
            started = time.monotonic()
            result, failed = await self._call(call)
            if self.caller.node in run.state.tree.by_id and not _reads_code(call):
                result = without_held_back(run, result, folder=self.caller.folder)
            run.journal.record(
                ToolCalled(
                    key=key,
                    node=self.caller.node,
                    tool=call.name,
                    arguments=run.blobs.put_text(call.arguments),
                    result=run.blobs.put_text(cut_middle(result, RESULT_LIMIT)),
                    failed=failed,
                    seconds=time.monotonic() - started,
                )
            )
        return run.state.tool_calls[key]

    async def _call(self, call: ToolCall) -> tuple[str, bool]:
        try:
            if call.name not in self.tools:
                raise ToolError(f"There is no tool {call.name!r}. The tools are: {', '.join(self.tools)}.")
            result = await self.tools[call.name].call(self.caller, _arguments(call))
        except ToolError as error:
            return f"Error: {error}", True
        return result if isinstance(result, str) else to_json(result, inf_nan_mode="null").decode(), False


def _reads_code(call: ToolCall) -> bool:
    """Code must be seen as it is, or no edit would fit it."""
    with suppress(ToolError):
        return call.name == "read_file" and is_code(str(_arguments(call).get("path")))
    return False


def _arguments(call: ToolCall) -> dict[str, Any]:
    # Never repaired: a guess at broken arguments could write or run half of something.
    try:
        arguments = json.loads(call.arguments or "{}")
        to_json(arguments)  # Refuses the lone surrogates that JSON escapes can spell.
    except (ValueError, RecursionError) as error:
        raise ToolError(f"The arguments are not valid JSON ({error}). Send the call again.") from error
    if not isinstance(arguments, dict):
        raise ToolError("The arguments must be a JSON object. Send the call again.")
    return arguments
