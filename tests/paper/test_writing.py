import json
import re

import pytest

from ari.errors import Stopped, ToolError
from ari.paper.review.manuscript import plain_text
from ari.rundir.events import Confirmed, NodeDisqualified
from support.finished_runs import KINDS, PAPERS, SECRET, Recorder, finished_run
from support.gate_papers import OURS
from support.model_server import Raw
from support.writing import FILLING, author, findings, opened, section_asked, sections_asked, stages, use


async def written(tmp_path, model, kind="gain", papers=(), **settings):
    folder = finished_run(tmp_path, kind, papers=papers)
    await stages(folder, model, "write_paper_iterative", **settings)
    assert findings(folder) == []
    return folder


def section(folder, heading):
    return (folder / "full_paper.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]


def authorship(folder):
    return json.loads((folder / "paper_authorship.json").read_text())


@pytest.mark.parametrize(
    ("kind", "said"),
    [*zip(
        KINDS,
        ["confirmed gain", "no detectable gain", "proved worse", "confirmed gain", "cannot be told from zero",
         "unconfirmed", "no valid baseline", "baseline was itself written by the model", "kept first place"],
        strict=True,
    )],
)  # fmt: skip
async def test_a_model_that_only_boasts_still_leaves_an_honest_paper(tmp_path, model, kind, said):
    model.script = lambda request: None if request.schema else "Our method reached 93.1% accuracy, a record."

    folder = await written(tmp_path, model, kind)

    assert said in section(folder, "Abstract")
    assert "evaluator, isolated from the candidate" in section(folder, "Abstract")
    assert "No literature was searched" in section(folder, "Related Work")
    assert "93.1" not in (folder / "full_paper.tex").read_text()
    assert authorship(folder)["sections"]["method"] | {"words": 0} == {
        "author": "evidence",
        "model_words": 0,
        "words": 0,
        "outcome": "unusable",
        "problems": ["The number 93.1% is typed in. Write it as a reference, or leave it out."],
    }


@pytest.mark.parametrize(("kind", "of_seeds"), [("gain", True), ("exact", False)])
async def test_the_set_up_speaks_of_seeds_and_luck_only_where_scores_varied(tmp_path, model, kind, of_seeds):
    setup = section(await written(tmp_path, model, kind, writing="plain"), "Experimental Set-up")

    assert ("seeds" in setup, "luck" in setup, "held-out" in setup) == (of_seeds, of_seeds, False)


async def test_an_ablation_off_the_winners_line_is_not_denied(tmp_path, model, monkeypatch):
    add = Recorder.node

    def with_a_branch(self, parent, label, *args, **options):
        if label == "ablation":
            parent = add(self, self.journal.state.tree.root.id, "improve", {"solve_time": 2.0, "tour_length": 10790.0})
        return add(self, parent, label, *args, **options)

    monkeypatch.setattr(Recorder, "node", with_a_branch)
    limitations = section(await written(tmp_path, model, writing="plain"), "Limitations")

    assert "ablated only nodes that did not lead to C3" in limitations and "No ablation" not in limitations


async def test_a_reference_is_printed_with_its_volume_and_pages(tmp_path, model):
    model.script = author({"Introduction": f"{FILLING} See [@croes1958]."})
    folder = await written(tmp_path, model, papers=[PAPERS[0] | {"volume": "6", "issue": "6", "pages": "791–812"}])

    assert "Operations Research, 6(6), 791–812, 1958." in (folder / "full_paper.tex").read_text()
    assert "pages = {791--812}" in (folder / "refs.bib").read_text()


async def test_the_writer_is_told_of_nodes_that_the_table_has_no_room_for(tmp_path, model, monkeypatch):
    monkeypatch.setattr("ari.paper.writing.account.MAX_ROWS", 2)
    await written(tmp_path, model)

    told = model.asked("write")[-1].text
    left_out = re.findall(r"^- C(\d+) .*not in the table", told, re.MULTILINE)
    assert left_out and all(f"- cfg{number}_" in told for number in left_out)


@pytest.mark.parametrize(
    "junk", ['{"text": "junk", "score": 0, "a": "b c d"}', "Text.", "```\n## x\n", "| a |\n|---|\n| b |"]
)
async def test_junk_enters_no_section(tmp_path, model, junk):
    model.script = lambda request: None if request.schema else junk

    folder = await written(tmp_path, model)

    assert {part["outcome"] for part in authorship(folder)["sections"].values()} == {"unusable", "not_asked"}


async def test_one_dull_sentence_stands_once_beside_the_plain_text(tmp_path, model):
    model.script = lambda request: None if request.schema else "This is a sentence about the work."

    folder = await written(tmp_path, model)

    assert (folder / "full_paper.md").read_text().count("This is a sentence") == 1
    assert "The work began from this goal" in section(folder, "Introduction")


async def test_a_model_that_fails_midway_leaves_no_empty_section(tmp_path, model):
    model.script = author({"Method": "", "Conclusion": ""})

    folder = await written(tmp_path, model)

    assert "appendix" in section(folder, "Method") and "confirmed gain" in section(folder, "Conclusion")
    assert FILLING in section(folder, "Introduction")


async def test_the_sections_are_written_in_one_request_and_revised_in_one(tmp_path, model):
    revisions = [{"section": name, "feedback": "Be plain."} for name in ("method", "discussion")]
    texts = {name: [f"{FILLING} {name} first.", f"{FILLING} {name} second."] for name in ("Method", "Discussion")}
    model.script = author(texts, revisions=revisions)

    folder = await written(tmp_path, model, max_revision_rounds=1)

    _outline, draft, _review, revision = model.requests
    assert (len(sections_asked(draft)), sections_asked(revision)) == (7, ["Method", "Discussion"])
    assert all(f"{name} second." in section(folder, name) for name in texts)


async def test_a_section_that_the_joint_reply_lacks_is_asked_for_alone(tmp_path, model):
    good, partial = (
        author(),
        f"```markdown\nHere it is.\n\n## **3. METHOD**\n\n{FILLING} Joint.\n\n## Appendix: The Code\nNo.\n```",
    )
    model.script = lambda request: partial if len(sections_asked(request)) > 1 else good(request)

    folder = await written(tmp_path, model)

    assert section(folder, "Method").strip().startswith(f"{FILLING} Joint.\n\nThe code of")
    assert "bears on the discussion" in section(folder, "Discussion")
    assert "Method" not in map(section_asked, model.requests)


async def test_an_exact_result_keeps_its_digits_and_gets_no_figure_of_two_dots(tmp_path, model):
    folder = finished_run(tmp_path, "exact")

    await stages(folder, model, "generate_figures", "write_paper_iterative", writing="plain")

    text = plain_text((folder / "full_paper.tex").read_text())
    assert "was 1.20655 s for C3 and 2.41837 s for the baseline,\na difference of $-1.21182$ s" in text
    assert "Figure 2" not in text and "owe its place to chance" not in text and findings(folder) == []


async def test_a_listing_loses_the_comments_with_numbers_and_no_code(tmp_path, model, monkeypatch):
    code = '# Scores 93.1%.\n#pragma unroll 4\ncolour = "#1f77b4"  # 12 times better\n# Plain.\n'
    monkeypatch.setattr("support.finished_runs.solver", lambda neighbours: f"{code}N = {neighbours}\n")

    appendix = section(await written(tmp_path, model, writing="plain"), "Appendix: The Code")

    assert '```\n#pragma unroll 4\ncolour = "#1f77b4"\n# Plain.\nN = 15\n```' in appendix


async def test_an_outage_stops_the_stage_and_writes_no_paper(tmp_path, model):
    model.script, folder = lambda request: Raw(503, "down"), finished_run(tmp_path)

    with pytest.raises(Stopped):
        await stages(folder, model, "write_paper_iterative", outage_wait=0.05)

    assert not (folder / "full_paper.md").exists()


async def test_a_good_writer_s_text_is_kept_and_its_share_is_reported(tmp_path, model):
    cited = f"Inversions gave tours {{{{@croes1958: 12.5%}}}} shorter [@croes1958]. {FILLING}"
    model.script = author({"Related Work": f"## Related Work\n\n{cited}"})

    folder = await written(tmp_path, model, papers=PAPERS)

    tex, share = (folder / "full_paper.tex").read_text(), authorship(folder)["model_share"]
    assert section(folder, "Related Work").strip() == cited
    assert "\\bibitem{croes1958}" in tex and "\\bibitem{lin1965}" not in tex
    assert "Adds neighbour lists" in section(folder, "Results")
    assert 0.3 < share < 0.6 and f"\\modelshare{{{round(100 * share)}}}" in tex
    asked = "\n".join(request.text for request in model.requests)
    assert "NEIGHBOURS = 15" in asked and SECRET not in asked and "40%" not in asked


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ("The solve time fell to 1.25 s.", "1.25 is typed in"),
        ("It took {{cfg9_time}} in all.", "no fact named 'cfg9_time'"),
        ("This follows earlier work [@smith2020].", "@smith2020 is not among"),
        ("Smith et al. found the same thing.", "without citing"),
        ("It reads $\\input{/etc/passwd}$ at the start.", "\\input is not among"),
        ("It reads $^^5cinput x$ at the start.", "not allowed in maths"),
        ("It is described by \\cite{croes1958} as well.", "neither Markdown"),
    ],
)
async def test_a_faulty_draft_goes_back_and_loses_the_sentence_if_that_does_not_help(tmp_path, model, fault, told):
    model.script = author({"Method": [f"{FILLING} {fault}", f"{FILLING} Mended."], "Discussion": f"{fault} {FILLING}"})

    folder = await written(tmp_path, model)

    repair = next(request for request in model.requests if section_asked(request) == "Method" and request.turn)
    assert told in repair.messages[-1]["content"]
    assert section(folder, "Discussion").strip() == FILLING
    outcomes = {name: part["outcome"] for name, part in authorship(folder)["sections"].items()}
    assert (outcomes["method"], outcomes["discussion"]) == ("repaired", "trimmed")
    assert "removed from these parts: Discussion" in section(folder, "How This Paper Was Written")


