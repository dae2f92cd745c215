"""The gh backend: real git, with a stand-in for `gh` written from its manual, over repositories on disk."""

import os
import subprocess

import pytest

from ari.api.publishing import clone, promote, publish
from ari.bundle.transfer import TransferFailed
from ari.errors import BadInput
from support.needs import need_programs
from support.stand_in import Raw, StandIn

GH = """\
#!/bin/sh
repository="$HUB/$3.git"
[ -e "$HUB/logged-out" ] && { echo "To get started with GitHub CLI, please run: gh auth login" >&2; exit 4; }
case "$1 $2" in
"repo view")
    [ -d "$repository" ] || { echo "GraphQL: Could not resolve to a Repository with the name '$3'." >&2; exit 1; }
    git -C "$repository" show-ref --quiet && empty=false || empty=true
    printf '{"url": "%s", "visibility": "%s", "isEmpty": %s}' "$repository" "$(cat "$repository/visibility")" $empty;;
"repo create")
    [ "$4" = --private ] && [ ! -d "$repository" ] || { echo "Name already exists on this account" >&2; exit 1; }
    git init --quiet --bare --initial-branch main "$repository" && echo PRIVATE >"$repository/visibility";;
"repo edit")
    [ -e "$HUB/old" ] && [ -n "$6" ] && { echo "unknown flag: $6" >&2; exit 1; }
    [ ! -e "$HUB/old" ] && [ -z "$6" ] && { echo "requires --accept-visibility-change-consequences" >&2; exit 1; }
    echo PUBLIC >"$repository/visibility";;
esac
"""


@pytest.fixture
def hub(tmp_path, monkeypatch):
    need_programs("git")
    hub = tmp_path / "hub"
    hub.mkdir()
    (hub / "gh").write_text(GH)
    (hub / "gh").chmod(0o755)
    for name, value in {"PATH": f"{hub}:{os.environ['PATH']}", "HUB": hub, "ARI_GH_REPO": "lab/result"}.items():
        monkeypatch.setenv(name, str(value))
    return hub


def git(hub, *arguments):
    return subprocess.run(["git", "-C", hub / "lab/result.git", *arguments], capture_output=True, check=True).stdout


def visibility(hub):
    return (hub / "lab/result.git/visibility").read_text().strip()


@pytest.mark.parametrize("version", ["old", "current"])
def test_a_repository_is_private_until_promoted_and_is_then_cloned(version, run, hub):
    (hub / version).touch()
    staged = publish(run.dir.path, "gh")
    assert (staged.ref, staged.visibility, visibility(hub)) == ("gh:lab/result", "staged", "PRIVATE")
    assert (promote(run.dir.path).visibility, visibility(hub)) == ("public", "PUBLIC")
    assert publish(run.dir.path, "gh").visibility == "public"

    files = {"/lab/result/raw/main/bundle.tar.gz": Raw(302, b"", {"Location": "/file"})}
    files["/file"] = Raw(200, git(hub, "show", "main:bundle.tar.gz"))
    with StandIn(lambda request: files[request.path]) as site:
        clone(staged.ref, "copy", expect_sha256=staged.bundle_sha256, github_url=site.url)


def test_a_private_repository_is_cloned_through_git(run, hub):
    staged = publish(run.dir.path, "gh")
    with StandIn(lambda request: Raw(404, b"Not Found")) as site:
        subprocess.run(["git", "config", "--global", f"url.{hub.as_uri()}.insteadOf", site.url], check=True)
        clone(staged.ref, "copy", expect_sha256=staged.bundle_sha256, github_url=site.url)
    assert [request.path.split("/")[4] for request in site.visits] == ["main", "master"]


def test_an_interrupted_push_is_repeated_and_no_earlier_bundle_stays_in_the_history(run, hub):
    first = publish(run.dir.path, "gh")
    run.dir.write("ear/publish.yaml", "exclude: [nodes]")
    hook = hub / "lab/result.git/hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho the remote end hung up >&2; exit 1\n")
    hook.chmod(0o755)
    subprocess.run(["git", "-C", hook.parents[1], "config", "core.hooksPath", hook.parent], check=True)
    with pytest.raises(TransferFailed, match="hung up"):
        publish(run.dir.path, "gh")
    with pytest.raises(BadInput, match="changed since it was staged"):
        promote(run.dir.path)

    hook.unlink()
    second = publish(run.dir.path, "gh")
    assert second.bundle_sha256 != first.bundle_sha256
    assert git(hub, "log", "--format=%s", "main").decode() == f"Bundle {second.bundle_sha256}\n"


def test_a_repository_with_other_work_in_it_is_left_alone(run, hub):
    subprocess.run(["gh", "repo", "create", "lab/result", "--private"], check=True)
    tree = git(hub, "hash-object", "-w", "-t", "tree", os.devnull).strip()
    theirs = git(hub, "-c", "user.name=x", "-c", "user.email=x@example.org", "commit-tree", "-m", "Work", tree)
    git(hub, "update-ref", "refs/heads/main", theirs.strip())

    with pytest.raises(BadInput, match="did not put there"):
        publish(run.dir.path, "gh")
    assert git(hub, "rev-parse", "main") == theirs


def test_a_changed_bundle_is_never_pushed_to_a_public_repository(run, hub):
    publish(run.dir.path, "gh")
    promote(run.dir.path)
    run.dir.write("ear/code/notes.txt", "Not for the public yet.")
    with pytest.raises(BadInput, match="not private"):
        publish(run.dir.path, "gh")


def test_a_missing_login_and_a_malformed_name_say_what_to_do(run, hub):
    with pytest.raises(BadInput, match="OWNER/NAME"):
        publish(run.dir.path, "gh", gh_repo="--public")
    (hub / "logged-out").touch()
    with pytest.raises(BadInput, match="gh auth login"):
        publish(run.dir.path, "gh")
