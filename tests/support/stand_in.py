"""A loopback server that stands in for any web service. `route` maps a `Visit` to a `Raw` reply."""

import contextlib
import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Visit:
    path: str
    query: dict
    headers: dict  # Names in lower case.
    body: object
    at: float


class StandIn(ThreadingHTTPServer):
    def __init__(self, route=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.route, self.visits = route, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()

    def __exit__(self, *args):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        visit = Visit(unquote(url.path), dict(parse_qsl(url.query)), headers, json.loads(sent or "null"), time.time())
        self.server.visits.append(visit)
        reply = self.server.route(visit)
        data = reply.body if isinstance(reply.body, bytes | str) else json.dumps(reply.body)
        data = data.encode() if isinstance(data, str) else data
        with contextlib.suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(data),
                **reply.headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    do_POST = do_GET
