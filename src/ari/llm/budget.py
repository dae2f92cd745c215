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
        self._dearest = 0.0

    @asynccontextmanager
    async def reserve(self, listing: Listing, prompt_tokens: int, max_tokens: int | None) -> AsyncIterator[int | None]:
        """Yields the reply's limit in tokens. The call is to be journaled before the block ends."""
        tokens = max_tokens or _LONGEST_PAID_REPLY
        if not (most := listing.price(Usage(prompt_tokens, tokens))):
            yield max_tokens
            return
        # A server may count more tokens than we estimate, so what it has billed for one call is expected again.
        while self._in_flight and max(most, self._dearest) > self._left():
            await next(iter(self._in_flight)).wait()
        while most > self._left():
            tokens = tokens * 3 // 4
            if tokens < _SHORTEST_USEFUL_REPLY:
                raise Stopped(
                    f"The next model call could pass --max-cost: ${self._state.known_cost_usd:.4f} of "
                    f"${self._limit:g} is spent. Go on with `ari resume --max-cost` and a higher limit."
                )
            most = listing.price(Usage(prompt_tokens, tokens)) or 0.0
        landed = asyncio.Event()
        self._in_flight[landed] = max(most, self._dearest)
        try:
            yield tokens
        finally:
            del self._in_flight[landed]
            self._dearest = max([self._dearest, *(call.cost_usd or 0.0 for call in self._state.model_calls[-1:])])
            landed.set()

    def _left(self) -> float:
        return self._limit - self._state.known_cost_usd - sum(self._in_flight.values())
