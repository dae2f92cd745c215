"""Chooses from `ear/` what may be published, into `ear_published/`."""

import asyncio
import hashlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ari.bundle.archive import MIB, file_mode
from ari.bundle.contents import contents
from ari.bundle.ear import EAR, generated_files
from ari.bundle.manifest import MANIFEST, MAX_FILES, Entry, Manifest, bundle_digest, is_inside
from ari.bundle.policy import POLICY, Policy, is_denied, read_policy
from ari.config.keys import Keys
from ari.context import RunContext
from ari.errors import BadInput
from ari.records import hash_file, pretty_json
from ari.rundir.reader import JournalReader
from ari.tools.catalog import tool

PUBLISHED = "ear_published"

_LONGEST_KEY = 8192


def curate(run: JournalReader, keys: Keys) -> Manifest:
    """Raises BadInput, and leaves no bundle, if a chosen file is too large or holds a key."""
    ear, published, draft = run.dir / EAR, run.dir / PUBLISHED, run.dir / f".{PUBLISHED}.partial"
    shutil.rmtree(draft, ignore_errors=True)
    try:
        policy = read_policy(ear)
        included = [path for path in _files(ear, policy) if policy.includes(path) and path != MANIFEST]
        inputs = run.state.inputs.values()
        hidden = {file.sha256 for file in inputs if file.access == "hidden"} - set(run.state.sources({}).values())
        chosen = _publishable(run, policy, included, hidden)
        if not 0 < len(chosen) <= MAX_FILES:
            raise BadInput(f"A bundle holds 1 to {MAX_FILES} files, not {len(chosen)}. Correct {ear / POLICY}.")
        files = tuple(_admit(ear, path, draft, policy, keys, hidden) for path in chosen)
        manifest = Manifest(
            checkpoint_id=run.dir.id,
            created_at=f"{run.state.started.at:%Y-%m-%dT%H:%M:%SZ}",  # Not now: the tarball must never vary.
            publish=policy.model_dump(exclude={"include", "exclude"}),
            files=files,
            excluded_count=len(included) - len(chosen),
            bundle_sha256=bundle_digest(files),
        )
        (draft / MANIFEST).write_bytes(pretty_json(manifest))
    except BadInput:
        shutil.rmtree(draft, ignore_errors=True)
        raise
    finally:
        shutil.rmtree(published, ignore_errors=True)
    draft.rename(published)
    return manifest


def _files(ear: Path, policy: Policy) -> Iterator[str]:
    for folder, _, names in os.walk(ear):  # It enters no linked folder.
        for file in (Path(folder, name) for name in names):
            path = file.relative_to(ear).as_posix()
            leads_outside = file.is_symlink() and not Path(os.path.realpath(file)).is_relative_to(ear.resolve())
            if file.is_file() and (policy.names(path) or not leads_outside):
                yield path


def _publishable(run: JournalReader, policy: Policy, paths: list[str], hidden: set[str]) -> list[str]:
    ear, generated = run.dir / EAR, generated_files(run.dir)

    def is_private(path: str) -> bool:
        file = ear / path
        if file.is_symlink() and policy.excludes(os.path.relpath(file.resolve(), ear.resolve())):
            return True
        stray_dotfile = path not in generated and "/." in f"/{path}"
        return stray_dotfile or (bool(hidden) and hash_file(file) in hidden)

    return sorted(path for path in paths if not policy.excludes(path) and (policy.names(path) or not is_private(path)))


def _admit(ear: Path, path: str, draft: Path, policy: Policy, keys: Keys, hidden: set[str]) -> Entry:
    remedy = f"or list it under `exclude:` in {ear / POLICY}"
    if not is_inside(path) or not path.isprintable():
        raise BadInput(f"{EAR}/{path!r} has a name that other systems cannot store. Rename it, {remedy}.")
    source, copy = ear / path, draft / path
    if source.stat().st_size > policy.max_file_mb * MIB:
        raise BadInput(f"{EAR}/{path} is larger than {policy.max_file_mb:g} MiB. Raise `max_file_mb`, {remedy}.")
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, copy)
    if private := _private_part(copy, path, keys, set() if policy.names(path) else hidden):
        raise BadInput(f"{EAR}/{private}, so nothing is published. Take it out, {remedy}.")
    copy.chmod(file_mode(copy))
    return Entry.of(draft, path)


def _private_part(file: Path, path: str, keys: Keys, hidden: set[str]) -> str | None:
    """What in this file, or in what it packs, must not be published."""
    for name, stream in contents(file, path):
        window, digest = b"", hashlib.sha256()
        while chunk := stream.read(MIB):
            window = window[-_LONGEST_KEY:] + chunk
            digest.update(chunk)
            if keys.would_leak(window):
                return f"{name} holds a key or token"
        if name != path and (is_denied(name) or (window and digest.hexdigest() in hidden)):
            return f"{name} is a private file"
    return None


@tool("transform")
async def curate_ear(run: RunContext) -> dict[str, Any]:
    """Copy what publish.yaml allows from ear/ into ear_published/, and fix its digest."""
    manifest = await asyncio.to_thread(curate, run.journal, run.keys)
    return {"files": len(manifest.files), **manifest.model_dump(include={"bundle_sha256", "excluded_count"})}
