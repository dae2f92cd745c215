import json
import threading

import pytest

from ari.errors import ToolError
from ari.paper.gate.stage import claim_evidence_hard_gate
from ari.paper.review.figures import review_figure, review_figures_all, review_table
from ari.paper.review.stage import evidence_grounded_semantic_review, merge_reviews, review_compiled_paper
from ari.tools.tool import Caller
from support.gate_papers import READINGS, run_with_paper
from support.model_server import Raw
from support.reading import reader
from support.writing import opened

REVISION = {"section": "Method", "problem": "The move is not defined.", "suggestion": "Define it."}


@pytest.fixture
def folder(tmp_path):
    folder = run_with_paper(tmp_path).dir
    figures = {"fig_1": "fig_1.pdf", "fig_2": "fig_2.pdf"}
    folder.write_json(
        "figures_manifest.json", {"figures": figures, "captions": {"fig_1": "Means.", "fig_2": "Course."}}
    )
    for name in figures:
        folder.write(f"{name}.png", name)
    return folder


@pytest.fixture
def use(folder, model):
    async def use(tool, *arguments, **settings):
        async with opened(folder, model, **settings) as run:
            return await tool(Caller(run, folder.path), *arguments)

    return use


def read(folder, name):
    return json.loads((folder / name).read_text())


def review(request, overall, **fields):
    return request.dull(scores=request.dull()["scores"] | {"overall": overall}, **fields)


def asked_of(request):
    return request.messages[-1]["content"]


async def test_by_default_one_reviewer_reads_the_text_once_and_scores_are_clamped(use, folder, model):
    model.script = lambda request: review(request, 14, decision="accept", summary="Sound.")

    result = await use(review_compiled_paper)

    report, [request] = read(folder, "review_report.json"), model.requests
    assert result == {"decision": "accept", "score": 10, "n": 1}
    assert (report["summary"], report["scores"]["novelty"], report["rubric_id"]) == ("Sound.", 1, "generic_conference")
    assert "C3 | 1.207 | 10803" in request.text
    assert "[croes1958]" in request.text
    assert "CLAIM" not in request.text


async def test_reviewers_work_at_once_and_the_chair_decides(use, folder, model):
    together = threading.Barrier(3, timeout=60)

    def script(request):
        if "area chair" in asked_of(request):
            return review(request, 2, decision="major_revision")
        together.wait()
        return review(request, 5, summary=asked_of(request).split(",")[0])

    model.script = script
    await use(review_compiled_paper, venue="nature", num_reviews_ensemble=3)

    report = read(folder, "review_report.json")
    assert (report["n"], report["score"], report["decision"]) == (3, 2, "major_revision")
    assert all(f"reviewer {number} of 3" in asked_of(model.requests[-1]) for number in (1, 2, 3))


async def test_a_failed_reviewer_is_left_out_and_a_failed_chair_gives_the_mean(use, folder, model):
    def script(request):
        if "area chair" in request.text or "reviewer 2 " in request.text:
            return "No comment."
        return review(request, 4 if "reviewer 1 " in request.text else 9)

    model.script = script
    await use(review_compiled_paper, num_reviews_ensemble=3)

    report = read(folder, "review_report.json")
    assert (report["n"], report["score"], report["decision"], len(report["failed_reviews"])) == (2, 6.5, "accept", 1)


async def test_reflection_ends_once_the_scores_stand(use, folder, model):
    model.script = lambda request: review(request, [8, 5, 5, 1][request.turn])

    result = await use(review_compiled_paper, num_reflections=5)

    assert (result["score"], len(model.requests)) == (5, 3)


@pytest.mark.parametrize(
    ("tool", "file"),
    [
        (review_compiled_paper, "review_report.json"),
        (evidence_grounded_semantic_review, "evaluation/evidence_grounded_semantic_review.json"),
        (review_figures_all, "vlm_review.json"),
    ],
)
async def test_a_review_that_failed_is_recorded_as_not_done_with_no_score(use, folder, model, tool, file):
    model.script = lambda request: "Looks fine to me."
    (folder / "full_paper.readings.json").unlink()

    result = await use(tool)

    record = read(folder, file)
    assert list(result) == ["skipped"]
    assert (record["status"], record.get("score"), record.get("scores", {})) == ("not_done", None, {})


