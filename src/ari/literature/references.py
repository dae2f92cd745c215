"""The user's own references, as records."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from ari.literature.library import Library
from ari.literature.paper import Paper, merged, words
from ari.literature.sources.source import is_doi
from ari.text import one_line

IDENTIFIER = re.compile(
    r"\b(10\.\d{4,9}/[^\s\"<>]{0,200}[\w/])|arxiv(?:: ?| |\.org/\w+/)(\d{4}\.\d{4,5})(?:v\d+)?", re.I
)
_LARGEST_BIBLIOGRAPHY = 2 * 2**20
_MOST_REFERENCES = 300
_NO_TITLE = re.compile(r"untitled|microsoft word|\.(docx?|dvi|tex|pdf|indd)$", re.IGNORECASE)


def read_references(entries: Sequence[str], warn: Callable[[str], None]) -> list[Paper]:
    """What the entries themselves say. A bare identifier gives a record with no title."""
    papers: list[Paper] = []
    for entry in entries:
        try:
            found, problems = _read(entry)
        except UnicodeDecodeError:
            found, problems = [], ["it is not UTF-8 text"]
        except (OSError, ValueError) as error:
            found, problems = [], [str(error)]
        papers += found
        for problem in problems:
            warn(f"In the reference {one_line(entry, 200)}, something cannot be cited: {problem}.")
    if len(papers) > _MOST_REFERENCES:
        warn(f"Only the first {_MOST_REFERENCES} of the {len(papers)} references can be cited.")
    return papers[:_MOST_REFERENCES]


async def complete_references(papers: Sequence[Paper], library: Library) -> list[Paper]:
    """With the sources' records for bare identifiers and for PDFs. BibTeX stays as the user wrote it."""
    incomplete = [paper for paper in papers if not paper.cite_key]
    records = await library.look_up([name for paper in incomplete if (name := paper.doi or paper.arxiv_id)])
    return merged(paper if paper.cite_key else _completed(paper, records) for paper in papers)


def _completed(paper: Paper, records: Sequence[Paper]) -> Paper:
    record = next((record for record in records if record.is_same_work(paper)), None)
    if record is None:
        return paper if paper.title else paper.model_copy(update={"title": identifier_as_title(paper)})
    # A PDF's first page may carry the identifier of a work that it merely cites.
    if paper.title and "".join(words(record.title)) not in "".join(words(f"{paper.title} {paper.abstract}")):
        return paper.model_copy(update={"doi": "", "arxiv_id": ""})
    return record.filled_from(paper).model_copy(update={"source": "user"})


def identifier_as_title(paper: Paper) -> str:
    return f"doi:{paper.doi}" if paper.doi else f"arXiv:{paper.arxiv_id}"


def _read(entry: str) -> tuple[list[Paper], list[str]]:
    if entry.startswith("/") and entry.lower().endswith(".pdf"):
        return [_from_pdf(Path(entry))], []
    if not entry.startswith(("@", "/")):
        doi, arxiv_id = (entry, "") if is_doi(entry) else ("", entry)
        return [Paper(title="", doi=doi, arxiv_id=arxiv_id, source="user")], []
    from ari.literature.bibtex import read_bibtex

    if entry.startswith("@"):
        return read_bibtex(entry, _MOST_REFERENCES)
    if Path(entry).stat().st_size > _LARGEST_BIBLIOGRAPHY:
        raise ValueError(f"it is larger than {_LARGEST_BIBLIOGRAPHY // 2**20} MB")
    return read_bibtex(Path(entry).read_text(encoding="utf-8-sig"), _MOST_REFERENCES)


def _from_pdf(file: Path) -> Paper:
    from ari.literature.pdf import read_pdf

    metadata, page = read_pdf(file, pages=1)
    titles = (metadata.get("Title", ""), *page.splitlines(), file.stem)
    identifier = IDENTIFIER.search(page)
    return Paper(
        title=next(
            (t for t in titles if t.strip() and not _NO_TITLE.search(t) and not IDENTIFIER.search(t)), file.name
        ),
        authors=tuple(re.split(r";|,| and ", metadata.get("Author", ""))),
        abstract=page,
        doi=(identifier and identifier[1]) or "",
        arxiv_id=(identifier and identifier[2]) or "",
        source="user",
    )
