"""Sees a call of `ari.api` through: its progress, Ctrl-C, the closing summary and the exit code."""

import os
import signal
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import TYPE_CHECKING, NoReturn

import typer

from ari.api import Run
from ari.api.reading import EXIT_CODES, POLL_SECONDS
from ari.cli.output import print_json, print_summary, say
from ari.cli.progress import Progress, progress
from ari.cli.views import conclusion, nodes, understanding
from ari.rundir.events import Event, Notice
from ari.rundir.paths import RunDir
from ari.rundir.reader import JournalReader

if TYPE_CHECKING:
    from ari.run.estimate import Estimate

GRACE_SECONDS = 1.5
STOP_SECONDS = 15


def drive(work: Callable[..., Run], as_json: bool) -> NoReturn:
    """Call `work(on_event=...)`, then report the run and exit with its code."""
    usual_handler = signal.getsignal(signal.SIGINT)
    with progress(as_json) as shown:
        watch = _Watch(shown, as_json)
        try:
            run = work(on_event=watch)
        except KeyboardInterrupt:
            run = None
        finally:
            signal.signal(signal.SIGINT, usual_handler)
    if run is None:
        watch.report_interrupted()
        raise typer.Exit(EXIT_CODES["interrupted"])
    # A script that keeps stdout still has to see why it failed.
    say("", *conclusion.summary(run), err=as_json or run.exit_code != 0)
    if as_json:
        print_json(run.summary())
    raise typer.Exit(run.exit_code)


class _Watch:
    """Passes events on, and ends the process soon after Ctrl-C even if a thread is deep in a computation."""

    def __init__(self, shown: Progress, as_json: bool) -> None:
        self._shown, self._as_json = shown, as_json
        self._folder: RunDir | None = None
        self._reporting = threading.Lock()
        self._reported = self._limited = False

    def __call__(self, run: JournalReader, event: Event) -> None:
        self._folder = run.dir
        if not self._limited:
            self._limit_interrupts()
        self._shown(run, event)

    def _limit_interrupts(self) -> None:
        # The loop's own handler, which cancels the run in good order, is in place only once the loop runs.
        orderly = signal.getsignal(signal.SIGINT)
        if not callable(orderly) or orderly is signal.default_int_handler:
            return
        self._limited = True

        def interrupt(number: int, frame: FrameType | None) -> None:
            timer = threading.Timer(GRACE_SECONDS, self._give_up)
            timer.daemon = True
            timer.start()
            orderly(number, frame)

        signal.signal(signal.SIGINT, interrupt)

    def _give_up(self) -> NoReturn:
        self._shown.close()
        self.report_interrupted()
        os._exit(EXIT_CODES["interrupted"])  # The journal is whole at any moment.

    def report_interrupted(self) -> None:
        with self._reporting:
            if self._reported:
                return
            self._reported = True
            run = Run(self._folder) if self._folder else None
            say("Interrupted." + (f" Go on with: {conclusion.command_for(run, 'resume')}" if run else ""), err=True)
            if self._as_json:
                print_summary((run.summary().model_dump() if run else {}) | {"status": "interrupted"})


def report_detached(run: Run, as_json: bool) -> None:
    steps = (f"  {conclusion.command_for(run, verb)}" for verb in ("status", "stop"))
    say(f"Run {run.id} goes on in the background.", *steps, err=as_json)
    if as_json:
        print_json(run.summary())


def report_added(run: Run, name: str, as_json: bool) -> None:
    tree = run.state.tree
    step = (
        f"That is one measurement. To test it on fresh seeds and write it up: {conclusion.command_for(run, 'resume')}"
    )
    say(nodes.outcome_line(tree, run.node(name)), conclusion.best_so_far(run.state), step, err=as_json)
    if as_json:
        print_json(run.summary())


def estimate(work: Callable[..., Estimate], as_json: bool) -> None:
    with progress(as_json) as shown:
        result = work(on_event=lambda run, event: shown(run, event) if isinstance(event, Notice) else None)
    say(*understanding.dry_run(result), err=as_json)
    plan, baseline = result.plan, result.baseline
    failed = baseline is not None and not baseline.valid
    if as_json:
        known = {
            "status": "failed" if failed else "done",
            "nodes": 0,
            "metric": plan.metric,
            "direction": plan.direction,
            "baseline": baseline.values.get(plan.metric) if baseline and not failed else None,
            "estimate": result,
        }
        print_summary(known)
    raise typer.Exit(EXIT_CODES["failed" if failed else "done"])


def stop(run: Run) -> None:
    if not run.stop():
        say(f"{run.id} is not running ({run.status}).")
        return
    deadline = time.monotonic() + STOP_SECONDS
    while run.live and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    outcome = "has been asked to stop" if run.live else "has stopped"
    say(f"{run.id} {outcome}. Go on with: {conclusion.command_for(run, 'resume')}")
