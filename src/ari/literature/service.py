"""One web service, asked at the pace that it allows, with its answers kept for a day."""

import asyncio
import contextlib
import json
import math
import random
import time
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx2

from ari.http import client_for, retry_after
from ari.records import fingerprint
from ari.rundir.paths import write_atomically

_TIMEOUT = 10.0
_ATTEMPTS = 3
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 10.0  # A service that asks for more is given up.
_CACHE_SECONDS = 86_400
_LARGEST_REPLY = 10 * 2**20
_free_at: dict[str, float] = {}  # By URL and for the whole process, since limits are per caller.


def cache_folder(workspace: Path) -> Path:
    return workspace / ".cache" / "literature"


class Unavailable(Exception):
    """A service gave no answer, which is not the same as finding nothing."""


class NotFound(Unavailable):
    """An answer to a question about one work; for a search, a sign of a wrong address."""


@dataclass
class Service:
    url: str
    interval: float  # Seconds between requests, which go one at a time.
    cache: Path
    headers: Mapping[str, str] = field(default_factory=dict)
    credentials: Mapping[str, str | None] = field(default_factory=dict)  # Query parameters that name the caller.
    given_up: str = ""

    async def get[T](self, path: str, query: Mapping[str, Any], read: Callable[[bytes], T]) -> T:
        """What `read` makes of the reply."""
        cached = self.cache / fingerprint([self.url, path, query])
        fresh = cached.exists() and time.time() - cached.stat().st_mtime < _CACHE_SECONDS
        body = cached.read_bytes() if fresh else await self._fetch(path, query)
        try:
            result = read(body)
        except (ValueError, LookupError, TypeError, AttributeError, SyntaxError, RecursionError) as error:
            raise Unavailable("its reply could not be read") from error
        if not fresh:
            write_atomically(cached, body)
        return result

    async def get_json[T](self, path: str, query: Mapping[str, Any], read: Callable[[Any], T]) -> T:
        return await self.get(path, query, lambda body: read(json.loads(body)))

    async def _fetch(self, path: str, query: Mapping[str, Any]) -> bytes:
        query = {name: value for name, value in {**query, **self.credentials}.items() if value is not None}
        async with self._turn():
            for attempt in range(1, _ATTEMPTS + 1):
                if self.given_up:
                    break
                try:
                    response, body = await self._request(path, query)
                except httpx2.ConnectError, httpx2.ProxyError, httpx2.TimeoutException:
                    self.given_up = "it cannot be reached"
                except httpx2.RequestError:
                    await self._back_off(attempt, "the connection broke", None)
                else:
                    if response.is_success:
                        return body
                    if response.status_code != 429 and response.status_code < 500:
                        raise (NotFound if response.status_code == 404 else Unavailable)(f"HTTP {response.status_code}")
                    await self._back_off(attempt, f"HTTP {response.status_code}", retry_after(response.headers))
        raise Unavailable(self.given_up)

    async def _request(self, path: str, query: Mapping[str, Any]) -> tuple[httpx2.Response, bytes]:
        body = bytearray()
        async with (
            client_for(self.url, _TIMEOUT) as client,
            client.stream("GET", self.url.rstrip("/") + path, params=query, headers=self.headers) as response,
        ):
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > _LARGEST_REPLY:
                    raise Unavailable("its reply is too large")
        self._obey_limits(response.headers)
        return response, bytes(body)

    def _obey_limits(self, headers: Mapping[str, str]) -> None:
        if headers.get("x-ratelimit-remaining") == "0":
            self.given_up = "its allowance for today is used up"
        with contextlib.suppress(KeyError, ValueError, ZeroDivisionError):
            self.interval = int(headers["x-rate-limit-interval"].removesuffix("s")) / int(headers["x-rate-limit-limit"])

    async def _back_off(self, attempt: int, reason: str, asked: float | None) -> None:
        pause = max(asked or 0.0, self.interval, _FIRST_PAUSE * 2 ** (attempt - 1) * random.uniform(1, 1.5))
        if attempt == _ATTEMPTS or pause > _LONGEST_PAUSE:
            self.given_up = reason
        elif not self.given_up:
            await asyncio.sleep(pause)

    @contextlib.asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        while (wait := _free_at.get(self.url, 0.0) - time.monotonic()) > 0 and not self.given_up:
            await asyncio.sleep(min(wait, 0.05))
        if self.given_up:
            raise Unavailable(self.given_up)
        _free_at[self.url] = math.inf
        try:
            yield
        finally:
            _free_at[self.url] = time.monotonic() + self.interval
