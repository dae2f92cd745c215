"""One call: as many requests as it takes to get a whole reply, each paid for and journaled."""

import asyncio
import random
import time
from collections import Counter
from dataclasses import dataclass, field, replace

from ari.config.keys import Keys
from ari.config.settings import Settings
from ari.errors import BadInput, ModelFailed, Stopped
from ari.llm.backends.protocol import Completion, Request, Usage
from ari.llm.budget import Budget
from ari.llm.endpoints import PROVIDERS, Endpoint
from ari.llm.faults import Fault
from ari.llm.messages import Message
from ari.llm.model import Model, prompt_size
from ari.llm.replies import without_reasoning
from ari.llm.window import count_tokens
from ari.rundir.events import ModelCalled, Notice
from ari.rundir.journal import Journal
from ari.text import format_duration

_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 10.0
_QUIET_WAIT = 3.0  # Seconds of waiting that the user is not told about.
_FAILURES_AMONG_SUCCESSES = 5  # Then the trouble is this request's, and no outage.
_REFUSALS_IN_A_ROW = 3  # Then the trouble is no longer one request's.
_MORE_ROOM, _LEAST_ROOM = 16_384, 1024  # Tokens for a reply.


@dataclass
class Shared:
    """What the calls of a run have in common."""

    settings: Settings
    keys: Keys
    journal: Journal
    budget: Budget
    refusals: Counter[str] = field(default_factory=Counter)  # In a row, by role.
    waiting_for: set[str] = field(default_factory=set)  # Models whose outage has been announced.


