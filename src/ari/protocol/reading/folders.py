"""Turns entries into the flat list of provided files, leaving out what no node should get."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ari.errors import BadInput
from ari.protocol.code_files import is_code
from ari.protocol.goal import Access, ProvidedFile
from ari.protocol.reading.entries import Mark
from ari.records import hash_file

SHARE_ABOVE_BYTES = 100_000_000
MAX_FILES = 5_000  # A shared folder counts as one.
MAX_SCANNED = 1_000_000
MAX_DEPTH = 40

_KEY_FILE = re.compile(
    r"\.env(\..*|rc)?|.*\.env|\.(netrc|pypirc|npmrc|git-credentials|ssh|aws|gnupg|kube|docker)"
    r"|id_(rsa|dsa|ecdsa|ed25519)|credentials(\.json|\.toml)?|token|stored_tokens|.*\.(pem|p12|pfx)"
)
# History and compiled code can hold a hidden file's content.
_LEFT_OUT = {".git", ".hg", ".svn", "__pycache__", ".ipynb_checkpoints", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
_MARKS_OF_GENERATED = ("pyvenv.cfg", "conda-meta", "CMakeCache.txt", "CACHEDIR.TAG")
_LITTER = {".DS_Store", "Thumbs.db"}


def is_key_file(name: str) -> bool:
    return _KEY_FILE.fullmatch(name) is not None


def is_left_out(folder: Path) -> bool:
    """Whether a folder holds history, caches, an environment, a build or ARI's runs."""
    holds_runs = folder.name in ("checkpoints", "experiments") and any(folder.parent.glob("checkpoints/*/events.jsonl"))
    return folder.name in _LEFT_OUT or holds_runs or any((folder / name).exists() for name in _MARKS_OF_GENERATED)


@dataclass(slots=True)
class _Item:
    name: str
    source: str  # With links resolved, so that a second name for a hidden file hides it too.
    mark: Mark | None
    size: int = 0
    children: list[_Item] | None = None
    whole: bool = True  # Nothing in it was left out.

    @property
    def has_code(self) -> bool:
        return is_code(self.name) if self.children is None else any(child.has_code for child in self.children)

    @property
    def uniform(self) -> bool:
        """All that lies in it has its mark, and nothing in it must stay out of reach."""
        return self.whole and all(child.mark == self.mark and child.uniform for child in self.children or ())


def expand(
    entries: dict[Path, Mark | None], goal_file: Path, notes: list[str], skipped: Callable[[str], bool]
) -> tuple[ProvidedFile, ...]:
    """`skipped` says of an absolute path within a folder that it does not come along."""
    scanner = _Scanner(entries, goal_file, notes, skipped)
    items: dict[Path, _Item] = {}
    for path in sorted(entries, key=lambda path: len(path.parts)):
        if is_key_file(path.name) or is_key_file(path.resolve().name):
            raise BadInput(f"{path.name} is a file for keys, and no node gets those. Take it out of Provided Files.")
        if path in goal_file.parent.parents:
            raise BadInput(f"{path} holds the goal's own folder. List the parts of it that are needed.")
        if str(path.resolve()) in scanner.found and any(map(entries.__contains__, path.parents)):
            continue  # It came with its folder.
        if (item := scanner.scan(path)) is None:
            raise BadInput(f"{path} is neither a file nor a folder with files to provide. Take it out of the list.")
        items[path] = item
    _hide_copies(scanner.files, {str(path.resolve()) for path, mark in entries.items() if mark == "editable"}, notes)
    files: dict[str, ProvidedFile] = {}
    crowded = len(scanner.files) > MAX_FILES
    for path, item in items.items():
        for file in _flatten(item, place_of(path, entries, goal_file.parent), notes, crowded):
            if files.setdefault(file.path, file).source != file.source:
                raise BadInput(f"{files[file.path].source} and {file.source} would both be {file.path}. Rename one.")
            if len(files) > MAX_FILES:
                raise BadInput(
                    f"{path} brings the provided files above {MAX_FILES:,}. "
                    "Mark data folders (read-only), and keep hidden files and keys out of them."
                )
    if clash := next((str(up) for name in files for up in PurePosixPath(name).parents if str(up) in files), None):
        raise BadInput(f"two provided entries would both be {clash}. Rename one.")
    return tuple(files[name] for name in sorted(files))


def _hide_copies(files: list[_Item], to_change: set[str], notes: list[str]) -> None:
    """A file with a hidden file's content is hidden too."""
    sizes = {file.size for file in files if file.mark == "hidden"} - {0}
    suspects = [file for file in files if file.mark != "hidden" and file.size in sizes]
    sizes = {file.size for file in suspects}
    secrets = {hash_file(Path(file.source)): file for file in files if file.mark == "hidden" and file.size in sizes}
    for file in suspects:
        if secret := secrets.get(hash_file(Path(file.source))):
            if file.source in to_change and is_code(file.name):
                raise BadInput(
                    f"{file.name} has the content of the hidden {secret.name}, so that is no secret. "
                    f"Mark {secret.name} (protected)."
                )
            notes.append(f"{file.name} has the content of the hidden {secret.name}, so it is hidden too.")
            file.mark = "hidden"


