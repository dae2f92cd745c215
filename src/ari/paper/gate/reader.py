"""Reads a LaTeX paper as its reader will see it: passages of plain text, each character with its source line."""

import re
from dataclasses import dataclass, field

from ari.paper.gate import commands
from ari.paper.gate.findings import Finding
from ari.paper.gate.tokens import MAX_CHARACTERS, Stream, Token, Unreadable, normalized, text_of, tokenize

CITED = "¶"  # Stands in the text for a citation, as "§" does for a cross-reference.
_SILENT = {"{": "", "}": "", "$": "", "~": " "}


@dataclass
class Passage:
    kind: str  # prose, title, byline, heading, caption, note, cell, code or reference.
    section: str  # In lower case; "abstract" for the abstract.
    characters: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    citations: dict[int, list[str]] = field(default_factory=dict)  # By position.
    # What a table says about a cell. A reference's row is its key.
    row: str = ""
    column: str = ""
    caption: str = ""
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

    def names(self, command: str) -> list[tuple[str, int]]:
        return self.named.get(command, [])


def read_paper(source: str) -> Paper:
    reader = _Reader(source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
    try:
        if len(source) > MAX_CHARACTERS:
            raise Unreadable(f"The paper has more than {MAX_CHARACTERS:,} characters")
        reader.read()
    except Unreadable as error:
        reader.refuse(str(error), "")
    return reader.finish()


class _Reader:
    def __init__(self, source: str) -> None:
        tokens, comments = tokenize(source[:MAX_CHARACTERS])
        self.stream, self.paper = Stream(tokens), Paper(comments=comments)
        self.in_preamble = any(token.text == r"\documentclass" for token in tokens)
        self.section = ""
        self.open: list[Passage] = []  # The running text, then the asides within it.
        self.above: list[Heading] = []
        self.tables: list[list[list[Passage]]] = []  # Those being read, as rows of cells.
        self.float_start = 0
        self.begin("prose")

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
                self.write("§" if token.text.startswith((r"\url", r"\nolink")) else "", token.line)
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
        message = f"{reason}, so it cannot tell what is printed. Write the text out in this file."
        self.paper.unreadable.append(Finding("unreadable", self.stream.line, message, written))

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
        passage = Passage(kind, self.section)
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
            self.open[-1].citations[len(self.open[-1].characters)] = self.name("cite")
            self.write(CITED, token.line)
        elif name == "bibitem":
            self.paragraph()
            self.open[-1].kind, self.open[-1].row = "reference", "".join(self.name(name))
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
            self.tables[-1][-1] += [self.open[-1]] * (int(span) - 1 if re.fullmatch("[0-9]{1,2}", span) else 0)
        elif name in ("frac", "tfrac", "dfrac", "nicefrac", "SI", "qty"):
            joint = Token("text", "/" if name.endswith("frac") else " ", line)
            stream.option()
            stream.put_back(*stream.argument(), joint, *stream.argument())
        elif name in commands.SKIPS:
            stream.accept("*")
            stream.option()
            if name == "cmidrule":
                stream.option("()")
            for _ in range(commands.SKIPS[name]):
                stream.argument()
        self.write(commands.PRINTS.get(name, ""), line)

    def line_break(self, line: int) -> None:
        # A row may begin with an interval in brackets, which is no length.
        option = self.stream.option()
        if option is not None and not re.fullmatch(r"-?[\d.]*\s*(pt|em|ex|mm|cm|in|\\\w+)", text_of(option)):
            self.stream.put_back(Token("text", "[", line), *option, Token("text", "]", line))
        if self.open[-1].kind == "cell":
            self.tables[-1].append([])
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
            self.tables.append([[self.begin("cell")]])
        elif name in ("tikzpicture", "axis", "filecontents", "filecontents*", "luacode"):
            self.refuse("The gate cannot read this environment", name)

    def leave(self, name: str) -> None:
        if name in commands.TABLES and self.open[-1].kind == "cell":
            self.open.pop()
            _describe_cells(self.tables.pop())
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
        self.tables[-1][-1].append(self.begin("cell"))


def _describe_cells(rows: list[list[Passage]]) -> None:
    """Tell each cell the words in its row, and those that head its column."""
    columns: dict[int, str] = {}
    in_head = True
    for number, row in enumerate(rows):
        texts = ["".join(cell.characters).strip() for cell in row]
        in_head = number == 0 or (in_head and not any(re.match(r"\W*\d", text) for text in texts) and not texts[0])
        label = " | ".join(text for text in texts[:2] if re.search(r"[^\W\d]{2}", text) or text is texts[0])[:300]
        for index, (cell, text) in enumerate(zip(row, texts, strict=True)):
            if in_head:
                columns[index] = f"{columns.get(index, '')} {text}".strip()[:300]
            else:
                cell.row, cell.column = label if index else "", columns.get(index, "")
