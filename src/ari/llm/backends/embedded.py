"""A model on this machine, in a child process: inference cannot be interrupted, but a child can be killed."""

import asyncio
import contextlib
import json
import os
import sys
from typing import Any

import psutil

from ari.llm.backends.chat_completions import read_completion, request_body
from ari.llm.backends.protocol import Completion, Request
from ari.llm.endpoints import Endpoint
from ari.llm.faults import Fault, http_fault
from ari.machine import Machine

_LONGEST_LINE = 2**24
MOST_GROWTH = 3 * 2**30  # Bytes. On a processor, mistral.rs never drops a cached prompt: each takes some 70 MB.
# What Python and the download need. No key is among them.
_VARIABLES = {
    *("PATH", "HOME", "TMPDIR", "LANG", "TERM", "PYTHONPATH", "LD_LIBRARY_PATH", "XDG_CACHE_HOME"),
    *("HF_HOME", "HF_HUB_CACHE", "HF_ENDPOINT", "HF_HUB_OFFLINE", "HF_HUB_DISABLE_XET", "RAYON_NUM_THREADS"),
    *("HF_HUB_DOWNLOAD_TIMEOUT", "HF_HUB_ETAG_TIMEOUT"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"),
}


class Embedded:
    def __init__(self, endpoint: Endpoint, timeout: float, machine: Machine) -> None:
        self._name, self._timeout, self._machine = endpoint.name, timeout, machine
        self._turn = asyncio.Lock()
        self._worker: asyncio.subprocess.Process | None = None
        self._loaded_size = 0

    async def complete(self, request: Request) -> Completion:
        body = request_body(self._name, request) | {"max_tokens": request.max_tokens, "pattern": request.pattern}
        async with self._turn, self._machine.use():
            try:
                reply = await self._ask(body)
            except BaseException:  # Cancelled or broken: it must not go on computing beside a timing.
                await self.close()
                raise
        if "error" in reply:
            fault = http_fault(400, reply["error"], {})
            raise Fault("overflow" if fault.kind == "overflow" else "garbled", reply["error"])
        return read_completion(reply)

    async def _ask(self, body: dict[str, Any]) -> dict[str, Any]:
        if self._worker and _size(self._worker) - self._loaded_size > MOST_GROWTH:
            await self.close()
        worker = self._worker or await self._start()
        assert worker.stdin
        worker.stdin.write(json.dumps(body).encode() + b"\n")
        try:
            reply = await asyncio.wait_for(_read(worker), self._timeout)
        except TimeoutError as error:
            raise Fault("garbled", f"no reply within the request_timeout of {self._timeout:g} s") from error
        if reply is None:
            raise Fault("garbled", "the model's process ended, perhaps for lack of memory")
        return reply

    async def _start(self) -> asyncio.subprocess.Process:
        self._worker = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "ari.llm.backends.embedded_worker", self._name, str(os.getpid())),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env={name: value for name, value in os.environ.items() if name.upper() in _VARIABLES},
            start_new_session=True,  # Ctrl-C is for the parent, which ends it.
            limit=_LONGEST_LINE,
        )
        loaded = await _read(self._worker) or {"error": "its process ended, perhaps for lack of memory"}
        if "error" in loaded:
            raise Fault("model", f"it cannot be loaded: {loaded['error']}")
        self._loaded_size = _size(self._worker)
        return self._worker

    async def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            with contextlib.suppress(ProcessLookupError):
                worker.kill()
            await worker.wait()


def _size(worker: asyncio.subprocess.Process) -> int:
    with contextlib.suppress(psutil.Error):
        return psutil.Process(worker.pid).memory_info().rss
    return 0


async def _read(worker: asyncio.subprocess.Process) -> dict[str, Any] | None:
    assert worker.stdout
    line = await worker.stdout.readline()
    return json.loads(line) if line.endswith(b"\n") else None
