"""What gets into a bundle, and what never does."""

import socket

import pytest

from ari.api.publishing import publish
from ari.bundle.manifest import check_bundle
from ari.bundle.policy import Policy, read_policy
from ari.errors import BadInput
from support.finished_runs import KINDS, SECRET, finished_run


def add(run, files):
    for path, text in files.items():
        run.write(f"ear/{path}", text)


def bundled(run):
    publish(run.path, "local-tarball")
    return check_bundle(run / "ear_published")


def all_bytes(run):
    return b"".join(file.read_bytes() for file in (run / "ear_published").rglob("*") if file.is_file())


def test_a_bundle_holds_the_measured_bytes_and_nothing_of_the_host(run):
    files = {entry.path: entry.sha256 for entry in bundled(run.dir).files}

    assert {"README.md", "RESULTS.md", "LICENSE", "reproduce.sh", "evidence.json", "requirements.txt"} < files.keys()
    for path, blob in run.state.sources(run.state.winner.changes).items():
        assert files[f"code/{path}"] == blob
    assert files["baseline/solve.py"] == run.state.inputs["solve.py"].sha256
    assert run.state.winner.id in (run.dir / "EVOLUTION.md").read_text()
    assert "/pytest-" not in all_bytes(run.dir).decode()
    assert f'"{socket.gethostname()}"' not in all_bytes(run.dir).decode()


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_result_is_bundled_without_its_hidden_file(kind, tmp_path, model):
    run = finished_run(tmp_path, kind, settings=model.settings)
    bundled(run)

    assert SECRET.encode() not in all_bytes(run)
    assert "`answers.csv` | hidden" in (run / "ear_published/README.md").read_text()


def test_a_hidden_file_is_published_only_while_it_is_named(tmp_path, model):
    run = finished_run(tmp_path, settings=model.settings)
    add(run, {"publish.yaml": 'include: ["**"]', "data/copy.csv": SECRET})
    bundled(run)
    assert SECRET.encode() not in all_bytes(run)

    add(run, {"publish.yaml": 'include: ["**", data/answers.csv]'})
    assert [path for path in bundled(run).paths if path.startswith("data/")] == ["data/answers.csv"]

    add(run, {"publish.yaml": 'include: ["**"]'})
    bundled(run)
    assert SECRET.encode() not in all_bytes(run)


def test_the_deny_list_holds_whatever_is_included(run):
    denied = [".env", "code/.env.local", "secrets/a", "code/secrets/b/c", "a.pem", "code/b.key", "data/id_rsa"]
    add(run.dir, dict.fromkeys([*denied, "code/.netrc", "notes.md", "drafts/a.md"], "text"))
    add(run.dir, {"publish.yaml": f"include: {['**', *denied]}\nexclude: drafts/"})
    (run.dir / "ear/code/alias").symlink_to("../.env")
    manifest = bundled(run.dir)

    assert "notes.md" in manifest.paths
    assert not {*denied, "code/.netrc", "code/alias", "drafts/a.md", "publish.yaml"} & set(manifest.paths)
    assert manifest.excluded_count == len(denied) + 3


def test_a_link_that_leads_outside_is_followed_only_if_named(run, tmp_path):
    (tmp_path / "outside.txt").write_text("mine")
    add(run.dir, {"data/notes.txt": ""})
    (run.dir / "ear/data/link.txt").symlink_to(tmp_path / "outside.txt")
    (run.dir / "ear/data/folder").symlink_to(tmp_path)
    assert [path for path in bundled(run.dir).paths if path.startswith("data/")] == ["data/notes.txt"]

    add(run.dir, {"publish.yaml": "include: [data/link.txt]"})
    assert bundled(run.dir).paths == ["data/link.txt"]


@pytest.mark.parametrize("key", ["a-key-of-no-known-shape", "sk-proj-" + "Ab1" * 12, "ghp_" + "a1" * 18])
def test_a_key_in_any_file_stops_publishing_and_leaves_no_bundle(key, run, monkeypatch):
    monkeypatch.setenv("LAB_API_KEY", "a-key-of-no-known-shape")
    bundled(run.dir)
    add(run.dir, {"code/solve.py": f"KEY = '{key}'"})

    with pytest.raises(BadInput, match=r"code/solve\.py holds a key") as refusal:
        bundled(run.dir)
    assert key not in str(refusal.value)
    assert not (run.dir / "ear_published").exists()


def test_a_file_past_the_size_limit_stops_curation(run):
    add(run.dir, {"publish.yaml": "max_file_mb: 1", "data/large.bin": "0" * (2**20 + 1)})
    with pytest.raises(BadInput, match=r"large\.bin is larger than 1 MiB"):
        bundled(run.dir)


@pytest.mark.parametrize(
    ("licence", "words"),
    [
        ("", "all rights are reserved"),
        ("MIT", "Permission is hereby granted"),
        ("GPL-3.0-or-later", "GNU GENERAL PUBLIC LICENSE"),
        ("CC-BY-4.0", "licensed under CC-BY-4.0"),
    ],
)
def test_the_licence_is_the_users_choice(licence, words, run):
    add(run.dir, {"publish.yaml": f"license: {licence}"})
    bundled(run.dir)
    assert words in (run.dir / "ear_published/LICENSE").read_text()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_publish_yaml_is_read_as_people_save_it(encoding, tmp_path):
    (tmp_path / "publish.yaml").write_text("# Mine\r\nExclude: ./données/\r\ninclude:\r\nlicense: MIT\r\n", encoding)
    assert read_policy(tmp_path) == Policy(exclude=("données",), license="MIT")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("exlude: [a]", "Did you mean exclude"),
        ("exclude: [a]\nexclude: [b]", "each key once"),
        ("exclude:\n  - *.csv", "line 2"),
        ("- code", "name: value"),
        ("visibility: secret", "must be one of"),
        ("visibility: embargoed-until:soon", "visibility"),
    ],
)
def test_a_faulty_publish_yaml_names_its_cause(text, cause, tmp_path):
    (tmp_path / "publish.yaml").write_text(text)
    with pytest.raises(BadInput, match=cause):
        read_policy(tmp_path)
