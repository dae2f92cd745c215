"""Turns a move into children. Choosing the parent and proposing a direction cost one model call together."""

from collections import Counter
from typing import Any

from pydantic import BaseModel, Field

from ari.agent.briefing import evaluator_code, installed_packages, outcome_of, readable_files
from ari.context import RunContext
from ari.errors import ModelFailed
from ari.llm.messages import system, user
from ari.llm.schemas import each_of, several
from ari.measure.sources import is_locked
from ari.prompts import prompt
from ari.protocol.code_files import is_code
from ari.rundir.events import NodeCreated
from ari.rundir.patches import changed_paths
from ari.rundir.reports import advice_in
from ari.search.policy import Move, accepts, frontier
from ari.text import first_of, one_line
from ari.tree import Label, Node, Tree

SHOWN_CODE_BYTES = 14_000
SHOWN_RELATIVES = 6
SHOWN_RECENT = 8
PROPOSED_LABELS: tuple[Label, ...] = ("improve", "draft", "debug")


class Proposal(BaseModel):
    parent: int = Field(description="The candidate's number.")
    label: str
    direction: str


def needs_model(run: RunContext, move: Move) -> bool:
    return run.settings.selection == "model" and move.label is None


async def propose(run: RunContext, move: Move, budget: int, ordinal: int) -> list[Proposal | None]:
    """One for each child of the move, now or later; None where the model gave none. `ordinal` numbers the first."""
    count = move.count + move.later
    schema = several(Proposal, "child", count)
    facts = _facts(run, move, budget) | {"count": count, "unseen": max(ordinal - len(run.state.tree), 0)}
    messages = [system(prompt("search/expand", **facts)), user(prompt("search/expand_tree", **facts))]
    try:
        reply = await run.models.structured("expand", messages, schema, key=f"expand/{ordinal}/{count}")
    except ModelFailed as error:
        run.journal.notice(
            f"Where the model proposes no direction, the frontier's ranking decides. ({error})", "warning"
        )
        return [None] * count
    return each_of(reply, count)


def create_child(run: RunContext, move: Move, proposal: Proposal | None) -> str:
    tree, settings = run.state.tree, run.settings
    offered = [tree[node.id] for node in move.parents]
    chosen = [node for node in offered if proposal and node.number == proposal.parent]
    if move.label:
        parent = offered[0]
    else:
        with_room = (node for node in (*chosen, *offered) if accepts(tree, settings, node))
        parent = next(with_room, None) or frontier(tree, settings)[0]
    if chosen and parent not in chosen and not move.label:
        proposal = None  # It filled up meanwhile, and the direction was about its code.
    raw_label = one_line(proposal.label, 40) if proposal else ""
    label = move.label or _label(parent, raw_label)
    idea = parent.idea if move.idea is None else move.idea
    node_id = run.state.next_node_id()
    run.journal.record(
        NodeCreated(
            node=node_id,
            parent=parent.id,
            label=label,
            raw_label="" if move.label else raw_label,
            direction=one_line(proposal.direction, 1500) if proposal else _own_direction(run, move),
            idea=idea,
            merged=move.merged.id if move.merged else None,
        )
    )
    return node_id


def _own_direction(run: RunContext, move: Move) -> str:
    if move.idea is None or run.state.ideas is None:
        return ""
    idea = run.state.ideas.ideas[move.idea]
    return one_line(f"{idea.title}. {idea.experiment_plan}", 1500)


def _label(parent: Node, raw_label: str) -> Label:
    if not parent.valid:
        return "debug"
    wanted = raw_label.lower() or "improve"
    return next((label for label in PROPOSED_LABELS if label == wanted), "other")


def _facts(run: RunContext, move: Move, budget: int) -> dict[str, Any]:
    state, tree = run.state, run.state.tree
    leader = move.parents[0]
    sources = state.sources(leader.changes)
    code = sorted(
        (path for path in sources if is_code(path) and not is_locked(state, path)),
        key=lambda path: path not in leader.changes,
    )
    candidates = [_candidate(run, node) for node in move.parents]
    listed = {child.id for node in move.parents for child in (node, *tree.children(node)[-SHOWN_RELATIVES:])}
    recent = [node for node in list(tree)[-SHOWN_RECENT - len(listed) :] if node.id not in listed and node.parent]
    return {
        "goal": state.goal,
        "plan": run.plan,
        "idea": state.idea_of(leader),
        "guidance": state.guidance,
        "packages": installed_packages(run),
        "timeout": run.timeout,
        "evaluator": evaluator_code(run),
        "move": move,
        "left": budget - len(tree),
        "max_depth": run.settings.max_depth,
        "baseline": outcome_of(tree, tree.baseline) if tree.baseline else None,
        "best": _line(tree, tree.best) if tree.best else None,
        "candidates": candidates,
        "ancestors": [_line(tree, node) for node in tree.ancestors(leader)[-SHOWN_RELATIVES:] if node.parent],
        "recent": [_line(tree, node) for node in recent[-SHOWN_RECENT:]],
        "code": readable_files(run, sources, code, SHOWN_CODE_BYTES),
        **_coverage(run, move),
    }


def _line(tree: Tree, node: Node) -> str:
    changed = changed_paths(tree[node.parent].changes, node.changes) if node.parent and node.finished else []
    files = f" [{first_of(changed, 4)}]" if changed else ""
    what = one_line(node.direction or node.summary, 200)
    return f"#{node.number} {node.label}: {what}{files} -> {outcome_of(tree, node)}"


def _candidate(run: RunContext, node: Node) -> dict[str, Any]:
    tree = run.state.tree
    children = tree.children(node)
    labels = Counter(child.label for child in children)
    concerns, hints = advice_in(node.judgement)
    return {
        "node": node,
        "outcome": outcome_of(tree, node),
        "summary": one_line(node.summary, 400),
        "advice": [one_line(text, 160) for text in (*concerns, *hints)[:2]],
        "children": [_line(tree, child) for child in children[-SHOWN_RELATIVES:]],
        "saturated": [label for label, count in labels.items() if count >= run.settings.label_saturation_threshold],
    }


def _coverage(run: RunContext, move: Move) -> dict[str, Any]:
    """Claims that no node has evidence for, and the candidate nearest to having it. Names pass, and never values."""
    claims, tree = run.plan.claims, run.state.tree
    wanted = {name for claim in claims for name in claim.required_evidence}
    measured = {name for node in tree for name in node.values} if claims else set()
    measured |= set(filter(run.plan.is_held_back, wanted))  # No node could tell.
    uncovered = [claim for claim in claims if not measured.issuperset(claim.required_evidence)]
    richest = max(move.parents, key=lambda node: len(wanted & node.values.keys()))
    held = sorted(wanted & richest.values.keys())
    return {"uncovered": uncovered, "lineage_hint": (richest.number, held) if uncovered and len(held) > 1 else None}
