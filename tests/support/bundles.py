"""Small bundles, real runs to make bundles from, and loopback servers for the services that hold them."""

import contextlib
import hashlib
import json
import subprocess
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ari import api
from ari.records import fingerprint
from support.goals import GOAL, researcher, write_goal
from support.model_server import ModelServer

VECTOR_FILES = {"README.md": "hello\n", "code/run.py": "print(1)\n"}
VECTOR = "a010c6d06ff3ef3c019a8dc69a5dd04b87b37b97dee3eddc7725a24ef5f87a3f"


def write_bundle(folder, files=VECTOR_FILES):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    listed = [
        {"path": path, "sha256": hashlib.sha256(text.encode()).hexdigest(), "size": len(text)}
        for path, text in sorted(files.items())
    ]
    manifest = {"version": 1, "files": listed}
    (folder / "manifest.lock").write_text(json.dumps(manifest | {"bundle_sha256": fingerprint(manifest)}))
    return folder


def searched(folder, goal=GOAL, plays=(1.2, 1.4), settings=None, **files):
    """A real run of the square-root goal, by default stopped after its confirmation."""
    with ModelServer(researcher(*plays)) as model:
        given = {"workspace": folder / "workspace", "max_nodes": len(plays) + 1, "parallel": 1, "until": "search"}
        given |= {"max_pairs": 5, "pdf_engine": "typst"}  # For speed.
        run = api.run(write_goal(folder / "goal", goal, **files), **model.settings | given | (settings or {}))
    assert run.status == "done", run.reason
    return run


def reproduce_sh(bundle, *flags):
    """Run it as a stranger would: with the system's Python, where ARI is not installed."""
    command = ["sh", str(bundle / "reproduce.sh"), *map(str, flags)]
    return subprocess.run(command, env={"PATH": "/usr/bin:/bin"}, capture_output=True, text=True, check=False)


@contextlib.contextmanager
def registry_server(data, **variables):
    """The real `ari registry serve`. Gives its URL."""
    command = [sys.executable, "-m", "ari", "registry", "serve", "--port", "0", "--data-dir", str(data)]
    with subprocess.Popen(command, env={"HOME": str(data)} | variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


@dataclass
class Received:
    method: str
    path: str
    headers: dict
    body: bytes


class StandIn:
    """Serves `answer(request) -> (status, body[, headers])`. A body is bytes or JSON; None drops the connection."""

    def __init__(self, answer):
        self.requests = []
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def log_message(self, *args):
                pass

            def serve(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                outer.requests.append(request := Received(self.command, self.path, dict(self.headers), body))
                if (reply := answer(request)) is None:
                    return
                status, content, *headers = reply
                data = content if isinstance(content, bytes) else json.dumps(content).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(data), **(headers[0] if headers else {})}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                with contextlib.suppress(ConnectionError):
                    self.wfile.write(data)

            do_GET = do_POST = do_PUT = serve

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        return self

    def __exit__(self, *args):
        self._server.shutdown()
        self._server.server_close()
