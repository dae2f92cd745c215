import json
import re
import threading
from contextlib import asynccontextmanager

import pytest

from ari import api
from ari.errors import BadInput, Stopped
from ari.ideas import stage
from ari.ideas.citations import UNVERIFIED, without_unretrieved
from ari.literature.paper import Paper
from ari.protocol.plan import Plan
from ari.records import sha256
from ari.rundir.events import Input, NodeCreated, Planned
from support.bare_run import bare_run
from support.goals import researcher, write_goal
from support.libraries import scholar_page, scholar_row
from support.model_server import Raw


def proposal(title, description="It should shorten the tours."):
    return {"title": title, "description": description, "experiment_plan": "1. Build it.\nRun: it"}


def team(request):
    """Scientist n proposes `Method n`; the later an idea, the more novel the referee finds it."""
    task = request.messages[1]["content"] if request.role == "idea" else ""
    if seat := re.search(r"scientist (\d)", task):
        return proposal(f"Method {seat[1]}")
    if number := re.search(r"Criticise idea (\d)", task):
        return {"critique": "Vague.", "revised": proposal(re.search(f"Idea {number[1]}: (.*)", task)[1] + " revised")}
    if "referee" in task:
        ranking = request.dull(gap_analysis="Nobody tried it.")
        for name in list(ranking)[1:]:
            ranking[name] |= {"novelty_score": 2 * int(name[-1]), "feasibility_score": 8, "clarity_score": 4}
        return ranking
    return None


@pytest.fixture
def open_run(model, tmp_path):
    @asynccontextmanager
    async def opened(**settings):
        async with bare_run(tmp_path, **model.settings | settings) as run:
            run.journal.record(Planned(plan=Plan(metric="length", direction="minimize")))
            yield run

    model.script = team
    return opened


async def choose_ideas(run):
    await stage.choose_ideas(run)
    return run.state.ideas


def titles(ideas):
    return [idea.title for idea in ideas.ideas]


async def test_personas_propose_and_revise_at_once_and_the_best_idea_leads(model, open_run):
    all_four = threading.Barrier(4, timeout=30)

    def in_step(request):
        if "referee" not in request.text:
            all_four.wait()
        return team(request)

    model.script = in_step
    async with open_run() as run:
        ideas = await choose_ideas(run)

    assert titles(ideas) == ["Method 4 revised", "Method 3 revised", "Method 2 revised"]
    assert [idea.overall_score for idea in ideas.ideas] == [0.7, 0.6, 0.5]
    assert (ideas.primary_metric, ideas.higher_is_better, ideas.novelty_checked) == ("length", False, False)
    assert len(model.asked("idea")) == len(model.requests) == 9
    assert json.loads((run.dir / "idea.json").read_text()) == ideas.model_dump(mode="json")
    copy = (run.dir / "experiment.md").read_text()
    assert copy.startswith("Find shorter tours.\n\n<!-- AUTO-APPENDED") and "Idea 3: Method 2" in copy
    assert "\nRun:" not in copy


async def test_novelty_is_checked_against_the_survey_and_nothing_else_is_cited(model, libraries, open_run):
    libraries.replies["/semantic_scholar"] = scholar_page(scholar_row("one", "Shorter tours", abstract="By annealing."))
    claim = "Unlike [@one2020shorter], and as Ghost et al. (2021) show [@ghost2021], it helps."
    model.script = lambda request: proposal("Mine", claim) if "scientist 1" in request.text else team(request)

    async with open_run(discussion_rounds=1, n_ideas=4, **libraries.settings) as run:
        ideas = await choose_ideas(run)

    assert (ideas.novelty_checked, ideas.papers_analyzed) == (True, 1)
    assert "By annealing." in model.requests[-1].text and "Ghost" not in model.requests[-1].text
    assert ideas.ideas[-1].description == f"Unlike [@one2020shorter], and as {UNVERIFIED} show {UNVERIFIED}, it helps."


async def test_with_no_source_answering_novelty_is_recorded_as_unchecked(libraries, open_run):
    libraries.replies["/"] = Raw(429, "")

    async with open_run(**libraries.settings) as run:
        ideas = await choose_ideas(run)

    assert (len(ideas.ideas), ideas.novelty_checked, ideas.papers_analyzed) == (3, False, 0)
    assert any("Novelty is not checked" in notice.text for notice in run.state.notices)


@pytest.mark.parametrize(
    ("text", "stays"),
    [
        ("Ghost et al.", False),
        ("Ghost and Shade (2019)", False),
        ("(Ghost, 2019)", False),
        ("(Ghost et al., 2019)", False),
        ('Ghost (2019), "Ghostly tours"', False),
        ("Müller (1999)", False),
        (r"\citep{ghost}", False),
        ("10.1000/ghost", False),
        ("arXiv:2001.99999v2", False),
        ("Muller et al. (2020)", True),
        ("10.1000/REAL", True),
        ("Given (1973)", True),
        ("Use 2000 cities, a GPU (2048 cores) and Lin-Kernighan moves. Try 2000 restarts.", True),
    ],
)
def test_only_retrieved_works_can_be_cited(text, stays):
    papers = [Paper(title="Tours", authors=["A. Müller"], year=2020, doi="10.1000/real", source="crossref")]

    checked = without_unretrieved(text, papers, goal="Beat Given (1973).")

    assert checked == text if stays else checked.strip("()") == UNVERIFIED


