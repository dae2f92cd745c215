"""Says which process may write a run. Made of files and hard links alone, so it holds on NFS."""

import os
import secrets
import socket
import time
from pathlib import Path

import psutil
from pydantic import ValidationError

from ari.errors import BadInput
from ari.records import Record
from ari.rundir.paths import RunDir

STALE_AFTER = 60.0  # Seconds without a heartbeat after which a holder on another host counts as dead.


class Holder(Record):
    host: str
    pid: int
    started: float  # Tells the process from a later one with the same pid.
    folder: int  # The run folder's inode: a copy of a live run is not itself live.


def _claims(run: RunDir) -> list[Path]:
    """Each taking of the lease makes the next numbered file, so two takers can never both succeed."""
    return sorted((run / ".lease").glob("[0-9]*"), key=lambda claim: int(claim.name))


def _live_holder(run: RunDir, claim: Path) -> Holder | None:
    try:
        holder = Holder.model_validate_json(claim.read_bytes())
        heartbeat = claim.stat().st_mtime
    except FileNotFoundError, ValidationError:  # A released claim is empty.
        return None
    if holder.folder != run.path.stat().st_ino:
        return None
    if holder.host != socket.gethostname():
        return holder if time.time() - heartbeat < STALE_AFTER else None
    try:
        process = psutil.Process(holder.pid)
        return holder if abs(process.create_time() - holder.started) < 2 and process.status() != "zombie" else None
    except psutil.NoSuchProcess:
        return None


def holder_of(run: RunDir) -> Holder | None:
    """The process that is running this run now, if any."""
    claims = _claims(run)
    return _live_holder(run, claims[-1]) if claims else None


class Lease:
    def __init__(self, claim: Path) -> None:
        self._claim = claim

    @classmethod
    def take(cls, run: RunDir) -> Lease:
        folder = run / ".lease"
        me = Holder(
            host=socket.gethostname(),
            pid=os.getpid(),
            started=psutil.Process().create_time(),
            folder=run.path.stat().st_ino,
        )
        draft = folder / f"draft-{secrets.token_hex(6)}"
        try:
            folder.mkdir(exist_ok=True)
            draft.write_text(me.model_dump_json())
        except OSError as error:
            raise BadInput(f"Cannot write to {run.path}: {error.strerror}. Mend that, or work on a copy.") from error
        try:
            while True:
                claims = _claims(run)
                if claims and (holder := _live_holder(run, claims[-1])):
                    raise BadInput(
                        f"{run.id} is already running (process {holder.pid} on {holder.host}). "
                        "Watch it with `ari status`, or end it with `ari stop`."
                    )
                claim = folder / str(int(claims[-1].name) + 1 if claims else 1)
                try:
                    claim.hardlink_to(draft)
                except FileExistsError:
                    continue
                return cls(claim)
        finally:
            draft.unlink()

    def renew(self) -> None:
        os.utime(self._claim)

    @property
    def lost(self) -> bool:
        """Whether a process on another host took the run over, having heard no heartbeat."""
        return self._claim.with_name(str(int(self._claim.name) + 1)).exists()

    def release(self) -> None:
        os.truncate(self._claim, 0)
