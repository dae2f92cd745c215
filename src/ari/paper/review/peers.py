"""Peer review under a venue's rubric: independent reviewers, and an area chair if there are several."""

import statistics
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from ari.context import RunContext
from ari.errors import ModelFailed
from ari.llm.messages import Message, assistant, system, user
from ari.paper.review.revisions import Revision
from ari.prompts import prompt
from ari.tasks import all_finished
from ari.text import cut_middle
from ari.venues.rubric import Rubric

ROLE = "review"
LIGHT_PAPER_CHARACTERS = 4000
LIGHT_REPLY_TOKENS = 400

Review = dict[str, Any]


async def review_paper(run: RunContext, rubric: Rubric, paper: str, reviewers: int, reflections: int) -> Review:
    """The content of review_report.json. If no reviewer gave a usable answer it holds no score."""
    shown = cut_middle(paper, LIGHT_PAPER_CHARACTERS) if run.settings.is_light else paper
    panel = _Panel(run, rubric, shown)
    answers = await all_finished(panel.review(number, reviewers, reflections) for number in range(reviewers))
    reviews = [answer for answer in answers if isinstance(answer, dict)]
    failures = [answer for answer in answers if isinstance(answer, str)]
    report = {
        "rubric_id": rubric.id,
        "rubric_version": rubric.version,
        "rubric_hash": rubric.sha256,
        "venue": rubric.venue,
        "model": run.models.name(ROLE),
        "n": len(reviews),
        "failed_reviews": failures,
    }
    if not reviews:
        return report | not_reviewed(failures[0])
    if len(reviews) == 1:
        return report | {"status": "done"} | reviews[0]
    meta_review = await panel.chair(reviews)
    return report | {"status": "done"} | meta_review | {"ensemble_reviews": reviews, "meta_review": meta_review}


def not_reviewed(reason: str, status: str = "not_done") -> Review:
    return {"status": status, "reason": reason, "scores": {}, "decision": None, "overall_score": None, "score": None}


class _Panel:
    def __init__(self, run: RunContext, rubric: Rubric, paper: str) -> None:
        self.run, self.rubric = run, rubric
        self.form = _form(rubric)
        # The same opening for every call, so that a provider caches the paper once.
        self.opening = system(prompt("paper/review/paper", rubric=rubric, paper=paper, brief=run.settings.is_light))

    async def review(self, number: int, reviewers: int, reflections: int) -> Review | str:
        """One reviewer's last word, or why there is none."""
        # Each reviewer looks hardest at another dimension, so that the reviews differ at any temperature.
        dimensions = [found for found in self.rubric.score_dimensions if found.name not in ("overall", "confidence")]
        focus = dimensions[number % len(dimensions)] if reviewers > 1 and dimensions else None
        messages = [self.opening, user(prompt("paper/review/reviewer", number=number + 1, of=reviewers, focus=focus))]
        try:
            answer = await self.ask(messages)
        except ModelFailed as error:
            return str(error)
        for _ in range(reflections):
            messages += [assistant(answer.model_dump_json(by_alias=True)), user(prompt("paper/review/reflection"))]
            try:
                earlier, answer = answer, await self.ask(messages)
            except ModelFailed:
                break
            if self.scores(answer) == self.scores(earlier):
                break
        return self.filled(answer)

    async def chair(self, reviews: list[Review]) -> Review:
        try:
            return self.filled(await self.ask([self.opening, user(prompt("paper/review/chair", reviews=reviews))]))
        except ModelFailed as error:
            means = {name: statistics.fmean(r["scores"][name] for r in reviews) for name in reviews[0]["scores"]}
            return self.scored(means, None) | {
                "suggested_revisions": [revision for review in reviews for revision in review["suggested_revisions"]],
                "note": f"The area chair gave no review, so these are the reviewers' mean scores. {error}",
            }

    async def ask(self, messages: list[Message]) -> BaseModel:
        limit = LIGHT_REPLY_TOKENS if self.run.settings.is_light else None
        return await self.run.models.structured(ROLE, messages, self.form, max_tokens=limit)

    def scores(self, answer: BaseModel) -> dict[str, float]:
        given = answer.model_dump(by_alias=True)["scores"]
        return {found.name: found.clamp(given[found.name]) for found in self.rubric.score_dimensions}

    def filled(self, answer: BaseModel) -> Review:
        fields = answer.model_dump(by_alias=True)
        return fields | self.scored(self.scores(answer), fields["decision"])

    def scored(self, scores: dict[str, float], decision: str | None) -> Review:
        overall = scores[self.rubric.deciding.name]
        return {
            "scores": scores,
            "score_dimensions": [
                {"name": found.name, "value": scores[found.name], "scale": found.scale}
                for found in self.rubric.score_dimensions
            ],
            "decision": decision or self.rubric.decide(overall),
            "overall_score": overall,
            "score": overall,
            "confidence": scores.get("confidence"),
        }


def _form(rubric: Rubric) -> type[BaseModel]:
    """The reply's schema. Text comes before scores, so that the scores follow from it."""
    # A rubric's names may be anything, so they are aliases.
    scores: dict[str, Any] = {
        f"score_{index}": (int, Field(alias=found.name, description="From {} to {}.".format(*found.scale)))
        for index, found in enumerate(rubric.score_dimensions)
    }
    texts: dict[str, Any] = {
        f"text_{index}": (str, Field(alias=section.name, min_length=1 if section.required else None))
        for index, section in enumerate(rubric.text_sections)
    }
    decisions: Any = Literal[rubric.decision.options]
    return create_model(
        "Review",
        **texts,
        suggested_revisions=(list[Revision], ...),
        scores=(create_model("Scores", **scores), ...),
        decision=(decisions, ...),
    )
