"""The nodes that are kept for the experiments: for arms that need a programmer, and to show the others in the tree."""

import asyncio

from ari import budget
from ari.agent.node import enter_node, run_node
from ari.context import RunContext
from ari.protocol.experiments import Arm, Experiment
from ari.protocol.measurement import Measurement
from ari.rundir.events import NodeCreated
from ari.text import one_line
from ari.tools.tool import Amendment
from ari.tree import ASKED, PLANNED, Label, Node

MOST_ASKED = 6  # For one request of the user's, beyond --max-nodes.
_LABELS: dict[str, Label] = {"ablation": "ablation", "instances": "validation", "methods": "draft"}


class Programmers:
    def __init__(self, run: RunContext, node_tools: Amendment, *, asked: bool) -> None:
        self.run, self.asked, self._node_tools = run, asked, node_tools
        self._slots = asyncio.Semaphore(run.settings.parallel)
        self._used: set[str] = set()

    @property
    def room(self) -> int:
        """How many more nodes there may be."""
        run = self.run
        if self.asked:
            return MOST_ASKED - len(self._used)
        own = [node for node in run.state.tree if not node.by_user and node.serves != ASKED]
        unspent = run.settings.max_nodes - len(own) - budget.lent_nodes(run.state)
        return max(min(budget.evidence_nodes(run) - sum(node.serves == PLANNED for node in own), unspent), 0)

    async def carry_out(self, parent: Node, task: str, label: Label) -> Node:
        """The finished node, valid or not. Raises ValueError if none is left."""
        run, task = self.run, one_line(task, 1500)
        node = self._existing(parent.id, task)
        if node is None and not (self.room and budget.has_money_for_experiments(run)):
            raise ValueError("no programmer is left for a `task`; give `edits`")
        node_id = node.id if node else run.state.next_node_id()
        self._used.add(node_id)
        if node is None:
            run.journal.record(self._created(parent, label, task))
        async with run.lock(node_id), self._slots:
            if not run.state.tree[node_id].finished:
                timeout = min(run.settings.timeout_node, max(budget.measuring_seconds_left(run), 0.0))
                await run_node(run, run.state.tree[node_id], self._node_tools, timeout)
        return run.state.tree[node_id]

    async def show(self, experiment: Experiment, arm: Arm, tried: Measurement) -> None:
        """An arm that the plan made by edits, or one on other instances, becomes a node while there is room."""
        parent, label = self.run.state.tree[arm.node], _LABELS.get(experiment.kind)
        differs = parent is self.run.state.subject if label == "validation" else arm.changes != parent.changes
        task = one_line(f"{experiment.name}: {arm.label}. {arm.description}", 1500)
        if not (label and differs) or experiment.program or parent.serves or self.asked:
            return
        if (node := self._existing(parent.id, task)) is None and self.room:
            self.run.journal.record(created := self._created(parent, label, task))
            node = self.run.state.tree[created.node]
        if node and not node.finished:
            await enter_node(self.run, node, tried, arm.description or experiment.question)

    def _existing(self, parent: str, task: str) -> Node | None:
        return next((n for n in self.run.state.tree if n.serves and (n.parent, n.direction) == (parent, task)), None)

    def _created(self, parent: Node, label: Label, task: str) -> NodeCreated:
        node, serves = self.run.state.next_node_id(), ASKED if self.asked else PLANNED
        return NodeCreated(node=node, parent=parent.id, label=label, direction=task, idea=parent.idea, serves=serves)
