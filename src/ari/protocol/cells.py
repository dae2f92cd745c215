"""The cells of `Vary:`, and commands with their blanks filled. Standard library alone: bundles carry a copy."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from itertools import product

MAX_CELLS = 1000
_BLANK = re.compile(r"(?<!\$)\{(\w+)\}")  # `${name}` is the shell's.


def cells_in(vary: Mapping[str, Sequence[str]]) -> list[dict[str, str]]:
    """With nothing to vary there is one, with no levels."""
    return [dict(zip(vary, levels)) for levels in product(*vary.values())]


def blanks_in(text: str) -> set[str]:
    return set(_BLANK.findall(text))


def filled(text: str, values: Mapping[str, str], *, shell: bool = True) -> str:
    """Braces around any other word stay, as awk needs them."""
    spelled = shlex.quote if shell else str
    return _BLANK.sub(lambda blank: spelled(values[blank[1]]) if blank[1] in values else blank[0], text)
