"""Loopback servers: the base of them all, and one that stands in for any web service."""

import contextlib
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Raw:
    status: int
    body: object  # Bytes and text go as they are, anything else as JSON.
    headers: dict = field(default_factory=dict)


class Loopback:
    """Serves from the moment it is made. A subclass says what in `over_http`."""

    protocol = "HTTP/1.0"  # Each reply ends its connection.

    def __init__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.server_port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self._server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()

    def over_http(self, method, target, headers, data):
        """A `Raw`, or None to drop the connection."""
        raise NotImplementedError

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *args):
        self.close()


@dataclass
class Visit:
    method: str
    path: str
    query: dict
    headers: dict  # Names in lower case.
    data: bytes
    at: float

    @property
    def body(self):
        return json.loads(self.data or "null")


class StandIn(Loopback):
    """`route` maps a `Visit` to its reply."""

    def __init__(self, route=None):
        self.route, self.visits = route, []
        super().__init__()

    def over_http(self, method, target, headers, data):
        url, lowered = urlsplit(target), {name.lower(): value for name, value in headers.items()}
        visit = Visit(method, unquote(url.path), dict(parse_qsl(url.query)), lowered, data, time.time())
        self.visits.append(visit)
        return self.route(visit)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def handle(self):
        self.protocol_version = self.server.owner.protocol
        with contextlib.suppress(ConnectionError):  # Tests kill their clients.
            super().handle()

    def do_GET(self):
        size = int(self.headers.get("Content-Length", 0))
        data = self.rfile.read(size)
        if len(data) == size and (reply := self.server.owner.over_http(self.command, self.path, self.headers, data)):
            self._send(reply)
        else:
            self.close_connection = True

    do_POST = do_PUT = do_GET

    def _send(self, reply):
        body = reply.body if isinstance(reply.body, bytes | str) else json.dumps(reply.body)
        data = body.encode() if isinstance(body, str) else body
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)
