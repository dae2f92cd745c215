"""Passes one step's outputs to the next. It runs between the two, when no sandboxed process is alive."""

import contextlib
import os
import re
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from ari.executors.protocol import Step

Snapshot = dict[str, tuple[int, int, int]]


def regular_files(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Relative paths. Links are not followed, and what cannot be listed is left out."""
    pending = [""]
    while pending:
        prefix = pending.pop()
        with contextlib.suppress(OSError), os.scandir(f"{folder}/{prefix}") as entries:
            for entry in entries:
                with contextlib.suppress(OSError):
                    status = entry.stat(follow_symlinks=False)
                    if stat.S_ISDIR(status.st_mode):
                        pending.append(f"{prefix}{entry.name}/")
                    elif stat.S_ISREG(status.st_mode):
                        yield prefix + entry.name, status


def snapshot(folder: Path) -> Snapshot:
    # A program can set a file's modification time, but not its change time.
    return {path: (status.st_size, status.st_ino, status.st_ctime_ns) for path, status in regular_files(folder)}


def hand_over(source: Path, before: Snapshot, step: Step, limit: int) -> bool:
    """False if there is more than `limit` bytes, as there can be in a sparse file that takes no room."""
    assert step.handover
    skip = re.compile(step.handover.skip)
    outputs = {
        path: now[0] for path, now in snapshot(source).items() if now != before.get(path) and not skip.search(path)
    }
    if sum(outputs.values()) > limit:
        return False
    folder = step.folder.resolve()
    for path in outputs:
        target = folder / path
        if os.path.realpath(target) != str(target) or any(map((step.folder / path).is_relative_to, step.readable)):
            continue
        # An output that is unreadable, too deep, or in the way of a folder stays behind, and the next step misses it.
        with contextlib.suppress(OSError, RecursionError):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            shutil.copyfile(source / path, target)
            target.chmod(0o755 if (source / path).stat().st_mode & stat.S_IXUSR else 0o644)
    return True
