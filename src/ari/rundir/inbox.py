"""Notes that other processes leave for the one that holds the journal."""

import secrets
import time
from collections.abc import Iterator
from typing import Literal

from ari.records import Record
from ari.rundir.paths import RunDir


class Note(Record):
    kind: Literal["stop", "steer"]
    text: str = ""


def leave_note(run: RunDir, note: Note) -> None:
    run.write_json(f".inbox/{time.time_ns()}-{secrets.token_hex(3)}.json", note)


def drain(run: RunDir) -> Iterator[Note]:
    """Oldest first. A note is removed only after the caller has dealt with it."""
    for file in sorted((run / ".inbox").glob("*.json")):
        yield Note.model_validate_json(file.read_bytes())
        file.unlink()
