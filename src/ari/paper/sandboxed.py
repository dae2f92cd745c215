"""Runs TeX or a plot script in the sandbox, in a folder that holds only what it is given."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from ari.context import RunContext
from ari.executors.protocol import Job, Step, StepResult
from ari.measure.files import remove_tree, write_regular
from ari.records import sha256

MAX_OUTPUT = 50_000_000


@asynccontextmanager
async def run_in_scratch(
    run: RunContext, step: Step, files: Mapping[str, bytes]
) -> AsyncIterator[tuple[StepResult, Path]]:
    """Gives the result and the folder, which takes the place of the step's own and is removed afterwards."""
    key = "paper-" + sha256(b"".join(files.values()))[:12]
    folder = run.dir.scratch(key)
    remove_tree(folder)  # A killed process may have left it.
    folder.mkdir(parents=True)
    try:
        for name, data in files.items():
            write_regular(folder, name, data)
        result = await run.executor.run(Job(key, [replace(step, folder=folder, python="ari")]))
        run.executor.forget(key)
        yield result.steps[0], folder
    finally:
        remove_tree(folder)
