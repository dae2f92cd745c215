"""Searching the web, through DuckDuckGo's page for browsers without scripts."""

from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from ari.errors import ToolError
from ari.literature.service import Service, Unavailable, cache_folder

_INTERVAL = 1.0


async def search_web(url: str, query: str, workspace: Path) -> list[dict[str, str]]:
    try:
        return await Service(url, _INTERVAL, cache_folder(workspace)).get("/", {"q": query}, _read_hits)
    except Unavailable as error:
        raise ToolError(f"The web search failed: {error}. Try again later.") from error


def _read_hits(body: bytes) -> list[dict[str, str]]:
    page = _ResultPage()
    page.feed(body.decode(errors="replace"))
    page.close()
    if not page.hits and b"no-results" not in body:
        raise Unavailable("it answered with no result page")
    return page.hits


class _ResultPage(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.hits: list[dict[str, str]] = []
        self._field: str | None = None  # Of the last hit, which the coming text belongs to.

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        classes, link = (dict(attrs).get("class") or "").split(), dict(attrs).get("href") or ""
        if "result__a" in classes:
            self.hits.append({"title": "", "url": parse_qs(urlsplit(link).query).get("uddg", [link])[0], "snippet": ""})
            self._field = "title"
        elif "result__snippet" in classes and self.hits:
            self._field = "snippet"

    def handle_endtag(self, tag: str) -> None:
        if tag in ("a", "div"):
            self._field = None

    def handle_data(self, data: str) -> None:
        if self._field:
            self.hits[-1][self._field] += data
