"""HTTP for publishing and cloning: brief retries, bounded downloads, and errors that say what went wrong."""

import asyncio
import json
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2

from ari.bundle.archive import MIB, too_large
from ari.config.keys import MASK
from ari.config.publishing import PublishingSettings
from ari.errors import AriError, BadInput
from ari.http import client_for, retry_after
from ari.text import one_line

RETRY_DELAYS = (0.5, 2.0, 6.0)
MAX_REPLY = 4 * MIB  # Of anything but a bundle.
LONGEST_WAIT = 65  # Rate limits are counted by the minute.


class TransferFailed(AriError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status  # None: no answer came.

    @property
    def passing(self) -> bool:
        return self.status is None or self.status == 429 or self.status >= 500


@dataclass(frozen=True)
class FileBody:
    """A file as a request's body. Each attempt reads it from the start."""

    file: Path

    async def __aiter__(self) -> AsyncIterator[bytes]:
        with self.file.open("rb") as stream:
            while chunk := stream.read(MIB):
                yield chunk


@dataclass(frozen=True)
class Service:
    name: str  # How messages call it.
    settings: PublishingSettings
    token: str | None = None
    token_hint: str = "--token"  # Where the user puts a token.

    async def json(self, method: str, url: str, *, repeatable: bool = True, **request: Any) -> dict[str, Any]:
        body = await self._send(method, url, None, repeatable, request)
        try:
            return dict(json.loads(body))
        except (ValueError, TypeError) as error:
            raise TransferFailed(f"{self.name} did not answer with a JSON object. Check its address.") from error

    async def download(self, url: str, file: Path) -> None:
        await self._send("GET", url, file, True, {})

    async def _send(self, method: str, url: str, file: Path | None, repeatable: bool, request: dict[str, Any]) -> bytes:
        delays = iter(RETRY_DELAYS)
        while True:
            asked_wait = None
            try:
                reply, body = await self._attempt(method, url, file, request)
                if reply.is_success:
                    return body
                failure, asked_wait = self._refusal(reply.status_code, body), retry_after(reply.headers)
            except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, httpx2.LocalProtocolError, ValueError) as error:
                raise BadInput(f"The address or the token for {self.name} is malformed. Correct it.") from error
            except httpx2.HTTPError as error:
                cause = str(error) or type(error).__name__
                failure = TransferFailed(f"The connection to {self.name} failed ({cause}). It is safe to try again.")
            # A 429 was turned away unread, so even a request that must not happen twice may be sent again.
            may_repeat = failure.passing and (repeatable or failure.status == 429)
            if not may_repeat or (delay := next(delays, None)) is None:
                raise failure
            await asyncio.sleep(delay if asked_wait is None else min(asked_wait, LONGEST_WAIT))

    async def _attempt(
        self, method: str, url: str, file: Path | None, request: dict[str, Any]
    ) -> tuple[httpx2.Response, bytes]:
        async with client_for(url, self.settings.transfer_timeout) as client:
            client.headers.update({"Authorization": f"Bearer {self.token}"} if self.token else {})
            # Downloads are often sent on to a file server; the client drops the token on the way to another host.
            async with client.stream(method, url, follow_redirects=file is not None, **request) as reply:
                if file and reply.is_success:
                    await self._save(reply, file)
                    return reply, b""
                return reply, await _start_of(reply)

    async def _save(self, reply: httpx2.Response, file: Path) -> None:
        with file.open("wb") as stream:
            async for chunk in reply.aiter_bytes():
                if stream.tell() + len(chunk) > self.settings.max_bundle_mb * MIB:
                    raise too_large(self.settings.max_bundle_mb)
                stream.write(chunk)

    def _refusal(self, status: int, body: bytes) -> TransferFailed:
        text = body.decode(errors="replace")
        said = one_line(text.replace(self.token, MASK) if self.token else text, 400)
        failure = TransferFailed(f"{self.name} answered {status}: {said}", status)
        if status in (401, 403):
            return TransferFailed(f"{failure} Check {self.token_hint}, and what it may do.", status)
        return TransferFailed(f"{failure} It is safe to try again.", status) if failure.passing else failure


async def _start_of(reply: httpx2.Response) -> bytes:
    body = bytearray()
    async for chunk in reply.aiter_bytes():
        body += chunk
        if len(body) > MAX_REPLY:
            break
    return bytes(body)
