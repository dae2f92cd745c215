"""A parameter is a literal in a source file. The harness writes other values there, with no model call."""

import re

from ari.records import Record

# A number, a bare word or a quoted one. Nothing that could be a statement or a call.
_LITERAL = re.compile(r"""[-+]?[\w.]{1,40}(?:(?<=[eE])[-+]\d{1,3}\w?)?|(["'])[\w .,:=+/-]{0,80}\1""", re.ASCII)


class Parameter(Record):
    name: str
    path: str
    start: int  # In bytes.
    literal: str  # What stands there now.

    @classmethod
    def located(cls, name: str, path: str, source: bytes, context: str, literal: str) -> Parameter:
        """`context` is text that occurs once in the file, and has `literal` once. Raises ValueError."""
        check_literal(literal)
        if not context or (count := source.count(context.encode())) != 1:
            problem = f"occurs {count} times" if context and count else "does not occur"
            raise ValueError(f"{context[:80]!r} {problem} in {path}, and must occur once")
        found = list(re.finditer(rb"(?<![\w.])%b(?![\w.])" % re.escape(literal.encode()), context.encode()))
        if len(found) != 1:
            raise ValueError(f"{literal} must stand exactly once in {context[:80]!r}")
        return cls(name=name, path=path, start=source.index(context.encode()) + found[0].start(), literal=literal)


def check_literal(text: str) -> None:
    if not _LITERAL.fullmatch(text):
        raise ValueError(f"{text[:40]!r} is no literal: write a number, a word, or a word in quotes")


def rewritten(source: bytes, values: list[tuple[Parameter, str]]) -> bytes:
    for parameter, value in sorted(values, key=lambda pair: -pair[0].start):
        source = source[: parameter.start] + value.encode() + source[parameter.start + len(parameter.literal) :]
    return source


def level_of(literal: str) -> str:
    """As a table shows it: `0.50f` and `.5` are one level, and a word loses its quotes."""
    if number := re.fullmatch(r"([-+]?[\d._]+(?:[eE][-+]?\d+)?)[fFlLuU]{0,3}", literal):
        try:
            return f"{float(number[1]):.15g}"
        except ValueError:
            pass
    return literal.strip("\"'") or literal
