"""Where the paper's code can be had, from the curated bundle and the record of its publication."""

from collections.abc import Callable
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from ari.errors import ToolError
from ari.records import Record
from ari.rundir.paths import RunDir

MANIFEST, RECORD = "ear_published/manifest.lock", "publish_record.json"


class Availability(Record):
    digest: str
    ref: str = ""  # Empty until the bundle is published.

    @property
    def doi(self) -> str:
        return self.ref.removeprefix("doi:") if self.ref.startswith("doi:10.") else ""

    def sentence(self, code: Callable[[str], str]) -> str:
        """What leads up to the digest. Outside `code` it holds nothing that any format must escape."""
        where = f"published as {code(self.ref)}" if self.ref else "that is kept with the run and is not yet published"
        return (
            f"The code and the evidence behind this paper are in a bundle {where}. "
            f"The command {code('ari clone')} checks a copy against the bundle’s digest:"
        )


class _Bundle(BaseModel):
    bundle_sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    ref: str | None = None
    dry_run: bool = False


def read_availability(run: RunDir) -> Availability | None:
    manifest, record = _read(run, MANIFEST), _read(run, RECORD)
    if manifest is None:
        return None
    # A record of another bundle, or of a rehearsal, says nothing about this one.
    published = record and record.bundle_sha256 == manifest.bundle_sha256 and not record.dry_run
    ref = record.ref or "" if record and published else ""
    # A reader has no use for a path on this machine, and is not to learn it.
    return Availability(digest=manifest.bundle_sha256, ref=ref.rpartition("/")[2] if ref.startswith("file:") else ref)


def _read(run: RunDir, name: str) -> _Bundle | None:
    try:
        return _Bundle.model_validate_json((run / name).read_bytes()) if (run / name).exists() else None
    except ValidationError as error:
        raise ToolError(f"{run / name} holds no bundle digest. Delete it and run `ari paper`.") from error
