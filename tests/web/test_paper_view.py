"""Reading and editing a paper that the real stages wrote."""

import re
import shutil
import uuid

import pytest
from playwright.sync_api import expect

from ari import api
from ari.api.verifying import verify
from ari.paper.facts import gather_evidence
from ari.paper.render.document import Manuscript
from ari.paper.render.latex import Latex
from ari.paper.templating import layouts
from ari.web.article import read_article
from support.dashboard import GrowingRun
from support.goals import researcher, write_goal
from support.model_server import ModelServer
from support.needs import need_programs
from support.reading import reader
from support.writing import pdf_text

FALSE_CLAIM = "On a second look, the error of the best candidate fell to 0.00031."


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    with ModelServer(researcher(1.3, 1.4)) as model, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(folder))
        patch.chdir(folder)
        run = api.run(write_goal(folder / "goal"), workspace=folder / "workspace", max_nodes=3, **model.settings)
    assert run.status == "done", run.reason
    return run


@pytest.fixture
def run(dashboard, written):
    copy = dashboard.workspace / "checkpoints" / f"{written.id}-{uuid.uuid4().hex[:6]}"
    return api.open_run(shutil.copytree(written.dir.path, copy))


def with_sentence(text, sentence):
    """The text with a paragraph added before its third section, and that paragraph's line."""
    at = [heading.start() for heading in re.finditer("^## ", text, re.M)][2]
    return f"{text[:at]}{sentence}\n\n{text[at:]}", text[:at].count("\n") + 1


def edit(client, run, name, change):
    address = f"/runs/{run.id}/paper/source/{name}"
    opened = client.get(address).json()
    return client.post(address, json={"text": change(opened["text"]), "base": opened["sha256"]})


def test_a_number_leads_to_its_evidence_and_the_later_views_show_what_the_stages_wrote(dashboard, page, run):
    page.goto(dashboard.view("runs", run.id, "paper"))

    page.locator('.fact[data-fact="confirmed_candidate"]').first.click()
    page.reload()

    panel = page.locator(".fact-panel")
    expect(panel).to_contain_text(re.compile(r"error = 0\.01421.*isolated from the candidate.*python evaluate\.py"))
    expect(panel.locator("details[open] pre")).to_contain_text('write("1.4")')
    for view, shown in (("Gate", "The gate passes"), ("Reviews", "Scores"), ("Reproducibility", "values came back")):
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.locator("main")).to_contain_text(shown)
    page.get_by_role("link", name="Figures").click()
    expect(page.locator("img.picture").first).not_to_have_js_property("naturalWidth", 0)


def test_a_new_sentence_is_flagged_at_its_line_when_it_is_saved(dashboard, page, run):
    page.goto(dashboard.view("runs", run.id, "paper", "edit", "full_paper.md"))
    editor, first_page = page.get_by_label("full_paper.md"), page.locator(".pages img").first
    expect(page.get_by_text("The gate passes")).to_be_visible()
    earlier = first_page.get_attribute("src")
    text, line = with_sentence(editor.input_value(), FALSE_CLAIM)

    editor.fill(text)
    page.keyboard.press("Control+s")

    expect(page.get_by_text("Unverified: 1 sentence unread")).to_be_visible()
    expect(page.locator(".finding")).to_contain_text([re.compile(f"Line {line}.*0.00031")])
    expect(page.locator(".lines .unread")).to_have_text(FALSE_CLAIM)
    expect(first_page).not_to_have_attribute("src", earlier)
    expect(first_page).not_to_have_js_property("naturalWidth", 0)
    assert verify(run.dir.path).exit_code == 5 and "UNVERIFIED" in pdf_text(run.dir)
    page.get_by_role("link", name="Read", exact=True).click()
    page.get_by_role("link", name="See why.").click()
    page.get_by_role("link", name=f"full_paper.md, line {line}").click()
    expect(editor).to_have_js_property("selectionStart", text.index(FALSE_CLAIM))


