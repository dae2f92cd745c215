"""Tells a command from a sentence, and splits it into its steps."""

import re
import shlex
import shutil
from itertools import pairwise

from ari.protocol.reading.spelling import has_sentence_words, nearest
from ari.protocol.reading.values import Prose

INTERPRETER = re.compile(r"python[\d.]*|pypy3?|(?:ba|z|da)?sh|source|node|ruby|perl|julia|Rscript|lua|php|octave")
# Programs that are commonly run with no file and no flag.
_RUNNERS = {"make", "pytest", "cargo", "go", "npm", "just", "ctest", "ninja", "tox", "mvn", "dotnet", "cmake", "uv"}
_RUNNERS |= {"true", "false", "echo", "sleep", "exit"}
_COMMON_PROGRAMS = ("python", "python3", "pytest", "bash", "make")
_SEPARATORS = {"&&", "||", ";", "|", "&", "(", ")"}
_TECHNICAL = re.compile(r"\w\.[A-Za-z]|^\.{0,2}/|^--?[A-Za-z]|\w=|^(&&|\|)$")  # A file, a flag, a variable or a pipe.
_TYPOGRAPHY = re.compile(r"\w \(.*\)$|^`|[“”‘’]| [–—]")  # A closing remark, a stray backtick, curly quotes or a dash.
_USE_BACKTICKS = "put a command in backticks"


def parse_command(text: str) -> str:
    """The command in a line's value. Backticks around it settle that it is one."""
    quoted = re.fullmatch(r"(`+)([^`]+)\1\.?(?: \(.*\))?", text)
    command = quoted[2].strip() if quoted else re.sub(r"(\w\.\w+)\.$", r"\1", text.removeprefix("$ "))
    try:
        words = _words(command)
        steps_of(command)
    except ValueError as error:
        if re.search(r"[a-z]'[a-z]", command) and not is_program(command.split()[0]):
            raise Prose(_USE_BACKTICKS) from error
        raise ValueError("a quote is not closed, or the line ends in a backslash; keep it on one line") from error
    if not words:
        raise Prose("write the command after the colon")
    if not quoted:
        _refuse_sentence(command, words)
    return command


def _refuse_sentence(command: str, words: list[str]) -> None:
    program, wordy = words[0], _has_free_words(command)
    if not any(map(_TECHNICAL.search, words)):
        if wordy or program not in _RUNNERS or len(words) > (2 if program == "make" else 3):
            raise Prose(_USE_BACKTICKS)
    elif wordy or _TYPOGRAPHY.search(command) or not re.match(r"[ -~]+$", program):
        if is_program(program.strip("`")):
            raise ValueError("this mixes a command with words or typographic signs; put the command alone in backticks")
        raise Prose(_USE_BACKTICKS)
    elif not is_program(program):
        _refuse_unlikely(program)


def _has_free_words(command: str) -> bool:
    """Whether it has a sentence's words outside quotes, shell loops and the values of flags."""
    unquoted = re.sub(r"\"[^\"]*\"|'[^']*'", "", command).split()
    free = [word for before, word in pairwise(["", *unquoted]) if not before.startswith("-") and word != "all"]
    return has_sentence_words(free) and not re.search(r"; *(do|then) ", command)


def _refuse_unlikely(program: str) -> None:
    if not shutil.which(program) and (meant := nearest(program.lower(), _COMMON_PROGRAMS)):
        raise ValueError(f"there is no program {program}; did you mean {meant}")
    if re.fullmatch(r"[A-Z][a-z]+", program):
        raise Prose(_USE_BACKTICKS)
    if re.fullmatch(r"[\w-]+\.(py|sh)", program):
        raise ValueError(f"say what runs it, as in {'python' if program.endswith('.py') else 'bash'} {program}")


def is_program(word: str) -> bool:
    return bool(INTERPRETER.fullmatch(word)) or word in _RUNNERS or word.startswith("./")


def _words(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    return list(lexer)


def steps_of(command: str) -> list[list[str]]:
    steps: list[list[str]] = [[]]
    for word in _words(command):
        if word in _SEPARATORS:
            steps.append([])
        elif steps[-1] or not re.match(r"\w+=", word):
            steps[-1].append(word)
    nested = (
        steps_of(step[2]) if step[:2] in (["sh", "-c"], ["bash", "-c"]) and step[2:] else [step] for step in steps
    )
    return [step for group in nested for step in group if step]
