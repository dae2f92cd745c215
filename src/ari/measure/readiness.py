"""Makes the machine ready to measure, once in a process and only when there is something to measure."""

import asyncio
from pathlib import Path

from ari.context import RunContext
from ari.errors import BadInput
from ari.records import fingerprint
from ari.rundir.events import EnvironmentProbed


async def prepare(run: RunContext) -> None:
    """Test the sandbox, install the packages, and see that the shared inputs are those that the run began with."""
    if run.prepared.is_set():
        return
    state = run.state
    environment = await run.executor.start()
    if packages := (state.plan.packages if state.plan else state.goal.packages):
        environment = await run.executor.install(packages, wheels_only=packages != state.goal.packages)
    if environment != state.environment:
        run.journal.record(EnvironmentProbed(environment=environment))
    for file in state.inputs.values():
        if (
            file.shared
            and state.measurements
            and not await asyncio.to_thread(_unchanged, Path(file.source), file.sha256)
        ):
            raise BadInput(
                f"{file.source} is gone or has changed since this run measured with it, so new results would not "
                "compare with the old. Restore it, with its times of change, or start a new run."
            )
    run.prepared.set()


def _unchanged(source: Path, digest: str) -> bool:
    return source.exists() and shared_state(source)[0] == digest


def shared_state(source: Path) -> tuple[str, int]:
    """A digest of the names, sizes and times of change of a shared input, and its size. Its bytes are never read."""
    files = sorted(path for path in source.rglob("*") if path.is_file()) if source.is_dir() else [source]
    facts = [(str(path.relative_to(source)), (stat := path.stat()).st_size, int(stat.st_mtime)) for path in files]
    return fingerprint(facts), sum(size for _, size, _ in facts)
