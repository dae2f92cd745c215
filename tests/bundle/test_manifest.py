"""The digest, the tarball, and what `ari clone` accepts."""

import gzip
import io
import json
import os
import random
import tarfile
import zipfile

import pytest

from ari.bundle.archive import pack
from ari.bundle.manifest import Entry, bundle_digest, check_bundle
from ari.cli import execute
from support.bundles import VECTOR, VECTOR_FILES, write_bundle
from support.stand_in import Raw, StandIn


@pytest.fixture
def bundle(tmp_path):
    return write_bundle(tmp_path / "source")


@pytest.fixture
def tarball(bundle, tmp_path):
    pack(bundle, check_bundle(bundle), tmp_path / "my bundle.tar.gz")
    return tmp_path / "my bundle.tar.gz"


@pytest.fixture
def refused(tmp_path, capsys):
    """Clones, expects a refusal that leaves nothing behind, and gives its message."""

    def clone(ref, *flags):
        before = sorted(tmp_path.rglob("*"))
        assert execute(["clone", ref, str(tmp_path / "new" / "clone"), *flags]) == 2
        assert sorted(tmp_path.rglob("*")) == before
        return capsys.readouterr().err

    return clone


def test_the_digest_matches_the_published_test_vector(bundle):
    assert bundle_digest([Entry.of(bundle, path) for path in reversed(VECTOR_FILES)]) == VECTOR


def test_the_tarball_holds_no_time_owner_or_permission_of_the_machine(bundle, tarball, tmp_path):
    os.utime(bundle / "README.md", (1e9, 1e9))
    (bundle / "README.md").chmod(0o700)
    pack(bundle, check_bundle(bundle), tmp_path / "again.tar.gz")

    assert (tmp_path / "again.tar.gz").read_bytes() == tarball.read_bytes()
    assert tarball.read_bytes()[4:8] == bytes(4)
    with tarfile.open(tarball) as archive:
        assert archive.getnames() == ["README.md", "code/run.py", "manifest.lock"]
        assert {(m.mtime, m.uid, m.gid, m.uname, m.gname) for m in archive} == {(0, 0, 0, "", "")}


@pytest.mark.parametrize("form", ["folder", "tar.gz", "unquoted", "tar", "zip in a folder", "http"])
def test_every_form_of_a_bundle_is_cloned(form, bundle, tarball, tmp_path):
    (tmp_path / "b.tar").write_bytes(gzip.decompress(tarball.read_bytes()))
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as zipped:
        for file in bundle.rglob("*"):
            zipped.write(file, f"repo-main/{file.relative_to(bundle)}")
    with StandIn(lambda request: Raw(200, tarball.read_bytes())) as server:
        ref = {
            "folder": bundle.as_uri(),
            "tar.gz": tarball.as_uri(),
            "unquoted": f"file://{tarball}",
            "tar": (tmp_path / "b.tar").as_uri(),
            "zip in a folder": (tmp_path / "b.zip").as_uri(),
            "http": f"{server.url}/bundle.tar.gz",
        }[form]
        assert execute(["clone", ref, str(tmp_path / "clone"), "--expect-sha256", VECTOR.upper()]) == 0

    assert check_bundle(tmp_path / "clone").paths == list(VECTOR_FILES)


def test_the_destination_is_named_after_the_reference_and_never_overwritten(tarball, capsys):
    assert execute(["clone", tarball.as_uri()]) == 0
    assert os.listdir() == ["my bundle"]  # noqa: PTH208
    assert execute(["clone", tarball.as_uri()]) == 2
    assert "not an empty folder" in capsys.readouterr().err


def test_a_zip_with_a_damaged_name_is_refused(tmp_path, refused):
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as zipped:
        zipped.writestr("é.md", "text")
    sound = (tmp_path / "b.zip").read_bytes()
    for name in (b"\xff\xff.md", b"\0\0.md"):
        (tmp_path / "b.zip").write_bytes(sound.replace("é.md".encode(), name))
        assert refused((tmp_path / "b.zip").as_uri())


