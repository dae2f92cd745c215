"""Runs kept open between a server's requests, so that only what is new in a journal is read."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache

from ari.api.reading import Run
from ari.rundir.paths import JOURNAL, RunDir

OPEN_RUNS = 16


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    run: Run | None = None
    inode: int = 0


class Shelf:
    def __init__(self) -> None:
        self._slot = lru_cache(OPEN_RUNS)(lambda folder: _Slot())

    @contextmanager
    def open(self, folder: RunDir) -> Iterator[Run]:
        """The run, up to date and the caller's alone."""
        slot = self._slot(folder)
        with slot.lock:
            journal = (folder / JOURNAL).stat()
            # Off the shelf while it reads: a run that met a damaged line is half applied, and must not be kept.
            run, slot.run = slot.run, None
            if run is None or journal.st_ino != slot.inode or journal.st_size < run.offset:
                run = Run(folder)
            run.refresh()
            slot.run, slot.inode = run, journal.st_ino
            yield run
