"""What the server refuses."""

import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

import httpx2 as httpx
import psutil
import pytest

from ari.api import Run
from ari.rundir.paths import JOURNAL
from ari.web import server
from ari.web.routes.wizard import MAX_UPLOAD
from support.dashboard import Dashboard
from support.finished_runs import SECRET, finished_run

OUTSIDE = "a line from outside the workspace"


@pytest.fixture
def run(dashboard):
    return Run(finished_run(dashboard.workspace))


def tree_of(folder):
    return sorted(folder.rglob("*"))


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Authorization": "Bearer é".encode()}, 401),
        ({"Host": "lab.example"}, 403),
        ({"Host": "localhost.lab.example"}, 403),
        ({"Origin": "http://lab.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_without_the_token_or_from_another_host_or_origin_nothing_is_read_or_started(
    dashboard, client, run, model, headers, status
):
    names = {"run": run.id, "draft": "0123456789ab", "node": "best", "name": "quickstart", "path": "meta.json"}
    order = {"text": "Find something.", "settings": model.settings, "approved": [f"OPENAI_API_KEY to {model.url}"]}
    before = tree_of(dashboard.workspace)

    replies = [client.get(dashboard.origin, headers=headers)]
    for route in server.CALLS:
        address = re.sub(r"\{(\w+)[^}]*\}", lambda part: names.get(part[1], "0"), route.path)
        replies.append(client.request(min(route.methods), address, json=order, headers=headers))

    assert len(replies) > 25
    assert {reply.status_code for reply in replies} == {status}
    assert not any(run.id in reply.text for reply in replies)
    assert tree_of(dashboard.workspace) == before
    assert model.requests == []


def test_the_printed_address_opens_the_page_under_a_strict_policy_and_sets_no_cookie(dashboard):
    reply = httpx.get(dashboard.url, trust_env=False)

    assert reply.status_code == 200
    assert "default-src 'none'" in reply.headers["content-security-policy"]
    assert "unsafe" not in reply.headers["content-security-policy"]
    assert reply.headers["referrer-policy"] == "no-referrer"
    assert not reply.cookies


def test_it_listens_on_loopback_alone(dashboard):
    listening = [c.laddr for c in psutil.Process(dashboard.process.pid).net_connections() if c.status == "LISTEN"]

    assert listening == [("127.0.0.1", urlsplit(dashboard.origin).port)]


def test_a_tunnel_may_forward_it_to_another_local_port(client):
    assert client.get("/runs", headers={"Host": "localhost:9999", "Origin": "http://localhost:9999"}).is_success


def test_ctrl_c_ends_it_without_a_traceback(tmp_path, capfd):
    with Dashboard(tmp_path / "none yet", tmp_path) as started:
        assert httpx.get(f"{started.origin}/api/runs?token={started.token}", trust_env=False).json()["runs"] == []
        started.process.send_signal(signal.SIGINT)
        assert started.process.wait() == 130
    assert "Traceback" not in capfd.readouterr().err


def test_a_taken_port_is_explained(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [sys.executable, "-m", "ari", "viz", "--port", str(taken.getsockname()[1])]
        done = subprocess.run(command, capture_output=True, text=True, check=False)

    assert (done.returncode, done.stdout) == (2, "")
    assert "--port" in done.stderr


def test_links_pipes_and_dots_lead_nowhere(dashboard, client, run, tmp_path):
    (tmp_path / "notes.txt").write_text(OUTSIDE)
    folder = run.dir.node(run.node("best").id)
    folder.mkdir(parents=True)
    for place in (run.dir.path, folder):
        (place / "plain.txt").write_text("shown")
        (place / "link.txt").symlink_to(tmp_path / "notes.txt")
        (place / "linked").symlink_to(tmp_path)
        (place / ".env").write_text(f"A={OUTSIDE}")
        (place / "link-loop").symlink_to("link-loop")
        os.mkfifo(place / "pipe")
    climb = os.path.relpath(tmp_path / "notes.txt", run.dir.path).replace("/", "%2F")

    for query in ({}, {"node": "best"}):
        listed = client.get(f"/runs/{run.id}/files", params=query).json()
        assert "plain.txt" in listed
        assert not [name for name in listed if name.startswith(("link", ".", "pipe", "blobs"))]
        assert client.get(f"/runs/{run.id}/download/plain.txt", params=query).text == "shown"
        for name in (
            "link.txt",
            "link-loop",
            "linked/notes.txt",
            ".env",
            "pipe",
            climb,
            f"{tmp_path}/notes.txt",
            "a%00b",
        ):
            for way in ("files", "download"):
                assert client.get(f"/runs/{run.id}/{way}/{name}", params=query).status_code == 404, name


def test_a_run_or_a_node_folder_that_is_a_link_is_not_served(dashboard, client, run, tmp_path):
    stranger = finished_run(tmp_path)
    stranger.write("notes.txt", OUTSIDE)
    (dashboard.workspace / "checkpoints" / "linked").symlink_to(stranger.path)
    run.dir.experiments.mkdir(parents=True)
    run.dir.node(run.node("best").id).symlink_to(stranger.path)

    assert "linked" not in [row["run_id"] for row in client.get("/runs").json()["runs"]]
    assert client.get("/runs/linked").status_code == 404
    assert client.post("/runs/linked/steer", json={"text": "Go."}).status_code == 404
    assert client.get(f"/runs/{run.id}/download/notes.txt?node=best").status_code == 404
    assert "notes.txt" not in client.get(f"/runs/{run.id}/files?node=best").json()


def test_a_journal_or_a_blob_that_points_outside_shows_nothing(client, run, tmp_path):
    (tmp_path / "notes.txt").write_text(OUTSIDE)
    best = run.node("best")
    journal = run.dir / JOURNAL
    journal.write_text(journal.read_text().replace(best.measurement.output, str(tmp_path / "notes.txt")))
    run.blobs.path(best.changes["solve.py"]).unlink()
    run.blobs.path(best.changes["solve.py"]).symlink_to(tmp_path / "notes.txt")

    for address in ("nodes/best", "nodes/best/diff", "download/solve.py?node=best"):
        assert client.get(f"/runs/{run.id}/{address}").status_code == 404


def test_the_goals_hidden_files_are_never_served(client, run):
    blob = run.state.inputs["answers.csv"].sha256
    run.dir.write("copy.csv", SECRET)

    assert client.get(f"/runs/{run.id}/files?node=best").json() == ["evaluate.py", "solve.py"]
    for address in ("answers.csv?node=best", f"blobs/{blob}", f".%2Fblobs/{blob}", "copy.csv"):
        assert client.get(f"/runs/{run.id}/download/{address}").status_code == 404


def test_a_key_never_reaches_the_page(dashboard, client, run):
    run.dir.write("notes.txt", f"key: {dashboard.key}")

    assert client.get(f"/runs/{run.id}/files/notes.txt").json()["text"] == "key: [key]"
    assert client.get(f"/runs/{run.id}/download/notes.txt").status_code == 400
    settings = client.get("/settings")
    assert settings.json()["keys"]["OPENAI_API_KEY"] is True
    assert dashboard.key not in settings.text


def test_saved_settings_hold_no_key_and_no_password(dashboard, client):
    def save(**settings):
        return client.post("/settings", json={"settings": {"model": "openai/mine"} | settings})

    assert save(max_nodes="7").is_success
    assert "key" in save(partition=dashboard.key).json()["error"]
    assert "password" in save(base_url="http://me:secret@127.0.0.1:1/v1").json()["error"]
    assert "max-nodes" in save(max_nodes="many").json()["error"]
    assert json.loads((dashboard.workspace / "settings.json").read_text()) == {"model": "openai/mine", "max_nodes": "7"}


@pytest.mark.parametrize("name", ["workflow", "workspace", "registry_url", "zenodo_url"])
def test_a_page_cannot_name_a_workflow_a_folder_or_another_server(client, name):
    reply = client.post("/drafts/0123456789ab/launch", json={"text": "Find something.", "settings": {name: "x"}})

    assert "cannot be set in the dashboard" in reply.json()["error"]


def test_a_key_goes_to_a_named_server_only_once_that_very_server_is_approved(dashboard, client, model):
    run = finished_run(dashboard.workspace, settings=model.settings)
    for approved in ([], ["OPENAI_API_KEY to http://127.0.0.1:1/v1"]):
        choice = {"settings": model.settings, "approved": approved}
        refusals = [
            client.post("/settings/test", json=choice).json()["problem"],
            client.post("/drafts/0123456789ab/launch", json=choice | {"text": "Find something."}).json()["error"],
            client.post(f"/runs/{run.id}/resume", json={"approved": approved}).json()["error"],
        ]
        assert all(f"OPENAI_API_KEY to {model.url}" in refusal for refusal in refusals)
    assert model.requests == []

    choice = {"settings": model.settings, "approved": [f"OPENAI_API_KEY to {model.url}"]}
    assert "answers" in client.post("/settings/test", json=choice).json()["answer"]
    assert model.requests[0].headers["Authorization"] == f"Bearer {dashboard.key}"


@pytest.mark.parametrize("name", [".env", "data/.env", "..%2Fout.txt", "%2Fout.txt", "goal.md", "a%0Ab"])
def test_an_upload_stays_in_its_draft_and_is_no_dot_file(dashboard, client, name):
    before = tree_of(dashboard.workspace)

    assert client.put(f"/drafts/0123456789ab/files/{name}", content=b"ARI_MODEL=x").is_client_error
    assert tree_of(dashboard.workspace) == before


def test_an_upload_over_the_limit_is_refused_at_its_first_bytes(dashboard):
    headers = {"Authorization": f"Bearer {dashboard.token}", "Content-Length": str(MAX_UPLOAD + 1)}
    with closing(http.client.HTTPConnection(urlsplit(dashboard.origin).netloc, timeout=60)) as connection:
        connection.request("PUT", "/api/drafts/0123456789ac/files/big.bin", b"start", headers)
        reply = connection.getresponse()

        assert reply.status == 400
        assert "limit of 500 MB" in json.load(reply)["error"]
    assert not [path for path in (dashboard.workspace / "goals" / "0123456789ac").rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    "body", [b"", b"[", b'{"text": 1}', b"[" * 5000, b'{"text": "' + b"a" * 3_000_000 + b'"}'], ids=len
)
def test_a_malformed_or_oversized_request_gets_a_message(client, run, body):
    reply = client.post(f"/runs/{run.id}/steer", content=body)

    assert reply.status_code == 400
    assert re.search("malformed|limit", reply.json()["error"])


def test_a_damaged_run_is_listed_as_such_beside_the_others(dashboard, client, run):
    broken = finished_run(dashboard.workspace)
    assert client.get(f"/runs/{broken.id}").is_success
    with (broken / JOURNAL).open("a") as journal:
        journal.write("not an event\n")

    rows = {row["run_id"]: row for row in client.get("/runs").json()["runs"]}

    assert rows[run.id]["status"] == "done"
    assert rows[broken.id]["status"] == "unreadable"
    assert "is damaged" in client.get(f"/runs/{broken.id}").json()["error"]
