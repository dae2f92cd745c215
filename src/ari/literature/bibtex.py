"""BibTeX in and out. Its libraries are slow to load, so this module is imported only when there is an entry."""

import logging
import re

from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares.names import split_multiple_persons_names
from pylatexenc.latex2text import LatexNodes2Text
from pylatexenc.latexencode import unicode_to_latex

from ari.literature.paper import Paper

logging.getLogger("bibtexparser").setLevel(logging.CRITICAL)  # What it skips is reported as a problem instead.
_LATEX = LatexNodes2Text()


def read_bibtex(text: str) -> tuple[list[Paper], list[str]]:
    """The entries, and what is wrong with those that cannot be used."""
    library = parse_string(text)
    papers = [_paper(entry.key, {f.key.lower(): str(f.value) for f in entry.fields}) for entry in library.entries]
    problems = [
        f"the entry on line {(block.start_line or 0) + 1} is broken or repeated" for block in library.failed_blocks
    ]
    problems += [f"the entry {paper.cite_key} has no title" for paper in papers if not paper.title]
    return [paper for paper in papers if paper.title], problems if papers or problems else ["it holds no BibTeX entry"]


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
    return str(_LATEX.latex_to_text(re.sub(r"(?<!\\)([%&])", r"\\\1", latex)))


def write_bibtex(paper: Paper) -> str:
    def latex(text: str) -> str:
        return str(unicode_to_latex(re.sub("[{}]", "", text), unknown_char_warning=False))

    fields = {
        "title": f"{{{latex(paper.title)}}}",
        "author": latex(" and ".join(paper.authors)),
        "year": latex(paper.year),
        "journal": latex(paper.venue),
        "doi": re.sub(r"[{}\\]", "", paper.doi),
        "eprint": latex(paper.arxiv_id),
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{'article' if paper.venue else 'misc'}{{{paper.cite_key},\n{lines}}}"
