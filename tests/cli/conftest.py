import json
import os
import subprocess
import sys
from dataclasses import dataclass

import pytest

from ari.cli import execute


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def ari(capsys):
    """Runs a command line in this process."""

    def run(*arguments):
        code = execute([str(argument) for argument in arguments])
        return Outcome(code, *capsys.readouterr())

    return run


@pytest.fixture
def spawn():
    """Starts a command line in a process of its own, which does not outlive the test."""
    started = []

    def start(*arguments, env=None, **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        command = [sys.executable, "-m", "ari", *map(str, arguments)]
        started.append(subprocess.Popen(command, text=True, env=os.environ | (env or {}), **streams))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
