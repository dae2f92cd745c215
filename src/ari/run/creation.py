"""Makes a run's folder from a goal and settings. All that can be checked without spending is checked here."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ari.config.keys import Keys, env_folders
from ari.config.settings import Settings, environment_layers
from ari.errors import BadInput
from ari.llm.client import check_models
from ari.measure.files import remove_tree
from ari.measure.inputs import check_sources, take_in, write_uploads
from ari.protocol.goal import Goal
from ari.protocol.reading import read_goal
from ari.run.following import check_followable, start_from
from ari.rundir.blobs import Blobs
from ari.rundir.events import RunStarted
from ari.rundir.journal import begin_journal
from ari.rundir.paths import RunDir, find_run
from ari.rundir.reader import JournalReader
from ari.venues.rubric import load_rubric
from ari.version import __version__
from ari.workflow.definition import load_workflow

WORKFLOW_COPY = "workflow.yaml"


def create_run(goal_file: Path, options: Mapping[str, Any]) -> RunDir:
    return begin_run(read_goal(goal_file), options)


def begin_run(goal: Goal, options: Mapping[str, Any]) -> RunDir:
    """`options` are settings, and perhaps `parent_run` and `from_run`."""
    folders = env_folders(Path(goal.file).parent)
    layers = [
        {name: value for name, value in options.items() if name not in ("parent_run", "from_run")},
        *environment_layers(folders),
    ]
    workflow = load_workflow(Settings.of(*layers).workflow)
    settings, keys = Settings.of(*layers, workflow.settings), Keys.load(folders)
    check_settings(settings, keys)
    check_sources(goal, settings)
    _check_tex(settings)
    parent, depth = _lineage(options.get("parent_run"), settings)
    earlier = JournalReader(find_run(options["from_run"], settings.workspace)) if options.get("from_run") else None
    if earlier:
        check_followable(earlier)

    run = RunDir.create(settings.workspace, keys.mask(goal.title))
    try:
        started = RunStarted(
            version=__version__,
            goal=goal.model_copy(update={"files": ()}),
            inputs=tuple(take_in(run, file, keys) for file in goal.files),
            settings=to_store(settings),
            parent_run=parent,
            recursion_depth=depth,
            follows=start_from(earlier, Blobs(run)) if earlier else None,
        )
        write_uploads(run, started.inputs)
        run.write("experiment.md", keys.mask(goal.text))
        run.write(WORKFLOW_COPY, keys.mask(workflow.text))
        run.write_json("meta.json", _meta(run, started, settings))
        begin_journal(run, started, keys)
    except BaseException:
        remove_tree(run.path)
        raise
    return run


@contextmanager
def discarded_if_refused(run: RunDir) -> Iterator[None]:
    """A new run that turns out to be bad input before any plan or node holds nothing worth keeping."""
    try:
        yield
    except BadInput:
        state = JournalReader(run).state
        if not state.tree and all(call.role == "files" for call in state.model_calls):
            discard(run)
        raise


def discard(run: RunDir) -> None:
    remove_tree(run.experiments)
    remove_tree(run.path)


def check_settings(settings: Settings, keys: Keys) -> None:
    check_models(settings, keys)
    load_rubric(settings.venue)


def to_store(settings: Settings) -> dict[str, Any]:
    """The user's choices, without those that say where things lay at the start."""
    stored = {name: value for name, value in settings.given().items() if name not in ("workspace", "workflow")}
    if Path(settings.venue).is_file():
        stored["venue"] = str(Path(settings.venue).resolve())
    # The budget stays what it was, even if a resume names a model with another profile.
    return stored | {"max_nodes": settings.with_profile().max_nodes}


def _check_tex(settings: Settings) -> None:
    if settings.pdf_engine == "tex" and settings.until == "paper" and not shutil.which("pdflatex"):
        raise BadInput("pdf_engine is tex, and pdflatex is not installed. Install TeX Live, or leave it on auto.")


def _lineage(parent_run: str | None, settings: Settings) -> tuple[str | None, int]:
    if parent_run is None:
        return None, 0
    parent = JournalReader(find_run(parent_run, settings.workspace))
    depth = parent.state.started.recursion_depth + 1
    limit = min(settings.max_recursion_depth, Settings.of(parent.state.settings).max_recursion_depth)
    if depth > limit:
        raise BadInput(
            f"Sub-experiments may nest {limit} deep, and this would be deeper. Start it as a run of its own."
        )
    return parent.dir.id, depth


def _meta(run: RunDir, started: RunStarted, settings: Settings) -> dict[str, Any]:
    return {
        "run_id": run.id,
        "parent_run_id": started.parent_run,
        "recursion_depth": started.recursion_depth,
        "max_recursion_depth": settings.max_recursion_depth,
        "created_at": started.at,
    }