class Call:
    def __init__(self, shared: Shared, model: Model, wanted: Request, key: str) -> None:
        self._shared, self._model, self._wanted, self._key = shared, model, wanted, key
        self._journal = shared.journal
        self._window = model.window
        self._bad_replies = self._outages = self._lone_failures = 0
        self._answers_seen = model.answers
        self._waiting_since: float | None = None

    async def run(self) -> None:
        """Returns once the journal holds the reply."""
        while True:
            self._window = min(self._window, self._model.window)
            request = self._model.prepare(self._wanted, self._window)
            reservation = self._shared.budget.reserve(self._model.listing, prompt_size(request), request.max_tokens)
            try:
                async with reservation as max_tokens:
                    request = self._model.limited(request, max_tokens, self._window)
                    if await self._send(request):
                        return
            except Fault as fault:
                await self._recover(fault, request)

    async def _send(self, request: Request) -> bool:
        started = time.monotonic()
        try:
            completion = await self._model.backend.complete(request)
        except Fault as fault:
            billed = Usage(prompt_size(request), 0) if fault.kind == "garbled" else None
            self._record(request, started, billed, error=str(fault))
            raise
        except asyncio.CancelledError:
            self._record(request, started, Usage(prompt_size(request), 0), error="cancelled")
            raise
        self._note_answer(completion)
        reply = completion.message.model_copy(update={"content": without_reasoning(completion.message.content)})
        usage = completion.usage or Usage(prompt_size(request), count_tokens([completion.message]))
        if completion.cut_off:
            problem = f"the reply was cut off at the output limit ({request.max_tokens or usage.completion} tokens)"
        elif not reply.content.strip() and not reply.tool_calls:
            problem = "the reply was empty"
        else:
            self._record(request, started, usage, reply=reply)
            return True
        self._record(request, started, usage, error=problem)
        if completion.cut_off:
            self._give_more_room(request, problem)
        self._count_bad_reply(problem)
        return False

    def _note_answer(self, completion: Completion) -> None:
        self._model.note_answer(bool(completion.message.tool_calls))
        self._model.window = min(self._model.window, self._window)
        self._shared.refusals[self._wanted.role] = 0
        if self._model.endpoint.model in self._shared.waiting_for:
            self._shared.waiting_for.remove(self._model.endpoint.model)
            self._journal.record(Notice(text=f"{self._model.endpoint.model} answers again."))

    def _give_more_room(self, request: Request, problem: str) -> None:
        if self._model.embedded:  # Its limits are budgets of time, and more room buys more rambling.
            raise ModelFailed(self._describe(problem))
        self._wanted = replace(self._wanted, max_tokens=max(2 * (request.max_tokens or 0), _MORE_ROOM))

    def _count_bad_reply(self, problem: str) -> None:
        self._bad_replies += 1
        if self._bad_replies >= self._shared.settings.reply_attempts:
            raise ModelFailed(self._describe(f"{problem}, after {self._bad_replies} attempts"))

    async def _recover(self, fault: Fault, sent: Request) -> None:
        """Returns if another request is worth sending."""
        has_worked = bool(self._journal.state.replies)
        match fault.kind:
            case "quota":
                raise Stopped(f"{self._describe(fault)} The quota is used up. Top it up, then run `ari resume`.")
            case "key" | "model" | "unreachable" if not has_worked:
                raise BadInput(f"{self._describe(fault)} {remedy(fault, self._model.endpoint)}")
            case "key" | "model":
                raise Stopped(f"{self._describe(fault)} {remedy(fault, self._model.endpoint)} Then run `ari resume`.")
            case "garbled":
                self._count_bad_reply(str(fault))
            case "overflow":
                self._shrink(fault, sent)
            case "refused" if not self._model.learn(fault, sent):
                self._shared.refusals[sent.role] += 1
                if has_worked and self._shared.refusals[sent.role] < _REFUSALS_IN_A_ROW:
                    raise ModelFailed(self._describe(fault))
                raise Stopped(f"{self._describe(fault)} Mend that or name another --model, then run `ari resume`.")
            case "unreachable" | "busy" | "down":
                await self._wait(fault)

    def _shrink(self, fault: Fault, sent: Request) -> None:
        """The next request has a shorter prompt or, failing that, less room for its reply."""
        size, stated = prompt_size(sent), fault.stated_window
        if stated and stated < self._window:
            self._window = self._model.window = stated
            if size + _LEAST_ROOM < stated < size + (sent.max_tokens or 0):
                return
        for window in (self._window, min(self._window, size) * 3 // 4):
            if prompt_size(self._model.prepare(self._wanted, window)) < size:
                self._window = window
                return
        if not sent.max_tokens or sent.max_tokens <= _LEAST_ROOM:
            raise ModelFailed(f"{self._describe(fault)} The goal and the instructions alone overflow its window.")
        self._wanted = replace(self._wanted, max_tokens=sent.max_tokens // 2)

    async def _wait(self, fault: Fault) -> None:
        self._lone_failures += fault.kind == "down" and self._model.answers > self._answers_seen
        self._answers_seen = self._model.answers
        if self._lone_failures >= _FAILURES_AMONG_SUCCESSES:
            raise ModelFailed(self._describe(fault))
        self._waiting_since = self._waiting_since or time.monotonic()
        waited, limit = time.monotonic() - self._waiting_since, self._shared.settings.outage_wait
        if waited + (fault.wait or 0.0) >= limit:
            raise Stopped(
                f"{self._describe(fault)} The outage outlasts the outage_wait of {format_duration(limit)}. "
                "Run `ari resume` when the model is back."
            )
        backoff = min(_FIRST_PAUSE * 2 ** min(self._outages, 10), _LONGEST_PAUSE) * random.uniform(0.5, 1.0)
        pause = max(fault.wait or 0.0, min(backoff, limit - waited))
        self._outages += 1
        if waited + pause >= min(_QUIET_WAIT, limit / 2) and self._model.endpoint.model not in self._shared.waiting_for:
            self._shared.waiting_for.add(self._model.endpoint.model)
            text = f"Paused, waiting up to {format_duration(limit)} for the model. {self._describe(fault)}"
            self._journal.record(Notice(level="warning", text=text))
        await asyncio.sleep(pause)

    def _describe(self, problem: Fault | str) -> str:
        text = f"The {self._wanted.role} request to {self._model.endpoint} failed: {str(problem).rstrip('.')}."
        return self._shared.keys.mask(text)

    def _record(
        self,
        request: Request,
        started: float,
        billed: Usage | None,
        *,
        reply: Message | None = None,
        error: str | None = None,
    ) -> None:
        def store(message: Message) -> str:
            return self._journal.blobs.put_text(message.model_dump_json(exclude_defaults=True))

        self._journal.record(
            ModelCalled(
                key=self._key,
                role=request.role,
                node=request.node,
                model=self._model.endpoint.model,
                request=tuple(map(store, request.messages)),
                reply=store(reply) if reply else None,
                error=error,
                prompt_tokens=billed.prompt if billed else 0,
                completion_tokens=billed.completion if billed else 0,
                cost_usd=self._model.listing.price(billed) if billed else 0.0,
                seconds=time.monotonic() - started,
            )
        )


def remedy(fault: Fault, endpoint: Endpoint) -> str:
    key_names = PROVIDERS[endpoint.provider].key_names
    if fault.kind == "key":
        return f"The key was rejected or is missing. Check {key_names[0] if key_names else 'the server'}."
    if fault.kind == "unreachable":
        return "The server cannot be reached. Check --base-url, and that the server is running."
    if endpoint.wire == "ollama":
        return f"Check the model's name, or fetch it with `ollama pull {endpoint.name}`."
    return "Check the model's name" + (", and --base-url (it often ends in /v1)." if endpoint.url else ".")
