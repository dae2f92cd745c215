"""The one writer of a run's journal."""

import json
import os
from collections.abc import Awaitable, Callable
from typing import Any, Literal, Self

from pydantic import TypeAdapter
from pydantic_core import to_json

from ari.config.keys import Keys
from ari.errors import Stopped
from ari.rundir.blobs import Blobs
from ari.rundir.events import FORMAT, Cached, Event, Notice, RunStarted
from ari.rundir.lease import Lease
from ari.rundir.paths import JOURNAL, RunDir, write_atomically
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
            if self.state.started.format != FORMAT:
                self._upgrade()
            self._file = os.open(run / JOURNAL, os.O_WRONLY | os.O_APPEND)
        except BaseException:
            self.lease.release()
            raise
        os.ftruncate(self._file, self.offset)
        self.blobs = Blobs(run, self.keys)
        self.listeners: list[Callable[[Event], None]] = []

    def _upgrade(self) -> None:
        """Write the journal again in today's format, event for event, before anything is added to it."""
        self.events[0] = self.state.started = self.state.started.model_copy(update={"format": FORMAT})
        lines = b"".join(event_codec().dump_json(event) + b"\n" for event in self.events)
        write_atomically(self.dir / JOURNAL, lines, synced=True)
        self.offset, self._older, self._inode = len(lines), None, (self.dir / JOURNAL).stat().st_ino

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

    async def once[T](
        self, key: str, step: Callable[[], Awaitable[T]], kind: Any, *, keep: Callable[[T], bool] = lambda _: True
    ) -> T:
        """The result of `step`, which is of the type `kind`: from the journal if it ever gave one to `keep`."""
        codec: TypeAdapter[T] = TypeAdapter(kind)
        if key not in self.state.cached:
            if not keep(result := await step()):
                return result
            self.record(Cached(key=key, result=codec.dump_python(result, mode="json")))
        return codec.validate_python(self.state.cached[key])

    def sync(self) -> None:
        os.fsync(self._file)

    def close(self) -> None:
        try:
            self.sync()
        finally:
            os.close(self._file)
            self.lease.release()
