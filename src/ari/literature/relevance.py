"""Which of the papers found bear on the queries."""

import math
import re
from collections.abc import Iterable, Sequence

from ari.literature.paper import Paper, words

_FILLER = re.compile(
    "a|an|and|are|as|at|be|by|can|do|does|find|for|from|how|in|into|is|it|its|make|not|of|on|or|so|than|that|the"
    "|their|this|to|use|using|via|what|when|which|with"
)
_STEM = 5  # Letters that two forms of a word share.
_LEAST_MATCH = 1 / 3


def keywords(text: str) -> list[str]:
    return list(dict.fromkeys(word for word in words(text) if not _FILLER.fullmatch(word)))


def most_relevant(papers: Iterable[Paper], queries: Sequence[str]) -> list[Paper]:
    """The best first. Fuzzy searches and bibliographies hold much that is beside the point, and that is left out."""
    wanted = [stems for query in queries if (stems := _stems(query))]

    def match(text: str) -> float:
        found = _stems(text)
        return max((len(stems & found) / len(stems) for stems in wanted), default=0.0)

    scored = [
        (
            whole + match(paper.title) + 0.2 * bool(paper.abstract) + 0.15 * math.log10(1 + max(paper.citations, 0)),
            paper,
        )
        for paper in papers
        if paper.title and (whole := match(f"{paper.title} {paper.abstract}")) >= _LEAST_MATCH
    ]
    return [paper for _, paper in sorted(scored, key=lambda pair: -pair[0])]


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM] for word in keywords(text)}
