"""Reads what stands after a setting's colon. ValueError: it is wrong. Prose: it was never meant as a value."""

import math
import re
from pathlib import Path, PurePosixPath

from ari.protocol.goal import Margin
from ari.protocol.reading.spelling import has_sentence_words, locate, plain, unwrap
from ari.text import parse_duration

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_YES = {"yes", "y", "true", "on", "1", "allowed", "required", "enabled", "はい", "是"}
_NO = {"no", "n", "false", "off", "0", "none", "not allowed", "disabled", "いいえ", "否"}
_REQUIREMENT = re.compile(r"[A-Za-z0-9][\w.-]*(\[[\w,.-]+\])?((==|>=|<=|~=|!=|<|>)[\w.*+!]+,?)*", re.ASCII)
_GIGABYTES_IN = {"k": 2**-20, "m": 2**-10, "g": 1, "t": 2**10}

MAX_SEEDS = 1000
STEP_MARK = " (step)"


class Prose(ValueError):
    """The line is a sentence that happens to start like a setting."""


def _bare(text: str) -> str:
    """A short value without emphasis, a full stop, or a remark after it."""
    return plain(re.split(r"[(（]|[,;] (?!\d)| [-–—] ", text, maxsplit=1)[0]).strip("\"'“”").rstrip(".。")


def yes_or_no(text: str) -> bool:
    if _bare(text) not in _YES | _NO:
        raise ValueError("write yes or no")
    return _bare(text) in _YES


def network(text: str) -> bool:
    if _bare(text) not in _YES | _NO and not re.fullmatch(r"[a-z]+", text):
        raise Prose("write yes or no")  # The name of a neural network, as likely as not.
    return yes_or_no(text)


def number(text: str) -> float:
    spelled = text.replace("−", "-")
    if not re.fullmatch(_NUMBER, spelled) or not math.isfinite(float(spelled)):
        raise ValueError(f"write {text} as a plain number with a decimal point, as the evaluator reports it")
    return float(spelled)


def target(text: str) -> float:
    value = re.sub(r"^(?:[<>]=?|[≤≥]|at least|at most)\s*", "", _bare(text))
    if not re.fullmatch(r"[-+−\d.,e% ]+", value):
        raise Prose("write a number")
    return number(value)


def margin(text: str) -> Margin:
    """A number, in the metric's unit or in one that converts to it; a percentage; or percentage points."""
    bare = re.split(r" [(（]|[,;] (?!\d)| [-–—] ", unwrap(text.strip()), maxsplit=1)[0].lstrip("*_` ").rstrip("*_` .。")
    match = re.fullmatch(r"[±+]?([-−]?[\d.,]+(?:[eE][-+]?\d+)?) ?(percentage points?|[^\d\s]\S{0,15})?", bare)
    if match is None:
        raise Prose("write a number in the metric's unit, or a percentage like 2%")
    amount, unit = number(match[1]), match[2] or ""
    if amount < 0:
        raise ValueError("write its size, with no sign")
    if unit.lower() in ("%", "％", "percent"):
        return Margin(amount=amount / 100, unit="%", relative=True)
    return Margin(amount=amount, unit="" if re.fullmatch(r"pp|(percentage )?points?", unit) else unit)


def count(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,6})(?: ?(?:[cg]pus?|cores?|nodes?|hosts?))?", _bare(text))
    if not match or int(match[1]) == 0:
        raise ValueError("write a whole number above 0")
    return int(match[1])


def seeds(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,9})(?: ?(?:seeds?|repeats?|runs?))?", _bare(text))
    if match is None:
        raise Prose("write how many seeds to use, like 5")
    if not 0 < int(match[1]) <= MAX_SEEDS:
        raise ValueError(f"write how many seeds to use, from 1 to {MAX_SEEDS:,}")
    return int(match[1])


def factors(text: str) -> tuple[str, ...]:
    """Names of columns; that of the step keeps its mark."""
    names = []
    for item in _items(text):
        match = re.fullmatch(r"(\w[\w ./@%^+-]*?|`[^`]+`) *(?:\((.*)\))?\.?", item)
        if match is None or len(match[1].split()) > 3 or (" " in match[1] and has_sentence_words(match[1].split())):
            raise Prose("list the names of columns, like method, dataset, epoch (step)")
        if match[2] is not None and match[2].strip().lower() != "step":
            raise ValueError(
                f"the only mark of a factor is (step), and its levels come from the rows: write {match[1]}"
            )
        names.append(unwrap(match[1]) + STEP_MARK * (match[2] is not None))
    return tuple(names)


def gpu_count(text: str) -> int:
    return 0 if _bare(text) in _NO else count(text)


def duration(text: str) -> float:
    seconds = parse_duration(re.sub(r" (?:per|for each) (?:run|command|measurement|job)$", "", _bare(text)))
    if not 0 < seconds < 1e9:
        raise ValueError("write a time above 0, like 90s, 15m or 2h")
    return seconds


def walltime(text: str) -> float:
    if _bare(text).isdigit():
        raise ValueError("add a unit, as in 90m or 2h")  # Schedulers disagree on what a bare number is.
    days = re.fullmatch(r"([0-9]{1,3})-(\d+:\d\d:\d\d)", _bare(text))
    return int(days[1]) * 86400 + parse_duration(days[2]) if days else duration(text)


