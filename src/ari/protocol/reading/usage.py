"""Finds the words of a command that are existing paths, and which of them are its scripts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from ari.protocol.reading.commands import INTERPRETER, is_program, steps_of
from ari.protocol.reading.spelling import locate

_WRAPPERS = {"env", "time", "timeout", "nice", "exec", "taskset", "numactl", "stdbuf", "mpirun", "mpiexec", "srun"}
_WRAPPERS |= {"uv", "conda", "poetry", "pixi", "torchrun", "do", "then"}
_BEFORE_OUTPUT = re.compile(r"&?>+|-o|--out[\w-]*")
_SYSTEM = {"bin", "dev", "etc", "lib", "lib64", "opt", "proc", "sbin", "sys", "usr"}
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_TEST_FILES = ("test_*.py", "*_test.py", "tests")


@dataclass
class Usage:
    """What a command does with the files beside the goal."""

    scripts: list[Path] = field(default_factory=list)
    last: list[Path] = field(default_factory=list)  # Those of the last step of a chain that runs any.
    arguments: list[Path] = field(default_factory=list)
    outputs: list[Path] = field(default_factory=list)
    outside: list[Path] = field(default_factory=list)  # Arguments that lie outside the goal's folder.
    modules: list[Path] = field(default_factory=list)  # The scripts that it names as Python modules.
    missing: list[str] = field(default_factory=list)  # Scripts that it would run, were they there.
    elsewhere: list[Path] = field(default_factory=list)  # Scripts named by a path that leads out of a node's folder.

    @property
    def words(self) -> list[Path]:
        return [*self.scripts, *self.arguments, *self.outside]


def usage_of(commands: Iterable[str], folder: Path, built: str = "") -> Usage:
    """`commands` are one command's spellings, with its blanks filled. `built` is what runs before it."""
    usage = Usage()
    for command in dict.fromkeys(commands):
        _add(usage, command, folder, built)
    return usage


def _add(usage: Usage, command: str, folder: Path, earlier: str) -> None:
    here = folder
    last: list[Path] = []
    for words in steps_of(command):
        if words[0] == "cd":
            here = locate(words[-1], here) or here
            continue
        scripts = []
        for name in _scripts_named(words, here):
            if (path := locate(name, here)) is None:
                # What an earlier step may have built need not be there yet.
                built = earlier and (Path(name).name in earlier or "make" in earlier or name == words[0])
                if not (built or re.search(r"[$*{]", name)):
                    usage.missing.append(name)
                continue
            if path.is_relative_to(folder):
                scripts.append(path)
            if name[0] in "/~" or not path.is_relative_to(folder):
                usage.elsewhere.append(path)
        if scripts:
            usage.modules += scripts if "-m" in words else []
            usage.scripts += (last := scripts)
        for before, word in pairwise(words):
            flag, _, name = word.rpartition("=")
            if (path := locate(name, here)) is None or path in scripts or folder.is_relative_to(path):
                continue
            if _BEFORE_OUTPUT.fullmatch(flag or before):
                usage.outputs.append(path)
            elif folder in path.parents:
                usage.arguments.append(path)
            elif len(path.parts) > 2 and path.parts[1] not in _SYSTEM and not Path.home().is_relative_to(path):
                usage.outside.append(path)
        earlier += " ".join(words)
    usage.last += last


def _scripts_named(words: list[str], here: Path) -> list[str]:
    if Path(words[0]).name in _WRAPPERS:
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
