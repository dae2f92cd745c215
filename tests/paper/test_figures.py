import json

import pypdfium2
import pytest

from ari.paper.figures.data import close_up
from ari.paper.figures.diagrams import sanitised
from ari.paper.figures.standard import draw
from ari.paper.review.figures import review_figures_all
from ari.tools.tool import Caller
from support.finished_runs import finished_run
from support.writing import PLOT, author, findings, opened, stages, use

DIAGRAM = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 600 100" onload="alert(1)">
<script>alert(1)</script><image href="file:///etc/passwd"/><a href="javascript:alert(1)"><text>x</text></a>
<rect x="5" y="5" width="200" height="60" style="fill: none; stroke: black" filter="url(http://localhost/x)"/>
<path d="M0 0L9 9" fill="url(http://localhost/x)"/><text x="20" y="40">Sort the neighbours</text></svg>"""


def script(code):
    return f"Caption: A picture of the measurements\n```python\nimport matplotlib.pyplot as plt\n{code}\n```"


async def drawn(folder, model, **settings):
    await stages(folder, model, "generate_figures_llm", **settings)
    return json.loads((folder / "figures_manifest.json").read_text())


async def test_a_plot_of_a_key_that_is_not_there_is_empty_and_goes_back_with_the_real_keys(
    tmp_path, model, monkeypatch
):
    empty = script('plt.plot([c["values"]["loss"] for c in data["configurations"] if "loss" in c["values"]])')
    model.script, folder = author(figure=lambda request: PLOT if request.turn else empty), finished_run(tmp_path)

    manifest = await drawn(folder, model)
    await stages(folder, model, "write_paper_iterative")

    first, second = model.asked("figure")
    assert '["solve_time", "tour_length"]' in first.text and "figure is empty" in second.messages[-1]["content"]
    assert manifest["subjects"] == {"fig_1": "estimates", "fig_2": "progress", "fig_3": "model"}
    assert (folder / "fig_3.png").read_bytes().startswith(b"\x89PNG")
    assert "for each valid node. Drawn by the model." in (folder / "full_paper.md").read_text()
    assert (
        "x axis 'solve time (s)'" in model.asked("write")[0].text and "(1.2066, 10803)" in model.asked("write")[0].text
    )
    assert findings(folder) == []

    (folder / "fig_3.png").unlink()
    monkeypatch.setattr("ari.paper.figures.by_model.run_in_scratch", None)  # No script is run a second time.
    assert await drawn(folder, model) == manifest and (folder / "fig_3.png").exists()


@pytest.mark.parametrize(
    ("code", "failure"),
    [
        ("plt.bar(['baseline', 'ours'], [2.4, 0.3])", "do not come from `data`"),
        ("plt.plot([m['mean'] for m in data['means']]); plt.title('93.1% accuracy')", "93.1%"),
        ("open({journal!r}).read()", "plot.py, line 2"),
    ],
)
async def test_a_script_that_types_in_results_or_reads_the_run_is_replaced(tmp_path, model, code, failure):
    folder = finished_run(tmp_path)
    model.script = author(figure=script(code.format(journal=str(folder / "events.jsonl"))))

    manifest = await drawn(folder, model, paper_repairs=0)

    assert failure in manifest["failures"][0]
    assert manifest["subjects"]["fig_3"] == "ranking" and set(manifest["authors"].values()) == {"evidence"}


async def test_a_study_gets_its_figure_with_no_model_and_a_redraw_leaves_no_stale_files(tmp_path, model):
    folder = finished_run(tmp_path, "study")
    folder.write("fig_2.pdf", b"old")

    result = await stages(folder, model, "generate_figures")

    assert result["figures"] == {"fig_1": "fig_1.pdf"} and not model.requests
    assert sorted(file.name for file in folder.path.glob("fig_*")) == ["fig_1.pdf", "fig_1.png"]


async def test_a_figure_that_a_paper_may_point_to_keeps_its_name(tmp_path, model):
    folder = finished_run(tmp_path, "exact")
    folder.write_json("figures_manifest.json", {"subjects": {"fig_1": "estimates", "fig_2": "progress"}})

    assert (await drawn(folder, model, model_figures=0))["subjects"] == {"fig_1": "estimates", "fig_2": "progress"}


async def test_under_a_tight_budget_the_money_goes_to_the_text_and_not_to_figures(tmp_path, model):
    model.script, folder = author(), finished_run(tmp_path)
    tight = {"prices": {model.settings["model"]: (10, 10)}, "max_cost": 0.5}

    manifest = await drawn(folder, model, **tight)
    async with opened(folder, model, **tight) as run:
        review = await review_figures_all(Caller(run, folder.path))
        paper = await use(run, "write_paper_iterative")

    assert "kept for the paper's text" in manifest["failures"][0] and "kept for" in review["skipped"]
    assert {request.role for request in model.requests} == {"write"} and paper["model_share"] > 0.3


async def test_a_figure_that_is_paid_for_stands_when_a_redraw_cannot_be(tmp_path, model):
    model.script, folder = author(figure=f"Caption: The steps\n```svg\n{DIAGRAM}\n```"), finished_run(tmp_path)
    prices = {model.settings["model"]: (10, 10)}
    await drawn(folder, model, prices=prices)

    async with opened(folder, model, prices=prices, max_cost=0.5) as run:
        result = await use(run, "generate_figures_llm", vlm_feedback="fig_3: Too small.")

    assert (result["authors"]["fig_3"], result["failures"], len(model.requests)) == ("model", [], 1)


@pytest.mark.parametrize(
    ("values", "enlarged"),
    [([0.96, 2.2, 2.61, 2.63, 2.635, 2.636], (2.61, 2.636)), ([1, 2, 3, 4, 5, 6], None), ([1, 7, 7, 7, 7], None)],
)
def test_values_that_crowd_near_the_best_get_a_panel_of_their_own(values, enlarged):
    rows = [{"name": f"C{n}", "number": n, "label": "improve", "values": {"m": v}} for n, v in enumerate(values)]
    data = {"metric": "m", "unit": "", "direction": "maximize", "candidate": "C4", "configurations": rows}

    with pypdfium2.PdfDocument(draw("progress", json.dumps(data))["pdf"]) as document:
        text = document[0].get_textpage().get_text_range()

    assert close_up(data) == enlarged and ("2.62" in text) == bool(enlarged)


async def test_a_diagram_keeps_its_shapes_and_nothing_that_runs_or_loads(tmp_path, model):
    model.script, folder = author(figure=f"Caption: The steps\n```svg\n{DIAGRAM}\n```"), finished_run(tmp_path)

    manifest = await drawn(folder, model)

    svg = (folder / "fig_3.svg").read_text()
    assert manifest["figure_kinds"]["fig_3"] == "svg" and (folder / "fig_3.pdf").read_bytes().startswith(b"%PDF")
    assert "Sort the neighbours" in svg and 'stroke="black"' in svg
    assert not [word for word in ("alert", "passwd", "localhost") if word in svg]


@pytest.mark.parametrize("svg", ["<svg/>", "<svg><rect>", '<!DOCTYPE x [<!ENTITY a "b">]><svg><rect/></svg>'])
def test_what_is_no_plain_diagram_is_refused(svg):
    with pytest.raises(ValueError, match="SVG"):
        sanitised(svg)
