"""What the paper may cite: the user's references, the survey, and works linked to those."""

import json

import pytest
from matplotlib.figure import Figure

from ari.errors import ToolError
from ari.ideas import lookup
from ari.ideas.survey import survey_goal
from ari.literature.bibtex import read_bibtex, write_bibtex
from ari.protocol.goal import Goal
from ari.tools.tool import Caller
from support.bare_run import bare_run
from support.goal_files import goal_of
from support.libraries import scholar_page, scholar_row
from support.model_server import Raw
from support.needs import REPOSITORY

SCHOLAR = "/semantic_scholar/paper"
ENTRY = r"""@Article{mine,
  Title = {{2-opt} at 50\% of the cost},
  author = {M{\"u}ller, A. and {Tours and Routes Group}},
  date = {2019-05-01}, journal = {Tours \& Routes}
}"""


@pytest.fixture
def open_run(model, libraries, tmp_path):
    def opened(*references, **settings):
        goal = Goal(text="Find shorter tours.", title="Find shorter tours", file="/goal.md", references=references)
        return bare_run(tmp_path, started={"goal": goal}, **model.settings | libraries.settings | settings)

    return opened


async def collect(run):
    await lookup.collect_references_iterative(Caller(run, run.dir.path))
    return json.loads((run.dir / "related_refs.json").read_text())


def write_pdf(file, *lines):
    figure = Figure()
    for index, line in enumerate(lines):
        figure.text(0.1, 0.9 - index / 10, line)
    figure.savefig(file)
    return str(file)


async def test_offline_nothing_is_sent_and_only_the_users_references_are_cited(model, libraries, open_run, tmp_path):
    saved = tmp_path / "réfs.bib"
    saved.write_bytes(b"\xef\xbb\xbf@misc{other,\r\n title = {Other}}\r\n@misc{broken,\r\n title = {No end\r\n")
    pdf = write_pdf(tmp_path / "a.pdf", "arXiv:2001.00001v2", "Tours by Annealing")

    async with open_run(ENTRY, str(saved), pdf, "10.1000/bare", offline=True) as run:
        related = await collect(run)

    mine, *_ = related["papers"]
    assert [paper["title"] for paper in related["papers"]] == [
        "2-opt at 50% of the cost",
        "Other",
        "Tours by Annealing",
        "doi:10.1000/bare",
    ]
    assert (mine["cite_key"], mine["year"], mine["venue"]) == ("mine", "2019", "Tours & Routes")
    assert mine["authors"] == ["A. Müller", "Tours and Routes Group"]
    assert not related["searched"] and "offline" in related["note"]
    assert not libraries.visits and not model.requests
    warnings = " ".join(notice.text for notice in run.state.notices)
    assert "line 3 is broken" in warnings and "10.1000/bare" in warnings


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("a.bib", "é".encode("utf-16"), "not UTF-8"), ("a.bib", b"prose", "no BibTeX"), ("a.pdf", b"prose", "no PDF")],
)
async def test_an_unreadable_reference_is_named_with_its_cause(open_run, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)

    async with open_run(str(tmp_path / name), offline=True) as run:
        assert (await collect(run))["papers"] == []

    assert name in run.state.notices[0].text and cause in run.state.notices[0].text


async def test_the_references_shown_in_the_manual_can_all_be_cited(open_run, tmp_path):
    example = (REPOSITORY / "docs" / "literature.md").read_text().split("```markdown\n")[1].split("```")[0]
    (tmp_path / "papers").mkdir()
    write_pdf(tmp_path / "papers" / "annealing.pdf", "Tours by Annealing")
    goal = goal_of(tmp_path, example, {"refs.bib": "@misc{other, title = {Other}}"})

    async with open_run(*goal.references, offline=True) as run:
        titles = {paper["title"] for paper in (await collect(run))["papers"]}

    assert titles == {"doi:10.1287/opre.21.2.498", "arXiv:1706.03762", "Other", "Tours by Annealing", "Notes on Tours"}


def test_an_entry_keeps_its_words_its_address_and_its_organisations():
    (paper,), problems = read_bibtex(
        r"""@misc{k, title = {\texttt{tsp} in \LaTeX{} and \mbox{2-opt}}, abstract = {See \href{https://a.test}{this}.},
        author = {{Tours and Routes Group} and {Acme, Inc.} and Doe, Jo}, url = {https://a.test/v?id=3&section=2},
        volume = 4, number = {2}, pages = {183--195}}""",
        limit=1,
    )

    assert (paper.title, paper.abstract, problems) == ("tsp in LaTeX and 2-opt", "See this.", [])
    assert paper.authors == ("Tours and Routes Group", "Acme, Inc.", "Jo Doe")
    assert paper.url == "https://a.test/v?id=3&section=2"
    assert (paper.volume, paper.issue, paper.pages) == ("4", "2", "183–195")
    assert read_bibtex(write_bibtex(paper), limit=1) == ([paper.model_copy(update={"abstract": ""})], [])