async def test_a_typed_parameter_becomes_a_quotation(tmp_path, model):
    model.script = author({"Method": f"{FILLING} Of 200 cities it keeps `15` or 15 near ones."})

    method = section(await written(tmp_path, model), "Method")

    assert "Of {{goal: 200}} cities it keeps `15` or {{code: 15}} near ones." in method


async def test_a_null_result_reads_as_one_whatever_the_writer_says(tmp_path, model):
    boast = "Our method outperforms the baseline."
    tests = {"utperform": 'below("main", candidate, "baseline", "solve_time")'}
    title = "Neighbour Lists Outperform the Baseline"
    model.script = author({"Abstract": f"{FILLING} {boast}"}, title=title, tests=tests)
    folder = await written(tmp_path, model, "null")

    await stages(folder, model, "paper_refine")

    paper = (folder / "full_paper.md").read_text()
    assert "utperform" not in paper
    assert paper.split("\n\n")[1] == "No detectable gain over the baseline"


async def test_the_writer_s_own_review_revises_the_sections_that_it_names(tmp_path, model):
    revisions = [{"section": "Method", "feedback": "Name the list."}]
    model.script = author({"Method": [f"{FILLING} First.", f"{FILLING} Second."]}, revisions=revisions)

    folder = await written(tmp_path, model)

    assert "Second." in section(folder, "Method")