def test_only_the_start_of_an_endless_error_page_is_read(capsys):
    with StandIn(lambda request: Raw(404, b"No. " * 2**21, {"Content-Length": 2**40})) as server:
        assert execute(["clone", server.url, "copy"]) == 1
    assert "answered 404: No." in capsys.readouterr().err


def test_no_changed_byte_of_a_tarball_changes_what_is_cloned(tarball, tmp_path):
    original, refusals = tarball.read_bytes(), 0
    for position in random.Random(0).sample(range(10, len(original)), 40):  # The first ten are gzip's header.
        changed = bytearray(original)
        changed[position] ^= 0x10
        tarball.write_bytes(changed)
        if execute(["clone", tarball.as_uri(), str(tmp_path / f"{position}"), "--expect-sha256", VECTOR]) == 2:
            refusals += 1
            assert not (tmp_path / f"{position}").exists()
        else:
            assert gzip.decompress(changed) == gzip.decompress(original)
    assert refusals >= 38


def test_an_altered_missing_or_added_file_is_refused(bundle, refused):
    (bundle / "code/run.py").write_text("print(2)\n")
    assert "code/run.py was altered" in refused(bundle.as_uri())
    (bundle / "code/run.py").unlink()
    assert "lacks code/run.py" in refused(bundle.as_uri())
    write_bundle(bundle)
    (bundle / "code/extra.py").write_text("")
    assert "code/extra.py, which its manifest does not list" in refused(bundle.as_uri())


def test_a_forged_manifest_does_not_give_the_expected_digest(bundle, refused):
    write_bundle(bundle, VECTOR_FILES | {"code/run.py": "print(2)\n"})
    assert "not the bundle that you asked for" in refused(bundle.as_uri(), "--expect-sha256", VECTOR)
    manifest = json.loads((bundle / "manifest.lock").read_text()) | {"bundle_sha256": VECTOR}
    (bundle / "manifest.lock").write_text(json.dumps(manifest))
    assert "manifest.lock was altered" in refused(bundle.as_uri(), "--expect-sha256", VECTOR)


@pytest.mark.parametrize("given", ["", VECTOR[:16], "z" * 64])
def test_a_partial_digest_is_no_check(given, bundle, refused):
    assert "64 hexadecimal" in refused(bundle.as_uri(), "--expect-sha256", given)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("../../../escaped", tarfile.REGTYPE),
        ("{tmp}/escaped", tarfile.REGTYPE),
        ("link", tarfile.SYMTYPE),
        ("link", tarfile.LNKTYPE),
        ("pipe", tarfile.FIFOTYPE),
    ],
)
def test_a_member_that_leaves_the_bundle_or_is_no_file_is_refused(name, kind, bundle, tmp_path, refused):
    member = tarfile.TarInfo(name.format(tmp=tmp_path))
    member.type, member.linkname = kind, "../README.md"
    with tarfile.open(tmp_path / "bad.tar", "w") as archive:
        archive.add(bundle, ".")
        archive.addfile(member, io.BytesIO())
    assert repr(member.name) in refused((tmp_path / "bad.tar").as_uri())


def test_a_bundle_past_the_size_limit_is_refused_packed_or_unpacked(tmp_path, refused, monkeypatch):
    monkeypatch.setenv("ARI_MAX_BUNDLE_MB", "1")
    large = write_bundle(tmp_path / "large", {"zeros": "0" * 2**21})
    pack(large, check_bundle(large), tmp_path / "small.tar.gz")
    assert "larger than 1 MiB" in refused((tmp_path / "small.tar.gz").as_uri())
    with StandIn(lambda request: Raw(200, bytes(2**21))) as server:
        assert "larger than 1 MiB" in refused(server.url)


def test_what_is_no_bundle_is_named_as_such(tarball, tmp_path, refused):
    assert "no file here" in refused(str(tmp_path / "absent"))
    assert "no file or folder" in refused((tmp_path / "absent").as_uri())
    for content in (b"", b"<html>Sign in</html>", tarball.read_bytes()[:-30]):
        tarball.write_bytes(content)
        assert "damaged" in refused(tarball.as_uri())
