"""The records that a paper may cite: those in `related_refs.json`, and no others."""

import re
from collections.abc import Iterable

from pydantic import BaseModel, ValidationError

from ari.errors import BadInput
from ari.literature.paper import Paper
from ari.rundir.paths import RunDir

RELATED = "related_refs.json"
CITE_KEY = r"[A-Za-z0-9](?:[A-Za-z0-9_:./+-]*[A-Za-z0-9])?"


class Source(BaseModel):
    cite_key: str
    title: str
    authors: tuple[str, ...] = ()
    year: str | int | None = None
    abstract: str | None = None
    venue: str | None = None
    volume: str | None = None
    issue: str | None = None
    pages: str | None = None
    doi: str | None = None
    arxiv_id: str | None = None
    url: str | None = None

    @property
    def link(self) -> str:
        if self.doi:
            return f"https://doi.org/{self.doi}"
        if self.arxiv_id:
            return f"https://arxiv.org/abs/{self.arxiv_id}"
        return self.url if self.url and self.url.startswith(("https://", "http://")) else ""


class Literature(BaseModel):
    papers: tuple[Source, ...] = ()
    searched: bool = False

    @property
    def by_key(self) -> dict[str, Source]:
        return {paper.cite_key: paper for paper in self.papers if re.fullmatch(CITE_KEY, paper.cite_key)}


def read_literature(run: RunDir) -> Literature:
    if not (run / RELATED).exists():
        return Literature()
    try:
        return Literature.model_validate_json((run / RELATED).read_bytes())
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"{run / RELATED} is damaged ({problem['msg']}). Delete it and run `ari paper`.") from error


def bibliography(sources: Iterable[Source]) -> str:
    """The content of refs.bib."""
    entries = ["% The records that this paper may cite, from related_refs.json."]
    for source in sources:
        from ari.literature.bibtex import write_bibtex  # Slow to load, and an offline paper has no entry.

        fields = source.model_dump(exclude_none=True)
        fields |= {"url": source.link, "year": str(source.year or "")}
        entries.append(write_bibtex(Paper.model_construct(**fields)))  # Unchanged, since the gate compares the two.
    return "\n\n".join(entries) + "\n"
