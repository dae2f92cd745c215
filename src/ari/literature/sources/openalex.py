"""The OpenAlex API."""

from typing import Any
from urllib.parse import quote

from ari.config.keys import Keys
from ari.config.settings import Settings
from ari.literature.paper import Paper, words
from ari.literature.sources.source import Source, is_doi

_SELECT = {
    "select": "id,doi,title,publication_year,authorships,primary_location,abstract_inverted_index,cited_by_count"
}
_LINKS = 25


class OpenAlex(Source):
    name = "openalex"
    interval = 0.2

    def identify(self, settings: Settings, keys: Keys) -> None:
        self.service.credentials = {"api_key": keys.get("OPENALEX_API_KEY")}

    async def search(self, query: str, limit: int) -> list[Paper]:
        return await self._works({"search": " ".join(words(query)), "per-page": min(limit, 100)})

    async def look_up(self, identifier: str) -> list[Paper]:
        doi = identifier if is_doi(identifier) else f"10.48550/arxiv.{identifier}"
        path = f"/works/https://doi.org/{quote(doi, safe='')}"
        return await self.service.get_json(path, _SELECT, lambda work: [_paper(work)])

    async def linked(self, paper: Paper) -> list[Paper]:
        if not (work := paper.ids.get(self.name)):
            return []
        page = {"sort": "cited_by_count:desc", "per-page": _LINKS}
        cited = await self._works(page | {"filter": f"cited_by:{work}"})
        return cited + await self._works(page | {"filter": f"cites:{work}"})

    async def _works(self, query: dict[str, Any]) -> list[Paper]:
        return await self.service.get_json("/works", query | _SELECT, lambda reply: list(map(_paper, reply["results"])))


def _paper(work: dict[str, Any]) -> Paper:
    location = work.get("primary_location") or {}
    positions = work.get("abstract_inverted_index") or {}
    return Paper(
        title=work.get("title") or "",
        authors=tuple((entry.get("author") or {}).get("display_name", "") for entry in work.get("authorships") or []),
        year=work.get("publication_year") or "",
        abstract=" ".join(word for _, word in sorted((at, word) for word in positions for at in positions[word])),
        venue=(location.get("source") or {}).get("display_name") or "",
        doi=work.get("doi") or "",
        url=location.get("landing_page_url") or work["id"],
        source=OpenAlex.name,
        citations=work.get("cited_by_count") or 0,
        ids={OpenAlex.name: work["id"].rpartition("/")[2]},
    )