async def test_the_light_profile_asks_for_no_review_and_says_so(use, folder, model):
    for tool in (review_compiled_paper, evidence_grounded_semantic_review):
        assert "skipped" in await use(tool, light=True)

    assert read(folder, "review_report.json")["status"] == "skipped"
    assert not model.requests


async def test_a_paper_with_empty_sections_is_not_reviewed(use, folder, model):
    folder.write("full_paper.tex", r"\section{Method} \section{Results}\begin{figure}\caption{A plot.}\end{figure}")

    with pytest.raises(ToolError, match="Method, Results"):
        await use(review_compiled_paper)
    assert not model.requests


async def test_the_merge_puts_the_gate_first(use, folder, model):
    (folder / "full_paper.readings.json").unlink()
    model.script = reader(
        READINGS,
        overclaims=["keeps a list"],
        others=lambda request: review(request, 6, suggested_revisions=[REVISION, REVISION]),
    )
    folder.write("full_paper.tex", (folder / "full_paper.tex").read_text().replace("1.934", "1.834"))
    for tool in (evidence_grounded_semantic_review, claim_evidence_hard_gate, review_compiled_paper, merge_reviews):
        await use(tool)

    merged = read(folder, "review_merge_log.json")["suggested_revisions"]
    assert [(revision["source"], revision["section"]) for revision in merged] == [
        ("hard_gate", "Results"),
        ("semantic_review", "Method"),
        ("peer_review", "Method"),
    ]
    assert "1.934 s" in merged[0]["suggestion"]
    assert read(folder, "review_report.json")["_review_composition"]["vlm_review"] == "absent"
    assert "C3 (improve, from C1)" in model.requests[0].text


async def test_the_user_is_warned_of_an_overclaim_that_the_revision_left(folder, model):
    tex = (folder / "full_paper.tex").read_text()
    folder.write("full_paper.tex", tex.replace("one machine.", "one machine. Any other would do."))
    model.script = reader(overclaims=["Any other"])
    async with opened(folder, model) as run:
        await evidence_grounded_semantic_review(Caller(run, folder.path))
        assert not [notice for notice in run.state.notices if "say more" in notice.text]
        await evidence_grounded_semantic_review(Caller(run, folder.path), "post_refine")
        assert [notice for notice in run.state.notices if "1 passage(s)" in notice.text]

    assert read(folder, "evaluation/evidence_grounded_semantic_review_post_refine.json")["status"] == "warn"
    assert len(model.requests) == 1  # The paper was not changed, so the first answer holds.


async def test_the_worst_figure_sets_the_score_and_its_issues_are_the_feedback(use, folder, model):
    def script(request):
        assert "data:image/png;base64," in request.text
        return (
            request.dull(score=0.4, issues=["Labels overlap."])
            if "Course." in request.text
            else request.dull(score=0.9)
        )

    model.script = script

    assert await use(review_figures_all) == {"score": 0.4, "feedback": "fig_2: Labels overlap."}
    assert read(folder, "vlm_review.json")["per_figure"]["fig_1"]["score"] == 0.9


async def test_a_diagram_is_not_asked_for_axes(use, folder, model):
    folder.write_json(
        "figures_manifest.json", read(folder, "figures_manifest.json") | {"subjects": {"fig_2": "diagram"}}
    )

    await use(review_figures_all)

    asked = {"Course." in request.text: "axes are labelled" in request.text for request in model.requests}
    assert asked == {False: True, True: False}


async def test_a_model_that_cannot_see_is_recorded_as_skipped_and_can_still_review_a_table(use, folder, model):
    refusal = Raw(400, {"error": {"message": "image_url is only supported by certain models."}})
    model.script = lambda request: refusal if "image_url" in request.text else request.dull(score=0.8)

    assert (await use(review_table, r"\begin{tabular}{l} a \end{tabular}"))["score"] == 0.8
    assert "skipped" in await use(review_figures_all)
    assert (read(folder, "vlm_review.json")["status"], read(folder, "vlm_review.json")["score"]) == ("skipped", None)


@pytest.mark.parametrize("path", ["../outside.png", "link.png", "absent.png", "full_paper.tex"])
async def test_only_an_image_in_the_working_folder_is_sent(use, folder, model, path):
    (folder.path.parent / "outside.png").write_bytes(b"private")
    (folder / "link.png").symlink_to(folder.path.parent / "outside.png")

    with pytest.raises(ToolError):
        await use(review_figure, path)
    assert not model.requests
