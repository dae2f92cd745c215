"""From a run to a stranger's machine."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pypdfium2
import pytest

from ari import api
from ari.api.publishing import promote, publish, reproduce
from ari.bundle.cloning import fetch_code_bundle
from ari.bundle.publishing import read_publication
from ari.cli import execute
from ari.errors import BadInput, ToolError
from ari.registry.tokens import Tokens
from ari.tools.tool import Caller
from support.bundles import registry_server, reproduce_sh, searched
from support.workflows import code_blocks


@pytest.fixture(scope="module")
def _written(tmp_path_factory):
    return searched(tmp_path_factory.mktemp("written"), settings={"until": "paper"})


@pytest.fixture
def written(_written, tmp_path):
    """A copy of a whole run, made offline, whose model is gone."""
    shutil.copytree(_written.dir.workspace, tmp_path / "workspace")
    return api.open_run(workspace=tmp_path / "workspace")


def printed(run):
    return " ".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(run.paper.read_bytes()))


def test_a_stranger_clones_by_the_digest_in_the_pdf_and_the_number_comes_back(written, tmp_path, monkeypatch):
    run, data, copy = str(written.dir.path), tmp_path / "registry", Path("copy")
    [digest] = re.findall(r"\b[0-9a-f]{64}\b", printed(written))
    assert not (written.dir / "publish_record.json").exists()
    with registry_server(data) as url:
        monkeypatch.setenv("ARI_REGISTRY_URL", url)
        with monkeypatch.context() as as_author:
            as_author.setenv("ARI_REGISTRY_TOKEN", Tokens(data).issue("author")[1])
            assert execute(["publish", run, "--to", "ari-registry"]) == 0
            [ref] = re.findall(r"ari://[0-9a-f]{16}", printed(written))
            as_author.delenv("ARI_REGISTRY_TOKEN")
            assert execute(["clone", ref, "copy"]) == 1
            as_author.setenv("ARI_REGISTRY_TOKEN", Tokens(data).issue("author")[1])
            assert execute(["promote", run]) == 0
        assert digest in printed(written)
        assert execute(["clone", ref, "copy", "--expect-sha256", digest]) == 0

        [stored] = data.glob("artifacts/*/bundle.tar.gz")
        stored.write_bytes(stored.read_bytes()[:9] + b"\x03" + stored.read_bytes()[10:])
        assert execute(["clone", ref, "altered", "--expect-sha256", digest]) == 2
        assert not Path("altered").exists()

    result = reproduce_sh(copy)
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(rf"{abs(1.4 - 2**0.5):.10g} +\d+/\d+ +identical +exact +error of C\d, confirmed", result.stdout)
    assert execute(["verify", "copy", "--paper", f"{run}/full_paper.tex"]) == 0
    assert execute(["verify", run]) == 0
    assert api.open_run(run).status == "done"


def test_the_commands_in_the_docs_work(written, monkeypatch, capsys):
    publishing, keeping = (block.splitlines() for block in code_blocks("publishing.md", "sh"))
    issue, serve = (shlex.split(line, comments=True)[1:] for line in keeping)
    assert execute(issue) == 0
    monkeypatch.setenv("ARI_REGISTRY_TOKEN", capsys.readouterr().out.strip())
    with registry_server(Path.home() / ".ari/registry", command=serve) as url:
        monkeypatch.setenv("ARI_REGISTRY_URL", url)
        values = {"RUN": str(written.dir.path), "https://registry.example": url}
        values["full_paper.tex"] = str(written.dir / "full_paper.tex")
        for line in publishing:
            words = [values.get(word, word) for word in shlex.split(line, comments=True)]
            assert (execute(words[1:]) if words[0] == "ari" else subprocess.call(words)) == 0, line
            publication = read_publication(written.dir)
            values |= {"ari://ID": publication.ref, "DIGEST": publication.bundle_sha256}
    assert publication.visibility == "public"


def test_the_publish_setting_turns_the_publishing_stage_on(written):
    written.dir.write("ear/publish.yaml", "backend: local-tarball")
    assert execute(["paper", str(written.dir.path)]) == 0
    assert read_publication(written.dir) is None

    assert execute(["paper", str(written.dir.path), "--set", "publish=true"]) == 0
    assert read_publication(written.dir).bundle_sha256 in printed(written)


def test_a_workflow_without_the_re_run_gives_no_old_report_for_a_new_one(written):
    written.dir.write("workflow.yaml", "complete: true")
    with pytest.raises(BadInput, match="no stage ors_run_reproduce"):
        reproduce(written.dir.path)


def test_a_default_run_re_runs_its_bundle_once(written):
    report = json.loads((written.dir / "reproducibility_report.json").read_text())
    assert (report["rerun"]["verdict"], report["replication"]) == ("reproduced", None)

    (written.dir / "ors_phase1.json").unlink()
    again = api.paper(written.dir.path)
    assert json.loads((written.dir / "reproducibility_report.json").read_text()) == report
    assert sum(key.startswith("rerun-") for key in again.state.cached) == 1


def test_a_bundle_built_again_from_the_journal_is_the_same_byte_for_byte(written):
    first = publish(written.dir.path, "local-tarball")
    for name in ("ear", "ear_published"):
        shutil.rmtree(written.dir / name)
    for name in ("bundle.tar.gz", "evidence.json", "fig_1.png"):
        (written.dir / name).unlink()
    api.replay(written.dir.path)

    assert publish(written.dir.path, "local-tarball") == first
    assert f"\\codedigest{{{first.bundle_sha256}}}" in (written.dir / "full_paper.tex").read_text()


@pytest.mark.parametrize(("added", "status"), [("The error fell by 93.1\\%.", 5), ("\\cite{nobody}", 4)])
def test_a_paper_that_the_gate_does_not_pass_is_not_published(written, added, status):
    tex = written.dir / "full_paper.tex"
    tex.write_text(tex.read_text().replace("\\end{abstract}", f"{added}\n\\end{{abstract}}"))

    assert execute(["publish", str(written.dir.path), "--to", "local-tarball"]) == status
    assert not (written.dir / "bundle.tar.gz").exists()


def test_the_publishing_stage_keeps_to_offline_and_names_the_bundle_in_the_paper(written, tmp_path):
    (tmp_path / "workflow.yaml").write_text("pipeline:\n  - {stage: ear_publish, enabled: true}\n")
    run = api.paper(written.dir.path, workflow=tmp_path / "workflow.yaml")
    assert (run.status, "offline" in run.state.finished_stages["ear_publish"].reason) == ("done", True)

    run.dir.write("ear/publish.yaml", "backend: local-tarball\nlicense: MIT")
    assert api.paper(run.dir.path).status == "done"
    publication = read_publication(run.dir)
    assert publication.bundle_sha256 in printed(run)
    assert "not yet published" not in (run.dir / "full_paper.tex").read_text()


async def test_a_tool_fetches_the_published_bundle_into_the_callers_folder_alone(run, tmp_path):
    publication = publish(run.dir.path, "local-tarball")
    async with api.session(run.dir.path) as context:
        caller = Caller(context, tmp_path / "folder")
        assert (await fetch_code_bundle(caller))["bundle_sha256"] == publication.bundle_sha256
        with pytest.raises(ToolError, match="your folder"):
            await fetch_code_bundle(caller, dest="../beside")
    assert (tmp_path / "folder/bundle/reproduce.sh").exists()


def test_publish_yaml_sets_the_embargo_and_the_promotion(run, tmp_path):
    with pytest.raises(BadInput, match="not published yet"):
        promote(run.dir.path)
    run.dir.write(
        "ear/publish.yaml", "backend: local-tarball\nauto_promote: yes\nvisibility: embargoed-until:2999-01-01"
    )
    staged = publish(run.dir.path, local_tarball_out=tmp_path / "out")
    assert (staged.visibility, staged.ref) == ("staged", next((tmp_path / "out").iterdir()).as_uri())
    with pytest.raises(BadInput, match="2999-01-01"):
        promote(run.dir.path)

    run.dir.write("ear/publish.yaml", "backend: local-tarball\nauto_promote: yes\nvisibility: unlisted")
    assert publish(run.dir.path).visibility == "unlisted"
    with pytest.raises(BadInput, match="never goes down"):
        promote(run.dir.path, "staged")
