"""Stored runs: what they hold, and the notes that can be left for them."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, Literal, Self

from ari.config.keys import env_folders
from ari.config.settings import Settings, environment_layers
from ari.errors import BadInput
from ari.protocol.experiments import Result
from ari.protocol.goal import Direction
from ari.protocol.measurement import Verdict
from ari.records import Record
from ari.rundir.blobs import Blobs
from ari.rundir.events import Event, Outcome
from ari.rundir.inbox import Note, leave_note
from ari.rundir.lease import holder_of
from ari.rundir.patches import patch
from ari.rundir.paths import find_run, list_runs
from ari.rundir.reader import JournalReader
from ari.tree import Node
from ari.tree import Status as RecordedStatus

Place = str | os.PathLike[str]
Status = Outcome | Literal["running"]
NodeStatus = RecordedStatus | Literal["unfinished"]

EXIT_CODES: dict[Status, int] = {
    "running": 0,
    "done": 0,
    "failed": 1,
    "stopped": 3,
    "refused": 4,
    "unread": 5,
    "interrupted": 130,
}
MAX_GUIDANCE = 4000
POLL_SECONDS = 0.1


class Best(Record):
    node: str
    value: float | None


class Summary(Record):
    """What `--json` prints. Whatever is unknown is None."""

    run_id: str
    run_dir: str
    status: Status
    nodes: int
    metric: str | None
    direction: Direction | None
    baseline: float | None
    best: Best | None
    verdict: Verdict | None
    winner: str | None  # The node whose gain was confirmed.
    paper: str | None
    cost_usd: float | None


class Run(JournalReader):
    """A run as it was when opened. `refresh`, `follow` and `wait` bring it up to date."""

    @classmethod
    def read_by(cls, reader: JournalReader) -> Self:
        """The run as far as `reader` has it, without reading that again. The two share their state."""
        run = cls.__new__(cls)
        run.dir, run.blobs = reader.dir, Blobs(reader.dir)
        run.offset, run.events, run.state = reader.offset, reader.events, reader.state
        run._older, run._inode = reader._older, reader._inode
        return run

    @property
    def id(self) -> str:
        return self.dir.id

    @property
    def live(self) -> bool:
        return holder_of(self.dir) is not None

    @property
    def status(self) -> Status:
        if self.state.ended is None and not self.live:
            self.refresh()  # It may have ended since it was read.
            return self.state.ended.outcome if self.state.ended else "interrupted"
        return self.state.ended.outcome if self.state.ended else "running"

    @property
    def reason(self) -> str:
        """Why it ended as it did; empty if all went well."""
        return self.state.ended.reason if self.state.ended else ""

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status]

    @property
    def paper(self) -> Path | None:
        """The PDF, unless the gate refused it or the search has gone on since."""
        pdf = self.dir / "full_paper.pdf"
        outdated = len(self.state.tree) > 0 and self.state.confirmation is None
        return pdf if pdf.exists() and self.status != "refused" and not outdated else None

    def summary(self) -> Summary:
        status = self.status
        tree, plan, confirmation = self.state.tree, self.state.plan, self.state.confirmation
        return Summary(
            run_id=self.id,
            run_dir=str(self.dir.path),
            status=status,
            nodes=len(tree),
            metric=plan.metric if plan else None,
            direction=plan.direction if plan else None,
            baseline=tree.value(tree.baseline) if tree.baseline else None,
            best=Best(node=tree.best.id, value=tree.value(tree.best)) if tree.best else None,
            verdict=confirmation.verdict if confirmation else None,
            winner=self.state.winner.id if self.state.winner else None,
            paper=str(self.paper) if self.paper else None,
            cost_usd=self.state.cost_usd,
        )

    def status_of(self, node: Node) -> NodeStatus:
        """The journal has no end for a node that was cut off, so it would seem to be running for ever."""
        return "unfinished" if node.status == "running" and self.status != "running" else node.status

    def node(self, reference: str) -> Node:
        """By id, by a unique part of one, by number or name, or as `root`, `best` or `winner`."""
        tree = self.state.tree
        if reference == "winner" and self.state.winner is None:
            raise BadInput(self.why_no_winner())
        if node := {"best": self.state.winner or tree.best, "winner": self.state.winner}.get(reference):
            return node
        exact = [node for node in tree if reference in (node.id, str(node.number), node.name)]
        matches = exact or [node for node in tree if reference in node.id]
        if len(matches) != 1:
            problem = "Several nodes match" if matches else "No node matches"
            raise BadInput(f"{problem} {reference!r} in {self.id}. `ari status` lists them.")
        return matches[0]

    def nodes(self) -> list[dict[str, Any]]:
        """A flat record for each node, ready for a data frame. Measured values stand under their own names."""
        tree = self.state.tree
        return [
            {
                **node.values,
                "id": node.id,
                "number": node.number,
                "parent_id": node.parent,
                "depth": node.depth,
                "label": node.label,
                "status": self.status_of(node),
                "direction": node.direction,
                "value": tree.value(node),
                "judge_score": node.judgement.score if node.judgement else None,
                "summary": node.summary,
                "failure": node.error,
                "started_at": node.started_at,
                "finished_at": node.finished_at,
            }
            for node in tree
        ]

    def observations(self, **where: object) -> list[dict[str, Any]]:
        """Every measured value as a flat record, ready for a data frame. `metric="loss"` keeps those rows alone."""
        from ari.analysis import export  # Slow to load.

        return export.records(export.selected(self, where)[1])

    def export(self, file: BinaryIO, /, **where: object) -> None:
        """Write the same as CSV."""
        from ari.analysis import export

        export.write_csv(*export.selected(self, where), file)

    def diff(self, node: Node | None = None, *, against: Node | None = None) -> str:
        """A node as a patch against another (by default the user's files). By default the winner; empty if none."""
        if node is None and self.state.subject is None:
            raise BadInput(f"{self.id} has no valid result yet, so there is nothing to compare.")
        node = node or self.state.winner
        return patch(self.state, self.blobs, against.changes if against else {}, node.changes) if node else ""

    def why_no_winner(self) -> str:
        result, subject = self.state.confirmation, self.state.subject
        why = f"the verdict is {result.verdict.replace('_', ' ')}" if result else "there is no verdict yet"
        offer = (
            f" To have {subject.name} all the same, name it: --node {subject.number}."
            if subject and subject.changes
            else ""
        )
        return f"No gain was confirmed ({why}), so there is no winner.{offer}"

    def experiments(self) -> list[Result]:
        """The experiments after the search, each with its arms, estimates and contrasts."""
        return self.state.outcomes

    def follow(self) -> Iterator[Event]:
        """Every event from the first on, then new ones as they come, until the run is no longer running."""
        seen = 0
        while True:
            live = self.live
            self.refresh()
            news, seen = self.events[seen:], len(self.events)
            yield from news
            if not live:
                return
            time.sleep(POLL_SECONDS)

    def wait(self) -> Run:
        for _ in self.follow():
            pass
        return self

    def stop(self) -> bool:
        """Ask it to stop, resumably. False if it was not running."""
        live = self.live
        if live:
            leave_note(self.dir, Note(kind="stop"))
        return live

    def steer(self, text: str) -> None:
        """Add guidance for the nodes to come; a stopped run takes it up when it is resumed."""
        if not 0 < len(text.strip()) <= MAX_GUIDANCE:
            raise BadInput(f"Guidance needs between 1 and {MAX_GUIDANCE} characters. Put longer material in the goal.")
        leave_note(self.dir, Note(kind="steer", text=self.load_keys().mask(text.strip())))


def workspace_of(workspace: Place | None = None) -> Path:
    """The given workspace, else that of `ARI_WORKSPACE`, else `./workspace`."""
    if workspace is None:
        named = (layer["workspace"] for layer in environment_layers(env_folders()) if "workspace" in layer)
        workspace = next(named, Settings.model_fields["workspace"].default)
    return Path(workspace).expanduser().resolve()


def open_run(reference: Place | None = None, workspace: Place | None = None) -> Run:
    """The run in a folder or with an id; by default the newest."""
    return Run(find_run(reference, workspace_of(workspace)))


def runs(workspace: Place | None = None) -> list[Run]:
    """Oldest first."""
    return [Run(folder) for folder in list_runs(workspace_of(workspace))]
