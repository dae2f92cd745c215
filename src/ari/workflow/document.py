"""Reads YAML into plain data that remembers where each key stood, and writes it back."""

import difflib
import json
import re
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from ari.errors import BadInput

MAX_BYTES = 256 * 1024
MAX_VALUES = 20_000  # Aliases counted each time that they are used.
MAX_NESTING = 20

# YAML 1.1 reads `off` as false and `1:30` as 90. Here a plain scalar is text unless JSON would read it otherwise.
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?$")


class Located(dict[str, Any]):
    """A mapping that can say where it and its keys were written."""

    def __init__(self, place: str = "") -> None:
        self.place = place
        self.places: dict[str, str] = {}

    def put(self, key: str, value: Any, place: str) -> None:
        self[key], self.places[key] = value, place

    def where(self, *path: str | int) -> str:
        """The place of the deepest key on `path` that exists."""
        place: str = self.place
        value: Any = self
        for step in path:
            if isinstance(value, Located) and step in value:
                place, value = value.places[str(step)], value[str(step)]
            elif isinstance(value, list) and isinstance(step, int):
                value = value[step]
        return place

    def problem(self, key: str, message: str) -> BadInput:
        return BadInput(f"{self.where(key)}: {message}")

    def over(self, base: Located) -> Located:
        """These values laid over those of `base`; mappings are merged, anything else is replaced."""
        merged = Located(self.place)
        for source in (base, self):
            for key, value in source.items():
                if isinstance(value, Located) and isinstance(merged.get(key), Located):
                    value = value.over(merged[key])
                merged.put(key, value, source.places[key])
        return merged


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    choices = sorted(known)
    close = difflib.get_close_matches(name.lower(), choices, n=1)
    advice = (
        f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(choices)}." if choices else "Remove it."
    )
    return f"there is no {kind} {name!r}. {advice}"


def read_source(file: Path) -> bytes:
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInput(f"Cannot read the workflow file {file}: {error.strerror}. Check the path.") from error
    if len(data) > MAX_BYTES:
        raise BadInput(f"{file} is over {MAX_BYTES // 1024} kB. Move long texts to files, and use `load_inputs`.")
    return data


def parse_document(data: bytes, file: Path, *, trusted: bool = False) -> Located:
    """A trusted file goes through the quick C parser, which deep nesting would crash."""
    try:
        root = yaml.compose(data, getattr(yaml, "CBaseLoader", yaml.BaseLoader) if trusted else yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        raise BadInput(_explain(file, error)) from error
    except yaml.YAMLError as error:
        raise BadInput(f"{file} is not UTF-8 text. Save it as that.") from error
    except RecursionError as error:
        raise BadInput(f"{file} nests more than {MAX_NESTING} levels deep. Flatten it.") from error
    document = None if root is None else _convert(root, file, 0, count())
    if not isinstance(document, Located | None):
        raise BadInput(f"{file}, line 1: a workflow is a mapping with keys such as `skills:` and `pipeline:`.")
    return document or Located(str(file))


def _explain(file: Path, error: yaml.MarkedYAMLError) -> str:
    mark = error.problem_mark
    assert mark is not None
    line = (mark.get_snippet() or "").partition("\n")[0]
    advice = "Check the indentation, colons and quotes there and on the line before."
    if "\t" in line:
        advice = "Use spaces in place of tabs."
    elif re.search(r"[:-] +\{\{", line):
        advice = "Put quotes around a value that starts with {{."
    return f"{file}, line {mark.line + 1}: not valid YAML ({error.problem}). {advice}"


def _convert(node: yaml.Node, file: Path, depth: int, counter: Iterator[int]) -> Any:
    place = f"{file}, line {node.start_mark.line + 1}"
    if depth > MAX_NESTING or next(counter) > MAX_VALUES:
        raise BadInput(f"{place}: more than {MAX_NESTING} levels or {MAX_VALUES} values, aliases included. Use fewer.")
    if isinstance(node, yaml.SequenceNode):
        return [_convert(part, file, depth + 1, counter) for part in node.value]
    if isinstance(node, yaml.ScalarNode):
        if node.style:
            return node.value.encode(errors="replace").decode()
        return json.loads(node.value) if _NUMBER.match(node.value) else _WORDS.get(node.value.lower(), node.value)
    mapping = Located(place)
    for key, value in node.value:
        place = f"{file}, line {key.start_mark.line + 1}"
        if not isinstance(key, yaml.ScalarNode):
            raise BadInput(f"{place}: put quotes around a value that starts with {{{{.")
        if key.value in mapping:
            raise BadInput(f"{place}: {key.value!r} is given twice (first at {mapping.where(key.value)}). Keep one.")
        mapping.put(key.value, _convert(value, file, depth + 1, counter), place)
    return mapping.over(mapping.pop("<<")) if isinstance(mapping.get("<<"), Located) else mapping


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # YAML takes these three for line ends unless they are escaped.
        misread = data.lower() in _WORDS or _NUMBER.match(data) or re.search("[\x85\u2028\u2029]", data)
        return self.represent_scalar("tag:yaml.org,2002:str", data, style='"' if misread else None)


_Dumper.add_representer(Located, _Dumper.represent_dict)
_Dumper.add_representer(str, _Dumper.represent_str)


def write_document(document: Located) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120)
