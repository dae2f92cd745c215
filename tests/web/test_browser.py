"""The dashboard in Chromium, as a user meets it."""

import re

import httpx2 as httpx
import pytest
from playwright.sync_api import expect

from ari import api
from ari.api import Run
from ari.rundir import events as e
from ari.rundir.paths import JOURNAL
from support.dashboard import Dashboard, GrowingRun
from support.finished_runs import GOAL, finished_run
from support.goals import GOAL as SOLVER_GOAL
from support.goals import researcher, write_goal

RUN_VIEWS = [
    "overview",
    "nodes",
    "goal",
    "ideas",
    "literature",
    "figures",
    "paper",
    "gate",
    "reviews",
    "reproducibility",
    "files",
]
NODE_VIEWS = ["summary", "diff", "transcript", "output", "measurements", "memory", "files"]
MARKUP = '<img src=x onerror="console.error(1)"><script>console.error(2)</script>'


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def visit(page, address):
    page.goto("about:blank")
    page.goto(address)
    expect(page.locator("main:not([aria-busy]) h1")).to_be_visible()
    expect(page.get_by_text("This cannot be shown")).to_have_count(0)


def test_a_run_is_started_in_the_wizard_watched_steered_stopped_and_extended(dashboard, page, model, tmp_path, held):
    goal = write_goal(tmp_path)
    model.script = researcher([held.until_released], 1.3, 1.4)
    visit(page, dashboard.view("new"))

    page.get_by_label("Goal", exact=True).fill(goal.read_text())
    expect(page.locator("main .note.bad")).to_contain_text("solve.py")
    page.get_by_label("Upload files").set_input_files([tmp_path / "solve.py", tmp_path / "evaluate.py"])
    expect(page.get_by_role("row", name="evaluate.py Protected")).to_be_visible()
    page.get_by_label("Model", exact=True).fill("openai/scripted")
    page.get_by_label("Server address").fill(model.url)
    page.get_by_label("Nodes", exact=True).fill("3")
    page.get_by_label("Workers").fill("1")
    page.get_by_label("Run until").select_option("search")
    press(page, "Test connection")
    expect(page.get_by_text("This would send OPENAI_API_KEY")).to_be_visible()
    assert model.requests == []
    page.get_by_label(f"Send my key OPENAI_API_KEY to {model.url}").check()
    press(page, "Test connection")
    expect(page.locator(".note.good")).to_contain_text("answers")
    press(page, "Start run")

    expect(page.locator(".tree .mark.success")).to_have_count(1)
    expect(page.locator(".tree .mark.running")).to_have_count(1)
    press(page, "Steer")
    page.get_by_label("Guidance").fill("Try values near 1.4.")
    press(page, "Send guidance")
    expect(page.get_by_text("Guidance: Try values near 1.4.")).to_be_visible()
    press(page, "Stop")
    press(page, "Stop run")
    expect(page.locator(".titled .badge")).to_have_text("Stopped")

    held.release()
    press(page, "Extend")
    page.get_by_label("Nodes", exact=True).fill("4")
    page.get_by_label("Send my key").check()
    press(page, "Extend run")
    expect(page.locator(".tree .mark")).to_have_count(4)
    expect(page.locator(".titled .badge")).to_have_text("Done")
    run = api.open_run(page.url.rpartition("/")[2], dashboard.workspace)
    assert run.state.winner.guidance == ("Try values near 1.4.",)

    page.locator(f'.tree [data-node="{run.state.winner.id}"]').click()
    expect(page.get_by_text("The user's evaluator, isolated from the candidate")).to_be_visible()
    page.get_by_role("link", name="Diff").click()
    expect(page.locator(".diff .added")).to_contain_text('write("1.4")')
    page.get_by_role("link", name="Transcript").click()
    expect(page.locator(".turn.tool").first).to_contain_text("write_code")


def test_a_run_outlives_the_dashboard_that_started_it(tmp_path, model, held):
    write_goal(tmp_path / "goals" / "0123abcd").unlink()
    model.script = researcher([held.until_released])
    order = {"text": SOLVER_GOAL, "settings": model.settings | {"max_nodes": 2, "until": "search"}}
    with Dashboard(tmp_path, tmp_path) as started:
        address = f"{started.origin}/api/drafts/0123abcd/launch?token={started.token}"
        run = api.open_run(httpx.post(address, json=order, trust_env=False, timeout=120).json()["run_id"], tmp_path)

    assert run.live
    held.release()
    assert run.wait().status == "done"


def test_an_example_fills_the_goal_and_its_files_and_saved_settings_fill_the_form(dashboard, page):
    visit(page, dashboard.view("settings"))
    page.get_by_label("Cost limit").fill("2.5")
    press(page, "Save settings")
    expect(page.locator("#toast")).to_contain_text("Saved")

    page.get_by_role("link", name="New run").click()
    press(page, "Quickstart")
    expect(page.get_by_role("row", name="cities.csv Protected")).to_be_visible()
    page.get_by_label("Upload files").set_input_files(
        {"name": "my notes.txt", "mimeType": "text/plain", "buffer": b"."}
    )
    press(page, "Add to the goal")
    expect(page.get_by_role("row", name="my notes.txt Editable")).to_be_visible()
    page.reload()

    expect(page.get_by_label("Cost limit")).to_have_value("2.5")
    expect(page.get_by_label("Goal", exact=True)).to_have_value(re.compile("tour_length"))
    expect(page.get_by_role("row", name="cities.csv Protected")).to_be_visible()


