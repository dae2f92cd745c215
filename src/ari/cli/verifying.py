"""`ari verify`."""

from pathlib import Path
from typing import Annotated

import typer

from ari.cli.options import Json, RunArgument, Workspace
from ari.cli.output import print_json, say

_Paper = Annotated[
    Path | None, typer.Option("--paper", metavar="FILE", help="Another .tex; needed if RUN is a cloned bundle.")
]


def register(app: typer.Typer) -> None:
    app.command()(verify)


def verify(run: RunArgument = None, workspace: Workspace = None, paper: _Paper = None, as_json: Json = False) -> None:
    """Check the paper, as it is on disk, against the evidence. Exits 4 on a finding."""
    from ari.api import verifying
    from ari.paper.gate.edits import TEX_OUTDATED

    report = verifying.verify(run, workspace, paper)
    if as_json:
        print_json(report)
    else:
        say(report.paper, *(f"  {error}" for error in report.errors), *(f"  warning: {w}" for w in report.warnings))
        if count := len(report.errors):
            say(f"Refused: {count} finding{'s' * (count > 1)}. Correct the paper and check again.")
        elif any(warning.type == TEX_OUTDATED for warning in report.warnings):
            say("Out of date: no finding, but the paper lacks your edits to the Markdown. See the warning.")
        else:
            measured, quoted = report.metrics["numbers_measured"], report.metrics["numbers_quoted"]
            say(f"Verified: {measured} numbers agree with the evidence, and {quoted} with the sources that they quote.")
    raise typer.Exit(report.exit_code)
