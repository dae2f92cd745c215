"""Whether a model's Markdown is in the form that the paper needs. Whether it is true is for the gate."""

import re
from collections.abc import Callable, Iterator

from markdown_it.tree import SyntaxTreeNode as Part

from ari.paper import markup
from ari.paper.numbers import LITERAL
from ari.paper.render.document import Manuscript
from ari.paper.render.maths import maths_problem

_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bal\.)(?<!\bvs\.)\s+(?=[^\W\da-z]|[{“(`])|(?<=[。！？])"
)
# Small whole numbers and years are mostly no results; the gate reads them all the same.
_HARMLESS = re.compile(r"\d|10|(19|20)\d\d")
_NUMBER_IN_PROSE = re.compile(
    rf"(`+|\$\$?|~~~).*?\1|\{{\{{.*?\}}\}}|\[@.*?\]|^ *\d+[.)] |(?P<number>{LITERAL.pattern})", re.S | re.M
)
_DEBRIS = re.compile(
    r"\{\{|\}\}|\\[A-Za-z]+|\[@|\[\d+(?:, ?\d+)*\]|</?[a-z]+[^<>]*>|https?://|\"\w+\" *:|[“”]\w+[“”] *:|\bTODO\b|\$"
)


class Checker:
    def __init__(self, manuscript: Manuscript) -> None:
        self._evidence = manuscript.evidence
        # Names such as `NPK 15`, which stay whole.
        self._names = {name for fact in self._evidence.facts.values() for name in fact.conditions if " " in name}
        self.labels: dict[str, tuple[str, int]] = {}  # The tables and figures that text may point to.

    def with_quotations(self, text: str) -> str:
        """Typed numbers that stand in the goal or the code, as quotations. The gate refuses one used as a result."""

        def quoted(found: re.Match[str]) -> str:
            literal = found["number"]
            if not literal or _HARMLESS.fullmatch(literal) or found.string[found.end() : found.end() + 1].isalpha():
                return found[0]
            if any(literal in name and name in found.string for name in self._names):
                return found[0]
            source = next(
                (name for name in ("goal", "code", "levels") if self._evidence.is_quotable(literal, name)), None
            )
            return f"{{{{{source}: {literal}}}}}" if source else literal

        return _NUMBER_IN_PROSE.sub(quoted, text)

    def problems(self, text: str) -> list[str]:
        """Each is written for the model."""
        return list(dict.fromkeys(problem for part in markup.parse(text).walk() for problem in self._faults(part)))

    def trimmed(self, text: str) -> str:
        """A model's `text` without the sentences, list items and blocks that have problems."""
        return _without(self.problems, text)

    def _faults(self, part: Part) -> Iterator[str]:
        match part.type:
            case "image" | "table" | "link" | "hr":
                yield f"Remove the {part.type}: tables, figures and links are added from the evidence."
            case "heading" if part.tag in ("h1", "h2"):
                yield "Use no heading above ###."
            case "reference" if part.content not in self.labels:
                try:
                    self._evidence.resolve(part.content)
                except ValueError as error:
                    yield f"{{{{{part.content}}}}}: {error}."
            case "citation":
                unknown = [key for key in markup.cited_keys(part) if key not in self._evidence.citations]
                yield from (f"@{key} is not among the records that may be cited." for key in unknown)
            case "math_inline" | "math_block" | "math_inline_double":
                if problem := maths_problem(part.content.strip()):
                    yield f"${part.content}$: {problem}."
                yield from self._bare_numbers(part.content, "goal", "code", "levels")
            case "code_inline" | "fence" | "code_block":
                yield from self._bare_numbers(part.content, "goal", "code", "setup", "levels")
            case "text":
                if debris := _DEBRIS.search(part.content):
                    yield f"{debris[0]!r} in “{part.content[:80]}” is neither Markdown, a reference nor a citation."
                yield from self._bare_numbers(part.content, "goal", "levels")
            case "inline" if "et al" in part.content and not markup.CITATION.search(part.content):
                yield "A paragraph names authors without citing a listed record."

    def _bare_numbers(self, text: str, *sources: str) -> Iterator[str]:
        for literal in LITERAL.findall(text):
            if not _HARMLESS.fullmatch(literal) and not self._evidence.is_quotable(literal, *sources):
                yield f"The number {literal} is typed in. Write it as a reference, or leave it out."


def _without(problems: Callable[[str], list[str]], text: str) -> str:
    if not problems(text):
        return text
    blocks = []
    for block, joiner in blocks_of(text):
        kept: list[str] = []
        for piece in block:
            if not problems(joiner.join([*kept, piece])):
                kept.append(piece)
        blocks.append(joiner.join(kept))
    rest = without_dangling(blocks)
    return "" if problems(rest) else rest


def without_dangling(blocks: list[str]) -> str:
    """A heading or a lead-in is worth nothing once what it led to is gone."""
    following = [*blocks[1:], ""][: len(blocks)]
    return "\n\n".join(b for b, after in zip(blocks, following, strict=True) if b and (after or not _leads_in(b)))


def _leads_in(block: str) -> bool:
    return block.startswith("#") or block.endswith(":")


def blocks_of(text: str) -> Iterator[tuple[list[str], str]]:
    """Each block as the pieces that can be dropped from it, and what joins them."""
    lines = markup.printable(text).split("\n")
    for block in markup.parse(text).children:
        source = "\n".join(lines[slice(*block.map or (0, 0))]).strip()
        if block.type == "paragraph":
            yield sentences(source), " "
        elif block.type.endswith("_list"):
            yield ["\n".join(lines[slice(*item.map or (0, 0))]).rstrip() for item in block.children], "\n"
        else:
            yield [source], ""


def sentences(paragraph: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(" ".join(paragraph.split())) if sentence]
