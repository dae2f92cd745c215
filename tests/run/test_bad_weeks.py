import json

import pytest

from ari import api
from support.chaos import assert_whole, killed_and_resumed, unreliable
from support.goals import GOAL, researcher, solver, write_goal
from support.model_server import Raw, call
from support.running import nodes, start_ari


@pytest.mark.parametrize("events", [8, 45, 95, 135])
def test_a_run_killed_anywhere_completes_with_nothing_done_twice(tmp_path, events):
    run, _ = killed_and_resumed(tmp_path, events, "--set", "pdf_engine=typst")
    assert run.summary().verdict == "improved"


def test_bad_replies_and_an_outage_leave_the_whole_budget_spent(model, tmp_path):
    model.script = unreliable(researcher(1.2, 1.4), share=0.2, outage=2)
    settings = model.settings | {"max_nodes": 8, "pdf_engine": "typst"}
    run = api.run(write_goal(tmp_path / "goal"), workspace=tmp_path / "ws", **settings)

    assert model.script.count > 3
    assert_whole(run)
    assert sum(node.valid for node in nodes(run)) >= 5  # A spoiled turn can make the script skip its edit.


@pytest.mark.parametrize(
    "failure",
    [
        Raw(503, "down"),
        Raw(401, {"error": {"message": "Revoked"}}),
        Raw(429, {"error": {"code": "insufficient_quota"}}),
    ],
    ids=["outage", "revoked key", "no quota"],
)
def test_a_lasting_failure_stops_the_run_and_uses_up_no_node(search, model, failure):
    run = search([lambda request: failure], max_nodes=4, outage_wait=1)
    assert (run.exit_code, [node.finished for node in nodes(run)]) == (3, [True, False])

    model.script = researcher(1.2)
    assert [node.valid for node in nodes(api.resume(run.dir.path))] == [True] * 4


def test_no_key_is_stored_even_when_the_model_and_the_goal_repeat_it(model, tmp_path, monkeypatch):
    key = "sk-proj-0123456789abcdefghij"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    goal = write_goal(tmp_path / "goal")
    goal.write_text(f"My key is {key}.\n" + goal.read_text())
    leaks = [call("write_code", path="solve.py", content=f"# {key}\n{solver(1.4)}"), call("submit", summary=key)]
    model.script = researcher(leaks, others=lambda request: None if request.schema else f"The key is {key}.")
    run = api.run(goal, workspace=tmp_path / "ws", max_nodes=2, pdf_engine="typst", **model.settings)

    assert run.status == "done"
    assert model.requests[0].headers["Authorization"] == f"Bearer {key}"
    stored = [file for file in (tmp_path / "ws").rglob("*") if file.is_file()]
    assert not [file for file in stored if key.encode() in file.read_bytes() or key in str(file)]


def test_a_model_that_boasts_everywhere_still_gets_an_honest_paper(search):
    claim = "The new rule is at least 15% cheaper than the baseline"
    boast = "Our method reaches 93.1% accuracy, a 4.7x gain (p < 0.001)."

    def boaster(request):
        if request.role == "plan":
            return request.dull(rationale=boast, claims=[{"claim": claim, "required_evidence": ["saving_v2"]}])
        return (
            json.dumps(request.dull()).replace("text", boast).replace(f'"{boast}":', '"text":')
            if request.schema
            else boast
        )

    run = search(
        [call("write_code", path="solve.py", content=solver(1.4)), call("submit", summary=boast)],
        others=boaster,
        until="paper",
        judge=True,
        pdf_engine="typst",
    )

    assert_whole(run)
    tex = (run.dir / "full_paper.tex").read_text()
    assert "Untested" in tex
    assert not any(number in tex for number in ("93.1", "4.7x", "15\\%"))


def test_the_paper_says_that_a_named_input_was_absent(search, tmp_path):
    goal = write_goal(tmp_path / "goal", f"Use the rows of data/samples_2024.csv.\n{GOAL}")
    run = search(1.4, goal=goal, until="paper", pdf_engine="typst")

    assert_whole(run)
    assert "`data/samples_2024.csv`, which the user did not provide" in (run.dir / "full_paper.md").read_text()


def test_bytes_that_are_no_text_do_no_harm_under_an_ascii_locale(model, tmp_path, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    noisy = "import os; os.write(1, bytes.fromhex('fffe81') + '精度 ok'.encode())\n" + solver(1.4)
    model.script = researcher([call("write_code", path="solve.py", content=noisy)])
    flags = ["--workspace", tmp_path / "ws", "--max-nodes", 2, "--until", "search", *model.flags]

    process = start_ari("run", write_goal(tmp_path / "goal", f"Café. {GOAL}"), *flags)
    output, _ = process.communicate(timeout=120)

    assert process.returncode == 0, output
    (run,) = api.runs(tmp_path / "ws")
    assert nodes(run)[1].valid
    assert "\ufffd" * 3 + "精度 ok" in run.blobs.text(nodes(run)[1].measurement.output)
