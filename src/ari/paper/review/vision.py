"""A model looks at figures and tables. A review that did not happen has no score."""

import base64
from typing import Any

from pydantic import BaseModel, Field

from ari.context import RunContext
from ari.errors import ModelFailed
from ari.llm.messages import Image, user
from ari.paper.spending import KEPT_FOR_TEXT, can_spare
from ari.prompts import prompt

ROLE = "vlm"
MAX_IMAGE_BYTES = 5_000_000
MEDIA_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".webp": "image/webp"}

Review = dict[str, Any]


class VisualReview(BaseModel):
    review_text: str = Field(description="What you see, in a sentence or two.")
    issues: list[str] = Field(description="Defects that you can point to; empty if there are none.")
    suggestions: list[str] = Field(description="One concrete change for each issue.")
    score: float = Field(ge=0, le=1)


def no_review(status: str, reason: str) -> Review:
    return {"status": status, "reason": reason, "score": None, "issues": [], "suggestions": [], "review_text": ""}


def blindness(run: RunContext) -> str | None:
    return None if run.models.can_see(ROLE) else f"{run.models.name(ROLE)} cannot see images"


async def why_not(run: RunContext, figures: int) -> str | None:
    """Why a paper's figures are not to be reviewed."""
    if not figures:
        return "there are no figures"
    one_review = [user("", Image(media_type="image/png", base64=""))]
    return blindness(run) or (None if await can_spare(run, ROLE, one_review, figures) else KEPT_FOR_TEXT)


async def review_image(run: RunContext, kind: str, data: bytes, media_type: str, context: str, criteria: str) -> Review:
    if reason := blindness(run):
        return no_review("skipped", reason)
    image = Image(media_type=media_type, base64=base64.b64encode(data).decode())
    template = "paper/review/table" if kind == "table" else "paper/review/figure"
    return await _ask(run, prompt(template, kind=kind, context=context, criteria=criteria, source=""), image)


async def review_table_source(run: RunContext, source: str, context: str) -> Review:
    return await _ask(run, prompt("paper/review/table", context=context, criteria="", source=source))


async def _ask(run: RunContext, question: str, *images: Image) -> Review:
    try:
        answer = await run.models.structured(ROLE, [user(question, *images)], VisualReview)
    except ModelFailed as error:
        # A server may say only now that its model takes no images.
        return no_review("skipped" if images and blindness(run) else "not_done", str(error))
    return {"status": "done"} | answer.model_dump()


def summarize(per_figure: dict[str, Review]) -> Review:
    """The content of vlm_review.json: the worst score, and every issue under its figure's name."""
    done = {name: review for name, review in per_figure.items() if review["status"] == "done"}
    if not done:
        first = next(iter(per_figure.values()))
        return no_review(first["status"], first["reason"]) | {"per_figure": per_figure}
    return {
        "status": "done" if len(done) == len(per_figure) else "partial",
        "score": min(review["score"] for review in done.values()),
        "issues": [f"{name}: {issue}" for name, review in done.items() for issue in review["issues"]],
        "suggestions": [f"{name}: {change}" for name, review in done.items() for change in review["suggestions"]],
        "review_text": "\n".join(f"{name}: {review['review_text']}" for name, review in done.items()),
        "per_figure": per_figure,
    }
