"""All the sources at once. One that fails or is slow leaves the others' answers standing."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path

from ari.config.keys import Keys
from ari.config.settings import Settings
from ari.literature.paper import Paper, merged
from ari.literature.relevance import most_relevant
from ari.literature.service import NotFound, Unavailable, cache_folder
from ari.literature.sources.alphaxiv import AlphaXiv
from ari.literature.sources.arxiv import Arxiv
from ari.literature.sources.crossref import Crossref
from ari.literature.sources.openalex import OpenAlex
from ari.literature.sources.semantic_scholar import SemanticScholar
from ari.literature.sources.source import Source

SOURCES = {source.name: source for source in (SemanticScholar, Arxiv, OpenAlex, Crossref, AlphaXiv)}
_SEEDS_IN_A_ROUND = 3


class Library:
    def __init__(self, settings: Settings, keys: Keys, workspace: Path, names: Sequence[str] = ()) -> None:
        chosen = () if settings.offline else names or settings.retrieval_backend
        self._sources = [SOURCES[name](settings, keys, cache_folder(workspace)) for name in dict.fromkeys(chosen)]
        self._wait = settings.literature_wait
        self.searched = False  # Whether any source has answered a search.
        self.failures: dict[str, str] = {}  # A source to why it last gave no answer.

    async def search(self, queries: Sequence[str], limit: int) -> list[Paper]:
        """Up to `limit` hits from each source for each query, merged."""

        async def ask(source: Source, query: str) -> list[Paper]:
            found = await source.search(query, limit)
            self.searched = True
            return found

        return await self._ask_all(lambda source: source.searches([query for query in queries if query.strip()]), ask)

    async def look_up(self, identifiers: Sequence[str]) -> list[Paper]:
        """The works with these DOIs or arXiv ids. What a quick source has found, a slow one is not asked for."""
        missing = set(identifiers)

        async def ask(source: Source, identifier: str) -> list[Paper]:
            found = await _if_known(source.look_up(identifier)) if identifier in missing else []
            if any(paper.authors for paper in found):
                missing.discard(identifier)
            return found

        return await self._ask_all(lambda _: identifiers, ask)

    async def with_authors(self, papers: Sequence[Paper]) -> list[Paper]:
        """Fills in the preprints that came without their authors."""
        found = await self.look_up([paper.preprint for paper in papers if paper.preprint and not paper.authors])
        return merged([*papers, *(record for record in found if any(map(record.is_same_work, papers)))])

    async def follow_citations(
        self, papers: Sequence[Paper], queries: Sequence[str], rounds: int
    ) -> tuple[list[Paper], int]:
        """`papers` and the relevant works linked to the best of them, round by round; and the rounds used."""
        known = list(papers)
        followed: list[Paper] = []
        for used in range(rounds):
            best = [*(paper for paper in known if paper.source == "user"), *most_relevant(known, queries)]
            seeds = [paper for paper in merged(best) if not any(map(paper.is_same_work, followed))][:_SEEDS_IN_A_ROUND]
            if not seeds:
                return known, used
            followed += seeds
            linked = await self._linked(seeds)
            before, known = len(known), merged([*known, *most_relevant(linked, queries)])
            if len(known) == before:
                return known, used + 1
        return known, rounds

    async def _linked(self, seeds: Sequence[Paper]) -> list[Paper]:
        return await self._ask_all(lambda _: seeds, lambda source, seed: _if_known(source.linked(seed)))

    async def _ask_all[Question](
        self,
        questions: Callable[[Source], Iterable[Question]],
        ask: Callable[[Source, Question], Awaitable[list[Paper]]],
    ) -> list[Paper]:
        async def ask_one(source: Source) -> list[Paper]:
            found: list[Paper] = []
            try:
                async with asyncio.timeout(self._wait):
                    for question in questions(source):
                        try:
                            found += await ask(source, question)
                        except Unavailable as error:
                            self.failures[source.name] = str(error)
            except TimeoutError:
                self.failures[source.name] = "it took too long"
            return found

        answers = await asyncio.gather(*map(ask_one, self._sources))
        return await asyncio.to_thread(merged, [paper for found in answers for paper in found if paper.title])


async def _if_known(asking: Awaitable[list[Paper]]) -> list[Paper]:
    try:
        return await asking
    except NotFound:
        return []
