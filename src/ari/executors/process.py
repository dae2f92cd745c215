"""Runs one confined command to its end: collects its output, holds it to its limits, and leaves nothing running."""

import asyncio
import contextlib
import math
import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE
from typing import IO, Any

import psutil

from ari.executors.load import load_since, read_load
from ari.executors.protocol import Ending, Step, StepResult
from ari.executors.site import Limits
from ari.executors.watchdog import Watchdog

_HEAD_BYTES = 64 * 1024
_TAIL_BYTES = 256 * 1024
_PATIENCE = 10.0  # For a keeper to clear up, which may mean asking a container engine.


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    env: Mapping[str, str]
    order: bytes = b""  # For the keeper's stdin. Without one, `argv` is bubblewrap.
    temporary: Path | None = None
    by_daemon: bool = False  # Its processes are not our children, so their work cannot be told from others'.


class _Stream:
    def __init__(self) -> None:
        self.size = 0
        self.keep_all = False
        self.copy: IO[bytes] | None = None
        self._kept = bytearray()

    def add(self, data: bytes) -> None:
        self.size += len(data)
        self._kept += data
        if self.copy:
            self.copy.write(data)
        if not self.keep_all:
            del self._kept[_HEAD_BYTES:-_TAIL_BYTES]

    def text(self) -> str:
        if cut := self.size - len(self._kept):
            self._kept[_HEAD_BYTES:_HEAD_BYTES] = f"\n[... {cut} bytes cut ...]\n".encode()
        return self._kept.decode(errors="replace")


class _Child:
    """A process and its output. asyncio's own subprocesses can hang for ever when cancelled while they start."""

    def __init__(self, argv: Sequence[str], env: Mapping[str, str], cwd: Path | str, output_limit: float) -> None:
        self._loop = asyncio.get_running_loop()
        self._output_limit = output_limit
        self.process = subprocess.Popen(
            argv, bufsize=0, env=env, cwd=cwd, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True
        )
        assert self.process.stdin and self.process.stdout and self.process.stderr
        self.stdin = self.process.stdin
        self.stdout, self.stderr = _Stream(), _Stream()
        self.ending: asyncio.Future[Ending] = self._loop.create_future()
        self.exited: asyncio.Future[None] = self._loop.create_future()
        self.drained: asyncio.Future[None] = self._loop.create_future()
        self._open = {self.process.stdout: self.stdout, self.process.stderr: self.stderr}
        for pipe in self._open:
            self._loop.add_reader(pipe, self._read, pipe)
        threading.Thread(target=self._wait, daemon=True).start()

    def end(self, ending: Ending) -> None:
        if not self.ending.done():
            self.ending.set_result(ending)

    def close(self) -> None:
        self.stdin.close()
        for pipe in list(self._open):
            self._close(pipe)

    def _read(self, pipe: IO[bytes]) -> None:
        data = pipe.read(2**16)
        try:
            self._open[pipe].add(data)
        except OSError:  # A copy with a part missing would be read as the whole.
            self.end("disk")
        if not data:
            self._close(pipe)
        elif self.stdout.size + self.stderr.size > self._output_limit:
            self.end("output")

    def _close(self, pipe: IO[bytes]) -> None:
        self._loop.remove_reader(pipe)
        pipe.close()
        del self._open[pipe]
        if not self._open:
            self.drained.set_result(None)

    def _wait(self) -> None:
        self.process.wait()
        with contextlib.suppress(RuntimeError):  # The loop may be closed by now.
            self._loop.call_soon_threadsafe(self.end, "exited")
            self._loop.call_soon_threadsafe(self.exited.set_result, None)


async def supervise(launch: Launch, step: Step, limits: Limits) -> StepResult:
    with step.stdout_file.open("wb") if step.stdout_file else contextlib.nullcontext() as copy:
        return await _supervise(launch, step, limits, copy)


async def _supervise(launch: Launch, step: Step, limits: Limits, copy: IO[bytes] | None) -> StepResult:
    watchdog = Watchdog(limits, step.folder, launch.temporary)
    before, started = read_load(), time.monotonic()
    child = _Child(launch.argv, launch.env, "/", limits.output)
    child.stdout.copy, pid = copy, child.process.pid
    timer = asyncio.get_running_loop().call_later(step.timeout, child.end, "timeout")
    try:
        with contextlib.suppress(OSError):  # If memory runs out between two looks, the kernel takes this and not ARI.
            Path(f"/proc/{pid}/oom_score_adj").write_text("1000")
        with contextlib.suppress(BrokenPipeError):
            child.stdin.write(launch.order)
        while not (await asyncio.wait([child.ending], timeout=watchdog.pause))[0]:
            looking = asyncio.get_running_loop().run_in_executor(None, watchdog.look, pid)
            either: list[asyncio.Future[Any]] = [child.ending, looking]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if looking.done() and (exceeded := looking.result()):
                child.end(exceeded)
        seconds = time.monotonic() - started
    finally:
        timer.cancel()
        if child.process.returncode is None and not launch.order:
            _kill_process_one(pid)
        child.stdin.close()
        try:
            await asyncio.wait([child.exited], timeout=_PATIENCE)
            await asyncio.wait([child.drained], timeout=1)
        finally:
            child.close()
    ending, code = child.ending.result(), child.process.returncode
    exit_code = None if ending != "exited" else code if code >= 0 else 128 - code
    load = 0.0 if launch.by_daemon else load_since(before)
    return StepResult(ending, exit_code, child.stdout.text(), child.stderr.text(), seconds, load)


def _kill_process_one(bubblewrap: int) -> None:
    """Ends the namespace from its first process, so that bubblewrap exits only when all in it are gone."""
    with contextlib.suppress(psutil.Error, ProcessLookupError):
        if children := psutil.Process(bubblewrap).children():
            children[0].kill()
        else:
            os.killpg(bubblewrap, signal.SIGKILL)


async def call(
    argv: Sequence[str], *, env: Mapping[str, str], timeout: float = 60, cwd: Path | str = "/"
) -> subprocess.CompletedProcess[str]:
    """Runs a trusted program outside any sandbox. One that is missing or hangs fails as it would in a shell."""
    try:
        child = _Child(argv, env, cwd, math.inf)
    except OSError as error:
        return subprocess.CompletedProcess(argv, 127, "", f"{argv[0]}: {error.strerror}")
    child.stdout.keep_all = True
    child.stdin.close()
    try:
        await asyncio.wait([child.exited], timeout=timeout)
        if not child.exited.done():
            return subprocess.CompletedProcess(argv, 124, "", f"{argv[0]} timed out after {timeout:g} s")
        await asyncio.wait([child.drained], timeout=5)
    finally:
        child.process.kill()
        child.close()
    return subprocess.CompletedProcess(argv, child.process.returncode, child.stdout.text(), child.stderr.text())


def login_variables(*prefixes: str) -> dict[str, str]:
    """What a scheduler's or an engine's client needs of the user's environment: its own variables, and no key."""
    plain = ("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LD_LIBRARY_PATH", "KRB5CCNAME")
    return {name: value for name, value in os.environ.items() if name in plain or name.startswith(prefixes)}
