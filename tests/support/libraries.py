"""The literature sources on loopback."""

from ari.literature import service
from ari.literature.library import SOURCES
from support.stand_in import Raw, StandIn


class Libraries(StandIn):
    """`replies` maps the start of a path, such as `/crossref/works`, to a reply or a function. The rest is down."""

    def __init__(self, monkeypatch):
        super().__init__(self._reply)
        self.replies = {}
        self.settings = {f"{name}_url": f"{self.url}/{name}" for name in [*SOURCES, "web_search"]} | {"offline": False}
        monkeypatch.setattr(service, "_FIRST_PAUSE", 0.001)
        monkeypatch.setattr(service, "_free_at", {})
        for source in SOURCES.values():
            monkeypatch.setattr(source, "interval", 0.0)

    def _reply(self, visit):
        start = max((start for start in self.replies if visit.path.startswith(start)), key=len, default=None)
        reply = self.replies.get(start, Raw(503, "<html>Down</html>"))
        return reply(visit) if callable(reply) else reply

    def asked(self, start):
        return [visit for visit in self.visits if visit.path.startswith(start)]


def scholar_row(name, title, **fields):
    return {"paperId": name, "title": title, "year": 2020, "authors": [{"name": f"A. {name.title()}"}]} | fields


def scholar_page(*rows, wrapped=None):
    return Raw(200, {"data": [{wrapped: row} if wrapped else row for row in rows]})