def test_unreadable_latex_loses_one_entry_and_nothing_past_the_limit_is_read():
    titles = ["{" * 500 + "Deep" + "}" * 500, "Plain", "Late"]

    papers, problems = read_bibtex("".join(f"@misc{{k{n}, title = {{{t}}}}}\n" for n, t in enumerate(titles)), limit=2)

    assert [paper.title for paper in papers] == ["Plain"]
    assert problems == ["only the first 2 of its 3 entries are read", "the LaTeX in the entry k0 cannot be read"]


async def test_identifiers_are_looked_up_but_a_pdf_never_takes_another_works_record(libraries, open_run, tmp_path):
    libraries.replies[f"{SCHOLAR}/DOI:"] = lambda visit: Raw(
        200, scholar_row("one", "Tours by Annealing", externalIds={"DOI": visit.path.partition("DOI:")[2]})
    )
    own = write_pdf(tmp_path / "own.pdf", "Tours by", "Annealing", "doi:10.1000/own")
    citing = write_pdf(tmp_path / "citing.pdf", "A Reply", "See 10.1000/cited.")

    async with open_run("10.1000/Bare", own, citing) as run:
        papers = (await survey_goal(run)).papers

    assert [(paper.title, paper.doi, paper.source) for paper in papers] == [
        ("Tours by Annealing", "10.1000/bare", "user"),
        ("Tours by Annealing", "10.1000/own", "user"),
        ("A Reply", "", "user"),
    ]


async def test_citations_are_followed_while_they_stay_on_the_subject(libraries, open_run):
    libraries.replies |= {
        SCHOLAR: scholar_page(),
        f"{SCHOLAR}/search": scholar_page(scholar_row("one", "Shorter tours"), scholar_row("odd", "Bird song")),
        f"{SCHOLAR}/one/references": scholar_page(
            scholar_row("two", "Tours & 2_opt at 5% for Müller"), scholar_row("off", "Soil"), wrapped="citedPaper"
        ),
        f"{SCHOLAR}/two/citations": scholar_page(scholar_row("three", "A tour of tours"), wrapped="citingPaper"),
    }

    async with open_run(citation_rounds=9) as run:
        (surveyed,) = (await survey_goal(run)).papers
        related = await collect(run)
        sent = len(libraries.visits)
    async with open_run(citation_rounds=9, offline=True) as run:
        assert await collect(run) == related

    assert [paper["cite_key"] for paper in related["papers"]] == [surveyed.cite_key, "two2020tours", "three2020tour"]
    assert (related["searched"], related["rounds_used"], len(libraries.visits)) == (True, 4, sent)
    (read_back,), problems = read_bibtex(related["papers"][1]["bibtex"], limit=1)
    assert (read_back.title, problems) == ("Tours & 2_opt at 5% for Müller", [])


async def test_openalex_carries_the_citations_when_semantic_scholar_is_down(libraries, open_run):
    def works(visit):
        number = {None: 1, "cited_by:W1": 2, "cites:W1": 3}.get(visit.query.get("filter"), 1)
        return Raw(200, {"results": [{"id": f"https://openalex.org/W{number}", "title": f"Tours {number}"}]})

    libraries.replies["/openalex/works"] = works
    async with open_run() as run:
        related = await collect(run)

    assert [paper["title"] for paper in related["papers"]] == ["Tours 1", "Tours 2", "Tours 3"]


async def test_with_every_source_down_that_is_said_and_tried_again_later(libraries, open_run):
    async with open_run() as run:
        related = await collect(run)
        assert (related["papers"], related["searched"]) == ([], False)
        assert "arxiv: HTTP 503" in related["note"]
        with pytest.raises(ToolError, match="no answer"):
            await lookup.search_arxiv(Caller(run, run.dir.path), "tours")

        libraries.replies[SCHOLAR] = scholar_page(scholar_row("one", "Shorter tours"))
        assert (await collect(run))["count"] == 1
        (hit,) = (await lookup.survey(Caller(run, run.dir.path), "tours"))["papers"]
        assert (hit["title"], hit["paperId"]) == ("Shorter tours", "one")


async def test_the_model_words_the_queries(model, libraries, open_run):
    model.script = lambda request: {"queries": ["travelling salesman heuristics", "?"]}

    async with open_run() as run:
        await survey_goal(run)

    assert {visit.query["query"] for visit in libraries.asked(SCHOLAR)} == {"travelling salesman heuristics"}
