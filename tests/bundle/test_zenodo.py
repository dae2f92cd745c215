"""The Zenodo backend, against a stand-in written from Zenodo's documentation."""

import hashlib
import json

import pytest

from ari.api.publishing import clone, promote, publish
from ari.bundle import transfer
from ari.bundle.publishing import read_publication
from ari.bundle.transfer import TransferFailed
from ari.errors import BadInput
from support.stand_in import Raw, StandIn

TOKEN = "token-for-the-stand-in"


class Zenodo(StandIn):
    """`faults[action]` lists what happens to its next requests: a reply, "dropped", "damaged" or "504 after"."""

    def __init__(self):
        super().__init__(self.answer)
        self.depositions, self.files, self.faults = {}, {}, {}

    def answer(self, request):
        match request.method, request.path.strip("/").split("/"):
            case "GET", ["records", number, "files", _, "content"] if self.depositions[number]["submitted"]:
                return Raw(200, self.files[number])
            case _ if request.headers.get("authorization") != f"Bearer {TOKEN}":
                return Raw(401, {"message": "The server could not verify that you are authorized.", "status": 401})
            case "GET", ["records", number, "draft", "files", _, "content"]:
                return Raw(200, self.files[number])
            case "POST", ["deposit", "depositions"]:
                action, number = "create", None
            case _, ["deposit", "depositions", number, *_] if number not in self.depositions:
                return Raw(404, {"message": "Not found", "status": 404})
            case "GET", ["deposit", "depositions", number]:
                return Raw(200, self.depositions[number])
            case "PUT", ["files", number, "bundle.tar.gz"]:
                action = "upload"
            case "PUT", ["deposit", "depositions", number]:
                action = "describe"
            case "POST", ["deposit", "depositions", number, "actions", "publish"]:
                action = "publish"
        if number and self.depositions[number]["submitted"]:
            return Raw(403, {"message": "It is already published.", "status": 403})
        fault = (self.faults.get(action) or [None]).pop(0)
        if fault == "dropped" or isinstance(fault, Raw):
            return None if fault == "dropped" else fault
        reply = getattr(self, action)(number, request.data[:-1] if fault == "damaged" else request.data)
        return Raw(504, b"<html>Gateway Time-out</html>") if fault == "504 after" else reply

    def create(self, _, body):
        number = str(1 + sum(r.path.endswith("depositions") for r in self.visits))
        self.depositions[number] = {
            "id": int(number),
            "submitted": False,
            "files": [],
            "links": {"bucket": f"{self.url}/files/{number}"},
            "metadata": {"prereserve_doi": {"doi": f"10.5281/zenodo.{number}"}},
        }
        return Raw(201, self.depositions[number])

    def upload(self, number, body):
        self.files[number], checksum = body, hashlib.md5(body).hexdigest()
        self.depositions[number]["files"] = [{"filename": "bundle.tar.gz", "checksum": checksum}]
        return Raw(201, {"checksum": f"md5:{checksum}"})

    def describe(self, number, body):
        self.depositions[number]["metadata"] |= json.loads(body)["metadata"]
        return Raw(200, self.depositions[number])

    def publish(self, number, _):
        if not {"title", "upload_type", "description", "creators"} <= self.depositions[number]["metadata"].keys():
            return Raw(400, {"message": "Validation error.", "status": 400})
        self.depositions[number] |= {"submitted": True, "state": "done", "doi": f"10.5072/zenodo.{number}"}
        return Raw(202, self.depositions[number])


@pytest.fixture
def zenodo(run, monkeypatch):
    monkeypatch.setattr(transfer, "RETRY_DELAYS", (0, 0))
    run.dir.write("ear/publish.yaml", "license: MIT\nbackend: zenodo")
    with Zenodo() as server:
        monkeypatch.setenv("ARI_ZENODO_URL", server.url)
        monkeypatch.setenv("ZENODO_TOKEN", TOKEN)
        yield server


def test_a_bundle_is_a_draft_until_promoted_and_is_then_cloned_by_its_doi(run, zenodo, monkeypatch):
    staged = publish(run.dir.path)
    [deposition] = zenodo.depositions.values()
    assert (staged.ref, staged.visibility) == (f"doi:zenodo/draft/{deposition['id']}", "staged")
    assert (deposition["submitted"], deposition["metadata"]["license"]) == (False, "mit")
    clone(staged.ref, "draft", expect_sha256=staged.bundle_sha256)

    public = promote(run.dir.path)
    assert (public.ref, public.visibility) == (f"doi:{deposition['doi']}", "public")
    assert publish(run.dir.path) == public
    assert len(zenodo.depositions) == 1
    assert not any(TOKEN.encode() in file.read_bytes() for file in run.dir.path.rglob("*") if file.is_file())
    monkeypatch.delenv("ZENODO_TOKEN")
    clone(public.ref, "public", expect_sha256=staged.bundle_sha256)


def test_passing_faults_are_waited_out(run, zenodo):
    zenodo.faults = {"create": [Raw(429, {}, {"Retry-After": "0"})], "upload": ["dropped", Raw(503, b"Down")]}
    staged = publish(run.dir.path)
    assert [hashlib.sha256(file).hexdigest() for file in zenodo.files.values()] == [staged.extra["tarball_sha256"]]


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        ({"upload": ["dropped"] * 3}, "connection to Zenodo failed"),
        ({"upload": ["damaged"]}, "damaged"),
        ({"describe": [Raw(400, {"errors": [{"field": "license"}]})]}, "400.*license"),
    ],
)
def test_a_failed_publication_is_finished_in_the_same_draft(faults, cause, run, zenodo):
    zenodo.faults = faults
    with pytest.raises(TransferFailed, match=cause):
        publish(run.dir.path)
    assert read_publication(run.dir) is None

    staged = publish(run.dir.path)
    assert len(zenodo.depositions) == 1
    clone(staged.ref, "copy", expect_sha256=staged.bundle_sha256)


def test_a_promotion_whose_answer_was_lost_is_not_sent_twice(run, zenodo):
    publish(run.dir.path)
    zenodo.faults = {"publish": [Raw(500, b"Error"), "504 after"]}
    with pytest.raises(TransferFailed, match="500"):
        promote(run.dir.path)
    assert read_publication(run.dir).promote_failed_at
    assert promote(run.dir.path).visibility == "public"
    assert sum(request.path.endswith("publish") for request in zenodo.visits) == 2


def test_a_draft_that_was_deleted_is_made_anew(run, zenodo):
    first = publish(run.dir.path)
    zenodo.depositions.clear()
    assert publish(run.dir.path).ref != first.ref


def test_a_wrong_token_a_missing_one_and_a_missing_licence_say_what_to_do(run, zenodo, monkeypatch):
    monkeypatch.setenv("ZENODO_TOKEN", "another-token")
    with pytest.raises(TransferFailed, match=r"401.*ZENODO_TOKEN"):
        publish(run.dir.path)
    monkeypatch.delenv("ZENODO_TOKEN")
    with pytest.raises(BadInput, match="Set ZENODO_TOKEN"):
        publish(run.dir.path)
    run.dir.write("ear/publish.yaml", "")
    with pytest.raises(BadInput, match="license: MIT"):
        publish(run.dir.path, "zenodo")
    assert len(zenodo.visits) == 1


def test_offline_reaches_no_server_but_still_makes_a_tarball(run, zenodo):
    with pytest.raises(BadInput, match="offline"):
        publish(run.dir.path, offline=True)
    assert publish(run.dir.path, "local-tarball", offline=True).ref == (run.dir / "bundle.tar.gz").as_uri()
    assert zenodo.visits == []
