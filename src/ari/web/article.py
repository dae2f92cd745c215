"""`full_paper.html` as plain data for the page to rebuild, with only those elements and attributes that a paper needs.

The file may have been edited, or come with a stranger's run, so it is never shown as it is.
"""

import json
from html.parser import HTMLParser
from typing import Any

MAX_DEPTH = 60
_TEXT = "a b blockquote br code div em figcaption figure h1 h2 h3 h4 h5 h6 header img li ol p pre strong sub sup ul"
_TABLES = "table td th tr"
_MATHS = (
    "math mfrac mi mn mo mover mpadded mphantom mroot mrow mspace msqrt mstyle msub msubsup msup mtable mtd mtext mtr "
    "munder munderover"
)
_ELEMENTS = {*_TEXT.split(), *_TABLES.split(), *_MATHS.split()}
_ATTRIBUTES = {"data-fact", "display", "displaystyle", "linethickness", "mathvariant", "stretchy", "accent", "width"}
_CLASSES = {"author", "notes", "references", "right", "scrolls"}
_VOID = {"br", "hr", "img", "input", "link", "meta"}

Element = dict[str, Any]


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.article: list[Element | str] = []
        self.provenance = ""
        self._open: list[tuple[str, list[Element | str]]] = []
        self._script: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag in ("script", "style"):
            self._script = given.get("id", "")
        elif tag == "article" and not self._open:
            self._open.append((tag, self.article))
        elif 0 < len(self._open) < MAX_DEPTH:
            children: list[Element | str] = []
            kept = {name: value for name, value in given.items() if _is_harmless(name, value)}
            self._open[-1][1].append({"tag": tag if tag in _ELEMENTS else "span", "with": kept, "children": children})
            if tag not in _VOID:
                self._open.append((tag, children))

    def handle_endtag(self, tag: str) -> None:
        self._script = None
        while any(name == tag for name, _ in self._open) and self._open.pop()[0] != tag:
            pass

    def handle_data(self, data: str) -> None:
        if self._script == "provenance":
            self.provenance += data
        elif self._script is None and self._open:
            self._open[-1][1].append(data)


def _is_harmless(name: str, value: str) -> bool:
    if name == "href":
        return value.startswith(("https://", "http://", "#"))
    if name == "id":
        return value.startswith(("fig_", "table_", "reference-"))
    return name in _ATTRIBUTES or (name == "class" and value in _CLASSES)


def read_article(html: str) -> dict[str, Any]:
    """The paper's elements, and for each number in them what it means and which measurements it rests on."""
    reader = _Reader()
    reader.feed(html)
    try:
        facts = json.loads(reader.provenance)["facts"]
    except ValueError, LookupError, TypeError:
        facts = {}
    return {"article": reader.article, "facts": facts}
