"""The one writer of a run's journal."""

import json
import os
from collections.abc import Awaitable, Callable
from typing import Any, Literal, Self

from pydantic_core import to_json, to_jsonable_python

from ari.config.keys import Keys
from ari.errors import Stopped
from ari.rundir.blobs import Blobs
from ari.rundir.events import Event, Notice, Remembered, RunStarted
from ari.rundir.lease import Lease
from ari.rundir.paths import JOURNAL, RunDir
from ari.rundir.reader import JournalReader, event_codec


def begin_journal(run: RunDir, started: RunStarted, keys: Keys) -> None:
    run.write(JOURNAL, _line(started, keys))


def _line(event: Event, keys: Keys) -> bytes:
    line = event_codec().dump_json(event)
    if keys.found_in(line):
        line = to_json(_masked(json.loads(line), keys))
    return line + b"\n"


def _masked(value: Any, keys: Keys) -> Any:
    if isinstance(value, dict):
        return {keys.mask(name): _masked(part, keys) for name, part in value.items()}
    if isinstance(value, list):
        return [_masked(part, keys) for part in value]
    return keys.mask(value) if isinstance(value, str) else value


class Journal(JournalReader):
    """Holds the run's lease from opening to `close`. An event is on disk before anything acts on it."""

    def __init__(self, run: RunDir, keys: Keys | None = None) -> None:
        """By default the keys to mask are those that the run would use."""
        self.lease = Lease.take(run)
        try:
            super().__init__(run)
            self.keys = keys or self.load_keys()
            self._file = os.open(run / JOURNAL, os.O_WRONLY | os.O_APPEND)
        except BaseException:
            self.lease.release()
            raise
        os.ftruncate(self._file, self.offset)
        self.blobs = Blobs(run, self.keys)
        self.listeners: list[Callable[[Event], None]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def record(self, event: Event) -> None:
        if self.lease.lost:
            raise Stopped("Another process has taken this run over. Watch it with `ari status`.")
        line = _line(event, self.keys)
        # Read back first: so no line is written that cannot be read, and the live state is what a resume would build.
        stored = event_codec().validate_json(line)
        try:
            unwritten = memoryview(line)
            while unwritten:
                unwritten = unwritten[os.write(self._file, unwritten) :]
        except OSError as error:
            os.ftruncate(self._file, self.offset)
            raise Stopped(f"Cannot write the journal: {error.strerror}. Mend that, then run `ari resume`.") from error
        self.offset += len(line)
        self.events.append(stored)
        self.state.apply(stored)
        for listener in self.listeners:
            listener(stored)

    def notice(self, text: str, level: Literal["info", "warning"] = "info") -> None:
        """Tell the user, once in a run."""
        if all(notice.text != text for notice in self.state.notices):
            self.record(Notice(text=text, level=level))

    def remember(self, key: str, value: Any) -> None:
        self.record(Remembered(key=key, value=to_jsonable_python(value)))

    async def once(self, key: str, step: Callable[[], Awaitable[Any]]) -> Any:
        """The result of `step` as JSON data, from the journal if it ever finished."""
        if key not in self.state.remembered:
            self.remember(key, await step())
        return self.state.remembered[key]

    def sync(self) -> None:
        os.fsync(self._file)

    def close(self) -> None:
        try:
            self.sync()
        finally:
            os.close(self._file)
            self.lease.release()
