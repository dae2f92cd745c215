"""The `Key: value` lines of a goal: which lines are settings, which are slips, and which are only prose."""

import re
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from ari.protocol.reading import values
from ari.protocol.reading.commands import parse_command
from ari.protocol.reading.metrics import parse_direction, parse_metrics
from ari.protocol.reading.outline import MAX_LINE, Line
from ari.protocol.reading.spelling import nearest, plain
from ari.protocol.reading.values import Prose

Parser = Callable[[str], Any]

_COMMANDS = ("build", "run", "evaluate", "confirm")
_LISTS = (
    "metrics",
    "packages",
    "environment",
    "keep",
    "artifacts",
    "factors",
    "modules",
    "results",
    "patterns",
    "vary",
)
_SPELLINGS = {
    "metrics": ("metric", "primary metric"),
    "packages": ("package",),
    "timeout": ("time out",),
    "gpus": ("gpu",),
    "partition": ("queue",),
    "cpus": ("cpu", "max cpus", "max cpu"),
    "hosts": ("nodes",),
    "walltime": ("wall time",),
    "modules": ("module",),
    "factors": ("factor",),
    "patterns": ("pattern",),
    "artifacts": ("artifact", "artefacts", "artefact"),
}
# Other words for a setting. With a value that would fit it, they count as slips.
_SYNONYMS = {
    **dict.fromkeys(["eval", "evaluation", "evaluator", "evaluate command", "evaluation command"], "evaluate"),
    **dict.fromkeys(["run command", "command"], "run"),
    "confirmation": "confirm",
}
# Words that sentences start with, and that happen to lie a letter away from a key.
_ORDINARY = {"notes", "codes", "modes", "runs", "targets", "networks", "environments", "partitions", "count", "extract"}
_ORDINARY |= {"seed", "speed", "speeds", "needs", "feeds", "weeds", "actors", "vectors", "sectors", "factory"}
_ORDINARY |= {"built", "builds", "result", "very", "vars", "array", "carry", "margins", "martin", "origin"}
_STATEMENT = re.compile(r"([*_`]*)([^\W\d][\w -]{0,24}?)[*_` ]*([:：=]| [-–—] )(.*)")


def _parsers(folder: Path) -> dict[str, Parser]:
    """By the field of `Goal` or `Resources` that each fills."""
    return {
        **dict.fromkeys(_COMMANDS, parse_command),
        **dict.fromkeys(["exclusive", "study", "exact"], values.yes_or_no),
        **dict.fromkeys(["partition", "account"], values.name),
        **dict.fromkeys(["cpus", "hosts"], values.count),
        "metrics": parse_metrics,
        "direction": parse_direction,
        "target": values.target,
        "environment": partial(values.environment, folder=folder),
        "packages": partial(values.packages, folder=folder),
        "network": values.network,
        "timeout": values.duration,
        "gpus": values.gpu_count,
        **dict.fromkeys(["keep", "artifacts"], values.kept_outputs),
        "factors": values.factors,
        "results": values.result_files,
        "patterns": values.pattern,
        "vary": values.varied,
        "seeds": values.seeds,
        "margin": values.margin,
        "memory": values.gigabytes,
        "walltime": values.walltime,
        "modules": values.modules,
    }


# By each spelling of a key. `Hosts:` is none: the line is `Nodes:`.
_FIELDS = {key: field for field in _parsers(Path()) for key in (*_SPELLINGS.get(field, ()), field) if key != "hosts"}


def read_statements(lines: list[Line], folder: Path, notes: list[str]) -> tuple[dict[str, Any], list[Line]]:
    """The stated values by field, and the lines that stated none."""
    parsers = _parsers(folder)
    stated: dict[str, Any] = {}
    rest = []
    for at, line in enumerate(lines):
        key, text = _key_and_value(line)
        field = _FIELDS.get(key)
        if field and not text and not line.code and line.section != "metrics":
            text = _value_below(line, field, lines[at + 1 : at + 200])
        if line.code or not field or (line.heading and not text):
            notes += _doubts(line, key, text, parsers)
            rest.append(line)
        elif (value := _parse(line, field, text, parsers[field], notes)) is None:
            rest.append(line)
        elif field in _LISTS:
            stated[field] = tuple(dict.fromkeys(stated.get(field, ()) + value))
        elif stated.setdefault(field, value) != value:
            raise line.error(f"an earlier line gives `{key.title()}:` another value. Keep one of them.")
    return {"memory_gb" if field == "memory" else field: value for field, value in stated.items()}, rest


