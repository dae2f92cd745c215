"""The paper's Markdown: CommonMark with tables, `$maths$`, `{{references}}` and `[@citations]`."""

import re
from collections.abc import Iterator
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.dollarmath import dollarmath_plugin

from ari.paper.citations import CITE_KEY

REFERENCE = re.compile(r"\{\{([^{}\n]{1,600})\}\}")
CITATION = re.compile(rf"\[(@{CITE_KEY}(?: *[;,] *@{CITE_KEY})*)\]")
# Control characters, and those that change the direction or hide text.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2060-\u2069\ufdd0-\ufdef\ufe0f\ufeff]")


def parse(markdown: str) -> SyntaxTreeNode:
    return SyntaxTreeNode(_parser().parse(printable(markdown)))


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def walk(node: SyntaxTreeNode, *types: str) -> Iterator[SyntaxTreeNode]:
    return (part for part in node.walk() if part.type in types)


def words(node: SyntaxTreeNode) -> str:
    """Its text with no markup, references or maths."""
    return "".join(part.content or " " for part in walk(node, "text", "code_inline", "softbreak"))


def cited_keys(citation: SyntaxTreeNode) -> list[str]:
    return re.findall(f"@({CITE_KEY})", citation.content)


def escaped(text: str) -> str:
    """Text from outside, on one line, as Markdown that shows just that text."""
    return re.sub(r"[\\`*\[\]{}<>|$&#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", re.sub(r"\s+", " ", text))


def code(text: str) -> str:
    """Text from outside as a code span."""
    line = " ".join(text.split())
    ticks = "`" * (max((len(run) for run in re.findall("`+", line)), default=0) + 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "typographer": True}).enable(["table", "smartquotes"])
    dollarmath_plugin(parser, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True)
    parser.inline.ruler.before("link", "reference", _reference_or_citation)
    return parser


def _reference_or_citation(state: StateInline, silent: bool) -> bool:
    for name, pattern in (("reference", REFERENCE), ("citation", CITATION)):
        if found := pattern.match(state.src, state.pos, state.posMax):
            if not silent:
                state.push(name, "", 0).content = found[1].strip()
            state.pos = found.end()
            return True
    return False
