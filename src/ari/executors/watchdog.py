"""Holds a whole process tree to its limits by looking at it, since few users may create cgroups."""

import contextlib
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

import psutil

from ari.executors.handover import regular_files
from ari.executors.hardware import memory_bytes
from ari.executors.protocol import Ending
from ari.executors.site import Limits

_RESERVE = 512 * 2**20  # Of memory and of disk: ARI must be able to go on and to write its journal.
_QUICKEST, _SLOWEST = 0.1, 2.0


def memory_limit(limits: Limits) -> int:
    return limits.memory or int(0.8 * memory_bytes())


class Watchdog:
    def __init__(self, limits: Limits, folder: Path, temporary: Path | None) -> None:
        self.pause = _QUICKEST
        self._limits = limits
        self._folders = [folder, temporary] if temporary else [folder]
        self._started = time.time()
        self._next_walk = 0.0

    def look(self, pid: int) -> Ending | None:
        """The limit that the tree under `pid` has passed, if any."""
        began = time.thread_time()
        try:
            tree = psutil.Process(pid).children(recursive=True)
        except psutil.Error:
            return None
        if len(tree) > self._limits.processes:
            return "processes"
        if self._uses_too_much_memory(tree):
            return "memory"
        # Looking must not disturb a timing: it takes at most about 2% of one core.
        self.pause = min(max(50 * (time.thread_time() - began), _QUICKEST), _SLOWEST)
        return "disk" if self._wrote_too_much() else None

    def _uses_too_much_memory(self, tree: Sequence[psutil.Process]) -> bool:
        limit = memory_limit(self._limits)
        if psutil.virtual_memory().available < _RESERVE:
            limit = min(limit, memory_bytes() // 8)  # Several steps fill the machine together; the large ones go.
        limit -= _memory_backed_files(tree)
        # Resident sizes are cheap to read, but count pages that forked workers share once for each.
        return _total(tree, exact=False) > limit and _total(tree, exact=True) > limit

    def _wrote_too_much(self) -> bool:
        try:
            nearly_full = any(shutil.disk_usage(folder).free < _RESERVE for folder in self._folders)
        except OSError:
            return False
        if time.monotonic() < self._next_walk and not nearly_full:
            return False
        began = time.thread_time()
        written = sum(
            status.st_blocks * 512
            for folder in self._folders
            for _, status in regular_files(folder)
            if status.st_ctime >= self._started - 1
        )
        self._next_walk = time.monotonic() + 100 * (time.thread_time() - began)
        return written > (min(self._limits.disk, _RESERVE // 4) if nearly_full else self._limits.disk)


def _total(tree: Sequence[psutil.Process], *, exact: bool) -> int:
    total = 0
    for process in tree:
        with contextlib.suppress(psutil.Error):
            usage = process.memory_full_info() if exact else process.memory_info()
            total += getattr(usage, "pss", usage.rss)
    return total


def _memory_backed_files(tree: Sequence[psutil.Process]) -> int:
    """What lies in bubblewrap's own /tmp and /dev/shm, which no process's size includes."""
    used = 0
    for name in ("/tmp", "/dev/shm"):
        with contextlib.suppress(OSError, IndexError):
            inside = Path(f"/proc/{tree[0].pid}/root{name}")
            if inside.stat().st_dev != Path(name).stat().st_dev:
                used += shutil.disk_usage(inside).used
    return used
