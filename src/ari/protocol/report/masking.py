"""Takes the values of held-back metrics out of a text."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Collection

from ari.protocol.report.printed import name_pattern

MASK = "[held back]"
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_DECIMAL = re.compile(r"(?<![\w.])(\d*\.(\d+))(?:[eE]([-+]?\d{1,3}))?(?!\.\d)")
_CELL = re.compile(r"[^\s,;|│]+(?: [^\W\d][^\s,;|│]*)*")
_FEWEST_DIGITS = 3  # A shorter number is as likely something else.


def masked(text: str, names: Collection[str], values: Collection[float] = (), others: Collection[str] = ()) -> str:
    """After their names, in columns under their names, and wherever one of the known `values` stands.

    The value of one of the `others` stays even if it is equal by chance, since masking it would say so.
    """
    if not names:
        return text
    text, seen = by_name(text, names)
    known = sorted(abs(value) * scale for value in (*values, *seen) if value == value for scale in (1, 100))
    another = re.compile(rf"(?<!\w)(?:{'|'.join(map(name_pattern, others)) or '(?!)'})\W{{1,4}}$")

    def is_secret(found: re.Match[str]) -> bool:
        return _is_one_of(found, known) and not another.search(text, max(found.start() - 80, 0), found.start())

    return _DECIMAL.sub(lambda found: MASK if is_secret(found) else found[0], text) if known else text


def by_name(text: str, names: Collection[str]) -> tuple[str, list[float]]:
    """The text without those values that stand by their names, and the values."""
    seen: list[float] = []

    def taken(numbers: str) -> str:
        seen.extend(float(found[0]) for found in _DECIMAL.finditer(numbers))
        return MASK

    spellings = dict.fromkeys(each for name in names for each in (name, re.sub(r"[./]", "_", name)))
    name = re.compile(rf"(?<![^\W_])(?:{'|'.join(map(name_pattern, spellings))})(?![^\W_])")
    between = r"""(?:[ \t]?[(\[][^()\[\]\n]{1,30}[)\]])?(?:[^\w\n.+-]|\\n|is|was|of|tensor|np\.float\d+|array){1,40}?"""
    given = re.compile(rf"({name.pattern}(?:{between}|\W{{1,4}}\[\s*))({_NUMBER}(?:(?:,\s*| ?(?:±|\+/-) ?){_NUMBER})*)")
    text = given.sub(lambda found: found[1] + taken(found[2]), _masked_columns(text, name, taken))
    # An object under a name's first word, as in "test": {"loss": 0.5}.
    heads = "|".join({re.escape(re.split(r"[./_ ]", each)[0]) for each in names if re.match(r"\w+[./_ ]", each)})
    nested = re.compile(rf"""(?i)(?<=['"])(?:{heads or "(?!)"})\\?['"]: ?\{{[^{{}}]{{1,5000}}""")
    return nested.sub(lambda found: _DECIMAL.sub(lambda number: taken(number[0]), found[0]), text), seen


def _masked_columns(text: str, name: re.Pattern[str], taken: Callable[[str], str]) -> str:
    lines = text.split("\n")
    columns: list[int] = []
    width = 0
    for index, line in enumerate(lines):
        delimited = "," in line and " " not in line  # Then an empty cell counts too.
        cells = list(re.finditer(r"(?:^|(?<=,))[^,]*" if delimited else r"[^\s,;|│]+", line.rstrip("\r")))
        if name.search(line) and not any(re.fullmatch(_NUMBER, cell[0]) for cell in cells) and "=" not in line:
            headings = [cells, list(_CELL.finditer(line))]
            cells = next((each for each in headings if any(name.search(cell[0]) for cell in each)), [])
            columns, width = [at for at, cell in enumerate(cells) if name.search(cell[0])], len(cells)
        elif columns and not line.strip():
            columns = []
        elif columns and re.search(r"[:=]", line) is None:
            # Where the cells do not line up with the headings, any decimal may be the one.
            hit = [cells[at] for at in columns] if len(cells) == width else [cell for cell in cells if "." in cell[0]]
            for cell in reversed(hit):
                if re.fullmatch(rf"\W?{_NUMBER}\W?", cell[0]):
                    lines[index] = lines[index][: cell.start()] + taken(cell[0]) + lines[index][cell.end() :]
    return "\n".join(lines)


def _is_one_of(found: re.Match[str], values: list[float]) -> bool:
    """`values` are sorted."""
    if len(found[1].replace(".", "").lstrip("0")) < _FEWEST_DIGITS:
        return False
    printed, rounding = float(found[0]), 0.51 * 10.0 ** min(int(found[3] or 0) - len(found[2]), 300)
    nearest = bisect_left(values, printed - rounding)
    return nearest < len(values) and values[nearest] <= printed + rounding
