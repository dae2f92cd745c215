"""Sees through how a word or a path was typed: emphasis, quotes, slips of the hand, another system's slashes."""

import difflib
import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

# Words that sentences have, and that commands and lists of names do not.
_SENTENCE_WORD = re.compile(
    "a|all|an|and|any|anything|are|as|at|be|by|each|every|for|from|how|in|is|it|its|must|no|not|of|on|once|only|or|our|"
    "please|should|sure|than|that|the|their|them|then|these|this|times|to|twice|until|use|using|we|what|whatever|when|"
    "whether|which|will|with|without|you|your"
)


def plain(text: str) -> str:
    """For comparing with a known word: lower case, no emphasis, no full-width forms."""
    return " ".join(re.sub(r"[*_`]", " ", unicodedata.normalize("NFKC", text)).lower().split())


def unwrap(text: str) -> str:
    """Without the backticks, emphasis or quotes around the whole of it."""
    text = text.strip()
    for start, end in (("**", "**"), ("*", "*"), ("`", "`"), ('"', '"'), ("'", "'"), ("“", "”"), ("‘", "’")):
        inner = text[len(start) : -len(end)]
        if text.startswith(start) and text.endswith(end) and inner and end not in inner:
            text = inner.strip()
    return text


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is, or is a slip of the hand for."""
    candidates = [name for name in known if abs(len(name) - len(word)) <= 3]
    swapped = [name for name in candidates if sorted(name) == sorted(word)]
    return next(iter(difflib.get_close_matches(word, candidates, n=1, cutoff=0.8) + swapped), None)


def has_sentence_words(words: list[str]) -> bool:
    return any(_SENTENCE_WORD.fullmatch(word.lower().rstrip(",.")) for word in words)


def locate(name: str, folder: Path) -> Path | None:
    """The existing file or folder that `name` means. Systems differ in their slashes and in how they store accents."""
    slashed = name[:1] + name[1:].replace("\\", "/")
    for spelling in (name, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD"))):
        # Unlike their pathlib twins, these do not raise on a name that could be no path.
        path = os.path.normpath(folder / os.path.expanduser(spelling))  # noqa: PTH111
        if name and os.path.exists(path):  # noqa: PTH110
            return Path(path)
    return None
