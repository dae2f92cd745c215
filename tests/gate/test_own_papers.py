"""ARI's own paper through the gate: what templates render needs no reader, and a model's words need a sound one."""

import itertools
import json
import re

import pytest

from ari import api
from ari.api.verifying import verify
from ari.rundir.reader import JournalReader
from support.finished_runs import GOAL, KINDS, finished_run
from support.gate_papers import OURS, PAIR, THEIRS
from support.reading import audit_of, is_reading, sentences_asked
from support.writing import FILLING, author, pdf_text, stages

METRICS = [
    *[("speedup", "x"), ("error reduction", "%"), ("median latency", "µs"), ("top-5 loss", ""), ("精度", "")],
    *[("difference", "kg/m²"), ("value", "$"), ("R2", ""), ("runs", "1/s")],
]
TRUE, FALSE = "On fresh seeds C3 took {{confirmed_candidate}}.", "The baseline was faster than C3."
TESTS = {"C3 took": f"shows(n1, {OURS})", "was faster than C3": f"above({PAIR})", "It took": f"shows(n1, {THEIRS})"}
QUICK = {"pdf_engine": "typst", "model_figures": 0, "num_reviews_ensemble": 0, "max_revision_rounds": 0}
WRITE = ("write_paper_iterative", "paper_refine")


def readings(model):
    return list(filter(is_reading, model.requests))


@pytest.mark.parametrize(("kind", "named"), list(zip(itertools.cycle(KINDS), METRICS)))
async def test_the_plain_paper_is_verified_with_no_model(tmp_path, model, kind, named):
    folder = finished_run(tmp_path, kind, metric=named[0], unit=named[1])

    await stages(folder, model, *WRITE, writing="plain")

    report = verify(folder.path)
    assert (report.errors, report.unread, model.requests) == ((), (), [])


async def test_no_anchored_number_can_change_whether_or_not_it_was_read(tmp_path, model):
    folder = finished_run(tmp_path)
    await stages(folder, model, "write_paper_iterative", writing="plain")
    run, tex = JournalReader(folder), (folder / "full_paper.tex").read_text()
    last_digits = [match.end() - 1 for match in re.finditer(r"\d\.\d+(?=[^\d\n]*% CLAIM)", tex)]

    assert last_digits
    for place in last_digits:
        changed = f"{tex[:place]}{(int(tex[place]) + 3) % 10}{tex[place + 1 :]}"
        refused = [(one.type, one.line) for one in audit_of(changed, run).findings() if one.severity == "error"]
        assert refused == [("numeric_mismatch", 1 + tex.count("\n", 0, place))]


async def test_one_call_reads_a_sound_paper_and_sees_no_value_but_those_of_its_sentences(tmp_path, model):
    folder = finished_run(tmp_path)
    model.script = author({"Discussion": f"{FILLING} {TRUE}"}, tests=TESTS)

    await stages(folder, model, *WRITE, **QUICK)

    [request] = readings(model)
    assert verify(folder.path).exit_code == 0 and TRUE in (folder / "full_paper.md").read_text()
    assert "1.251" in request.text and not re.search(r"2\.41|1\.207|1\.161|48\.1|93\.1", request.text)
    assert not any("harness" in text for text in sentences_asked(request).values())


async def test_a_false_sentence_is_struck_and_what_followed_it_is_read_again(tmp_path, model):
    folder = finished_run(tmp_path)
    model.script = author({"Discussion": f"{FILLING} {FALSE} Other tours may differ. {TRUE}"}, tests=TESTS)

    await stages(folder, model, *WRITE, **QUICK)

    markdown = (folder / "full_paper.md").read_text()
    assert FALSE not in markdown and TRUE in markdown and verify(folder.path).exit_code == 0
    assert list(sentences_asked(readings(model)[-1]).values())[5:] == [
        "Other tours may differ.",
        "On fresh seeds C3 took 1.251\u2009s. {n1=1.251}",
    ]
    discussion = json.loads((folder / "paper_authorship.json").read_text())["sections"]["discussion"]
    assert discussion["outcome"] == "trimmed" and "The evidence says otherwise" in discussion["problems"][0]


async def test_a_false_title_or_description_gives_way_to_a_plain_one(tmp_path, model):
    folder = finished_run(tmp_path)
    model.script = author(
        title="We Beat Concorde at Tours", tests=dict.fromkeys(["Concorde", "Caches"], 'unsupported("no")')
    )

    await stages(folder, model, *WRITE, **QUICK)

    markdown = (folder / "full_paper.md").read_text()
    assert markdown.startswith("# A report on “Make the solver") and "Caches" not in markdown
    assert "Adds neighbour lists" in markdown and verify(folder.path).exit_code == 0


def all_pass(request):
    return {"readings": [], "no_claim": list(sentences_asked(request)), "overclaims": []}


def all_fail(request):
    tests = [{"id": number, "test": 'unsupported("no")'} for number in sentences_asked(request)]
    return {"readings": tests, "no_claim": [], "overclaims": []}


@pytest.mark.parametrize("read", [all_pass, all_fail, lambda request: "Lorem ipsum."])
def test_with_a_model_that_cannot_read_none_of_its_words_are_in_the_verified_paper(tmp_path, model, read):
    folder, writer = finished_run(tmp_path), author({"Discussion": f"{FILLING} {FALSE}"})
    model.script = lambda request: read(request) if is_reading(request) else writer(request)

    run = api.paper(folder.path, **QUICK, **model.settings)

    text = pdf_text(folder)
    assert (run.status, verify(folder.path).exit_code) == ("done", 0), run.reason
    assert not re.search("faster than C3|Local search|Neighbour Lists|Caches|UNVERIFIED", text)
    assert "confirmed gain" in text and any("left out of the paper" in notice.text for notice in run.state.notices)


async def test_a_changed_column_heading_makes_its_cells_unread(tmp_path, model):
    folder = finished_run(tmp_path)
    await stages(folder, model, "write_paper_iterative", writing="plain")
    markdown = (folder / "full_paper.md").read_text()
    folder.write("full_paper.md", markdown.replace("| Solve time (s) | {{", "| Set-up time (s) | {{"))

    assert "1.251" in [finding.written for finding in verify(folder.path).unread]


async def test_a_templates_sentence_in_a_models_text_is_read_like_any_other(tmp_path, model):
    folder, borrowed = finished_run(tmp_path), "It was reached from the baseline by way of C1."
    model.script = author({"Method": "", "Discussion": f"{FILLING} C1 came first. {borrowed}"})

    await stages(folder, model, *WRITE, **QUICK)

    assert borrowed in sentences_asked(readings(model)[0]).values()


async def test_the_goal_is_quoted_with_its_numbers_as_they_were_typed(tmp_path, model):
    typed = "Use Python 3.11.7 on 1,000 or 1e-6 or 1e999 items, sizes 1,2,4, at -5 dB."
    folder = finished_run(tmp_path, goal=f"{typed}\n\n{GOAL}")

    await stages(folder, model, *WRITE, writing="plain")

    assert verify(folder.path).status == "passed" and f"> {typed}" in (folder / "full_paper.md").read_text()
