"""Puts the routes behind the guard, and listens on loopback."""

import secrets
import sys
import threading
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.responses import FileResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ari import api
from ari.listening import listen
from ari.web.guard import Guard
from ari.web.library import Library
from ari.web.routes import files, nodes, paper, runs, settings, steering, wizard

STATIC = Path(__file__).parent / "static"
CALLS = [route for subject in (runs, nodes, files, paper, steering, wizard, settings) for route in subject.ROUTES]


def make_app(library: Library, token: str) -> Guard:
    app = Starlette(
        routes=[
            Route("/", lambda _: FileResponse(STATIC / "index.html")),
            Mount("/static", StaticFiles(directory=STATIC)),
            Mount("/api", routes=CALLS),
        ]
    )
    app.state.library = library
    return Guard(app, token)


def serve(workspace: Path | None, port: int) -> None:
    library = Library(api.workspace_of(workspace))
    token = secrets.token_urlsafe(24)
    app = make_app(library, token)
    listener = listen(port)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}", flush=True)
    print(f"Showing {library.workspace}. Ctrl-C ends the dashboard; runs go on.", file=sys.stderr)
    threading.Thread(target=library.read_ahead, daemon=True).start()
    # An access log would hold the token.
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, lifespan="off", ws="none", timeout_graceful_shutdown=1
    )
    uvicorn.Server(config).run([listener])
