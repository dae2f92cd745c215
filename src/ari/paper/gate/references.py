"""Whether the bibliography, in the paper and in refs.bib, still says what the retrieved records say."""

import re
import unicodedata
from collections.abc import Iterator, Mapping

from ari.paper.citations import Source
from ari.paper.gate.findings import Finding
from ari.paper.gate.reader import Paper, read_paper

_ENTRY = re.compile(r"^[ \t]*@(?!comment|string|preamble)\w+\s*[{(]\s*([^,\s]*)\s*,", re.IGNORECASE | re.MULTILINE)
_LINK = re.compile(r"^\s*(?:url|doi)\s*=.*", re.IGNORECASE | re.MULTILINE)


def changed_references(paper: Paper, bibtex: str, sources: Mapping[str, Source]) -> Iterator[Finding]:
    for passage in paper.passages:
        if passage.kind == "reference" and (key := "".join(passage.citations)) in sources:
            yield from _compare(passage.text, sources[key], passage.lines[0], "The bibliography")
    _, *parts = _ENTRY.split(bibtex)
    prints_all = any(key == "*" for key, _ in paper.names("cite"))
    for key, entry in zip(parts[::2], parts[1::2], strict=True):
        if key in sources:
            text = " ".join(passage.text for passage in read_paper(_LINK.sub("", entry)).passages)
            yield from _compare(text, sources[key], 0, "refs.bib")
        else:
            message = f"refs.bib has an entry {key} that was never retrieved. Remove it."
            yield Finding("citation_unknown", 0, message, severity="error" if prints_all else "warning")


def _compare(entry: str, source: Source, line: int, place: str) -> Iterator[Finding]:
    # Words are compared, since styles order and punctuate an entry in many ways.
    surnames = [_words(author.partition(",")[0])[-1:] for author in source.authors[:1]]
    wanted = [*_words(source.title), *_words(str(source.year or "")), *(name for last in surnames for name in last)]
    letters = "".join(_words(entry))
    if lacking := [word for word in wanted if word not in letters]:
        message = f"{place} differs from the record {source.cite_key}: it lacks {' '.join(lacking[:8])!r}."
        record = f"{', '.join(source.authors[:3])}. {source.title}. {source.year or ''}"
        yield Finding("citation_changed", line, message, measured=record.strip(". "))


def _words(text: str) -> list[str]:
    return re.findall(
        "[a-z0-9]+", "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)).lower()
    )
