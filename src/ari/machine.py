"""Keeps this machine idle while a timing is taken."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Machine:
    """A first-come, first-served readers-writer lock over our use of the local processors.

    Commands and embedded inference share it; an exclusive measurement holds it alone.
    """

    def __init__(self) -> None:
        self._holders = 0
        self._held_alone = False
        self._queue: deque[tuple[bool, asyncio.Future[None]]] = deque()

    @asynccontextmanager
    async def use(self, *, exclusive: bool = False) -> AsyncIterator[None]:
        turn = asyncio.get_running_loop().create_future()
        self._queue.append((exclusive, turn))
        self._admit()
        try:
            await turn
            yield
        finally:
            if turn.done() and not turn.cancelled():
                self._holders -= 1
            self._admit()

    def _admit(self) -> None:
        while self._queue:
            exclusive, turn = self._queue[0]
            if not turn.cancelled():
                if self._holders and (exclusive or self._held_alone):
                    return
                self._holders += 1
                self._held_alone = exclusive
                turn.set_result(None)
            self._queue.popleft()
