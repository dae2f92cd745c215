"""Fetching a bundle by its reference. The destination is touched only once everything has been checked."""

import asyncio
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote

from ari.bundle.archive import TARBALL, unpack
from ari.bundle.backends import github, registry, zenodo
from ari.bundle.manifest import Manifest
from ari.bundle.publishing import read_publication
from ari.bundle.transfer import Service, TransferFailed
from ari.config.keys import Keys
from ari.config.settings import Settings
from ari.errors import BadInput, ToolError
from ari.tools.catalog import tool
from ari.tools.tool import Caller, relative_path


def default_destination(ref: str) -> Path:
    name = unquote(re.split(r"[?#]", ref)[0]).rstrip("/").replace(":", "/").rpartition("/")[2]
    return Path(re.sub(r"\.(tar\.gz|tgz|tar|zip)$", "", name).strip(".") or "bundle")


async def clone(
    ref: str, destination: Path, settings: Settings, keys: Keys, expected: str | None = None, token: str | None = None
) -> Manifest:
    digest = None if expected is None else _digest(expected)
    destination = destination.expanduser().resolve()
    try:
        if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
            raise BadInput(f"{destination} exists and is not an empty folder. Name another.")
        nearest = next(folder for folder in (destination, *destination.parents) if folder.exists())
        with TemporaryDirectory(dir=nearest, prefix=".ari-clone-") as scratch:
            source = await _fetch(ref, Path(scratch, TARBALL), settings, keys, token)
            if destination.is_relative_to(source):
                raise BadInput(f"{destination} lies inside the bundle. Name a folder outside it.")
            into = Path(scratch, "unpacked")
            root, manifest = await asyncio.to_thread(unpack, source, into, settings.max_bundle_mb, digest)
            destination.mkdir(parents=True, exist_ok=True)
            for entry in list(root.iterdir()):
                entry.rename(destination / entry.name)
    except OSError as error:
        raise BadInput(f"Cannot write {destination}: {error.strerror}. Name another folder.") from error
    return manifest


def _digest(given: str) -> str:
    digest = "".join(given.split()).lower().removeprefix("sha256:")  # A copy from a PDF may bring line breaks.
    if not re.fullmatch(r"[0-9a-f]{64}", digest):
        raise BadInput("--expect-sha256 takes the whole digest that the paper prints: 64 hexadecimal digits.")
    return digest


async def _fetch(ref: str, file: Path, settings: Settings, keys: Keys, token: str | None) -> Path:
    """Where the bundle now lies, still unchecked: `file`, unless it needed no download."""
    scheme, _, rest = ref.strip().partition(":")
    if scheme == "file":
        return _local(rest.removeprefix("//"))
    if scheme not in ("http", "https", "ari", "gh", "doi"):
        if ref and Path(ref).exists():
            return Path(ref).resolve()
        raise BadInput(f"{ref!r} is no file here, and starts with none of file://, https://, ari://, gh: and doi:.")
    if settings.offline:
        raise BadInput("Being offline, only a local file or folder can be cloned. Unset ARI_OFFLINE.")
    if scheme == "gh":
        return await github.download(rest, file, settings, keys, token)
    if scheme == "ari":
        await registry.download(rest.removeprefix("//"), file, settings, keys, token)
    elif scheme == "doi":
        await zenodo.download(rest, file, settings, keys, token)
    else:
        await Service("The server", settings, token).download(ref.strip(), file)
    return file


def _local(path: str) -> Path:
    for spelling in map(Path, (path, unquote(path))):
        if path and (spelling.is_file() or spelling.is_dir()):
            return spelling.resolve()
    raise BadInput(f"There is no file or folder {unquote(path)!r}. Check the reference.")


@tool("paper-re")
async def fetch_code_bundle(caller: Caller, ref: str = "", sha256: str = "", dest: str = "bundle") -> dict[str, Any]:
    """Clone a bundle into a new folder and check its digest; by default the one that this run published."""
    run = caller.run
    if not ref:
        if (publication := read_publication(run.dir)) is None:
            return {"populated": False, "skipped": "Nothing is published yet."}
        ref, sha256 = publication.ref, sha256 or publication.bundle_sha256
    destination = caller.folder / relative_path(caller, dest)
    if not destination.resolve().is_relative_to(caller.folder.resolve()):
        raise ToolError(f"{dest} is a link out of your folder. Name another.")
    try:
        manifest = await clone(ref, destination, run.settings, run.keys, sha256 or None)
    except (BadInput, TransferFailed) as error:
        raise ToolError(str(error)) from error
    return {"populated": True, "dest": dest, "bundle_sha256": manifest.bundle_sha256, "files": len(manifest.files)}
