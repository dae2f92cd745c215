"""Holds a run open: its journal, models and executor, and the housekeeping that goes on beside the work."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from ari.config.settings import Settings
from ari.context import Approval, RunContext
from ari.executors.factory import make_executor
from ari.executors.protocol import Executor
from ari.llm.client import Models
from ari.machine import Machine
from ari.measure.building import BUILDS
from ari.measure.files import remove_tree, write_regular
from ari.records import pretty_json
from ari.rundir.events import Event, NodeDisqualified, NodeFinished, NodeJudged, RunEnded
from ari.rundir.journal import Journal
from ari.rundir.paths import RunDir
from ari.rundir.reader import JournalReader
from ari.rundir.reports import node_report
from ari.rundir.state import RunState
from ari.rundir.views import views_are_current, write_views
from ari.tree import Node
from ari.venues.rubric import load_rubric

Listener = Callable[[JournalReader, Event], None]

HOUSEKEEPING_SECONDS = 1.0
_VENUE_SETTINGS = ("stagnation_window", "min_nodes_before_decision", "rate_limit_per_run")


def resumed_settings(folder: RunDir, state: RunState, overrides: Mapping[str, Any]) -> Settings:
    stored = dict(state.settings)
    if (model := overrides.get("model")) and model.split("/")[0] != Settings.of(stored).model.split("/")[0]:
        stored.pop("base_url", None)  # It was another provider's server.
    return Settings.of({"workspace": folder.workspace}, overrides, stored)


def _in_effect(chosen: Settings) -> Settings:
    """The user's choices, over the venue's rules for stagnation, over the model's profile."""
    thresholds = load_rubric(chosen.venue).lineage_thresholds
    return Settings.of(chosen.given(), {name: thresholds.get(name) for name in _VENUE_SETTINGS}).with_profile()


@asynccontextmanager
async def open_session(
    folder: RunDir,
    overrides: Mapping[str, Any],
    listener: Listener | None,
    *,
    replay: bool = False,
    approve: Approval | None = None,
) -> AsyncIterator[RunContext]:
    async with AsyncExitStack() as stack:
        stale = replay or not views_are_current(folder)  # Opening the journal touches it.
        journal = stack.enter_context(Journal(folder))
        killed = journal.state.ended is None and len(journal.events) > 1
        if killed:  # The time since then is not its own.
            journal.record(RunEnded(at=journal.state.last_event_at, outcome="interrupted"))
        settings, machine = _in_effect(resumed_settings(folder, journal.state, overrides)), Machine()
        views = _Views(journal, stale=stale or killed)
        journal.listeners.append(views.note)
        if listener:
            journal.listeners.append(lambda event: listener(journal, event))
        stack.callback(views.finish)

        def executor_for(state: RunState) -> Executor:
            goal = state.goal.model_copy(update={"files": tuple(state.inputs.values())})
            return make_executor(settings, goal, folder, machine, journal.notice)

        executor = executor_for(journal.state)
        models = Models(settings, journal.keys, journal, machine, replay=replay)
        run = RunContext(settings, journal.keys, journal, models, executor, executor_for, approve)
        stack.push_async_callback(_end_work, run)
        stack.push_async_callback(models.close)
        housekeeping = asyncio.create_task(_keep_house(journal, views))
        stack.callback(housekeeping.cancel)
        yield run


async def _end_work(run: RunContext) -> None:
    for task in run.beside:
        task.cancel()
    await asyncio.gather(*run.beside, return_exceptions=True)
    await run.executor.close()
    remove_tree(run.dir.scratch(BUILDS))


async def _keep_house(journal: Journal, views: _Views) -> None:
    while True:
        await asyncio.sleep(HOUSEKEEPING_SECONDS)
        with suppress(OSError):  # On a full disk the journal's next write stops the run, with a message.
            journal.lease.renew()
            views.write_if_due()
            await asyncio.to_thread(journal.sync)


class _Views:
    """Keeps the views up to date, at no more than a small share of the run's time however large the tree."""

    def __init__(self, journal: Journal, *, stale: bool) -> None:
        self._journal, self._stale = journal, stale
        self._changed: set[str] = set()
        self._due = 0.0

    def note(self, event: Event) -> None:
        self._changed.add(event.kind)
        if isinstance(event, NodeFinished | NodeJudged | NodeDisqualified):
            write_node_files(self._journal.dir, self._journal.state, self._journal.state.tree[event.node])
        if event.kind.startswith("run_") and self._journal.state.finished_nodes < len(self._journal.state.tree):
            self._changed.add("node_started")  # A node that is not finished runs only while the run does.
        if event.kind in ("confirmed", "stage_started"):  # Stages read the views.
            self._write()

    def write_if_due(self) -> None:
        if self._changed and time.monotonic() >= self._due:
            self._write()

    def finish(self) -> None:
        with suppress(OSError):  # They can be made again, and the reason that the run ended matters more.
            self._write()

    def _write(self) -> None:
        started = time.monotonic()
        write_views(self._journal.dir, self._journal.state, None if self._stale else self._changed)
        self._changed, self._stale = set(), False
        self._due = time.monotonic() + 50 * (time.monotonic() - started)


def write_node_files(folder: RunDir, state: RunState, node: Node) -> None:
    """The harness's own account, in place of anything that the node left under these names."""
    results = {"schema_version": "1.0", "measurements": node.values}
    for name, content in (("node_report.json", node_report(state, node)), ("results.json", results)):
        if name not in state.inputs:
            with suppress(OSError):  # The node may have made its folder unwritable; the journal has it all.
                write_regular(folder.node(node.id), name, pretty_json(content))
