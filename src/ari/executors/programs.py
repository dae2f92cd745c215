"""The programs on the user's PATH that lie outside the system's folders: in conda, in the home folder, anywhere."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from ari.executors.site import Toolchain
from ari.executors.view import system_roots

# A prefix such as ~/.local or a project's top folder holds more than software, so only these parts of it are shown.
_PARTS = "bin lib lib64 libexec include ssl pyvenv.cfg conda-meta Python Resources *-linux-gnu".split()  # noqa: SIM905
_PARTS_OF_AN_INSTALLATION = ("share", "conf", "pkg", "src", "nvvm", "targets")
_COMPILER_VARIABLES = ("CC", "CXX", "FC", "JAVA_HOME", "GOROOT", "RUSTUP_TOOLCHAIN")
# Where a program keeps its libraries: the variable that moves that folder, its usual place, and the parts to show.
_HOMES = {
    "rustup": ("RUSTUP_HOME", ".rustup", ("",)),
    "cargo": ("CARGO_HOME", ".cargo", ("registry", "git")),
    "mvn": ("", ".m2", ("repository",)),
    "go": ("GOPATH", "go", ("pkg/mod",)),
}


def parts_of(prefix: Path) -> list[Path]:
    conda = ("share", "etc") if (prefix / "conda-meta").is_dir() else ()
    return [part for pattern in (*_PARTS, *conda) for part in prefix.glob(pattern)]


def users_programs(private: Sequence[Path]) -> Toolchain:
    """Nothing in the project or the workspace is among them: a step has its own copy of those."""
    home = Path.home()
    closed = [folder for folder in private if not home.is_relative_to(folder)]

    def is_open(folder: Path) -> bool:
        return not (home.is_relative_to(folder) or any(map(folder.is_relative_to, (*system_roots(), *closed))))

    entries = (Path(entry) for entry in os.environ.get("PATH", "").split(os.pathsep) if entry.startswith("/"))
    # A version manager's shims need all of its folder, and write there.
    folders = [folder for folder in entries if folder.name != "shims" and os.access(folder, os.R_OK | os.X_OK)]
    folders = [folder for folder in folders if is_open(folder)]
    linked = {target.parent for folder in folders for target in _link_targets(folder) if target.parent.name == "bin"}
    roots = [root for folder in dict.fromkeys([*folders, *sorted(linked)]) for root in _installation(folder, private)]
    homes = dict(_homes())
    env = {name: os.environ[name] for name in _COMPILER_VARIABLES if os.environ.get(name)}
    return Toolchain((*filter(is_open, dict.fromkeys(roots)), *map(Path, homes.values())), env=env, home_links=homes)


def _link_targets(folder: Path) -> Iterator[Path]:
    with os.scandir(folder) as entries:
        yield from (Path(os.path.realpath(entry)) for entry in entries if entry.is_symlink())


def _installation(folder: Path, private: Sequence[Path]) -> list[Path]:
    prefix = folder.parent
    if folder.name != "bin" or any(path.is_relative_to(prefix) for path in (Path.home(), *private)):
        return [folder]
    more = () if prefix.name == ".local" else _PARTS_OF_AN_INSTALLATION
    is_project = (prefix / ".git").exists()
    return [folder, *parts_of(prefix), *(prefix / name for name in more if not is_project)]


def _homes() -> Iterator[tuple[str, str]]:
    for program, (variable, usual, parts) in _HOMES.items():
        for part in parts if shutil.which(program) else ():
            if (folder := Path(os.environ.get(variable) or Path.home() / usual, part)).is_dir():
                yield str(Path(usual, part)), str(folder)
