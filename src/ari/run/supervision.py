"""Runs a piece of work in a session, ends it when told to, and records how it ended."""

import asyncio
import signal
import threading
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from ari.context import RunContext
from ari.errors import AriError, BadInput, PaperRefused, PaperUnread, Stopped
from ari.rundir.events import Outcome, RunEnded, RunResumed, Steered
from ari.rundir.inbox import drain
from ari.text import format_duration

INBOX_SECONDS = 0.1
_OUTCOMES: dict[type[AriError], Outcome] = {Stopped: "stopped", PaperRefused: "refused", PaperUnread: "unread"}
RESUME = "Go on with `ari resume`."


async def supervise(run: RunContext, stored_settings: dict[str, Any], work: Coroutine[Any, Any, None]) -> None:
    """Only BadInput, an interruption and our own faults are raised on; any other end is just recorded."""
    _take_notes(run)  # A request to stop that is older than this process was meant for another.
    run.journal.record(RunResumed(settings=stored_settings))
    try:
        await _until_stopped(run, work)
    except AriError as error:
        _end(
            run, next((outcome for kind, outcome in _OUTCOMES.items() if isinstance(error, kind)), "failed"), str(error)
        )
        if isinstance(error, BadInput):
            raise
    except asyncio.CancelledError, KeyboardInterrupt:
        _end(run, "interrupted", f"Interrupted. {RESUME}")
        raise
    except OSError as error:
        _end(run, "stopped", f"The system refused something: {error}. Mend that, then run `ari resume`.")
    except Exception as error:
        _end(run, "failed", f"ARI itself failed ({type(error).__name__}: {error}). Nothing is lost; please report it.")
        raise
    else:
        _end(run, "done", "")


def _end(run: RunContext, outcome: Outcome, reason: str) -> None:
    run.journal.record(RunEnded(outcome=outcome, reason=reason))


async def _until_stopped(run: RunContext, work: Coroutine[Any, Any, None]) -> None:
    signalled = asyncio.Event()
    working, watching = asyncio.create_task(work), asyncio.create_task(_watch(run, signalled))
    try:
        with _on_termination(signalled):
            await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
        (working if working.done() else watching).result()
    finally:
        working.cancel()
        watching.cancel()
        await asyncio.gather(working, watching, return_exceptions=True)


async def _watch(run: RunContext, signalled: asyncio.Event) -> None:
    limit = run.settings.max_time
    while not signalled.is_set() and not _take_notes(run):
        if limit is not None and run.state.seconds_now() >= limit:
            raise Stopped(f"--max-time ({format_duration(limit)}) is used up. Give `ari resume` a longer one.")
        await asyncio.sleep(INBOX_SECONDS)
    raise Stopped(f"Stopped on request. {RESUME}")


def _take_notes(run: RunContext) -> bool:
    """Record any guidance, and say whether a note asks to stop."""
    stop = False
    for note in drain(run.dir):
        stop |= note.kind == "stop"
        if note.kind == "steer":
            run.journal.record(Steered(text=note.text))
    return stop


@contextmanager
def _on_termination(signalled: asyncio.Event) -> Iterator[None]:
    """`kill` and a closed terminal stop a run as `ari stop` does, unless the program has its own use for them."""
    loop, in_main = asyncio.get_running_loop(), threading.current_thread() is threading.main_thread()
    ours = [
        number for number in (signal.SIGTERM, signal.SIGHUP) if in_main and signal.getsignal(number) == signal.SIG_DFL
    ]
    for number in ours:
        loop.add_signal_handler(number, signalled.set)
    try:
        yield
    finally:
        for number in ours:
            loop.remove_signal_handler(number)
