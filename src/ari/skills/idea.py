"""The survey and the debate of ideas, as tools."""

from typing import Annotated, Any

from pydantic import Field

from ari.agent.tool import Caller, Tool
from ari.context import RunContext
from ari.experiment.ideas import IdeaSet
from ari.ideas.debate import Debate
from ari.ideas.survey import survey_goal
from ari.skills.web import find_papers


async def survey(
    caller: Caller, topic: str, max_papers: Annotated[int, Field(ge=1, le=15)] = 8
) -> dict[str, list[dict[str, Any]]]:
    """Search all the literature sources for papers on a topic, given as a few keywords."""
    return await find_papers(caller.run, [topic], max_papers)


async def generate_ideas(caller: Caller, topic: str = "") -> IdeaSet:
    """Debate and rank ideas for the run's goal, or for one aspect of it. The idea being pursued stays as it is."""
    return await Debate(caller.run, await survey_goal(caller.run), topic).hold()


def usable(run: RunContext, tool_name: str) -> bool:
    """A node gets its idea from the debate that has been held, and reaches the literature only with `allow_web`."""
    between_runs = run.state.ended is not None
    if tool_name == "survey":
        return not run.settings.offline and (run.settings.allow_web or between_runs)
    return between_runs


TOOLS = {"idea": [Tool(survey), Tool(generate_ideas)]}
