"""`ari verify` and the gate's stage on whole runs: changed files, bundles, modes."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from ari import api
from ari.api.verifying import verify
from ari.errors import BadInput, PaperRefused
from ari.paper.gate.stage import claim_evidence_hard_gate, link_paper_claims
from ari.rundir.reader import JournalReader
from ari.tools.tool import Caller
from support.gate_papers import run_with_paper
from support.goals import NOISY_EVALUATOR, researcher, write_goal
from support.model_server import ModelServer
from support.writing import opened


@pytest.fixture(scope="module")
def real_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    goal = write_goal(folder / "goal", evaluate_py=NOISY_EVALUATOR)
    with ModelServer(researcher(1.2, 1.4)) as model:
        settings = {"max_nodes": 3, "parallel": 1, "pdf_engine": "typst", "model_figures": 0, "max_pairs": 5}
        run = api.run(goal, workspace=folder / "workspace", **settings, **model.settings)
    assert run.status == "done", run.reason
    return run


@pytest.fixture
def run(real_run, tmp_path):
    shutil.copytree(real_run.dir.workspace, tmp_path / "workspace", symlinks=True)
    return api.open_run(workspace=tmp_path / "workspace")


def ari(*arguments):
    return subprocess.run([sys.executable, "-m", "ari", *map(str, arguments)], capture_output=True, text=True)


def replace(file, old, new):
    text = file.read_text()
    assert old in text
    file.chmod(0o644)
    file.write_text(text.replace(old, new, 1))


def plant(folder):
    replace(folder / "full_paper.tex", r"\end{abstract}", "Our method reaches 93.1\\% accuracy.\n\\end{abstract}")


def kinds(findings):
    return {finding.type for finding in findings}


def test_the_paper_of_a_real_run_verifies_in_a_copied_workspace(run):
    report = verify(run.dir.path)

    assert (report.errors, report.warnings, report.exit_code) == ((), (), 0)
    assert report.metrics["numbers_measured"] > 10


def test_the_command_names_the_line_what_is_written_and_what_was_measured(tmp_path):
    folder = run_with_paper(tmp_path).dir
    assert ari("verify", folder.path).returncode == 0
    replace(folder / "full_paper.tex", "1.251", "1.151")
    lines = (folder / "full_paper.tex").read_text().split("\n")

    told = ari("verify", "--workspace", tmp_path, "--json")

    [finding] = json.loads(told.stdout)["errors"]
    assert told.returncode == 4
    assert "1.151" in lines[finding["line"] - 1]
    assert "took 1.151 s" in finding["written"]
    assert finding["measured"].startswith("1.251 s")


def winners(run, name):
    return run.dir.node(run.state.winner.id) / name


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (lambda run: run.dir / "tree.json", '"error": 1.', '"error": 0.'),
        (lambda run: run.dir / "nodes_tree.json", '"error": 1.', '"error": 0.'),
        (lambda run: run.dir / "results.json", '"error": 1.', '"error": 0.'),
        (lambda run: run.dir / "science_data.json", '"error": 1.', '"error": 0.'),
        (lambda run: run.dir / "evidence.json", '"value": 1.', '"value": 0.'),
        (lambda run: run.dir / "confirmation.json", '"improved"', '"worse"'),
        (lambda run: run.dir / "confirmation.json", "{", "["),
        (lambda run: winners(run, "solve.py"), "1.4", "1.41"),
        (lambda run: winners(run, "results.json"), '"error": ', '"error": 1'),
        (lambda run: run.blobs.path(run.state.winner.changes["solve.py"]), "1.4", "1.41"),
        (lambda run: run.blobs.path(run.state.winner.measurement.output), "error", "mistake"),
    ],
)
def test_evidence_changed_since_it_was_recorded_is_refused(run, file, old, new):
    replace(file(run), old, new)

    [finding] = verify(run.dir.path).errors

    assert finding.type == "evidence_changed"
    assert file(run).name in finding.message


def test_a_lost_blob_is_refused_and_deleted_node_folders_are_not(run):
    shutil.rmtree(run.dir.experiments)
    assert verify(run.dir.path).status == "passed"

    run.blobs.path(run.state.winner.changes["solve.py"]).unlink()
    assert kinds(verify(run.dir.path).errors) == {"evidence_changed"}


def test_a_pdf_made_before_an_edit_is_a_warning_and_a_mere_touch_is_not(run):
    os.utime(run.dir / "full_paper.pdf", (0, 0))
    assert verify(run.dir.path).status == "passed"

    replace(run.dir / "full_paper.tex", r"\end{abstract}", r"That is all.\end{abstract}")
    report = verify(run.dir.path)
    assert (kinds(report.warnings), report.exit_code) == ({"pdf_outdated"}, 0)


@pytest.mark.parametrize(
    ("typed", "status", "said"),
    [
        ("The error of the baseline was 7.77.", 4, "In full_paper.md: 7.77 was not measured"),
        ("It was {{cfg9_error}}.", 4, "there is no fact named 'cfg9_error'"),
        ("That is all.", 0, "Out of date"),
    ],
)
def test_an_edit_to_the_markdown_is_checked_and_never_reads_as_verified(run, typed, status, said):
    replace(run.dir / "full_paper.md", "## Limitations\n", f"## Limitations\n\n{typed}\n")

    told = ari("verify", run.dir.path)

    assert told.returncode == status
    assert said in told.stdout and "Run `ari paper`" in told.stdout and "Verified" not in told.stdout
    assert verify(run.dir.path, paper=run.dir / "full_paper.tex").status == "passed"


def test_an_edited_tex_is_checked_as_it_is_whatever_the_markdown_says(run):
    replace(run.dir / "full_paper.md", "## Limitations\n", "## Limitations\n\nThe error of the baseline was 7.77.\n")
    replace(run.dir / "full_paper.tex", r"\end{abstract}", r"That is all.\end{abstract}")

    report = verify(run.dir.path)

    assert (report.exit_code, kinds(report.warnings)) == (0, {"pdf_outdated", "tex_outdated"})
    assert "was edited too" in report.warnings[-1].message


def test_a_number_from_a_style_file_fails_closed(tmp_path):
    folder = run_with_paper(tmp_path).dir
    folder.write("venue.sty", "\\newcommand{\\gutter}{1.5em}\n\\def\\best{0.9}\n")
    replace(folder / "full_paper.tex", r"\begin{document}", r"\usepackage{venue}\begin{document}")
    assert verify(folder.path).status == "passed"

    replace(folder / "full_paper.tex", r"\end{abstract}", r"It took \best\,s.\end{abstract}")
    assert kinds(verify(folder.path).errors) == {"unreadable"}


def test_a_missing_or_undecodable_paper_is_bad_input(tmp_path):
    folder = run_with_paper(tmp_path).dir
    folder.write("full_paper.tex", "é".encode("utf-16"))
    with pytest.raises(BadInput, match="UTF-8"):
        verify(folder.path)

    (folder / "full_paper.tex").unlink()
    with pytest.raises(BadInput, match="ari paper"):
        verify(folder.path)


@pytest.fixture
def clone(real_run, tmp_path):
    """What a stranger has: the bundle and the .tex."""
    shutil.copy(real_run.dir / "full_paper.tex", tmp_path)
    return shutil.copytree(real_run.dir / "ear_published", tmp_path / "clone")


def test_a_paper_is_checked_against_a_cloned_bundle(clone, tmp_path):
    assert ari("verify", clone, "--paper", tmp_path / "full_paper.tex").returncode == 0

    plant(tmp_path)
    assert kinds(verify(clone, paper=tmp_path / "full_paper.tex").errors) == {"uncovered_numeric"}
    with pytest.raises(BadInput, match="--paper"):
        verify(clone)


def test_a_clone_must_be_intact_and_the_one_that_the_paper_names(clone, tmp_path):
    paper, digest = tmp_path / "full_paper.tex", json.loads((clone / "manifest.lock").read_text())["bundle_sha256"]
    replace(paper, f"\\texttt{{{digest}}}", f"\\texttt{{{'a' * 64}}}")
    assert kinds(verify(clone, paper=paper).errors) == {"digest_mismatch"}

    replace(clone / "evidence.json", '"value": 1.', '"value": 0.')
    assert kinds(verify(clone, paper=paper).errors) == {"evidence_changed"}


def test_an_edited_paper_with_an_invented_number_ends_the_run_with_exit_4(run, model):
    plant(run.dir)

    again = api.paper(run.dir.path, **model.settings)

    assert (again.exit_code, again.paper) == (4, None)
    assert "93.1%" in again.reason


@pytest.mark.parametrize(
    ("mode", "phase", "status", "blocks"),
    [
        ("strict", "final", "failed", True),
        ("strict", "draft", "failed", False),
        ("warn", "final", "failed", False),
        ("off", "final", "skipped", False),
    ],
)
async def test_only_the_strict_final_gate_refuses(tmp_path, model, mode, phase, status, blocks):
    folder = run_with_paper(tmp_path).dir
    plant(folder)

    async with opened(folder, model, claim_gate_mode=mode) as run:
        try:
            await claim_evidence_hard_gate(Caller(run, folder.path), phase)
            refused = False
        except PaperRefused:
            refused = True

    record = json.loads((folder / f"evaluation/claim_evidence_hard_gate_{phase}.json").read_text())
    assert (refused, record["should_block"], record["status"], record["policy"]) == (blocks, blocks, status, mode)
    assert bool(JournalReader(folder).state.notices) == (mode != "strict")
    assert not model.requests


async def test_each_anchor_is_linked_to_its_section_and_fact(tmp_path, model):
    folder = run_with_paper(tmp_path).dir
    replace(folder / "full_paper.tex", "1.934", "1.834")

    async with opened(folder, model) as run:
        await link_paper_claims(Caller(run, folder.path))

    links = json.loads((folder / "paper_claim_links.json").read_text())
    second = links["paper_claim_links"][1]
    assert (second["section"], second["declared"], second["resolved"]) == (
        "abstract",
        {"fact": "confirmed_candidate"},
        True,
    )
    assert [mention["written"] for mention in links["uncovered_numeric_candidates"]] == ["1.834"]
    assert len(links["unresolved_anchors"]) == 1
