"""What every backend does."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from ari.bundle.manifest import Manifest


@dataclass(frozen=True)
class Shipment:
    tarball: Path
    sha256: str  # Of the tarball.
    folder: Path  # Its files, unpacked.
    manifest: Manifest


@dataclass(frozen=True)
class Placement:
    ref: str
    visibility: str = "staged"
    extra: dict[str, str] = field(default_factory=dict)  # What `promote` needs to find it again.


class Destination(Protocol):
    async def stage(self, shipment: Shipment) -> Placement:
        """Upload it where only its owner sees it. If it is there already, say where, and how visible."""
        ...

    async def promote(self, staged: Placement, target: str) -> Placement: ...
