"""A tarball on this machine, to hand on by any means."""

import shutil
from dataclasses import dataclass, replace

from ari.bundle.backends.protocol import Placement, Shipment
from ari.context import RunContext
from ari.errors import BadInput


@dataclass(frozen=True)
class LocalTarball:
    run: RunContext

    async def stage(self, shipment: Shipment) -> Placement:
        folder = self.run.settings.local_tarball_out
        if folder is None:
            return Placement(shipment.tarball.as_uri())
        # Named for its content, so that bundles which share the folder never replace each other.
        copy = folder.expanduser().resolve() / f"bundle-{shipment.manifest.bundle_sha256[:12]}.tar.gz"
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(shipment.tarball, copy)
        except OSError as error:
            raise BadInput(f"Cannot write {copy}: {error.strerror}. Name another folder with --out.") from error
        return Placement(copy.as_uri())

    async def promote(self, staged: Placement, target: str) -> Placement:
        return replace(staged, visibility=target)
