"""The one question that ARI asks on a terminal."""

import sys
from collections.abc import Callable

from ari.cli.output import say, write


def approval(yes: bool) -> Callable[[str], bool] | None:
    return None if yes or not (sys.stdin.isatty() and sys.stderr.isatty()) else _ask


def _ask(protocol: str) -> bool:
    say("", "The model would measure your project like this, on copies in a sandbox:", "", protocol, "", err=True)
    write("Go on? [Y/n] ", sys.stderr)
    answer = sys.stdin.readline()
    return bool(answer) and answer.strip().lower() in ("", "y", "yes")
