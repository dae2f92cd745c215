"""`ari add`: the user's own change, measured as a candidate with no model call."""

import asyncio
import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from ari.agent.briefing import output_of
from ari.agent.node import enter_node
from ari.context import RunContext
from ari.errors import BadInput
from ari.executors.process import call
from ari.measure.files import is_dotted, read_regular, walk
from ari.measure.measuring import measure
from ari.measure.readiness import prepare
from ari.measure.sources import HARNESS_FILES, MAX_SOURCE_BYTES, is_locked
from ari.measure.staging import Contents, fill
from ari.protocol.measurement import Changes
from ari.protocol.reading.project import look_into
from ari.records import sha256
from ari.rundir.events import NodeCreated
from ari.text import first_of, one_line

MOST_FILES = 1000
_NAME = re.compile(r"[^\W_][\w .+-]{0,39}(?<![ .])")

Files = Mapping[str, bytes | None]  # None: the file is deleted.


async def add_candidate(run: RunContext, place: Path, name: str) -> str:
    """Returns its node's id. Raises BadInput, and then the tree is as it was."""
    state, root = run.state, run.state.tree.root
    if root is None or not root.finished or not state.runs_code or run.plan.evaluate is None:
        raise BadInput(f"{run.dir.id} has measured no code yet. Take it through its search first, with `ari resume`.")
    # One that a kill cut off is taken up again.
    node = next((node for node in state.tree if node.by_user and node.name == name and not node.finished), None)
    taken = any(other.name.casefold() == name.casefold() for other in state.tree if other is not node)
    if not _NAME.fullmatch(name) or taken or re.fullmatch(r"(?i)c?\d+|root|best|baseline", name):
        raise BadInput(f"Give another --name than {name[:60]!r}: a new one, of up to 40 letters, digits and . _ + -")
    changes = _changes(run, await _read(run, place), place)
    for twin in (other for other in state.tree if other.changes == changes and not other.serves):
        if twin.disqualified:
            raise BadInput(f"{place} gives the very files of {twin.name}, which was disqualified. {twin.disqualified}")
        if twin.valid:
            raise BadInput(f"{place} gives the very files of {twin.name}, so there is nothing new to measure.")
    await prepare(run)
    node_id = node.id if node else state.next_node_id()
    found = await measure(run, node_id, changes)
    if not found.valid:
        output = output_of(run, found, 2000)
        raise BadInput(f"{name} gives no valid measurement, so it was not added. {found.error}\n{output}".strip())
    if node is None:
        run.journal.record(NodeCreated(node=node_id, parent=root.id, label="other", name=name, by_user=True))
    await enter_node(run, state.tree[node_id], found, f"The user's own change to {first_of(list(changes), 8)}.")
    return node_id


async def _read(run: RunContext, place: Path) -> Files:
    if place.is_dir():
        return await asyncio.to_thread(_from_folder, run, place.resolve())
    if not place.is_file():
        raise BadInput(f"{place} does not exist. Name a folder with your files, or a patch.")
    if place.stat().st_size > MAX_SOURCE_BYTES:
        raise BadInput(f"{place} is larger than {MAX_SOURCE_BYTES >> 20} MB, which is the limit.")
    namesakes = [path for path in _base(run) if PurePosixPath(path).name == place.name]
    return {namesakes[0]: place.read_bytes()} if len(namesakes) == 1 else await _from_patch(run, place)


def _base(run: RunContext) -> dict[str, str]:
    return run.state.sources(run.state.tree.root.changes if run.state.tree.root else {})


def _from_folder(run: RunContext, folder: Path) -> Files:
    """It is laid over the baseline, so it may hold the changed files alone."""
    state, project = run.state, Path(run.state.goal.file).parent

    def was_passed_over(path: str) -> bool:
        """It lay in the project when the run began and was not provided: it may be secret, or an old output."""
        old = project / path
        if not old.is_file() or old.stat().st_mtime > state.started.at.timestamp():
            return False
        return read_regular(folder, path, MAX_SOURCE_BYTES) == read_regular(project, path, MAX_SOURCE_BYTES)

    listed = look_into(folder / Path(state.goal.file).name).files
    own = (path for path in listed if not (is_dotted(path) or (folder / path).is_relative_to(run.dir.workspace)))
    new = [path for path in own if not (is_locked(state, path) or path in HARNESS_FILES or was_passed_over(path))]
    contents = {path: read_regular(folder, path, MAX_SOURCE_BYTES) for path in (*_base(run), *new)}
    return {path: data for path, data in contents.items() if data is not None}


async def _from_patch(run: RunContext, patch: Path) -> Files:
    """Against the provided files, as `ari diff` writes one, or else against the baseline that the run made of them."""
    if not shutil.which("git"):
        raise BadInput("Applying a patch needs git. Install it, or apply the patch to a copy and name that folder.")
    base, problem = _base(run), ""
    for sources in (run.state.sources({}), base):
        with tempfile.TemporaryDirectory() as top:
            folder = Path(top) / "files"
            fill(folder, Contents(sources, {}), run.state, run.blobs)
            env = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CEILING_DIRECTORIES": top}
            for strip in ("-p1", "-p0", "-p2"):
                done = await call(
                    ["git", "apply", strip, "--ignore-whitespace", str(patch.resolve())], env=env, cwd=folder
                )
                if not done.returncode:
                    files = {path: read_regular(folder, path, MAX_SOURCE_BYTES) for path, _ in walk(folder)}
                    return dict.fromkeys(base) | files
                problem = problem or done.stderr
    raise BadInput(
        f"{patch} is no patch that fits the run's files ({one_line(problem, 300)}). "
        "Make one with `git diff` against those, or name a folder."
    )


def _changes(run: RunContext, files: Files, place: Path) -> Changes:
    state, base, provided = run.state, _base(run), run.state.sources({})
    assert state.tree.root is not None
    changed = {
        path: data for path, data in files.items() if (data is not None and sha256(data)) != base.get(path, False)
    }
    hidden = {file.sha256 for file in state.inputs.values() if file.access == "hidden"}
    if len(changed) > MOST_FILES:
        raise BadInput(f"{place} differs in more than {MOST_FILES:,} files, which is the limit. Leave out its outputs.")
    for path, data in changed.items():
        if is_locked(state, path):
            raise BadInput(
                f"{place} changes {path}, which is protected: every candidate gets the original. Restore it."
            )
        if data and (sha256(data) in hidden or run.keys.found_in(data)):
            raise BadInput(f"{path} is a copy of a hidden file or holds a key, and models would see it. Leave it out.")
    if not changed:
        raise BadInput(f"{place} does not differ from the baseline's files. Paths in it are as in the goal's folder.")
    changes = state.tree.root.changes | {
        path: data if data is None else run.blobs.put(data) for path, data in changed.items()
    }
    return {path: blob for path, blob in sorted(changes.items()) if blob != provided.get(path)}
