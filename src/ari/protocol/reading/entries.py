"""The lines under `## Provided Files`: a path, and perhaps a mark that says who may see or change it."""

import glob
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from ari.protocol.reading.outline import MAX_LINE, Line
from ari.protocol.reading.spelling import locate, nearest, plain, unwrap

Mark = Literal["editable", "protected", "read-only", "hidden"]

MARKS: dict[str, Mark] = {
    **dict.fromkeys(["editable", "編集可", "可编辑"], "editable"),
    **dict.fromkeys(["protected", "frozen", "locked", "do not modify", "do not edit", "do not change"], "protected"),
    **dict.fromkeys(["do not touch", "don't touch", "don't modify", "don't edit", "don't change"], "protected"),
    **dict.fromkeys(["保護", "受保护", "保护"], "protected"),
    **dict.fromkeys(["read-only", "read only", "readonly", "ro", "読み取り専用", "只读"], "read-only"),
    **dict.fromkeys(["hidden", "secret", "private", "hide", "非公開", "隐藏"], "hidden"),
}
_STRICTEST_FIRST: tuple[Mark, ...] = ("hidden", "read-only", "protected", "editable")
_REMARK_START = re.compile(r" *[(（\[:：—]| +(?:[#–]|-+ |<-|←|[*_]+[(\[])| +(?=\S+$)")
_REMARK_PARTS = re.compile(r"[()\[\],;:#—–←、]| -+ |<-")


def read_entries(lines: list[Line], folder: Path) -> dict[Path, Mark | None]:
    entries: dict[Path, Mark | None] = {}
    for line in lines:
        if line.section != "files" or line.heading or plain(line.text).strip("().") in ("none", "n/a"):
            continue
        for path, mark in _entry(line, folder):
            if mark and entries.get(path) not in (None, mark):
                raise line.error(f"an earlier line marks it ({entries[path]}). Keep one of them.")
            entries[path] = mark or entries.get(path)
    return entries


def _entry(line: Line, folder: Path) -> list[tuple[Path, Mark | None]]:
    text = re.sub(r"^\[[^\]]*\]\(([^)]+)\)", r"`\1`", line.text[:MAX_LINE]).replace("\\_", "_")
    readings = list(_readings(text))
    for name, remark in readings:
        if paths := _matches(unwrap(name), folder):
            mark = _mark(line, remark, folder)
            return [(path, mark) for path in paths]
    name = unwrap(readings[-1][0])
    if not line.bullet and (" " in name or name.endswith((".", "。"))) and not re.search(r"\w\.\w+$", name):
        return []  # A sentence about the files.
    meant = nearest(name.lower(), siblings := {path.name.lower(): path.name for path in folder.glob("*")})
    advice = f"Did you mean {siblings[meant]}?" if meant else "Write one path a line, relative to the goal file."
    raise line.error(f"there is no file {name} in {folder}. {advice}")


def _readings(text: str) -> Iterator[tuple[str, str]]:
    """Ways to cut the line into a name and a remark, the longest name first: names have spaces and brackets too."""
    yield text, ""
    if quoted := re.match(r"(\*\*`|`|\*\*|\")(.+?)(?:`\*\*|\1)", text):
        yield quoted[2], text[quoted.end() :]
        return
    for cut in reversed(list(_REMARK_START.finditer(text))):
        remark = text[cut.start() :]
        if cut[0].strip() or plain(remark) in MARKS:
            yield text[: cut.start()], remark
    if described := re.match(r"(\S+\.\w+)( .*)", text):
        yield described[1], described[2]


def _matches(name: str, folder: Path) -> list[Path]:
    if path := locate(name, folder) or locate(name.rstrip(",;"), folder):
        return [path]
    if "*" not in name or name.startswith("/"):
        return []
    found = glob.glob(name, root_dir=folder, recursive=True)  # noqa: PTH207  (Path.glob would match dot files.)
    return [path for match in sorted(found) if (path := locate(match, folder))]


def _mark(line: Line, remark: str, folder: Path) -> Mark | None:
    parts = [part.strip(" .-") for part in _REMARK_PARTS.split(plain(remark))]
    marks = {MARKS[part] for part in parts if part in MARKS}
    if "editable" in marks and len(marks) > 1:
        raise line.error("its marks contradict each other. Keep one.")
    if any(locate(unwrap(part), folder) for part in re.findall(r", *([^ ,()]+)", remark)):
        raise line.error("write one path a line.")
    # After `#`, `:` or a dash come the user's own words. In brackets before those, each word must be a mark.
    bracketed = re.match(r"[ *_]*((?:[(\[][^()\[\]]*[)\]] *)+)", plain(remark))
    unknown = [part.strip(" .") for part in re.split(r"[()\[\],;、]", bracketed[1] if bracketed else "")]
    free = " ".join(part for part in parts if part not in MARKS)
    slips = (nearest(word, _STRICTEST_FIRST[:3]) for word in re.findall(r"[\w-]{5,}", free) if word != "projected")
    meant = [
        *(mark for words, mark in MARKS.items() if mark != "editable" and _holds(free, words)),
        *filter(None, slips),
    ]
    if guess := next((mark for mark in _STRICTEST_FIRST if mark in meant and not {mark, "hidden"} & marks), None):
        raise line.error(f"did you mean ({guess})? Write just that in the brackets, or else reword the remark.")
    for part in (part for part in unknown if part and part not in MARKS):
        raise line.error(
            f"({part}) is no mark. The marks are (editable), (protected), (read-only) and (hidden); "
            "put any other words after a #."
        )
    return next((mark for mark in _STRICTEST_FIRST if mark in marks), None)


def _holds(text: str, words: str) -> bool:
    return re.search(rf"(?<![a-z]){re.escape(words)}(?![a-z])", text) is not None
