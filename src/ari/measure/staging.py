"""What each step of a measurement finds in its folder."""

import contextlib
import os
import re
import shutil
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

from ari.measure.files import read_regular, remove_tree, walk, write_regular
from ari.measure.metrics import RESULTS_FILE
from ari.measure.sources import MAX_SOURCE_BYTES, is_code, is_locked
from ari.protocol.measurement import Changes
from ari.protocol.plan import Plan
from ari.rundir.blobs import Blobs
from ari.rundir.state import RunState

LARGE_KEPT_BYTES = 2**20

# Python looks for these on its own, or its standard library tries them in case they exist.
_SOUGHT_MODULES = ("sitecustomize", "usercustomize", "org", "conftest")
# Files that Python, make and test runners pick up without being told to.
_SETTINGS_AND_MODULES = (
    r"\.(?:py|pyc|pyd|pth)$|(?:^|/)(?:\.|(?:GNUm|[mM])akefile$|(?:pytest|tox)\.ini$|setup\.cfg$|pyproject\.toml$)"
)


@dataclass(frozen=True)
class Contents:
    copies: Mapping[str, str]  # Path to blob.
    links: Mapping[str, str]  # Path to the shared input that it points to.
    locked: Collection[str] = ()  # The copies that a sandbox should make read-only.

    def readable(self, folder: Path) -> tuple[Path, ...]:
        return (*map(Path, self.links.values()), *(folder / path for path in self.locked))


@dataclass(frozen=True)
class Staging:
    run: Contents | None  # None without `Run:`.
    score: Contents
    withheld_from_scoring: str  # A regular expression: the outputs of `Run:` that the scoring step never gets.
    isolated: bool
    left_out: tuple[str, ...]  # The candidate's files that would have shadowed one of the evaluator's imports.


def candidate_contents(state: RunState, changes: Changes, kept: Mapping[str, str]) -> Contents:
    """What a node works on, and what `Run:` starts from."""
    links = {path: file.source for path, file in state.inputs.items() if file.shared and file.access != "hidden"}
    sources = state.sources(changes)
    outputs = {path: blob for path, blob in kept.items() if path not in sources and not is_locked(state, path)}
    return Contents(sources | outputs, links)


def stage(state: RunState, plan: Plan, changes: Changes, kept: Mapping[str, str], command: str) -> Staging:
    """Lay out a measurement whose scoring step is `command`."""
    candidate = candidate_contents(state, changes, kept)
    copied = {path: file for path, file in state.inputs.items() if not file.shared}
    trusted = {path: file.sha256 for path, file in copied.items() if file.access != "editable"} | plan.evaluator_files
    links = {path: file.source for path, file in state.inputs.items() if file.shared}
    shadowing = _shadowing(state.environment.modules if state.environment else (), tuple(trusted))

    own = {path: blob for path, blob in candidate.copies.items() if path not in trusted and path != RESULTS_FILE}
    left_out = tuple(path for path in own if path not in copied and re.search(shadowing, path))
    own = {path: blob for path, blob in own.items() if path not in left_out}
    if plan.run is None:
        return Staging(None, Contents(own | trusted, links, tuple(trusted)), "", False, left_out)

    arguments = {path: own[path] for path in named_in(command, own)}
    untouched_data = {
        path: blob for path, blob in own.items() if path in copied and path not in changes and not is_code(path)
    }
    # Provided data is the evaluator's input, unless the baseline's own `Run:` writes it.
    baseline = state.tree.baseline.measurement if state.tree.baseline else None
    inputs = [path for path in copied if baseline and path not in baseline.rewritten]
    fixed = "|".join(map(re.escape, (RESULTS_FILE, *trusted, *links, *inputs)))
    return Staging(
        run=candidate,
        score=Contents(untouched_data | arguments | trusted, links, tuple(trusted)),
        withheld_from_scoring=rf"^(?:{fixed})(?:/|$)|{_SETTINGS_AND_MODULES}|{shadowing}",
        isolated=not any(map(is_code, arguments)),
        left_out=(),
    )


def named_in(command: str, paths: Iterable[str]) -> list[str]:
    edge = r"""\s=<>|;&"'"""
    return [
        path
        for path in paths
        if path in command and re.search(rf"(?<![^{edge}])(\./)?{re.escape(path)}(?![^{edge}])", command)
    ]


@cache
def _shadowing(modules: tuple[str, ...], trusted: tuple[str, ...]) -> str:
    """Matches a file that Python would import in place of an installed module or of a part of the evaluator."""
    scripts = [PurePosixPath(path) for path in trusted if path.endswith(".py")]
    names = {*modules, *_SOUGHT_MODULES, *(script.stem for script in scripts)}
    places = {"", *(f"{script.parent}/" for script in scripts if script.parent.name)}
    place, name = ("|".join(map(re.escape, sorted(group))) for group in (places, names))
    return rf"(?:^|/)__pycache__/|^(?:{place})(?:{name})(?:/__init__)?(?:\.[^./]+)?\.(?:py|pyc|pyd|so)$"


def fill(folder: Path, contents: Contents, state: RunState, blobs: Blobs) -> None:
    """Make `folder` anew, holding `contents` and nothing else."""
    remove_tree(folder)
    folder.mkdir(parents=True)
    for path, blob in contents.copies.items():
        target = folder / path
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(blobs.path(blob), target)
        except (FileExistsError, NotADirectoryError, IsADirectoryError):
            continue  # A kept output that `Run:` made in the place of a source's folder, or the reverse.
        with target.open("rb") as file:
            runnable = file.read(2) in (b"#!", b"\x7fE")
        if runnable or (path in state.inputs and state.inputs[path].executable):
            target.chmod(0o755)
    for path, source in contents.links.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).symlink_to(source)


def settle(folder: Path, changes: Changes, kept: Mapping[str, str], state: RunState, blobs: Blobs) -> None:
    """Leave a finished node's folder holding what was measured, whatever its commands did to the protected files."""
    for path, blob in state.sources(changes).items():
        if is_locked(state, path) and read_regular(folder, path, MAX_SOURCE_BYTES) != (original := blobs.get(blob)):
            with contextlib.suppress(OSError):  # Then it is not even a file there, and `ari verify` says so.
                write_regular(folder, path, original, executable=original.startswith(b"#!"))
    # A large checkpoint is stored once, not once in each descendant.
    for path, size in walk(folder):
        if path in kept and size > LARGE_KEPT_BYTES and os.access((folder / path).parent, os.W_OK):
            (folder / path).unlink()
            (folder / path).symlink_to(os.path.relpath(blobs.path(kept[path]), (folder / path).parent))
