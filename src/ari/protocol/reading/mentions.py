"""Files that the prose names. A mention grants nothing; it can only lead to a warning."""

import re
from collections.abc import Callable
from pathlib import Path

from ari.protocol.goal import Goal
from ari.protocol.reading.outline import Line
from ari.protocol.reading.spelling import locate

_NAMED_PATH = re.compile(r"`([^`]{1,200})`|(?<![\w./:~-])([\w.~/-]{1,200})", re.ASCII)
_DATA_FILE = re.compile(r".*\w\.(csv|tsv|jsonl?|parquet|np[yz]|h5|hdf5|xlsx?|txt|dat|pkl|pt|fasta|nc|sqlite|gz|zip)")
_STRAY_MARK = re.compile(r"([^\s`*]{1,200})[`* ]{0,4}[(（](hidden|protected|read-only)[)）]", re.IGNORECASE)


def names_in(text: str) -> list[str]:
    """What looks like a path."""
    names = dict.fromkeys((match[1] or match[2]).rstrip(".") for match in _NAMED_PATH.finditer(text))
    return [name for name in names if re.search(r"\w[./]|/\w", name) and "://" not in name]


def refuse_stray_marks(prose: list[Line], mark_of: Callable[[Path], str | None], folder: Path) -> None:
    for line in prose:
        for name, mark in _STRAY_MARK.findall(line.text):
            if (path := locate(name, folder)) and mark_of(path) != mark.lower():
                raise line.error(f"({mark}) counts only in a list under the heading `## Provided Files`. Put it there.")


def absent_files(goal: Goal, prose: list[Line], provided: Callable[[Path], bool]) -> tuple[str, ...]:
    """The named data files that no node will have."""
    folder = Path(goal.file).parent
    names = (name for name in names_in("\n".join(line.text for line in prose)) if _DATA_FILE.fullmatch(name))
    paths = {name: locate(name, folder) for name in names if name != "results.json" and " " not in name}
    return tuple(name for name, path in paths.items() if not (path and provided(path)))
