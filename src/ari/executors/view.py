"""Which files a step sees. Every sandbox and container is set up from the same list."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from ari.executors.protocol import Step

_SYSTEM = """
    usr bin sbin lib lib32 lib64 opt nix/store gnu/store sys/devices/system
    etc/ld.so.* etc/alternatives etc/passwd etc/group etc/hosts etc/nsswitch.conf etc/localtime etc/os-release
    etc/fonts etc/matplotlibrc etc/python3* etc/java* etc/R etc/openmpi etc/OpenCL
    System Library/Developer Library/Frameworks private/var/db/timezone private/var/select
"""
_NETWORK = "etc/resolv.conf etc/ssl etc/pki etc/ca-certificates etc/crypto-policies etc/services"


class Mount(NamedTuple):
    """Paths are strings: this is worked out for every step, and pathlib would take milliseconds."""

    target: str
    source: str
    mode: Literal["read", "write", "hide"]


@cache
def system_roots(network: bool = False) -> tuple[Path, ...]:
    patterns = (_SYSTEM + _NETWORK if network else _SYSTEM).split()
    return tuple(path for pattern in patterns for path in Path("/").glob(pattern))


@cache
def kernel_controls() -> tuple[str, ...]:
    """The entries of /proc that root can write even with no capabilities. For other users, none."""
    entries = [path for path in Path("/proc").glob("[!0-9]*") if not path.is_symlink()] if os.geteuid() == 0 else []
    return tuple(str(path) for path in entries if path.is_dir() or path.stat().st_mode & 0o222)


def lies_in(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def mounts_for(step: Step, software: Sequence[Path], private: Sequence[Path]) -> list[Mount]:
    """Outermost first; the innermost mount decides.

    At the same path, what the step lists beats what is private, which beats software.
    """
    folder = os.path.realpath(step.folder)
    inner = [path for path in step.readable if path.is_relative_to(step.folder) or path.is_relative_to(folder)]
    inputs = _readable(dict.fromkeys(step.readable).keys() - set(inner))
    installed = _installed(tuple(software))
    sources = {mount.source for mount in (*installed, *inputs)}
    candidates = (*map(str, private), *(f"{source}/.env" for source in sources))
    secrets = {os.path.realpath(path) for path in candidates if os.access(path, os.F_OK)}
    secrets -= {mount.source for mount in inputs}
    around = {secret: sources.intersection(_with_parents(secret)) for secret in secrets}
    masks = [
        Mount(mount.target + secret.removeprefix(mount.source), secret, "hide")
        for secret, holders in around.items()
        for mount in (*installed, *inputs)
        if mount.source in holders
    ]
    own = [Mount(target, folder, "write") for target in (folder, str(step.folder))]
    by_target = {mount.target: mount for mount in (*installed, *masks, *inputs, *own, *_protected(step.folder, inner))}
    return _without_redundant(sorted(by_target.values()))


def aliases(mounts: Sequence[Mount]) -> set[Mount]:
    """Those that only give another name to what is readable anyway, as /lib does. A link is as good, and quicker."""
    by_target = {mount.target: mount for mount in mounts}
    holders = {outer for target in by_target for outer in _with_parents(target)[1:]}

    def is_alias(mount: Mount) -> bool:
        alone = mount.target not in holders and by_target.keys().isdisjoint(_with_parents(mount.target)[1:])
        shown = next((by_target[outer] for outer in _with_parents(mount.source) if outer in by_target), None)
        return alone and shown is not None and shown.mode == "read" and shown.target == shown.source

    return {mount for mount in mounts if mount.mode == "read" and mount.target != mount.source and is_alias(mount)}


def granted_paths(mounts: Sequence[Mount]) -> Iterator[tuple[str, bool]]:
    """(path, writable) for a sandbox that can only grant: a folder that holds a secret is granted entry by entry."""
    secrets = [mount.source for mount in mounts if mount.mode == "hide"]
    pending = list({(mount.source, mount.mode == "write") for mount in mounts if mount.mode != "hide"})
    while pending:
        path, writable = pending.pop()
        if not any(secret != path and lies_in(secret, path) for secret in secrets):
            yield path, writable
            continue
        with os.scandir(path) as entries:
            pending += [
                (entry.path, writable) for entry in entries if not (entry.path in secrets or entry.is_symlink())
            ]


@cache
def _installed(roots: tuple[Path, ...]) -> list[Mount]:
    return _readable(roots)


def _readable(paths: Iterable[Path]) -> list[Mount]:
    """Each path under its own name and, if that is or passes a link, under its real one."""
    real = {str(path): os.path.realpath(path) for path in paths if os.access(path, os.F_OK)}
    return [Mount(target, source, "read") for given, source in real.items() for target in (given, source)]


def _protected(folder: Path, paths: Sequence[Path]) -> Iterator[Mount]:
    """Earlier steps could write here, so a path that now passes a link is not followed."""
    real_folder = folder.resolve()
    for path in paths:
        plain = str(real_folder / path.relative_to(folder) if path.is_relative_to(folder) else path)
        if os.path.realpath(plain) == plain and (path.is_file() or path.is_dir()):
            yield Mount(plain, plain, "read")


def _without_redundant(mounts: Sequence[Mount]) -> list[Mount]:
    kept: dict[str, Mount] = {}
    for mount in mounts:
        around = next((kept[outer].mode for outer in _with_parents(mount.target) if outer in kept), "hide")
        if mount.mode != around:
            kept[mount.target] = mount
    return list(kept.values())


@lru_cache(maxsize=1024)
def _with_parents(path: str) -> tuple[str, ...]:
    """Innermost first."""
    parent = os.path.dirname(path)  # noqa: PTH120
    return (path, *_with_parents(parent)) if parent != path else (path,)
