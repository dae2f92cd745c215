"""Choosing the run's ideas, and the two files in which the user reads and changes them."""

import re
from contextlib import suppress

from pydantic import ValidationError

from ari.context import RunContext
from ari.errors import BadInput
from ari.ideas.debate import Debate
from ari.ideas.survey import survey_goal
from ari.prompts import prompt
from ari.protocol.ideas import IdeaSet
from ari.rundir.events import IdeasChosen
from ari.tools.catalog import OWN_STAGES, tool

IDEA_FILE = "idea.json"
_EARLIER_BLOCK = re.compile(r"<!-- AUTO-APPENDED BY VirSci.*?<!-- END AUTO-APPENDED -->", re.DOTALL)


def _is_chosen(run: RunContext) -> bool:
    with suppress(BadInput, FileNotFoundError):
        return run.state.ideas is not None and _read_ideas(run) == run.state.ideas
    return False


@tool(OWN_STAGES, done=_is_chosen)
async def choose_ideas(run: RunContext) -> None:
    """Hold the debate, once. Until the search has a child node, the user's edits to `idea.json` replace its result."""
    if run.state.ideas is None:
        run.journal.record(IdeasChosen(ideas=await Debate(run, await survey_goal(run)).hold()))
    elif (run.dir / IDEA_FILE).exists():
        if any(node.parent for node in run.state.tree):
            _warn_if_edited(run, run.state.ideas)
            return
        if (edited := _read_ideas(run)) != run.state.ideas:
            run.journal.record(IdeasChosen(ideas=edited))
            run.journal.notice(f"Following your edit of {IDEA_FILE}: {edited.ideas[0].title}")
    assert run.state.ideas is not None
    write_ideas(run, run.state.ideas)


# A node gets its idea from the debate that has been held.
@tool("idea", usable=lambda run: run.state.ended is not None)
async def generate_ideas(run: RunContext, topic: str = "") -> IdeaSet:
    """Debate and rank ideas for the run's goal, or for one aspect of it. The idea being pursued stays as it is."""
    return await Debate(run, await survey_goal(run), topic).hold()


def write_ideas(run: RunContext, ideas: IdeaSet) -> None:
    goal = _EARLIER_BLOCK.sub("", run.state.goal.text).rstrip()
    run.dir.write("experiment.md", f"{goal}\n\n{prompt('ideas/plan_block', ideas=ideas.ideas)}\n")
    run.dir.write_json(IDEA_FILE, ideas)


def _read_ideas(run: RunContext) -> IdeaSet:
    file = run.dir / IDEA_FILE

    def broken(cause: str) -> BadInput:
        return BadInput(f"{file} cannot be used: {cause}. Mend it, or delete it to get the ideas back as they were.")

    try:
        ideas = IdeaSet.model_validate_json(file.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise broken("it is not UTF-8 text") from error
    except ValidationError as error:
        problem = error.errors()[0]
        raise broken(f"{'.'.join(map(str, problem['loc']))} {problem['msg']}".strip()) from error
    if not ideas.ideas or not all(idea.title.strip() for idea in ideas.ideas):
        raise broken("it needs at least one idea, and each idea a title")
    assert run.state.ideas is not None
    metric = {"primary_metric", "higher_is_better"}
    if any(getattr(ideas, name) != getattr(run.state.ideas, name) for name in metric & ideas.model_fields_set):
        raise broken("the metric and its direction are fixed for a run, and change only in the goal of a new one")
    described = tuple(idea.model_copy(update={"description": idea.description or idea.title}) for idea in ideas.ideas)
    return ideas.model_copy(update=run.state.ideas.model_dump(include=metric) | {"ideas": described})


def _warn_if_edited(run: RunContext, recorded: IdeaSet) -> None:
    with suppress(BadInput):
        if _read_ideas(run) == recorded:
            return
    run.journal.notice(f"The search has begun, so the edit of {IDEA_FILE} is ignored. Use `ari steer`.", "warning")
