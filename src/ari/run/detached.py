"""Runs that outlive the process that started them."""

import asyncio
import json
import math
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from ari.errors import AriError, BadInput, RunFailed
from ari.rundir.events import ModelCalled, RunResumed
from ari.rundir.paths import RunDir
from ari.rundir.reader import JournalReader

FIRST_REPLY_SECONDS = 2.0  # Long enough to hear that a key was rejected, while the user is still there.
POLL_SECONDS = 0.02

_CHILD = "from ari.run.detached import main; main()"


def launch(folder: RunDir, overrides: Mapping[str, Any]) -> None:
    """Resume the run in a session of its own, and return once it is running. Raises what the start raised."""
    reader = JournalReader(folder)
    log = folder / f"ari_run_{time.time_ns()}.log"
    with log.open("wb") as output:
        command = [sys.executable, "-P", "-c", _CHILD, str(folder.path)]
        child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=output, start_new_session=True)
    assert child.stdin is not None
    with child.stdin:
        child.stdin.write(to_json(overrides))
    threading.Thread(target=child.wait, daemon=True).start()  # So that a long-lived caller collects no zombies.

    deadline = math.inf
    while child.returncode is None and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        for event in reader.refresh():
            if isinstance(event, RunResumed):
                deadline = time.monotonic() + FIRST_REPLY_SECONDS
            if isinstance(event, ModelCalled) and event.reply:
                return
    if child.returncode:
        message = log.read_text(errors="replace").strip()
        raise (
            BadInput(message)
            if child.returncode == BadInput.exit_code
            else RunFailed(f"The run did not start; see {log}.")
        )


def main() -> None:
    from ari.run.continuing import go_on  # Only the child needs it.

    try:
        asyncio.run(go_on(RunDir(Path(sys.argv[1])), json.load(sys.stdin), None))
    except AriError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
