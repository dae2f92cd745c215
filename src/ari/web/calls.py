"""Turns a plain function into a route: it runs off the event loop, its result is JSON, its errors are messages."""

import inspect
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from ari.api import Run
from ari.errors import AriError, BadInput
from ari.records import Record
from ari.web.library import Library, Missing

MAX_BODY = 2_000_000


class Conflict(BadInput):
    """What the page was working from has changed meanwhile."""


_STATUSES: dict[type[AriError], int] = {Missing: 404, Conflict: 409}


@dataclass(frozen=True)
class Call:
    request: Request
    content: bytes

    def __getitem__(self, name: str) -> str:
        return str(self.request.path_params[name])

    @property
    def library(self) -> Library:
        library: Library = self.request.app.state.library
        return library

    def run(self) -> AbstractContextManager[Run]:
        return self.library.open(self["run"])

    def body[Body: Record](self, shape: type[Body]) -> Body:
        try:
            return shape.model_validate_json(self.content)
        except ValidationError as error:
            problem = error.errors()[0]
            raise BadInput(f"The request is malformed: {problem['msg']} at {problem['loc']}.") from error

    def reply(self, value: Any, status: int = 200) -> Response:
        text = self.library.keys.mask(to_json(value, inf_nan_mode="null").decode())
        return Response(text, status, media_type="application/json")


def advice(check: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """For a call that asks whether some input is good: a problem is then its answer, and no failure."""
    try:
        return check()
    except BadInput as error:
        return {"problem": str(error)}


async def chunks(request: Request, limit: int) -> AsyncIterator[bytes]:
    size, declared = 0, int(request.headers.get("content-length", 0))
    async for chunk in request.stream():
        size += len(chunk)
        if max(size, declared) > limit:
            raise BadInput(f"That is over the limit of {limit // 10**6} MB. Name large files by their path instead.")
        yield chunk


def route(method: str, path: str, handler: Callable[[Call], Any]) -> Route:
    """A POST handler gets the body in `call.content`; a PUT handler streams it for itself."""

    def finish(call: Call, result: Any) -> Response:
        return result if isinstance(result, Response) else call.reply(result)

    async def endpoint(request: Request) -> Response:
        call = Call(request, b"")
        try:
            if method == "POST":
                call = Call(request, b"".join([chunk async for chunk in chunks(request, MAX_BODY)]))
            if inspect.iscoroutinefunction(handler):
                return finish(call, await handler(call))
            return await run_in_threadpool(lambda: finish(call, handler(call)))
        except AriError as error:
            return call.reply({"error": str(error)}, _STATUSES.get(type(error), 400))
        except OSError as error:
            return call.reply({"error": f"Cannot use {error.filename or 'the workspace'}: {error.strerror}."}, 500)
        except ClientDisconnect:
            return Response(status_code=400)

    return Route(path, endpoint, methods=[method])
