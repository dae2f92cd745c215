"""The live view. It is drawn from the run's own loop, a few times a second at most, so it never sees half an event."""

import asyncio
from typing import TextIO

from rich.console import Console
from rich.live import Live
from rich.text import Text

from ari.cli.output import harmless
from ari.cli.views import conclusion, nodes
from ari.rundir import events as e
from ari.rundir.reader import JournalReader
from ari.tree import Tree

REDRAW_SECONDS = 0.5
MAX_ROWS = 16


class LiveView:
    def __init__(self, stream: TextIO) -> None:
        self._console = Console(file=stream, markup=False, highlight=False, emoji=False)
        self._live = Live(console=self._console, auto_refresh=False, transient=True, vertical_overflow="crop")
        self._timer: asyncio.TimerHandle | None = None
        self._drawn: tuple[Tree | None, list[str]] = (None, [])

    def show(self, run: JournalReader, event: e.Event, lines: list[str]) -> None:
        if lines:
            text = Text(harmless("\n".join(lines)))
            text.highlight_regex(r"^Warning:", "yellow")
            self._console.print(text, soft_wrap=True)
        # Until there is a tree to draw, the terminal is left free for questions, and the progress bar of a download.
        if self._timer is None and run.state.plan and isinstance(event, e.NodeStarted | e.Measured | e.StageStarted):
            self._live.start()
            self._draw(run)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._live.stop()

    def _draw(self, run: JournalReader) -> None:
        state = run.state
        if self._drawn[0] is not state.tree:
            rows = min(MAX_ROWS, max(self._console.height - 9, 3))
            self._drawn = state.tree, nodes.tree_lines(state.tree, rows, state.tree.best)
        bar = [conclusion.progress_bar(state.progress)] if state.progress else []
        lines = ["", *self._drawn[1], "", conclusion.best_so_far(state), *bar, conclusion.activity(run)]
        text = Text(harmless("\n".join(lines)), no_wrap=True, overflow="ellipsis")
        for pattern, style in (
            (r"(?m)^★.*", "bold green"),
            (r"(?m)^✗.*", "dim"),
            (r"(?m)^▸.*", "cyan"),
            (r".*\Z", "bold"),
        ):
            text.highlight_regex(pattern, style)
        self._live.update(text, refresh=True)
        self._timer = asyncio.get_running_loop().call_later(REDRAW_SECONDS, self._draw, run)
