"""Builds `ear/`, the experiment's artifact repository, from the journal and with no model."""

import asyncio
import json
import os
import shutil
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from ari.bundle.archive import MIB, file_mode
from ari.bundle.documents import documents, write_history
from ari.bundle.manifest import OBSERVATIONS
from ari.bundle.policy import Policy, read_policy
from ari.bundle.recipe import Recipe, data_place
from ari.context import RunContext
from ari.errors import BadInput
from ari.records import hash_file, sha256
from ari.rundir.events import Input
from ari.rundir.paths import RunDir, write_atomically
from ari.text import first_of
from ari.tools.catalog import tool
from ari.tree import Node

EAR = "ear"
EAR_MANIFEST = "ear_manifest.json"
MAX_SHARED_FILES = 2000
MOST_SEEDS_WITH_ARTIFACTS = 20

Content = bytes | Path


def generated_files(run: RunDir) -> dict[str, str]:
    """What the last build put into `ear/`: path to SHA-256."""
    try:
        return {file["path"]: file["sha256"] for file in json.loads((run / EAR_MANIFEST).read_bytes())["files"]}
    except FileNotFoundError, ValueError, KeyError:
        return {}


@tool("transform")
async def generate_ear(run: RunContext) -> dict[str, Any]:
    """Assemble ear/: the code, the evidence, and a script that reproduces the result."""
    return {"ear_dir": EAR, "files": len(await asyncio.to_thread(build_ear, run))}


def build_ear(run: RunContext) -> dict[str, str]:
    """Bring `ear/` up to date. The user's own files stay, and so do their edits of files that would not change."""
    subject, winner, policy = run.state.subject, run.state.winner, read_policy(run.dir / EAR)
    if subject is None:
        raise BadInput(f"{run.dir.id} has no valid result, so there is nothing to bundle.")
    recipe = Recipe(run.state, run.blobs)
    contents, missing = _inputs(run, policy)
    for place, blob in recipe.blobs.items():
        if run.blobs.path(blob).stat().st_size <= policy.max_file_mb * MIB or policy.names(place):
            contents[place] = run.blobs.path(blob)
        else:
            missing.append({"path": place.partition("/")[2], "place": place, "reason": _too_large(policy)})
    # Of a figure's formats only PNG holds no date, which would change the digest.
    contents |= {f"figures/{figure.name}": figure for figure in run.dir.path.glob("fig_*.png")}
    contents |= {evidence.name: evidence for evidence in run.dir.path.glob("evidence.json")}
    contents |= _measured(run, subject, policy)
    contents |= documents(run, subject, recipe, policy.license, missing)
    hashes = _update(run.dir, contents)
    (run.dir / f".{OBSERVATIONS}").unlink(missing_ok=True)
    write_history(run, subject, recipe)
    listing = [{"path": path, "sha256": digest} for path, digest in sorted(hashes.items())]
    run.dir.write_json(EAR_MANIFEST, {"winner": winner and winner.id, "files": listing, "missing": missing})
    return hashes


def _measured(run: RunContext, subject: Node, policy: Policy) -> dict[str, Content]:
    """The table of observations, and the artifacts of the measurements that the paper rests on."""
    state, result = run.state, run.state.confirmation
    sides = (result.candidate_measurements, result.baseline_measurements) if result else ()
    ids = [used for side in sides for used in side[:MOST_SEEDS_WITH_ARTIFACTS]]
    searched = [node.measurement for node in (subject, state.tree.baseline) if node and node.measurement]
    contents: dict[str, Content] = {
        f"artifacts/{state.tree[found.node].name}/seed-{found.seed}/{path}": run.blobs.path(blob)
        for found in (*searched, *map(state.measurements.__getitem__, ids))
        for path, blob in found.artifacts.items()
    }
    if state.outcomes or any(found.rows for found in searched):  # Otherwise `evidence.json` holds every value.
        from ari.analysis import export

        with (table := run.dir / f".{OBSERVATIONS}").open("wb") as file:
            export.write_csv(*export.selected(run.journal, {}), file)
        contents[OBSERVATIONS] = table
    large = [
        place
        for place, file in contents.items()
        if isinstance(file, Path) and file.stat().st_size > policy.max_file_mb * MIB and not policy.names(place)
    ]
    if large:
        advice = "Name them under `include:` in ear/publish.yaml to have them in it."
        run.journal.notice(f"The bundle lacks what is {_too_large(policy)}: {first_of(large, 3)}. {advice}", "warning")
    return {place: file for place, file in contents.items() if place not in large}


def _inputs(run: RunContext, policy: Policy) -> tuple[dict[str, Content], list[dict[str, str]]]:
    """The hidden and shared inputs that may go in, and why each of the others may not."""
    contents: dict[str, Content] = {}
    missing = []
    for file in run.state.inputs.values():
        place = data_place(file.path)
        found: dict[str, Path] | str
        if file.access == "hidden" and not policy.names(place):
            found = "hidden from the search"
        elif file.shared:
            found = _shared(file, policy, run.state.started.at)
        else:
            found = {place: run.blobs.path(file.sha256)} if file.access == "hidden" else {}
        if isinstance(found, str):
            missing.append({"path": file.path, "place": place, "reason": found})
        else:
            contents |= found
    return contents, missing


def _shared(file: Input, policy: Policy, began: datetime) -> dict[str, Path] | str:
    """Its files by their places in the bundle, or why it is left out."""
    source, place = Path(file.source), data_place(file.path)
    inside = (Path(folder, name) for folder, folders, names in os.walk(source) for name in (*folders, *names))
    named = policy.names(place)
    parts = list(islice(inside, None if named else MAX_SHARED_FILES + 1)) if source.is_dir() else [source]
    if len(parts) > MAX_SHARED_FILES and not named:
        return f"more than {MAX_SHARED_FILES} files"
    root = source.resolve()
    if not named and any(not part.resolve().is_relative_to(root) for part in parts):
        return "holds a link that leads outside it"
    files = {Path(place, part.relative_to(source)).as_posix(): part for part in parts if part.is_file()}
    if not named and sum(part.stat().st_size for part in files.values()) > policy.max_file_mb * MIB:
        return _too_large(policy)
    # The run keeps no copy of a shared input, so what is there now may not be what was measured.
    if not files or any(part.stat().st_mtime > began.timestamp() for part in files.values()):
        return "changed or removed since the run began"
    return files


def _too_large(policy: Policy) -> str:
    return f"larger than {policy.max_file_mb:g} MiB"


def _update(run: RunDir, contents: dict[str, Content]) -> dict[str, str]:
    ear, before = run / EAR, generated_files(run)
    for path in before.keys() - contents.keys():
        (ear / path).unlink(missing_ok=True)
        for folder in Path(path).parents[:-1]:
            if (ear / folder).is_dir() and not any((ear / folder).iterdir()):
                (ear / folder).rmdir()
    hashes = {}
    for path, content in contents.items():
        target = ear / path
        hashes[path] = sha256(content) if isinstance(content, bytes) else hash_file(content)
        if hashes[path] == before.get(path) and target.exists():
            continue
        if isinstance(content, bytes):
            write_atomically(target, content)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            partial = Path(shutil.copyfile(content, run / ".ear.partial"))
            partial.replace(target)
        target.chmod(file_mode(target))
    return hashes
