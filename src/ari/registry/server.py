"""The registry's HTTP routes."""

from collections.abc import Callable
from pathlib import Path

import uvicorn
from pydantic_core import from_json
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route

from ari.bundle.archive import MIB, TARBALL
from ari.bundle.manifest import MANIFEST, MAX_MANIFEST_BYTES
from ari.bundle.policy import REACH
from ari.errors import BadInput
from ari.listening import listen
from ari.registry.store import Artifact, Store
from ari.registry.tokens import Tokens
from ari.version import __version__


class Registry:
    def __init__(self, data: Path, max_mb: float) -> None:
        self._tokens = Tokens(data)
        self._store = Store(data, max_mb)
        self.app = Starlette(
            routes=[
                Route("/healthz", lambda _: JSONResponse({"ok": True})),
                Route("/version", lambda _: JSONResponse({"version": __version__, "service": "ari-registry"})),
                Route("/artifact", self.upload, methods=["POST"]),
                Route("/artifact/{id}", self.download),
                Route("/artifact/{id}", self.delete, methods=["DELETE"]),
                Route("/artifact/{id}/manifest.lock", self.manifest),
                Route("/artifact/{id}/promote", self.promote, methods=["POST"]),
            ],
            exception_handlers=dict.fromkeys((HTTPException, BadInput, ClientDisconnect), _explain),
        )

    async def upload(self, request: Request) -> Response:
        user = self._user(request)
        _limit_body(request, self._store.max_mb)
        async with request.form(max_files=2, max_fields=4, max_part_size=MAX_MANIFEST_BYTES) as form:
            bundle, visibility = form.get("bundle"), _visibility(form.get("visibility", "staged"))
            if not isinstance(bundle, UploadFile):
                raise BadInput("Send the tarball as the multipart file `bundle`.")
            artifact, duplicate = await run_in_threadpool(self._store.add, bundle.file, user, visibility)
        if artifact.owner != user:
            raise BadInput("Another user has already published this bundle.")
        return JSONResponse(
            {
                "id": artifact.id,
                "ref": f"ari://{artifact.id}",
                "visibility": artifact.visibility,
                "duplicate": duplicate,
            }
        )

    def download(self, request: Request) -> Response:
        artifact = self._readable(request)
        headers = {"X-ARI-Sha256": artifact.sha256, "X-ARI-Visibility": artifact.visibility}
        return FileResponse(self._store.file(artifact, TARBALL), media_type="application/gzip", headers=headers)

    def manifest(self, request: Request) -> Response:
        return FileResponse(self._store.file(self._readable(request), MANIFEST), media_type="application/json")

    async def promote(self, request: Request) -> Response:
        self._owned(request)
        asked = request.query_params.get("target") or await _target_in_body(request)
        artifact, target = self._owned(request), _visibility(asked)  # Read again: no wait may follow this check.
        if REACH[target] < REACH[artifact.visibility]:
            raise BadInput(f"It is {artifact.visibility} already, and visibility never goes down.")
        self._store.set_visibility(artifact, target)
        return JSONResponse({"id": artifact.id, "visibility": target})

    async def delete(self, request: Request) -> Response:
        artifact = self._owned(request)
        self._store.delete(artifact)
        return JSONResponse({"deleted": artifact.id})

    def _user(self, request: Request) -> str:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not (user := self._tokens.user_of(token.strip())):
            raise HTTPException(401, "This needs a valid token.")
        return user

    def _artifact(self, request: Request) -> Artifact:
        if not (artifact := self._store.find(request.path_params["id"])):
            raise HTTPException(404, "No bundle has this id.")
        return artifact

    def _owned(self, request: Request) -> Artifact:
        user, artifact = self._user(request), self._artifact(request)
        if artifact.owner != user:
            raise HTTPException(403, "Only the bundle's owner may do this.")
        return artifact

    def _readable(self, request: Request) -> Artifact:
        artifact = self._artifact(request)
        if artifact.visibility == "private-token":
            self._user(request)
        return self._owned(request) if artifact.visibility == "staged" else artifact


def _limit_body(request: Request, max_mb: float) -> None:
    # The HTTP server reads no more than the declared length, unless the body is chunked.
    if "Transfer-Encoding" in request.headers:
        raise HTTPException(411, "Send the body with a Content-Length.")
    if int(request.headers.get("Content-Length", 0)) > max_mb * MIB:
        raise HTTPException(413, f"This registry takes at most {max_mb:g} MiB here.")


async def _target_in_body(request: Request) -> object:
    _limit_body(request, 1)
    try:
        return from_json(await request.body() or b"{}").get("target", "public")
    except (ValueError, AttributeError) as error:
        raise BadInput('The body must be like {"target": "public"}.') from error


def _visibility(asked: object) -> str:
    if not isinstance(asked, str) or asked not in REACH:
        raise BadInput(f"The visibility must be one of {', '.join(REACH)}.")
    return asked


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"detail": error.detail}, error.status_code)
    return JSONResponse({"detail": str(error)}, 400)


def serve(data: Path, host: str, port: int, max_mb: float, announce: Callable[[str], None]) -> None:
    registry = Registry(data, max_mb)
    listener = listen(port, host)
    with listener:
        announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        uvicorn.Server(uvicorn.Config(registry.app, log_level="warning")).run([listener])
