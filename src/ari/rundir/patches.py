"""The difference between two candidates, as a patch that `git apply` and `patch -p1` accept."""

import difflib
import re
from collections import Counter

from ari.protocol.measurement import Changes
from ari.rundir.blobs import Blobs
from ari.rundir.state import RunState

MOST_COMPARISONS = 5000**2  # Matching lines takes quadratic time, so a longer file is replaced whole.


def changed_paths(before: Changes, after: Changes) -> list[str]:
    return sorted(path for path in before.keys() | after.keys() if before.get(path, "") != after.get(path, ""))


def patch(state: RunState, blobs: Blobs, before: Changes, after: Changes) -> str:
    old, new = state.sources(before), state.sources(after)
    return "".join(_file_patch(blobs, path, old.get(path), new.get(path)) for path in changed_paths(before, after))


def changed_lines(state: RunState, blobs: Blobs, changes: Changes) -> int:
    """How far a candidate is from the provided files. The order of lines is ignored, so the time is linear."""

    def lines(blob: str | None) -> Counter[bytes]:
        return Counter(blobs.get(blob).splitlines() if blob else ())

    provided = state.sources({})
    pairs = ((lines(provided.get(path)), lines(blob)) for path, blob in changes.items())
    return sum((old - new).total() + (new - old).total() for old, new in pairs)


def _file_patch(blobs: Blobs, path: str, old: str | None, new: str | None) -> str:
    def lines(blob: str | None) -> list[str]:
        return re.findall(r"[^\n]*\n|[^\n]+", blobs.text(blob)) if blob else []

    tab = "\t" if " " in path else ""  # Tells the tools where a name with spaces ends.
    names = f"a/{path}{tab}" if old else "/dev/null", f"b/{path}{tab}" if new else "/dev/null"
    before, after = lines(old), lines(new)
    if len(before) * len(after) <= MOST_COMPARISONS:
        diff = list(difflib.unified_diff(before, after, *names))
    else:
        header = [f"--- {names[0]}\n", f"+++ {names[1]}\n", f"@@ -1,{len(before)} +1,{len(after)} @@\n"]
        diff = [*header, *(f"-{line}" for line in before), *(f"+{line}" for line in after)]
    return "".join(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in diff)
