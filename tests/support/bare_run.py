"""An open journal with real models behind it, for tests of parts that need no whole run."""

from contextlib import asynccontextmanager

from ari.config.keys import Keys
from ari.config.settings import Settings
from ari.context import RunContext
from ari.llm.client import Models
from ari.machine import Machine
from ari.protocol.goal import Goal
from ari.rundir.events import RunStarted
from ari.rundir.journal import Journal, begin_journal
from ari.rundir.paths import JOURNAL, RunDir


@asynccontextmanager
async def bare_run(folder, *, keys=None, replay=False, machine=None, started=None, **settings):
    """Opening the same folder again resumes it. `started` holds fields of the first event."""
    keys, chosen = Keys(keys or {}), Settings.of(settings).with_profile()
    run = RunDir(folder / "checkpoints" / "run")
    if not (run / JOURNAL).exists():
        goal = Goal(text="Find shorter tours.", title="Find shorter tours", file=str(folder / "goal.md"))
        fields = {"version": "0", "goal": goal, "inputs": (), "settings": {}} | (started or {})
        begin_journal(run, RunStarted(**fields), keys)
    with Journal(run, keys) as journal:
        models = Models(chosen, keys, journal, machine or Machine(), replay=replay)
        try:
            yield RunContext(chosen, keys, journal, models, executor=None)
        finally:
            await models.close()
