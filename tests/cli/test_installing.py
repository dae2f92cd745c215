"""ARI works when installed outside the checkout. To be quick, the new environment borrows this one's libraries."""

import json
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from support.goals import researcher, write_goal
from support.needs import REPOSITORY, need_programs


def sh(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def files_in(package):
    return {path.relative_to(package) for path in package.rglob("*.*") if "__pycache__" not in path.parts}


def wheel_of(source):
    sh(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=source)
    return next(source.glob("dist/*.whl"))


def git_url_of(source):
    need_programs("git")
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-q", "-m", "All"]):
        sh("git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package_of", [wheel_of, git_url_of])
def test_an_installed_copy_has_every_file_and_runs(package_of, model, tmp_path):
    source, environment = tmp_path / "source", tmp_path / "environment"
    for name in ("src", "examples"):
        shutil.copytree(REPOSITORY / name, source / name, ignore=shutil.ignore_patterns("__pycache__", "workspace"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(REPOSITORY / name, source)
    venv.create(environment, symlinks=True)
    site = Path(sysconfig.get_path("purelib", vars={"base": environment}))
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    alone = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--ignore-installed"]

    sh(environment / "bin/python", "-m", "pip", "install", "--quiet", *alone, package_of(source))

    assert files_in(site / "ari") >= files_in(source / "src/ari")
    assert sh(environment / "bin/python", "-c", "import ari; print(ari.__file__)").startswith(str(site))
    model.script = researcher(1.4)
    flags = [*model.flags, "--max-nodes", "2", "--until", "search", "--json"]
    summary = json.loads(sh(environment / "bin/ari", "run", write_goal(tmp_path / "goal"), *flags))
    assert summary["verdict"] == "improved"


def test_the_pins_cover_what_the_project_declares_and_name_no_host():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]

    for file, declared in (("runtime", project["dependencies"]), ("dev", project["optional-dependencies"]["dev"])):
        pins = [Requirement(line) for line in (REPOSITORY / "requirements" / f"{file}.txt").read_text().splitlines()]
        versions = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins if not pin.url}
        wanted = map(Requirement, declared)
        unmet = [one for one in wanted if one.name not in versions or versions[one.name] not in one.specifier]
        assert (unmet, [pin for pin in pins if pin.url]) == ([], []), "run `make lock`"
