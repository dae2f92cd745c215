"""Papers about grids, curves and sweeps: what they show, what the writer is told, and what the gate lets pass."""

import json
import re

import pytest

from ari import api
from ari.api.supplied import paper_from_results
from ari.api.verifying import verify
from support.goals import researcher, write_goal
from support.grids import GRID, STUDY, reporting
from support.model_server import ModelServer
from support.needs import outside_data
from support.writing import author, pdf_text

QUICK = {"pdf_engine": "typst", "model_figures": 0, "judge": False}


def figures(run):
    return json.loads((run.dir / "figures_manifest.json").read_text())


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    with ModelServer() as model:
        goal = write_goal(folder / "goal", STUDY, evaluate_py=GRID)
        return api.run(goal, workspace=folder / "ws", max_nodes=1, **QUICK, **model.settings)


def test_a_grid_with_curves_is_a_table_with_intervals_and_a_plot_with_bands(study):
    assert study.status == "done", study.reason
    markdown, result = (study.dir / "full_paper.md").read_text(), study.state.confirmation

    assert "| Method | easy | hard |" in markdown
    assert "| b | {{mean_error_b_easy}} ± {{mean_error_b_easy_margin}} | {{mean_error_b_hard}} ±" in markdown
    assert list(figures(study)["subjects"].values()) == ["cells"] and "bands" in figures(study)["captions"]["fig_1"]
    assert [(row.first, row.second, row.n) for row in result.contrasts] == [
        ("b, easy", "a, easy", 4),
        ("b, hard", "a, hard", 4),
    ]
    assert [row.difference for row in result.contrasts] == pytest.approx([-1, 0], abs=0.03)
    assert "at the last epoch" in pdf_text(study.dir)


def test_its_bundle_holds_the_table_and_measures_each_contrast_again(study, tmp_path):
    rerun = json.loads((study.dir / "ors_phase1.json").read_text())
    outcomes = {number["label"]: number["status"] for number in rerun["numbers"]}

    assert outcomes["error of b, easy minus a, easy, confirmed"] == "identical"
    assert set(outcomes.values()) == {"identical"}
    assert len((study.dir / "ear_published/observations.csv").read_text().splitlines()) == 1 + 5 * 40
    assert verify(study.dir / "ear_published", paper=study.dir / "full_paper.tex").errors == ()


@pytest.mark.parametrize(
    ("old", "new"),
    [("& easy & hard", "& hard & easy"), ("(easy)", "(hard)")],
)
def test_a_value_under_another_level_is_no_longer_verified(study, old, new, tmp_path):
    tex = (study.dir / "full_paper.tex").read_text()
    (tmp_path / "same.tex").write_text(tex)
    (tmp_path / "swapped.tex").write_text(tex.replace(old, new))

    assert [verify(study.dir.path, paper=tmp_path / name).exit_code for name in ("same.tex", "swapped.tex")] == [0, 5]


@pytest.fixture(scope="module")
def hpc(tmp_path_factory):
    with ModelServer() as model:
        workspace = tmp_path_factory.mktemp("hpc")
        return paper_from_results(outside_data("claims/hpc.csv"), workspace=workspace, **QUICK, **model.settings)


def test_a_supplied_sweep_is_plotted_and_contrasted_like_with_like(hpc):
    result = hpc.state.confirmation

    assert hpc.status == "done", hpc.reason
    assert result.design.axes["gflops"] == "k" and "bars" in figures(hpc)["captions"]["fig_1"]
    assert len(result.contrasts) == 37 and len(hpc.observations()) == 1480
    for first, second in (row.cells for row in result.contrasts):
        assert (first.metric, first.levels) == (second.metric, second.levels | {"arm": "tiled"})
        assert second.levels["arm"] == "baseline"


def test_a_gain_is_shown_cell_by_cell_from_the_repeats(model, tmp_path):
    sweep = GRID.replace('"epoch"', '"size"').replace("range(1, 11)", "(1, 2, 4, 8)")
    model.script = researcher(1.4)
    run = api.run(
        write_goal(tmp_path / "goal", evaluate_py=sweep),
        workspace=tmp_path / "ws",
        max_nodes=2,
        **QUICK,
        **model.settings,
    )
    result = run.state.confirmation

    assert (run.status, result.verdict, result.design.axes) == ("done", "improved", {"error": "size"}), run.reason
    assert {row.n for row in result.conditions} == {result.n} and "cells" in figures(run)["subjects"].values()
    assert [row.difference for row in result.contrasts] == pytest.approx([-0.4] * 16)
    assert json.loads((run.dir / "ors_phase1.json").read_text())["verdict"] == "reproduced"


