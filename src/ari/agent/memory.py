"""Notes that pass from a node to its descendants, and to nobody else.

The scope comes from the caller's place in the tree, never from an argument, so it holds however many nodes run.
"""

import re
import sqlite3
from collections.abc import Collection
from contextlib import closing
from typing import Any

from ari.errors import ToolError
from ari.rundir.events import MemoryUsed
from ari.rundir.state import RunState
from ari.tools.catalog import tool
from ari.tools.tool import Caller

MAX_NOTE = 2000
MAX_METADATA_PARTS = 50


def recall(state: RunState, nodes: Collection[str], query: str, limit: int) -> list[MemoryUsed]:
    """The notes of these nodes that best match `query`."""
    notes = [note for node in nodes for note in state.notes.get(node, ())]
    words = re.findall(r"\w+", query[:MAX_NOTE])
    if not notes or not words:
        return []
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute("CREATE VIRTUAL TABLE notes USING fts5(text, tokenize='porter unicode61')")
        index.executemany("INSERT INTO notes(rowid, text) VALUES (?, ?)", enumerate(note.text for note in notes))
        match = " OR ".join(f'"{word}"' for word in words)
        rows = index.execute("SELECT rowid FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT ?", (match, limit))
        ranked = [row for (row,) in rows]
    # Scripts without spaces have no words for the index to find.
    ranked += [row for row, note in enumerate(notes) if row not in ranked and query in note.text]
    return [notes[row] for row in ranked[:limit]]


def _own(caller: Caller, node_id: str = "") -> str:
    if caller.node not in caller.run.state.tree.by_id:
        raise ToolError("Memory belongs to the nodes of a search, and this caller is none.")
    if node_id not in ("", caller.node):
        raise ToolError(f"A node can change only its own memory, and you are {caller.node}.")
    assert caller.node is not None
    return caller.node


def _lineage(caller: Caller) -> list[str]:
    tree = caller.run.state.tree
    node = tree[_own(caller)]
    return [ancestor.id for ancestor in (*tree.ancestors(node), node)]


def _listing(notes: Collection[MemoryUsed]) -> str:
    return "\n".join(f"[{note.node}] {note.text}" for note in notes) or "No notes."


@tool("memory")
async def add_memory(caller: Caller, text: str, node_id: str = "", metadata: dict[str, Any] | None = None) -> str:
    """Leave a finding for your descendants."""
    if len(re.findall(r"[\[{]", str(metadata))) > MAX_METADATA_PARTS:
        raise ToolError("The metadata is nested too deeply. Give a flat object.")
    if len(text) + len(str(metadata)) > MAX_NOTE:
        raise ToolError(f"A note may have {MAX_NOTE} characters. Keep the finding and drop the detail.")
    caller.run.journal.record(
        MemoryUsed(node=_own(caller, node_id), operation="add", text=text, metadata=metadata or {})
    )
    return "Noted."


@tool("memory")
async def search_memory(caller: Caller, query: str, ancestor_ids: tuple[str, ...] = (), limit: int = 5) -> str:
    """Search your ancestors' notes."""
    scope = [node for node in _lineage(caller) if not ancestor_ids or node in ancestor_ids]
    caller.run.journal.record(MemoryUsed(node=_own(caller), operation="search", text=query[:MAX_NOTE]))
    return _listing(recall(caller.run.state, scope, query, min(max(limit, 1), 50)))


@tool("memory")
async def get_node_memory(caller: Caller, node_id: str) -> str:
    """Read an ancestor's notes."""
    if node_id not in (lineage := _lineage(caller)):
        raise ToolError(f"You can read the notes of {', '.join(lineage)} and no others.")
    caller.run.journal.record(MemoryUsed(node=_own(caller), operation="get", text=node_id))
    return _listing(caller.run.state.notes.get(node_id, ()))


@tool("memory")
async def clear_node_memory(caller: Caller, node_id: str = "") -> str:
    """Delete your notes."""
    caller.run.journal.record(MemoryUsed(node=_own(caller, node_id), operation="clear"))
    return "Cleared."


@tool("memory")
async def get_experiment_context(caller: Caller) -> dict[str, Any]:
    """The metric, the idea and the hardware."""
    state, plan = caller.run.state, caller.run.plan
    idea = state.idea_of(state.tree[caller.node]) if caller.node and caller.node in state.tree.by_id else None
    return {
        "primary_metric": plan.metric,
        "higher_is_better": plan.direction == "maximize",
        "metric_rationale": plan.rationale,
        "selected_idea": idea,
        "hardware_spec": state.environment.host if state.environment else None,
    }
