"""ARI for Python programs. The command line, the MCP server and the dashboard all go through here."""

from ari.api.launching import (
    add,
    aresume,
    arun,
    ask,
    create,
    detach,
    dry_run,
    paper,
    replay,
    resume,
    run,
    session,
    start,
)
from ari.api.reading import Best, Run, Summary, open_run, runs, workspace_of

__all__ = [
    "Best",
    "Run",
    "Summary",
    "add",
    "aresume",
    "arun",
    "ask",
    "create",
    "detach",
    "dry_run",
    "open_run",
    "paper",
    "replay",
    "resume",
    "run",
    "runs",
    "session",
    "start",
    "workspace_of",
]
