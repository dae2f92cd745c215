"""Only this file's own loopback server is ever connected to."""

import pytest

from ari.errors import ToolError
from ari.literature import web, web_search
from ari.tools.catalog import tools_of
from ari.tools.tool import Caller
from support.bare_run import bare_run
from support.model_server import Raw

HTML = {"Content-Type": "text/html; charset=utf-8"}


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "224.0.0.1"),
        *(
            "192.0.0.100",
            "::1",
            "::",
            "fe80::1",
            "fd00::1",
            "ff0e::1",
            "::ffff:10.0.0.1",
            "64:ff9b::a00:1",
            "2002:a00:1::",
        ),
    ],
)
def test_addresses_that_are_not_public(address):
    assert not web.is_public(address)


def test_addresses_that_are_public():
    assert web.is_public("93.184.216.34") and web.is_public("2606:2800:220:1::1")


@pytest.fixture
def site(libraries, monkeypatch):
    """The test server under the name `open.test`, counted as public; `inner.test` is another loopback address."""
    looked_up = []

    async def resolve(host):
        looked_up.append(host)
        return {"open.test": ["127.0.0.1"], "inner.test": ["127.0.0.2"], "mixed.test": ["127.0.0.1", "127.0.0.2"]}[host]

    monkeypatch.setattr(web, "_resolve", resolve)
    monkeypatch.setattr(web, "is_public", lambda address: address == "127.0.0.1")
    libraries.looked_up = looked_up
    return f"http://open.test:{libraries.server_port}"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "127.1"])
async def test_loopback_is_refused_however_it_is_spelt(libraries, host):
    with pytest.raises(ToolError, match="not a public address"):
        await web.fetch_text(f"http://{host}:{libraries.server_port}/")
    assert not libraries.visits


async def test_a_page_is_read_as_text_from_the_address_that_was_checked(libraries, site):
    page = "<title>Tours</title><script>alert(1)</script><p>Caf&eacute; <b>é</b></p>"
    libraries.replies |= {"/old": Raw(302, "", {"Location": "new"}), "/new": Raw(200, page, HTML)}

    assert await web.fetch_text(f"{site}/old") == "Tours\nCafé é"
    assert libraries.looked_up == ["open.test"] * 2
    assert libraries.visits[1].headers["host"] == site.removeprefix("http://")


@pytest.mark.parametrize("host", ["inner.test", "mixed.test"])
async def test_a_redirect_to_an_address_that_is_not_public_is_refused(libraries, site, host):
    libraries.replies["/"] = Raw(302, "", {"Location": f"http://{host}:{libraries.server_port}/"})

    with pytest.raises(ToolError, match="not a public address"):
        await web.fetch_text(site)
    assert len(libraries.visits) == 1


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Raw(302, "", {"Location": "/again"}), "redirects more than"),
        (Raw(302, "", {"Location": "ftp://open.test/"}), "http or https"),
        (Raw(404, "Gone."), "HTTP 404"),
        (Raw(200, b"\x89PNG", {"Content-Type": "image/png"}), "not plain text"),
        (Raw(200, b"\x1f\x8b", {"Content-Encoding": "gzip"}), "not plain text"),
        (Raw(200, "x", {"Content-Type": "text/plain; charset=hex"}), "not a text encoding"),
        (Raw(200, "x" * (11 * 2**20)), "larger than"),
    ],
    ids=["loop", "scheme", "missing", "image", "compressed", "odd charset", "huge"],
)
async def test_what_cannot_be_read_is_an_error_for_the_model(libraries, site, reply, cause):
    libraries.replies["/"] = reply

    with pytest.raises(ToolError, match=cause):
        await web.fetch_text(site)


async def test_web_search_gives_the_targets_and_tells_a_block_from_no_hits(libraries, tmp_path, monkeypatch):
    monkeypatch.setattr(web_search, "_INTERVAL", 0)
    pages = {
        "tours": '<a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.test%2F&rut=1">'
        "Short <b>tours</b></a>"
        '<a class="result__snippet">By <b>2-opt</b>.</a>',
        "nothing": '<div class="no-results">No results.</div>',
        "blocked": "<p>Prove that you are human.</p>",
    }
    libraries.replies["/web_search"] = lambda visit: Raw(200, pages[visit.query["q"]], HTML)
    url = libraries.settings["web_search_url"]

    hit = {"title": "Short tours", "url": "https://a.test/", "snippet": "By 2-opt."}
    assert await web_search.search_web(url, "tours", tmp_path) == [hit]
    assert await web_search.search_web(url, "nothing", tmp_path) == []
    with pytest.raises(ToolError, match="no result page"):
        await web_search.search_web(url, "blocked", tmp_path)


async def test_offline_no_tool_sends_anything(libraries, site, tmp_path):
    async with bare_run(tmp_path, **libraries.settings | {"offline": True}) as run:
        for tool in list(tools_of("web").values())[:4]:
            with pytest.raises(ToolError, match="offline"):
                await tool.call(Caller(run, tmp_path), {tool.spec.parameters["required"][0]: site})

    assert not libraries.visits
