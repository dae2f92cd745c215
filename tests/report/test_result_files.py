"""Files of results, as programs and spreadsheets save them."""

import json
import math

import pytest

from ari.protocol import rows
from ari.protocol.report.reader import Output, Reading, read_report


def report_of(files, name="loss", results=None, stdout="", **how):
    files = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
    return read_report(
        Output(files, stdout), Reading([name], results=list(files) if results is None else results, **how)
    )


def score_of(files, name="loss", **how):
    report = report_of(files, name, **how)
    if name in report.values:
        return report.values[name]
    table = rows.tabulate(rows.columns_of(report.rows), rows.Said(how.get("factors", ()), metrics=[name]))
    return rows.score(rows.final_cells(table)[name])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("out/metrics.json", '{"loss": 0.25}'),
        ("m.json", '\ufeff{\r\n  "Loss": 2.5e-1\r\n}\r\n'),
        ("m.json", '{"config": {"lr": 0.1}, "test": {"loss": 0.25}}'),
        ("m.json", '{"loss": {"value": 0.25}}'),
        ("m.json", '{"loss": "0.25"}'),
        ("m.json", '[{"loss": 0.25, "host": "a"}]'),
        ("m.json", '{"loss": 0.25, "history": [{"loss": 9}, {"loss": 8}]}'),
        ("m.json", '{"history": {"loss": [0.9, 0.25]}}'),
        ("m.jsonl", '{"loss": 0.9}\n{"loss": 0.25}\n'),
        ("m.jsonl", '{"epoch": 2, "eval": {"loss": 0.25}}\r\n\r\n{"epoch": 1, "eval": {"loss": 0.9}}\r\n'),
        ("m.csv", "loss\n0.25\n"),
        ("m.csv", "loss,acc\n0.25,0.9"),
        ("m.csv", '\ufeff"Loss","acc"\r\n"0.25","0.9"\r\n\r\n'),
        ("m.csv", "loss;acc\r\n0,25;0,9\r\n"),
        ("m.csv", "sep=;\r\nloss;acc\r\n2,5E-01;0,9\r\n"),
        ("m.csv", ",loss,acc\n0,0.25,0.9\n"),
        ("m.csv", "# made by train.py\nloss, acc\n0.25, 0.9\n"),
        ("m.csv", "started,loss,note\n2027-01-04 10:11,0.25,first try\n"),
        ("m.csv", "epoch,step,loss,val_loss\n0,9,0.9,\n0,9,,0.8\n1,19,0.25,\n1,19,,0.7\n"),
        ("m.csv", "run,loss\n1,0.2\n2,0.3\n"),
        ("m.csv", "metric,value\nloss,0.25\nacc,0.9\n"),
        ("m.csv", "loss,0.25\nacc,0.9\n"),
        ("m.csv", "name;result\nloss;0,25\nacc;0,9\n"),
        ("m.tsv", "acc\tloss\n0.9\t0.25\n"),
        ("m.log", "loss: 9\nEpoch 2 - loss: 0.25\n"),
    ],
)
def test_the_ways_of_saving_a_result_agree(path, text):
    assert score_of({path: text}) == 0.25


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("m.csv", "loss,acc\n0.25,0.9\n".encode("utf-16"), "not UTF-8"),
        ("m.csv", "loss,durée\n0.25,1\n".encode("latin-1"), "not UTF-8"),
        ("m.csv", "", "empty"),
        ("m.csv", "loss,acc\n", "a line of values"),
        ("m.csv", 'loss,acc\n"1,250",1\n', "more than one way"),
        ("m.csv", "run,loss\n1,0.2\n2,0.3\n3,0,4\n", "more cells"),
        ("m.csv", "run,loss\n1,0.2\n2,0.3\n3,#DIV/0!\n", "DIV"),
        ("m.json", '{"loss": 0.25', "not JSON"),
        ("m.jsonl", '{"loss": 0.9}\n{"loss": 0.2', "not JSON"),
        ("m.json", "[" * 100_000, "not JSON"),
        ("m.json", "[1, 2]", "must be like"),
    ],
    ids=range(11),
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(path, text, cause):
    with pytest.raises(ValueError, match=f"{path}: .*{cause}"):
        report_of({path: text})


def test_a_missing_file_is_no_result_whatever_was_printed():
    with pytest.raises(ValueError, match=r"wrote no out/\*\.json"):
        report_of({"other.json": '{"loss": 1}'}, results=["out/*.json"], stdout="loss: 1")


def test_results_json_comes_before_what_is_printed():
    report = report_of({"results.json": '{"measurements": {"loss": 1}, "items": [0, 2]}'}, results=[], stdout="loss: 2")
    assert (report.values, report.items) == ({"loss": 1}, [0, 2])


