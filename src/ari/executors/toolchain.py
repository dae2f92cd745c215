"""Finds the software that steps use: the user's for experiments, our own for plots and TeX."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ari.errors import BadInput
from ari.executors.process import call, login_variables
from ari.executors.programs import parts_of, users_programs
from ari.executors.site import Site, Toolchain
from ari.executors.view import system_roots
from ari.rundir.paths import write_atomically

VERSION_MANAGERS = ("PYENV_ROOT", "PYENV_VERSION", "ASDF_DATA_DIR", "ASDF_PYTHON_VERSION")
_LOCATE = """
import json, os, site, sys

def editable():  # The folders that hold what `pip install -e` installed by way of an import hook.
    for finder in [module for name, module in list(sys.modules.items()) if name.startswith("__editable__")]:
        for name, place in getattr(finder, "MAPPING", {}).items():
            yield os.path.dirname(place), place

hooked = list(editable())
print(json.dumps({"executable": sys.executable, "prefixes": [sys.prefix, sys.base_prefix], "imports": sys.path[1:],
                  "hooked": hooked, "user_base": site.USER_BASE if site.ENABLE_USER_SITE else None}))
"""
# `uv run` is to take the Python that is there, and not to make an environment in each step's folder.
_UV = {"UV_NO_PROJECT": "1", "UV_NO_SYNC": "1"}
_SEARCH_PATHS = ("LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH", "CUDA_HOME")
_TYPESETTING = ("/etc/texmf", "/var/lib/texmf", "/var/cache/fontconfig", "/etc/papersize", "/Library/TeX")


async def experiment_toolchain(site: Site, folders: Sequence[Path], home: Path, loaded: Mapping[str, str]) -> Toolchain:
    """`folders` is the goal's `Environment:`, and `loaded` what environment modules added to the variables."""
    programs = [folder / "bin" for folder in folders if (folder / "bin").is_dir()]
    if declared := _first_python(os.pathsep.join(map(str, programs))):
        found = await _locate(declared)
        if found is None:
            raise BadInput(f"{declared}, from the goal's Environment:, does not run. Mend it or name another.")
    else:
        on_path = _first_python(os.environ.get("PATH", ""))
        found = (await _locate(on_path) if on_path else None) or await _own_python()
    own_imports = _take_own_imports(found, site.project, folders)
    python, users = _toolchain_of(found), users_programs(site.private)
    named = [Path(entry) for value in loaded.values() for entry in value.split(os.pathsep) if entry.count("/") > 1]
    modules = [path.parent if path.name in ("bin", "lib", "lib64") else path for path in named if path.is_absolute()]
    roots = (*python.roots, *folders, *modules, *users.roots)

    def visible(variable: str) -> list[str]:
        entries = os.environ.get(variable, "").split(os.pathsep)
        return [entry for entry in entries if any(map(Path(entry).is_relative_to, (*system_roots(), *roots)))]

    searched = {variable: os.pathsep.join(entries) for variable in _SEARCH_PATHS if (entries := visible(variable))}
    path = dict.fromkeys([*map(str, programs), *python.path, *visible("PATH")])
    variables = {name: value for name, value in loaded.items() if value and name != "PATH"}
    env = {**users.env, **variables, **searched, **python.env, **_UV, "UV_PYTHON": str(python.python)}
    return with_python(Toolchain(roots, tuple(path), env, python.python, own_imports, users.home_links), home)


def _take_own_imports(found: dict[str, Any], project: Path | None, folders: Sequence[Path]) -> tuple[str, ...]:
    """Where the project itself is installed, its original must stay out of sight, or every node would measure that."""
    software = [Path(folder).resolve() for folder in filter(None, (*found["prefixes"], found["user_base"], *folders))]

    def is_own(name: str) -> bool:
        path = Path(name).resolve()
        return project is not None and path.is_relative_to(project) and not any(map(path.is_relative_to, software))

    own = [name for name in (*found["imports"], *(folder for folder, _ in found["hooked"])) if is_own(name)]
    found["imports"] = [name for name in found["imports"] if not is_own(name)]
    found["hooked"] = [(folder, place) for folder, place in found["hooked"] if not is_own(folder)]
    return tuple(dict.fromkeys(os.path.relpath(Path(name).resolve(), project) for name in own))


