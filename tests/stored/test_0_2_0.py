"""What ARI 0.2.0 stored opens whole, and can be extended.

The archive holds three of its runs, made with a scripted model: a gain whose paper was then edited, a study, and a
supplied table.
"""

import json
import tarfile
from pathlib import Path

import pytest

from ari import api
from ari.api.verifying import verify
from ari.rundir.events import FORMAT
from ari.rundir.format_1 import FromFormat1
from ari.rundir.reader import event_codec
from support.goals import researcher
from support.reading import is_reading

RUNS = {"gain": "Make_solve", "study": "How_does", "supplied": "A_report"}


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("runs_0.2.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="tar")
    return lambda kind: api.open_run(RUNS[kind], tmp_path / "ws")


@pytest.mark.parametrize("kind", RUNS)
def test_a_run_and_its_bundle_verify_and_reading_changes_nothing(stored, kind):
    run = stored(kind)
    journal = (run.dir / "events.jsonl").read_bytes()

    for reference in (run.dir.path, run.dir / "ear_published"):
        report = verify(reference, paper=run.dir / "full_paper.tex")
        assert (report.errors, report.warnings) == ((), ())
    assert len(run.events) == journal.count(b"\n") and run.status == "done" and run.paper
    assert len(run.observations()) == sum(len(found.values) for found in run.state.measurements.values())
    assert (run.dir / "events.jsonl").read_bytes() == journal


@pytest.mark.parametrize("kind", RUNS)
def test_resuming_upgrades_the_journal_and_repeats_no_stage(stored, kind, model):
    run = stored(kind)
    before, pdf = run.events[1:], run.paper.read_bytes()

    again = api.resume(run.dir.path, base_url=model.settings["base_url"])

    assert (again.status, again.paper.read_bytes(), model.requests) == ("done", pdf, [])
    reopened = stored(kind)
    assert reopened.state.started.format == FORMAT and reopened.events[1 : len(before) + 1] == before
    new = run.refresh()  # It was opened before the upgrade.
    assert new == reopened.events[len(before) + 1 :] and "stage_started" not in {event.kind for event in new}
    assert verify(run.dir.path).errors == ()


@pytest.mark.parametrize("kind", RUNS)
def test_its_paper_can_be_edited_and_written_anew(stored, kind, model):
    run = stored(kind)
    source = run.dir / "full_paper.md"
    source.write_text(source.read_text().replace("## Conclusion\n\n", "## Conclusion\n\nWe thank the kettle.\n\n"))

    assert api.paper(run.dir.path, **model.settings).status == "unread"  # This model cannot read.
    assert "We thank the kettle." in (run.dir / "full_paper.tex").read_text() and all(map(is_reading, model.requests))
    assert any("kettle" in finding.written for finding in verify(run.dir.path).unread)
    assert api.paper(run.dir.path, from_stage="transform_data").status == "done"
    assert "We thank the kettle." not in source.read_text()
    assert any("We thank the kettle." in copy.read_text() for copy in (run.dir / "edits").iterdir())


@pytest.mark.parametrize(("kind", "verdict"), [("gain", "improved"), ("study", "study")])
def test_a_run_is_extended_under_its_stored_workflow(stored, kind, verdict, model):
    run = stored(kind)
    model.script = researcher(1.4116)  # On the search's seed it beats the stored winner, so it is tested.

    again = api.resume(run.dir.path, max_nodes=len(run.state.tree) + 1, max_pairs=5, **model.settings)

    assert (again.status, again.summary().verdict) == ("done", verdict), again.reason
    assert len(again.state.tree) == len(run.state.tree) + 1 and verify(run.dir.path).errors == ()
    assert {"confirmation_1", "confirmation"} <= {record["experiment"] for record in again.observations()}


@pytest.mark.parametrize(
    ("key", "value", "fields"),
    [
        ("no_tools", True, {"kind": "tools_abandoned"}),
        ("sub_experiment/2", "child", {"decision": 2, "run": "child"}),
        ("rerun/request", {"at": "2026-01-01T00:00:00Z", "stated": ["C1"]}, {"stated": ("C1",)}),
        ("zenodo/https://zenodo.test/api", 17, {"place": "zenodo/https://zenodo.test/api", "item": "17"}),
        ("gh/me/repo", "abc", {"place": "gh/me/repo", "item": "abc"}),
        ("literature/survey", {"searched": True}, {"key": "literature/survey", "result": {"searched": True}}),
    ],
)
def test_what_those_runs_did_not_record_is_kept_too(key, value, fields):
    line = json.dumps({"at": "2026-01-01T00:00:00Z", "kind": "remembered", "key": key, "value": value})

    assert fields.items() <= dict(event_codec().validate_json(FromFormat1().upgraded(line.encode()))).items()
