"""What of a run may be shown: regular files, reached by no link, that are neither dot files nor hidden by the goal."""

import json
import os
from pathlib import Path, PurePosixPath
from typing import Any

from ari.api import Run
from ari.errors import BadInput
from ari.measure.files import is_dotted, read_regular
from ari.records import sha256

MAX_FILE = 50_000_000


def is_direct(path: Path, root: Path) -> bool:
    """Whether `path` lies in `root` with no link and no `..` on the way."""
    return "\0" not in str(path) and path.is_relative_to(root) and os.path.realpath(path) == str(path)


def is_output(path: str) -> bool:
    # The blob store holds the goal's hidden files. Some file systems ignore case.
    return not is_dotted(path) and [part.lower() for part in PurePosixPath(path).parts[:1]] != ["blobs"]


def output(run: Run, path: str) -> bytes | None:
    """A file in the run's folder, if it is there and may be shown."""
    return _read(run, run.dir.path, path) if is_output(path) else None


def report(run: Run, path: str) -> Any:
    """A JSON file that a stage wrote, or None if it has not."""
    data = output(run, path)
    try:
        return None if data is None else json.loads(data)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not valid JSON. Delete it and run `ari paper` to write it again.") from error


def _read(run: Run, folder: Path, path: str) -> bytes | None:
    if is_dotted(path) or not is_direct(folder / path, run.dir.workspace):
        return None
    data = read_regular(folder, path, MAX_FILE)
    hidden = {file.sha256 for file in run.state.inputs.values() if file.access == "hidden"}
    return None if data and sha256(data) in hidden else data


def node_file(run: Run, reference: str, path: str) -> bytes | None:
    """What was measured, else what the node left in its folder."""
    node = run.node(reference)
    blob = run.state.sources(node.changes).get(path) if node.finished and not is_dotted(path) else None
    if blob is None:
        return _read(run, run.dir.node(node.id), path)
    return run.blobs.get(blob) if run.blobs.path(blob).stat().st_size <= MAX_FILE else None
