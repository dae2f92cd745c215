"""`ari verify` and the gate's stage on whole runs: changed files, bundles, modes."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from ari import api
from ari.api.verifying import verify, vouch
from ari.errors import BadInput, PaperRefused
from ari.paper.gate.papers import papers_of_run
from ari.paper.gate.stage import claim_evidence_hard_gate, link_paper_claims
from ari.paper.gate.vouching import vouched
from ari.rundir.reader import JournalReader
from ari.tools.tool import Caller
from support.finished_runs import PAPERS, finished_run
from support.gate_papers import OURS, THEIRS, run_with_paper
from support.goals import NOISY_EVALUATOR, researcher, write_goal
from support.model_server import ModelServer
from support.needs import need_programs
from support.reading import is_reading, reader, sentences_asked
from support.writing import opened, pdf_text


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


BOAST = {"93.1": 'unsupported("no accuracy was measured")'}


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

    replace(run.dir / "full_paper.tex", r"\end{abstract}", "% A remark.\n\\end{abstract}")
    report = verify(run.dir.path)
    assert (kinds(report.warnings), report.exit_code) == ({"pdf_outdated"}, 0)


def add_to_markdown(run, text):
    """Gives its line."""
    replace(run.dir / "full_paper.md", "## Limitations\n", f"## Limitations\n\n{text}\n")
    return 1 + (run.dir / "full_paper.md").read_text().split("\n").index(text)


@pytest.mark.parametrize(
    ("typed", "status", "said"),
    [
        ("The error of the baseline was 7.77.", 5, "This has not been read"),
        ("It was {{cfg9_error}}.", 4, "there is no fact named 'cfg9_error'"),
    ],
)
def test_an_edit_to_the_markdown_is_named_with_its_line_there(run, typed, status, said):
    line = add_to_markdown(run, typed)

    told = ari("verify", run.dir.path)

    assert told.returncode == status
    assert f"full_paper.md, line {line}: {said}" in told.stdout and "Verified" not in told.stdout
    assert verify(run.dir.path, paper=run.dir / "full_paper.tex").status == "passed"


def test_where_both_files_were_edited_both_are_checked(run):
    add_to_markdown(run, "The error of the baseline was 7.77.")
    plant(run.dir)

    report = verify(run.dir.path)

    assert [one.file for one in report.unread] == ["full_paper.md", "full_paper.tex"]
    assert "was edited too" in report.warnings[-1].message
    stored = papers_of_run(run)
    vouched(stored, report.unread[0].sentence, "I saw it.", "").store(stored.file)
    assert "vouched for 1 sentence" in verify(run.dir.path).mark


def test_only_an_edit_is_read_and_a_true_one_is_then_verified_with_no_model(run, model):
    add_to_markdown(run, "The winner has the lower error.")
    model.script = reader({"lower error": f'below("main", "{run.state.winner.name}", "baseline", "error")'})

    again = api.paper(run.dir.path, **model.settings)

    [request] = filter(is_reading, model.requests)
    assert list(sentences_asked(request).values())[5:] == ["The winner has the lower error."]
    assert (again.exit_code, verify(run.dir.path).metrics["sentences_true"]) == (0, 1)
    assert "UNVERIFIED" not in pdf_text(run.dir)


@pytest.mark.parametrize("engine", ["typst", "tex"])
def test_an_edit_that_no_model_can_read_marks_the_pdf_until_the_author_vouches(run, model, engine):
    need_programs(*["pdflatex"][: engine == "tex"])
    line = add_to_markdown(run, "Our colleagues have seen the same.")

    again = api.paper(run.dir.path, pdf_engine=engine, **model.settings)

    [finding] = verify(run.dir.path).unread
    assert (again.status, again.exit_code, finding.file, finding.line) == ("unread", 5, "full_paper.md", line)
    assert "UNVERIFIED: 1 sentence unread" in pdf_text(run.dir)
    assert "UNVERIFIED" in (run.dir / "full_paper.html").read_text()

    told = ari("vouch", finding.sentence, run.dir.path, "--reason", "They told me.")

    assert told.returncode == 0 and "The author vouched for 1 sentence." in told.stdout
    assert "UNVERIFIED" not in pdf_text(run.dir) and "The author vouched for 1 sentence" in pdf_text(run.dir)
    assert api.paper(run.dir.path).status == "done"
    assert any("They told me." in notice.text for notice in JournalReader(run.dir).state.notices)


def test_the_author_corrects_a_reading_and_that_is_tested_too(run, model):
    add_to_markdown(run, "The baseline lost.")
    model.script = reader({"lost": 'unsupported("what did it lose?")'})
    [finding] = verify(run.dir.path, read=True, **model.settings).errors
    assert not (run.dir / "full_paper.pdf").exists() and not (run.dir / "full_paper.html").exists()

    with pytest.raises(BadInput, match="whatever was measured"):
        vouch(finding.sentence, run.dir.path, reading="1 < 2")
    with pytest.raises(BadInput, match="no sentence"):
        vouch("0123", run.dir.path, reason="Trust me.")
    assert kinds(vouch(finding.sentence, run.dir.path, reading='verdict == "worse"').errors) == {"contradicted"}
    report = vouch(finding.sentence, run.dir.path, reading='verdict == "improved"')

    assert (report.exit_code, report.authors_part) == (0, "The author gave the reading of 1 sentence.")


def test_stored_readings_are_evaluated_again_on_other_evidence(tmp_path):
    gain, null = run_with_paper(tmp_path).dir, finished_run(tmp_path, "null", papers=PAPERS)
    paper = tmp_path / "mine.md"
    paper.write_text("# Tours\n\nThe gain is statistically significant: {{confirmed_difference}}.\n")
    pair = '"main", candidate, "baseline", "solve_time"'
    with ModelServer(reader({"significant": f"clear({pair}) and shows(n1, diff({pair}))"})) as model:
        assert verify(gain.path, paper=paper, read=True, **model.settings).exit_code == 0

    assert kinds(verify(null.path, paper=paper).errors) == {"contradicted"}


def test_a_users_own_paper_is_read_over_several_files(tmp_path, model):
    folder, own = run_with_paper(tmp_path).dir, tmp_path / "mine"
    (own / "parts").mkdir(parents=True)
    (tmp_path / "secret.tex").write_text("A secret.")
    body = "\\input{parts/results}\nIt was like this \\cite{mine2020}.\n\\input ../secret\n"
    (own / "main.tex").write_text(f"\\documentclass{{article}}\n\\begin{{document}}\n{body}\\end{{document}}\n")
    (own / "parts/results.tex").write_text("\\section{Results}\nOurs took 1.25 s.\nThe baseline took 1.25 s.\n")
    model.script = reader({"Ours": f"shows(n1, {OURS})", "The baseline": f"shows(n1, {THEIRS})"})

    report = verify(folder.path, paper=own / "main.tex", read=True, **model.settings)

    places = [
        [(one.type, one.file, one.line) for one in found] for found in (report.errors, report.unread, report.warnings)
    ]
    assert places == [
        [("contradicted", "parts/results.tex", 3)],
        [("unreadable", "main.tex", 5)],
        [("citation_unknown", "main.tex", 4)],
    ]
    assert (own / "main.readings.json").exists() and "A secret" not in model.requests[0].text


def test_a_number_from_a_style_file_fails_closed(tmp_path):
    folder = run_with_paper(tmp_path).dir
    folder.write("venue.sty", "\\newcommand{\\gutter}{1.5em}\n\\def\\best{0.9}\n")
    replace(folder / "full_paper.tex", r"\begin{document}", r"\usepackage{venue}\begin{document}")
    assert verify(folder.path).status == "passed"

    replace(folder / "full_paper.tex", r"\end{abstract}", r"\best\end{abstract}")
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
    """What a stranger has: the bundle, and the .tex with its readings."""
    shutil.copy(real_run.dir / "full_paper.readings.json", tmp_path)
    shutil.copy(real_run.dir / "full_paper.tex", tmp_path)
    return shutil.copytree(real_run.dir / "ear_published", tmp_path / "clone")


def test_a_paper_is_checked_against_a_cloned_bundle(clone, tmp_path):
    assert ari("verify", clone, "--paper", tmp_path / "full_paper.tex").returncode == 0

    plant(tmp_path)
    assert verify(clone, paper=tmp_path / "full_paper.tex").exit_code == 5
    with pytest.raises(BadInput, match="--paper"):
        verify(clone)


def test_a_stranger_who_reads_again_trusts_no_stored_reading(clone, tmp_path, model):
    paper, stored = tmp_path / "full_paper.tex", tmp_path / "full_paper.readings.json"
    replace(paper, r"\end{abstract}", "It beats every solver.\n\\end{abstract}")
    readings = json.loads(stored.read_text())
    readings["rendered"].append(verify(clone, paper=paper).unread[0].sentence)
    stored.write_text(json.dumps(readings))
    assert verify(clone, paper=paper).exit_code == 0
    model.script = reader({"every solver": 'unsupported("none was run")'})

    report = verify(clone, paper=paper, read=True, **model.settings)

    assert [one.written for one in report.errors] == ["It beats every solver."]
    assert json.loads(stored.read_text()) == readings


def test_a_clone_must_be_intact_and_the_one_that_the_paper_names(clone, tmp_path):
    paper, digest = tmp_path / "full_paper.tex", json.loads((clone / "manifest.lock").read_text())["bundle_sha256"]
    replace(paper, f"\\texttt{{{digest}}}", f"\\texttt{{{'a' * 64}}}")
    assert kinds(verify(clone, paper=paper).errors) == {"digest_mismatch"}

    replace(clone / "evidence.json", '"value": 1.', '"value": 0.')
    assert kinds(verify(clone, paper=paper).errors) == {"evidence_changed"}


def test_an_edited_paper_with_an_invented_number_ends_the_run_with_exit_4(run, model):
    plant(run.dir)
    model.script = reader(BOAST)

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
    replace(folder / "full_paper.tex", "1.934", "1.834")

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