async def test_good_ideas_survive_the_broken_ones(model, open_run):
    def flaky(request):
        always_broken = "scientist 2" in request.text or "Criticise" in request.text or "referee" in request.text
        return (
            '{"title": "Half'
            if always_broken or ("scientist 4" in request.text and not request.turn)
            else team(request)
        )

    model.script = flaky
    async with open_run(model="tiny-lab-3b") as run:
        ideas = await choose_ideas(run)

    assert (titles(ideas), ideas.virsci_integration_status) == (["Method 1", "Method 3", "Method 4"], "unranked")
    assert "Authorization" not in model.requests[0].headers


async def test_with_no_usable_idea_the_goal_itself_is_pursued(model, open_run):
    model.script = lambda request: None

    async with open_run() as run:
        ideas = await choose_ideas(run)

    assert (titles(ideas), ideas.virsci_integration_status) == (["Find shorter tours"], "goal_only")


async def test_a_small_model_is_asked_once(model, open_run):
    model.script = lambda request: {"title": "2-opt", "description": "Swap edges by 0.5 steps. It shou"}

    async with open_run(light=True) as run:
        (idea,) = (await choose_ideas(run)).ideas

    assert (idea.description, len(model.requests)) == ("Swap edges by 0.5 steps.", 1)


async def test_a_debate_that_was_stopped_goes_on_without_paying_twice(model, open_run):
    model.script = lambda request: Raw(402, "Pay.") if "Criticise idea 2" in request.text else team(request)
    async with open_run() as run:
        with pytest.raises(Stopped):
            await choose_ideas(run)

    model.script = team
    async with open_run() as run:
        assert titles(await choose_ideas(run))[0] == "Method 4 revised"

    assert len(model.requests) == 9 + 1


async def test_the_team_sees_editable_files_and_ancestors_ideas_but_nothing_hidden(model, open_run, tmp_path):
    async with open_run() as parent:
        await choose_ideas(parent)
    parent.dir.path.rename(parent.dir.path.with_name("parent"))
    texts = {"editable": "def solve(): ...", "hidden": "the answers"}
    inputs = [
        Input(path=access, source="/", access=access, sha256=sha256(text.encode()), size=len(text))
        for access, text in texts.items()
    ]

    async with open_run(started={"inputs": inputs, "parent_run": "parent", "recursion_depth": 1}) as run:
        for text in texts.values():
            run.blobs.put_text(text)
        await choose_ideas(run)

    briefing = model.requests[-1].messages[0]["content"]
    assert "def solve(): ..." in briefing and "- Method 4 revised" in briefing
    assert not any("the answers" in request.text for request in model.requests)


@pytest.fixture
async def chosen(open_run):
    async with open_run() as run:
        await choose_ideas(run)
    return run.dir / "idea.json"


async def test_the_user_can_pick_and_edit_an_idea_before_the_search(model, open_run, chosen):
    edited = json.loads(chosen.read_text())
    edited["ideas"] = [{"title": "My own"}, *reversed(edited["ideas"])]
    chosen.write_text(json.dumps(edited, indent=1), encoding="utf-8-sig", newline="\r\n")

    async with open_run() as run:
        assert titles(await choose_ideas(run))[:2] == titles(run.state.ideas)[:2] == ["My own", "Method 2 revised"]

    copy = (run.dir / "experiment.md").read_text()
    assert "Title: My own" in copy and copy.count("## Selected idea") == 1
    assert len(model.requests) == 9


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"ideas": [', '"ideas": [,', "line 2"),
        ('"description"', '"descripton"', "descripton"),
        ('"length"', '"time"', "metric"),
    ],
)
async def test_a_broken_edit_is_bad_input_and_deleting_the_file_undoes_it(open_run, chosen, old, new, cause):
    original = chosen.read_text()
    chosen.write_text(original.replace(old, new, 1))

    async with open_run() as run:
        with pytest.raises(BadInput, match=cause):
            await choose_ideas(run)
        chosen.unlink()
        await choose_ideas(run)

    assert chosen.read_text() == original


async def test_an_edit_after_the_search_began_is_ignored_aloud(open_run, chosen):
    chosen.write_text('{"ideas": [{"title": "Too late"}]}')

    async with open_run() as run:
        run.journal.record(NodeCreated(node="root", parent=None, label="draft"))
        run.journal.record(NodeCreated(node="child", parent="root", label="improve"))
        assert titles(await choose_ideas(run))[0] == "Method 4 revised"

    assert "ari steer" in run.state.notices[-1].text


def test_the_idea_picked_after_until_ideas_is_the_one_that_nodes_pursue(model, tmp_path):
    model.script = researcher(others=team)
    run = api.run(write_goal(tmp_path / "goal"), workspace=tmp_path, until="ideas", max_nodes=2, **model.settings)
    (run.dir / "idea.json").write_text('{"ideas": [{"title": "Guess like Heron"}]}')

    api.resume(run.dir.path, until="search")

    assert "Guess like Heron" in model.asked("node")[0].text
