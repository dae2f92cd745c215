"""Access to folders that sandboxed code could write. No link in them is ever followed, and no pipe opened."""

import contextlib
import os
import stat
import subprocess
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from shutil import rmtree

from ari.executors.handover import regular_files
from ari.tools.tool import MAX_PATH


@contextlib.contextmanager
def _parent_of(folder: Path, path: str, *, create: bool = False) -> Iterator[tuple[int, str]]:
    """The directory that holds `path`, opened one component at a time, and the name within it."""
    *parents, name = parts = PurePosixPath(path).parts or (".",)
    if ".." in parts or parts[0].startswith("/"):
        raise PermissionError(0, "the path leaves the folder", path)
    directory = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for part in parents:
            if create:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(part, dir_fd=directory)
            outer, directory = directory, os.open(part, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=directory)
            os.close(outer)
        yield directory, name
    finally:
        os.close(directory)


def read_regular(folder: Path, path: str, limit: int, *, start: int | None = None) -> bytes | None:
    """The file's bytes; None unless it is a readable regular file of at most `limit` bytes.

    With `start`, up to `limit` bytes from there on, whatever its size.
    """
    try:
        with _parent_of(folder, path) as (directory, name):
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=directory)
    except OSError, ValueError:
        return None
    try:
        facts = os.fstat(descriptor)
        if not stat.S_ISREG(facts.st_mode) or (start is None and facts.st_size > limit):
            return None
        return os.pread(descriptor, min(limit, facts.st_size), start or 0)
    finally:
        os.close(descriptor)


def write_regular(folder: Path, path: str, data: bytes, *, executable: bool = False) -> None:
    """Replace the file, link or pipe at `path` with a new file. Raises OSError."""
    with _parent_of(folder, path, create=True) as (directory, name):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(name, dir_fd=directory)
        mode = 0o777 if executable else 0o666
        with os.fdopen(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=directory), "wb") as file:
            file.write(data)


def is_dotted(path: str) -> bool:
    """A dot file, `.env` for one, or anything in a dot folder. This also covers `..`."""
    return any(part.startswith(".") for part in PurePosixPath(path).parts)


def walk(folder: Path) -> Iterator[tuple[str, int]]:
    """The relative path and size of each regular file that can be reached and has a name that is text."""
    found = ((path, status.st_size) for path, status in regular_files(folder))
    return iter(sorted(file for file in found if file[0].isprintable() and len(file[0].encode()) <= MAX_PATH))


def remove_tree(path: Path) -> None:
    try:
        rmtree(path)
    except FileNotFoundError:
        pass
    except OSError, RecursionError:
        # Folders without permissions, or nested past Python's stack. Neither command follows a link within.
        subprocess.run(["chmod", "-R", "u+rwX", path], check=False, capture_output=True)
        subprocess.run(["rm", "-rf", path], check=False, capture_output=True)