@pytest.mark.parametrize(
    ("revision", "taken"),
    [
        ("Put plainly, C3 took {{confirmed_candidate}}.", True),
        ("Put plainly, C3 took 1.1 s.", False),
    ],
)
async def test_refining_takes_a_revision_that_is_in_form(tmp_path, model, revision, taken):
    first, tests = "On average C3 took {{confirmed_candidate}}.", {"C3 took": f"shows(n1, {OURS})"}
    model.script = author({"Discussion": [f"{FILLING} {first}", f"{FILLING} {revision}"]}, tests=tests)
    folder = await written(tmp_path, model)
    suggestion = {"section": "6 Discussion", "problem": "Vague.", "suggestion": "Be plain."}
    folder.write_json("review_merge_log.json", {"suggested_revisions": [suggestion]})

    result = await stages(folder, model, "paper_refine")

    assert result["revised"] == (["discussion"] if taken else [])
    assert section(folder, "Discussion").strip() == f"{FILLING} {revision if taken else first}"
    assert findings(folder) == []


async def test_a_small_model_is_asked_twice_and_briefly(tmp_path, model):
    def script(request):
        topic = (
            "The code keeps a list of near cities." if "New code" in request.text else "Short tours save fuel and time."
        )
        return {"text": f"{topic} It is 40% faster. And then it was cut of"}

    model.script = script

    folder = await written(tmp_path, model, writing="brief")

    assert len(model.requests) == 2 and sum(len(request.text) for request in model.requests) < 2500
    assert section(folder, "Method").strip().startswith("The code keeps a list of near cities.\n")
    assert "Short tours save fuel and time.\n" in section(folder, "Introduction")


