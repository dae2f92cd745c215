"""Pieces of work that run at once."""

import asyncio
from collections.abc import Awaitable, Iterable
from typing import TypeVar

T = TypeVar("T")


async def together(work: Iterable[Awaitable[T]]) -> list[T]:
    """Like `asyncio.gather`, but when one raises (the budget is spent, say) none of the others goes on.

    They are cancelled once, and may clean up in peace. So it is when this is cancelled.
    """
    tasks = [asyncio.ensure_future(piece) for piece in work]
    if not tasks:
        return []
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    return [task.result() for task in tasks if task in done]


def first_cause(error: BaseException) -> BaseException:
    """Task groups wrap what was raised in them."""
    return first_cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
