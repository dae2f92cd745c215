"""Tells program text from data, by a file's name."""

import re
from pathlib import PurePosixPath

_CODE_SUFFIX = re.compile(
    r"\.(pyx?|c|h|cc|cpp|cxx|hpp|cuh?|cl|f|f90|rs|go|java|scala|kt|m?js|ts|jl|r|m|lua|p[lm]|rb"
    r"|hs|ml|zig|(ba)?sh|awk|sql|cmake|mk|stan)"
)
_CODE_NAMES = frozenset({"Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", "Cargo.toml", "go.mod"})
NO_PROGRAM = b"\0)(} This is no program.\n"  # In place of a source file, it shows whether that file is used.


def is_code(path: str) -> bool:
    file = PurePosixPath(path)
    return bool(_CODE_SUFFIX.fullmatch(file.suffix.lower())) or file.name in _CODE_NAMES
