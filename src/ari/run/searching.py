"""The search as a stage: the tree's own nodes, and the sub-experiments that draw on its budget."""

from ari.context import RunContext
from ari.errors import CutShort
from ari.ideas.stage import IDEA_FILE
from ari.measure.readiness import prepare
from ari.protocol.ideas import IdeaSet
from ari.run.sub_experiments import run_sub_experiments, waiting
from ari.search.lineage import node_budget, terminated
from ari.search.pool import search, target_reached
from ari.tools.catalog import OWN_STAGES, tool
from ari.tools.tool import Caller


def _is_over(run: RunContext) -> bool:
    state, settings = run.state, run.settings
    if (
        state.confirmation is None
        or waiting(state)
        or not all(node.finished or node.serves or node.by_user for node in state.tree)
    ):
        return False
    return len(state.tree) >= node_budget(run) or target_reached(run) or terminated(state, settings)


@tool(OWN_STAGES, done=_is_over)
async def search_tree(caller: Caller) -> None:
    """Grow the tree until its budget is spent."""
    run = caller.run
    if run.state.ideas is None:  # The workflow has no debate.
        run.dir.write_json(IDEA_FILE, IdeaSet(ideas=()))
    await prepare(run)
    cut_short = await search(run, caller.node_tools)
    while await run_sub_experiments(run):
        cut_short = await search(run, caller.node_tools)  # With the nodes that they left unused.
    if cut_short:
        raise CutShort(cut_short)
