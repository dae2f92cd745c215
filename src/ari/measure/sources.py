"""Tells a candidate's sources from what its commands left behind."""

from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from ari.measure.files import is_dotted, read_regular, walk
from ari.protocol.code_files import is_code
from ari.protocol.measurement import Changes
from ari.protocol.report.result_files import RESULTS_FILE
from ari.records import sha256
from ari.rundir.blobs import Blobs
from ari.rundir.state import RunState

MAX_SOURCE_BYTES = 100 * 2**20
MAX_SCRIPTED_BYTES = 2**20
MAX_SCRIPTED_FILES = 200
HARNESS_FILES = (RESULTS_FILE, "node_report.json")

_GENERATED_FOLDERS = frozenset({"__pycache__", "site-packages", "node_modules", "CMakeFiles", "build", "target"})


def is_locked(state: RunState, path: str) -> bool:
    """Whether no change to this path can count in a measurement."""
    if state.plan and path in state.plan.evaluator_files:
        return True
    for place in (path, *map(str, PurePosixPath(path).parents)):
        if place in state.goal.tools:
            return True
        provided = state.inputs.get(place)
        if provided and (provided.access != "editable" or provided.shared):
            return True
    # A file in the place of a folder would crowd out what is locked inside it.
    return path not in state.inputs and any(
        other.startswith(path + "/") and is_locked(state, other) for other in state.inputs
    )


def snapshot(state: RunState, blobs: Blobs, folder: Path, inherited: Changes, written: Collection[str]) -> Changes:
    """How the sources in `folder` differ from the provided files.

    Sources are what the node inherited, what it wrote with its tools, and code that its commands made.
    """
    known = {*state.sources({}), *inherited, *written}
    changes: Changes = {}
    for path in sorted(known | _scripted_code(folder, known)):
        if is_locked(state, path) or (path in HARNESS_FILES and path not in state.inputs):
            continue
        data = read_regular(folder, path, MAX_SOURCE_BYTES)
        original = state.inputs[path].sha256 if path in state.inputs else None
        if data is None and original:
            changes[path] = None
        elif data is not None and sha256(data) != original:
            changes[path] = blobs.put(data)
    return changes


def _scripted_code(folder: Path, known: Collection[str]) -> set[str]:
    found = {
        path
        for path, size in walk(folder)
        if path not in known
        and is_code(path)
        and size <= MAX_SCRIPTED_BYTES
        and not is_dotted(path)
        and _GENERATED_FOLDERS.isdisjoint(PurePosixPath(path).parts)
    }
    # So many are an unpacked library, not something that the node wrote.
    return found if len(found) <= MAX_SCRIPTED_FILES else set()


def kept_files(
    blobs: Blobs, folder: Path, patterns: Collection[str], sources: Collection[str], gigabytes: float
) -> dict[str, str]:
    """Store the outputs in `folder` that match `Keep:`, as far as they fit. A sparse file counts in full."""
    if not patterns:
        return {}
    globs = [glob for pattern in patterns for glob in (pattern.rstrip("/"), pattern.rstrip("/") + "/*")]
    kept, room = {}, gigabytes * 2**30
    for path, size in walk(folder):
        wanted = path not in sources and path not in HARNESS_FILES and any(fnmatchcase(path, glob) for glob in globs)
        if wanted and size <= room and read_regular(folder, path, 0, start=0) is not None:
            kept[path] = blobs.put_file(folder / path)
            room -= size
    return kept
