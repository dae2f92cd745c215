"""Reading what a model wrote: reasoning out, code blocks and JSON found."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from ari.prompts import MATERIAL_END, MATERIAL_START

_TAG = r"(?:think(?:ing)?|thought|reasoning)"
_OPENING = re.compile(rf"\s*+[<\[]{_TAG}[>\]]", re.IGNORECASE)
_CLOSING = re.compile(rf"[<\[]/{_TAG}[>\]]\s*", re.IGNORECASE)
# Code comes first, so that a tag which a program mentions stays.
_CODE_OR_REASONING = re.compile(
    rf"(?P<code>```.*?(?:```|\Z)|`[^`\n]*(?:`|\Z))|[<\[]{_TAG}[>\]].*?{_CLOSING.pattern}", re.DOTALL | re.IGNORECASE
)
_FENCE = re.compile(r"(?P<indent> *+)(?P<fence>`{3,}+|~{3,}+)\s*+(?P<language>[^\s`]*+)[^`]*+")
_UNSTORABLE = re.compile(f"[\ud800-\udfff{MATERIAL_START}{MATERIAL_END}]")
_OBJECT_START = re.compile(r'\{\s*["}]')
_MOST_OBJECTS = 200


class CodeBlock(NamedTuple):
    language: str
    code: str
    before: str  # The last line of text above the fence, which often names the file.


def storable(text: str) -> str:
    """JSON escapes can spell half a character, which UTF-8 cannot hold."""
    return _UNSTORABLE.sub("\ufffd", text)


def without_reasoning(text: str) -> str:
    if text.lstrip().startswith("{") and _is_json(text):
        return text
    before, closed, after = text.partition("</think>")
    if closed and "<think>" not in before and before.count("`") % 2 == 0:
        text = after.lstrip()  # The chat template opened the block.
    end = max((closing.end() for closing in _CLOSING.finditer(text)), default=0)
    text = _CODE_OR_REASONING.sub(lambda found: found["code"] or "", text[:end]) + text[end:]
    return "" if _OPENING.match(text) else text  # Never closed, so all of it is reasoning.


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError, RecursionError:
        return False
    return True


def code_blocks(text: str) -> list[CodeBlock]:
    """The fenced blocks, each ending in a newline. One that is never closed may be a fragment, and is left out."""
    blocks, before = [], ""
    lines = iter(text.replace("\r\n", "\n").split("\n"))
    for line in lines:
        if not (opening := _FENCE.fullmatch(line)):
            before = line.strip() or before
            continue
        code: list[str] = []
        for inner in lines:
            if inner.strip().startswith(opening["fence"]) and not inner.strip().strip(opening["fence"][0]):
                blocks.append(CodeBlock(opening["language"].lower(), "".join(code), before))
                break
            code.append(inner.removeprefix(opening["indent"]) + "\n")
        before = ""
    return blocks


def parse_object[Schema: BaseModel](text: str, schema: type[Schema]) -> Schema:
    """The last JSON object in `text` that fits `schema`. The ValueError, if none does, is written for the model."""
    problems = []
    for candidate in reversed(list(_objects(text))):
        try:
            return schema.model_validate(candidate)
        except ValidationError as error:
            problems.append("; ".join(f"{'.'.join(map(str, p['loc']))}: {p['msg']}" for p in error.errors()[:8]))
    raise ValueError(problems[0] if problems else "it holds no JSON object")


def _objects(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(strict=False), 0
    for count in range(_MOST_OBJECTS):
        if not (start := _OBJECT_START.search(text, position)):
            return
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            if count:
                return
            raise ValueError(f"it is not valid JSON ({error})") from error
        yield json.loads(storable(json.dumps(value, ensure_ascii=False)))
