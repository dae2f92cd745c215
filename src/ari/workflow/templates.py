"""`{{dotted.names}}`, which take values from the run, and `${VARIABLES}`, which take them from the environment."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from ari.config.keys import Keys
from ari.errors import BadInput, ToolError

TEMPLATE = re.compile(r"\{\{\s*([^\W\d][\w.-]*)\s*\}\}")
VARIABLE = re.compile(r"\$\{(\w+)\}")
_RUN_FOLDER = re.compile(r"^\{\{\s*(ckpt|checkpoint_dir)\s*\}\}/+")
_RESERVED = {"events.jsonl", "workflow.yaml", "blobs", ".lease"}


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings_in(part)


def names_in(value: Any) -> list[str]:
    return [name for text in strings_in(value) for name in TEMPLATE.findall(text)]


def map_strings(value: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(value, dict):
        return {key: map_strings(part, change) for key, part in value.items()}
    if isinstance(value, list):
        return [map_strings(part, change) for part in value]
    return change(value) if isinstance(value, str) else value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def look_up(name: str, variables: Mapping[str, Any]) -> Any:
    value: Any = variables
    for step in name.split("."):
        if not isinstance(value, Mapping) or step not in value:
            raise ToolError(f"{{{{{name}}}}} has no value: {step!r} is missing.")
        value = value[step]
    return value


def render(value: Any, variables: Mapping[str, Any]) -> Any:
    """A string that is one template keeps the value's type. What is filled in is never read as a template again."""

    def fill(text: str) -> Any:
        if whole := TEMPLATE.fullmatch(text):
            return look_up(whole[1], variables)
        return TEMPLATE.sub(lambda match: as_text(look_up(match[1], variables)), text)

    return map_strings(value, fill)


def expand(text: str, keys: Keys, place: str) -> str:
    def value(match: re.Match[str]) -> str:
        if (found := keys.get(match[1])) is None:
            raise BadInput(f"{place}: the variable {match[1]} is not set. Export it, or put it in a .env file.")
        return found

    return VARIABLE.sub(value, text)


def in_run(path: Any) -> Any:
    """`{{ckpt}}/name` or `name`, as a path relative to the run folder."""
    if not isinstance(path, str):
        return path
    relative = PurePosixPath(_RUN_FOLDER.sub("", path))
    if (
        not relative.parts
        or relative.is_absolute()
        or ".." in relative.parts
        or re.search(r"\{\{|\*\*|\0", str(relative))
    ):
        raise ValueError("name a path inside the run folder, such as {{ckpt}}/result.json")
    if relative.parts[0] in _RESERVED:
        raise ValueError("ARI keeps the run's own records there; choose another name")
    return str(relative)
