"""`manifest.lock` lists a bundle's files; their digest, which the paper prints, is what a reader trusts."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field, ValidationError, field_validator

from ari.errors import BadInput
from ari.records import Record, fingerprint, hash_file

MANIFEST = "manifest.lock"
OBSERVATIONS = "observations.csv"
MAX_FILES = 50_000
MAX_MANIFEST_BYTES = 32 * 2**20


def is_inside(path: str) -> bool:
    """Whether a POSIX path names something below the folder that it is joined to, on any system."""
    return not {"", ".", ".."} & set(path.split("/")) and not {"\\", "\0"} & set(path)


class Entry(Record):
    model_config = ConfigDict(extra="ignore")

    path: str
    sha256: str
    size: int

    @field_validator("path")
    @classmethod
    def _stays_inside(cls, path: str) -> str:
        if not is_inside(path):
            raise ValueError(f"{path!r} leads outside the bundle")
        return path

    @classmethod
    def of(cls, folder: Path, path: str) -> Entry:
        return cls(path=path, sha256=hash_file(folder / path), size=(folder / path).stat().st_size)


class Manifest(Record):
    model_config = ConfigDict(extra="ignore")

    version: Literal[1] = 1
    checkpoint_id: str = ""
    created_at: str = ""
    publish: dict[str, Any] = {}
    files: tuple[Entry, ...] = Field(max_length=MAX_FILES)
    excluded_count: int = 0
    bundle_sha256: str

    @property
    def paths(self) -> list[str]:
        return sorted(entry.path for entry in self.files)


def bundle_digest(files: Iterable[Entry]) -> str:
    return fingerprint({"files": sorted(files, key=lambda entry: entry.path), "version": 1})


def read_manifest(folder: Path) -> Manifest:
    file = folder / MANIFEST
    if not file.is_file() or file.stat().st_size > MAX_MANIFEST_BYTES:
        raise BadInput(f"This is not a bundle: it has no usable {MANIFEST}. Check what you named.")
    try:
        return Manifest.model_validate_json(file.read_bytes())
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        raise BadInput(f"{MANIFEST} is damaged ({place}: {problem['msg']}). Get the bundle again.") from error


def check_bundle(folder: Path, expected: str | None = None) -> Manifest:
    """The manifest, once every listed file and the digest are found to match. Raises BadInput if not.

    It vouches only for the files in `manifest.paths`: whoever works in a clone may have added others.
    """
    manifest = read_manifest(folder)
    digest = bundle_digest(manifest.files)
    if digest != manifest.bundle_sha256:
        raise BadInput(f"{MANIFEST} was altered: its list of files does not give its digest. Get the bundle again.")
    if expected is not None and digest != expected:
        raise BadInput(f"The bundle's digest is {digest}, not {expected}. It is not the bundle that you asked for.")
    root = folder.resolve()
    for entry in manifest.files:
        file = root / entry.path
        if not file.is_file() or file.resolve() != file:
            raise BadInput(f"The bundle lacks {entry.path}, which its manifest lists. Get the bundle again.")
        if Entry.of(root, entry.path) != entry:
            raise BadInput(f"{entry.path} was altered: it does not match its hash in {MANIFEST}. Get the bundle again.")
    return manifest
