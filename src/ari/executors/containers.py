"""A container in place of the sandbox: the image supplies the software, and the host only the step's own files."""

import asyncio
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ari.errors import BadInput
from ari.executors.handover import regular_files
from ari.executors.process import call, login_variables
from ari.executors.protocol import Step
from ari.executors.site import Container, Limits, Share
from ari.executors.view import Mount, kernel_controls
from ari.executors.watchdog import memory_limit
from ari.records import hash_file, sha256
from ari.text import one_line

FILE_ENGINES = ("apptainer", "singularity")
_ENGINE_VARIABLES = ("XDG_", "CONTAINERS_", "DOCKER_", "DBUS_SESSION", "APPTAINER_TMPDIR", "SINGULARITY_TMPDIR")


async def identify(container: Container) -> Container:
    """Settles the engine and the digest. Nothing is pulled: compute nodes seldom have a network."""
    is_file = Path(container.image).exists()
    suitable = FILE_ENGINES if is_file else ("podman", "docker")
    engines = suitable if container.engine == "auto" else (container.engine,)
    if not is_file and (engines[0] in FILE_ENGINES or container.image.endswith(".sif") or "://" in container.image):
        raise BadInput(f"There is no image file {container.image}. Make one with `apptainer pull`, and name that.")
    engine = next(filter(shutil.which, engines), None)
    if engine is None:
        raise BadInput(f"The image {container.image} needs {' or '.join(engines)} on the PATH. Install or load it.")
    if engine in FILE_ENGINES:
        return replace(container, engine=engine, digest=await asyncio.to_thread(_digest, Path(container.image)))
    inspect = [engine, "image", "inspect", "--format", "{{.Id}}", "--", container.image]
    reply = await call(inspect, env=login_variables(*_ENGINE_VARIABLES))
    if reply.returncode:
        raise BadInput(
            f"{engine} has no image {container.image} ({one_line(reply.stderr, 300)}). Fetch it with `{engine} pull`."
        )
    return replace(container, engine=engine, digest="sha256:" + reply.stdout.strip().removeprefix("sha256:"))


def bare_container(root: Path) -> Container:
    """Apptainer as a mere sandbox: an empty image, on which the host's own system is mounted."""
    engine = next(filter(shutil.which, FILE_ENGINES), None)
    if engine is None:
        raise BadInput("it is not installed")
    for folder in ("etc", "tmp", "var/tmp", "proc", "sys", "dev"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    return Container(engine, str(root))


def order(
    container: Container,
    argv: Sequence[str],
    env: Mapping[str, str],
    step: Step,
    mounts: Sequence[Mount],
    share: Share,
    limits: Limits,
    temporary: Path,
) -> dict[str, Any]:
    """What the keeper needs to run `argv` in the container, and to clear it away."""
    binds = [f"{temporary}/tmp:/tmp", *(_bind(mount, temporary, mounts) for mount in mounts)]
    (temporary / "tmp").mkdir()
    # Set by `env` inside, because engines split and expand the values of their own options.
    inside = ["env", "HOME=/tmp", "TMPDIR=/tmp", *(f"{name}={value}" for name, value in env.items()), *argv]
    outside = {"env": login_variables(*_ENGINE_VARIABLES)}
    if container.engine in FILE_ENGINES:
        command = [container.engine, "--silent", "exec", "--containall", "--no-privs", "--no-eval"]
        command += ["--no-mount", "hostfs,bind-paths,cwd", "--pwd", str(step.folder)]
        command += [] if step.network else ["--net", "--network", "none"]
        command += ["--nv"] if share.gpus else []
        binds += [f"{path}:{path}:ro" for path in kernel_controls()]
        command += [part for bind in binds for part in ("--bind", bind)]
        return outside | {"argv": [*command, *container.options, container.image, *inside]}

    command = [container.engine, "run", "--rm", "--name", temporary.name, "--pull", "never", "--log-driver", "none"]
    command += ["--read-only", "--cap-drop", "all", "--security-opt", "no-new-privileges", "--entrypoint", ""]
    command += ["--network", "host" if step.network else "none", "--workdir", str(step.folder), "--shm-size", "1g"]
    command += [part for bind in binds for part in ("--volume", bind)]
    if container.engine == "docker":
        # Its processes are the daemon's and not ours, so the watchdog cannot see them.
        command += ["--user", f"{os.getuid()}:{os.getgid()}", "--pids-limit", str(limits.processes)]
        command += ["--memory", str(memory_limit(limits)), "--memory-swap", str(memory_limit(limits))]
        command += ["--gpus", f'"device={",".join(share.gpus)}"'] if share.gpus else []
    else:
        command += ["--http-proxy=false", "--security-opt", "label=disable", "--stop-timeout", "0"]
        command += [part for gpu in share.gpus for part in ("--device", f"nvidia.com/gpu={gpu}")]
    return outside | {
        # By digest, so that a tag which moves during the run changes nothing.
        "argv": [*command, *container.options, container.digest, *inside],
        "cleanup": [container.engine, "rm", "--force", temporary.name],
    }


def _bind(mount: Mount, temporary: Path, mounts: Sequence[Mount]) -> str:
    if set(":,") & set(mount.source + mount.target):
        raise BadInput(f"A container cannot mount {mount.target}, whose path holds a colon or a comma. Rename it.")
    if mount.mode != "hide":
        return f"{mount.source}:{mount.target}:{'rw' if mount.mode == 'write' else 'ro'}"
    # An empty stand-in, with the points on which inner mounts will rest.
    cover = temporary / f"cover-{mounts.index(mount)}"
    for inner in mounts:
        if Path(inner.target).is_relative_to(mount.target):
            point = cover / Path(inner.target).relative_to(mount.target)
            point.parent.mkdir(parents=True, exist_ok=True)
            point.mkdir(exist_ok=True) if Path(inner.source).is_dir() else point.touch()
    return f"{cover}:{mount.target}:ro"


def _digest(image: Path) -> str:
    if image.is_file():
        return f"sha256:{_file_digest(image)}"
    listing = "".join(f"{_file_digest(image / path)}  {path}\n" for path in sorted(dict(regular_files(image))))
    return f"sha256:{sha256(os.fsencode(listing))}"


def _file_digest(file: Path) -> str:
    return hash_file(file) if os.access(file, os.R_OK) else "unreadable"
