"""The table of observations, from the command line and from Python."""

import csv
import io
from statistics import fmean

import pytest

from ari.api.supplied import paper_from_results
from ari.cli import execute
from ari.errors import BadInput
from support.goals import write_goal
from support.grids import GRID, exported, reporting


def test_the_export_holds_every_value_and_the_verdict_follows_from_it(search, tmp_path, capfd, model):
    run = search(1.4, goal=write_goal(tmp_path / "goal", evaluate_py=GRID))
    capfd.readouterr()

    assert execute(["export", str(run.dir.path)]) == 0

    table = csv.DictReader(io.StringIO(capfd.readouterr().out))
    assert table.fieldnames == [
        "experiment",
        "arm",
        "node",
        "seed",
        "split",
        "method",
        "data",
        "epoch",
        "metric",
        "value",
        "unit",
    ]
    rows, records, result = list(table), run.observations(), run.state.confirmation
    assert len(rows) == len(records) == 40 * len(run.state.measurements)
    assert [float(row["value"]) for row in rows] == [record["value"] for record in records]
    root = run.node("root").id
    assert records[0] | {"value": 0} == {
        "experiment": "search",
        "arm": "baseline",
        "node": root,
        "seed": 0,
        "split": "search",
        "method": "a",
        "data": "easy",
        "epoch": 1,
        "metric": "error",
        "value": 0,
        "unit": None,
    }
    last = {arm: run.observations(experiment="confirmation", arm=arm, epoch=10) for arm in ("C1", "baseline")}
    means = [fmean(record["value"] for record in side) for side in last.values()]
    assert (len(last["C1"]), means[0] - means[1]) == (4 * result.n, pytest.approx(result.difference))
    with pytest.raises(BadInput, match="no column 'dataset'"):
        run.observations(dataset="easy")

    # What was exported can be written up elsewhere, and no column of it is lost or pooled.
    with (tmp_path / "all.csv").open("wb") as file:
        run.export(file)
    again = paper_from_results(tmp_path / "all.csv", workspace=tmp_path / "w", pdf_engine="typst", **model.settings)
    assert (again.status, again.observations()) == ("done", records)


def test_text_stays_text_in_a_spreadsheet(search, tmp_path):
    levels = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", 'a,"b"', "-2.5"]
    document = f'{{"rows": [{{"=name": level, "seed": "x", "error": -guess}} for level in {levels!r}]}}'
    run = search(goal=reporting(tmp_path / "goal", document))

    rows = exported(run)

    assert [row["'=name"] for row in rows] == ["'=1+1", "'+cmd", "'-2+3", "'@SUM(A1)", 'a,"b"', "-2.5"]
    assert {(row["value"], row["seed"], row["reported_seed"]) for row in rows} == {("-1.0", "0", "x")}
    assert [record["=name"] for record in run.observations()] == levels
