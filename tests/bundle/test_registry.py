"""The real registry server, driven over HTTP and by its own commands."""

import hashlib
import itertools
from pathlib import Path

import httpx2
import pytest

from ari.bundle.archive import pack
from ari.bundle.manifest import check_bundle
from ari.cli import execute
from ari.registry.tokens import Tokens
from support.bundles import registry_server, write_bundle
from support.stand_in import Raw, StandIn
from support.workflows import code_blocks

_numbers = itertools.count()


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("registry")


@pytest.fixture(scope="module")
def url(data):
    with registry_server(data, ARI_MAX_BUNDLE_MB="1") as url:
        yield url


@pytest.fixture(scope="module")
def tokens(data):
    return {user: Tokens(data).issue(user)[1] for user in ("owner", "other")}


@pytest.fixture(scope="module")
def ask(url, tokens):
    with httpx2.Client(base_url=url, trust_env=False) as client:

        def ask(user, method, path, **request):
            headers = {"Authorization": f"Bearer {tokens.get(user, user)}"} if user else {}
            return client.request(method, path, headers=headers, **request)

        yield ask


@pytest.fixture
def tarball(tmp_path):
    folder = write_bundle(tmp_path / "bundle", {"README.md": f"Bundle {next(_numbers)}"})
    pack(folder, check_bundle(folder), tmp_path / "bundle.tar.gz")
    return (tmp_path / "bundle.tar.gz").read_bytes()


@pytest.fixture
def artifact(ask, tarball):
    return "/artifact/" + ask("owner", "POST", "/artifact", files={"bundle": tarball}).json()["id"]


def test_it_listens_on_loopback_and_says_what_it_is(url, ask):
    assert url.startswith("http://127.0.0.1:")
    assert ask(None, "GET", "/healthz").json() == {"ok": True}
    assert ask(None, "GET", "/version").json()["service"] == "ari-registry"


def test_a_bundle_is_stored_once_under_its_hash_for_one_owner(ask, tarball):
    first, again, stolen = (ask(u, "POST", "/artifact", files={"bundle": tarball}) for u in ("owner", "owner", "other"))
    name = hashlib.sha256(tarball).hexdigest()[:16]

    assert first.json() == {"id": name, "ref": f"ari://{name}", "visibility": "staged", "duplicate": False}
    assert again.json() == first.json() | {"duplicate": True}
    assert stolen.status_code == 400
    assert ask("owner", "GET", f"/artifact/{name}").content == tarball


@pytest.mark.parametrize(
    ("visibility", "statuses"),
    [("staged", [401, 403, 200]), ("private-token", [401, 200, 200]), ("unlisted", [200] * 3), ("public", [200] * 3)],
)
def test_visibility_guards_the_bundle_its_headers_and_its_manifest(visibility, statuses, ask, artifact):
    assert ask("owner", "POST", f"{artifact}/promote", json={"target": visibility}).json()["visibility"] == visibility
    for method, path in (("GET", artifact), ("HEAD", artifact), ("GET", f"{artifact}/manifest.lock")):
        assert [ask(user, method, path).status_code for user in (None, "other", "owner")] == statuses


def test_only_the_owner_promotes_or_deletes_and_visibility_never_goes_down(ask, artifact):
    def promote(user, target):
        return ask(user, "POST", f"{artifact}/promote", params={"target": target}).status_code

    assert [promote(None, "public"), promote("other", "public"), promote("owner", "everyone")] == [401, 403, 400]
    assert [promote("owner", "public"), promote("owner", "unlisted")] == [200, 400]
    assert [ask(user, "DELETE", artifact).status_code for user in ("other", "owner", "owner")] == [403, 200, 404]


def test_a_refused_upload_leaves_nothing(ask, tarball, data):
    before = sorted(data.rglob("*"))
    replies = [
        ask(None, "POST", "/artifact", files={"bundle": tarball}),
        ask("owner", "POST", "/artifact", files={"bundle": tarball[:-20]}),
        ask("owner", "POST", "/artifact", data={"bundle": "text"}),
        ask("owner", "POST", "/artifact", files={"bundle": bytes(2**20)}),
        ask("owner", "POST", "/artifact", content=iter([b"of no stated length"])),
    ]
    assert [reply.status_code for reply in replies] == [401, 400, 400, 413, 411]
    assert all(reply.json()["detail"] for reply in replies)
    assert sorted(data.rglob("*")) == before


def test_a_token_is_shown_once_stored_hashed_and_revoked_at_once(ask, artifact, data, capsys):
    def token(*words):
        assert execute(["registry", "token", *words, "--data-dir", str(data)]) == 0
        return capsys.readouterr().out

    issued = token("issue", "owner").strip()
    assert ask(issued, "GET", artifact).status_code == 200
    assert issued.encode() not in (data / "tokens.db").read_bytes()
    listing = token("list")
    assert issued not in listing
    token("revoke", listing.splitlines()[-1].split()[0])
    assert ask(issued, "GET", artifact).status_code == 401


def test_clone_tries_the_configured_registries_in_turn(url, tokens, artifact, tmp_path, monkeypatch, capsys):
    (tmp_path / "registries.yaml").write_text(
        f"registries:\n- {{name: theirs, url: '{url}', token: '{tokens['other']}'}}\n"
        f"- {{name: ours, url: '{url}/', token: $LAB_TOKEN}}\n"
    )
    monkeypatch.setenv("ARI_REGISTRIES_FILE", str(tmp_path / "registries.yaml"))
    monkeypatch.setenv("LAB_TOKEN", tokens["owner"])
    name = artifact.rpartition("/")[2]

    assert execute(["clone", f"ari://{name}", "first"]) == 0
    assert execute(["clone", f"ari://ours/{name}", "second"]) == 0
    assert execute(["clone", f"ari://theirs/{name}", "third"]) == 1
    assert "403" in capsys.readouterr().err


def test_the_listing_in_the_docs_names_a_registry_and_its_token(url, tokens, artifact, monkeypatch):
    Path(".ari").mkdir()
    listing = code_blocks("publishing.md", "yaml")[0]
    Path(".ari/registries.yaml").write_text(listing.replace("https://registry.example", url))
    monkeypatch.setenv("LAB_TOKEN", tokens["owner"])

    assert execute(["clone", f"ari://lab/{artifact.rpartition('/')[2]}", "copy"]) == 0


def test_an_address_that_only_the_reference_names_gets_no_stored_token(tarball, monkeypatch):
    monkeypatch.setenv("ARI_REGISTRY_TOKEN", "stored")
    name = hashlib.sha256(tarball).hexdigest()[:16]
    with StandIn(lambda visit: Raw(200, tarball)) as server:
        assert execute(["clone", f"ari://{server.url}/{name}", "first"]) == 0
        assert execute(["clone", f"ari://{server.url}/{name}", "second", "--token", "given"]) == 0
        assert execute(["clone", f"ari://{name}", "third", "--registry", server.url]) == 0

    assert [visit.headers.get("authorization") for visit in server.visits] == [None, "Bearer given", "Bearer stored"]
