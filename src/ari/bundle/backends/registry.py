"""The client of `ari registry serve`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from string import Template

from ari.bundle.archive import TARBALL
from ari.bundle.backends.protocol import Placement, Shipment
from ari.bundle.manifest import MANIFEST
from ari.bundle.transfer import Service, TransferFailed
from ari.bundle.yaml_files import read_yaml
from ari.config.keys import Keys
from ari.config.publishing import PublishingSettings
from ari.context import RunContext
from ari.errors import BadInput
from ari.records import Record, hash_file

TOKEN = "ARI_REGISTRY_TOKEN"


class Registry(Record):
    name: str = "default"
    url: str
    token: str | None = None  # `$NAME` stands for that key.

    def service(self, settings: PublishingSettings, keys: Keys) -> Service:
        token = self.token or f"${TOKEN}"
        named = Template(token).get_identifiers()
        hint = named[0] if named else f"the token of the registry {self.name!r}"
        return Service(f"The registry at {self.url}", settings, keys.get(named[0]) if named else token, hint)

    def route(self, path: str) -> str:
        return f"{self.url.rstrip('/')}/{path}"


class _Listing(Record):
    registries: tuple[Registry, ...] = ()


def _configured(settings: PublishingSettings, folders: Sequence[Path] = ()) -> list[Registry]:
    usual = (folder / ".ari" / "registries.yaml" for folder in (*folders, Path.cwd(), Path.home()))
    file = settings.registries_file or next((file for file in usual if file.is_file()), None)
    listed = read_yaml(file.expanduser(), _Listing).registries if file else ()
    return [*listed, *([Registry(url=settings.registry_url)] if settings.registry_url else [])]


def _choose(known: Sequence[Registry], name: str | None) -> list[Registry]:
    """All of them, or the one with this name or address."""
    if name and "://" in name:
        return [next((registry for registry in known if registry.url == name), Registry(url=name))]
    if chosen := [registry for registry in known if name in (None, registry.name)]:
        return chosen
    raise BadInput(
        f"No registry{f' named {name!r}' if name else ''} is configured. Give --registry URL, set ARI_REGISTRY_URL, "
        "or list it in .ari/registries.yaml."
    )


async def download(reference: str, file: Path, settings: PublishingSettings, keys: Keys, token: str | None) -> None:
    name, _, artifact = reference.rpartition("/")
    if not (artifact.isascii() and artifact.isalnum()):
        raise BadInput("A registry's reference is written ari://ID or ari://REGISTRY/ID.")
    known, failures = _configured(settings), []
    for registry in _choose(known, name or settings.registry_name):
        service = registry.service(settings, keys)
        if registry not in known and registry.url != settings.registry_name:
            # Only the reference names this address, and anybody may have written that.
            service = replace(service, token=None, token_hint="--token")
        try:
            await replace(service, token=token or service.token).download(registry.route(f"artifact/{artifact}"), file)
        except TransferFailed as failure:
            failures.append(str(failure))
            continue
        if not hash_file(file).startswith(artifact):
            raise BadInput(f"{service.name} sent a file whose hash is not {artifact}. It was altered.")
        return
    raise TransferFailed("\n".join(failures))


@dataclass(frozen=True)
class AriRegistry:
    run: RunContext

    async def stage(self, shipment: Shipment) -> Placement:
        registry, service = self._connect(self.run.settings.registry_name)
        fields = {"manifest": (shipment.folder / MANIFEST).read_text("utf-8"), "metadata": "{}", "visibility": "staged"}
        with shipment.tarball.open("rb") as stream:
            files = {"bundle": (TARBALL, stream, "application/gzip")}
            reply = await service.json("POST", registry.route("artifact"), data=fields, files=files)
        artifact = shipment.sha256[:16]
        if reply.get("id") != artifact:
            raise TransferFailed(f"{service.name} stored something other than what was sent. Publish again.")
        extra = {"registry_url": registry.url, "id": artifact}
        return Placement(f"ari://{artifact}", str(reply.get("visibility", "staged")), extra)

    async def promote(self, staged: Placement, target: str) -> Placement:
        registry, service = self._connect(staged.extra["registry_url"])
        await service.json("POST", registry.route(f"artifact/{staged.extra['id']}/promote"), params={"target": target})
        return replace(staged, visibility=target)

    def _connect(self, name: str | None) -> tuple[Registry, Service]:
        registry = _choose(_configured(self.run.settings, [self.run.dir.path]), name)[0]
        service = registry.service(self.run.settings, self.run.keys)
        if not service.token:
            raise BadInput(
                f"Set {service.token_hint}. The registry's keeper makes one with `ari registry token issue`."
            )
        return registry, service
