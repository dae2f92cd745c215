"""A bibliographic record, and how records of one work from several sources become one."""

import html
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import count
from typing import Any

from pydantic import field_validator

from ari.records import Record
from ari.text import one_line

_MARKUP = re.compile(r"</?(?:\w+:[\w-]+|p|i|b|em|strong|su[bp]|scp|br|span|title|italic)(?:\s[^<>]*)?/?>")
_ARXIV_DOI = "10.48550/arxiv."
_LONGEST_TEXT = 3000
_MOST_AUTHORS = 30


class Paper(Record):
    title: str
    authors: tuple[str, ...] = ()
    year: str = ""
    abstract: str = ""
    venue: str = ""
    volume: str = ""
    issue: str = ""
    pages: str = ""
    doi: str = ""
    arxiv_id: str = ""
    url: str = ""
    cite_key: str = ""
    source: str
    citations: int = 0
    ids: dict[str, str] = {}  # A source's name to its own id for the work.

    @field_validator("title", "year", "abstract", "venue", "volume", "issue", "pages", mode="before")
    @classmethod
    def _plain(cls, value: Any) -> str:
        text = _MARKUP.sub("", html.unescape(str(value or "")).replace("><jats:p", "> <jats:p"))
        return one_line("".join(c for c in text if c.isprintable() or c.isspace()), _LONGEST_TEXT)

    @field_validator("url", mode="before")
    @classmethod
    def _address(cls, value: Any) -> str:
        """Not read as HTML, where `&section=` would begin with a section sign."""
        return one_line("".join(filter(str.isprintable, str(value or ""))), _LONGEST_TEXT)

    @field_validator("authors", mode="before")
    @classmethod
    def _names(cls, names: Iterable[str | None]) -> list[str]:
        return list(filter(None, map(cls._plain, names)))[:_MOST_AUTHORS]

    @field_validator("doi", mode="before")
    @classmethod
    def _bare_doi(cls, value: str | None) -> str:
        found = re.search(r"10\.\d+/\S+", value or "")
        return found[0].lower() if found else ""

    @field_validator("arxiv_id", mode="before")
    @classmethod
    def _without_version(cls, value: str | None) -> str:
        return re.sub(r"v\d+$", "", value or "")

    @property
    def preprint(self) -> str:
        return self.arxiv_id.lower() or (self.doi.removeprefix(_ARXIV_DOI) if self.doi.startswith(_ARXIV_DOI) else "")

    @property
    def published_doi(self) -> str:
        return "" if self.doi.startswith(_ARXIV_DOI) else self.doi

    @property
    def family_names(self) -> list[str]:
        return [(words(name) or [""])[-1] for name in self.authors]

    def is_same_work(self, other: Paper) -> bool:
        both_published, both_preprints = self.published_doi and other.published_doi, self.preprint and other.preprint
        if both_published or both_preprints:
            same_doi = both_published and self.doi == other.doi
            return bool(same_doi or (both_preprints and self.preprint == other.preprint))
        if not self.title or words(self.title) != words(other.title):
            return False
        # Titles such as "Introduction" recur, so the authors must not disagree.
        return not (self.authors and other.authors) or bool(set(self.family_names) & set(other.family_names))

    def filled_from(self, other: Paper) -> Paper:
        gaps = {name: value for name, value in other if not getattr(self, name)}
        best = {"ids": other.ids | self.ids, "doi": self.published_doi or other.doi or self.doi}
        return self.model_copy(update=gaps | best)


@lru_cache(maxsize=2048)  # Merging compares every title with every other.
def words(text: str) -> tuple[str, ...]:
    """In lower case and without accents."""
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return tuple(re.findall(r"[^\W_]+", "".join(c for c in decomposed if not unicodedata.combining(c))))


def merged(papers: Iterable[Paper]) -> list[Paper]:
    """One record for each work, in the order of first appearance. Earlier records' fields win."""
    works: list[Paper] = []
    for paper in papers:
        same = [index for index, work in enumerate(works) if work.is_same_work(paper)]
        if not same:
            works.append(paper)
            continue
        first, *bridged = same  # A record with both ids can show two earlier ones to be the same work.
        for other in (*(works.pop(index) for index in reversed(bridged)), paper):
            works[first] = works[first].filled_from(other)
    return works


def with_cite_keys(papers: Iterable[Paper]) -> tuple[Paper, ...]:
    """Keys are unique whatever their case, and one that is already given stays if it can."""
    keyed: dict[str, Paper] = {}
    for paper in papers:
        stem = paper.cite_key if re.fullmatch(r"[A-Za-z0-9]+([_:.-][A-Za-z0-9]+)*", paper.cite_key) else _key(paper)
        key = next(key for n in count(1) if (key := stem if n == 1 else f"{stem}-{n}").lower() not in keyed)
        keyed[key.lower()] = paper.model_copy(update={"cite_key": key})
    return tuple(keyed.values())


def _key(paper: Paper) -> str:
    topic = next((word for word in words(paper.title) if len(word) > 3), "")
    return re.sub("[^a-z0-9]", "", "".join([*paper.family_names[:1], paper.year, topic]))[:40] or "ref"
