"""Each source against recordings of the real service; faults that have no recording are scripted."""

import asyncio
import itertools
import threading

import pytest

from ari.config.keys import Keys
from ari.config.settings import Settings
from ari.literature.library import SOURCES, Library
from ari.literature.paper import Paper, merged, with_cite_keys
from support.libraries import scholar_page, scholar_row
from support.model_server import Raw
from support.needs import outside_data


def recorded(name, status=200, **headers):
    return Raw(status, outside_data(name).read_bytes(), headers)


@pytest.fixture
def open_library(libraries, tmp_path):
    def opened(*names, keys=None, **settings):
        return Library(Settings.of(settings, libraries.settings), Keys(keys or {}), tmp_path, names)

    return opened


async def test_semantic_scholar_search(libraries, open_library):
    libraries.replies["/semantic_scholar/paper/search"] = recorded("semantic-scholar/match.json")

    (paper,) = await open_library("semantic_scholar", keys={"S2_API_KEY": "s2-secret"}).search(["self-attention"], 500)

    assert (paper.title, paper.year, paper.arxiv_id, paper.doi) == (
        "Attention is All you Need",
        "2017",
        "1706.03762",
        "",
    )
    assert paper.authors[0] == "Ashish Vaswani"
    (visit,) = libraries.visits
    assert (visit.query["query"], visit.query["limit"]) == ("self attention", "100")
    assert visit.headers["x-api-key"] == "s2-secret" and visit.headers["user-agent"].startswith("ARI/")


async def test_semantic_scholar_links_leave_out_unmatched_and_withheld_rows(libraries, open_library):
    libraries.replies |= {
        "/semantic_scholar/paper/DOI:10.1/a/references": recorded("semantic-scholar/references-last-page.json"),
        "/semantic_scholar/paper/DOI:10.1/a/citations": Raw(200, {"data": None}),
    }
    seed, library = Paper(title="Seed", doi="10.1/a", source="user"), open_library("semantic_scholar")

    known, _ = await library.follow_citations([seed], ["gender", "microfinance"], rounds=1)

    assert len(known) > 1 and all(paper.ids for paper in known[1:]) and not library.failures
    assert "Does Gender Matter for Firm Performance?" not in [paper.title for paper in known]


async def test_arxiv_gets_all_queries_in_one_request_free_of_its_syntax(libraries, open_library):
    libraries.replies["/arxiv/query"] = recorded("arxiv/search-page1.xml")

    papers = await open_library("arxiv").search(['ti:"unit testing"', "(the) fuzzing"], 10)

    assert [visit.query["search_query"] for visit in libraries.visits] == [
        "(all:ti AND all:unit AND all:testing) OR (all:fuzzing)"
    ]
    assert len(papers) == 10 and all(paper.authors and paper.abstract and "\n" not in paper.title for paper in papers)


async def test_arxiv_keeps_an_old_style_id(libraries, open_library):
    libraries.replies["/arxiv/query"] = recorded("arxiv/old-style-id.xml")

    (paper,) = await open_library("arxiv").look_up(["quant-ph/0201082"])

    assert (paper.arxiv_id, paper.authors, paper.year) == ("quant-ph/0201082", ("Stephen Blaha",), "2002")


async def test_openalex_abstracts_are_put_back_in_order(libraries, open_library):
    libraries.replies |= {
        "/openalex/works": recorded("openalex/search.json"),
        "/openalex/works/https://doi.org/10.1016": recorded("openalex/work.json"),
        "/openalex/works/https://doi.org/10.1007": recorded("openalex/work-null-abstract.json"),
        "/openalex/works/https://doi.org/10.1046": recorded("openalex/work-404.html", 404),
    }
    library = open_library("openalex")

    full, bare = await library.look_up(["10.1016/j.addr.2015.01.008", "10.1007/s40278-023-41815-2", "10.1046/x"])
    found = await library.search(["chemistry tools"], 5)

    assert (full.doi, full.venue) == ("10.1016/j.addr.2015.01.008", "Advanced Drug Delivery Reviews")
    assert full.abstract.startswith("Pharmacokinetic properties of oligonucleotides are largely driven")
    assert bare.abstract == "" and not library.failures
    assert found[0].title == "Augmenting large language models with chemistry tools"


async def test_crossref_markup_is_removed_and_its_stated_pace_kept(libraries, open_library):
    pace = {"x-rate-limit-limit": "5", "x-rate-limit-interval": "1s"}
    libraries.replies |= {
        "/crossref/works": recorded("crossref/search.json", **pace),
        "/crossref/works/10.1371/journal": recorded("crossref/work.json"),
    }
    library = open_library("crossref", contact_email="me@example.org")

    first, _ = await library.search(["ecology"], 2)
    (work,) = await library.look_up(["10.1371/journal.pone.0033693"])

    assert (first.title, first.year, first.abstract[:16]) == ("Communicating Ecology", "2022", "Communication is")
    assert (work.year, work.venue) == ("2012", "PLoS ONE")
    assert libraries.visits[1].at - libraries.visits[0].at >= 0.2
    assert libraries.visits[0].query["mailto"] == "me@example.org"


