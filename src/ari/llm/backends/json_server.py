"""JSON over HTTP, with every failure turned into a Fault."""

import asyncio
import json
from collections.abc import Callable, Mapping
from typing import Any

import httpx2

from ari.http import client_for
from ari.llm.faults import Fault, http_fault
from ari.llm.replies import storable
from ari.text import one_line


class JsonServer:
    def __init__(self, url: str, key: str | None, timeout: float) -> None:
        self._url, self._timeout = url, timeout
        self._client = client_for(url, timeout)
        self._client.headers["Content-Type"] = "application/json"
        if key:
            self._client.headers["Authorization"] = f"Bearer {key}"

    async def post[T](self, path: str, body: Any, headers: Mapping[str, str], read: Callable[[Any], T]) -> T:
        """What `read` makes of the reply."""
        response = await self._exchange(path, json.dumps(body, separators=(",", ":")).encode(), headers)
        if not response.is_success:
            raise http_fault(response.status_code, response.text, response.headers)
        try:
            reply = json.loads(storable(json.dumps(response.json(), ensure_ascii=False)))
            if error := reply.get("error"):  # Gateways report their upstream's failure with status 200.
                code = error.get("code") if isinstance(error, dict) else None
                raise http_fault(code if isinstance(code, int) else 502, response.text, response.headers)
            return read(reply)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise Fault("garbled", f"the reply is no chat completion: {one_line(response.text, 200)!r}") from error

    async def _exchange(self, path: str, content: bytes, headers: Mapping[str, str]) -> httpx2.Response:
        response = None
        try:
            async with (
                asyncio.timeout(self._timeout),
                self._client.stream("POST", self._url + path, content=content, headers=headers) as response,
            ):
                await response.aread()
                return response
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise Fault("unreachable", str(error) or "the connection timed out") from error
        except (TimeoutError, httpx2.TimeoutException) as error:
            raise Fault("down", f"no reply within the request_timeout of {self._timeout:g} s") from error
        except httpx2.RequestError as error:
            if response is not None and response.is_success:
                raise Fault("garbled", "the body of the reply was cut short") from error
            raise Fault("down", str(error) or "the connection broke") from error

    async def close(self) -> None:
        await self._client.aclose()
