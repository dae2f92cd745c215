"""Pieces of work that run at once."""

import asyncio
from collections.abc import Awaitable, Iterable


async def together[T](work: Iterable[Awaitable[T]]) -> list[T]:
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


async def all_finished[T](calls: Iterable[Awaitable[T]]) -> list[T]:
    """Like `asyncio.gather`, but calls that are paid for finish and reach the journal before an error is raised."""
    results = await asyncio.gather(*calls, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return [result for result in results if not isinstance(result, BaseException)]


def first_cause(error: BaseException) -> BaseException:
    """Task groups wrap what was raised in them."""
    return first_cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