def place_of(path: Path, entries: dict[Path, Mark | None], folder: Path) -> PurePosixPath:
    """Where it lies in a node's folder. What comes from elsewhere lands under the name of its outermost entry."""
    if path.is_relative_to(folder):
        return PurePosixPath(path.relative_to(folder))
    outermost = next(entry for entry in (*reversed(path.parents), path) if entry in entries)
    return PurePosixPath(path.relative_to(outermost.parent))


class _Scanner:
    def __init__(
        self, entries: dict[Path, Mark | None], goal_file: Path, notes: list[str], skipped: Callable[[str], bool]
    ) -> None:
        self._entries, self._goal_file, self._notes = entries, str(goal_file), notes
        self._marks = {str(path.resolve()): mark for path, mark in entries.items() if mark}
        self._named = {str(path.resolve()) for path in entries}
        self._skipped, self._scanned = skipped, 0
        self.files: list[_Item] = []
        self.found: set[str] = set()

    def scan(self, path: Path) -> _Item | None:
        source = path.resolve()
        mark = self._mark_of(source) or next(filter(None, map(self._entries.get, path.parents)), None)
        return self._item(path.name, str(source), mark, ())

    def _mark_of(self, source: Path) -> Mark | None:
        return next((self._marks[str(up)] for up in (source, *source.parents) if str(up) in self._marks), None)

    def _item(self, name: str, source: str, mark: Mark | None, above: tuple[str, ...]) -> _Item | None:
        self._scanned += 1
        if self._scanned > MAX_SCANNED or len(above) > MAX_DEPTH:
            raise BadInput(f"{above[0]} holds over {MAX_SCANNED:,} files or {MAX_DEPTH} levels. Provide a part of it.")
        if not name.isprintable():
            raise BadInput(f"the name of {source!a} is not plain UTF-8 text. Rename it.")
        if os.path.isfile(source):  # noqa: PTH113  (A data set has many files, and Path is slow.)
            if not os.access(source, os.R_OK):
                raise BadInput(f"{source} cannot be read. Change its permissions.")
            self.files.append(_Item(name, source, mark, os.path.getsize(source)))  # noqa: PTH202
            return self.files[-1]
        if source in above or not Path(source).is_dir():
            return None  # A loop of links, a broken link, a pipe or a device.
        return self._folder(_Item(name, source, mark), (*above, source))

    def _folder(self, folder: _Item, above: tuple[str, ...]) -> _Item | None:
        folder.children = []
        with os.scandir(folder.source) as listing:
            entries = sorted((entry for entry in listing if entry.name not in _LITTER), key=lambda entry: entry.name)
        for entry in entries:
            source = os.path.realpath(entry) if entry.is_symlink() else entry.path
            mark = self._marks.get(source) or (self._mark_of(Path(source)) if entry.is_symlink() else None)
            child = (
                None if self._left_out(entry, source) else self._item(entry.name, source, mark or folder.mark, above)
            )
            folder.whole &= child is not None
            if child:
                self.found.update(self._named & {source})
                folder.children.append(child)
                folder.size += child.size
        return folder if entries or len(above) > 1 else None

    def _left_out(self, entry: os.DirEntry[str], source: str) -> bool:
        if is_key_file(entry.name) or is_key_file(source.rpartition("/")[2]):
            self._notes.append(f"{entry.path} may hold keys, and is left out.")
            return True
        if entry.name in _LEFT_OUT or source == self._goal_file or self._skipped(entry.path):
            return True
        return entry.is_dir() and is_left_out(Path(source))


def _flatten(item: _Item, place: PurePosixPath, notes: list[str], crowded: bool) -> Iterator[ProvidedFile]:
    large = _is_large(item)
    # Where there are too many files to copy, a protected folder of data is linked.
    is_data = crowded and item.mark in ("protected", "hidden") and item.children is not None and not item.has_code
    shared = large or item.mark == "read-only" or (is_data and item.uniform and bool(place.parts))
    if item.children is not None and not (shared and item.uniform and item.children and place.parts):
        for child in item.children:
            yield from _flatten(child, place / child.name, notes, crowded)
        return
    if large and item.mark in (None, "editable"):
        notes.append(f"{place} is over {SHARE_ABOVE_BYTES // 10**6} MB, so it is shared and read-only.")
    access: Access = "protected" if shared or item.mark == "protected" else "editable"
    yield ProvidedFile(
        path=str(place), source=item.source, access="hidden" if item.mark == "hidden" else access, shared=shared
    )


def _is_large(item: _Item) -> bool:
    if item.children is None:
        return item.size > SHARE_ABOVE_BYTES
    # A folder that is large only for a few large things in it is taken apart, so that its code stays editable.
    return sum(child.size for child in item.children if child.size <= SHARE_ABOVE_BYTES) > SHARE_ABOVE_BYTES
