"""`Build:` runs once for given sources, and is never timed. Each step then starts with what it made."""

import asyncio
import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from ari.context import RunContext
from ari.executors.handover import regular_files
from ari.executors.protocol import Job, StepResult
from ari.measure.staging import Contents, fill
from ari.measure.steps import link, neighbours, step_in, with_room_above
from ari.records import fingerprint

BUILDS = "builds"


@dataclass(frozen=True)
class Build:
    command: str
    folder: Path  # Later steps can read it, since a built program may name its libraries by their whole path.
    result: StepResult
    products: tuple[str, ...]

    def copy_into(self, folder: Path, contents: Contents, skip: str) -> None:
        """`folder` is newly filled. Times of change come along, so that `make` finds nothing left to do."""
        kept, made = re.compile(skip), set(self.products)
        for path, status in regular_files(self.folder):
            target = folder / path
            if os.path.realpath(target) != os.path.join(os.path.realpath(folder), path):  # noqa: PTH118
                continue  # It would be written through the link to a shared input.
            with suppress(OSError):
                if path in made and path not in contents.locked and not kept.search(path):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(self.folder / path, target)
                os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
        self._copy_links_and_folders(folder, kept)

    def _copy_links_and_folders(self, folder: Path, kept: re.Pattern[str]) -> None:
        real = folder.resolve()
        for parent, folders, files in self.folder.walk():
            for source in (parent / name for name in (*folders, *files)):
                path = str(source.relative_to(self.folder))
                target = real / path
                if not (os.path.lexists(target) or kept.search(path)) and target.parent.resolve() == target.parent:
                    with suppress(OSError):
                        if source.is_symlink():
                            target.symlink_to(source.readlink())
                        elif source.is_dir():
                            target.mkdir()


@cache
def _codec() -> TypeAdapter[Build]:
    return TypeAdapter(Build)


async def build(run: RunContext, command: str, contents: Contents, owner: str) -> Build:
    goal = run.state.goal
    key = (
        "build-"
        + fingerprint(
            [command, contents.copies, contents.links, contents.spare, goal.environment, run.state.environment]
        )[:16]
    )
    top = run.dir.scratch(BUILDS) / key
    folder, staged, done = with_room_above(top / "build", goal), top / "staged", top / "done.json"
    async with run.lock(key):
        if not done.exists():
            beside = neighbours(folder, goal)
            if not run.executor.has(key):
                await asyncio.to_thread(fill, folder, contents, run.state, run.blobs)
                link(beside)
                staged.touch()
            step = step_in(run, folder, command, (*map(Path, contents.links.values()), *beside))
            step = replace(step, timeout=max(run.timeout, run.settings.command_timeout))
            (result,) = (await run.executor.run(Job(key, [step], queued=True, owner=owner))).steps
            done.write_bytes(_codec().dump_json(Build(command, folder, result, tuple(written_since(staged, folder)))))
            run.executor.forget(key)
    return _codec().validate_json(done.read_bytes())


def written_since(mark: Path, folder: Path) -> list[str]:
    """By time of change, since a deterministic program writes the very bytes that were there."""
    since = mark.stat().st_ctime_ns
    return sorted(path for path, status in regular_files(folder) if status.st_ctime_ns > since and path.isprintable())
