"""Reads a LaTeX paper as its reader will see it: passages of plain text, each character with its source line."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ari.paper.gate import commands
from ari.paper.gate.findings import Finding
from ari.paper.gate.tokens import MAX_CHARACTERS, Stream, Token, Unreadable, normalized, text_of, tokenize

MOST_FILES = 200
_SILENT = {"{": "", "}": "", "$": "", "~": " "}


# Gives the text of a file that the paper brings in, with its name. Raises ValueError, saying why not.
Loader = Callable[[str], tuple[str, str]]


class Cell(NamedTuple):
    table: int
    row: int
    column: int


@dataclass(eq=False)
class Passage:
    kind: str  # prose, title, byline, heading, caption, note, cell, code or reference.
    section: str  # In lower case; "abstract" for the abstract.
    heading: str = ""  # The nearest above it.
    characters: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    citations: list[str] = field(default_factory=list)  # Of a reference, its own key.
    cell: Cell | None = None
    caption: str = ""  # Of a cell's table.
    text: str = ""


@dataclass
class Heading:
    title: str
    level: int
    line: int
    filled: bool = False  # Some text stands under it.


@dataclass
class Paper:
    passages: list[Passage] = field(default_factory=list)
    headings: list[Heading] = field(default_factory=list)
    comments: dict[int, str] = field(default_factory=dict)
    # The arguments of cite, bibitem, includegraphics, usepackage, bibliography and codedigest, with their lines.
    named: dict[str, list[tuple[str, int]]] = field(default_factory=dict)
    commands: set[str] = field(default_factory=set)  # Those in the text that the paper does not define.
    unreadable: list[Finding] = field(default_factory=list)
    # The files that it brings in. Their lines are numbered on, so each has the number of those before it.
    files: list[tuple[str, int]] = field(default_factory=list)

    def names(self, command: str) -> list[tuple[str, int]]:
        return self.named.get(command, [])

    def place_of(self, line: int) -> tuple[str, int]:
        """A line's file, which is empty for the main one, and its number there."""
        name, before = next(((name, before) for name, before in reversed(self.files) if before < line), ("", 0))
        return name, line - before


def read_paper(source: str, load: Loader | None = None) -> Paper:
    reader = _Reader(load)
    try:
        reader.start(source)
        reader.read()
    except Unreadable as error:
        reader.paper.unreadable.append(Finding("unreadable", reader.stream.line, f"{error}, so the rest is not read."))
    return reader.finish()


