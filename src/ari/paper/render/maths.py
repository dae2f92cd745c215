"""Maths reaches TeX only if it is made of known, harmless parts."""

import re
from itertools import accumulate

from latex2mathml import exceptions
from latex2mathml.converter import convert

from ari.paper.templating import data_file

MAX_LENGTH = 1000
MAX_NESTING = 20

_CONVERSION_ERRORS: tuple[type[Exception], ...] = (
    *(kind for kind in vars(exceptions).values() if isinstance(kind, type) and issubclass(kind, Exception)),
    *(IndexError, StopIteration, ValueError, RecursionError),
)
_ENVIRONMENT = re.compile(r"\\begin\{(\w+)\}.*?\\end\{\1\}", re.S)


def maths_problem(tex: str) -> str | None:
    """Why this cannot be set as maths, if it cannot."""
    allowed = data_file("maths.yaml")
    # `^^5c` is TeX's way to spell a backslash.
    if found := re.search(r"[^ -~\n]|[#$%\"`@]|\^\^|\n\s*\n", tex):
        return f"{found[0]!r} is not allowed in maths"
    for command in re.findall(r"\\([A-Za-z]+|.|$)", tex, re.S):
        if command not in (*allowed["commands"].split(), *",;:!{}|_ \\"):
            return f"\\{command} is not among the allowed maths commands"
    if set(re.findall(r"\\(?:begin|end)\b\s*\{?([^}]*)", tex)) - set(allowed["environments"].split()):
        return f"the allowed maths environments are {allowed['environments']}"
    if re.search(r"&|\\\\|\\begin|\\end", _ENVIRONMENT.sub("", tex)):
        return "& and \\\\ need a closed environment such as aligned"
    if any(re.search(r"[_^\\]", text.replace("\\_", "")) for text in re.findall(r"\\text *\{([^{}]*)", tex)):
        return "\\text may hold only words; write an underscore as \\_"
    depths = [0, *accumulate(1 if brace == "{" else -1 for brace in re.findall("[{}]", re.sub(r"\\.", "", tex)))]
    if min(depths) < 0 or depths[-1] or max(depths) > MAX_NESTING or len(tex) > MAX_LENGTH:
        return "the maths has unbalanced braces, or is too long"
    try:
        mathml(tex, block=False)
    except _CONVERSION_ERRORS as error:
        return f"the maths is malformed ({type(error).__name__})"
    return None


def respelt(tex: str) -> str:
    spellings = data_file("maths.yaml")["respelt"]
    return re.sub(r"\\([A-Za-z]+|.)", lambda found: spellings.get(found[1], found[0]), tex)


def mathml(tex: str, *, block: bool) -> str:
    # The converter passes text through unescaped, and knows `aligned` by another name.
    tex = respelt(tex).replace("<", r"\lt ").replace(">", r"\gt ").replace("{aligned}", "{align*}")
    return str(convert(tex, display="block" if block else "inline"))
