"""Keeps works that no source returned out of the ideas, from where they would reach the paper."""

import re
from collections.abc import Sequence

from ari.literature.paper import Paper, words
from ari.literature.references import IDENTIFIER

UNVERIFIED = "[unverified reference removed]"

_NAME = r"(?:[A-ZÀ-ÞŁŠŽČ][^\W\dA-Z_][\w'’-]{0,40}+)"
_YEAR = r"(?:1[89]|20)\d\d[a-z]?\b"
_AUTHORS = rf"{_NAME}(?: et al\.?| (?:and|&) {_NAME})?"
_FORMS = (
    rf"{_AUTHORS},? [(\[]{_YEAR}[)\]]",  # Name (2020)
    rf"(?:(?<=[(\[])|(?<=; )){_AUTHORS},? {_YEAR}(?=[;)\]])",  # (Name, 2020)
    rf"{_NAME} et al\b\.?(?:,? {_YEAR})?",
)
_QUOTED_TITLE = r"[,:]? ?[\"“][^\"”\n]{8,200}[\"”]"
_AUTHOR_AND_YEAR = re.compile(rf"\b(?:{'|'.join(_FORMS)})(?:{_QUOTED_TITLE})?")
_KEY = re.compile(r"\[@[^\]\n]{1,300}\]|\\cite[pt]?\{[^}\n]{1,300}\}")


def without_unretrieved(text: str, papers: Sequence[Paper], goal: str) -> str:
    """Citations by key, by identifier and by author stay only if they match a record, or stand in the goal."""
    keys = {paper.cite_key for paper in papers}
    identifiers = {name for paper in papers for name in (paper.doi, paper.preprint) if name}

    def by_key(found: re.Match[str]) -> str:
        known = [f"@{key}" for key in re.findall(r"[\w:.-]+", found[0]) if key in keys]
        return f"[{'; '.join(known)}]" if known else UNVERIFIED

    def by_identifier(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        return found[0] if name.lower() in identifiers or name in goal else UNVERIFIED

    def by_author(found: re.Match[str]) -> str:
        name, year = words(re.split("[ ,]", found[0])[0])[-1], re.search(r"\d{4}", found[0])
        retrieved = any(name in paper.family_names and (not year or year[0] == paper.year) for paper in papers)
        return found[0] if retrieved or found[0] in goal else UNVERIFIED

    return _AUTHOR_AND_YEAR.sub(by_author, IDENTIFIER.sub(by_identifier, _KEY.sub(by_key, text)))
