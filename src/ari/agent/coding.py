"""Tools for working in a folder."""

import os
import secrets
import shlex
from pathlib import Path, PurePosixPath
from typing import Annotated

from pydantic import Field

from ari.errors import ToolError
from ari.executors.protocol import Job, StepResult
from ari.measure.files import read_regular, write_regular
from ari.measure.sources import MAX_SOURCE_BYTES, is_locked
from ari.measure.steps import step_in
from ari.tools.catalog import tool
from ari.tools.tool import Caller, relative_path

PAGE = 8000
_INTERPRETERS = {
    ".py": "python",
    ".sh": "bash",
    ".js": "node",
    ".r": "Rscript",
    ".jl": "julia",
    ".pl": "perl",
    ".rb": "ruby",
}


def save(caller: Caller, path: str, content: str) -> str:
    name = relative_path(caller, path)
    if caller.node in caller.run.state.tree.by_id and is_locked(caller.run.state, name):
        raise ToolError(f"{name} is protected: measurements always use the original. Change another file.")
    try:
        write_regular(caller.folder, name, content.encode(), executable=content.startswith("#!"))
    except OSError as error:
        raise ToolError(f"Cannot write {name}: {error.strerror}.") from error
    caller.written.add(name)
    return name


async def run_command(caller: Caller, command: str, *, queued: bool = False) -> StepResult:
    if "\0" in command:
        raise ToolError("A command cannot hold a NUL character.")
    run = caller.run
    step = step_in(run, caller.folder, command, caller.readable)
    job = Job(f"command-{secrets.token_hex(6)}", [step], queued=queued, owner=caller.node)
    if queued:
        with caller.clock.paused():
            result = await run.executor.run(job)
        caller.clock.charge(result.steps[0].seconds)
    else:
        result = await run.executor.run(job)
        caller.clock.charge(-result.waited)
    run.executor.forget(job.key)
    return result.steps[0]


def _describe(result: StepResult) -> str:
    return f"{result.output}\n[The command {result.problem or 'succeeded'}; {result.seconds:.1f} s]".lstrip()


@tool("coding")
async def write_code(caller: Caller, path: str, content: str) -> str:
    """Create or replace a file."""
    return f"Wrote {save(caller, path, content)}."


@tool("coding")
async def edit_code(caller: Caller, path: str, old: str, new: str) -> str:
    """Replace the one occurrence of `old` in a file."""
    data = read_regular(caller.folder, relative_path(caller, path), MAX_SOURCE_BYTES)
    if data is None:
        raise ToolError(f"There is no file {path} to edit. Create it with write_code.")
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        raise ToolError(f"{path} is not UTF-8 text. Replace it with write_code.") from error
    return f"Edited {save(caller, path, edited(path, text, old, new))}."


def edited(path: str, text: str, old: str, new: str) -> str:
    if "\r\n" in text and "\r" not in old:  # Models write LF, whatever the file has.
        old, new = old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
    if not old or (count := text.count(old)) == 0:
        raise ToolError(f"`old` does not occur in {path}. Read the file and copy the text exactly.")
    if count > 1:
        raise ToolError(f"`old` occurs {count} times in {path}. Include more of the lines around it.")
    return text.replace(old, new)


@tool("coding")
async def read_file(
    caller: Caller, path: str, offset: Annotated[int, Field(ge=0)] = 0, limit: Annotated[int, Field(ge=1)] = PAGE
) -> str:
    """Read a page of a file."""
    # A shared input is a link that the harness made; any other link leads to no allowed place, or stays inside.
    named = caller.folder / relative_path(caller, path)
    real = Path(os.path.realpath(named)) if os.path.exists(named) else named  # noqa: PTH110  It is False for loops.
    allowed = any(real.is_relative_to(root) for root in (caller.folder, *caller.readable))
    hidden = (Path(file.source).resolve() for file in caller.run.state.inputs.values() if file.access == "hidden")
    allowed = allowed and real.name != ".env" and not any(map(real.is_relative_to, hidden))
    size = min(limit, PAGE)
    data = read_regular(Path("/"), str(real)[1:], size + 1, start=min(offset, 2**62)) if allowed else None
    if data is None:
        raise ToolError(f"There is no readable file {path}. List the folder with run_bash.")
    more = f"\n[More follows: read on with offset={offset + size}.]" if len(data) > size else ""
    return data[:size].decode(errors="replace") + more or "[Nothing here.]"


@tool("coding")
async def run_bash(caller: Caller, command: str) -> str:
    """Run a shell command in your folder."""
    return _describe(await run_command(caller, command))


@tool("coding")
async def run_code(caller: Caller, path: str) -> str:
    """Run a script."""
    name = relative_path(caller, path)
    interpreter = _INTERPRETERS.get(PurePosixPath(name).suffix.lower(), "")
    return _describe(await run_command(caller, f"{interpreter} {shlex.quote('./' + name)}"))
