"""The bundles on a registry's disk: `artifacts/<id>/{bundle.tar.gz, manifest.lock, meta.json}`."""

import re
import shutil
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from ari.bundle.archive import TARBALL, unpack
from ari.bundle.manifest import MANIFEST
from ari.records import Record, hash_file, pretty_json
from ari.rundir.paths import write_atomically

META = "meta.json"


class Artifact(Record):
    id: str
    owner: str
    visibility: str
    sha256: str  # Of the tarball.
    bundle_sha256: str
    created_at: datetime


class Store:
    def __init__(self, data: Path, max_mb: float) -> None:
        self.max_mb = max_mb
        self._folder = data / "artifacts"
        self._folder.mkdir(exist_ok=True)

    def file(self, artifact: Artifact, name: str) -> Path:
        return self._folder / artifact.id / name

    def find(self, artifact_id: str) -> Artifact | None:
        meta = self._folder / artifact_id / META
        known = re.fullmatch(r"[0-9a-f]{16}", artifact_id) and meta.exists()
        return Artifact.model_validate_json(meta.read_bytes()) if known else None

    def add(self, upload: IO[bytes], owner: str, visibility: str) -> tuple[Artifact, bool]:
        """The stored artifact, and whether it was there before. Raises BadInput unless it is a sound bundle."""
        with TemporaryDirectory(dir=self._folder, prefix=".upload-") as scratch:
            draft = Path(scratch, "draft")
            draft.mkdir()
            with (draft / TARBALL).open("wb") as file:
                shutil.copyfileobj(upload, file)
            root, manifest = unpack(draft / TARBALL, Path(scratch, "unpacked"), self.max_mb)
            (root / MANIFEST).rename(draft / MANIFEST)
            digest = hash_file(draft / TARBALL)
            artifact = Artifact(
                id=digest[:16],
                owner=owner,
                visibility=visibility,
                sha256=digest,
                bundle_sha256=manifest.bundle_sha256,
                created_at=datetime.now(UTC),
            )
            (draft / META).write_bytes(pretty_json(artifact))
            try:
                draft.rename(self._folder / artifact.id)  # Of two equal uploads at once, exactly one succeeds.
            except OSError:
                if earlier := self.find(artifact.id):
                    return earlier, True
                raise
        return artifact, False

    def set_visibility(self, artifact: Artifact, visibility: str) -> None:
        changed = artifact.model_copy(update={"visibility": visibility})
        write_atomically(self.file(artifact, META), pretty_json(changed))

    def delete(self, artifact: Artifact) -> None:
        with TemporaryDirectory(dir=self._folder, prefix=".deleted-") as scratch:
            (self._folder / artifact.id).rename(Path(scratch, artifact.id))
