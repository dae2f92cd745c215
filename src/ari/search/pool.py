"""Drives the policy: a slot is refilled the moment it frees, and no worker waits for another."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from ari import budget
from ari.agent.node import run_node
from ari.context import RunContext
from ari.rundir.events import NodeCreated
from ari.search import lineage
from ari.search.agenda import Agenda
from ari.search.expansion import Proposal, create_child, needs_model, propose
from ari.search.judge import TOGETHER, dismiss, interrupted_reviews, judge
from ari.search.policy import Move, Situation, ask
from ari.tools.tool import Amendment
from ari.tree import Node
from ari.venues.rubric import load_rubric


def plant_root(run: RunContext) -> None:
    if not run.state.tree:
        run.journal.record(NodeCreated(node=run.root_id, parent=None, label="draft"))


async def search(run: RunContext, node_tools: Amendment) -> str | None:
    """Grow the tree until its budget is spent. If time or money ended it early, return why."""
    plant_root(run)
    return await _Pool(run, node_tools).drain()


def target_reached(run: RunContext) -> bool:
    target, tree = run.state.goal.target, run.state.tree
    value = tree.value(tree.best) if tree.best and target is not None else None
    return value is not None and target is not None and run.plan.sign * (value - target) >= 0


class _Pool:
    def __init__(self, run: RunContext, node_tools: Amendment) -> None:
        self.run, self.node_tools = run, node_tools
        self.rubric = load_rubric(run.settings.venue)
        self.tasks: set[asyncio.Task[None]] = set()
        self.pending = [node.id for node in run.state.tree if not (node.finished or node.serves or node.by_user)]
        self.running = 0
        self.proposing = 0
        self.agenda: Agenda | None = None
        self.unjudged: dict[int, list[Node]] = {}  # By idea.
        self.deciding = False
        self.cut_short: str | None = None

    async def drain(self) -> str | None:
        try:
            self._take_up_reviews()
            self._fill()
            while self.tasks:
                done, _ = await asyncio.wait(self.tasks, return_when=asyncio.FIRST_COMPLETED)
                for task in done:
                    task.result()
                self.tasks -= done
                self._fill()
        finally:
            for task in self.tasks:
                task.cancel()
            await asyncio.gather(*self.tasks, return_exceptions=True)
        return self.cut_short

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self.tasks.add(asyncio.create_task(work))

    def _fill(self) -> None:
        run, settings = self.run, self.run.settings
        if not self.deciding and not self.cut_short and (why := lineage.trigger(run)):
            self.deciding = True
            self._spawn(self._decide(why))
        in_batches = settings.scheduling == "batch"
        if in_batches and (self.running or self.proposing):
            return
        while move := self._ask():
            self._make(move)
        while self.pending and self.running < settings.parallel and not (in_batches and self.proposing):
            self.running += 1
            self._spawn(self._work(self.pending.pop(0)))
        if not (self.running or self.proposing):
            while self.unjudged:
                self._spawn(judge(run, self.unjudged.popitem()[1], self.rubric))

    def _free(self) -> int:
        return self.run.settings.parallel - self.running - self.proposing - len(self.pending)

    def _ask(self) -> Move | None:
        state, settings = self.run.state, self.run.settings
        if self._free() <= 0 or target_reached(self.run) or lineage.terminated(state, settings):
            return None
        now = Situation(lineage.node_budget(self.run), self._free(), self.proposing, lineage.current_idea(state))
        move = ask(state.tree, settings, now)
        self.cut_short = budget.exhausted(self.run, settings.parallel - self._free()) if move else None
        return None if self.cut_short else move

    def _make(self, move: Move) -> None:
        run = self.run
        agenda = self.agenda if self.agenda and self.agenda.holds_for(run.state, move) else None
        if not needs_model(run, move):
            self._create(move, [None])
        elif agenda and agenda.claim():
            self.proposing += 1
        elif agenda and (proposal := agenda.take(move)):
            self._create(move, [proposal])
        else:
            self.agenda = Agenda(run.state, move)
            self._spawn(self._expand(self.agenda, len(run.state.tree) + self.proposing))
            self.proposing += move.count

    def _create(self, move: Move, proposals: list[Proposal | None]) -> None:
        self.pending += [create_child(self.run, move, proposal) for proposal in proposals]

    async def _expand(self, agenda: Agenda, ordinal: int) -> None:
        nodes = lineage.node_budget(self.run)
        claimed = agenda.deliver(await propose(self.run, agenda.move, nodes, ordinal))
        self.proposing -= len(claimed)
        self._create(agenda.move, claimed)

    async def _work(self, node_id: str) -> None:
        run = self.run
        timeout = min(run.settings.timeout_node, max(budget.search_seconds_left(run), 0.0))
        await run_node(run, run.state.tree[node_id], self.node_tools, timeout)
        self.running -= 1
        self._judge(run.state.tree[node_id])

    def _take_up_reviews(self) -> None:
        paid_for = interrupted_reviews(self.run.state)
        for group in paid_for:
            self._spawn(judge(self.run, group, self.rubric))
        taken = {node.id for group in paid_for for node in group}
        for node in self.run.state.tree:
            if node.finished and node.judgement is None and not node.serves and node.id not in taken:
                self._judge(node)

    def _judge(self, node: Node) -> None:
        study = self.run.plan.study  # Nothing else ranks its nodes, so they wait for no group.
        if not (self.run.settings.judge or study):
            return
        if node.sterile:
            dismiss(self.run, node)
            return
        group = self.unjudged.setdefault(node.idea, [])
        group.append(node)
        if study or len(group) == TOGETHER:
            self._spawn(judge(self.run, self.unjudged.pop(node.idea), self.rubric))

    async def _decide(self, why: str) -> None:
        await lineage.decide(self.run, why)
        self.deciding = False
