"""What to do when the search stalls: first the best unused idea, and only then the model's advice."""

from pydantic import BaseModel, Field

from ari.agent.briefing import outcome_of
from ari.budget import evidence_nodes, lent_nodes
from ari.config.settings import Settings
from ari.context import RunContext
from ari.errors import ModelFailed
from ari.llm.messages import user
from ari.prompts import prompt
from ari.rundir.events import LineageAction, LineageDecided
from ari.rundir.state import RunState
from ari.search.policy import attempts_since_best
from ari.text import one_line
from ari.tree import ASKED, PLANNED

SMALLEST_SUB_EXPERIMENT = 3


class Advice(BaseModel):
    action: LineageAction
    idea: int = Field(description="For switch_to_idea, the idea's number.")
    question: str = Field(description="For fanout, the new question as a research goal of a few sentences.")
    rationale: str


def node_budget(run: RunContext) -> int:
    """The nodes that the search may bring this tree to. Sub-experiments and the experiments after the search draw on
    the same budget; what the user added or asked for does not."""
    tree, lent = run.state.tree, lent_nodes(run.state)
    # Only a changed candidate has anything to take apart.
    kept = evidence_nodes(run) if tree.best and tree.best.parent and not run.plan.study else 0
    unused = max(kept - sum(node.serves == PLANNED for node in tree), 0)
    return run.settings.max_nodes - lent - unused + sum(node.by_user or node.serves == ASKED for node in tree)


def current_idea(state: RunState) -> int:
    return next((decision.idea for decision in reversed(state.decisions) if decision.idea is not None), 0)


def terminated(state: RunState, settings: Settings) -> bool:
    """The model's advice to end holds until the user asks for more nodes."""
    last = state.decisions[-1] if state.decisions else None
    return last is not None and last.action == "terminate" and last.max_nodes >= settings.max_nodes


def trigger(run: RunContext) -> str | None:
    """Why a decision is due now, if one is."""
    state, settings = run.state, run.settings
    if settings.lineage_mode == "off" or not state.ideas or len(state.decisions) >= settings.rate_limit_per_run:
        return None
    tree = state.tree
    finished = state.finished_nodes
    since_decision = finished - (state.decisions[-1].finished_nodes if state.decisions else 0)
    if finished < settings.min_nodes_before_decision or len(tree) >= node_budget(run) or not since_decision:
        return None
    if min(len(attempts_since_best(tree)), since_decision) >= settings.stagnation_window:
        return "stagnation"
    return "every_node" if settings.lineage_mode == "every_node" else None


async def decide(run: RunContext, why: str) -> None:
    state = run.state
    assert state.ideas is not None
    used = {0, *(decision.idea for decision in state.decisions)}
    unused = {index: idea for index, idea in enumerate(state.ideas.ideas) if index not in used}
    if why == "stagnation" and unused:
        best = max(unused, key=lambda index: unused[index].overall_score)
        advice = Advice(action="switch_to_idea", idea=best, question="", rationale="It is the best unused idea.")
    else:
        advice = await _advice(run, list(unused))
    nodes = _sub_experiment_nodes(run)
    switches = advice.action == "switch_to_idea" and advice.idea in unused
    fans_out = advice.action == "fanout" and nodes > 0 and len(advice.question.split()) > 2
    run.journal.record(
        LineageDecided(
            trigger=why,
            action=advice.action if switches or fans_out or advice.action == "terminate" else "continue",
            finished_nodes=state.finished_nodes,
            max_nodes=run.settings.max_nodes,
            idea=advice.idea if switches else None,
            question=one_line(advice.question, 2000) if fans_out else None,
            nodes=nodes if fans_out else 0,
            rationale=one_line(advice.rationale, 600),
        )
    )


def _sub_experiment_nodes(run: RunContext) -> int:
    # Children that are being proposed have their place in the budget already.
    spare = (node_budget(run) - len(run.state.tree) - run.settings.parallel) // 2
    allowed = run.state.started.recursion_depth < run.settings.max_recursion_depth
    return spare if allowed and spare >= SMALLEST_SUB_EXPERIMENT else 0


async def _advice(run: RunContext, unused: list[int]) -> Advice:
    state, tree = run.state, run.state.tree
    assert state.ideas is not None
    request = prompt(
        "search/lineage",
        goal=state.goal,
        ideas=state.ideas.ideas,
        unused=unused,
        baseline=outcome_of(tree, tree.baseline) if tree.baseline else "none",
        best=outcome_of(tree, tree.best) if tree.best else "none",
        recent=[(one_line(node.direction, 160), outcome_of(tree, node)) for node in list(tree)[-8:]],
        left=node_budget(run) - len(tree),
        sub_nodes=_sub_experiment_nodes(run),
    )
    try:
        return await run.models.structured("lineage", [user(request)], Advice, key=f"lineage/{len(state.decisions)}")
    except ModelFailed as error:
        return Advice(action="continue", idea=0, question="", rationale=f"The model gave no advice: {error}")