class _Reader:
    def __init__(self, load: Loader | None) -> None:
        self.load, self.stream, self.paper = load, Stream([]), Paper()
        self.in_preamble = False
        self.section = ""
        self.open: list[Passage] = []  # The running text, then the asides within it.
        self.above: list[Heading] = []
        self.tables: list[Cell] = []  # Where the next cell of each open table stands.
        self.float_start = self.size = self.lines = 0
        self.begin("prose")

    def start(self, source: str) -> None:
        tokens = self.tokens_of(source)
        self.stream, self.in_preamble = Stream(tokens), any(token.text == r"\documentclass" for token in tokens)

    def tokens_of(self, source: str) -> list[Token]:
        if (size := self.size + len(source)) > MAX_CHARACTERS:
            raise Unreadable(f"The paper has more than {MAX_CHARACTERS:,} characters")
        text = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        tokens, comments = tokenize(text, self.lines + 1)
        self.paper.comments |= comments
        self.size, self.lines = size, self.lines + text.count("\n") + 1
        return tokens

    def include(self, load: Loader) -> None:
        self.stream.skip_spaces()
        wanted = text_of(self.stream.until("}") if self.stream.accept("{") else self.stream.word())
        if len(self.paper.files) == MOST_FILES:
            raise Unreadable(f"The paper brings in more than {MOST_FILES} files")
        try:
            name, source = load(wanted)
        except ValueError as error:
            self.refuse(str(error), wanted)
        else:
            self.paper.files.append((name, self.lines))
            self.stream.bring_in(self.tokens_of(source))

    def read(self) -> None:
        while self.stream:
            token = self.stream.take()
            if token.kind == "command":
                self.command(token)
            elif token.kind == "close":
                self.close(token)
            elif token.kind == "paragraph":
                self.paragraph()
            elif token.kind == "listing":
                self.begin("code")
                for offset, text in enumerate(token.text.split("\n")):
                    self.write(text + "\n", token.line + offset)
                self.open.pop()
            elif token.kind == "link":
                self.write("[§link]" if token.text.startswith((r"\url", r"\nolink")) else "", token.line)
            elif token.is_sign("&") and self.open[-1].kind == "cell":
                self.cell()
            elif token.is_sign("^^"):
                self.refuse("The gate cannot read character codes", "^^")
            else:
                self.write(" " if token.kind == "space" else _SILENT.get(token.text, token.text), token.line)

    def finish(self) -> Paper:
        for passage in self.paper.passages:
            passage.text = "".join(passage.characters)
        self.paper.passages = [passage for passage in self.paper.passages if passage.text.strip()]
        return self.paper

    def refuse(self, reason: str, written: str) -> None:
        message = f"{reason}, so it cannot tell what is printed. Write the text out, or vouch for it."
        self.paper.unreadable.append(Finding("unreadable", self.stream.line, message, written, severity="unread"))

    @property
    def printing(self) -> bool:
        return not self.in_preamble or len(self.open) > 1

    def write(self, text: str, line: int) -> None:
        if not text or not self.printing:
            return
        text, passage = normalized(text), self.open[-1]
        if text == " " and passage.characters[-1:] in ([], [" "]):
            return
        passage.characters += text
        passage.lines += [line] * len(text)
        if passage.kind != "heading" and any(map(str.isalnum, text)):
            for heading in self.above:  # A figure can make a subsection, but not a section.
                heading.filled |= passage.kind != "caption" or heading.level > 1

    def begin(self, kind: str) -> Passage:
        passage = Passage(kind, self.section, self.above[-1].title if self.above and kind != "heading" else "")
        self.open.append(passage)
        self.paper.passages.append(passage)
        return passage

    def paragraph(self) -> None:
        if self.open[-1].kind in ("prose", "reference"):
            self.open.pop()
            self.begin("prose")
        else:
            self.write(" ", self.stream.line)

    def command(self, token: Token) -> None:
        name, stream = token.text[1:], self.stream
        if name == "modelshare" and self.section.startswith("how this paper") and not self.paper.names(name):
            self.name(name)  # The model's share of the words is about the paper, and no result.
            self.write("a share", token.line)
        elif token.text in stream.macros and name not in commands.HEADINGS and name != "codedigest":
            stream.expand(token.text, token.line)
        elif commands.DEFINITIONS.fullmatch(name):
            stream.define(name)
        elif name in ("begin", "end"):
            self.environment(name, text_of(stream.argument()), token.line)
        elif name in commands.HEADINGS or name in commands.ASIDES:
            stream.accept("*")
            stream.option()
            if name == "captionof":
                stream.argument()
            stream.put_back(*stream.argument(), Token("close", name, token.line))
            self.begin(commands.ASIDES.get(name, "heading"))
        elif commands.CITATIONS.fullmatch(name):
            stream.accept("*")
            notes = [*(stream.option() or ()), *(stream.option() or ())]
            self.open[-1].citations += (keys := self.name("cite"))
            stream.put_back(*_bracketed(notes, token.line) if notes else ())
            self.write(f"[@{'; @'.join(keys)}]", token.line)
        elif name == "footnote":  # It is read where it stands, after the sentence that it is about.
            stream.option()
            stream.put_back(*_bracketed(stream.argument(), token.line))
        elif name in commands.POINTERS:
            stream.accept("*")
            self.write(f"[§{text_of(stream.argument())}]", token.line)
        elif name in ("input", "include") and self.load:
            self.include(self.load)
        elif name == "bibitem":
            self.paragraph()
            self.open[-1].kind, self.open[-1].citations = "reference", self.name(name)
        elif name in ("includegraphics", "usepackage", "bibliography", "addbibresource", "codedigest"):
            self.name(name)
        elif name == "iffalse":
            self.skip_to_fi()
        elif commands.INCLUDES.fullmatch(name) or (self.printing and commands.COMPUTES.fullmatch(name)):
            self.refuse("The gate cannot follow this command", token.text)
        else:
            self.layout(name, token.line)

    def layout(self, name: str, line: int) -> None:
        stream = self.stream
        self.paper.commands.add(name if self.printing else "")
        if name in ("\\", "tabularnewline"):
            self.line_break(line)
        elif name in ("par", "item"):
            self.paragraph()
        elif name == "multicolumn" and self.open[-1].kind == "cell":
            span = text_of(stream.argument())
            stream.argument()
            self.skip_columns(int(span) - 1 if re.fullmatch("[0-9]{1,2}", span) else 0)
        elif name in commands.BOLD and self.open[-1].kind == "cell":
            self.write("*", line)
        elif name in ("frac", "tfrac", "dfrac", "nicefrac", "SI", "qty"):
            joint = Token("text", "/" if name.endswith("frac") else " ", line)
            stream.option()
            parts = stream.argument(), stream.argument()
            first, second = (_bracketed(part, line) if part[1:] and joint.text == "/" else part for part in parts)
            stream.put_back(*first, joint, *second)
        elif name in commands.SKIPS:
            stream.accept("*")
            stream.option()
            if name == "cmidrule":
                stream.option("()")
            for _ in range(commands.SKIPS[name]):
                stream.argument()
        elif name.isalpha() and name not in commands.PRINTS and not commands.SILENT.fullmatch(name):
            self.write(f"\\{name} ", line)
        self.write(commands.PRINTS.get(name, ""), line)

    def line_break(self, line: int) -> None:
        # A row may begin with an interval in brackets, which is no length.
        option = self.stream.option()
        if option is not None and not re.fullmatch(r"-?[\d.]*\s*(pt|em|ex|mm|cm|in|\\\w+)", text_of(option)):
            self.stream.put_back(Token("text", "[", line), *option, Token("text", "]", line))
        if self.open[-1].kind == "cell":
            self.tables[-1] = self.tables[-1]._replace(row=self.tables[-1].row + 1, column=0)
            self.cell()
        else:
            self.write(" ", line)

    def name(self, command: str) -> list[str]:
        line = self.stream.line
        self.stream.accept("*")
        while self.stream.option() is not None:
            pass
        names = [name.strip() for name in text_of(self.stream.argument()).split(",") if name.strip()]
        self.paper.named.setdefault(command, []).extend((name, line) for name in names)
        return names

    def skip_to_fi(self) -> None:
        depth = 1
        while depth:
            text = self.stream.take().text
            depth += text.startswith(r"\if") - (text == r"\fi" or (text == r"\else" and depth == 1))

    def close(self, token: Token) -> None:
        if len(self.open) < 2 or self.open[-1].kind == "cell":
            raise Unreadable(f"A table and \\{token.text} overlap")
        title = "".join(self.open.pop().characters).strip()
        if token.text in commands.HEADINGS:
            self.heading(title, commands.HEADINGS[token.text], token.line)

    def heading(self, title: str, level: int, line: int) -> None:
        self.above = [above for above in self.above if above.level < level] + [Heading(title, level, line)]
        self.paper.headings.append(self.above[-1])
        self.section = self.above[0].title.lower()
        self.paragraph()

    def environment(self, edge: str, name: str, line: int) -> None:
        if f"{edge} {name}" in self.stream.macros and name != "abstract":
            self.stream.expand(f"{edge} {name}", line)
        elif edge == "begin":
            self.enter(name, line)
        else:
            self.leave(name)

    def enter(self, name: str, line: int) -> None:
        if name in commands.TABLES or name in commands.ENVIRONMENT_SKIPS or name.startswith(("table", "figure")):
            self.stream.option()
        for _ in range(commands.TABLES.get(name) or commands.ENVIRONMENT_SKIPS.get(name, 0)):
            self.stream.argument()
        if name.rstrip("*") in ("table", "longtable", "xltabular"):
            self.float_start = len(self.paper.passages)
        if name == "document":
            self.in_preamble = False
        elif name == "abstract":
            self.heading("Abstract", 1, line)
        elif name == "thebibliography":
            self.heading("References", 1, line)
        elif name in commands.TABLES:
            self.tables.append(Cell(len(self.paper.passages), 0, 0))
            self.begin("cell")
            self.cell()
        elif name in ("tikzpicture", "axis", "filecontents", "filecontents*", "luacode"):
            self.refuse("The gate cannot read this environment", name)

    def leave(self, name: str) -> None:
        if name in commands.TABLES and self.open[-1].kind == "cell":
            self.open.pop()
            self.tables.pop()
        if name.rstrip("*") in ("table", "longtable", "xltabular"):
            inside, self.float_start = self.paper.passages[self.float_start :], len(self.paper.passages)
            caption = " ".join("".join(part.characters) for part in inside if part.kind == "caption")
            for part in inside:
                part.caption = caption[:500]
        elif name in ("abstract", "thebibliography"):
            self.above, self.section = [], ""
            self.paragraph()
        elif name == "document":
            self.stream = Stream([])

    def cell(self) -> None:
        self.open.pop()
        self.begin("cell").cell = self.tables[-1]
        self.skip_columns(1)

    def skip_columns(self, count: int) -> None:
        self.tables[-1] = self.tables[-1]._replace(column=self.tables[-1].column + count)


def _bracketed(tokens: list[Token], line: int) -> list[Token]:
    return [Token("text", "(", line), *tokens, Token("text", ")", tokens[-1].line if tokens else line)]
