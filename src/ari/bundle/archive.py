"""Packing a bundle so that the bytes never vary, and unpacking one that anybody could have made."""

import gzip
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from ari.bundle.manifest import MANIFEST, MAX_FILES, Manifest, check_bundle, is_inside
from ari.errors import BadInput

TARBALL = "bundle.tar.gz"
MIB = 2**20
MAX_DEPTH = 64

_UNREADABLE = (
    *(tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError),
    *(NotImplementedError, RuntimeError, ValueError),  # A zip's method, password or names.
)


def file_mode(file: Path) -> int:
    """The digest covers no permissions, so they follow from the content."""
    with file.open("rb") as stream:
        return 0o755 if stream.read(2) == b"#!" else 0o644


def pack(folder: Path, manifest: Manifest, tarball: Path) -> None:
    partial = tarball.with_name(f".{tarball.name}.partial")
    with (
        partial.open("wb") as raw,
        gzip.GzipFile(filename="", mode="wb", fileobj=raw, compresslevel=6, mtime=0) as zipped,
        tarfile.open(fileobj=zipped, mode="w", format=tarfile.PAX_FORMAT) as archive,
    ):
        for path in sorted([*manifest.paths, MANIFEST]):
            member = tarfile.TarInfo(path)
            member.size, member.mode = (folder / path).stat().st_size, file_mode(folder / path)
            with (folder / path).open("rb") as stream:
                archive.addfile(member, stream)
    partial.replace(tarball)


def unpack(source: Path, into: Path, max_mb: float, expected: str | None = None) -> tuple[Path, Manifest]:
    """Copy a folder, tar or zip into the empty folder `into` and check it. Returns the bundle's root there."""
    try:
        written = _write_all(_members(source), into, max_mb)
    except _UNREADABLE as error:
        raise BadInput(f"The archive is damaged, or is no tar or zip file ({error}). Get it again.") from error
    except OSError as error:
        raise BadInput(f"Cannot unpack the bundle: {error.strerror or error}. Get it again, or make room.") from error
    tops = {path.partition("/")[0] for path in written}
    wrapper = f"{tops.pop()}/" if len(tops) == 1 and MANIFEST not in written else ""
    manifest = check_bundle(into / wrapper, expected)
    if extra := written - {wrapper + path for path in (*manifest.paths, MANIFEST)}:
        raise BadInput(f"The bundle holds {min(extra)}, which its manifest does not list. It was altered.")
    return into / wrapper, manifest


def _write_all(members: Iterator[tuple[str, IO[bytes] | None]], into: Path, max_mb: float) -> set[str]:
    written: set[str] = set()
    room = max_mb * MIB
    for count, (name, stream) in enumerate(members):
        if count > 2 * MAX_FILES:  # Folders count too.
            raise BadInput(f"The bundle has more than {MAX_FILES} files, which is the limit.")
        if stream is None:
            continue
        path = name.removeprefix("./")
        if not is_inside(path) or path.count("/") > MAX_DEPTH:
            raise BadInput(f"The bundle holds {name!r}, which is no plain path inside it. Do not trust it.")
        (into / path).parent.mkdir(parents=True, exist_ok=True)
        with stream, (into / path).open("xb") as file:
            while chunk := stream.read(MIB):
                if (room := room - len(chunk)) < 0:
                    raise too_large(max_mb)
                file.write(chunk)
        (into / path).chmod(file_mode(into / path))
        written.add(path)
    return written


def too_large(max_mb: float) -> BadInput:
    return BadInput(f"The bundle is larger than {max_mb:g} MiB. If you expect that, raise ARI_MAX_BUNDLE_MB.")


def _members(source: Path) -> Iterator[tuple[str, IO[bytes] | None]]:
    """Each member's name, with its content unless it is a folder."""
    if source.is_dir():
        for file in source.rglob("*"):
            name = file.relative_to(source).as_posix()
            if name.partition("/")[0] != ".git":
                _refuse_special(name, plain=not file.is_symlink() and (file.is_dir() or file.is_file()))
                yield name, None if file.is_dir() else file.open("rb")
    elif not tarfile.is_tarfile(source):
        with zipfile.ZipFile(source) as zipped:
            for item in zipped.infolist():
                _refuse_special(item.filename, plain=not stat.S_ISLNK(item.external_attr >> 16))
                yield item.filename, None if item.filename.endswith("/") else zipped.open(item)
    else:
        with tarfile.open(source) as archive:
            for member in archive:
                _refuse_special(member.name, plain=member.isfile() or member.isdir())
                yield member.name, archive.extractfile(member)
            # Only the end of a compressed stream holds its checksum.
            if archive.fileobj and len(archive.fileobj.read(MIB)) == MIB:
                raise tarfile.ReadError("data follows its last file")


def _refuse_special(name: str, *, plain: bool) -> None:
    if not plain:
        raise BadInput(f"The bundle holds {name!r}, a link or special file. Bundles hold plain files only.")
