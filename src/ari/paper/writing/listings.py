"""The presented code, as the paper's appendix shows it."""

import re
from typing import NamedTuple

from ari.bundle.ear import EAR
from ari.bundle.policy import read_policy
from ari.config.keys import Keys
from ari.paper.facts import presented_sources, without_boasts
from ari.prompts import fenced
from ari.rundir.patches import patch
from ari.rundir.reader import JournalReader

MAX_FILES, MAX_LINES, MAX_COLUMNS = 3, 300, 500


class Listing(NamedTuple):
    path: str
    block: str  # A Markdown code block.
    is_patch: bool


def listings_of(run: JournalReader, keys: Keys) -> list[Listing]:
    """The files that it changed. Those that the user provided or a command names come before its helpers."""
    state, code = run.state, presented_sources(run)
    assert state.subject is not None and state.subject.measurement is not None
    changes, commands = state.subject.changes, " ".join(state.subject.measurement.commands)
    policy = read_policy(run.dir / EAR)
    shown = [path for path in changes.keys() & code if policy.shows(path, state.subject.name)]
    paths = sorted(shown, key=lambda path: (path not in state.inputs and path not in commands, path))
    found = []
    for path in paths[:MAX_FILES]:
        text = code[path]
        if text.count("\n") > MAX_LINES:
            difference = re.sub(r"^@@.*", "@@", patch(state, run.blobs, {}, {path: changes[path]}), flags=re.M)
            text = min(text, difference, key=len)
        found.append(Listing(path, fenced(_shown(keys.for_others(text))), is_patch=text != code[path]))
    return found


def _shown(code: str) -> str:
    lines = [line.rstrip()[:MAX_COLUMNS] for line in without_boasts(code).strip("\n").split("\n")]
    return "\n".join(lines[:MAX_LINES] + ["[the rest is in the bundle]"] * (len(lines) > MAX_LINES))