def gigabytes(text: str) -> float:
    match = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([kmgt])(?:i?b)?", _bare(text))
    if not match or float(match[1]) == 0:
        raise ValueError("write an amount with its unit, like 16GB or 512MB")
    return float(match[1]) * _GIGABYTES_IN[match[2]]


def name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.,@-]*", unwrap(text), re.ASCII):
        raise Prose("write one name")
    return unwrap(text).rstrip(".")


def _items(text: str) -> list[str]:
    """Split at commas, except those within one requirement, such as `a[b,c]>=1,<2`."""
    parts = re.split(r"[;、，]|,(?!\s*[<>=!~]|[\w,.-]*\])| and ", unwrap(text))
    return [] if _bare(text) in _NO else [unwrap(part) for part in parts if part.strip()]


def _words(text: str) -> list[str]:
    words = [unwrap(word) for item in _items(text) for word in item.split()]
    if has_sentence_words(words) or {"standard", "library", "stdlib"} & {word.lower() for word in words}:
        raise Prose("list names, separated by commas")
    return words


def packages(text: str, folder: Path) -> tuple[str, ...]:
    if listing := re.fullmatch(r"(?:-r +)?(\S+\.txt)", unwrap(text)):
        lines = (folder / listing[1]).read_text(encoding="utf-8-sig").splitlines()
        text = ";".join(line.partition("#")[0] for line in lines)
    wanted = [word.rstrip(".") for word in _words(re.sub(r" ?(,? ?[<>=!~]=|,? ?[<>]) ?", _without_spaces, text))]
    if odd := [word for word in wanted if not _REQUIREMENT.fullmatch(word)]:
        raise ValueError(f"{odd[0]} is not a package; write names like numpy or scipy>=1.14, separated by commas")
    return tuple(wanted)


def _without_spaces(match: re.Match[str]) -> str:
    return match[0].replace(" ", "")


def modules(text: str) -> tuple[str, ...]:
    if not all(re.fullmatch(r"\w[\w./+@-]*", word, re.ASCII) for word in _words(text)):
        raise ValueError("list names like gcc/13, separated by commas")
    return tuple(_words(text))


def kept_outputs(text: str) -> tuple[str, ...]:
    items = _items(text)
    if any(" " in item and not re.search(r"[*/]|\.\w", item) for item in items):
        raise Prose("list files, folders or patterns, separated by commas")
    _words(text)
    # A space separates two entries only where each side looks like one.
    spaced = [item.split() if all(re.search(r"[*/.]", word) for word in item.split()) else [item] for item in items]
    paths = [PurePosixPath(unwrap(entry).replace("\\", "/")) for entries in spaced for entry in entries]
    if any(path.is_absolute() or ".." in path.parts or not path.parts for path in paths):
        raise ValueError("name outputs inside a node's folder")
    return tuple(map(str, paths))


def result_files(text: str) -> tuple[str, ...]:
    if not all(re.search(r"[*/]|\w\.[A-Za-z]", item) for item in _items(text)):
        raise Prose("list the files in which the scoring step reports, like out/metrics.json")
    return kept_outputs(text.removesuffix("."))


def pattern(text: str) -> tuple[str]:
    expression = quoted[2] if (quoted := re.fullmatch(r"(`+) ?(.+?) ?\1", text)) else text
    expression = re.sub(r"\(\?<(?=\w)", "(?P<", expression)  # As other languages write a named group.
    advice = r"write a regular expression with a group for each metric, like `took (?P<seconds>\S+)`"
    if "(" not in expression or ("(?P<" not in expression and "\\" not in expression):
        raise Prose(advice)
    try:
        if not re.compile(expression).groupindex:
            raise ValueError(advice)
    except re.error as error:
        raise ValueError(f"this is no regular expression ({error})") from error
    return (expression,)


def varied(text: str) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """Each factor with its levels."""
    factors: list[tuple[str, tuple[str, ...]]] = []
    for part in filter(str.strip, re.split(r"[;；]|, *(?=`?\w+`? *=)", unwrap(text).removesuffix("."))):
        match = re.fullmatch(r" *`?([^\W\d]\w*)`? *[=:] *(.+)", unwrap(part))
        if match is None:
            raise (ValueError if factors else Prose)("write factors and levels, like data = wine, iris; width = 32, 64")
        listed = re.sub(r"^[\[{(](.*)[\]})]$", r"\1", match[2].strip())
        levels = [level.strip() for level in re.split(r"[,，、](?: and )?| and ", listed) if level.strip()]
        if any(" " in level and level == unwrap(level) for level in levels) or {"...", "…"} & set(levels):
            raise ValueError(f"list each level of {match[1]}, with commas between them; put one with spaces in quotes")
        if match[1] in ("seed", "split"):
            raise ValueError(f"the harness fills {{{match[1]}}} itself. For the number of repeats, write `Seeds:`")
        factors.append((match[1], tuple(dict.fromkeys(map(unwrap, levels)))))
    return tuple(factors)


def environment(text: str, folder: Path) -> tuple[str, ...]:
    folders = []
    for item in _items(text):
        path = locate(item, folder)
        if path and path.is_file() and path.parent.name == "bin":
            path = path.parent.parent  # Its Python was named. Resolving that link would lead out of the venv.
        if path is None or not path.is_dir():
            looks_like_path = re.match(r"[~./]|\S*env\b\S*$", item)
            raise (ValueError if looks_like_path else Prose)(f"{item} is not a folder; give the environment's path")
        folders.append(str(path.resolve()))
    return tuple(folders)
