"""Seeded property tests of the report reader."""

import contextlib
import csv
import io
import json
import math

from hypothesis import given, settings
from hypothesis import strategies as st

from ari.protocol import rows
from ari.protocol.report.reader import Output, Reading, read_report

seeded = settings(derandomize=True, max_examples=200, deadline=None)

finite = st.floats(-1e12, 1e12, allow_nan=False)
PIECES = ["loss", "Loss", "test ", "a", "metric", "value", "unit", "rows", "epoch", "ms", " s", "tensor(", "nan", "+/-"]
PIECES += [*' {}[]()":=,;.-+*/|e019%\n\r\t\b', '"loss":', "1.5", "loss: ", "١", "²", "\x1b[0m", "\0"]
noise = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
keys = st.sampled_from(["loss", "a", "rows", "items", "measurements", "metric", "value", "unit", "name", "a.loss", ""])
documents = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | noise,
    lambda parts: st.lists(parts, max_size=3) | st.dictionaries(keys, parts, max_size=4),
    max_leaves=12,
)
FORMS = [
    "loss: {}",
    "Loss={}",
    "Epoch 5/5 - loss: {} - acc: 0.5",
    "{{'loss': {}}}",
    "| loss | {} |",
    "loss: {} +/- 0.1",
]
CHATTER = ["", "Done.", "val_loss: 7", "lr: 0.1", "losses were logged", "100%|##| 2/2 [00:02<00:00, 1.0it/s]"]


def is_read_or_refused(output, **how):
    with contextlib.suppress(ValueError):
        report = read_report(output, Reading(["loss"], **how))
        assert all(isinstance(value, float) for value in report.values.values())
        rows.final_cells(rows.tabulate(rows.columns_of(report.rows), rows.Said(metrics=["loss"])))


@seeded
@given(noise, noise, st.sampled_from([[], [r"loss(?P<loss>.*)"]]))
def test_any_printed_text_is_read_or_refused(stdout, stderr, patterns):
    is_read_or_refused(Output({}, stdout, stderr), patterns=patterns)


@seeded
@given(
    st.sampled_from(["m.json", "m.jsonl", "m.csv", "m.txt"]),
    (noise | documents.map(json.dumps)).map(str.encode) | st.binary(max_size=20),
    st.sampled_from(["loss", "*.loss", "a.0.loss"]),
)
def test_any_file_is_read_or_refused(path, data, label):
    is_read_or_refused(Output({path: data}), results=[path], labels={"loss": label})


@seeded
@given(st.lists(st.tuples(st.sampled_from(FORMS), finite, st.sampled_from(CHATTER)), min_size=1, max_size=5))
def test_the_last_value_is_read_whatever_its_form(lines):
    stdout = "".join(f"{form.format(value)}\n{chatter}\n" for form, value, chatter in lines)
    assert read_report(Output({}, stdout), Reading(["loss"])).values["loss"] == lines[-1][1]


@seeded
@given(st.floats(1e-6, 1e6), *[st.sampled_from([("ns", 1e-9), ("µs", 1e-6), ("ms", 1e-3), ("s", 1), ("min", 60)])] * 2)
def test_one_time_reads_the_same_in_any_unit(seconds, first, second):
    baseline = read_report(Output({}, f"t: {seconds / first[1]} {first[0]}"), Reading(["t"]))
    candidate = read_report(Output({}, f"t: {seconds / second[1]} {second[0]}"), Reading(["t"], pins=baseline.pins))
    assert math.isclose(candidate.values["t"], baseline.values["t"], rel_tol=1e-12)


@seeded
@given(
    st.lists(finite, min_size=2, max_size=4),
    st.sampled_from([",.", ";,", ";.", "\t.", "\t,"]),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_a_sheet_gives_the_same_values_however_it_was_saved_or_else_none(values, marks, quoting, ending, encoding):
    text = io.StringIO()
    table = [["case", "loss"], *([f"a, {n}", repr(value).replace(".", marks[1])] for n, value in enumerate(values))]
    csv.writer(text, delimiter=marks[0], quoting=quoting, lineterminator=ending).writerows(table)
    try:
        report = read_report(Output({"m.csv": text.getvalue().encode(encoding)}), Reading(["loss"], results=["m.csv"]))
    except ValueError as error:
        assert "more than one way" in str(error)
    else:
        assert [row["loss"] for row in report.rows] == values
