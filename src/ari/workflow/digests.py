"""Digests of the files that a stage works on."""

import os
from collections.abc import Iterable
from pathlib import Path
from stat import S_ISDIR, S_ISREG

from ari.measure.files import walk
from ari.records import fingerprint, hash_file

MAX_HASHED = 64 * 1024 * 1024  # A larger file is known by its size and time of change.


def digest_of(path: Path) -> str:
    """The SHA-256 of a file, or a digest of all that a folder holds. Links in a folder are not followed."""
    status = path.stat()
    if S_ISDIR(status.st_mode):
        return fingerprint({name: digest_of(path / name) for name, _ in walk(path) if "__pycache__" not in name})
    if status.st_size > MAX_HASHED or not S_ISREG(status.st_mode) or not os.access(path, os.R_OK):
        return fingerprint([status.st_size, status.st_mtime_ns])
    return hash_file(path)


def digests_in(folder: Path, patterns: Iterable[str]) -> dict[str, str]:
    paths = (path for pattern in patterns for path in sorted(folder.glob(pattern)) if path.exists())
    return {str(path.relative_to(folder)): digest_of(path) for path in paths}
