"""Publishing a curated bundle, promoting it, and the record of both."""

import asyncio
from collections.abc import Callable
from datetime import UTC, date, datetime

from pydantic import ValidationError

from ari.bundle.archive import TARBALL, pack
from ari.bundle.backends.github import GitHub
from ari.bundle.backends.local import LocalTarball
from ari.bundle.backends.protocol import Destination, Placement, Shipment
from ari.bundle.backends.registry import AriRegistry
from ari.bundle.backends.zenodo import Zenodo
from ari.bundle.curation import PUBLISHED
from ari.bundle.ear import EAR
from ari.bundle.manifest import check_bundle
from ari.bundle.policy import REACH, Backend, Visibility, read_policy
from ari.bundle.transfer import TransferFailed
from ari.context import RunContext
from ari.errors import BadInput
from ari.records import Record, hash_file
from ari.rundir.paths import RunDir

RECORD = "publish_record.json"

_BACKENDS: dict[Backend, Callable[[RunContext], Destination]] = {
    "local-tarball": LocalTarball,
    "ari-registry": AriRegistry,
    "gh": GitHub,
    "zenodo": Zenodo,
}


class Publication(Record):
    backend: Backend
    ref: str
    bundle_sha256: str
    visibility: str
    timestamp: datetime
    dry_run: bool = False
    extra: dict[str, str]
    promoted_at: datetime | None = None
    promote_failed_at: datetime | None = None


def read_publication(run: RunDir) -> Publication | None:
    try:
        return Publication.model_validate_json((run / RECORD).read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError as error:
        raise BadInput(f"{run / RECORD} is damaged. Delete it, and publish again.") from error


async def publish(run: RunContext, backend: Backend | None, *, offline: bool) -> Publication:
    """Stage `ear_published/`, and promote it if publish.yaml says so."""
    policy, earlier = read_policy(run.dir / EAR), read_publication(run.dir)
    backend = backend or policy.backend
    _check_allowed(backend, offline)
    shipment = await asyncio.to_thread(_pack, run.dir)
    placement = await _BACKENDS[backend](run).stage(shipment)
    publication = Publication(
        backend=backend,
        ref=placement.ref,
        bundle_sha256=shipment.manifest.bundle_sha256,
        visibility=placement.visibility,
        timestamp=datetime.now(UTC),
        extra=placement.extra | {"tarball_sha256": shipment.sha256},
    )
    if earlier and (earlier.ref, earlier.extra) == (publication.ref, publication.extra):
        # A file has no visibility of its own; a server's word counts over the record's.
        unchanged = backend == "local-tarball" or earlier.visibility == publication.visibility
        publication = earlier if unchanged else publication
    run.dir.write_json(RECORD, publication)
    if policy.auto_promote and publication.visibility == "staged" and not _under_embargo(policy.embargo):
        return await promote(run, None, offline=offline)
    return publication


async def promote(run: RunContext, target: Visibility | None, *, offline: bool) -> Publication:
    """Widen who can see the staged bundle: to `target`, else to publish.yaml's visibility, else to everyone."""
    policy, staged = read_policy(run.dir / EAR), read_publication(run.dir)
    if staged is None:
        raise BadInput(f"{run.dir.id} is not published yet. Stage it first with `ari publish --to BACKEND`.")
    _check_allowed(staged.backend, offline)
    if staged.bundle_sha256 != check_bundle(run.dir / PUBLISHED).bundle_sha256:
        raise BadInput("The bundle has changed since it was staged. Run `ari publish` again, then promote.")
    if _under_embargo(policy.embargo):
        raise BadInput(f"publish.yaml holds it back until {policy.embargo}. Wait, or change its `visibility`.")
    wanted = target or (policy.visibility if REACH.get(policy.visibility) else "public")
    if REACH[wanted] < REACH.get(staged.visibility, 0):
        raise BadInput(f"It is {staged.visibility} already, and visibility never goes down.")
    if wanted == staged.visibility:
        return staged
    now, where = datetime.now(UTC), Placement(staged.ref, staged.visibility, staged.extra)
    try:
        placement = await _BACKENDS[staged.backend](run).promote(where, wanted)
    except TransferFailed:
        run.dir.write_json(RECORD, staged.model_copy(update={"promote_failed_at": now}))
        raise
    extra = placement.extra | {"tarball_sha256": staged.extra["tarball_sha256"]}
    promoted = staged.model_copy(
        update=vars(placement) | {"extra": extra, "promoted_at": now, "promote_failed_at": None}
    )
    run.dir.write_json(RECORD, promoted)
    return promoted


def _pack(run: RunDir) -> Shipment:
    manifest = check_bundle(run / PUBLISHED)
    pack(run / PUBLISHED, manifest, run / TARBALL)
    return Shipment(run / TARBALL, hash_file(run / TARBALL), run / PUBLISHED, manifest)


def _check_allowed(backend: Backend, offline: bool) -> None:
    if offline and backend != "local-tarball":
        raise BadInput(f"Being offline forbids publishing to {backend}. Use `ari publish --to local-tarball`.")


def _under_embargo(until: date | None) -> bool:
    return until is not None and datetime.now(UTC).date() < until
