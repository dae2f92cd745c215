"""Counts the time that an agent spends waiting, which is not held against it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Clock:
    def __init__(self) -> None:
        self._paused_before = 0.0
        self._paused_at: float | None = None

    @property
    def paused_seconds(self) -> float:
        return self._paused_before + (0.0 if self._paused_at is None else time.monotonic() - self._paused_at)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._paused_at = time.monotonic()
        try:
            yield
        finally:
            self._paused_before, self._paused_at = self.paused_seconds, None

    def charge(self, seconds: float) -> None:
        """Count part of a pause after all: the time that a job ran, once it is known."""
        self._paused_before -= seconds
