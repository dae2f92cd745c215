"""The benchmark skill."""

import math

import numpy as np
import pytest

from ari.errors import ToolError
from ari.tools.catalog import load_tool
from ari.tools.tool import Caller


@pytest.fixture
def use(tmp_path):
    (tmp_path / "node").mkdir()
    return lambda name, **arguments: load_tool("benchmark", name).call(Caller(None, tmp_path / "node"), arguments)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.csv", "run,time\na,1.5\nb,2.5\nc,5\n"),
        ("r.csv", "\ufeffrun, time\r\na, 1.5\r\n\r\nb, 2.5\r\nc, 5\r\nd, NaN\r\ne,\r\n"),
        ("r.csv", "My results;\n\nrun;time\na;1,5\nb;2,5\nc;5\n"),
        ("r.csv", 'run,time\na,"1,5"\nb,"2,5"\nc,5\n'),
        ("r.tsv", "run\ttime\na\t1.5\nb\t2.5\nc\t5\n"),
        ("r.json", '[{"time": 1.5}, {"time": 2.5}, {"time": 5}, {"time": null}]'),
        ("r.json", '{"measurements": {"time": [1.5, 2.5, 5, Infinity]}}'),
        ("r.jsonl", '{"time": 1.5}\n{"time": 2.5}\n{"time": 5}\n'),
    ],
)
async def test_tables_as_people_save_them_give_the_same_summary(use, tmp_path, name, text):
    (tmp_path / "node" / name).write_bytes(text.encode())

    summary = (await use("analyze_results", result_path=name, metrics=[]))["time"]

    assert (summary["count"], summary["mean"], summary["median"], summary["max"]) == (3, 3, 2.5, 5)
    assert summary["std"] == pytest.approx(math.sqrt(3.25))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('time\n"1,234"\n"2,345"\n', "plain numbers"),
        ("time\n1,5\n2,5\n", "column names"),
        ("run,time\na,1,5\nb,2\n", "2 cells"),
        ("time,time\n1,2\n", "same name"),
        ("run;time\na;1.200\nb;15.000\n", "group thousands"),
        ("run,time\na,1\nb,2\nTotal,3\n", "would count"),
        ("loss\n1\n", "It has: loss"),
        ("", "column names"),
    ],
)
async def test_a_doubtful_table_is_refused(use, tmp_path, text, words):
    (tmp_path / "node" / "r.csv").write_text(text)

    with pytest.raises(ToolError, match=words):
        await use("analyze_results", result_path="r.csv", metrics=["time"])


async def test_arrays_are_read_but_never_unpickled(use, tmp_path):
    np.save(tmp_path / "node" / "a.npy", np.array([[1, 10], [3, 30]]))
    np.save(tmp_path / "node" / "b.npy", np.array([{}]))

    assert (await use("analyze_results", result_path="a.npy", metrics=["1"]))["1"]["mean"] == 20
    with pytest.raises(ToolError, match="pickle"):
        await use("analyze_results", result_path="b.npy", metrics=[])


@pytest.mark.parametrize("way", ["../{}", "link/{}", "OUTSIDE/{}"])
async def test_no_path_leaves_the_callers_folder(use, tmp_path, way):
    (tmp_path / "r.csv").write_text("time\n1\n")
    (tmp_path / "node" / "link").symlink_to(tmp_path)
    way = way.replace("OUTSIDE", str(tmp_path))

    with pytest.raises(ToolError, match="your folder"):
        await use("analyze_results", result_path=way.format("r.csv"), metrics=[])
    with pytest.raises(ToolError, match="your folder"):
        await use("plot", data={"y": [1]}, plot_type="bar", output_path=way.format("p.png"))
    assert not (tmp_path / "p.png").exists()


@pytest.mark.parametrize("kind", ["bar", "line", "scatter", "heatmap"])
async def test_each_kind_of_plot_is_drawn_with_its_labels_as_text(use, tmp_path, kind):
    data = {"x": ["a", "b"], "y": [1, 2], "values": [[1, 2], [3, 4]]}
    await use("plot", data=data, plot_type=kind, output_path="out/p.svg", title=r"Cost $\oops$")

    assert "oops" in (tmp_path / "node" / "out" / "p.svg").read_text()
    with pytest.raises(ToolError, match="finite numbers"):
        await use("plot", data={"loss": [1]}, plot_type=kind, output_path="empty.png")


async def test_tests_give_the_p_values_that_can_be_worked_out_by_hand(use):
    low, high = [1, 2, 3, 4, 5], [11, 13, 15, 17, 19]

    async def outcome(test):
        return await use("statistical_test", data_a=low, data_b=high, test=test)

    assert (await outcome("mannwhitney"))["p_value"] == pytest.approx(2 / math.comb(10, 5))
    assert (await outcome("wilcoxon"))["p_value"] == pytest.approx(2 / 2**5)
    assert (await outcome("ttest"))["statistic"] == pytest.approx(-12 / math.sqrt(2.5 / 5 + 10 / 5))
    with pytest.raises(ToolError, match="do not vary"):
        await use("statistical_test", data_a=[1, 1], data_b=[2, 2], test="ttest")
