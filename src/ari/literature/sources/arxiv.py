"""The arXiv API, which answers in Atom."""

from collections.abc import Sequence
from xml.etree import ElementTree

from ari.literature.paper import Paper
from ari.literature.relevance import keywords
from ari.literature.service import Unavailable
from ari.literature.sources.source import Source, is_doi

_NAMESPACES = {"": "http://www.w3.org/2005/Atom", "arxiv": "http://arxiv.org/schemas/atom"}
_MOST_TERMS = 4  # All must match, so more would find nothing.


class Arxiv(Source):
    name = "arxiv"
    interval = 3.0

    def searches(self, queries: Sequence[str]) -> list[str]:
        """One request serves all the queries, since each further one would wait three seconds."""
        clauses = (" AND ".join(f"all:{word}" for word in keywords(query)[:_MOST_TERMS]) for query in queries)
        return [joined] if (joined := " OR ".join(f"({clause})" for clause in clauses if clause)) else []

    async def search(self, query: str, limit: int) -> list[Paper]:
        asked = {"search_query": query, "max_results": limit, "sortBy": "relevance"}
        return await self.service.get("/query", asked, _read_feed)

    async def look_up(self, identifier: str) -> list[Paper]:
        if is_doi(identifier):
            return []
        return await self.service.get("/query", {"id_list": identifier}, _read_feed)


def _read_feed(body: bytes) -> list[Paper]:
    feed = ElementTree.fromstring(body)
    if not feed.tag.endswith("}feed"):
        raise Unavailable("its reply is no feed")
    return [_paper(entry) for entry in feed.iterfind("entry", _NAMESPACES)]


def _paper(entry: ElementTree.Element) -> Paper:
    def text(tag: str) -> str:
        return entry.findtext(tag, "", _NAMESPACES)

    if "/api/errors" in text("id"):
        raise Unavailable(text("summary"))
    return Paper(
        title=text("title"),
        authors=tuple(name.text or "" for name in entry.iterfind("author/name", _NAMESPACES)),
        year=text("published")[:4],
        abstract=text("summary"),
        doi=text("arxiv:doi"),
        arxiv_id=text("id").partition("/abs/")[2],
        url=text("id"),
        source=Arxiv.name,
    )