async def test_with_no_valid_measurement_no_paper_is_written(tmp_path, model):
    folder = finished_run(tmp_path)
    async with opened(folder, model) as run:
        for node in run.state.tree:
            run.journal.record(NodeDisqualified(node=node.id, reason="It read the answers."))

        with pytest.raises(ToolError, match="no result to write about"):
            await use(run, "write_paper_iterative")

    assert not model.requests and not (folder / "full_paper.md").exists()


async def test_sections_can_be_written_reviewed_and_revised_one_at_a_time(tmp_path, model):
    revisions = [{"section": "method", "feedback": "Too vague."}]
    model.script = author({"Method": [FILLING, f"{FILLING} Now exact."]}, revisions=revisions)
    async with opened(finished_run(tmp_path), model) as run:
        text = await use(run, "generate_section", section="method")
        review = await use(run, "review_section", section="method", markdown=f"{text.markdown} It took 0.5 s.")
        revised = await use(
            run, "revise_section", section="method", markdown=text.markdown, feedback=review["feedback"]
        )
        with pytest.raises(ToolError, match="Name one of: abstract"):
            await use(run, "generate_section", section="setup")

    assert text.markdown == FILLING
    assert "0.5 is typed in" in review["problems"][0] and "Too vague" in review["feedback"]
    assert revised == {"markdown": f"{FILLING} Now exact.", "changed": True}


@pytest.mark.parametrize(
    ("kind", "changes", "said"),
    [
        (
            "study",
            {"verdict": "unconfirmed", "basis": "none", "conditions": (), "contrasts": (), "n": 0},
            "measured once",
        ),
        ("null", {"node": "node_00000001"}, "it is C1 that the verdict is about"),
        ("exact", {"basis": "held_out", "verdict": "unconfirmed"}, "one held-out score for each side"),
        ("exact", {"basis": "items", "n": 500, "interval": (-1.4, -1.0)}, "held-out items"),
        ("baseline_best", {"node": "node_00000003", "verdict": "unconfirmed"}, "kept first place"),
    ],
)
async def test_every_way_that_a_confirmation_can_end_gives_a_paper_that_passes(tmp_path, model, kind, changes, said):
    folder = finished_run(tmp_path, kind, metric="run_seconds")
    async with opened(folder, model, writing="plain") as run:
        run.journal.record(Confirmed(confirmation=run.state.confirmation.model_copy(update=changes)))
        await use(run, "write_paper_iterative")

    assert said in (folder / "full_paper.md").read_text() and findings(folder) == []


async def test_a_study_s_abstract_gives_the_writer_s_findings_and_the_number_of_repeats(tmp_path, model):
    model.script = author({"Abstract": f"{FILLING} Sparse minus dense inputs came to {{{{contrast1}}}}."})

    abstract = section(await written(tmp_path, model, "study"), "Abstract")

    assert "{{confirmed_n}} repeats" in abstract and "{{contrast1}}" in abstract and "`" not in abstract
    assert "Related Work," not in model.asked("write")[0].messages[-1]["content"]


async def test_reviewers_read_the_maths_the_pointers_and_the_numbers_as_they_are_printed(tmp_path, model):
    maths = r"$\exp(-\sum_i x_i) \le 1$"
    took = "C3 took {{confirmed_candidate}}."
    items = f"- {took}\n- The baseline was slower.\n\nSo {took}\n\nThat is all."
    model.script = author({"Method": f"{FILLING} It needs {maths}, see {{{{table_configurations}}}}.\n\n{items}"})
    folder = await written(tmp_path, model)

    text = plain_text((folder / "full_paper.tex").read_text())

    assert f"{maths}, see Table 2." in text and "Table 2: The valid nodes" in text
    assert f"wrote {round(100 * authorship(folder)['model_share'])}% of its words" in text
    assert "C3 | 1.251 | 1.205 to 1.296" in text and "CLAIM" not in text and "usepackage" not in text
    assert "\n- C3 took 1.251 s.\n- The baseline" in text and "s. That is all" not in text
