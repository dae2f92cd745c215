"""Executors of every kind, on a workspace of their own."""

import asyncio
import itertools
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil

from ari.config.settings import Settings
from ari.executors.factory import make_executor
from ari.executors.protocol import Job, Step
from ari.machine import Machine
from ari.protocol.goal import Goal
from ari.rundir.paths import RunDir
from support.needs import need_programs, outside_data

KEY = "sk-test-0123456789abcdef"
_COMMANDS = {
    "pbs": "qsub qstat qdel",
    "torque": "qsub qstat qdel",
    "lsf": "bsub bjobs bkill",
    "slurm": "sbatch squeue scancel sinfo sacct",
}


class Place:
    """A goal's folder with a workspace in it, and executors that run there."""

    def __init__(self, folder, settings=None, goal=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.home, self.notices, self.machine = folder, [], Machine()
        self.run_dir = RunDir.create(folder / "workspace", "test")
        self.settings = {"poll_interval": 0.2, "filesystem_delay": 5} | (settings or {})
        self.goal = {"text": "", "title": "", "file": str(folder / "goal.md")} | (goal or {})
        self._numbers = itertools.count()
        self.executor = self.new_executor()

    def new_executor(self, **settings):
        chosen = Settings.of(settings, self.settings)
        return make_executor(chosen, Goal(**self.goal), self.run_dir, self.machine, self.notices.append)

    def folder(self, **files):
        folder = self.run_dir.scratch(f"folder {next(self._numbers)} é")
        folder.mkdir(parents=True)
        for name, text in files.items():
            (folder / name).write_text(text)
        return folder

    def job(self, *steps, **options):
        return Job(f"job-{next(self._numbers)}", steps, **{"queued": True} | options)

    async def run(self, command, folder=None, timeout=120, **options):
        step = Step(command, folder or self.folder(), timeout, **options)
        return (await self.executor.run(self.job(step))).steps[0]


class StandIn:
    """Puts a scheduler's stand-in commands first on the PATH."""

    def __init__(self, home, kind, monkeypatch):
        self.home, self.settings = home, {"executor": "pbs" if kind == "torque" else kind}
        data = "" if kind == "slurm" else outside_data(self.settings["executor"]).parent
        (home / "bin").mkdir(parents=True)
        (home / "config.json").write_text(json.dumps({"kind": kind, "data": str(data)}))
        program = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("scheduler_stand_in.py")), str(home)])
        for command in (*_COMMANDS[kind].split(), "end"):
            (home / "bin" / command).write_text(f'#!/bin/sh\nexec {program} {command} "$@"\n')
            (home / "bin" / command).chmod(0o755)
        monkeypatch.setenv("PATH", f"{home / 'bin'}:{os.environ['PATH']}")

    def set(self, *switches):
        for switch in switches:
            (self.home / switch).touch()

    def end(self, number, reason):
        subprocess.run([self.home / "bin" / "end", number, reason], check=True)

    @property
    def submitted(self):
        return sorted(file.stem for file in self.home.glob("*.job"))

    def directives(self, number):
        lines = (self.home / f"{number}.sh").read_text().splitlines()
        return [line.split(" ", 1)[1] for line in lines if line.startswith(("#PBS", "#BSUB", "#SBATCH"))]

    def calls(self, *commands):
        """(time, arguments) of each."""
        rows = [line.split() for line in (self.home / "calls").read_text().splitlines()]
        return [(float(row[0]), row[2:]) for row in rows if row[1] in commands]


def build_busybox_root(root):
    need_programs("busybox")
    for folder in ("bin", "etc", "tmp", "proc", "sys", "dev", "var/tmp", "root"):
        (root / folder).mkdir(parents=True)
    for name in ("passwd", "group"):
        (root / "etc" / name).touch()
    busybox = shutil.copy(shutil.which("busybox"), root / "bin")
    for applet in set(subprocess.check_output([busybox, "--list"], text=True).split()) - {"busybox"}:
        (root / "bin" / applet).symlink_to("busybox")
    return root


def marked_sleep():
    """A command that sleeps, and by which its process can be told from every other."""
    return f"sleep 300.{time.time_ns() % 10**9}"


def alive(command):
    return [p for p in psutil.process_iter(["cmdline"]) if (p.info["cmdline"] or [])[-2:] == command.split()]


async def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(0.05)
    return value
