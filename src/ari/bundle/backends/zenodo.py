"""Zenodo: a draft deposition while staged, a DOI once promoted."""

import html
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ari.bundle.archive import TARBALL
from ari.bundle.backends.protocol import Placement, Shipment
from ari.bundle.transfer import FileBody, Service, TransferFailed
from ari.config.keys import Keys
from ari.config.publishing import PublishingSettings
from ari.context import RunContext
from ari.errors import BadInput
from ari.records import hash_file
from ari.rundir.events import Deposited

TOKEN = "ZENODO_TOKEN"

Deposition = dict[str, Any]


async def download(reference: str, file: Path, settings: PublishingSettings, keys: Keys, token: str | None) -> None:
    named = re.fullmatch(r"(?:10\.\d+/zenodo\.|zenodo/(?P<draft>draft/)?)(?P<record>\d+)", reference, re.IGNORECASE)
    if not named:
        raise BadInput("Only Zenodo's DOIs can be cloned. They are written doi:10.5281/zenodo.N.")
    record = f"{settings.zenodo_url.rstrip('/')}/records/{named['record']}{'/draft' if named['draft'] else ''}"
    service = Service("Zenodo", settings, token or (keys.get(TOKEN) if named["draft"] else None), TOKEN)
    await service.download(f"{record}/files/{TARBALL}/content", file)


@dataclass(frozen=True)
class Zenodo:
    run: RunContext

    async def stage(self, shipment: Shipment) -> Placement:
        base, metadata = self.run.settings.zenodo_url.rstrip("/"), self._metadata(shipment)
        checksum = hash_file(shipment.tarball, "md5")
        with _expected_shape():
            deposition = await self._deposition(base, checksum)
            if not deposition.get("submitted"):
                if not _holds(deposition, checksum):
                    await self._upload(deposition, shipment.tarball, checksum)
                await self._service.json("PUT", _address(base, deposition["id"]), json={"metadata": metadata})
            return _placement(base, deposition)

    async def promote(self, staged: Placement, target: str) -> Placement:
        if target != "public":
            raise BadInput("Zenodo knows only drafts and public records. Promote it with --target public.")
        base = staged.extra["zenodo_url"]
        address = _address(base, staged.extra["deposition_id"])
        deposition = await self._service.json("GET", address)
        if not deposition.get("submitted"):
            try:
                deposition = await self._service.json("POST", f"{address}/actions/publish", repeatable=False)
            except TransferFailed:  # It may have succeeded although its answer was lost.
                if not (deposition := await self._service.json("GET", address)).get("submitted"):
                    raise
        with _expected_shape():
            return _placement(base, deposition | {"submitted": True})

    @property
    def _service(self) -> Service:
        if not (token := self.run.keys.get(TOKEN)):
            raise BadInput(f"Set {TOKEN} to a Zenodo token with the scopes deposit:write and deposit:actions.")
        return Service("Zenodo", self.run.settings, token, TOKEN)

    async def _deposition(self, base: str, checksum: str) -> Deposition:
        """This run's deposition, or a new one where that is gone, or is published with other content."""
        memo = f"zenodo/{base}"
        if known := self.run.state.deposits.get(memo):
            try:
                deposition = await self._service.json("GET", _address(base, known))
                if not deposition.get("submitted") or _holds(deposition, checksum):
                    return deposition
            except TransferFailed as failure:
                if failure.status not in (404, 410):
                    raise
        deposition = await self._service.json("POST", f"{base}/deposit/depositions", json={}, repeatable=False)
        self.run.journal.record(Deposited(place=memo, item=str(deposition["id"])))
        return deposition

    async def _upload(self, deposition: Deposition, tarball: Path, checksum: str) -> None:
        headers = {"Content-Length": str(tarball.stat().st_size), "Content-Type": "application/octet-stream"}
        address = f"{deposition['links']['bucket']}/{TARBALL}"
        stored = await self._service.json("PUT", address, content=FileBody(tarball), headers=headers)
        if stored.get("checksum") != f"md5:{checksum}":
            raise TransferFailed("The upload reached Zenodo damaged. Publish again.")

    def _metadata(self, shipment: Shipment) -> dict[str, Any]:
        title, licence = self.run.state.goal.title, shipment.manifest.publish["license"]
        if not licence:
            raise BadInput(
                "Zenodo would choose a licence for you. Name one, such as `license: MIT`, in ear/publish.yaml."
            )
        description = f"Code and evidence for: {title} Bundle digest (SHA-256): {shipment.manifest.bundle_sha256}"
        return {
            "title": title,
            "upload_type": "software",
            "description": html.escape(description),
            "creators": [{"name": name} for name in self.run.settings.zenodo_creators],
            "access_right": "open",
            "license": licence.lower(),
        }


def _address(base: str, deposition_id: object) -> str:
    return f"{base}/deposit/depositions/{deposition_id}"


def _holds(deposition: Deposition, checksum: str) -> bool:
    return any(str(file.get("checksum")).removeprefix("md5:") == checksum for file in deposition.get("files") or ())


def _placement(base: str, deposition: Deposition) -> Placement:
    doi = deposition.get("doi") or deposition["metadata"]["prereserve_doi"]["doi"]
    extra = {"zenodo_url": base, "deposition_id": str(deposition["id"])}
    if deposition.get("submitted"):
        return Placement(f"doi:{doi}", "public", extra | {"doi": doi})
    return Placement(f"doi:zenodo/draft/{deposition['id']}", "staged", extra | {"reserved_doi": doi})


@contextmanager
def _expected_shape() -> Iterator[None]:
    try:
        yield
    except KeyError as missing:
        raise TransferFailed(f"Zenodo's answer has no {missing}. Check ARI_ZENODO_URL.") from missing
