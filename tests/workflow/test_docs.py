"""Whole runs: the examples of the docs, a third party's server, and the default stages on a finished paper."""

import json
import shlex
import shutil
from pathlib import Path

from ari import api
from ari.cli import execute
from ari.rundir.events import StageStarted
from support.goals import researcher, solver, write_goal
from support.model_server import call
from support.reading import is_reading, reader
from support.workflows import TYPESCRIPT, code_blocks, need_npm_packages


def writes_last_answer(request):
    answer = request.messages[-1]["content"].rstrip(".").split()[-1]
    return call("write_code", path="solve.py", content=solver(float(answer)))


def test_the_worked_example_adds_a_node_tool_and_a_stage(model):
    write_goal(Path.cwd())
    Path("lab/src").mkdir(parents=True)
    Path("lab/src/server.py").write_text(code_blocks("extending.md", "python")[0])
    skill, agent_stage = code_blocks("extending.md", "yaml")
    Path("workflow.yaml").write_text(skill + agent_stage.removeprefix("pipeline:"))
    model.script = researcher(
        [call("newton_step", guess=1, square=2), writes_last_answer],
        others=lambda request: call("report_metric", value=0.09) if request.role == "react" else None,
    )
    _, *command = shlex.split(code_blocks("extending.md", "sh")[0])

    assert execute([*command, "--max-nodes", "2", *model.flags]) == 0

    run = api.open_run()
    assert "1.5" in run.diff()
    assert "tally" not in model.asked("node")[0].tools
    assert json.loads((run.dir / "tally.json").read_text()) == {"nodes": 2, "measured": 2}
    assert json.loads((run.dir / "second_opinion.json").read_text())["actual_value"] == 0.09


def test_the_protocols_own_reference_server_serves_a_node(model):
    need_npm_packages()
    server = TYPESCRIPT / "node_modules" / ".bin" / "mcp-server-everything"
    Path("w.yaml").write_text(f"skills: [{{name: everything, command: '{server}', phase: bfts, tools: [get-sum]}}]")
    model.script = researcher([call("get-sum", a=1, b=0.25), writes_last_answer])

    run = api.run(write_goal(Path.cwd()), workflow="w.yaml", max_nodes=2, until="search", **model.settings)

    assert run.status == "done"
    assert "1.25" in run.diff()


def test_the_examples_of_the_python_api_work(model, monkeypatch):
    write_goal(Path.cwd())
    for name, value in model.settings.items():
        monkeypatch.setenv(f"ARI_{name.upper()}", str(value))
    model.script = researcher(1.4)
    names = {}

    for block in code_blocks("python.md", "python"):
        exec(block, names)

    assert (names["summary"].verdict, len(names["rows"]), len(names["same"].nodes())) == ("improved", 3, 4)
    assert "1.4" in names["patch"]
    assert (names["detached"].status, len(names["finished"])) == ("done", 2)
    assert names["kinds"].count("node_finished") == 2
    assert len(names["extended"].nodes()) == 3


def test_the_default_stages_run_again_only_for_an_edit_or_a_publication(model):
    model.script = researcher(1.4)
    run = api.run(write_goal(Path.cwd()), max_nodes=2, **model.settings)
    assert run.status == "done", run.reason
    source, tex, calls = run.dir / "full_paper.md", run.dir / "full_paper.tex", len(model.requests)

    def again(status="done", **options):
        started = []
        ended = api.paper(on_event=lambda _, e: isinstance(e, StageStarted) and started.append(e.stage), **options)
        assert ended.status == status, ended.reason
        return started

    checking = ["link_paper_claims_final", "claim_evidence_hard_gate_final", "render_paper"]
    assert again() == []
    model.script = reader({"0.00042": 'unsupported("it was not measured")'})

    source.write_text(source.read_text().replace("\n## ", "\nWe thank the kettle.\n\n## ", 1))
    assert again() == ["finalize_paper", *checking]
    assert "We thank the kettle." in tex.read_text()
    assert again() == []

    assert execute(["publish", run.id, "--to", "local-tarball"]) == 0
    again()
    assert json.loads((run.dir / "publish_record.json").read_text())["bundle_sha256"] in tex.read_text()
    assert "We thank the kettle." in tex.read_text()

    tex.write_text(tex.read_text().replace("We thank the kettle.", "The error fell to 0.00042."))
    assert again("refused") == checking[:2]
    tex.write_text(tex.read_text().replace("The error fell to 0.00042.", "We thank the teapot."))
    # Only TeX can compile an edited .tex; without it the run says so, and keeps the edit.
    assert again("done" if shutil.which("pdflatex") else "failed") == checking
    assert "We thank the teapot." in tex.read_text()
    assert [is_reading(request) for request in model.requests[calls:]] == [True] * 3


def test_another_review_and_a_replay_leave_the_same_paper(model):
    model.script = researcher(1.4)
    run = api.run(write_goal(Path.cwd()), max_nodes=2, **model.settings)
    written, calls = (run.dir / "full_paper.tex").read_text(), len(model.requests)
    review = (run.dir / "review_report.json").read_text()

    assert api.paper(from_stage="review_paper").status == "done"
    assert (run.dir / "full_paper.tex").read_text() == written
    for name in ("full_paper.md", "full_paper.tex", "full_paper.pdf", "related_refs.json"):
        (run.dir / name).unlink()
    assert api.replay().paper.exists()

    assert (run.dir / "full_paper.tex").read_text() == written
    assert len(model.requests) == calls
    assert (run.dir / "review_report.json").read_text() == review
    assert not (run.dir / "edits").exists()
