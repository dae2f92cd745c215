"""The keyless search that alphaXiv's own client uses. It names no authors, and its limits are not published."""

from typing import Any

from ari.literature.paper import Paper
from ari.literature.sources.source import Source


class AlphaXiv(Source):
    name = "alphaxiv"
    interval = 1.0

    async def search(self, query: str, limit: int) -> list[Paper]:
        path, asked = "/search/v2/paper/discover/keyword", {"q": query, "prioritize": "default"}
        return await self.service.get_json(path, asked, lambda rows: list(map(_paper, rows[:limit])))


def _paper(row: dict[str, Any]) -> Paper:
    return Paper(
        title=row["title"],
        year=(row.get("publicationDate") or "")[:4],
        abstract=row.get("abstract") or "",
        arxiv_id=row["paperId"],
        source=AlphaXiv.name,
    )
