"""Who may ask, and what a browser may do with the answer.

There is no cookie: browsers send cookies to every port of a host, and on a shared machine other people own some.
"""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, since a tunnel's local end need not have the server's. Rebound DNS names fail on the name.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_hardened(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._refusal(HTTPConnection(scope)) or self._app)(scope, receive, send_hardened)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        host = request.headers.get("host", "")
        if not _LOOPBACK.fullmatch(host):
            return PlainTextResponse("The dashboard answers as localhost only. Reach it by an SSH tunnel.", 403)
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("The dashboard does not answer other sites.", 403)
        if request.scope["path"].startswith("/static/"):  # The same for everyone, and holding no data.
            return None
        given = request.headers.get("authorization", "").removeprefix("Bearer ") or request.query_params.get("token")
        if not secrets.compare_digest((given or "").encode(), self._token.encode()):
            return PlainTextResponse(
                "This needs the dashboard's token. Open the whole address that `ari viz` printed; "
                "it changes with every start.",
                401,
            )
        return None
