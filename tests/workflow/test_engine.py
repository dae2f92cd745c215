"""The order of stages, failures, skipping and loops, with tools that the tests write."""

import asyncio
import json
import shutil

import pytest

from ari.errors import BadInput, PaperRefused, RunFailed, Stopped, ToolError
from ari.rundir.paths import RunDir


async def echo(caller, text: str = ""):
    return {"text": text}


async def broken(caller):
    raise ToolError("The disk is on fire.")


ECHO = {"tool": "echo"}


async def test_independent_stages_run_at_once(bench):
    both = asyncio.Barrier(2)

    async def meet(caller):
        await asyncio.wait_for(both.wait(), 20)

    bench.lab(meet, echo)
    bench.stages(last={**ECHO, "depends_on": ["a", "b"]}, a={"tool": "meet"}, b={"tool": "meet"})

    assert (await bench.go())[-1] == "last"


async def test_a_failure_blocks_only_what_depends_on_it_and_is_tried_again(bench):
    async def buggy(caller):
        return 1 / 0

    bench.lab(broken, buggy, echo)
    bench.stages(
        broken={},
        buggy={},
        child={**ECHO, "depends_on": "broken"},
        grandchild={**ECHO, "depends_on": "child"},
        patient={**ECHO, "after": ["broken", "buggy"]},
    )

    with pytest.raises(RunFailed, match="broken failed: The disk is on fire") as failure:
        await bench.go()

    assert "buggy failed: ZeroDivisionError" in str(failure.value)
    assert "return 1 / 0" in bench.finished["buggy"].reason
    assert [bench.finished[name].status for name in ("child", "grandchild", "patient")] == [
        "blocked",
        "blocked",
        "done",
    ]
    with pytest.raises(RunFailed):
        await bench.go()
    assert sorted(bench.started) == ["broken", "buggy"]


async def test_a_refusal_outranks_other_failures(bench):
    async def gate(caller):
        raise PaperRefused("No.")

    bench.lab(broken, gate)
    bench.stages(broken={}, gate={"after": "broken"})

    with pytest.raises(PaperRefused):
        await bench.go()


async def test_a_stage_asked_for_alone_still_needs_a_dependency_that_failed(bench):
    bench.lab(broken, echo)
    bench.stages(gate=ECHO, render={**ECHO, "depends_on": "gate"})
    await bench.go()
    bench.stages(gate={"tool": "broken"}, render={**ECHO, "depends_on": "gate"})

    for only in (None, ["render"]):
        with pytest.raises(RunFailed):
            await bench.go(only=only)
        assert bench.started == ["gate"]


async def test_a_stop_ends_the_other_stages_and_fails_none(bench):
    waiting = asyncio.Event()

    async def slow(caller):
        waiting.set()
        try:
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0.01)
            caller.run.dir.write("tidied", "")

    async def costly(caller):
        await waiting.wait()
        raise Stopped("Out of budget.")

    bench.lab(slow, costly, echo)
    bench.stages(slow={}, costly={}, later={**ECHO, "after": "costly"})

    with pytest.raises(Stopped):
        await bench.go()
    assert list(bench.finished) == ["run_experiments"]  # Which all the others wait for.
    assert (bench.dir / "tidied").exists()


async def test_a_stage_runs_again_exactly_when_an_input_changed(bench):
    notes = bench.folder / "notes.txt"
    notes.write_text("one")
    bench.lab(echo)
    first = {**ECHO, "inputs": {"text": str(notes)}, "load_inputs": "text", "outputs": {"file": "{{ckpt}}/first.json"}}
    second = {**ECHO, "inputs": {"text": "{{stages.first.result.text}} in {{ckpt}}"}}
    bench.stages(first=first, second=second, other={**ECHO, "settings": ["venue"]})

    assert len(await bench.go()) == 3
    assert bench.result("second") == {"text": f"one in {bench.dir.path}"}
    assert await bench.go() == []
    assert await bench.go({"max_cost": 3}) == []
    assert await bench.go({"venue": "neurips"}) == ["other"]
    notes.write_text("two")
    assert await bench.go({"venue": "neurips"}) == ["first", "second"]
    (bench.dir / "first.json").unlink()
    assert await bench.go({"venue": "neurips"}) == ["first"]
    assert json.loads((bench.dir / "first.json").read_text()) == {"text": "two"}


