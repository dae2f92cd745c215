"""Finds the local files that a command runs, imports or names."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from ari.protocol.reading.commands import INTERPRETER, is_program, steps_of
from ari.protocol.reading.spelling import locate

_WRAPPERS = {"env", "time", "timeout", "nice", "exec", "taskset", "numactl", "stdbuf", "mpirun", "mpiexec", "srun"}
_WRAPPERS |= {"uv", "conda", "poetry", "pixi", "torchrun", "do", "then"}
_BEFORE_OUTPUT = re.compile(r"&?>+|-o|--out[\w-]*")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_TEST_FILES = ("test_*.py", "*_test.py", "tests")
_MAX_SCRIPT_BYTES = 1_000_000


@dataclass
class Usage:
    """What a command does with the files beside the goal."""

    steps: list[list[Path]] = field(default_factory=list)  # The scripts of each step of a chain that runs any.
    arguments: list[Path] = field(default_factory=list)
    outputs: list[Path] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # Scripts that it would run, were they there.
    elsewhere: list[Path] = field(default_factory=list)  # Scripts named by a path that leads out of a node's folder.

    @property
    def scripts(self) -> list[Path]:
        return [script for step in self.steps for script in step]


def usage_of(command: str | None, folder: Path) -> Usage:
    usage, here, earlier = Usage(), folder, ""
    for words in steps_of(command or ""):
        if words[0] == "cd":
            here = locate(words[-1], here) or here
            continue
        scripts = []
        for name in _scripts_named(words, here):
            if (path := locate(name, here)) is None:
                # What an earlier step names or `make` builds need not be there yet.
                if not (re.search(r"[$*]", name) or Path(name).name in earlier or "make" in earlier):
                    usage.missing.append(name)
                continue
            if path.is_relative_to(folder):
                scripts.append(path)
            if name[0] in "/~" or not path.is_relative_to(folder):
                usage.elsewhere.append(path)
        if scripts:
            usage.steps.append(scripts)
        for before, word in pairwise(words):
            flag, _, name = word.rpartition("=")
            if (path := locate(name, here)) and folder in path.parents and path not in scripts:
                (usage.outputs if _BEFORE_OUTPUT.fullmatch(flag or before) else usage.arguments).append(path)
        earlier += " ".join(words)
    return usage


def _scripts_named(words: list[str], here: Path) -> list[str]:
    if words[0] in _WRAPPERS:
        starts = (at for at, word in enumerate(words) if is_program(word) or word.endswith(".py"))
        words = words[next(starts, 0) :]
    program, *rest = words
    name = Path(program).name
    if name == "pytest" or rest[:2] in (["-m", "pytest"], ["-m", "unittest"]):
        return _tests_named(words, here)
    if name == "make":
        return [_makefile(rest, here)]
    if not INTERPRETER.fullmatch(name):
        return [program] if ("/" in program or program.endswith(".py")) and not program.startswith(("/", "~")) else []
    for before, word in zip(words, rest, strict=False):
        if before == "-m":
            return [str(path.relative_to(here)) for path in _module_files(word, here)]
        if before in ("-c", "-e") and not locate(word, here):
            return []
        if not word.startswith("-") and before not in ("-W", "-X", "-o"):
            return [word] if re.match(r"[\w./~]", word) else []
    return []


def _tests_named(words: list[str], here: Path) -> list[str]:
    targets = [word for before, word in pairwise(words) if "test" in word or not before.startswith("--")]
    named = [file for target in targets if (file := target.partition("::")[0]) != "." and locate(file, here)]
    found = named or [path.name for pattern in _TEST_FILES for path in here.glob(pattern)]
    return [*(name for name in ("conftest.py", "pytest.ini") if (here / name).exists()), *found]


def _makefile(arguments: list[str], here: Path) -> str:
    options = dict(pairwise(arguments))
    files = [f"{options.get('-C', '.')}/{file}" for file in ([options["-f"]] if "-f" in options else _MAKEFILES)]
    return next((file for file in files if locate(file, here)), files[-1].removeprefix("./"))


def _module_files(dotted: str, base: Path) -> list[Path]:
    """The files that importing or running a module executes, those of its parent packages first."""
    parts = dotted.split(".")
    stems = ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
    names = [*(f"{stem}/__init__.py" for stem in stems), f"{stems[-1]}.py", f"{stems[-1]}/__main__.py"]
    return [path for name in names if all(parts) and "/" not in dotted and (path := locate(name, base))]


def helpers_of(scripts: list[Path], folder: Path) -> list[Path]:
    """The local modules that these scripts import and the scripts that they start, however indirectly."""
    found = dict.fromkeys(scripts)
    waiting = list(scripts)
    while waiting:
        for path in _used_by(waiting.pop(), folder):
            if path not in found and path.is_relative_to(folder):
                found[path] = None
                waiting.append(path)
    return [path for path in found if path not in scripts]


def _used_by(script: Path, folder: Path) -> Iterator[Path]:
    if script.is_dir():
        yield from script.rglob("*.py")
    elif script.is_file() and script.stat().st_size <= _MAX_SCRIPT_BYTES:
        if script.suffix == ".py":
            yield from _imports(script, folder)
        elif script.suffix == ".sh" or script.name in _MAKEFILES:
            for line in script.read_text(encoding="utf-8", errors="replace").replace("\0", "").splitlines():
                try:
                    yield from usage_of(line.strip().lstrip("@"), folder).scripts
                except ValueError:
                    continue  # Part of a command that spans lines.


def _imports(script: Path, folder: Path) -> Iterator[Path]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(script.read_bytes())
    except (SyntaxError, ValueError, RecursionError):
        return  # Measuring the baseline will say what is wrong with it.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module, level = (node.module, node.level) if isinstance(node, ast.ImportFrom) else (None, 0)
            names = [module or "", *(f"{module}.{alias.name}" if module else alias.name for alias in node.names)]
            for base in script.parents[level - 1 : level] if level else {script.parent, folder}:
                yield from (path for name in names for path in _module_files(name, base) if path.stem != "__main__")
