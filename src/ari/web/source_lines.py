"""Which line of the Markdown a line of the LaTeX came from. The gate reads the LaTeX, and people edit the Markdown."""

import re
from itertools import pairwise

CONTEXT_LINES = 6
# LaTeX's comments and commands, and Markdown's references: what the two do not share.
_MARKUP = re.compile(r"(?<!\\)%.*CLAIM.*|\\[A-Za-z]+|\{\{[^{}]*\}\}")


def _words(line: str) -> list[str]:
    return re.findall(r"[^\W_]+", _MARKUP.sub(" ", line).lower())


def _phrases(line: str) -> set[tuple[str, ...]]:
    words = _words(line)
    return {*zip(words), *pairwise(words)}


class SourceLines:
    def __init__(self, markdown: str, tex: str) -> None:
        self._markdown = [_phrases(line) for line in markdown.split("\n")]
        self._tex = tex.split("\n")

    def of(self, tex_line: int) -> int:
        """The line that shares most of its wording; the lines before it settle ties. 0 if none shares any."""
        if not 0 < tex_line <= len(self._tex):
            return 0
        own = _phrases(self._tex[tex_line - 1])
        before = _phrases(" ".join(_words("\n".join(self._tex[max(tex_line - CONTEXT_LINES, 0) : tex_line]))))
        fits = [(len(own & line), len(before & line)) for line in self._markdown]
        return fits.index(max(fits)) + 1 if any(max(fits)) else 0
