"""Finds a sandbox that really confines on this machine, and what software experiments get in it."""

import json
import shlex
import shutil
import socket
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ari.errors import BadInput
from ari.executors.containers import bare_container, identify
from ari.executors.hardware import caches, describe_host, instruction_sets
from ari.executors.protocol import Step
from ari.executors.runner import run_step
from ari.executors.site import Share, Site, Toolchain
from ari.executors.toolchain import experiment_toolchain, with_python
from ari.protocol.measurement import Environment, Host
from ari.text import one_line

REMEDY = (
    "Install bubblewrap (`apt install bubblewrap`, `dnf install bubblewrap`), use a kernel with Landlock, or set "
    "ARI_CONTAINER_IMAGE. `--sandbox none` lets model-written code do all that you can."
)
COMPILERS = ("gcc", "g++", "gfortran", "clang", "icx", "ifx", "nvcc", "rustc")
_SANDBOXES = ("bwrap", "landlock", "apptainer")
_SELF_TEST = """
echo ok >own || exit 1
cat ../canary >/dev/null 2>&1 && echo "leak=it let a file outside be read"
(echo changed >../canary) 2>/dev/null
(: <>/dev/tcp/127.0.0.1/{port}) 2>/dev/null && echo "leak=it let a connection out"
(: >>/proc/sys/vm/swappiness) 2>/dev/null && echo "leak=it lets root change kernel settings; run ARI as another user"
true
"""
_SOFTWARE = """
for name in {compilers}; do
    command -v $name >/dev/null && version=$($name --version 2>/dev/null) &&
        echo "compiler=$name $(echo "$version" | grep -m1 -E '[0-9][.][0-9]')"
done >compilers &
python=$(command -v python3 || command -v python) && "$python" -c {inventory}
wait; cat compilers
"""


async def survey(
    site: Site, folders: Sequence[Path], home: Path, gpus: Sequence[str] = (), loaded: Mapping[str, str] | None = None
) -> tuple[Site, Environment]:
    """The site with its sandbox and software settled. Raises BadInput if no sandbox passes."""
    home.mkdir(parents=True, exist_ok=True)
    if site.container is None:
        toolchain = (
            site.toolchain if site.toolchain.python else await experiment_toolchain(site, folders, home, loaded or {})
        )
        return await choose_sandbox(replace(site, toolchain=toolchain), home, gpus)
    programs = tuple(str(folder / "bin") for folder in folders)
    toolchain = Toolchain(tuple(folders), programs)
    site = replace(site, sandbox="container", container=await identify(site.container), toolchain=toolchain)
    try:
        environment, python = await examine(site, home, gpus)
    except BadInput as error:
        raise BadInput(f"The container does not work: {error}. Check ARI_CONTAINER_IMAGE and its engine.") from error
    site = replace(site, toolchain=with_python(replace(toolchain, python=python), home))
    return site, (await examine(site, home))[0] if (home / "packages").exists() else environment


async def choose_sandbox(site: Site, home: Path, gpus: Sequence[str] = ()) -> tuple[Site, Environment]:
    home.mkdir(parents=True, exist_ok=True)
    reasons = []
    for sandbox in _SANDBOXES if site.sandbox == "auto" else (site.sandbox,):
        try:
            candidate = replace(site, sandbox=sandbox)
            if sandbox == "apptainer":
                candidate = replace(site, sandbox="container", container=bare_container(home / "empty"))
            return candidate, (await examine(candidate, home, gpus))[0]
        except BadInput as error:
            reasons.append(f"\n  {sandbox}: {error}")
    raise BadInput(f"No sandbox works on {describe_host().name}.{''.join(reasons)}\n{REMEDY}")


async def examine(site: Site, home: Path, gpus: Sequence[str] = ()) -> tuple[Environment, str | None]:
    """Tests the sandbox and lists its software in one step. Also gives the path of its Python."""
    if site.sandbox == "bwrap" and not shutil.which("bwrap"):
        raise BadInput("it is not installed")
    inventory = Path(__file__).with_name("inventory.py").read_text(encoding="utf-8")
    with (
        tempfile.TemporaryDirectory(prefix=".probe-", dir=home.parent) as name,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        canary, folder = Path(name, "canary"), Path(name, "step")
        canary.write_text("untouched")
        folder.mkdir()
        script = _SOFTWARE.format(inventory=shlex.quote(inventory), compilers=" ".join(COMPILERS)) + _SELF_TEST.format(
            port=listener.getsockname()[1]
        )
        result = await run_step(Step(script, folder, timeout=120), site, Share(1, tuple(gpus)))
        changed = canary.read_text() != "untouched"
    facts = [line.split("=", 1) for line in result.stdout.splitlines() if "=" in line]
    leaks = [value for name, value in facts if name == "leak"] + ["it let a file outside be changed"] * changed
    software: dict[str, Any] = next((json.loads(value) for name, value in facts if name == "inventory"), {})
    if not result.ok or (site.toolchain.python and not software):
        raise BadInput(one_line(result.stderr, 400) or f"its test {result.problem or 'could not start Python'}")
    if leaks and site.sandbox != "none":
        raise BadInput(leaks[0])
    python = software.pop("executable", None)
    compilers = dict(value.split(" ", 1) for name, value in facts if name == "compiler")
    software |= {"instruction_sets": instruction_sets(), "caches": caches(), "own_imports": site.toolchain.own_imports}
    return Environment(host=host_of(site), compilers=compilers, **software), python


def host_of(site: Site, **facts: object) -> Host:
    container = site.container
    sandbox = "seatbelt" if (site.sandbox, sys.platform) == ("landlock", "darwin") else site.sandbox
    confinement = {
        "sandbox": container.engine if container else sandbox,
        "container": f"{container.image.partition('@')[0]}@{container.digest}"
        if container and container.digest
        else None,
    }
    return describe_host().model_copy(update=confinement | facts)
