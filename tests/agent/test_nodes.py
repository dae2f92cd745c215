import re
import threading

import pytest

from ari import api
from ari.agent.coding import PAGE
from ari.agent.rewrite_driver import reply_pattern
from ari.measure.files import remove_tree
from support.goals import GOAL, solver, write_goal
from support.model_server import Call, Raw, call
from support.running import nodes, tool_results, view


def writes(guess):
    return call("write_code", path="solve.py", content=solver(guess))


def test_a_crash_gets_a_debug_child_that_sees_the_cause(search, model, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    run = search([call("write_code", path="solve.py", content="import no_such_gpu_library")], 1.4, max_repairs=1)

    _, crashed, repaired = nodes(run)
    assert (crashed.status, repaired.parent, repaired.label) == ("failed", crashed.id, "debug")
    briefing = next(request.text for request in model.asked("node") if request.node == repaired.id)
    assert "No module named 'no_such_gpu_library'" in briefing
    assert "cores" in briefing and "no GPU" in briefing
    assert run.summary().best.node == repaired.id


def test_a_node_that_changes_nothing_is_sterile_and_never_best(search):
    run = search([call("run_code", path="solve.py"), call("evaluate")])

    entry = view(run, "tree.json")["nodes"][1]
    assert (entry["has_real_data"], entry["metrics"]) == (False, {"_sterile": True})
    assert run.summary().best.node == nodes(run)[0].id


def test_the_step_cap_ends_a_node_and_its_files_are_measured(search, model):
    run = search([writes(1.4), *[call("run_bash", command=f"echo {n}") for n in range(20)]], max_react=5)

    assert len(model.asked("node")) == 5
    assert nodes(run)[1].values == {"error": abs(1.4 - 2**0.5)}


def test_the_time_limit_ends_a_node_in_mid_command_and_its_files_are_measured(search):
    run = search([writes(1.4), call("run_bash", command="sleep 250")], timeout_node=4)

    assert nodes(run)[1].values == {"error": abs(1.4 - 2**0.5)}
    assert nodes(run)[1].summary == "It ran out of time."


def test_a_measurement_that_never_ends_times_out_and_keeps_its_output(search, tmp_path):
    goal = write_goal(tmp_path / "goal", GOAL.replace("Exclusive", "Timeout: 3s\nExclusive"))
    run = search(
        [call("write_code", path="solve.py", content="print('began')\nwhile True: import time; time.sleep(1)")],
        goal=goal,
    )

    assert "timed out" in nodes(run)[1].error
    assert "began" in run.blobs.text(nodes(run)[1].measurement.output)


def test_the_same_failing_edit_ends_a_node_early(search, model):
    run = search([call("edit_code", path="solve.py", old="absent", new="x")] * 50)

    assert len(model.asked("node")) == 3
    assert "repeated a failing edit_code" in nodes(run)[1].error


def test_tool_failures_are_text_for_the_model(search):
    run = search(
        [
            Call("write_code", '{"path": "solve.py", "content": "open('),
            call("teleport"),
            call("write_code", path="solve.py"),
            call("write_code", path="/etc/x", content=""),
            call("edit_code", path="solve.py", old='"', new="'"),
            call("edit_code", path="solve.py", old="1.0", new="1.4"),
        ]
    )

    results = tool_results(run, nodes(run)[1])
    expected = [
        "not valid JSON",
        "no tool 'teleport'",
        "content: Field required",
        "not a file in your folder",
        "occurs 6 times",
        "Edited",
    ]
    assert [phrase in result for phrase, result in zip(expected, results, strict=False)] == [True] * 6
    assert nodes(run)[1].valid


def test_long_files_are_paged_and_long_output_is_cut_in_the_middle(search):
    run = search(
        [
            call("run_bash", command="seq 100000 | tee numbers"),
            call("read_file", path="numbers"),
            call("read_file", path="numbers", offset=588_888),
            call("run_bash", command="mkfifo pipe"),
            call("read_file", path="pipe"),
        ]
    )

    output, first, last, _, pipe, _ = tool_results(run, nodes(run)[1])
    assert output.startswith("1\n2\n") and "cut" in output and "100000\n" in output and len(output) < 13_000
    assert first.endswith(f"offset={PAGE}.]")
    assert last == "100000\n"
    assert "no readable file" in pipe


def test_a_model_that_ignores_tools_is_moved_to_the_rewrite_driver(search, model):
    def plain(request):
        return f"<think>1.1?</think>Closer.\n```python\n{solver(1.4)}```\nRun it:\n```\nls\n```"

    run = search([plain] * 3, [plain], selection="score")

    assert nodes(run)[1].values == {"error": abs(1.4 - 2**0.5)}
    assert nodes(run)[1].summary == "Closer. Run it:"
    assert [bool(request.tools) for request in model.asked("node")] == [True, True, False, False]
    assert sum("rewrite driver" in notice.text for notice in run.state.notices) == 1


def test_a_server_that_refuses_tools_is_moved_to_the_rewrite_driver(search):
    def answer(request):
        refusal = Raw(400, {"error": {"message": "this model does not support tools"}})
        return refusal if request.tools else f"```python\n{solver(1.4)}```"

    assert nodes(search([answer]))[1].values == {"error": abs(1.4 - 2**0.5)}


def edit(old, new):
    return f"<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n"


@pytest.mark.parametrize(
    "first_replies",
    [
        [],
        [edit("absent\n", "")],
        [edit("# Filler.\n", "")],
        ["```\n" + edit(solver(1.0), solver(1.1)) + "<<<<<<< SEARCH\n# Filler.\n```"],
    ],
    ids=["at once", "no match", "many matches", "half an edit"],
)
def test_the_rewrite_driver_takes_edits_to_a_long_file_whole_or_not_at_all(search, model, tmp_path, first_replies):
    filler = "# Filler.\n" * 200
    goal = write_goal(tmp_path / "goal", solve_py=filler + solver(1.0))
    run = search([*first_replies, f"Closer.\n```\n{edit(solver(1.0), solver(1.4))}```"], goal=goal, driver="rewrite")

    assert "SEARCH/REPLACE" in model.asked("node")[0].text
    assert (run.blobs.text(nodes(run)[1].changes["solve.py"]), nodes(run)[1].summary) == (
        filler + solver(1.4),
        "Closer.",
    )


def test_a_node_is_shown_how_its_data_begin_but_nothing_hidden(search, model, tmp_path):
    listed = GOAL + "- copied.csv\n- shared.csv (read-only)\n- answers.csv (hidden)\n"
    files = {f"{name}_csv": f"{name}_column\n1\n2\n{name}_tail\n" * 200 for name in ("copied", "shared", "answers")}
    search(1.4, goal=write_goal(tmp_path / "goal", listed, **files))

    told = model.asked("node")[0].text
    assert "copied_column\n1\n2\n" in told and "shared_column\n1\n2\n" in told and "_tail" not in told
    assert all("answers_column" not in request.text for request in model.requests)


def test_one_node_whose_replies_are_empty_fails_alone(search):
    run = search(1.2, [lambda request: ""], 1.3, parallel=3)

    assert sorted(node.status for node in nodes(run)) == ["failed", "success", "success", "success"]
    assert "empty" in next(node.error for node in nodes(run) if not node.valid)


def test_memory_reaches_descendants_and_never_siblings(search, model):
    both_wrote = threading.Barrier(2, timeout=60)
    ids = []

    def after_both(request):
        ids.append(request.node)
        both_wrote.wait()
        return call("search_memory", query="finding", ancestor_ids=ids)

    def other(request):
        return next(node for node in ids if node != request.node)

    def sibling(name, guess):
        return [
            call("add_memory", text=f"A finding of {name}"),
            after_both,
            lambda request: call("get_node_memory", node_id=other(request)),
            lambda request: call("add_memory", node_id=other(request), text="forged"),
            writes(guess),
        ]

    run = search(
        sibling("ash", 1.4), sibling("elm", 1.1), [call("search_memory", query="findings")], max_nodes=3, parallel=2
    )
    run = api.resume(run.dir.path, max_nodes=4)

    ash, child = run.state.tree.best, nodes(run)[3]
    assert child.parent == ash.id
    _, found, read, forged, *_ = tool_results(run, ash)
    assert found == f"[{ash.id}] A finding of ash" == tool_results(run, child)[0]
    assert read.startswith("Error") and forged.startswith("Error")
    assert len((run.dir / "memory_access.jsonl").read_text().splitlines()) == 5


def test_a_four_turn_node_stays_within_its_calls_and_bytes(search, model):
    play = [call("read_file", path="solve.py"), writes(1.4), call("evaluate")]
    run = search(play, judge=True)

    node = nodes(run)[1]
    own = [request for request in model.requests if request.node == node.id or request.role in ("expand", "judge")]
    assert sorted(request.role for request in own) == ["audit", "expand", "judge", "node", "node", "node", "node"]
    assert sum(request.size for request in own) <= 35_000


@pytest.mark.parametrize("slip", [call("edit_code", path="solve.py", old="absent", new=""), writes("junk")])
def test_a_submit_behind_a_failed_call_is_held_back_for_mending(search, slip):
    run = search([(slip, call("evaluate"), call("submit", summary="Too soon.")), writes(1.4)])
    assert nodes(run)[1].values["error"] == pytest.approx(2**0.5 - 1.4)


def test_a_model_that_insists_on_submitting_a_failure_is_let_go(search, model):
    run = search([(writes("junk"), call("evaluate"), call("submit", summary="As it is."))] * 9)
    assert (nodes(run)[1].valid, nodes(run)[1].summary, len(model.asked("node"))) == (False, "As it is.", 3)


def test_a_small_model_is_held_to_the_signature_and_free_in_the_body():
    pattern = reply_pattern("solve.py", "LIMIT = [1.5]\n\ndef cost(x, *rest):\n    return 1\n")
    reply = "```python\nimport math\nLIMIT = [1.5]\n\ndef cost(x, *rest):\n    return math.sqrt(x)\n```"
    assert re.fullmatch(pattern, reply)
    assert not re.fullmatch(pattern, reply.replace("def cost", "def better_cost"))


def test_odd_files_and_values_fail_the_call_or_the_node_and_never_the_run(search, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "00000000")
    deep = {}
    for _ in range(210):
        deep = {"a": deep}
    odd = "ln -s l0 loop; for i in $(seq 0 1500); do echo l$((i+1)) l$i; done | python -c "
    odd += (
        "'import os, sys; [os.symlink(*line.split()) for line in sys.stdin]'; mkdir -p $(printf 'd/%.0s' $(seq 1200))"
    )
    run = search(
        [
            call("write_code", path="d/" * 2200 + "a.py", content=""),
            call("run_bash", command=odd),
            call("read_file", path="loop"),
            call("add_memory", text="", metadata=deep),
            writes(1.3142135623730951),
        ],
        [writes(1e300)],
    )
    remove_tree(run.dir.experiments)  # It is too deep for pytest's own clean-up.

    assert [result.startswith("Error") for result in tool_results(run, nodes(run)[1])[:4]] == [True, False, True, True]
    assert (run.status, [node.valid for node in nodes(run)]) == ("done", [True, True, False])
