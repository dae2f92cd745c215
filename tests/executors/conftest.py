import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support.needs import need_programs
from support.places import KEY, Place, StandIn, build_busybox_root
from support.slurm import running_slurm


@pytest.fixture(autouse=True)
def a_key_and_a_quick_python(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")


@pytest.fixture(scope="session")
def slurm_cluster():
    with running_slurm() as cluster:
        yield cluster


@pytest.fixture
def slurm(slurm_cluster, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", slurm_cluster.variables["SLURM_CONF"])
    return slurm_cluster


@pytest.fixture(scope="session")
def busybox_root(tmp_path_factory):
    return build_busybox_root(tmp_path_factory.mktemp("image") / "root")


@pytest.fixture(scope="session")
def own_podman(busybox_root):
    """A folder with a `podman` that keeps its images apart from the user's, and has one named `mini`."""
    need_programs("podman", "runc")
    with tempfile.TemporaryDirectory(prefix="podman-") as home:
        options = f"--root {home}/root --runroot {home}/run --tmpdir {home}/tmp --storage-driver vfs --runtime runc"
        options += " --cgroup-manager cgroupfs --events-backend none"
        podman = Path(home, "podman")
        podman.write_text(f'#!/bin/sh\nexec {shlex.quote(shutil.which("podman"))} {options} "$@"\n')
        podman.chmod(0o755)
        archive = shutil.make_archive(f"{home}/mini", "tar", busybox_root)
        subprocess.run([podman, "import", "-q", archive, "localhost/mini"], check=True, capture_output=True)
        yield home


@pytest.fixture
def settings_for(request, tmp_path, monkeypatch):
    def settings(kind):
        if kind in ("bwrap", "landlock", "none"):
            need_programs(*["bwrap"] * (kind == "bwrap"))
            return {"sandbox": kind}
        if kind == "slurm":
            request.getfixturevalue("slurm")
            return {"executor": "slurm"}
        if kind == "apptainer":
            need_programs("apptainer")
            return {"container_image": str(request.getfixturevalue("busybox_root"))}
        if kind == "podman":
            monkeypatch.setenv("PATH", f"{request.getfixturevalue('own_podman')}:{os.environ['PATH']}")
            # Podman's default limits are higher than some machines allow.
            limits = ["--ulimit", "nofile=1024:1024", "--ulimit", "nproc=1024:1024"]
            return {"container_image": "localhost/mini", "container_options": limits}
        return StandIn(tmp_path / "scheduler", kind, monkeypatch).settings

    return settings


@pytest.fixture
async def make_place(tmp_path):
    places = []

    def make(settings=None, goal=None, folder=None):
        places.append(Place(folder or tmp_path / "goal", settings, goal))
        return places[-1]

    yield make
    for place in places:
        await place.executor.close()
