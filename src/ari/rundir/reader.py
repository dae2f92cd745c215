"""Reads a journal, whole or as it grows, without taking its lease."""

import json
import os
from functools import cache
from itertools import islice
from pathlib import Path

from pydantic import TypeAdapter

from ari.config.keys import Keys, env_folders
from ari.errors import BadInput
from ari.rundir.blobs import Blobs
from ari.rundir.events import FORMAT, Event, RunStarted
from ari.rundir.format_1 import FromFormat1
from ari.rundir.paths import JOURNAL, RunDir
from ari.rundir.state import RunState


@cache
def event_codec() -> TypeAdapter[Event]:
    return TypeAdapter(Event)


class JournalReader:
    """A stored run. `state` is as of the last `refresh`."""

    def __init__(self, run: RunDir) -> None:
        self.dir = run
        self.blobs = Blobs(run)
        self.offset = 0  # Bytes of whole lines read so far.
        self.events: list[Event] = []
        self._older: FromFormat1 | None = None
        self._inode = 0
        self._read_new_lines()
        if not self.events or not isinstance(first := self.events[0], RunStarted):
            raise BadInput(f"{run / JOURNAL} does not begin a run. Start again with `ari run`.")
        self.state = RunState(first)
        for event in self.events[1:]:
            self.state.apply(event)

    def refresh(self) -> list[Event]:
        """Apply and return what was appended since the last call."""
        new = self._read_new_lines()
        for event in new:
            self.state.apply(event)
        return new

    def load_keys(self) -> Keys:
        return Keys.load(env_folders(self.dir.path, Path(self.state.goal.file).parent))

    def _read_new_lines(self) -> list[Event]:
        with (self.dir / JOURNAL).open("rb") as stream:
            if (inode := os.fstat(stream.fileno()).st_ino) != self._inode and self.events:
                # A writer has upgraded it, line for line.
                self._check_format(first := stream.readline())
                self.offset = len(first) + sum(map(len, islice(stream, len(self.events) - 1)))
            self._inode = inode
            stream.seek(self.offset)
            # What follows the last line end is being written, or was torn by a crash.
            *lines, _ = stream.read().split(b"\n")
        if lines and not self.events:
            self._check_format(lines[0])
        known = len(self.events)
        for line in lines:
            try:
                self.events.append(event_codec().validate_json(self._older.upgraded(line) if self._older else line))
            except (ValueError, KeyError, TypeError) as error:
                raise self._damaged() from error
            self.offset += len(line) + 1
        return self.events[known:]

    def _check_format(self, first_line: bytes) -> None:
        try:
            stored = json.loads(first_line)["format"]
        except (ValueError, KeyError, TypeError) as error:
            raise self._damaged() from error
        if stored not in (1, FORMAT):
            raise BadInput(
                f"{self.dir.id} was written in format {stored}, and this ARI reads up to {FORMAT}. Upgrade ARI."
            )
        self._older = FromFormat1() if stored == 1 else None

    def _damaged(self) -> BadInput:
        return BadInput(
            f"{self.dir / JOURNAL}, line {len(self.events) + 1}, is damaged. "
            "Restore the file from a backup, or delete that line and all after it to go on from there."
        )
