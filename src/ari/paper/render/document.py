"""A parsed paper, and the walk over it that all formats share."""

import re
import textwrap
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from markdown_it.tree import SyntaxTreeNode as Part

from ari.errors import ToolError
from ari.paper import markup
from ari.paper.availability import Availability
from ari.paper.citations import Source
from ari.paper.evidence import Evidence, Fact
from ari.paper.render.maths import maths_problem
from ari.paper.templating import Layout

WIDE_CELL = 28  # Characters from which a table's column wraps.
CODE_COLUMNS = 100
FIGURE_NAME = re.compile(r"(fig_\w+)\.(?:png|pdf)", re.A)
# `Table: The caption. {#table_name}` on the line before a table.
_TABLE_LABEL = re.compile(r"\s*\{#(table_\w+)\}\s*$", re.A)
_SHARE = re.compile(r"model_share: *(\d{1,3})")


@dataclass(frozen=True)
class Manuscript:
    """All that a format is made from."""

    markdown: str
    evidence: Evidence
    sources: Mapping[str, Source]
    folder: Path  # Where the figures lie.
    layout: Layout
    author: str = ""
    availability: Availability | None = None
    mark: str = ""  # What the gate has to say on every page of the PDF.

    def of(self, markdown: str) -> Manuscript:
        return replace(self, markdown=markdown)


class Unrenderable(ToolError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"full_paper.md, line {line}: {problem}. Correct it and run `ari paper`.")
        self.line, self.problem = line, problem


@dataclass
class Table:
    header: list[str]
    rows: list[list[str]]
    alignments: list[str]  # `left` or `right`; `wrap` for running text; `narrow` for numbers under a long heading.
    caption: str = ""
    label: str = ""


@dataclass
class Sections:
    title: str = ""
    subtitle: str = ""
    abstract: str = ""
    body: str = ""
    appendix: str = ""
    cited: list[Source] = field(default_factory=list)


