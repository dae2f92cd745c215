"""Holds `max_cost` with calls in flight: each sets aside the most that it can cost before it leaves."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ari.errors import Stopped
from ari.llm.backends.protocol import Usage
from ari.llm.catalog import Listing
from ari.rundir.state import RunState

_LONGEST_PAID_REPLY = 16_384  # Tokens, where the caller names no limit. Without one a call's cost has no bound.
_SHORTEST_USEFUL_REPLY = 256


class Budget:
    def __init__(self, limit: float, state: RunState) -> None:
        self._limit, self._state = limit, state
        self._in_flight: dict[asyncio.Event, float] = {}
        self._surcharge = 0.0  # The most that a call has cost beyond our count of its tokens.

    @asynccontextmanager
    async def reserve(self, listing: Listing, prompt_tokens: int, max_tokens: int | None) -> AsyncIterator[int | None]:
        """Yields the reply's limit in tokens. The call is to be journaled just before the block ends."""

        def price(reply_tokens: int) -> float:
            return listing.price(Usage(prompt_tokens, reply_tokens)) or 0.0

        tokens = max_tokens or _LONGEST_PAID_REPLY
        if not price(tokens):
            yield max_tokens
            return
        while price(tokens) + self._surcharge > self._left():
            if self._in_flight:
                await next(iter(self._in_flight)).wait()
            elif (tokens := tokens * 3 // 4) < _SHORTEST_USEFUL_REPLY:
                raise Stopped(
                    f"The next model call could pass --max-cost: ${self._state.known_cost_usd:.4f} of "
                    f"${self._limit:g} is spent. Go on with `ari resume --max-cost` and a higher limit."
                )
        landed = asyncio.Event()
        self._in_flight[landed] = price(tokens) + self._surcharge
        try:
            yield tokens
        finally:
            del self._in_flight[landed]
            landed.set()
        call = self._state.model_calls[-1]
        self._surcharge = max(self._surcharge, (call.cost_usd or 0.0) - price(min(call.completion_tokens, tokens)))

    def _left(self) -> float:
        return self._limit - self._state.known_cost_usd - sum(self._in_flight.values())
