"""What the parts of a live run share."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from weakref import WeakValueDictionary

from ari.config.keys import Keys
from ari.config.settings import Settings
from ari.executors.protocol import Executor
from ari.llm.client import Models
from ari.protocol.plan import Plan
from ari.rundir.blobs import Blobs
from ari.rundir.journal import Journal
from ari.rundir.paths import RunDir
from ari.rundir.state import RunState

MOST_QUEUED_CELLS = 200

Approval = Callable[[str], bool]  # Is shown the commands that a model chose, before they run.


@dataclass
class RunContext:
    settings: Settings
    keys: Keys
    journal: Journal
    models: Models
    executor: Executor
    executor_for: Callable[[RunState], Executor] | None = None  # For when the set-up changes what steps may see.
    approve: Approval | None = None
    dry: bool = False  # No node will be paid for.
    beside: set[asyncio.Task[None]] = field(default_factory=set)  # Work that nothing waits for.
    prepared: asyncio.Event = field(default_factory=asyncio.Event)  # The machine is ready to measure.
    _locks: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    def lock(self, key: str) -> asyncio.Lock:
        """Lets tasks that want the same piece of work take turns, so that the second finds it done."""
        return self._locks.setdefault(key, asyncio.Lock())

    @cached_property
    def cell_slots(self) -> asyncio.Semaphore:
        """A scheduler has a queue of its own."""
        return asyncio.Semaphore(self.settings.parallel if self.settings.executor == "local" else MOST_QUEUED_CELLS)

    @property
    def dir(self) -> RunDir:
        return self.journal.dir

    @property
    def state(self) -> RunState:
        return self.journal.state

    @property
    def blobs(self) -> Blobs:
        return self.journal.blobs

    @property
    def plan(self) -> Plan:
        assert self.state.plan is not None, "the run is planned before anything measures or writes"
        return self.state.plan

    @property
    def root_id(self) -> str:
        return self.state.tree.root.id if self.state.tree.root else f"node_{self.dir.id}_root"

    @property
    def timeout(self) -> float:
        """Seconds for one command."""
        return self.state.goal.timeout or self.settings.command_timeout