def names_a_setting(text: str) -> bool:
    """Whether a line of a goal starts with the key of a setting."""
    match = _STATEMENT.fullmatch(text.strip())
    return match is not None and plain(match[2].replace("-", " ")) in _FIELDS


def _key_and_value(line: Line) -> tuple[str, str]:
    match = _STATEMENT.fullmatch(line.text)
    if match is None:
        spaced = re.fullmatch(r"[Pp]artition (\S+)", line.text)
        return ("partition", spaced[1]) if spaced else (plain(line.text) if line.heading else "", "")
    emphasis, key, _, text = match.groups()
    if emphasis and line.text[len(emphasis) + len(key) :].lstrip()[0] not in "*_`":
        # It closes after the colon, or around the whole line.
        closer = emphasis[::-1]
        text = text.removeprefix(closer) if text.startswith(closer) else text.removesuffix(closer)
    if not (text.strip().startswith("`") and text.strip().endswith("`")):
        text = re.split(r"(?:^| )(?:<-|←) " + ("" if re.search("[\"']", text) else "| # "), text, maxsplit=1)[0]
    return plain(key.replace("-", " ")), text.strip().removesuffix("<br>").strip()


def _value_below(line: Line, field: str, below: list[Line]) -> str:
    if field in _COMMANDS and below and not _key_and_value(below[0])[0] and _fits(parse_command, below[0].text):
        raise line.error(f"write the command on the same line, as in `{field.title()}: {below[0].text[:60]}`.")
    if field not in _LISTS or line.heading:
        return ""
    bullets = takewhile(lambda item: item.bullet and _key_and_value(item)[0] not in _FIELDS, below)
    return "; ".join(item.text for item in bullets)


def _parse(line: Line, field: str, text: str, parser: Parser, notes: list[str]) -> Any:
    try:
        if not text:
            raise Prose("give it a value")
        if len(text) > MAX_LINE:
            raise ValueError(f"a value may have {MAX_LINE} characters at most")
        return parser(text)
    except ValueError as error:
        wordy = len(text.split()) > 2 and field not in (*_COMMANDS, *_LISTS, "timeout", "walltime", "exclusive")
        if not (isinstance(error, Prose) or wordy):
            raise line.error(f"{error}{'?' if 'did you mean' in str(error) else '.'}") from error
        notes.append(line.note(f"is read as prose. To make it a setting, {error}."))
        return None


def _doubts(line: Line, key: str, text: str, parsers: dict[str, Parser]) -> list[str]:
    """Notes on a line that is no setting and might have been meant as one. A plain slip raises."""
    if line.code:
        unread = line.text.startswith(("Metric:", "Run:", "Evaluate:"))
        return [line.note("is in a code block, so it is no setting.")] if unread else []
    if bare := re.match(r"(run|evaluate|confirm)[;.]? (.+)", line.text, re.IGNORECASE):
        key, text = key or bare[1].lower(), text or bare[2]
    if not text or key in _ORDINARY or line.section == "files" or (line.section == "metrics" and line.bullet):
        return []
    if key in _COMMANDS:
        return [line.note("has no colon, so it is read as prose.")] if _fits(parse_command, text) else []
    meant = _SYNONYMS.get(key) or nearest(key, _FIELDS)
    if meant and _fits(parsers[_FIELDS[meant]], text):
        raise line.error(f"did you mean `{meant.title()}:`? If it is prose, reword it.")
    if meant and key not in _SYNONYMS:
        return [line.note(f"is read as prose. Did you mean `{meant.title()}:`?")]
    if re.match(r"`?(python|bash |\./)", text) and _fits(parse_command, text):
        return [line.note("is read as prose. Only `Build:`, `Run:`, `Evaluate:` and `Confirm:` are executed.")]
    return []


def _fits(parser: Parser, text: str) -> bool:
    try:
        parser(text[:MAX_LINE])
    except ValueError:
        return False
    return True
