"""The Markdown of a goal, reduced to lines that know their section. Code blocks and comments are set aside."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from ari.errors import BadInput
from ari.protocol.reading.spelling import nearest, plain
from ari.text import one_line

Section = Literal["files", "metrics", "references", "prose"]

MAX_LINE = 2000  # A longer line can only be prose.

_SECTIONS: dict[str, Section] = {
    **dict.fromkeys(["provided files", "provided file", "local files", "local file", "files", "file"], "files"),
    **dict.fromkeys(["提供ファイル", "提供文件"], "files"),
    **dict.fromkeys(["success metrics", "success metric", "metrics", "metric"], "metrics"),
    **dict.fromkeys(["references", "reference", "参考文献"], "references"),
}
_LONG_NAMES = ("provided files", "success metrics", "references")
_NO_TITLE = {"goal", "research goal", "objective", "task", "experiment", "研究目標", "研究目标"}
_FENCE = re.compile(r"\s*(?:[-*+] +)?(`{3,}(?!.*`)|~{3,})")
_BULLET = re.compile(r"(?:[-*+–—]\s+|-(?=[^\W\d])|[•・·●◦‣]\s*|\d{1,3}[.)]\s+)(?:\[[ xX]\]\s+)?")
_HEADING = re.compile(r"#{1,6}(?!#)\s*(?=\S)")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff")) | dict.fromkeys(
    map(ord, "\xa0\u202f\u3000\t"), " "
)


@dataclass(frozen=True)
class Line:
    number: int
    text: str  # Without its bullet or heading marks.
    section: Section
    bullet: bool = False
    heading: bool = False
    code: bool = False

    def error(self, problem: str) -> BadInput:
        return BadInput(f"line {self.number} ({one_line(self.text, 80)}): {problem}")

    def note(self, remark: str) -> str:
        return f"Line {self.number} ({one_line(self.text, 50)}) {remark}"


@dataclass(frozen=True)
class Page:
    title: str
    lines: list[Line]  # Without the blank ones.


def outline(text: str) -> Page:
    lines: list[Line] = []
    section: Section = "prose"
    for number, content, code in _without_comments(text.translate(_INVISIBLE)):
        if not code and not content.strip(" -=_*#>"):
            continue  # Blank, a rule, or the underline of a heading.
        if code:
            lines.append(Line(number, content, section, code=True))
            continue
        content = content.lstrip("> ")
        heading, bullet = _HEADING.match(content), _BULLET.match(content)
        content = content[mark.end() :].strip() if (mark := heading or bullet) else content
        named = _SECTIONS.get(plain(content).rstrip(" :#"))
        within_list = section == "files" and lines[-1].number == number - 1
        if within_list and heading and heading[0].strip() == "#" and not named:
            continue  # A comment, as in a shell script.
        # A bullet may name a folder called `files`.
        opens = named is not None and (not bullet or content.rstrip("*_").endswith((":", "：")))
        if heading or opens:
            section = named or "prose"
            line = Line(number, content, section, heading=True)
        else:
            line = Line(number, content, section, bullet=bool(bullet))
        _refuse_near_heading(line)
        lines.append(line)
    return Page(_title(lines), lines)


def _without_comments(text: str) -> Iterator[tuple[int, str, bool]]:
    """Each line's number, its text, and whether it is in a code block."""
    closer, opened_at = "", 0
    for number, line in enumerate(text.split("\n"), 1):
        if closer and closer != "-->":
            if line.strip().startswith(closer) and not line.strip().strip(closer):
                closer = ""
            elif line.strip():
                yield number, line.strip(), True
        elif not closer and (fence := _FENCE.match(line[:MAX_LINE])):
            closer, opened_at = fence[1], number
        else:
            visible = ""
            for part in re.split(r"((?<!`)<!--|-->)", line):
                if part == (closer or "<!--"):
                    closer, opened_at = "" if closer else "-->", number
                elif not closer:
                    visible += part
            yield number, visible.strip(), False
    if closer:
        raise BadInput(f"line {opened_at} opens a block that is never closed. End it with {closer}")


def _refuse_near_heading(line: Line) -> None:
    if line.heading and line.section != "prose":
        return
    name = plain(line.text[:MAX_LINE]).rstrip(" :#")
    meant = nearest(name, _LONG_NAMES) if line.heading or " " in name else None
    if re.match(r"provided files?\s*:" + ("?" if line.heading else ""), name):
        meant = "provided files"
    if meant and name != "preferences":
        raise line.error(f"did you mean `## {meant.title()}`? Write that alone on its line, with a list below it.")


def _title(lines: list[Line]) -> str:
    for line in lines:
        if line.section == "prose" and not line.code and plain(line.text).rstrip(" :") not in _NO_TITLE:
            first_sentence = re.split(r"(?<=[a-z]{2})\.\s|。", line.text, maxsplit=1)[0]
            return one_line(re.sub(r"\*\*|`", "", first_sentence).rstrip(" .#"), 120)
    return ""
