"""What a source can be asked. Each method raises Unavailable if the source gives no answer."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from ari.config.keys import Keys
from ari.config.settings import Settings
from ari.literature.paper import Paper
from ari.literature.service import Service


class Source:
    name: ClassVar[str]
    interval: ClassVar[float]  # Seconds between requests.

    def __init__(self, settings: Settings, keys: Keys, cache: Path) -> None:
        self.service = Service(getattr(settings, f"{self.name}_url"), self.interval, cache)
        self.identify(settings, keys)

    def identify(self, settings: Settings, keys: Keys) -> None:
        """Give the service the optional key or address by which it knows its callers."""

    def searches(self, queries: Sequence[str]) -> list[str]:
        """What to search for, a request each."""
        return list(queries)

    async def search(self, query: str, limit: int) -> list[Paper]:
        raise NotImplementedError

    async def look_up(self, identifier: str) -> list[Paper]:
        """The work with this DOI or arXiv id, if the source has it."""
        return []

    async def linked(self, paper: Paper) -> list[Paper]:
        """Works that `paper` cites or that cite it."""
        return []


def is_doi(identifier: str) -> bool:
    return identifier.startswith("10.")