async def test_moving_the_workspace_changes_no_input(bench):
    bench.lab(echo)
    bench.stages(a={**ECHO, "inputs": {"text": "{{ckpt}}"}})
    await bench.go()
    moved = shutil.move(bench.dir.workspace, bench.folder / "moved")
    bench.dir = RunDir(moved / "checkpoints" / bench.dir.id)

    assert await bench.go() == []


async def test_from_and_only_force_stages(bench):
    bench.lab(echo)
    bench.stages(
        a=ECHO,
        b={**ECHO, "depends_on": "a"},
        c={**ECHO, "depends_on": "b"},
        off={**ECHO, "enabled": False, "depends_on": "a"},
    )

    assert await bench.go(only=["off"]) == ["a", "off"]
    assert await bench.go() == ["b", "c"]
    assert await bench.go(from_stage="b") == ["b", "c"]
    with pytest.raises(BadInput, match="Did you mean 'off'"):
        await bench.go(from_stage="of")


async def test_a_stage_that_is_off_or_had_nothing_to_do_blocks_nothing(bench):
    async def idle(caller):
        return {"skipped": "Nothing to do."}

    bench.lab(echo, idle)
    bench.stages(idle={}, extra={**ECHO, "when": "replicate"}, last={**ECHO, "depends_on": ["idle", "extra"]})

    assert await bench.go() == ["idle", "last"]
    assert (bench.finished["idle"].status, bench.finished["idle"].reason) == ("skipped", "Nothing to do.")
    assert await bench.go({"replicate": True}) == ["extra", "last"]


async def test_filled_in_text_is_not_read_as_a_template(bench):
    async def sly(caller):
        return {"text": "{{ckpt}} ${HOME}"}

    bench.lab(sly, echo)
    bench.stages(sly={}, echo={"inputs": {"text": "<{{stages.sly.result.text}}>"}})
    await bench.go()

    assert bench.result("echo") == {"text": "<{{ckpt}} ${HOME}>"}


async def test_a_file_that_the_tool_wrote_is_not_replaced_by_its_result(bench):
    async def write(caller, path: str):
        caller.run.dir.write(path, "mine")
        return {"latex": "text", "bib": "entries"}

    bench.lab(write)
    outputs = {"file": "a.tex", "bib_file": "a.bib"}
    bench.stages(write={"inputs": {"path": "{{ckpt}}/a.tex"}, "outputs": outputs})
    await bench.go()

    assert [(bench.dir / name).read_text() for name in outputs.values()] == ["mine", "entries"]
    assert await bench.go() == []


@pytest.fixture
def drawings(bench):
    """A loop whose critic is never content. The drawing with the feedback in `stop_at` is interrupted, once."""
    seen, stop_at = [], []

    async def draw(caller, feedback: str):
        if feedback in stop_at:
            raise Stopped(stop_at.pop())
        seen.append(feedback)
        return {"draft": len(seen)}

    async def judge(caller):
        return {"score": 0.1, "feedback": f"not {len(seen)}"}

    bench.lab(draw, judge, echo)
    bench.stages(
        draw={"inputs": {"feedback": "{{feedback}}"}},
        judge={"depends_on": "draw", "loop_back_to": "draw", "loop_threshold": 0.7},
        echo={"inputs": {"text": "{{stages.draw.result.draft}}"}},
    )
    return seen, stop_at


async def test_a_loop_is_bounded_and_later_stages_see_its_last_round(bench, drawings):
    assert await bench.go() == ["draw", "judge"] * 3 + ["echo"]
    assert drawings[0] == ["", "not 1", "not 2"]
    assert bench.result("echo") == {"text": "3"}
    assert await bench.go() == []
    assert (await bench.go(from_stage="draw")).count("draw") == 3


async def test_an_interrupted_loop_goes_on_in_its_round(bench, drawings):
    seen, stop_at = drawings
    stop_at.append("not 2")
    with pytest.raises(Stopped):
        await bench.go()

    assert await bench.go() == ["draw", "judge", "echo"]
    assert seen == ["", "not 1", "not 2"]