def test_the_writer_is_told_what_is_left_out_and_can_look_it_up(model, tmp_path):
    lines = [
        f"{m},{seed},{e},{(1 + len(m)) / e + seed / 100}"
        for m in ("old", "newer")
        for seed in (1, 2)
        for e in range(1, 201)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["method,seed,epoch,loss", *lines]))
    write = author()

    def script(request):
        reply = write(request)
        asks = request.schema and "look_up" in request.schema["properties"]
        return reply | {"look_up": [{"metric": "loss", "levels": ["newer", "2"]}]} if asks else reply

    model.script = script
    run = paper_from_results(tmp_path / "t.csv", workspace=tmp_path / "ws", **QUICK, **model.settings)

    outline, sections = [request.text for request in model.requests if request.role == "write"][:2]
    listed = len(re.findall(r"^- mean_", outline, re.M))
    assert run.status == "done" and f"leaves out: {402 - listed} estimates" in outline
    assert "mean_loss_newer_epoch_2 = 3.0" in sections and "mean_loss_newer_epoch_2 " not in outline


@pytest.mark.parametrize(
    ("header", "rows", "said", "unsaid"),
    [
        (
            "method,seed,epoch,loss",
            [
                (m, s, e, "nan" if m == "ours" and e > 4 else 1 / e + s / 99)
                for m in ("control", "ours")
                for s in (1, 2)
                for e in range(1, 7)
            ],
            "gave no finite value",
            "minus",
        ),
        (
            "seed,epoch,loss,accuracy",
            [(s, e, 1 / e + s / 99, 1 - 1 / e) for s in (1, 2) for e in range(1, 7)],
            "Metric",
            "minus",
        ),
        ("method,seed,score", [(f"m{n}", s, n + s / 9) for n in range(30) for s in (1, 2)], "for m29.", "for m27."),
        (
            "release,seed,time",
            [(r, s, n + s / 9) for n, r in enumerate(["1.1", "1.2", "1.9", "1.10"]) for s in (1, 2)],
            "4 configurations",
            "Time against",
        ),
        (
            "site,date,yield",
            [(p, f"2024-0{n}-01", 5 * n + len(p)) for p in ("control", "wet") for n in (1, 2, 3)],
            "2024-02-01",
            "interval",
        ),
        (
            "model,depth,seed,acc",
            [(m, d, s, len(m) + n + s / 9) for m in ("ab", "cde") for n, d in enumerate([2, 4, None]) for s in (1, 2)],
            "| None |",
            "| – |",
        ),
        (
            "group,size",
            [(g, n + len(g) / 7) for g, count in (("a", 6), ("bb", 3)) for n in range(count)],
            "unequal numbers of repeats",
            "Each condition",
        ),
    ],
    ids=["diverged", "two metrics", "two pages", "versions", "dates", "a level called None", "unequal groups"],
)
def test_a_supplied_table_is_told_as_it_is(model, tmp_path, header, rows, said, unsaid):
    (tmp_path / "t.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))

    run = paper_from_results(tmp_path / "t.csv", workspace=tmp_path, writing="plain", **QUICK, **model.settings)

    assert run.status == "done", run.reason
    text = pdf_text(run.dir) + (run.dir / "full_paper.md").read_text()
    assert said in text and unsaid not in text


@pytest.mark.parametrize(
    ("document", "lines"),
    [
        ('{"error": guess, "trace": [3, 2, guess]}', ["Study: yes"]),
        (
            '{"rows": [{"m": m, "d": d, "error": (2 - guess) * len(m)}'
            ' for m in ("baseline", "best") for d in ("C1", "C2")]}',
            [],
        ),
    ],
)
def test_reports_of_odd_shapes_and_names_give_a_paper_that_passes(search, tmp_path, document, lines):
    run = search(1.4, goal=reporting(tmp_path / "goal", document, *lines), until="paper", writing="plain", **QUICK)

    assert run.status == "done", run.reason


def test_an_evaluators_own_seeds_count_where_it_ignores_the_harnesss(search, tmp_path):
    document = '{"rows": [{"m": m, "seed": s, "error": s * len(m)} for m in ("a", "bb") for s in (1, 2, 6)]}'

    (contrast,) = search(goal=reporting(tmp_path / "goal", document, "Study: yes")).state.confirmation.contrasts

    assert (contrast.difference, contrast.n) == (3, 3) and contrast.interval[0] < 0
