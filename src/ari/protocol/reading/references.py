"""The entries under `## References`."""

import re
from pathlib import Path

from ari.protocol.reading.outline import MAX_LINE, Line, Page
from ari.protocol.reading.spelling import locate, unwrap

_DOI = re.compile(r"\b10\.\d{4,9}/[^\s`<>\]]+")
_ARXIV = re.compile(r"(?:^|arxiv[: ]+|arxiv\.org/\w+/)(\d{4}\.\d{4,5}|[a-z-]+(?:\.[a-z]{2})?/\d{7})", re.IGNORECASE)


def read_references(page: Page, folder: Path, notes: list[str]) -> tuple[str, ...]:
    found: list[str] = []
    entry: list[Line] = []
    depth = 0
    for line in page.lines:
        if line.section != "references" or line.heading:
            continue
        if entry or re.match(r"@\w+ *\{", line.text):
            entry.append(line)
            depth += line.text.count("{") - line.text.count("}")
            if depth <= 0:
                found.append("\n".join(part.text for part in entry))
                entry, depth = [], 0
        elif reference := _reference(line, folder):
            found.append(reference)
        elif line.bullet:
            notes.append(line.note("cannot be cited without a DOI, an arXiv id or a BibTeX entry."))
    if entry:
        raise entry[0].error("this BibTeX entry is never closed. End it with }")
    return tuple(dict.fromkeys(found))


def _reference(line: Line, folder: Path) -> str | None:
    text = unwrap(line.text[:MAX_LINE])
    if text.lower().endswith((".bib", ".pdf")) and "://" not in text:
        if path := locate(text, folder):
            return str(path)
        raise line.error(f"there is no such file in {folder}. Paths are relative to the goal file.")
    if doi := _DOI.search(text):
        name = doi[0].rstrip(".,;")
        return name.removesuffix(")") if name.count(")") > name.count("(") else name
    return arxiv[1] if (arxiv := _ARXIV.search(text)) else None
