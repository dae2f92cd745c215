"""Starting and continuing runs. Settings are keyword arguments, named as in `ari.config.settings.Settings`.

Only bad input raises. Any other end (failed, stopped, refused) is the `status` and `reason` of the returned run.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ari.api.reading import Place, Run, workspace_of
from ari.rundir.events import Event
from ari.rundir.paths import RunDir, find_run
from ari.rundir.reader import JournalReader

if TYPE_CHECKING:
    from ari.context import RunContext
    from ari.run.estimate import Estimate

# `ari.run` pulls in all of the science, so it is imported where it is needed: reading a run stays quick.

Approval = Callable[[str], bool]
Listener = Callable[[JournalReader, Event], None]  # Called in the run's own loop, with the state already updated.


def create(goal: Place, **settings: Any) -> Run:
    """Check the goal and the settings and make the run's folder. Nothing is spent until it is resumed."""
    from ari.run.creation import create_run

    return Run(create_run(Path(goal), settings))


async def arun(
    goal: Place, *, on_event: Listener | None = None, approve: Approval | None = None, **settings: Any
) -> Run:
    from ari.run.creation import create_run, discarded_if_refused

    with discarded_if_refused(folder := create_run(Path(goal), settings)):
        return await aresume(folder.path, on_event=on_event, approve=approve)


async def aresume(
    reference: Place | None = None,
    *,
    on_event: Listener | None = None,
    approve: Approval | None = None,
    **settings: Any,
) -> Run:
    from ari.run.continuing import go_on

    folder = _find(reference, settings)
    return await _carried_out(folder, partial(go_on, folder, settings, approve=approve), on_event)


def run(goal: Place, *, on_event: Listener | None = None, approve: Approval | None = None, **settings: Any) -> Run:
    """Take a goal file through the whole pipeline. `approve` is shown commands that a model chose, before they run."""
    return blocking(arun(goal, on_event=on_event, approve=approve, **settings))


def resume(
    reference: Place | None = None,
    *,
    on_event: Listener | None = None,
    approve: Approval | None = None,
    **settings: Any,
) -> Run:
    """Go on from the journal. The given settings override the stored ones, from now on."""
    return blocking(aresume(reference, on_event=on_event, approve=approve, **settings))


def paper(
    reference: Place | None = None, *, from_stage: str | None = None, on_event: Listener | None = None, **settings: Any
) -> Run:
    """Run those stages after the search whose inputs changed, and all from `from_stage` on."""
    from ari.run.continuing import write_up

    folder = _find(reference, settings)
    return blocking(_carried_out(folder, partial(write_up, folder, settings, from_stage=from_stage), on_event))


def ask(reference: Place | None, text: str, *, on_event: Listener | None = None, **settings: Any) -> Run:
    """Plan, run and write up one more experiment on a finished run. If it cannot be done, BadInput says why."""
    from ari.run.continuing import ask_for

    folder = _find(reference, settings)
    return blocking(_carried_out(folder, partial(ask_for, folder, text, settings), on_event))


def add(reference: Place | None, path: Place, *, name: str, on_event: Listener | None = None, **settings: Any) -> Run:
    """Measure a folder or a patch of your own as a candidate, with no model call. `resume` then tests it."""
    from ari.run.continuing import add as add_to

    folder = _find(reference, settings)
    return blocking(_carried_out(folder, partial(add_to, folder, Path(path).expanduser(), name, settings), on_event))


def replay(reference: Place | None = None, *, on_event: Listener | None = None, workspace: Place | None = None) -> Run:
    """Rebuild a run's outputs from its journal, with no model."""
    from ari.run.continuing import rebuild

    folder = find_run(reference, workspace_of(workspace))
    return blocking(_carried_out(folder, partial(rebuild, folder), on_event))


def dry_run(
    goal: Place, *, on_event: Listener | None = None, approve: Approval | None = None, **settings: Any
) -> Estimate:
    """Say how the goal is understood, measure the baseline once, and estimate time and cost. Leaves no run."""
    from ari.protocol.reading import read_goal
    from ari.run.estimate import estimate

    return blocking(estimate(read_goal(Path(goal)), settings, on_event, approve))


def start(goal: Place, **settings: Any) -> Run:
    """Begin a run in a process that outlives this one, and return as soon as it is running."""
    from ari.run.creation import create_run, discarded_if_refused

    with discarded_if_refused(folder := create_run(Path(goal), settings)):
        return detach(folder.path)


def detach(reference: Place | None = None, **settings: Any) -> Run:
    """Resume a run in a process that outlives this one, and return as soon as it is running."""
    from ari.run.detached import launch

    folder = _find(reference, settings)
    launch(folder, settings)
    return Run(folder)


@asynccontextmanager
async def session(
    reference: Place | None = None, *, on_event: Listener | None = None, **settings: Any
) -> AsyncIterator[RunContext]:
    """Hold a stored run open for work outside its pipeline, such as calling a tool. Its status stays as it is."""
    from ari.run.session import open_session

    async with open_session(_find(reference, settings), settings, on_event) as context:
        yield context


async def _carried_out(folder: RunDir, work: Callable[[Listener], Awaitable[Any]], on_event: Listener | None) -> Run:
    """The run as `work` left it. Its journal is in memory by then, and a large one is slow to read again."""
    written: JournalReader | None = None

    def listen(journal: JournalReader, event: Event) -> None:
        nonlocal written
        written = journal
        if on_event:
            on_event(journal, event)

    await work(listen)
    return Run.read_by(written) if written else Run(folder)


def blocking[T](work: Coroutine[Any, Any, T]) -> T:
    """Run `work` to its end, also where a loop is running already, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _in_thread(work)
    return asyncio.run(work)


def _in_thread[T](work: Coroutine[Any, Any, T]) -> T:
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    try:
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(loop.run_until_complete, task).result()
            except KeyboardInterrupt:
                loop.call_soon_threadsafe(task.cancel)
                raise
    finally:
        loop.close()


def _find(reference: Place | None, settings: dict[str, Any]) -> RunDir:
    return find_run(reference, workspace_of(settings.pop("workspace", None)))