class Renderer:
    """A format supplies `wrappers`, for parts that only enclose their content, and the methods that are left open."""

    wrappers: ClassVar[dict[str, tuple[str, str]]]

    def __init__(self, manuscript: Manuscript) -> None:
        self.manuscript = manuscript
        self.root = markup.parse(unicodedata.normalize("NFC", manuscript.markdown))
        self.cited: list[str] = []
        self.in_appendix = False
        self._captions = {
            part: table for table in markup.walk(self.root, "table") if (part := _caption_of(table)) is not None
        }
        images = [FIGURE_NAME.fullmatch(str(image.attrs["src"])) for image in markup.walk(self.root, "image")]
        self.labels = {found[1]: ("Figure", n) for n, found in enumerate(images, 1) if found}
        self.labels |= {_label_of(part): ("Table", n) for n, part in enumerate(self._captions, 1)}
        self._line = 0
        self._heading_of_cell = ""

    def sections(self) -> Sections:
        """Render the whole paper. Raises ToolError, naming the line, for a reference to nothing."""
        groups = dict.fromkeys(("title", "subtitle", "abstract", "body", "appendix"), "")
        group = "body"
        for part in self.root.children:
            name = markup.words(part).strip().lower() if part.type == "heading" else None
            if part.tag == "h1" and not groups["title"]:
                groups["title"], group = self.children(part), "subtitle"
            elif name == "abstract":
                group = "abstract"
            else:
                if part.tag == "h2":
                    self.in_appendix |= (name or "").startswith("appendix")
                    group = "appendix" if self.in_appendix else "body"
                groups[group] += self.render(part)
        texts = {name: text.strip() for name, text in groups.items()}
        return Sections(**texts, cited=[self.manuscript.sources[key] for key in self.cited])

    def render(self, part: Part) -> str:
        if part.type != "root" and part.map:
            self._line = part.map[0] + 1
        method: Callable[[Part], str] | None = getattr(self, f"_on_{part.type}", None)
        if part.type in ("softbreak", "hardbreak"):
            self._line += 1
            return self.wrap(part.type, "") + self.at_line(self._line)
        start = self.at_line(self._line) if part.type in ("inline", "math_block") else ""
        return start + (method(part) if method else self.wrap(part.type, self.children(part)))

    def at_line(self, line: int) -> str:
        """What a format puts where a line of the Markdown begins."""
        return ""

    def children(self, part: Part) -> str:
        return "".join(self.render(child) for child in part.children)

    def wrap(self, kind: str, content: str) -> str:
        before, after = self.wrappers.get(kind, ("", ""))
        return before + content + after

    def _fail(self, problem: object) -> ToolError:
        return Unrenderable(self._line, str(problem))

    def _on_text(self, part: Part) -> str:
        return self.text(part.content)

    def _on_code_inline(self, part: Part) -> str:
        return self.code(part.content)

    def _on_fence(self, part: Part) -> str:
        lines = part.content.expandtabs(4).rstrip().split("\n")
        numbered = enumerate(lines, self._line + (part.type == "fence"))
        return self.listing("\n".join(self.at_line(number) + _folded(line) for number, line in numbered))

    _on_code_block = _on_fence

    def _on_math_inline(self, part: Part) -> str:
        tex, block = part.content.strip(), part.type != "math_inline"
        return self.code(tex) if maths_problem(tex) else self.maths(tex, block=block)

    _on_math_block = _on_math_inline_double = _on_math_inline

    def _on_link(self, part: Part) -> str:
        address = str(part.attrs["href"])
        return self.link(address, self.children(part)) if re.match("https?://", address) else self.children(part)

    def _on_heading(self, part: Part) -> str:
        return self.heading(max(int(part.tag[1]) - 1, 1), self.children(part))

    def _on_paragraph(self, part: Part) -> str:
        if part in self._captions:
            return ""
        alone = part.hidden or [child.type for child in part.children[0].children] == ["image"]
        return self.children(part) if alone else self.wrap("paragraph", self.children(part))

    def _on_image(self, part: Part) -> str:
        found = FIGURE_NAME.fullmatch(str(part.attrs["src"]))
        if not found or not all((self.manuscript.folder / f"{found[1]}.{kind}").is_file() for kind in ("pdf", "png")):
            raise self._fail(
                f"a figure is a pair fig_NAME.pdf and .png in the run's folder, unlike {part.attrs['src']}"
            )
        return self.figure(found[1], self.children(part))

    def _on_table(self, part: Part) -> str:
        head, *rows = [row.children for row in markup.walk(part, "tr")]
        alignments = []
        for column, heading in enumerate(head):
            if "right" in str(heading.attrs.get("style")):
                alignments.append("narrow" if len(markup.words(heading)) > WIDE_CELL else "right")
            else:
                alignments.append("wrap" if any(len(markup.words(row[column])) > WIDE_CELL for row in rows) else "left")
        table = Table([], [], alignments)
        if (caption := _caption_of(part)) is not None:
            table.label = _label_of(caption)
            first, last = caption.children[0].children[0].token, caption.children[0].children[-1].token
            assert first is not None and last is not None
            first.content = first.content.removeprefix("Table:").lstrip()
            last.content = _TABLE_LABEL.sub("", last.content)
            table.caption = self.children(caption)
        table.header = [self.children(cell) for cell in head]
        table.rows = [[self._cell(cell, heading) for cell, heading in zip(row, head, strict=True)] for row in rows]
        return self.table(table)

    def _cell(self, cell: Part, heading: Part) -> str:
        self._heading_of_cell = markup.words(heading)
        content, self._heading_of_cell = self.children(cell), ""
        return content

    def _on_citation(self, part: Part) -> str:
        keys = markup.cited_keys(part)
        for key in keys:
            if key not in self.manuscript.sources:
                raise self._fail(f"@{key} is not in related_refs.json")
            if key not in self.cited:
                self.cited.append(key)
        return self.citation(keys)

    def _on_reference(self, part: Part) -> str:
        if part.content in self.labels:
            return self.pointer(part.content, *self.labels[part.content])
        if share := _SHARE.fullmatch(part.content):
            return self.share(share[1])
        try:
            fact = self.manuscript.evidence.resolve(part.content)
        except ValueError as error:
            raise self._fail(error) from error
        after = part.next_sibling.token if part.next_sibling and part.next_sibling.type == "text" else None
        if after and fact.unit:  # The unit comes with the number; a writer may have added it again.
            spelled = "[×x]" if fact.unit == "×" else re.escape(fact.unit)
            after.content = re.sub(rf"^ ?{spelled}(?![\w/])", "", after.content)
        return self.number(fact, "" if f"({fact.unit})" in self._heading_of_cell else fact.unit)

    def source_line(self, source: Source) -> str:
        """An entry of the bibliography."""
        authors = ", ".join(source.authors[:6]) + (" et al" if len(source.authors) > 6 else "")
        volume = (source.volume or "") + (f"({source.issue})" if source.issue else "")
        place = ", ".join(str(part) for part in (source.venue, volume, source.pages, source.year) if part)
        parts = [" ".join(markup.printable(part).split()).rstrip(".") for part in (authors, source.title, place)]
        line = self.text(unicodedata.normalize("NFC", " ".join(p + "." * (p[-1] not in "?!") for p in parts if p)))
        return f"{line} {self.address(source.link)}" if source.link else line

    def cited_as(self, keys: Sequence[str]) -> list[int]:
        return sorted({self.cited.index(key) + 1 for key in keys})

    def share(self, percent: str) -> str:
        return self.text(f"{percent}%")

    def address(self, url: str) -> str:
        return self.link(url, self.text(url))

    def text(self, text: str) -> str:
        raise NotImplementedError

    def code(self, text: str) -> str:
        raise NotImplementedError

    def listing(self, text: str) -> str:
        raise NotImplementedError

    def maths(self, tex: str, *, block: bool) -> str:
        raise NotImplementedError

    def link(self, url: str, content: str) -> str:
        raise NotImplementedError

    def heading(self, level: int, content: str) -> str:
        raise NotImplementedError

    def figure(self, name: str, caption: str) -> str:
        raise NotImplementedError

    def table(self, table: Table) -> str:
        raise NotImplementedError

    def citation(self, keys: Sequence[str]) -> str:
        raise NotImplementedError

    def pointer(self, label: str, kind: str, number: int) -> str:
        raise NotImplementedError

    def number(self, fact: Fact, unit: str) -> str:
        raise NotImplementedError


def number_parts(fact: Fact, unit: str) -> tuple[str, str, str]:
    """Its digits, its power of ten if it has one, and its unit after the space that it needs."""
    digits, _, power = fact.text.lower().replace("-", "−").partition("e")
    return digits, re.sub(r"^\+?(−?)0*(?=\d)", r"\1", power), unit if unit in ("", "%", "×") else f"\u00a0{unit}"


def code_pieces(text: str) -> list[str]:
    """Inline code, cut where a line may break."""
    return re.findall(r".{1,20}?(?:[/_=,.]+|$)|.{1,20}", text) if len(text) > 20 else [text]


def _folded(line: str) -> str:
    indent = " " * min(len(line) - len(line.lstrip()) + 8, CODE_COLUMNS // 2)
    return textwrap.fill(line, CODE_COLUMNS, subsequent_indent=indent, break_on_hyphens=False)


def _caption_of(table: Part) -> Part | None:
    before = table.previous_sibling
    is_caption = before is not None and before.type == "paragraph" and before.children[0].content.startswith("Table:")
    return before if is_caption else None


def _label_of(caption: Part) -> str:
    found = _TABLE_LABEL.search(caption.children[0].content)
    return found[1] if found else f"table_at_{caption.map[0] if caption.map else 0}"
