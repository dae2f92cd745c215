"""The web and the literature, as tools."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from ari.context import RunContext
from ari.errors import ToolError
from ari.ideas.survey import collect_related, open_library
from ari.literature.paper import Paper
from ari.literature.relevance import most_relevant
from ari.literature.web import fetch_text
from ari.literature.web_search import search_web
from ari.text import one_line
from ari.tools.catalog import tool
from ari.tools.tool import Caller

Count = Annotated[int, Field(ge=1, le=50)]
Query = Annotated[str, Field(min_length=1, max_length=500)]
Papers = dict[str, list[dict[str, Any]]]


def _is_online(run: RunContext) -> bool:
    return not run.settings.offline


def _may_survey(run: RunContext) -> bool:
    """A node reaches the literature only with `allow_web`."""
    return _is_online(run) and (run.settings.allow_web or run.state.ended is not None)


@tool("idea", usable=_may_survey, runless=True)
async def survey(caller: Caller, topic: str, max_papers: Annotated[int, Field(ge=1, le=15)] = 8) -> Papers:
    """Search all the literature sources for papers on a topic, given as a few keywords."""
    return await find_papers(caller.run, [topic], max_papers)


@tool("web", usable=_is_online, runless=True)
async def web_search(caller: Caller, query: Query, n: Count = 5) -> dict[str, list[dict[str, str]]]:
    """Search the web. Gives titles, addresses and snippets."""
    _require_online(caller.run)
    return {"results": (await search_web(caller.run.settings.web_search_url, query, caller.run.dir.workspace))[:n]}


@tool("web", usable=_is_online, runless=True)
async def fetch_url(caller: Caller, url: str, max_chars: Annotated[int, Field(ge=1, le=200_000)] = 8000) -> str:
    """Read a public web page or PDF as text."""
    _require_online(caller.run)
    text = await fetch_text(url)
    return text if len(text) <= max_chars else f"{text[:max_chars]}\n[... {len(text) - max_chars} more characters]"


@tool("web", usable=_is_online, runless=True)
async def search_arxiv(caller: Caller, query: Query, max_results: Count = 5) -> Papers:
    """Search arXiv by a few keywords."""
    return await find_papers(caller.run, [query], max_results, "arxiv")


@tool("web", usable=_is_online, runless=True)
async def search_semantic_scholar(
    caller: Caller, query: Query, limit: Count = 8, extra_queries: Annotated[Sequence[Query], Field(max_length=5)] = ()
) -> Papers:
    """Search Semantic Scholar by a few keywords."""
    return await find_papers(caller.run, [query, *extra_queries], limit, "semantic_scholar")


@tool("web")
async def collect_references_iterative(
    caller: Caller,
    experiment_summary: str = "",
    keywords: str = "",
    max_rounds: Annotated[int, Field(ge=0, le=20)] | None = None,
) -> dict[str, Any]:
    """Collect the works that the paper may cite into related_refs.json, following citations for some rounds."""
    run = caller.run
    rounds = run.settings.citation_rounds if max_rounds is None else max_rounds
    queries = [one_line(keywords, 200)] if keywords.strip() else []
    related = await collect_related(run, experiment_summary or _findings(run), queries, rounds)
    summary = {
        "query": "; ".join(related.queries),
        "count": len(related.papers),
        "rounds_used": related.rounds,
        "searched": related.searched,
        "note": related.note,
    }
    run.dir.write_json("related_refs.json", {"papers": list(map(_citable, related.papers))} | summary)
    return summary


async def find_papers(run: RunContext, queries: Sequence[str], limit: int, *sources: str) -> Papers:
    _require_online(run)
    library = open_library(run, *sources)
    found = await library.search(queries, limit)
    if not library.searched:
        reasons = "; ".join(f"{name}: {reason}" for name, reason in library.failures.items())
        raise ToolError(f"The search got no answer ({reasons or 'the query has no keyword'}).")
    best = most_relevant(found, queries)
    return {"papers": [_hit(paper) for paper in [*best, *(paper for paper in found if paper not in best)][:limit]]}


def _require_online(run: RunContext) -> None:
    if run.settings.offline:
        raise ToolError("The run is offline, so nothing can be searched or fetched.")


def _findings(run: RunContext) -> str:
    subject = run.state.subject if run.state.plan else None
    idea = subject and run.state.idea_of(subject)
    return "\n".join([*([idea.title, idea.description] if idea else []), subject.summary]) if subject else ""


def _hit(paper: Paper) -> dict[str, Any]:
    published_names = {"citationCount": paper.citations, "paperId": paper.ids.get("semantic_scholar", "")}
    return paper.model_dump(exclude={"cite_key", "citations", "ids"}) | published_names


def _citable(paper: Paper) -> dict[str, Any]:
    from ari.literature.bibtex import write_bibtex

    return paper.model_dump(exclude={"citations", "ids"}) | {"bibtex": write_bibtex(paper)}
