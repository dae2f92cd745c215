"""The Crossref API. Its search is fuzzy, and its replies state the pace to keep."""

from typing import Any
from urllib.parse import quote

from ari.config.keys import Keys
from ari.config.settings import Settings
from ari.literature.paper import Paper
from ari.literature.sources.source import Source, is_doi

_SELECT = "DOI,URL,title,author,issued,abstract,container-title,is-referenced-by-count"


class Crossref(Source):
    name = "crossref"
    interval = 1.0

    def identify(self, settings: Settings, keys: Keys) -> None:
        self.service.credentials = {"mailto": settings.contact_email}

    async def search(self, query: str, limit: int) -> list[Paper]:
        asked = {"query.bibliographic": query, "rows": limit, "select": _SELECT}
        return await self.service.get_json("/works", asked, lambda reply: list(map(_paper, reply["message"]["items"])))

    async def look_up(self, identifier: str) -> list[Paper]:
        if not is_doi(identifier):
            return []
        path = f"/works/{quote(identifier, safe='')}"
        return await self.service.get_json(path, {}, lambda reply: [_paper(reply["message"])])


def _paper(work: dict[str, Any]) -> Paper:
    names = (a.get("name") or f"{a.get('given', '')} {a.get('family', '')}" for a in work.get("author") or [])
    date = (work.get("issued") or {}).get("date-parts") or [[]]
    return Paper(
        title=next(iter(work.get("title") or []), ""),
        authors=tuple(names),
        year=next(iter(date[0]), ""),
        abstract=work.get("abstract") or "",
        venue=next(iter(work.get("container-title") or []), ""),
        doi=work["DOI"],
        url=work.get("URL") or "",
        source=Crossref.name,
        citations=work.get("is-referenced-by-count") or 0,
    )
