"""Peer review, the review of wording against evidence, and their merge, as tools."""

from typing import Annotated, Any, Literal

from pydantic import Field

from ari.context import RunContext
from ari.errors import ToolError
from ari.paper.files import FIGURE_REVIEW, REVISIONS, TEX
from ari.paper.gate.reader import read_paper
from ari.paper.outputs import read_json, read_source
from ari.paper.review.manuscript import plain_text
from ari.paper.review.peers import not_reviewed, review_paper
from ari.paper.review.revisions import merge_revisions
from ari.paper.review.semantic import no_semantic_review, review_wording
from ari.paper.writing.proofs import read_own_paper
from ari.tools.catalog import tool
from ari.tools.tool import Caller
from ari.venues.rubric import load_rubric, rubric_ids

REPORT = "review_report.json"
SEMANTIC = "evaluation/evidence_grounded_semantic_review.json"
SEMANTIC_AGAIN = "evaluation/evidence_grounded_semantic_review_post_refine.json"
Count = Annotated[int | None, Field(ge=0, le=20)]


@tool("paper", runless=True)
async def list_rubrics(caller: Caller) -> list[dict[str, Any]]:
    """The venues whose rubrics come with ARI, and what each one scores."""
    return [
        rubric.model_dump(include={"id", "venue", "domain"}) | {"dimensions": [d.name for d in rubric.score_dimensions]}
        for rubric in map(load_rubric, rubric_ids())
    ]


@tool("paper")
async def review_compiled_paper(
    caller: Caller, rubric_id: str = "", num_reviews_ensemble: Count = None, num_reflections: Count = None
) -> dict[str, Any]:
    """Review full_paper.tex by a venue's rubric. What is left out follows the run's settings."""
    run, settings = caller.run, caller.run.settings
    rubric, paper = load_rubric(rubric_id or settings.venue), _finished_text(run)
    reviewers = _first(num_reviews_ensemble, settings.num_reviews_ensemble, rubric.params.num_reviews_ensemble)
    reflections = _first(num_reflections, settings.num_reflections, rubric.params.num_reflections)
    if reviewers:
        report = await review_paper(run, rubric, paper, reviewers, reflections)
    else:
        report = {"rubric_id": rubric.id, "n": 0} | not_reviewed("num_reviews_ensemble is 0", "skipped")
    run.dir.write_json(REPORT, report)
    return _outcome(run, "The peer review", report, "decision", "score", "n")


@tool("evaluator")
async def evidence_grounded_semantic_review(
    caller: Caller, phase: Literal["initial", "post_refine"] = "initial"
) -> dict[str, Any]:
    """Have a model read what is unread in the paper, for the gate, and name the sentences that overstate."""
    run, review = caller.run, no_semantic_review("skipped", "semantic_review is off")
    if run.settings.semantic_review or run.settings.claim_gate_mode != "off":
        _finished_text(run)
        papers, failure = await read_own_paper(
            run, rounds=1
        )  # What is of no use is asked for again after the revision.
        if run.settings.semantic_review:
            review = no_semantic_review("not_done", failure) if failure else review_wording(papers.audits[-1])
    run.dir.write_json(SEMANTIC if phase == "initial" else SEMANTIC_AGAIN, review)
    if phase == "post_refine" and review["warnings"]:
        run.journal.notice(
            f"A reviewing model finds that {len(review['warnings'])} passage(s) of the revised paper say more than the "
            f"evidence shows. Read {SEMANTIC_AGAIN} before you sign it.",
            "warning",
        )
    return _outcome(run, "The review of the wording", review, "status", "scores", "suggested_revisions")


@tool("paper")
async def merge_reviews(caller: Caller) -> dict[str, Any]:
    """Join the gate's findings and the reviews into one list of revisions, in review_merge_log.json."""
    run = caller.run
    files = {
        "hard_gate": "evaluation/claim_evidence_hard_gate_draft.json",
        "semantic_review": SEMANTIC,
        "peer_review": REPORT,
        "vlm_review": FIGURE_REVIEW,
    }
    parts = {name: read_json(run, file) for name, file in files.items()}
    requests = {name: part.get("suggested_revisions", []) for name, part in parts.items()}
    requests["hard_gate"] = _gate_revisions(run, parts["hard_gate"].get("errors", []))
    composition = {name: part.get("status", "absent") for name, part in parts.items()}
    revisions = merge_revisions(requests)
    run.dir.write_json(REVISIONS, {"sources": composition, "suggested_revisions": revisions})
    if parts["peer_review"]:
        merged = {"vlm_figure_review": parts["vlm_review"] or None, "_review_composition": composition}
        run.dir.write_json(REPORT, parts["peer_review"] | merged)
    return {"sources": composition, "revisions": len(revisions)}


def _gate_revisions(run: RunContext, errors: list[dict[str, Any]]) -> list[dict[str, Any]]:
    sections = [heading for heading in read_paper(read_source(run, TEX)).headings if heading.level == 1]
    return [
        {
            "section": next((found.title for found in reversed(sections) if found.line <= error["line"]), ""),
            "problem": f'{error["message"]} "{error["written"]}"'.removesuffix(' ""'),
            "suggestion": f"State what was measured, or leave it out. {error['measured']}".strip(),
        }
        for error in errors
    ]


def _finished_text(run: RunContext) -> str:
    tex = read_source(run, TEX)
    if empty := [heading.title for heading in read_paper(tex).headings if heading.level == 1 and not heading.filled]:
        raise ToolError(f"{TEX} is unfinished, and is not reviewed. These sections are empty: {', '.join(empty)}.")
    return plain_text(tex)


def _first(*choices: int | None) -> int:
    return next(choice for choice in choices if choice is not None)


def _outcome(run: RunContext, what: str, review: dict[str, Any], *keys: str) -> dict[str, Any]:
    if review["status"] == "not_done":
        run.journal.notice(f"{what} was not done: {review['reason']}", "warning")
    return {"skipped": review["reason"]} if "reason" in review else {key: review[key] for key in keys}
