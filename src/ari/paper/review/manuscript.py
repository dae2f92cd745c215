"""The paper as a reviewer reads it: the text of the .tex without its layout. Maths and code stay as they are."""

import re

_LISTING = re.compile(r"\\begin\{[vV]erbatim\}\n(.*?)\\end\{[vV]erbatim\}", re.S)
_MATHS = re.compile(r"((?<!\\)\$.*?(?<!\\)\$|(?<!\\)\\\[.*?\\\])", re.S)
# A comment swallows the end of its line, but not a blank line after it.
_COMMENT = re.compile(r"(\\.)|(?:\{\})?%.*(?:\n(?![ \t]*\n)[ \t]*)?")
# In order. What no rule knows is left as LaTeX, which a model can read.
_PLAIN = (
    (r"\A.*?(?=\\title\b)|\\end\{document\}.*", ""),
    (r"\\(?:author|providecommand|code(?:ref|digest|availability))\b[^\n]*", ""),
    (r"\\modelshare\{(\d+)\}", r"\1%"),
    (r"\\begin\{abstract\}", "## Abstract\n"),
    (r"\\begin\{thebibliography\}\{\d*\}", "## References\n"),
    (r"\\title\{(?:\\bfseries )?(.*?)\}\n", r"# \1\n"),
    (r"\\(?:sub)?section\*?\{([^\n]*)\}", r"## \1"),
    (r"\\(?:cite[pt]?|bibitem)\{([^{}]*)\}", r"[\1]"),
    (r"\\resizebox\{[^{}]*\}\{!\}\{(?:\\includegraphics\{[^{}]*\}\}|\\begin\{tabular\}[^\n]*)|\\end\{tabular\}\}?", ""),
    (r"\\(?:begin|end)\{\w+\}(?:\[[!Hhtbp]+\])?|\\(?:label|date)\{[^{}]*\}|\\allowbreak\{\}|\[0\.5em\]", ""),
    (r"\\(?:(?:top|mid|bottom)rule|centering|small|large|normalfont|noindent|maketitle|appendix|raggedright)\b ?", ""),
    (r"\\(?:texttt|textbf|emph|url)\{((?:\\.|[^{}\\])*)\}", r"\1"),
    (r"\s*\\item ", "\n- "),
    (r" ?\\\\", ""),
    (r"(?<!\\)&", "|"),
    (r"\\,|(?<!\\)~", " "),
    (r"\\([%&#_$])|\{([\[\]])\}", r"\1\2"),
    (r"\n{3,}", "\n\n"),
)


def plain_text(tex: str) -> str:
    kept: list[str] = []

    def set_aside(text: str) -> str:
        kept.append(text)
        return f"\0{len(kept) - 1}\0"

    text = _LISTING.sub(lambda found: set_aside(f"```\n{found[1]}```"), tex.replace("\0", ""))
    text = _COMMENT.sub(lambda found: found[1] or "", text)
    text = _MATHS.sub(lambda found: set_aside(found[0]), _numbered(text))
    for pattern, replacement in _PLAIN:
        text = re.sub(pattern, replacement, text, flags=re.S)
    return re.sub(r"\0(\d+)\0", lambda found: kept[int(found[1])], text).strip()


def _numbered(tex: str) -> str:
    """With tables and figures, and the references to them, numbered as in the PDF."""
    numbers: dict[str, int] = {}
    counts = {"table": 0, "figure": 0}

    def number(found: re.Match[str]) -> str:
        counts[found[1]] += 1
        numbers.update(dict.fromkeys(re.findall(r"\\label\{(.*?)\}", found[0]), counts[found[1]]))
        title = f"{found[1].capitalize()} {counts[found[1]]}: "
        return re.sub(r"\\caption\{(.*?)\}\n", lambda caption: f"{title}{caption[1]}\n", found[0], flags=re.S)

    tex = re.sub(r"\\begin\{(table|figure)\}.*?\\end\{\1\}", number, tex, flags=re.S)
    return re.sub(r"\\ref\{(.*?)\}", lambda found: str(numbers.get(found[1], found[0])), tex)
