"""Looks inside archives and compressed files, so that what they pack is checked like any other file."""

import bz2
import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import suppress
from pathlib import Path, PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from ari.bundle.archive import MIB
from ari.errors import BadInput

MOST_LEVELS, MOST_UNPACKED_MIB = 4, 8192
_COMPRESSED: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
_DAMAGED = (
    OSError,
    EOFError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    tarfile.TarError,
    zipfile.BadZipFile,
)


def contents(file: Path, name: str) -> Iterator[tuple[str, IO[bytes]]]:
    """The file, then each one that it packs, named as if it were a folder. A damaged part is passed over."""
    left = float(MOST_UNPACKED_MIB)

    def within(stream: IO[bytes], name: str, level: int) -> Iterator[tuple[str, IO[bytes]]]:
        nonlocal left
        yield name, stream
        with suppress(*_DAMAGED):
            for inner, packed in _packed(stream, name):
                with SpooledTemporaryFile(16 * MIB) as copy:
                    while chunk := packed.read(MIB):
                        if level == MOST_LEVELS or (left := left - copy.write(chunk) / MIB) < 0:
                            raise BadInput(f"{name} packs too much to be checked for keys. Unpack it, or exclude it.")
                    copy.seek(0)
                    yield from within(copy, f"{name}/{inner}", level + 1)

    with file.open("rb") as stream:
        yield from within(stream, name, 0)


def _packed(stream: IO[bytes], name: str) -> Iterator[tuple[str, IO[bytes]]]:
    path = PurePosixPath(name)
    stream.seek(0)
    if path.suffix in (".tar", ".tgz"):
        with tarfile.open(fileobj=stream) as tar:
            yield from ((member.name, data) for member in tar if member.isfile() and (data := tar.extractfile(member)))
    elif path.suffix in _COMPRESSED:
        yield path.stem, _COMPRESSED[path.suffix](stream)
    elif zipfile.is_zipfile(stream):  # Under many names: .npz, .xlsx, .pt, .jar.
        with zipfile.ZipFile(stream) as archive:
            yield from ((member.filename, archive.open(member)) for member in archive.infolist())
