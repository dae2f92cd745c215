"""All that commands print. Text from a model or an experiment stays text, and a closed pipe stops nothing."""

import errno
import json
import os
import re
import sys
from collections.abc import Sequence
from typing import Any, TextIO

SUMMARY_KEYS = (
    *("run_id", "run_dir", "status", "nodes", "metric", "direction"),
    *("baseline", "best", "verdict", "winner", "paper", "cost_usd"),
)

_CONTROL = re.compile(r"\x1b\[[0-9;]*m|\r(?=\n)|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Without anything that a terminal would act on."""
    return _CONTROL.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))


def say(*lines: str, err: bool = False) -> None:
    write(harmless("\n".join(lines)) + "\n", sys.stderr if err else sys.stdout)


def print_json(value: Any) -> None:
    """The one thing on stdout under `--json`. `value` may hold records, paths and dates."""
    from pydantic_core import to_jsonable_python

    write(json.dumps(to_jsonable_python(value, inf_nan_mode="null"), indent=2) + "\n", sys.stdout)


def print_summary(known: dict[str, Any]) -> None:
    """With every key of a run's summary, so that a script can rely on them however a command ends."""
    print_json(dict.fromkeys(SUMMARY_KEYS) | known)


def print_failure(message: str, arguments: Sequence[str]) -> None:
    say(f"Error: {message}", err=True)
    if "--json" in arguments:
        print_summary({"status": "failed", "error": message})


def write(text: str, stream: TextIO) -> None:
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EIO):  # A closed pipe, a closed terminal.
            raise
        # `ari run | head` must not end a run that has hours to go.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def facts(rows: Sequence[tuple[str, str]]) -> list[str]:
    """Names and values, less those with nothing to say."""
    return table([row for row in rows if row[1]])


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Aligned columns. The last is left ragged, and may hold several lines."""
    widths = [max(map(len, column)) + 2 for column in list(zip(*rows, strict=True))[:-1]]
    margin = "\n" + " " * sum(widths)
    return [
        ("".join(map(str.ljust, row, widths, strict=False)) + row[-1].replace("\n", margin)).rstrip() for row in rows
    ]