async def test_a_replay_rebuilds_or_restores_and_begins_nothing_new(bench):
    bench.lab(echo)
    stages = {
        "fetch": {**ECHO, "inputs": {"text": "fetched"}, "outputs": {"file": "fetched.json"}},
        "build": {**ECHO, "depends_on": "fetch", "rebuildable": True},
    }
    bench.stages(**stages)
    await bench.go()
    (bench.dir / "fetched.json").unlink()
    bench.stages(**stages, new={**ECHO, "rebuildable": True})

    assert await bench.go(replay=True) == ["build"]
    assert "fetched" in (bench.dir / "fetched.json").read_text()


async def test_a_replay_keeps_a_stage_that_the_journal_cannot_answer(bench):
    answered = True

    async def write(caller):
        caller.run.dir.write("paper.md", "whole" if answered else "half")
        if not answered:
            raise Stopped("No reply is stored.")

    bench.lab(write, echo)
    bench.stages(write={"writes": "paper.md", "rebuildable": True}, echo={"depends_on": "write", "rebuildable": True})
    await bench.go()
    answered = False
    (bench.dir / "paper.md").unlink()

    assert await bench.go(replay=True) == ["write", "echo"]
    assert (bench.dir / "paper.md").read_text() == "whole"
    assert await bench.go() == []


async def test_a_replay_that_is_stopped_inside_a_loop_leaves_its_last_round(bench):
    scores = [0.1, 0.9]

    async def draw(caller, feedback: str):
        caller.run.dir.write("figure.txt", feedback or "first")

    async def judge(caller):
        if not scores:
            raise Stopped("No reply is stored.")
        return {"score": scores.pop(0), "feedback": "second"}

    bench.lab(draw, judge)
    bench.stages(
        draw={"inputs": {"feedback": "{{feedback}}"}, "writes": "figure.txt", "rebuildable": True},
        judge={"depends_on": "draw", "loop_back_to": "draw", "loop_threshold": 0.7, "rebuildable": True},
    )
    await bench.go()

    assert await bench.go(replay=True) == ["draw", "judge"]
    assert (bench.dir / "figure.txt").read_text() == "second"
    assert await bench.go() == []


@pytest.fixture
def paper(bench):
    """Stages that rewrite one file in turn, as the default ones do."""
    file = bench.dir / "paper.md"

    async def write(caller):
        file.write_text("draft")

    async def review(caller):
        return {"saw": file.read_text(), "venue": caller.run.settings.venue}

    async def refine(caller):
        file.write_text(file.read_text() + " refined")

    async def finalize(caller):
        file.write_text(file.read_text().removesuffix(" final") + " final")

    bench.lab(write, review, refine, finalize)
    drafts = {"writes": "paper.md", "drafts": True, "rebuildable": True}
    bench.stages(
        write={**drafts, "settings": "max_depth"},
        review={"depends_on": "write", "settings": "venue", "rebuildable": True},
        refine={**drafts, "depends_on": ["write", "review"]},
        finalize={"after": "refine", "reads": "paper.md", "writes": "paper.md", "rebuildable": True},
    )
    return file


async def test_a_new_review_starts_from_the_draft_and_the_paper_is_refined_once(bench, paper):
    await bench.go()

    assert await bench.go() == []
    assert await bench.go({"venue": "neurips"}) == ["review", "refine", "finalize"]
    assert bench.result("review")["saw"] == "draft"
    assert paper.read_text() == "draft refined final"


async def test_an_identical_new_draft_is_refined_again(bench, paper):
    await bench.go()

    assert await bench.go({"max_depth": 2}) == ["write", "refine", "finalize"]
    assert paper.read_text() == "draft refined final"


async def test_an_edit_survives_new_settings_and_a_replay_and_is_kept_when_a_rewrite_is_forced(bench, paper):
    await bench.go()
    paper.write_text("my words")

    assert await bench.go() == ["finalize"]
    await bench.go({"venue": "neurips", "max_depth": 2})
    await bench.go(replay=True)
    assert paper.read_text() == "my words final"
    await bench.go(from_stage="write")
    assert paper.read_text() == "draft refined final"
    assert {copy.read_text() for copy in (bench.dir / "edits").iterdir()} == {"my words", "my words final"}