HYPERFINE = {"results": [{"command": "./a --n 0.5", "mean": 0.25, "times": [0.2, 0.3], "exit_codes": [0, 0]}]}
PYTEST = {
    "machine_info": {"cpu": {"count": 2}},
    "benchmarks": [{"name": "test_a", "stats": {"min": 0.1, "mean": 0.25}}],
}
GOOGLE = {
    "context": {"num_cpus": 2},
    "benchmarks": [
        {"name": "BM_sort/8", "real_time": 250000, "time_unit": "us"},
        {"name": "BM_sort/64", "real_time": 750, "time_unit": "ms"},
    ],
}


@pytest.mark.parametrize(
    ("document", "path", "value"),
    [
        *((HYPERFINE, path, 0.25) for path in ("mean", "results.0.mean", "results[0].mean", "results.mean")),
        *((PYTEST, path, 0.25) for path in ("stats.mean", "benchmarks.0.stats.mean", "benchmarks.test_a.stats.mean")),
        (GOOGLE, "benchmarks.BM_sort/8.real_time", 0.25),
        (GOOGLE, "benchmarks.-1.real_time", 0.75),
        (GOOGLE, "benchmarks.*.real_time", 0.5),
    ],
)
def test_a_benchmark_tools_json_is_read_by_its_path(document, path, value):
    files = {"b.json": json.dumps(document)}
    assert score_of(files, path, units={path: "s"}) == value
    assert score_of(files, "seconds", labels={"seconds": path}, units={"seconds": "s"}) == value


def test_a_path_that_several_values_have_gives_none():
    report = report_of({"b.json": json.dumps(GOOGLE)}, "real_time")
    assert "benchmarks.BM_sort/8.real_time and benchmarks.BM_sort/64.real_time" in report.problems["real_time"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("m.csv", "size,time (ms)\nsmall,500\nlarge,1500\n"),
        ("m.csv", "size,time\nsmall,500 ms\nlarge,1.5 s\n"),
        ("m.csv", "size,metric,value,unit\nsmall,time,500,ms\nlarge,time,1.5,s\n"),
        ("m.json", '[{"size": "small", "time": 500, "unit": "ms"}, {"size": "large", "time": 1.5, "unit": "s"}]'),
    ],
)
def test_rows_are_brought_into_one_unit(path, text):
    assert score_of({path: text}, "time", units={"time": "s"}) == 1


def test_several_files_are_cells_named_by_what_the_star_matches():
    files = {"out/wine_s7/m.json": '{"loss": 1}', "out/iris_s7/m.json": '{"loss": 3}'}
    assert report_of(files, results=["out/*_s7/m.json"]).rows == [
        {"case": "iris", "loss": 3},
        {"case": "wine", "loss": 1},
    ]

    pins = report_of({"out/wine_s7/m.json": '{"loss": 1}'}).pins
    assert "the baseline wrote one" in report_of(files, results=["out/*/m.json"], pins=pins).problems["loss"]


def test_a_value_goes_before_a_curve_of_its_name():
    files = {"curve.csv": "epoch,loss\n1,0.9\n2,0.5\n", "final.json": '{"loss": 0.25}'}
    for order in (list(files), list(files)[::-1]):
        report = report_of(files, results=order)
        assert (report.values["loss"], len(report.rows)) == (0.25, 2)


@pytest.mark.parametrize("value", ["NaN", "Infinity", "null", "true", '"high"', "1e999", "1" + "0" * 400])
def test_what_is_no_finite_number_is_not_read_as_one(value):
    assert not math.isfinite(report_of({"m.json": f'{{"loss": {value}}}'}).values["loss"])


def test_one_cell_of_a_table_goes_by_its_row_and_column():
    files = {"skill.csv": "period,nse,kge\ncalibration,0.75,0.5\nvalidation,0.25,0.5\n"}

    assert score_of(files, "nse") == 0.5
    assert score_of(files, "nse", labels={"nse": "validation.nse"}) == 0.25
    assert score_of(files, "skill", labels={"skill": "validation.nse"}) == 0.25


def test_a_row_of_totals_is_not_averaged_in():
    files = {"r.csv": "case,loss\na,1\nb,2\nTotal,3\n"}

    with pytest.raises(ValueError, match=r'line 4 looks like a summary.*from "Total.loss"'):
        read_report(Output({"r.csv": files["r.csv"].encode()}), Reading(["loss"], results=["r.csv"]))
    assert score_of(files, "loss", labels={"loss": "Total.loss"}) == 3


@pytest.mark.parametrize("steps", [(9, 19, 29), (9, 9, 9)])
def test_a_loggers_sparse_table_is_a_curve(steps):
    lines = [
        f"{epoch},{step},{train}" for epoch, step in enumerate(steps) for train in (f"{3 - epoch},", f",{2**-epoch}")
    ]

    assert score_of({"metrics.csv": "\n".join(["epoch,step,train_loss,val_loss", *lines])}, "val_loss") == 0.25
