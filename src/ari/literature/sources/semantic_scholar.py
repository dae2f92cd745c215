"""The Semantic Scholar Graph API, where any field may be null or missing."""

from typing import Any
from urllib.parse import quote

from ari.config.keys import Keys
from ari.config.settings import Settings
from ari.literature.paper import Paper
from ari.literature.sources.source import Source, is_doi

_FIELDS = {"fields": "title,abstract,year,venue,authors,externalIds,url,citationCount"}
_LINKS = 50


class SemanticScholar(Source):
    name = "semantic_scholar"
    interval = 1.0

    def identify(self, settings: Settings, keys: Keys) -> None:
        if key := keys.get("S2_API_KEY") or keys.get("SEMANTIC_SCHOLAR_API_KEY"):
            self.service.headers = {"x-api-key": key}

    async def search(self, query: str, limit: int) -> list[Paper]:
        # A hyphenated term matches nothing.
        return await self._rows("/paper/search", {"query": query.replace("-", " "), "limit": min(limit, 100)})

    async def look_up(self, identifier: str) -> list[Paper]:
        path = f"/paper/{'DOI' if is_doi(identifier) else 'ARXIV'}:{quote(identifier)}"
        return await self.service.get_json(path, _FIELDS, lambda row: [_paper(row)])

    async def linked(self, paper: Paper) -> list[Paper]:
        known_as = (
            paper.ids.get(self.name)
            or (paper.preprint and f"ARXIV:{paper.preprint}")
            or (paper.doi and f"DOI:{paper.doi}")
        )
        if not known_as:
            return []
        path, page = f"/paper/{quote(known_as, safe='/:')}", {"limit": _LINKS}
        return await self._rows(f"{path}/references", page) + await self._rows(f"{path}/citations", page)

    async def _rows(self, path: str, query: dict[str, Any]) -> list[Paper]:
        def read(reply: dict[str, Any]) -> list[Paper]:
            return [_paper(row.get("citedPaper") or row.get("citingPaper") or row) for row in reply.get("data") or []]

        # A row with no id is a line from a bibliography that was matched to no work.
        return [paper for paper in await self.service.get_json(path, query | _FIELDS, read) if paper.ids]


def _paper(row: dict[str, Any]) -> Paper:
    external = row.get("externalIds") or {}
    return Paper(
        title=row.get("title") or "",
        authors=tuple(author.get("name") for author in row.get("authors") or []),
        year=row.get("year") or "",
        abstract=row.get("abstract") or "",
        venue=row.get("venue") or "",
        doi=external.get("DOI") or "",
        arxiv_id=external.get("ArXiv") or "",
        url=row.get("url") or "",
        source=SemanticScholar.name,
        citations=row.get("citationCount") or 0,
        ids={SemanticScholar.name: row["paperId"]} if row.get("paperId") else {},
    )