def test_a_save_never_silently_overwrites_a_newer_change(dashboard, page, run):
    page.goto(dashboard.view("runs", run.id, "paper", "edit", "full_paper.md"))
    editor, file = page.get_by_label("full_paper.md", exact=True), run.dir / "full_paper.md"
    mine, theirs = (with_sentence(editor.input_value(), f"A remark from {who}.")[0] for who in ("here", "elsewhere"))
    editor.fill(mine)
    file.write_text(theirs)
    page.on("dialog", lambda leaving: leaving.accept())
    page.reload()

    page.get_by_role("button", name="Save and check").click()

    expect(page.get_by_role("dialog")).to_contain_text("A remark from elsewhere.")
    assert "409" in page.errors.pop()
    assert file.read_text() == theirs
    page.get_by_role("button", name="Replace it with mine").click()
    expect(page.get_by_text("1 sentence unread")).to_be_visible()
    assert file.read_text() == mine


def test_an_edit_outlives_a_later_ari_paper(client, run, model):
    text, _ = with_sentence((run.dir / "full_paper.md").read_text(), "This remark is the author's own.")
    edit(client, run, "full_paper.md", lambda _: text)
    model.script = reader()

    assert api.paper(run.dir.path, **model.settings).status == "done"

    assert (run.dir / "full_paper.md").read_text() == text
    assert "This remark is the author" in (run.dir / "full_paper.tex").read_text()


def test_saving_a_refused_paper_leaves_no_pdf_or_html(client, run):
    saved = edit(client, run, "full_paper.md", lambda text: text + "\n## Nothing Here\n").json()

    assert "empty_section" in [found["type"] for found in saved["findings"]] and saved["pdf"] is None
    assert client.get(f"/runs/{run.id}/paper").json()["files"] == ["full_paper.tex"]


def test_a_reference_to_nothing_is_saved_and_reported_at_its_line(client, run):
    text, line = with_sentence((run.dir / "full_paper.md").read_text(), "It was {{no_such_fact}}.")

    saved = edit(client, run, "full_paper.md", lambda _: text).json()

    assert [(found["type"], found["line"]) for found in saved["findings"][:1]] == [("not_rendered", line)]
    assert saved["text"] == text and saved["pdf"] is None


def test_the_latex_is_edited_where_tex_is_installed(client, run):
    need_programs("pdflatex")

    saved = edit(
        client, run, "full_paper.tex", lambda tex: tex.replace("\\section{", f"{FALSE_CLAIM}\n\n\\section{{", 1)
    )

    [finding] = saved.json()["findings"]
    assert saved.json()["text"].split("\n")[finding["line"] - 1] == FALSE_CLAIM
    assert finding["file"] == "full_paper.tex"
    assert client.get(f"/runs/{run.id}/paper/source/full_paper.md").json()["findings"][0]["line"] == 0


def test_only_the_papers_sources_can_be_written_and_not_while_the_run_is_live(dashboard, client, run):
    reply = client.post(f"/runs/{run.id}/paper/source/events.jsonl", json={"text": "", "base": ""})
    assert reply.status_code == 404

    with GrowingRun(dashboard.workspace) as live:
        live.dir.write("full_paper.md", "# Draft")
        assert "save once it has ended" in edit(client, live.dir, "full_paper.md", str.upper).json()["error"]
    assert (live.dir / "full_paper.md").read_text() == "# Draft"


def test_every_anchored_line_of_the_latex_is_traced_to_a_markdown_line_that_states_its_fact(written):
    markdown = (written.dir / "full_paper.md").read_text()
    renderer = Latex(Manuscript(markdown, gather_evidence(written), {}, written.dir.path, layouts()["arxiv"]))
    tex, lines = renderer.document(""), renderer.source_lines
    anchored = [(n, found[1]) for n, line in enumerate(tex.split("\n"), 1) if (found := re.search(r"fact=(\w+)", line))]

    assert len(anchored) > 10
    assert [(n, fact) for n, fact in anchored if fact not in markdown.split("\n")[lines[n - 1] - 1]] == []


def test_an_edited_html_paper_loses_all_that_could_act():
    html = """<article><p onclick="go()" style="color: red" id="toast">Text<script>go()</script>
    <a href="javascript:go()">link</a><iframe src="x"></iframe><img src="x" onerror="go()"></p></article>"""

    [paragraph] = read_article(html)["article"]

    elements = [paragraph, *(child for child in paragraph["children"] if isinstance(child, dict))]
    assert [(element["tag"], element["with"]) for element in elements] == [
        ("p", {}),
        ("a", {}),
        ("span", {}),
        ("img", {}),
    ]
    assert "go()" not in str(paragraph)
