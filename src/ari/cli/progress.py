"""Shows a run as it goes: a line for each thing that happens, and on a terminal a live view below them."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

from ari.cli.output import say
from ari.cli.views import conclusion, nodes, understanding
from ari.rundir import events as e
from ari.rundir.reader import JournalReader
from ari.text import one_line

if TYPE_CHECKING:
    from ari.cli.live import LiveView

BAR_SECONDS = 10.0  # Between two lines of progress, where there is no live view.


class Progress:
    """An `on_event` listener for `ari.api`."""

    def __init__(self, live: LiveView | None, *, err: bool) -> None:
        self._live, self._err = live, err
        self._searching = self._planned = False
        self._next_bar = 0.0

    def __call__(self, run: JournalReader, event: e.Event) -> None:
        lines = self._lines(run, event)
        if self._live:
            self._live.show(run, event, lines)
        elif lines:
            say(*lines, err=self._err)

    def close(self) -> None:
        if self._live:
            self._live.close()

    def _lines(self, run: JournalReader, event: e.Event) -> list[str]:
        state = run.state
        match event:
            case e.RunResumed():
                self._searching, self._planned = True, state.plan is not None
                return [f"Run {run.dir.id}" + (f", resumed at {len(state.tree)} nodes" if len(state.tree) else "")]
            case e.Notice():
                return [f"{'Warning' if event.level == 'warning' else 'Note'}: {event.text}"]
            case e.Planned() if self._planned:
                return [f"Measuring: {understanding.commands(event.plan)}"]
            case e.Planned() if self._searching:  # Supplied results have a plan too, which measures nothing.
                self._planned = True
                protocol = understanding.describe(state.goal, event.plan, list(state.inputs.values()))
                return [
                    "",
                    *protocol,
                    *understanding.reading(event.plan, next(iter(state.measurements.values()), None)),
                    "",
                ]
            case e.IdeasChosen() if event.ideas.ideas:
                return [f"Idea: {one_line(event.ideas.ideas[0].title, 200)}"]
            case e.NodeFinished() | e.NodeDisqualified():
                return [nodes.outcome_line(state.tree, state.tree[event.node])]
            case e.Steered():
                return [f"Guidance taken up: {one_line(event.text, 200)}"]
            case e.LineageDecided() if event.action != "continue":
                return [f"Change of course ({event.action.replace('_', ' ')}): {one_line(event.rationale, 200)}"]
            case e.Confirmed():
                return [f"Confirmation: {conclusion.verdict(event.confirmation)}"]
            case e.Progressed() if state.progress and not self._live and time.monotonic() >= self._next_bar:
                self._next_bar = time.monotonic() + BAR_SECONDS
                return [conclusion.progress_bar(event)]
            case e.ExperimentsPlanned():
                planned = [f"Planned: {one.name}, {len(one.arms)} arms. {one.question}" for one in event.experiments]
                return [*planned, *(f"Not planned: {one.what}: {one.why}" for one in event.omissions)]
            case e.ExperimentEnded():
                return [f"Experiment {event.result.experiment.name}: {conclusion.outcome(event.result)}"]
            case e.StageFinished() if event.status != "done" or not self._live:
                return [
                    f"Stage {event.stage}: {event.status}"
                    + (f" ({one_line(event.reason, 300)})" if event.reason else "")
                ]
        return []


@contextmanager
def progress(as_json: bool) -> Iterator[Progress]:
    """`with progress(as_json) as on_event:` around a call of `ari.api`."""
    stream = sys.stderr if as_json else sys.stdout
    if not stream.isatty() or os.environ.get("TERM") == "dumb":
        yield Progress(None, err=as_json)
        return
    from ari.cli.live import LiveView

    with closing(Progress(LiveView(stream), err=as_json)) as shown:
        yield shown
