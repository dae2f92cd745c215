"""Commands that read stored runs."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ari.cli.options import Json, RunArgument, Workspace
from ari.cli.output import harmless, print_json, say, write
from ari.errors import BadInput

if TYPE_CHECKING:
    from ari.api import Run
    from ari.tree import Node

MAX_ROWS = 60


def register(app: typer.Typer) -> None:
    for command in (status, runs, show, diff, export):
        app.command()(command)


def status(
    run: RunArgument = None,
    everything: Annotated[bool, typer.Option("--all", help="Every node, however many; also under --json.")] = False,
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Show a run's tree, best result, stage and spend."""
    from ari import api
    from ari.cli.views import conclusion, nodes

    opened = api.open_run(run, workspace)
    if as_json:
        print_json(opened.summary().model_dump() | ({"tree": opened.nodes()} if everything else {}))
        return
    tree = opened.state.tree
    starred = opened.state.winner if opened.state.confirmation else tree.best
    drawn = nodes.tree_lines(tree, len(tree) if everything else MAX_ROWS, starred, opened.status_of)
    say(f"{opened.id}: {opened.state.goal.title}", "", *drawn, "", *conclusion.summary(opened))


def runs(workspace: Workspace = None, as_json: Json = False) -> None:
    """List the runs of a workspace, oldest first."""
    from ari import api
    from ari.cli.views import conclusion

    summaries = [run.summary() for run in _readable_runs(workspace)]
    if as_json:
        print_json(summaries)
    elif not summaries:
        say(f"There are no runs in {api.workspace_of(workspace)}. Start one with `ari run GOAL`.")
    else:
        say(*conclusion.listing(summaries))


def show(
    node: Annotated[str, typer.Argument(metavar="NODE", help="A node's id, number or name, or root, best or winner.")],
    run: RunArgument = None,
    workspace: Workspace = None,
    as_json: Json = False,
) -> None:
    """Show one node in full."""
    from ari.cli.views import nodes

    opened, found = _find_node(node.removeprefix("#"), run, workspace)
    if as_json:
        print_json(opened.nodes()[found.number] | {"run_id": opened.id, "measurement": found.measurement})
    else:
        say(*nodes.in_full(opened, found))


def diff(
    run: RunArgument = None,
    node: Annotated[
        str | None, typer.Option("--node", metavar="NODE", help="A node by its number or name, won or not.")
    ] = None,
    workspace: Workspace = None,
) -> None:
    """Print the winner, if a gain was confirmed, as a patch against your files."""
    from ari import api

    opened = api.open_run(run, workspace)
    patch = opened.diff(opened.node(node) if node else None)
    if not (node or opened.state.winner):
        say(opened.why_no_winner(), err=True)
    elif not patch:
        say("There is no difference from the provided files.", err=True)
    # A patch that is saved or applied has to be exact.
    write(harmless(patch) if sys.stdout.isatty() else patch, sys.stdout)


def export(run: RunArgument = None, workspace: Workspace = None) -> None:
    """Print every measured value as CSV, one to a row."""
    from ari import api

    api.open_run(run, workspace).export(sys.stdout.buffer)


def _readable_runs(workspace: Path | None, *, newest_first: bool = False) -> Iterator[Run]:
    from ari import api
    from ari.rundir.paths import list_runs

    for folder in list_runs(api.workspace_of(workspace))[:: -1 if newest_first else 1]:
        try:
            yield api.Run(folder)
        except BadInput as error:
            say(f"Warning: {error}", err=True)


def _find_node(reference: str, run: str | None, workspace: Path | None) -> tuple[Run, Node]:
    """Numbers, `root` and `best` mean a node of the newest run. An id is looked for in every run."""
    from ari import api

    if run or reference in ("root", "best", "winner") or (reference.isdigit() and len(reference) < 6):
        opened = api.open_run(run, workspace)
        return opened, opened.node(reference)
    for opened in _readable_runs(workspace, newest_first=True):
        if any(reference in node.id or reference == node.name for node in opened.state.tree):
            return opened, opened.node(reference)
    raise BadInput(
        f"No run in {api.workspace_of(workspace)} has a node {reference!r}. `ari status` lists a run's nodes."
    )