def with_python(toolchain: Toolchain, home: Path) -> Toolchain:
    """Makes `python` and `python3` both mean this toolchain's Python, with the run's packages once there are any."""
    if toolchain.python:
        layer = home / "packages" / "bin" / "python"
        script = f'#!/bin/sh\nlayer={shlex.quote(str(layer))}\n[ -x "$layer" ] && exec "$layer" "$@"\n'
        _write_commands(home / "bin", f'{script}exec {shlex.quote(toolchain.python)} "$@"\n')
    path = (str(home / "bin"), str(home / "packages" / "bin"), *toolchain.path)
    return replace(toolchain, roots=(*toolchain.roots, home), path=path)


async def own_toolchain(home: Path) -> Toolchain:
    python = _toolchain_of(await _own_python())
    _write_commands(home / "bin", f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    tex = [Path(found).resolve().parent for name in ("pdflatex", "xelatex") if (found := shutil.which(name))]
    tex_roots = [folder.parents[1] for folder in tex if (folder / "../../texmf-dist").is_dir()]
    fonts = await _font_cache(home)
    return Toolchain(
        roots=(*python.roots, home, fonts, *tex_roots, *map(Path, _TYPESETTING)),
        path=(str(home / "bin"), *python.path, *map(str, tex)),
        env=python.env,
        # matplotlib wants to write there, so each step gets a copy.
        setup=f'export MPLCONFIGDIR="$TMPDIR/matplotlib"; cp -R {shlex.quote(str(fonts))} "$MPLCONFIGDIR"\n',
    )


async def _font_cache(fallback: Path) -> Path:
    """Built outside the sandbox, once for each installation of ARI, from the fonts that a sandbox sees."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = caches / "ari" / "matplotlib" / sys.prefix.strip("/").replace("/", "-")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        folder = fallback / "matplotlib"
        folder.mkdir(exist_ok=True)
    if not any(folder.glob("fontlist-*.json")):
        env = login_variables("PYTHON") | {"MPLCONFIGDIR": str(folder), "XDG_DATA_HOME": str(folder)}
        await call([sys.executable, "-c", "import matplotlib.font_manager"], env=env, timeout=300)
    return folder


def _first_python(path: str) -> str | None:
    """The first folder with either name decides, since `python` further on may be a stale one."""
    folders = (folder for folder in path.split(os.pathsep) if folder.startswith("/"))
    found = (shutil.which(name, path=folder) for folder in folders for name in ("python3", "python"))
    return next(filter(None, found), None)


async def _locate(python: str) -> dict[str, Any] | None:
    # Version managers choose by the current folder, but nothing may be imported from it.
    script = "import sys; sys.path[0] = '/nonexistent'" + _LOCATE
    reply = await call([python, "-E", "-c", script], env=login_variables(*VERSION_MANAGERS), cwd=Path.cwd())
    return json.loads(reply.stdout.splitlines()[-1]) if reply.returncode == 0 and reply.stdout.endswith("}\n") else None


async def _own_python() -> dict[str, Any]:
    found = await _locate(sys.executable)
    assert found is not None, "the interpreter that runs this can start"
    return found


def _toolchain_of(found: dict[str, Any]) -> Toolchain:
    executable = Path(found["executable"])
    prefixes = [Path(prefix) for prefix in found["prefixes"]]
    parts = [part for prefix in prefixes for part in parts_of(prefix)]
    hooked = [Path(place + suffix) for _, place in found["hooked"] for suffix in ("", ".py")]
    roots = dict.fromkeys([*parts, *map(Path, found["imports"]), *hooked, *_link_targets(executable)])
    env = {"PYTHONUSERBASE": found["user_base"]} if found["user_base"] else {}
    return Toolchain(tuple(roots), (str(executable.parent),), env, str(executable))


def _link_targets(program: Path) -> Iterator[Path]:
    """A venv's Python is a chain of links, which may pass through folders that are in no prefix."""
    yield program
    while program.is_symlink():
        program = Path(os.path.normpath(program.parent / program.readlink()))
        yield program
        yield program.parent.parent / "lib"


def _write_commands(folder: Path, script: str) -> None:
    for command in (folder / "python", folder / "python3"):
        if not (os.access(command, os.X_OK) and command.read_text(encoding="utf-8") == script):
            write_atomically(command, script.encode())
            command.chmod(0o755)