def test_a_new_best_node_moves_the_winning_line_and_is_reached_by_keyboard(dashboard, page):
    with GrowingRun(dashboard.workspace) as run:
        visit(page, dashboard.view("runs", run.dir.id))
        expect(page.locator(".tree .mark")).to_have_count(6)
        best = run.grow(0.5)

        mark = page.locator(f'.tree [data-node="{best}"]')
        expect(mark).to_have_attribute("style", "--score: 100%;")
        ring, box = page.locator(".ring.winner").bounding_box(), mark.bounding_box()
        assert all(0 < box[side] - ring[side] < 8 for side in "xy")
        expect(page.locator(".tile").first).to_contain_text("0.5 s")

    expect(page.locator(".titled .badge")).to_have_text("Interrupted")
    page.locator(".tree").focus()
    for key in ("ArrowDown", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", name="Node #2")).to_be_visible()
    expect(page.locator("main .note.bad")).to_contain_text("exited with status 1")
    page.keyboard.press("]")
    expect(page.get_by_role("heading", name="How it was understood")).to_be_visible()


def test_what_was_cut_off_is_not_shown_as_running(dashboard, page):
    with GrowingRun(dashboard.workspace) as run:
        journal = run.journal
        journal.record(e.StageStarted(stage="write_paper"))
        journal.record(e.RunResumed(settings=journal.state.settings))
        journal.record(e.NodeCreated(node="node_new", parent=journal.state.tree.root.id, label="improve", direction=""))
        journal.record(e.NodeStarted(node="node_new"))
        visit(page, dashboard.view("runs", run.dir.id))
        expect(page.locator(".tree .mark.running")).to_have_count(1)
        expect(page.locator(".steps li", has_text="Write paper")).to_contain_text("interrupted")

    expect(page.locator(".tree .mark.unfinished")).to_have_count(1)
    expect(page.locator(".mark.running")).to_have_count(0)
    expect(page.locator(".tiles")).to_contain_text("1 unfinished")


def test_a_node_is_picked_out_of_a_large_tree(dashboard, page):
    with GrowingRun(dashboard.workspace) as run:
        for _ in range(400):
            run.grow(turns=0)
    visit(page, dashboard.view("runs", run.dir.id))
    for _ in range(5):
        press(page, "Zoom in")
    page.locator(".tree").focus()
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)

    # Node 5 shares one element with the other failed node, so only its place tells them apart.
    expect(page.locator(".tree .mark.failed")).to_have_count(1)
    page.locator(".ring.chosen").click(force=True)

    expect(page.get_by_role("heading", name="Node #5", exact=True)).to_be_visible()


def test_runs_are_searched_and_a_sub_experiment_stands_under_its_parent(dashboard, page):
    parent = finished_run(dashboard.workspace, goal=f"Kelp growth\n{GOAL}")
    finished_run(dashboard.workspace, goal=f"Something else\n{GOAL}")
    journal = finished_run(dashboard.workspace, "study", goal=f"Urchin density\n{GOAL}") / JOURNAL
    journal.write_text(journal.read_text().replace('"parent_run":null', f'"parent_run":"{parent.id}"'))
    visit(page, dashboard.view())

    page.keyboard.press("/")
    page.keyboard.type("urchin")

    expect(page.locator("tbody a")).to_have_text(["Kelp growth", "Urchin density"])
    expect(page.locator(".nested a")).to_have_text("Urchin density")
    expect(page.locator("tbody tr").first).to_contain_text(re.compile("1.20655.*Improved"))


def test_what_a_model_wrote_stays_text_in_every_view_and_every_view_fits_a_phone(dashboard, page):
    paper = {"cite_key": "a", "title": MARKUP, "abstract": MARKUP, "url": "javascript:console.error(3)"}
    with GrowingRun(dashboard.workspace, goal=f"{MARKUP}\n{GOAL}", papers=[paper]) as run:
        node = run.grow(0.5, direction=MARKUP)
        run.journal.record(e.MemoryUsed(node=node, operation="add", text=MARKUP))
        run.journal.notice(MARKUP)
    page.set_viewport_size({"width": 375, "height": 700})

    for view in RUN_VIEWS + [f"nodes/{node}/{part}" for part in NODE_VIEWS]:
        page.goto(dashboard.view("runs", run.dir.id, view))
        expect(page.locator(f'.tabs [aria-current][href$="/{view}"]')).to_be_visible()
        expect(page.get_by_text("This cannot be shown")).to_have_count(0)
        expect(page.locator("h1")).to_have_text(MARKUP)
        expect(page.locator("main img, main script, main a[href^=javascript]")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), view


def test_an_experiments_svg_and_html_run_no_script(dashboard, page):
    run = Run(finished_run(dashboard.workspace))
    script = "<script>console.error('it ran')</script>"
    run.dir.write("plot.svg", f'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30">{script}</svg>')
    run.dir.write("page.html", script)

    visit(page, dashboard.view("runs", run.id, "files", "page.html"))
    expect(page.locator("pre")).to_have_text(script)
    page.get_by_role("link", name="plot.svg").click()
    expect(page.locator("img.picture")).to_have_js_property("naturalWidth", 40)
    for name in ("plot.svg", "page.html"):
        with page.expect_download(), pytest.raises(Exception, match="Download is starting"):
            page.goto(f"{dashboard.origin}/api/runs/{run.id}/download/{name}?token={dashboard.token}")


def test_an_unknown_run_is_explained(dashboard, page):
    page.goto(dashboard.view("runs", "nothing"))

    expect(page.get_by_role("alert").last).to_contain_text("There is no run nothing")
    assert "404" in page.errors.pop()