async def test_alphaxiv_hits_get_their_authors_from_arxiv(libraries, open_library):
    found, empty = recorded("arxiv/old-style-id.xml"), recorded("arxiv/empty.xml")
    libraries.replies |= {
        "/alphaxiv/search/v2/paper/discover/keyword": Raw(200, [{"paperId": "quant-ph/0201082", "title": "Quantum C"}]),
        "/arxiv/query": lambda visit: found if "id_list" in visit.query else empty,
    }
    library = open_library(retrieval_backend="alphaxiv, arxiv")

    (paper,) = await library.with_authors(await library.search(["quantum languages"], 5))

    assert (paper.source, paper.authors) == ("alphaxiv", ("Stephen Blaha",))


@pytest.mark.parametrize(
    ("source", "name", "status", "searched"),
    [
        ("semantic_scholar", "semantic-scholar/search-empty.json", 200, True),
        ("arxiv", "arxiv/empty.xml", 200, True),
        ("crossref", "crossref/search-empty.json", 200, True),
        ("semantic_scholar", "semantic-scholar/bad-field-400.json", 400, False),
        ("semantic_scholar", "semantic-scholar/paper-404.json", 404, False),
        ("arxiv", "arxiv/error-400.xml", 400, False),
        ("arxiv", "arxiv/error-400.xml", 200, False),
        ("crossref", "crossref/bad-parameter-400.json", 400, False),
        *((source, "openalex/work-404.html", 200, False) for source in SOURCES),
    ],
)
async def test_finding_nothing_and_failing_are_told_apart(libraries, open_library, source, name, status, searched):
    libraries.replies["/"] = recorded(name, status)
    library = open_library(source)

    assert await library.search(["anything"], 5) == []
    assert (library.searched, bool(library.failures), len(libraries.visits)) == (searched, not searched, 1)


async def test_a_blank_query_is_not_sent_and_counts_as_no_search(libraries, open_library):
    library = open_library("openalex")

    assert await library.search([""], 5) == []
    assert not library.searched and not libraries.visits


async def test_limited_slow_and_exhausted_sources_leave_the_others_standing(libraries, open_library):
    released = threading.Event()
    libraries.replies |= {
        "/semantic_scholar": Raw(429, {"message": "Too Many Requests."}),
        "/openalex": Raw(429, "", {"Retry-After": "30000"}),
        "/arxiv": lambda visit: released.wait() and Raw(200, ""),
        "/crossref": recorded("crossref/search.json"),
    }
    library = open_library(literature_wait=1.5)

    papers = await library.search(["ecology", "biology"], 2)
    released.set()

    assert [paper.source for paper in papers] == ["crossref"] * 2
    assert library.failures == {"semantic_scholar": "HTTP 429", "openalex": "HTTP 429", "arxiv": "it took too long"}
    assert (len(libraries.asked("/semantic_scholar")), len(libraries.asked("/openalex"))) == (3, 1)


async def test_parallel_callers_share_one_pace_and_one_cache(libraries, open_library, monkeypatch):
    monkeypatch.setattr(SOURCES["semantic_scholar"], "interval", 0.1)
    libraries.replies["/"] = scholar_page(scholar_row("one", "Tours"))

    for _ in range(2):
        await asyncio.gather(*(open_library("semantic_scholar").search([query], 5) for query in "abc"))

    assert len(libraries.visits) == 3
    assert all(later.at - earlier.at >= 0.1 for earlier, later in itertools.pairwise(libraries.visits))


def test_records_merge_by_doi_arxiv_id_or_title_with_an_author():
    works = merged(
        [
            Paper(title="Short Tours", arxiv_id="2001.00001v2", abstract="We shorten.", source="arxiv"),
            Paper(title="Shorter tours", doi="https://doi.org/10.1/ABC", venue="Tours", source="openalex"),
            Paper(title="Tours", doi="10.1/abc", arxiv_id="2001.00001", source="semantic_scholar"),
            Paper(title="A preprint", doi="10.48550/arXiv.2001.00001", source="openalex"),
            Paper(title="Introduction", authors=["A. Müller"], source="crossref"),
            Paper(title="Introduction", authors=["B. Other"], source="crossref"),
            Paper(title="INTRODUCTION.", authors=["A. Muller"], year=1999, source="arxiv"),
        ]
    )

    assert [(work.doi, work.arxiv_id, work.venue, work.year) for work in works] == [
        ("10.1/abc", "2001.00001", "Tours", ""),
        ("", "", "", "1999"),
        ("", "", "", ""),
    ]


def test_every_record_gets_a_plain_unique_key():
    twin = Paper(title="On Tours", authors=["É. Müller"], year=2020, source="crossref")
    others = [Paper(title="巡回", source="arxiv"), Paper(title="Mine", cite_key="My:key", source="user")]

    keys = [paper.cite_key for paper in with_cite_keys([twin, twin, *others])]

    assert keys == ["muller2020tours", "muller2020tours-2", "ref", "My:key"]
