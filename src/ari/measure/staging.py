"""What each step of a measurement finds in its folder."""

import contextlib
import os
import re
import shutil
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path, PurePosixPath

from ari.measure.files import read_regular, remove_tree, walk, write_regular
from ari.measure.sources import MAX_SOURCE_BYTES, is_locked
from ari.protocol.code_files import is_code
from ari.protocol.measurement import Changes, Split
from ari.protocol.plan import Plan
from ari.protocol.report.reader import report_pattern
from ari.protocol.report.result_files import RESULTS_FILE
from ari.rundir.blobs import Blobs
from ari.rundir.state import RunState

MOST_MOUNTED = 200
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
    spare: Collection[str] = ()  # Files of the project that are not provided, for a test of the set-up's.

    def readable(self, folder: Path) -> tuple[Path, ...]:
        """A change to any further locked file is found afterwards."""
        return (*map(Path, self.links.values()), *(folder / path for path in islice(self.locked, MOST_MOUNTED)))


@dataclass(frozen=True)
class Staging:
    run: Contents | None  # None without `Run:`.
    score: Contents
    withheld_from_scoring: str  # A regular expression: the outputs of `Run:` that the scoring step never gets.
    isolated: bool  # As far as can be told before `Run:` has written anything.
    left_out: tuple[str, ...]  # The candidate's files that would have shadowed one of the evaluator's imports.
    hidden: tuple[str, ...]
    never_built: str  # A regular expression: what a candidate's `Build:` cannot put beside the evaluator.


def candidate_contents(state: RunState, changes: Changes, kept: Mapping[str, str]) -> Contents:
    """What a node works on, and what `Run:` starts from."""
    links = {path: file.source for path, file in state.inputs.items() if file.shared and file.access != "hidden"}
    sources = state.sources(changes)
    outputs = {path: blob for path, blob in kept.items() if path not in sources and not is_locked(state, path)}
    return Contents(sources | outputs, links)


def stage(
    state: RunState,
    plan: Plan,
    changes: Changes,
    kept: Mapping[str, str],
    split: Split,
    replaceable: Collection[str] | None = None,
    *,
    observing: bool = False,
) -> Staging:
    """`replaceable` are the provided files that the commands may write anew; by default those that the baseline's did.

    While `observing`, which is for the user's own code alone, any may be.
    """
    if replaceable is None:
        baseline = state.tree.baseline
        rewritten = baseline.measurement.rewritten if baseline and baseline.measurement else ()
        replaceable = [path for path in rewritten if not is_locked(state, path)]
    candidate = candidate_contents(state, changes, kept)
    given = {path: file for path, file in state.inputs.items() if split == "confirm" or not file.held_out}
    if plan.serves == "own_program":  # A program that a model wrote could give them away.
        given = {path: file for path, file in given.items() if file.access != "hidden"}
    hidden = tuple(path for path, file in given.items() if file.access == "hidden")
    links = {path: file.source for path, file in given.items() if file.shared}
    originals = {path: file.sha256 for path, file in given.items() if not file.shared} | plan.evaluator_files
    trusted = {path: blob for path, blob in originals.items() if path in plan.evaluator_files or is_locked(state, path)}
    locked = tuple(path for path in trusted if path not in replaceable and not observing)
    environment = state.environment
    shadowing = _shadowing(
        *((environment.modules, environment.own_imports) if environment else ((), ())), tuple(trusted)
    )
    reports = report_pattern(plan.results)

    own = {path: blob for path, blob in candidate.copies.items() if path not in trusted}
    own = {path: blob for path, blob in own.items() if path in originals or not re.search(reports, path)}
    if plan.run is None:
        left_out = tuple(path for path in own if path not in originals and re.search(shadowing, path))
        own = {path: blob for path, blob in own.items() if path not in left_out}
        return Staging(
            None, Contents(own | trusted, links, locked), "", False, left_out, hidden, f"{reports}|{shadowing}"
        )

    # Only an argument that the user made editable is the candidate's.
    arguments = {
        path: own[path]
        for path in named_in(plan.scoring(split), own)
        if not re.search(shadowing, path) or path in originals
    }
    inputs = {path: blob for path, blob in originals.items() if path not in replaceable}
    fixed = "|".join(map(re.escape, (RESULTS_FILE, *links, *(hidden if observing else inputs))))
    return Staging(
        run=candidate,
        score=Contents(
            inputs | {path: blob for path, blob in arguments.items() if path not in replaceable}, links, locked
        ),
        withheld_from_scoring=rf"^(?:{fixed})(?:/|$)|{_SETTINGS_AND_MODULES}|{shadowing}|{reports}",
        isolated=not any(map(is_code, arguments)),
        left_out=(),
        hidden=hidden,
        never_built=reports,
    )


def named_in(command: str, paths: Iterable[str]) -> list[str]:
    edge = r"""\s=<>|;&"'"""
    named = (path for path in paths if path in command)
    found = (path for path in named if re.search(rf"(?<![^{edge}])(\./)?{re.escape(path)}(?![^{edge}])", command))
    return sorted(found, key=command.index)


@cache
def _shadowing(modules: tuple[str, ...], own_imports: tuple[str, ...], trusted: tuple[str, ...]) -> str:
    """Matches a file that Python would import in place of an installed module or of a part of the evaluator."""
    scripts = [PurePosixPath(path) for path in trusted if path.endswith(".py")]
    names = {*modules, *_SOUGHT_MODULES, *(script.stem for script in scripts)}
    places = {"", *(f"{script.parent}/" for script in scripts if script.parent.name)}
    places |= {f"{folder}/" for folder in own_imports}
    place, name = ("|".join(map(re.escape, sorted(group))) for group in (places, names))
    return rf"(?:^|/)__pycache__/|^(?:{place})(?:{name})(?:/__init__)?(?:\.[^./]+)?\.(?:py|pyc|pyd|so)$"


def fill(folder: Path, contents: Contents, state: RunState, blobs: Blobs) -> None:
    """Make `folder` anew, holding `contents` and nothing else."""
    remove_tree(folder)
    folder.mkdir(parents=True)
    now = folder.stat().st_mtime - 1
    for path, blob in contents.copies.items():
        target = folder / path
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(blobs.path(blob), target)
        except FileExistsError, NotADirectoryError, IsADirectoryError:
            continue  # A kept output that `Run:` made in the place of a source's folder, or the reverse.
        with target.open("rb") as file:
            runnable = file.read(2) in (b"#!", b"\x7fE")
        if runnable or (path in state.inputs and state.inputs[path].executable):
            target.chmod(0o755)
        # To `make`, a program or an object file that came with the project must look older than its sources.
        os.utime(target, (now, now if is_code(path) else now - 10))
    for path in contents.spare:
        with contextlib.suppress(OSError):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(Path(state.goal.file).parent / path, folder / path)
    for path in state.goal.folders:
        with contextlib.suppress(OSError):  # The candidate has a file there.
            (folder / path).mkdir(parents=True, exist_ok=True)
    for path, source in {**contents.links, **state.goal.tools}.items():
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
