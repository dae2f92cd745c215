"""The paper as LaTeX, with an anchor on every number (see `ari.paper.facts`)."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import count
from urllib.parse import quote

from ari.paper.availability import Availability
from ari.paper.evidence import Fact
from ari.paper.markup import printable
from ari.paper.render.document import Renderer, Sections, Table, code_pieces, number_parts
from ari.paper.templating import Layout, data_file, templates

BEGIN, END = "% ari-code-availability:begin", "% ari-code-availability:end"

_FITTED = r"\resizebox{\fitwidth}{!}"
_SPECIALS = str.maketrans(
    {
        **{char: f"\\{char}" for char in "#$%&_{}"},
        **{char: f"{{{char}}}" for char in "[]"},  # After \\ or \item they would be read as an argument.
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "`": r"\textasciigrave{}",
        '"': r"\textquotedbl{}",
        "\u00a0": "~",
        "\n": " ",
    }
)
# What pdfLaTeX sets in T1 fonts with no help.
_WESTERN = re.compile("[\0-\u0125\u0128-\u0137\u0139-\u013e\u0141-\u0148\u014a-\u0165\u0168-\u017e–—‘’‚“”„†‡•…‰‹›€™]")
# A number's anchor waits between these marks until the whole line is known. Markup never holds control characters.
_PENDING = re.compile("\x01([^\x02]*)\x02((?:[.,;:!?)’”]|\\{\\]\\})*)(\n| *)")
_LINE = re.compile("\x03(\\d+)\x04")


def escape(text: str) -> str:
    # Doubled, these would join into dashes and guillemets.
    return re.sub(r"([-<>,'])(?=\1)", r"\1{}", text.translate(_SPECIALS))


def _url(url: str) -> str:
    return re.sub("[#%]", r"\\\g<0>", quote(url, safe=":/?=#%@+,;()"))


class Latex(Renderer):
    source_lines: list[int]  # For each line of the document, the line of the Markdown that it came from.
    wrappers = {
        "paragraph": ("", "\n\n"),
        "softbreak": ("\n", ""),
        "strong": (r"\textbf{", "}"),
        "em": (r"\emph{", "}"),
        "hardbreak": (r"\newline ", ""),
        "blockquote": ("\\begin{quote}\n", "\\end{quote}\n\n"),
        "bullet_list": ("\\begin{itemize}\n", "\\end{itemize}\n\n"),
        "ordered_list": ("\\begin{enumerate}\n", "\\end{enumerate}\n\n"),
        "list_item": (r"\item ", "\n"),
    }

    def fragment(self) -> str:
        """Text that is no whole paper."""
        return _LINE.sub("", _anchored(self.render(self.root)))

    def document(self, source_sha256: str) -> str:
        """It also sets `source_lines`."""
        paper, about = self.sections(), self.manuscript
        tex = _document(
            paper,
            about.layout,
            author=escape(printable(about.author)),
            source_sha256=source_sha256,
            availability=availability_block(about.availability) if about.availability else "",
            bibliography=[(source.cite_key, self.source_line(source)) for source in paper.cited],
        )
        self.source_lines, last = [], 0
        for marks in map(_LINE.findall, tex.split("\n")):
            self.source_lines.append(int(marks[0]) if marks else last)
            last = int(marks[-1]) if marks else last
        return _LINE.sub("", tex)

    def at_line(self, line: int) -> str:
        return f"\x03{line}\x04"

    def text(self, text: str) -> str:
        return re.sub(r"(?<=[a-z)]{2}[.!?]) (?=[A-Z])", "\n", escape(text))  # A line for each sentence.

    @staticmethod
    def code(text: str) -> str:
        pieces = code_pieces(text)
        return r"\texttt{" + r"\allowbreak{}".join(map(escape, pieces)).replace("'", r"\textquotesingle{}") + "}"

    def listing(self, text: str) -> str:
        # Only its own name can end the environment.
        text = re.sub(r"\\end(\s*\{)(?=\s*Verbatim)", r"\\ end\1", text)
        return f"\\begin{{Verbatim}}\n{text}\n\\end{{Verbatim}}\n\n"

    def maths(self, tex: str, *, block: bool) -> str:
        return f"\\[ {tex} \\]\n" if block else f"${tex}$"

    def link(self, url: str, content: str) -> str:
        return f"\\href{{{_url(url)}}}{{{content}}}"

    def address(self, url: str) -> str:
        return f"\\url{{{_url(url)}}}"

    def heading(self, level: int, content: str) -> str:
        command = ("section", "subsection", "paragraph")[min(level, 3) - 1]
        return f"\\{command}{'*' * self.in_appendix}{{{content}}}\n\n"

    def figure(self, name: str, caption: str) -> str:
        return (
            f"\\begin{{figure}}[!htbp]\n\\centering\n{_FITTED}{{\\includegraphics{{{name}.pdf}}}}\n"
            f"\\caption{{{caption}}}\n\\label{{{name}}}\n\\end{{figure}}\n\n"
        )

    def table(self, table: Table) -> str:
        wrapped = f"P{{{0.5 / max(table.alignments.count('wrap'), 1):.2f}\\linewidth}}"
        columns = "".join(
            {"left": "l", "right": "r", "narrow": "R{10em}", "wrap": wrapped}[kind] for kind in table.alignments
        )
        header, *rows = (" & ".join(row) + " \\\\\n" for row in (table.header, *table.rows))
        caption = f"\\caption{{{table.caption}}}\n\\label{{{table.label}}}\n" if table.label else ""
        return (
            f"\\begin{{table}}[!htbp]\n\\centering\\small\n{caption}{_FITTED}{{\\begin{{tabular}}{{{columns}}}\n"
            f"\\toprule\n{header}\\midrule\n{''.join(rows)}\\bottomrule\n\\end{{tabular}}}}\n\\end{{table}}\n\n"
        )

    def citation(self, keys: Sequence[str]) -> str:
        return f"\\citep{{{','.join(keys)}}}"

    def pointer(self, label: str, kind: str, number: int) -> str:
        return f"{kind}~\\ref{{{label}}}"

    def share(self, percent: str) -> str:
        return f"\\modelshare{{{percent}}}"

    def number(self, fact: Fact, unit: str) -> str:
        digits, power, unit = (part.replace("−", "-") for part in number_parts(fact, unit))
        shown = f"${digits}\\times10^{{{power}}}$" if power else f"${digits}$" if digits[0] == "-" else digits
        suffix = r"$\times$" if unit == "×" else escape(unit).replace("~", r"\,", 1)
        declared = {"formula": f"formula{fact.id}", "quote": f"quote={fact.id.rpartition(':')[0]}"}
        return f"{shown}{suffix}\x01{declared.get(fact.kind, f'fact={fact.id}')}\x02"


def skeleton(layout: Layout, headings: Sequence[str]) -> str:
    paper = Sections(title="Title", abstract="Abstract.", body="\n\n".join(f"\\section{{{name}}}" for name in headings))
    return _document(paper, layout, author="Authors", source_sha256="", availability="", bibliography=[])


def _document(paper: Sections, layout: Layout, **values: object) -> str:
    values |= {"paper": paper, "layout": layout}
    body = _anchored(templates.get_template("paper.tex").render(values))
    unusual = sorted(set(_WESTERN.sub("", body)))
    return templates.get_template("preamble.tex").render(values | _typesetting_of(unusual)) + body


def _anchored(tex: str) -> str:
    numbers = count(1)

    def anchor(found: re.Match[str]) -> str:
        n = next(numbers)
        return f"{found[2]}{' ' if found[3] else '{}'}% CLAIM:C{n}:NC{n} {found[1]}\n"

    return _PENDING.sub(anchor, tex)


def _typesetting_of(unusual: Sequence[str]) -> dict[str, object]:
    """Symbols get a command; the letters of other scripts get a font, which takes XeLaTeX."""
    known = data_file("symbols.yaml")
    letters = [char for char in unusual if char not in known]
    wide = "".join(char for char in letters if unicodedata.east_asian_width(char) in "WFH")
    return {
        "symbols": {char: known[char] for char in unusual if char in known},
        "code_point": ord,
        "fonts": data_file("fonts.yaml"),
        "scripts": {"cjk": wide, "other": "".join(char for char in letters if char not in wide)},
    }


def availability_block(availability: Availability) -> str:
    ref, doi = escape(availability.ref), escape(availability.doi)
    return templates.get_template("availability.tex").render(
        begin=BEGIN, end=END, ref=ref, doi=doi, digest=availability.digest, text=availability.sentence(Latex.code)
    )


def with_availability(tex: str, availability: Availability) -> str:
    """The block in place of an earlier one, else ahead of the references or the end."""
    block = availability_block(availability)
    earlier = re.search(f"{BEGIN}.*?{END}\n?", tex, re.S)
    place = earlier or re.search(r"^(?=\\(begin\{thebibliography|bibliography|appendix|end\{document))|\Z", tex, re.M)
    assert place is not None
    return tex[: place.start()] + block + tex[place.end() :]
