"""Planted errors are refused and harmless edits pass, as `ari verify` sees them. See corpus/README.md."""

import re
from pathlib import Path

import pytest
import yaml

from ari.paper.gate.verification import verify_run
from ari.rundir.reader import JournalReader
from support.gate_papers import run_with_paper

CORPORA = {file.stem: yaml.safe_load(file.read_text()) for file in sorted(Path(__file__).parent.glob("corpus/*.yaml"))}


def cases(group):
    return [
        pytest.param(edit, id=f"{name}: {kind} {number}")
        for name, corpus in CORPORA.items()
        for kind, edits in corpus[group].items()
        for number, edit in enumerate(edits, 1)
    ]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return {kind: run_with_paper(tmp_path_factory.mktemp(kind), kind) for kind in ("gain", "null", "study")}


def edited(text, edit):
    if isinstance(edit, str):
        return edited(text, {"add": edit})
    if "edits" in edit:
        for step in edit["edits"]:
            text = edited(text, step)
        return text
    if "add" in edit:
        section = edit.get("to", "Results")
        start = text.index(r"\begin{abstract}" if section == "abstract" else f"\\section{{{section}}}")
        end = re.compile(r"\\end\{abstract\}|\\section|% ari-code").search(text, start + 1).start()
        return f"{text[:end]}\n{edit['add']}\n\n{text[end:]}"
    if "pattern" in edit:
        changed = re.sub(edit["pattern"], edit["put"], text)
    else:
        changed = text.replace(edit["find"], edit["put"], -1 if edit.get("all") else 1)
    assert changed != text, "the edit found nothing to change"
    return changed


def errors_after(edit, runs):
    options = edit if isinstance(edit, dict) else {}
    run = runs[options.get("paper", "gain")]
    file = run.dir / options.get("file", "full_paper.tex")
    original = file.read_text()
    file.write_text(edited(original, edit))
    try:
        # The journal is read anew, since it may be the file that was edited.
        return [str(error) for error in verify_run(JournalReader(run.dir), "any").errors]
    finally:
        file.write_text(original)


def test_the_papers_pass_as_they_are_written(runs):
    assert {kind: verify_run(run, "any").status for kind, run in runs.items()} == dict.fromkeys(runs, "passed")


@pytest.mark.parametrize("edit", cases("errors"))
def test_a_planted_error_is_refused(edit, runs):
    assert errors_after(edit, runs), edit


@pytest.mark.parametrize("edit", cases("harmless"))
def test_a_harmless_edit_passes(edit, runs):
    assert errors_after(edit, runs) == [], edit
