"""The provided files as a run keeps them."""

import os
from collections.abc import Iterable
from pathlib import Path

from ari.config.keys import Keys
from ari.config.settings import Settings
from ari.errors import BadInput
from ari.measure.files import remove_tree
from ari.measure.readiness import shared_state
from ari.protocol.goal import Goal, ProvidedFile
from ari.records import hash_file
from ari.rundir.blobs import Blobs
from ari.rundir.events import Input
from ari.rundir.paths import RunDir
from ari.rundir.state import RunState

UPLOADS = "uploads"


def check_sources(goal: Goal, settings: Settings) -> None:
    for folder in (file.source for file in goal.files if file.shared):
        if settings.workspace.expanduser().resolve().is_relative_to(Path(folder).resolve()):
            raise BadInput(
                f"The workspace lies in {folder}, which experiments can read. Name another with --workspace."
            )
    allowed = [Path(goal.file).parent, *map(Path, settings.allowed_folders or ())]
    for path in (
        (*(file.source for file in goal.files), *goal.environment) if settings.allowed_folders is not None else ()
    ):
        if not any(map(Path(path).resolve().is_relative_to, allowed)):
            raise BadInput(f"{path} lies outside the goal's folder and the setting allowed_folders.")


def take_in(run: RunDir, file: ProvidedFile, keys: Keys) -> Input:
    source = Path(file.source)
    try:
        if file.shared:
            digest, size = shared_state(source)
            return Input(**dict(file), sha256=digest, size=size)
        data = source.read_bytes()
    except OSError as error:
        raise BadInput(f"Cannot read the provided file {source}: {error.strerror}.") from error
    if keys.found_in(data):
        raise BadInput(f"{source} holds one of your keys, and models and readers would see it. Take the key out of it.")
    return Input(**dict(file), sha256=Blobs(run).put(data), size=len(data), executable=os.access(source, os.X_OK))


def write_uploads(run: RunDir, inputs: Iterable[Input]) -> None:
    remove_tree(run / UPLOADS)
    for file in inputs:
        if not (file.shared or file.access == "hidden"):
            run.write(f"{UPLOADS}/{file.path}", Blobs(run).get(file.sha256))


def edited_since(state: RunState, keys: Keys) -> list[str]:
    """The goal and the provided files that are still where they were, with another content."""
    if (state.started.parent_run and state.goal.closed) or not state.runs_code:
        return []
    goal, copied = Path(state.goal.file), (file for file in state.inputs.values() if not file.shared)
    readable = (file for file in copied if os.path.isfile(file.source) and os.access(file.source, os.R_OK))  # noqa: PTH113
    text = keys.mask(goal.read_text("utf-8-sig", "replace")) if goal.is_file() else state.goal.text
    return [goal.name] * (text != state.goal.text) + [f.path for f in readable if hash_file(Path(f.source)) != f.sha256]
