"""Runs one confined command to its end: collects its output, holds it to its limits, and leaves nothing running."""

import asyncio
import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from ari.executors.protocol import Ending, Step, StepResult
from ari.executors.site import Limits
from ari.executors.watchdog import Watchdog

_HEAD_BYTES = 64 * 1024
_TAIL_BYTES = 256 * 1024  # An evaluator reports on its last line.
_PATIENCE = 10.0  # For a keeper to clear up, which may mean asking a container engine.


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    env: Mapping[str, str]
    order: bytes = b""  # For the keeper's stdin. Without one, `argv` is bubblewrap.
    temporary: Path | None = None


class _Stream:
    def __init__(self) -> None:
        self.size = 0
        self._kept = bytearray()

    def add(self, data: bytes) -> None:
        self.size += len(data)
        self._kept += data
        del self._kept[_HEAD_BYTES:-_TAIL_BYTES]

    def text(self) -> str:
        if cut := self.size - len(self._kept):
            self._kept[_HEAD_BYTES:_HEAD_BYTES] = f"\n[... {cut} bytes cut ...]\n".encode()
        return self._kept.decode(errors="replace")


class _Supervisor(asyncio.SubprocessProtocol):
    def __init__(self, output_limit: int) -> None:
        loop = asyncio.get_running_loop()
        self.streams = {1: _Stream(), 2: _Stream()}
        self.ending: asyncio.Future[Ending] = loop.create_future()
        self.exited: asyncio.Future[None] = loop.create_future()
        self.drained: asyncio.Future[None] = loop.create_future()
        self._output_limit = output_limit

    def end(self, ending: Ending) -> None:
        if not self.ending.done():
            self.ending.set_result(ending)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.streams[fd].add(data)
        if self.streams[1].size + self.streams[2].size > self._output_limit:
            self.end("output")

    def process_exited(self) -> None:
        self.end("exited")
        self.exited.set_result(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set_result(None)


async def supervise(launch: Launch, step: Step, limits: Limits) -> StepResult:
    loop = asyncio.get_running_loop()
    watchdog = Watchdog(limits, step.folder, launch.temporary)
    started = time.monotonic()
    transport, supervisor = await loop.subprocess_exec(
        lambda: _Supervisor(limits.output), *launch.argv, env=launch.env, cwd="/", start_new_session=True
    )
    stdin = transport.get_pipe_transport(0)
    assert isinstance(stdin, asyncio.WriteTransport)
    stdin.write(launch.order)
    with contextlib.suppress(OSError):  # If memory runs out between two looks, the kernel takes this and not ARI.
        Path(f"/proc/{transport.get_pid()}/oom_score_adj").write_text("1000")
    timer = loop.call_later(step.timeout, supervisor.end, "timeout")
    try:
        while not (await asyncio.wait([supervisor.ending], timeout=watchdog.pause))[0]:
            if exceeded := await asyncio.to_thread(watchdog.look, transport.get_pid()):
                supervisor.end(exceeded)
        seconds = time.monotonic() - started
    finally:
        timer.cancel()
        try:
            if not supervisor.exited.done():
                stdin.abort() if launch.order else _kill_process_one(transport.get_pid())
                await asyncio.wait([supervisor.exited], timeout=_PATIENCE)
            stdin.close()
            await asyncio.wait([supervisor.drained], timeout=1)
        finally:
            if not supervisor.exited.done() and not launch.order:
                _kill_process_one(transport.get_pid())
            if supervisor.exited.done():
                transport.close()
    ending, code = supervisor.ending.result(), transport.get_returncode()
    exit_code = None if ending != "exited" or code is None else code if code >= 0 else 128 - code
    return StepResult(ending, exit_code, supervisor.streams[1].text(), supervisor.streams[2].text(), seconds)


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
        process = await asyncio.create_subprocess_exec(
            *argv, env=env, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
    except OSError as error:
        return subprocess.CompletedProcess(argv, 127, "", f"{argv[0]}: {error.strerror}")
    try:
        out, err = await asyncio.wait_for(process.communicate(), timeout)
    except TimeoutError:
        return subprocess.CompletedProcess(argv, 124, "", f"{argv[0]} timed out after {timeout:g} s")
    finally:
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
    return subprocess.CompletedProcess(
        argv, await process.wait(), out.decode(errors="replace"), err.decode(errors="replace")
    )


def login_variables(*prefixes: str) -> dict[str, str]:
    """What a scheduler's or an engine's client needs of the user's environment: its own variables, and no key."""
    plain = ("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LD_LIBRARY_PATH", "KRB5CCNAME")
    return {name: value for name, value in os.environ.items() if name in plain or name.startswith(prefixes)}
