"""Tells a command from a sentence, and finds the local files that a command runs, imports or names."""

import ast
import re
import shlex
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from ari.experiment.reading.outline import nearest
from ari.experiment.reading.values import Prose, has_sentence_words, locate

_INTERPRETER = re.compile(r"python[\d.]*|pypy3?|(?:ba|z|da)?sh|source|node|ruby|perl|julia|Rscript|lua|php|octave")
_WRAPPERS = {"env", "time", "timeout", "nice", "exec", "taskset", "numactl", "stdbuf", "mpirun", "mpiexec", "srun"}
_WRAPPERS |= {"uv", "conda", "poetry", "pixi", "torchrun", "do", "then"}
# Programs that are commonly run with no file and no flag.
_RUNNERS = {"make", "pytest", "cargo", "go", "npm", "just", "ctest", "ninja", "tox", "mvn", "dotnet"}
_RUNNERS |= {"true", "false", "echo", "sleep", "exit"}
_COMMON_PROGRAMS = ("python", "python3", "pytest", "bash", "make")
_SEPARATORS = {"&&", "||", ";", "|", "&", "(", ")"}
_BEFORE_OUTPUT = re.compile(r"&?>+|-o|--out[\w-]*")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_TEST_FILES = ("test_*.py", "*_test.py", "tests")
_MAX_SCRIPT_BYTES = 1_000_000


def parse_command(text: str) -> str:
    """The command in a line's value. Backticks around it settle that it is one."""
    quoted = re.fullmatch(r"(`+)([^`]+)\1\.?(?: \(.*\))?", text)
    command = quoted[2].strip() if quoted else re.sub(r"(\w\.\w+)\.$", r"\1", text.removeprefix("$ "))
    try:
        words = _words(command)
        _steps(command)
    except ValueError as error:
        if re.search(r"[a-z]'[a-z]", command) and not _is_program(command.split()[0]):
            raise Prose("put a command in backticks") from error
        raise ValueError("a quote is not closed, or the line ends in a backslash; keep it on one line") from error
    if not words:
        raise Prose("write the command after the colon")
    if not quoted:
        _refuse_sentence(command, words)
    return command


def _refuse_sentence(command: str, words: list[str]) -> None:
    program = words[0]
    technical = any(re.search(r"\w\.[A-Za-z]|^\.{0,2}/|^--?[A-Za-z]|\w=|^(&&|\|)$", word) for word in words)
    unquoted = re.sub(r"\"[^\"]*\"|'[^']*'", "", command).split()
    # What follows a flag is its value, whatever the word.
    free = [word for before, word in zip(["", *unquoted], unquoted, strict=False) if not before.startswith("-")]
    sentence = has_sentence_words([word for word in free if word != "all"]) and not re.search(r"; *(do|then) ", command)
    if not technical:
        if sentence or program not in _RUNNERS or len(words) > (2 if program == "make" else 3):
            raise Prose("put a command in backticks")
    elif sentence or re.search(r"\w \(.*\)$|^`|[“”‘’]| [–—]", command) or not re.match(r"[ -~]+$", program):
        if _is_program(program.strip("`")):
            raise ValueError("this mixes a command with words or typographic signs; put the command alone in backticks")
        raise Prose("put a command in backticks")
    elif not _is_program(program) and (meant := nearest(program.lower(), _COMMON_PROGRAMS)):
        raise ValueError(f"there is no program {program}; did you mean {meant}")
    elif re.fullmatch(r"[A-Z][a-z]+", program) and not _is_program(program):
        raise Prose("put a command in backticks")
    elif re.fullmatch(r"[\w-]+\.(py|sh)", program):
        raise ValueError(f"say what runs it, as in {'python' if program.endswith('.py') else 'bash'} {program}")


def _is_program(word: str) -> bool:
    return bool(_INTERPRETER.fullmatch(word)) or word in _RUNNERS or word.startswith("./")


def _words(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    return list(lexer)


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
    for words in _steps(command or ""):
        if words[0] == "cd":
            here = locate(words[-1], here) or here
            continue
        names = _scripts_named(words, here)
        if scripts := [path for name in names if (path := locate(name, here)) and path.is_relative_to(folder)]:
            usage.steps.append(scripts)
        # What an earlier step names or `make` builds need not be there yet.
        absent = [name for name in names if not locate(name, here) and not re.search(r"[$*]", name)]
        usage.elsewhere += [
            path for name in names if (path := locate(name, here)) and (name[0] in "/~" or path not in scripts)
        ]
        usage.missing += [name for name in absent if Path(name).name not in earlier and "make" not in earlier]
        for before, word in pairwise(words):
            flag, _, name = word.rpartition("=")
            if (path := locate(name, here)) and folder in path.parents and path not in scripts:
                (usage.outputs if _BEFORE_OUTPUT.fullmatch(flag or before) else usage.arguments).append(path)
        earlier += " ".join(words)
    return usage


def _steps(command: str) -> list[list[str]]:
    steps: list[list[str]] = [[]]
    for word in _words(command):
        if word in _SEPARATORS:
            steps.append([])
        elif steps[-1] or not re.match(r"\w+=", word):
            steps[-1].append(word)
    nested = (_steps(step[2]) if step[:2] in (["sh", "-c"], ["bash", "-c"]) and step[2:] else [step] for step in steps)
    return [step for group in nested for step in group if step]


def _scripts_named(words: list[str], here: Path) -> list[str]:
    if words[0] in _WRAPPERS:
        starts = (at for at, word in enumerate(words) if _is_program(word) or word.endswith(".py"))
        words = words[next(starts, 0) :]
    program, *rest = words
    name = Path(program).name
    if name == "pytest" or rest[:2] in (["-m", "pytest"], ["-m", "unittest"]):
        targets = [word for before, word in pairwise(words) if "test" in word or not before.startswith("--")]
        named = [file for target in targets if (file := target.partition("::")[0]) != "." and locate(file, here)]
        found = named or [path.name for pattern in _TEST_FILES for path in here.glob(pattern)]
        return [*(name for name in ("conftest.py", "pytest.ini") if (here / name).exists()), *found]
    if name == "make":
        options = dict(pairwise(rest))
        files = [f"{options.get('-C', '.')}/{file}" for file in ([options["-f"]] if "-f" in options else _MAKEFILES)]
        return [file for file in files if locate(file, here)][:1] or [files[-1].removeprefix("./")]
    if not _INTERPRETER.fullmatch(name):
        return [program] if ("/" in program or program.endswith(".py")) and not program.startswith(("/", "~")) else []
    for before, word in zip(words, rest, strict=False):
        if before == "-m":
            return [str(path.relative_to(here)) for path in _module_files(word, here)]
        if before in ("-c", "-e") and not locate(word, here):
            return []
        if not word.startswith("-") and before not in ("-W", "-X", "-o"):
            return [word] if re.match(r"[\w./~]", word) else []
    return []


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
