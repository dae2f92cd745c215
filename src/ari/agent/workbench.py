"""A node's folder, and its way to the harness. Both drivers work through this."""

import asyncio
import json
from dataclasses import dataclass, replace
from pathlib import Path

from ari.agent.authoring import Authoring
from ari.context import RunContext
from ari.measure.inheritance import inherited_changes
from ari.measure.measuring import measure
from ari.measure.sources import kept_files, snapshot
from ari.measure.staging import candidate_contents, fill
from ari.measure.steps import link_beside_nodes
from ari.protocol.measurement import Changes, Measurement
from ari.rundir.events import NodeStarted
from ari.tools.tool import Caller, relative_path
from ari.tree import Node


@dataclass(frozen=True)
class Candidate:
    changes: Changes
    kept: dict[str, str]


@dataclass(frozen=True)
class Assessment:
    candidate: Candidate
    measurement: Measurement | None
    objection: str | None = None  # Why it cannot be submitted as it is, apart from its measurement.

    @property
    def problem(self) -> str | None:
        return self.objection or (self.measurement.error if self.measurement else None)


UNCHANGED = "No source file was changed."


class Workbench:
    def __init__(self, run: RunContext, node: Node) -> None:
        self.run, self.node = run, node
        parent = run.state.tree[node.parent] if node.parent else None
        self.inherited = Candidate(inherited_changes(run.state), {})
        if parent:
            # An arm starts from the kept files that its rivals start from, not from those that they left.
            kept = parent.measurement.kept if node.serves and parent.measurement else parent.kept
            self.inherited = Candidate(parent.changes, dict(kept))
        self.contents = candidate_contents(run.state, self.inherited.changes, self.inherited.kept)
        shared = (*map(Path, self.contents.links.values()), *link_beside_nodes(run))
        self.caller = Caller(run, run.dir.node(node.id), node.id, shared)
        self.authoring = Authoring(run, node.id) if run.plan.evaluate is None else None

    async def open(self) -> None:
        """Make the folder, or after a resume take it up as it was left."""
        if self.node.started_at and self.caller.folder.exists():
            self.caller.written.update(self._written_before())
            return
        await asyncio.to_thread(fill, self.caller.folder, self.contents, self.run.state, self.run.blobs)
        self.run.journal.record(NodeStarted(node=self.node.id))

    def _written_before(self) -> list[str]:
        return [
            relative_path(self.caller, json.loads(self.run.blobs.get(call.arguments))["path"])
            for call in self.run.state.tool_calls.values()
            if call.node == self.node.id and call.tool in ("write_code", "edit_code") and not call.failed
        ]

    def _candidate(self) -> Candidate:
        state, blobs, folder = self.run.state, self.run.blobs, self.caller.folder
        changes = snapshot(state, blobs, folder, self.inherited.changes, self.caller.written)
        kept = kept_files(blobs, folder, state.goal.keep, state.sources(changes), self.run.settings.max_disk_gb)
        return Candidate(changes, kept)

    async def assess(self, *, final: bool = False) -> Assessment:
        """Measure the folder as it is now. With `final`, an evaluator that the node wrote is frozen for the run."""
        candidate = await asyncio.to_thread(self._candidate)
        if final and candidate.changes == self.inherited.changes:
            return Assessment(candidate, None, UNCHANGED)
        known = len(self.run.state.measurements)
        with self.caller.clock.paused():
            if self.authoring:
                changes, measurement, objection = await self.authoring.assess(candidate.changes, freeze=final)
                return Assessment(replace(candidate, changes=changes), measurement, objection)
            measurement = await measure(self.run, self.node.id, candidate.changes, kept=candidate.kept)
        if len(self.run.state.measurements) > known:
            self.caller.clock.charge(measurement.seconds)
        return Assessment(candidate, measurement)
