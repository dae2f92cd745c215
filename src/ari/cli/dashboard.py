"""`ari viz`."""

from typing import Annotated

import typer

from ari.cli.options import Workspace


def register(app: typer.Typer) -> None:
    app.command()(viz)


def viz(
    workspace: Workspace = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port on loopback; 0 picks a free one.")] = 8765,
) -> None:
    """Start, watch, steer and read runs in the browser."""
    from ari.web.server import serve

    serve(workspace, port)
