"""VirSci: personas propose ideas, criticise and revise one another's, and a referee ranks what is left."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import BaseModel, Field, create_model

from ari.context import RunContext
from ari.errors import ModelFailed
from ari.ideas.briefing import briefing
from ari.ideas.citations import without_unretrieved
from ari.ideas.survey import Survey
from ari.literature.paper import words
from ari.llm.messages import system, user
from ari.prompts import prompt
from ari.protocol.ideas import Idea, IdeaSet
from ari.tasks import all_finished
from ari.text import one_line

_SHORTEST_HYPOTHESIS = 12  # Characters.
_SKETCH_TOKENS = 200


class Sketch(BaseModel):
    title: str = Field(max_length=80)
    description: str = Field(max_length=200)


class Proposal(BaseModel):
    title: str
    description: str = Field(description="The hypothesis: what to change or vary, the expected effect, and why.")
    experiment_plan: str = Field(description="Numbered steps, with the comparison and one ablation.")


class Revision(BaseModel):
    critique: str = Field(description="The idea's most serious weaknesses.")
    revised: Proposal


class Assessment(BaseModel):
    novelty: str = Field(description="The closest listed work and what differs from it, in two sentences.")
    feasibility: str = Field(description="Whether it can be built here and is likely to work, in two sentences.")
    novelty_score: int = Field(ge=0, le=10)
    feasibility_score: int = Field(ge=0, le=10)
    clarity_score: int = Field(ge=0, le=10)


class Debate:
    def __init__(self, run: RunContext, survey: Survey, topic: str = "") -> None:
        self._run, self._survey = run, survey
        self._briefing = briefing(run, survey, topic)
        personas = prompt("ideas/personas").splitlines()
        self._personas = [personas[seat % len(personas)] for seat in range(run.settings.n_agents)]

    async def hold(self) -> IdeaSet:
        settings, plan = self._run.settings, self._run.plan
        ideas = _distinct(await all_finished(map(self._propose, range(settings.n_agents))))
        held = settings.discussion_rounds if ideas else 0
        for round_number in range(1, held):
            ideas = _distinct(await all_finished(self._revise(ideas, seat, round_number) for seat in range(len(ideas))))
        ranked, gap = await self._rank(ideas) if ideas and settings.root_idea_selection else ([], "")
        return IdeaSet(
            ideas=tuple((ranked or ideas or [self._goal_as_idea()])[: settings.n_ideas]),
            gap_analysis=gap,
            primary_metric=plan.metric,
            higher_is_better=plan.direction == "maximize",
            metric_rationale=plan.rationale,
            papers_analyzed=len(self._survey.papers),
            n_agents=settings.n_agents,
            discussion_rounds=held,
            novelty_checked=bool(ranked and self._survey.searched and self._survey.papers),
            virsci_integration_status="ranked" if ranked else "unranked" if ideas else "goal_only",
        )

    async def _propose(self, seat: int) -> Idea | None:
        if self._run.settings.is_light:
            sketch = await self._ask(Sketch, prompt("ideas/sketch", seat=seat), _SKETCH_TOKENS)
            return self._idea(sketch.title, _whole_sentences(sketch.description), "") if sketch else None
        proposal = await self._ask(Proposal, prompt("ideas/propose", persona=self._personas[seat], seat=seat))
        return self._idea(proposal.title, proposal.description, proposal.experiment_plan) if proposal else None

    async def _revise(self, ideas: Sequence[Idea], seat: int, round_number: int) -> Idea:
        """Each round passes an idea on to the next persona. One that comes back broken stays as it was."""
        critic = self._personas[(seat + round_number) % len(self._personas)]
        revision = await self._ask(Revision, prompt("ideas/revise", persona=critic, ideas=ideas, number=seat + 1))
        new = revision and revision.revised
        return (new and self._idea(new.title, new.description, new.experiment_plan)) or ideas[seat]

    async def _rank(self, ideas: Sequence[Idea]) -> tuple[list[Idea], str]:
        """The ideas, best first, and the gap in the literature. One reader sees all, so the scores compare."""
        fields: dict[str, Any] = {f"idea_{number}": (Assessment, ...) for number in range(1, len(ideas) + 1)}
        schema = create_model("Ranking", gap_analysis=(str, ...), **fields)
        ranking: Any = await self._ask(schema, prompt("ideas/rank", ideas=ideas, has_papers=bool(self._survey.papers)))
        if ranking is None:
            return [], ""
        scored = [self._scored(idea, getattr(ranking, name)) for idea, name in zip(ideas, fields, strict=True)]
        return sorted(scored, key=lambda idea: -idea.overall_score), self._checked(ranking.gap_analysis)

    def _scored(self, idea: Idea, verdict: Assessment) -> Idea:
        overall = (2 * verdict.novelty_score + verdict.feasibility_score + verdict.clarity_score) / 40
        return idea.model_copy(
            update={
                "novelty": self._checked(verdict.novelty),
                "feasibility": self._checked(verdict.feasibility),
                "novelty_score": verdict.novelty_score / 10,
                "feasibility_score": verdict.feasibility_score / 10,
                "overall_score": round(overall, 2),
            }
        )

    async def _ask[Schema: BaseModel](
        self, schema: type[Schema], task: str, max_tokens: int | None = None
    ) -> Schema | None:
        messages = [system(self._briefing), user(task)]
        try:
            return await self._run.models.structured("idea", messages, schema, max_tokens=max_tokens)
        except ModelFailed:
            return None

    def _idea(self, title: str, hypothesis: str, plan: str) -> Idea | None:
        if not words(title) or len(hypothesis.strip()) < _SHORTEST_HYPOTHESIS:
            return None
        title = one_line(self._checked(title), 200)
        return Idea(title=title, description=self._checked(hypothesis), experiment_plan=self._checked(plan))

    def _checked(self, text: str) -> str:
        return without_unretrieved(text.strip(), self._survey.papers, self._run.state.goal.text)

    def _goal_as_idea(self) -> Idea:
        self._run.journal.notice("The model gave no usable idea, so the search follows the goal as it is stated.")
        title = self._run.state.goal.title
        return Idea(title=title, description=title)


def _distinct(ideas: Iterable[Idea | None]) -> list[Idea]:
    by_title: dict[tuple[str, ...], Idea] = {}
    for idea in filter(None, ideas):
        by_title.setdefault(words(idea.title), idea)
    return list(by_title.values())


def _whole_sentences(text: str) -> str:
    """A grammar ends a string at its length limit, in mid-sentence."""
    whole = re.match(r".*[.!?。](?=\s|$)", text, re.DOTALL)
    return whole[0] if whole else text
