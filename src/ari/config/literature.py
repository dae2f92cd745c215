"""The survey and the debate of ideas."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ari.config.section import Duration, Light, Section

SourceName = Literal["semantic_scholar", "arxiv", "openalex", "crossref", "alphaxiv"]


def _names(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return ["semantic_scholar", "alphaxiv"] if value == "both" else value.lower().replace(",", " ").split()


Sources = Annotated[tuple[SourceName, ...], BeforeValidator(_names)]
Url = Annotated[str, Field(pattern=r"^https?://\S+$")]


class LiteratureSettings(Section):
    retrieval_backend: Sources = Field(
        ("semantic_scholar", "arxiv", "openalex", "crossref"),
        description="The literature sources, separated by commas; `alphaxiv` is one more.",
    )
    literature_wait: Duration = Field(20, description="How long one round of literature requests may take.")
    survey_papers: Annotated[int, Light(4)] = Field(12, ge=1, le=100, description="Papers found before the ideas.")
    related_papers: Annotated[int, Light(6)] = Field(24, ge=1, le=200, description="Papers found for the write-up.")
    citation_rounds: Annotated[int, Light(0)] = Field(
        2, ge=0, le=20, description="How many steps along citations the collection for the write-up takes."
    )
    contact_email: str | None = Field(None, description="Sent to Crossref, which serves known callers faster.")
    semantic_scholar_url: Url = Field("https://api.semanticscholar.org/graph/v1", description="Semantic Scholar's API.")
    arxiv_url: Url = Field("https://export.arxiv.org/api", description="arXiv's API.")
    openalex_url: Url = Field("https://api.openalex.org", description="OpenAlex's API.")
    crossref_url: Url = Field("https://api.crossref.org", description="Crossref's API.")
    alphaxiv_url: Url = Field("https://api.alphaxiv.org", description="alphaXiv's API.")
    web_search_url: Url = Field("https://html.duckduckgo.com/html", description="The page that `web_search` reads.")

    n_agents: Annotated[int, Light(1)] = Field(4, ge=1, le=12, description="Personas, each of whom proposes an idea.")
    discussion_rounds: Annotated[int, Light(1)] = Field(
        2, ge=1, le=10, description="Rounds of the debate: one to propose, the rest to criticise and revise."
    )
    n_ideas: int = Field(3, ge=1, description="Ideas kept: one to pursue, the rest for pivots.")
    root_idea_selection: Annotated[bool, Light(False)] = Field(
        True, description="Check the ideas' novelty and rank them; if off, the first proposed is pursued."
    )
