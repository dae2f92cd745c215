"""The text of sections, taken out of a model's reply."""

import re
from collections.abc import Sequence

from ari.paper import markup

MAX_CHARACTERS = 12_000  # Of a section.


def by_heading(reply: str, headings: Sequence[str]) -> dict[str, str]:
    """The text under each of these headings that the reply has, however it numbers or capitalises them."""
    known = {heading.lower(): heading for heading in headings}
    names = "|".join(map(re.escape, known))
    _, *parts = re.split(rf"^#{{1,3}} +[*\d. ]*({names})[*: ]*$", _unwrapped(reply), flags=re.I | re.M | re.A)
    return {known[name.lower()]: text.strip() for name, text in zip(parts[::2], parts[1::2], strict=True)}


def tidied(reply: str, heading: str) -> str:
    """A reply without the wrapping that models add: a code fence, the section's own heading, headings too high."""
    text = _unwrapped(reply)[:MAX_CHARACTERS]
    text = re.sub(rf"\A[#* ]*(?:\d+\.? *)?{re.escape(heading)}[*: ]*(?:\n|\Z)", "", text, flags=re.I).strip()
    # Odd pieces are code, where a line that starts with # is a comment. An open fence would swallow the whole paper.
    pieces = re.split(r"^( *(?:```.*?^ *```+|~~~.*?^ *~~~+)) *$", text, flags=re.S | re.M)
    pieces[::2] = [
        re.sub(r"^ *(?:```|~~~).*", "", re.sub(r"^#{1,2} ", "### ", p, flags=re.M), flags=re.S | re.M)
        for p in pieces[::2]
    ]
    return "".join(pieces).strip()


def _unwrapped(reply: str) -> str:
    text = markup.printable(reply.replace("\r\n", "\n")).strip()
    fenced = re.fullmatch(r"(`{3,})(?:markdown|md)?\n(.*)\n\1", text, re.S)
    return fenced[2].strip() if fenced else text
