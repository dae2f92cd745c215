"""Where a run's files lie. Nothing stored names these paths, so a workspace can be moved."""

import os
import re
import secrets
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any

from ari.errors import BadInput
from ari.records import pretty_json

JOURNAL = "events.jsonl"


def write_atomically(path: Path, data: bytes, *, synced: bool = False) -> None:
    if not (folder := path.parent).is_dir():
        folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f".{secrets.token_hex(6)}.partial"
    try:
        with partial.open("wb") as file:
            file.write(data)
            if synced:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


@dataclass(frozen=True)
class RunDir:
    path: Path  # WORKSPACE/checkpoints/RUN_ID, absolute.

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    @property
    def id(self) -> str:
        return self.path.name

    @property
    def workspace(self) -> Path:
        return self.path.parent.parent

    @property
    def experiments(self) -> Path:
        return self.workspace / "experiments" / self.id

    def node(self, node_id: str) -> Path:
        return self.experiments / node_id

    def scratch(self, name: str) -> Path:
        """A place for sandboxed work that is no node's. Sandboxes never see the run folder itself."""
        return self.experiments / ".scratch" / name

    def write(self, name: str, content: str | bytes) -> Path:
        write_atomically(self / name, content.encode() if isinstance(content, str) else content)
        return self / name

    def write_json(self, name: str, value: Any) -> Path:
        return self.write(name, pretty_json(value))

    @classmethod
    def create(cls, workspace: Path, title: str) -> RunDir:
        plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
        slug = re.sub(r"[^A-Za-z0-9-]+", "_", plain)[:40].strip("_-") or "run"
        name = f"{datetime.now(UTC):%Y%m%d%H%M%S}_{slug}"
        checkpoints = workspace.expanduser().resolve() / "checkpoints"
        try:
            checkpoints.mkdir(parents=True, exist_ok=True)
            for attempt in count(1):
                path = checkpoints / (name if attempt == 1 else f"{name}-{attempt}")
                try:
                    path.mkdir(mode=0o700)  # It holds the hidden files, and clusters have other users.
                except FileExistsError:
                    continue
                break
        except OSError as error:
            raise BadInput(
                f"Cannot write to the workspace {workspace}: {error.strerror}. Name another with --workspace."
            ) from error
        return cls(path)


def list_runs(workspace: Path) -> list[RunDir]:
    """Oldest first."""
    journals = (workspace.expanduser().resolve() / "checkpoints").glob(f"*/{JOURNAL}")
    return sorted((RunDir(journal.parent) for journal in journals), key=_start_order)


def _start_order(run: RunDir) -> tuple[str, int]:
    # Ids tell the second; meta.json is written once, at the start, and settles the order within it.
    meta = run / "meta.json"
    return run.id[:14], meta.stat().st_mtime_ns if meta.exists() else 0


def find_run(reference: str | os.PathLike[str] | None, workspace: Path) -> RunDir:
    """The run named by a folder, an id or a unique part of one; with no reference, the newest."""
    if reference is not None and (Path(reference) / JOURNAL).is_file():
        return RunDir(Path(reference).resolve())
    runs = list_runs(workspace)
    if not runs:
        named = f"{reference} is no run folder, and there" if reference else "There"
        raise BadInput(f"{named} are no runs in {workspace}. Start one with `ari run GOAL`, or name a --workspace.")
    if reference is None:
        return runs[-1]
    matches = [run for run in runs if run.id == str(reference)] or [run for run in runs if str(reference) in run.id]
    if len(matches) == 1:
        return matches[0]
    listing = "\n".join(f"  {run.id}" for run in (matches or runs)[-10:])
    raise BadInput(
        f"{'Several runs match' if matches else 'No run matches'} {str(reference)!r}. Name one of:\n{listing}"
    )
