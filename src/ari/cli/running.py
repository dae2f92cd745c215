"""Commands that start, continue and direct a run."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ari.cli.asking import approval
from ari.cli.options import Json, RunArgument, Workspace, Yes, setting_flags
from ari.cli.output import say
from ari.errors import BadInput

if TYPE_CHECKING:
    from ari.api import Run

Detach = Annotated[bool, typer.Option("--detach", help="Return at once; the run outlives the terminal.")]
_AFTER_THE_SEARCH = (
    *("model", "base_url", "workspace", "offline", "venue", "sandbox"),
    *("max_cost", "max_time", "workflow"),
)


def register(app: typer.Typer) -> None:
    for command in (run, resume, paper, ask, add, replay, stop, steer):
        app.command()(command)


@setting_flags()
def run(
    goal: Annotated[Path, typer.Argument(metavar="GOAL", help="The goal file.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how the goal is understood, measure the baseline, and estimate.")
    ] = False,
    from_run: Annotated[
        str | None, typer.Option("--from", metavar="RUN", help="Start from that run's winner, and know its findings.")
    ] = None,
    detach: Detach = False,
    yes: Yes = False,
    as_json: Json = False,
    **settings: Any,
) -> None:
    """Take a goal from ideas to a checked paper."""
    from ari import api
    from ari.cli import driving

    settings["from_run"] = from_run
    if dry_run and detach:
        raise BadInput("A dry run leaves nothing to detach. Give --dry-run or --detach.")
    if dry_run:
        driving.estimate(partial(api.dry_run, goal, approve=approval(yes), **settings), as_json)
    elif detach:
        driving.report_detached(api.start(goal, **settings), as_json)
    else:
        driving.drive(partial(api.run, goal, approve=approval(yes), **settings), as_json)


@setting_flags()
def resume(
    run: RunArgument = None, detach: Detach = False, yes: Yes = False, as_json: Json = False, **settings: Any
) -> None:
    """Go on with a run; flags override its stored settings."""
    from ari import api
    from ari.cli import driving

    if detach:
        driving.report_detached(api.detach(run, **settings), as_json)
    else:
        driving.drive(partial(api.resume, run, approve=approval(yes), **settings), as_json)


@setting_flags(*_AFTER_THE_SEARCH, "replicate")
def paper(
    run: RunArgument = None,
    from_stage: Annotated[
        str | None, typer.Option("--from", metavar="STAGE", help="Run this stage and all after it again.")
    ] = None,
    results: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Write up a table of your own results in place of a run.")
    ] = None,
    notes: Annotated[Path | None, typer.Option(metavar="FILE", help="What the results in the table are.")] = None,
    as_json: Json = False,
    **settings: Any,
) -> None:
    """Run those stages after the search whose inputs changed."""
    from ari import api
    from ari.cli import driving

    if results is None:
        if notes:
            raise BadInput("--notes describes a table. Name that with --results.")
        driving.drive(partial(api.paper, run, from_stage=from_stage, **settings), as_json)
    elif run or from_stage:
        raise BadInput("--results begins a new run. Leave out RUN and --from.")
    else:
        from ari.api.supplied import paper_from_results

        driving.drive(partial(paper_from_results, results, notes, **settings), as_json)


@setting_flags(*_AFTER_THE_SEARCH, "parallel")
def ask(
    words: Annotated[list[str], typer.Argument(metavar="[RUN] TEXT", help="The run, and the request in quotes.")],
    yes: Yes = False,
    as_json: Json = False,
    **settings: Any,
) -> None:
    """Plan, run and write up one more experiment."""
    from ari import api
    from ari.cli import driving

    run, text = _run_and_text(words, settings.get("workspace"), 'ari ask RUN "try a larger matrix"')
    driving.drive(partial(api.ask, run.dir.path, text, **settings), as_json)


@setting_flags("model", "base_url", "workspace", "offline", "sandbox")
def add(
    places: Annotated[list[str], typer.Argument(metavar="[RUN] PATH", help="The run, and a folder or a patch.")],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="What the paper is to call it.")],
    as_json: Json = False,
    **settings: Any,
) -> None:
    """Measure a change of your own as a candidate, with no model call."""
    from ari import api
    from ari.cli import driving

    if len(places) > 2:
        raise BadInput("Name one folder or patch: ari add RUN my.patch --name mine.")
    *named, path = places
    driving.report_added(api.add(named[0] if named else None, path, name=name, **settings), name, as_json)


def replay(run: RunArgument = None, workspace: Workspace = None, as_json: Json = False) -> None:
    """Rebuild a run's outputs from its journal, with no model."""
    from ari import api
    from ari.cli import driving

    driving.drive(partial(api.replay, run, workspace=workspace), as_json)


def stop(run: RunArgument = None, workspace: Workspace = None) -> None:
    """Stop a run so that it can be resumed."""
    from ari import api
    from ari.cli import driving

    driving.stop(api.open_run(run, workspace))


def steer(
    words: Annotated[list[str], typer.Argument(metavar="[RUN] TEXT", help="The run, and the guidance in quotes.")],
    workspace: Workspace = None,
) -> None:
    """Add guidance for the nodes to come."""
    run, text = _run_and_text(words, workspace, 'ari steer RUN "try a smaller step"')
    run.steer(text)
    say(f"Guidance left for {run.id}." + ("" if run.live else " It is taken up when the run is resumed."))


def _run_and_text(words: list[str], workspace: Path | None, example: str) -> tuple[Run, str]:
    from ari import api
    from ari.rundir.paths import JOURNAL

    if len(words) > 2:
        raise BadInput(f"Put the text in quotes: {example}.")
    *named, text = words
    run = api.open_run(named[0] if named else None, workspace)
    # Unlike Path.exists, this does not raise on a text that is too long for a file's name.
    if not named and (text == run.id or os.path.exists(f"{text}/{JOURNAL}")):  # noqa: PTH110
        raise BadInput(f"That names a run and gives no text: {example}.")
    return run, text
