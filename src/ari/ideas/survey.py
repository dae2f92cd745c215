"""A run's literature: a quick survey before the ideas, and a wider collection for the paper.

Only a search that some source answered is kept, so one that found every source down is tried again later.
"""

import re
from collections.abc import Sequence
from contextlib import suppress

from pydantic import BaseModel, Field

from ari.context import RunContext
from ari.errors import ModelFailed
from ari.literature.library import Library
from ari.literature.paper import Paper, merged, with_cite_keys
from ari.literature.references import complete_references, identifier_as_title, read_references
from ari.literature.relevance import keywords, most_relevant
from ari.llm.messages import user
from ari.prompts import prompt
from ari.records import Record, fingerprint
from ari.text import one_line

_MOST_QUERIES = 3
_MOST_KEYWORDS = 6


class Survey(Record):
    papers: tuple[Paper, ...] = ()  # The user's come first.
    queries: tuple[str, ...] = ()
    rounds: int = 0
    searched: bool = False
    note: str = ""


class Queries(BaseModel):
    queries: list[str] = Field(description="Two to five English keywords each.")


async def survey_goal(run: RunContext) -> Survey:
    return await run.journal.once("literature/survey", lambda: _survey(run), Survey, keep=lambda found: found.searched)


async def _survey(run: RunContext) -> Survey:
    library = open_library(run)
    queries = await _queries(run, findings="")
    own = await _own_references(run, library)
    found = await library.search(queries, run.settings.survey_papers)
    return await _conclude(run, library, Survey(papers=own, queries=queries), found, run.settings.survey_papers)


async def collect_related(run: RunContext, findings: str, extra_queries: Sequence[str], rounds: int) -> Survey:
    """The survey under its own keys, papers on what the run found, and papers linked to those by citations."""
    key = f"literature/related/{fingerprint([findings, extra_queries, rounds, run.settings.related_papers])}"
    return await run.journal.once(
        key,
        lambda: _collect(run, findings, extra_queries, rounds),
        Survey,
        keep=lambda found: found.searched and not run.settings.offline,
    )


async def _collect(run: RunContext, findings: str, extra_queries: Sequence[str], rounds: int) -> Survey:
    settings = run.settings
    survey = await survey_goal(run)
    if not survey.searched or settings.offline:
        return survey
    library = open_library(run)
    new_queries = [q for q in (*extra_queries, *await _queries(run, findings)) if q not in survey.queries]
    queries = (*survey.queries, *new_queries)
    found = merged([*survey.papers, *await library.search(new_queries, settings.survey_papers)])
    found, used = await library.follow_citations(found, queries, rounds)
    start = survey.model_copy(update={"queries": queries, "rounds": survey.rounds + used})
    return await _conclude(run, library, start, found, settings.related_papers)


def open_library(run: RunContext, *sources: str) -> Library:
    return Library(run.settings, run.keys, run.dir.workspace, sources)


async def _conclude(run: RunContext, library: Library, start: Survey, found: Sequence[Paper], limit: int) -> Survey:
    """`start` with the best of `found`, up to `limit` papers besides the user's."""
    new = [paper for paper in most_relevant(found, start.queries) if not any(map(paper.is_same_work, start.papers))]
    room = limit - sum(paper.source != "user" for paper in start.papers)
    searched = start.searched or library.searched
    survey = Survey(
        papers=with_cite_keys([*start.papers, *await library.with_authors(new[: max(room, 0)])]),
        queries=start.queries,
        rounds=start.rounds or int(searched),
        searched=searched,
        note=_note(run, library, searched),
    )
    if not searched and not run.settings.offline:
        run.journal.notice(f"{survey.note} Novelty is not checked, and only your references can be cited.", "warning")
    return survey


def _note(run: RunContext, library: Library, searched: bool) -> str:
    if run.settings.offline:
        return "The literature was not searched, because the run was offline."
    failures = "; ".join(f"{name}: {reason}" for name, reason in sorted(library.failures.items()))
    if searched:
        return f"Some sources did not answer ({failures})." if failures else ""
    return f"The literature was not searched, because no source answered ({failures or 'none was asked'})."


async def _queries(run: RunContext, findings: str) -> tuple[str, ...]:
    if run.settings.offline:
        return ()
    proposed: list[str] = []
    if not run.settings.is_light:
        asking = prompt("ideas/queries", goal=run.state.goal.text, findings=findings, count=_MOST_QUERIES)
        with suppress(ModelFailed):
            proposed = (await run.models.structured("literature", [user(asking)], Queries)).queries
    usable = [one_line(query, 200) for query in proposed if len(keywords(query)) > 1]
    title = re.sub(r"\S+\.\w+", "", run.state.goal.title)  # File names mean nothing to a library.
    return tuple(dict.fromkeys(usable))[:_MOST_QUERIES] or (" ".join(keywords(title)[:_MOST_KEYWORDS]),)


async def _own_references(run: RunContext, library: Library) -> tuple[Paper, ...]:
    def warn(text: str) -> None:
        run.journal.notice(text, "warning")

    async def read() -> list[Paper]:
        return read_references(run.state.goal.references, warn)

    if not run.state.goal.references:
        return ()
    # The files may be gone when the paper is written.
    papers = await complete_references(await run.journal.once("literature/references", read, list[Paper]), library)
    if bare := [paper.title for paper in papers if paper.title == identifier_as_title(paper)]:
        warn(
            f"No record was retrieved for {', '.join(bare)}, so only the identifier can be cited. Give BibTeX instead."
        )
    return tuple(papers)
