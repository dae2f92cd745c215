"""BibTeX in and out. Its libraries are slow to load, so this module is imported only when there is an entry."""

import logging
import re
from urllib.parse import quote

from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares.names import split_multiple_persons_names
from pylatexenc import latex2text, latexwalker
from pylatexenc.latexencode import unicode_to_latex
from pylatexenc.macrospec import MacroSpec

from ari.literature.paper import Paper

for _library in ("bibtexparser", "pylatexenc"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)  # What cannot be used is reported as a problem instead.

# As it comes, pylatexenc fails on \href and drops the words of these.
_KEPT = ("texttt", "textsf", "textup", "textmd", "textnormal", "textsuperscript", "textsubscript", "mbox")
_PARSED, _WRITTEN = latexwalker.get_default_latex_context_db(), latex2text.get_default_latex_context_db()
_PARSED.add_context_category(
    "references", prepend=True, macros=[MacroSpec("href", "{{"), *(MacroSpec(name, "{") for name in _KEPT)]
)
_WRITTEN.add_context_category(
    "references",
    prepend=True,
    macros=[
        latex2text.MacroTextSpec(name, text)
        for name, text in ({"href": "%(2)s", "TeX": "TeX", "LaTeX": "LaTeX"} | dict.fromkeys(_KEPT, "%s")).items()
    ],
)


def read_bibtex(text: str, limit: int) -> tuple[list[Paper], list[str]]:
    """The first `limit` entries, and what is wrong with those that cannot be used."""
    library = parse_string(text)
    papers: list[Paper] = []
    problems = [
        f"the entry on line {(block.start_line or 0) + 1} is broken or repeated" for block in library.failed_blocks
    ]
    if len(library.entries) > limit:
        problems.append(f"only the first {limit} of its {len(library.entries)} entries are read")
    for entry in library.entries[:limit]:
        try:
            paper = _paper(entry.key, {field.key.lower(): str(field.value) for field in entry.fields})
        except LookupError, AttributeError, TypeError, RecursionError:  # pylatexenc, on a macro that it misreads.
            problems.append(f"the LaTeX in the entry {entry.key} cannot be read")
            continue
        if paper.title:
            papers.append(paper)
        else:
            problems.append(f"the entry {entry.key} has no title")
    return papers, problems if papers or problems else ["it holds no BibTeX entry"]


def _paper(key: str, fields: dict[str, str]) -> Paper:
    def first(*names: str) -> str:
        return next((fields[name] for name in names if fields.get(name)), "")

    on_arxiv = first("archiveprefix", "eprinttype").lower() in ("", "arxiv")
    return Paper(
        title=_plain(first("title")),
        authors=tuple(map(_name, split_multiple_persons_names(first("author", "editor")))),
        year=_plain(first("year") or first("date")[:4]),
        abstract=_plain(first("abstract")),
        venue=_plain(first("journal", "journaltitle", "booktitle", "publisher", "school", "institution")),
        volume=_plain(first("volume")),
        issue=_plain(first("number", "issue")),
        pages=_plain(first("pages")),
        doi=first("doi").replace("\\_", "_"),
        arxiv_id=first("eprint") if on_arxiv and re.fullmatch(r"\S+[./]\d{4,7}(v\d+)?", first("eprint")) else "",
        url=first("url"),
        cite_key=key,
        source="user",
    )


def _name(written: str) -> str:
    if written.startswith("{") and written.endswith("}") and written.count("{") == 1:  # An organisation.
        return _plain(written)
    family, *rest = written.split(",")
    return _plain(" ".join([*rest[-1:], family, *rest[:-1]]))


def _plain(latex: str) -> str:
    escaped = re.sub(r"(?<!\\)([%&])", r"\\\1", latex)
    return str(latex2text.LatexNodes2Text(_WRITTEN).latex_to_text(escaped, latex_context=_PARSED))


def write_bibtex(paper: Paper) -> str:
    def latex(text: str) -> str:
        # BibTeX counts escaped braces too, so none may stay. Other letters stay UTF-8, which LaTeX and the gate read.
        words = " ".join(re.sub("[{}]", "", text).split())
        return re.sub("[ -~]+", lambda run: str(unicode_to_latex(run[0])), words)

    def author(name: str) -> str:
        # Without braces, BibTeX would split or reorder an organisation's name.
        return f"{{{latex(name)}}}" if re.search(r",|\sand\s", name, re.IGNORECASE) else latex(name)

    fields = {
        "title": f"{{{latex(paper.title)}}}",
        "author": " and ".join(map(author, paper.authors)),
        "year": latex(paper.year),
        "journal": latex(paper.venue),
        "volume": latex(paper.volume),
        "number": latex(paper.issue),
        "pages": latex(paper.pages.replace("–", "--")),
        "doi": re.sub(r"[{}\\]", "", paper.doi),
        "eprint": latex(paper.arxiv_id),
        "url": quote(paper.url, safe=":/?=#%@+,;()&"),
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{'article' if paper.venue else 'misc'}{{{paper.cite_key},\n{lines}}}"
