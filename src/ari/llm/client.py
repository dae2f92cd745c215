"""The interface that the rest of ARI calls."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any
from weakref import WeakValueDictionary

from pydantic import BaseModel

from ari.config.keys import Keys
from ari.config.models import EMBEDDED_MODEL
from ari.config.settings import Settings
from ari.errors import BadInput, ModelFailed, Stopped
from ari.llm.backends.protocol import Request, Usage
from ari.llm.budget import Budget
from ari.llm.call import Call, Shared, remedy
from ari.llm.endpoints import resolve_endpoints
from ari.llm.faults import Fault
from ari.llm.messages import Message, ToolSpec, assistant, user
from ari.llm.model import Model
from ari.llm.replies import parse_object
from ari.llm.schemas import lean
from ari.machine import Machine
from ari.prompts import material, prompt
from ari.records import fingerprint
from ari.rundir.journal import Journal
from ari.text import one_line

_PROBE_TIMEOUT = 30.0


def check_models(settings: Settings, keys: Keys) -> None:
    """Raise BadInput for an unknown provider or a missing key. No request is sent and nothing heavy is imported."""
    for endpoint in resolve_endpoints(settings, keys).values():
        endpoint.require_key()


async def test_connection(settings: Settings, keys: Keys) -> str:
    """Ask the model's server whether it accepts the key and knows the model; raise BadInput if not."""
    endpoint = resolve_endpoints(settings, keys)[settings.model]
    endpoint.require_key()
    model = Model(endpoint, settings.model_copy(update={"request_timeout": _PROBE_TIMEOUT}), Machine())
    if model.embedded:
        return f"{endpoint} runs on this machine and needs no key."
    try:
        await model.backend.complete(Request("probe", (user("Say OK."),), max_tokens=16))
    except Fault as fault:
        advice = remedy(fault, endpoint) if fault.kind in ("key", "model", "unreachable") else ""
        raise BadInput(keys.mask(f"{endpoint} did not answer: {str(fault).rstrip('.')}. {advice}".strip())) from fault
    finally:
        await model.close()
    return f"{endpoint} answers."


class Models:
    """Every call is journaled under a key, and a key that the journal knows is answered from it at no cost.

    The default key is a fingerprint of the request; pass `key` where two equal requests must be two samples, or
    where a request may differ after a resume. Calls raise ModelFailed when this request got nothing usable,
    Stopped when the run cannot go on (budget, outage, quota), and BadInput when the very first call is rejected.
    """

    def __init__(self, settings: Settings, keys: Keys, journal: Journal, machine: Machine, *, replay: bool = False):
        """With `replay`, no model is reached: a request that failed fails again, and a new one raises Stopped."""
        self._settings, self._journal, self._replay = settings, journal, replay
        self._shared = Shared(settings, keys, journal, Budget(settings.max_cost, journal.state))
        endpoints = resolve_endpoints(settings, keys)
        self._models = {name: Model(endpoint, settings, machine) for name, endpoint in endpoints.items()}
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._introduced = False

    async def chat(
        self,
        role: str,
        messages: Sequence[Message],
        *,
        tools: Sequence[ToolSpec] = (),
        node: str | None = None,
        key: str | None = None,
        max_tokens: int | None = None,
        pattern: str | None = None,
    ) -> Message:
        """A whole, non-empty assistant message with no reasoning in its content. May raise ToolsUnsupported.

        An embedded model is held to the regular expression `pattern`; other models never hear of it.
        """
        request = Request(role, tuple(messages), node, tuple(tools), max_tokens=max_tokens, pattern=pattern)
        return await self._reply(request, key or self._fingerprint(request))

    async def structured[Schema: BaseModel](
        self,
        role: str,
        messages: Sequence[Message],
        schema: type[Schema],
        *,
        check: Callable[[Schema], None] | None = None,
        node: str | None = None,
        key: str | None = None,
        max_tokens: int | None = None,
    ) -> Schema:
        """A reply that fits `schema` and for which `check` raises no ValueError; asked again with the error if not."""
        request = Request(role, tuple(messages), node, schema=_json_schema(schema), max_tokens=max_tokens)
        key = key or self._fingerprint(request)
        for attempt in range(self._settings.reply_attempts):
            reply = await self._reply(request, f"{key}/again/{attempt}/{self.name(role)}" if attempt else key)
            text = reply.tool_calls[0].arguments if reply.tool_calls else reply.content
            try:
                answer = parse_object(text, schema)
                if check:
                    check(answer)
            except ValueError as error:
                problem = one_line(str(error), 2000)
            else:
                return answer
            # The server may have ignored the schema; the embedded grammar cannot have.
            again = prompt("llm/again", problem=problem, schema=None if self._model(role).embedded else request.schema)
            request = replace(request, messages=(*messages, assistant(material(text)), user(again)))
        raise ModelFailed(f"{self.name(role)} gave no usable {role} answer in {attempt + 1} attempts: {problem}")

    def name(self, role: str) -> str:
        return self._settings.role_models.get(role, self._settings.model)

    def window(self, role: str) -> int:
        """The context size in tokens."""
        return self._model(role).window

    def can_call_tools(self, role: str) -> bool:
        return self._model(role).calls_tools

    def can_see(self, role: str) -> bool:
        return self._model(role).sees

    def price(self, role: str, prompt_tokens: int, completion_tokens: int) -> float | None:
        """Dollars for such a call, or None if unknown."""
        return self._model(role).listing.price(Usage(prompt_tokens, completion_tokens))

    async def close(self) -> None:
        for model in self._models.values():
            await model.close()

    def _model(self, role: str) -> Model:
        return self._models[self.name(role)]

    def _fingerprint(self, request: Request) -> str:
        asked = [self.name(request.role), request.role, request.node, request.messages, request.tools, request.schema]
        return fingerprint(asked)

    async def _reply(self, request: Request, key: str) -> Message:
        replies = self._journal.state.replies
        async with self._turns.setdefault(key, asyncio.Lock()):  # A twin waits, then finds the reply in the journal.
            if key not in replies:
                if self._replay:
                    failed_before = any(call.key == key for call in self._journal.state.model_calls)
                    refusal = ModelFailed if failed_before else Stopped
                    raise refusal(f"The journal holds no reply to this {request.role} request.")
                self._introduce()
                conceal = self._shared.keys.for_others
                messages = (one.model_copy(update={"content": conceal(one.content)}) for one in request.messages)
                await Call(
                    self._shared, self._model(request.role), replace(request, messages=tuple(messages)), key
                ).run()
        return Message.model_validate_json(self._journal.blobs.get(replies[key]))

    def _introduce(self) -> None:
        if self._introduced:
            return
        check_models(self._settings, self._shared.keys)
        self._introduced = True
        for name, model in self._models.items():
            if name == EMBEDDED_MODEL:
                self._journal.notice(
                    f"{name} is a small model that runs on this machine: a demonstration, not a researcher. "
                    "Name a stronger one with --model openai/NAME, anthropic/NAME, gemini/NAME or ollama/NAME."
                )
            elif model.listing.price(Usage(0, 0)) is None:
                self._journal.notice(
                    f"No price is known for {name}, so its cost is unknown and --max-cost cannot limit it. Give "
                    f"dollars per million input and output tokens with ARI_PRICES='{{\"{name}\": [IN, OUT]}}'.",
                    "warning",
                )


@lru_cache(maxsize=64)
def _json_schema(schema: type[BaseModel]) -> dict[str, Any]:
    return dict(lean(schema.model_json_schema()))
