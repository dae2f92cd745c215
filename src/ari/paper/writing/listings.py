"""The presented code, as the paper's appendix shows it."""

import re
from typing import NamedTuple

from ari.paper.facts import COMMENT, presented_sources
from ari.paper.numbers import LITERAL
from ari.prompts import fenced
from ari.rundir.patches import patch
from ari.rundir.reader import JournalReader

MAX_FILES, MAX_LINES, MAX_COLUMNS = 3, 300, 500
_REMOVED = "\0"  # Marks where a comment stood. No source that is shown holds it.


class Listing(NamedTuple):
    path: str
    block: str  # A Markdown code block.
    is_patch: bool


def listings_of(run: JournalReader) -> list[Listing]:
    """The files that it changed. Those that the user provided or a command names come before its helpers."""
    state, code = run.state, presented_sources(run)
    assert state.subject is not None and state.subject.measurement is not None
    changes, commands = state.subject.changes, " ".join(state.subject.measurement.commands)
    paths = sorted(changes.keys() & code, key=lambda path: (path not in state.inputs and path not in commands, path))
    found = []
    for path in paths[:MAX_FILES]:
        text = code[path]
        if text.count("\n") > MAX_LINES:
            difference = re.sub(r"^@@.*", "@@", patch(state, run.blobs, {}, {path: changes[path]}), flags=re.M)
            text = min(text, difference, key=len)
        found.append(Listing(path, fenced(_shown(text)), is_patch=text != code[path]))
    return found


def _shown(code: str) -> str:
    """Without the comments that hold numbers, which may boast of results, nor the lines that they leave empty."""
    marked = COMMENT.sub(lambda comment: _REMOVED if LITERAL.search(comment[0]) else comment[0], code)
    kept = "\n".join(line for line in marked.split("\n") if line.strip() != _REMOVED).replace(_REMOVED, "")
    lines = [line.rstrip()[:MAX_COLUMNS] for line in kept.strip("\n").split("\n")]
    return "\n".join(lines[:MAX_LINES] + ["[the rest is in the bundle]"] * (len(lines) > MAX_LINES))
