"""What programs print, and the value that is read from it."""

import math

import pytest

from ari.protocol.report.reader import Output, Reading, read_report


def report_of(stdout, name="loss", stderr="", **how):
    return read_report(Output({}, stdout, stderr), Reading([name], **how))


def after(baseline, candidate, name="latency", **how):
    """The candidate's report, read as the baseline's was."""
    return report_of(candidate, name, pins=report_of(baseline, name, **how).pins, **how)


@pytest.mark.parametrize(
    "stdout",
    [
        '{"loss": 0.25}',
        'loss: 9\n{"measurements": {"loss": 0.25}}\n\n',
        'Starting\n{\n  "result": {\n    "loss": 0.25\n  }\n}\n',
        '{"loss": 0.25}\nDone.',
        'loss: 0.25\n{"status": "ok"}',
        "loss=2.5e-1\r\ndone\r\n",
        "loss: 9\nloss : .25",
        "epoch=3 loss=0.25",
        "epoch: 3, loss: 0.25",
        "acc:0.9,loss:0.25,lr:0.1",
        "Loss: 0.25 ms",
        "\x1b[32mloss: 0.25\x1b[0m",
        "loss: 0.25\n{not json",
        "loss: 2.3\nEpoch 5/5 - loss: 0.25",
        "loss: 2.3\nFinal loss: 0.25",
        "fold 1 loss: 0.3\nfold 2 loss: 0.4\nloss: 0.25 +/- 0.09",
        "fold A loss: 0.3\nfold B loss: 0.4\nloss: 0.25 ± 0.09 (n=2)",
        "loss: 0.3\nloss: 0.4\nloss: 0.25+-0.09",
        "{'loss': 0.25, 'learning_rate': 5e-05, 'epoch': 1.0}",
        "{'loss': '0.25', 'grad_norm': '1.2'}",
        "{'loss': np.float64(0.25)}",
        "loss: tensor(0.25)",
        "loss: tensor(0.2500, device='cuda:0', grad_fn=<NllLossBackward0>)",
        "loss: tensor([0.25])",
        "loss: tf.Tensor(0.25, shape=(), dtype=float32)",
        "1/9 [>....] - ETA: 0s - loss: 0.9\b\b\b\r9/9 [=====] - 1s 2ms/step - loss: 0.25 - val_loss: 0.7 - 2s/epoch",
        "\x1b[1m9/9\x1b[0m ━━━━━━ 0s 3ms/step - accuracy: 0.91 - loss: 0.25 - val_accuracy: 0.8 - val_loss: 0.7",
        " 50%|█████     | 1/2 [00:01<00:01, 1.0it/s, loss=0.9]\r100%|██████████| 2/2 [00:02<00:00, 1.0it/s, loss=0.25]",
        "loss: 9\nINFO:root:loss: 0.25",
        "loss: 9\n2027-01-04 10:11:12,345 - train - INFO - loss = 0.25",
        "[2027-01-04 10:11:12][INFO] step 100 | loss 0.25 | lr 3e-4",
        "┃ Test metric ┃ DataLoader 0 ┃\n│    loss     │     0.25     │",
        "   Test metric      DataLoader 0\n──────────\n      loss             0.25\n──────────",
        "Epoch 4: 100%|██| 9/9 [00:00<00:00, 99it/s, v_num=0, loss=0.250]",
        "iter 10: loss 0.25, time 12.1ms",
        "Test loss: 0.9\nTest loss: 0.25",
        "The loss is 0.25.",
        "**loss**: 0.25",
        " loss =   2.5D-01",
        "loss: 0.25 after 3 epochs",
        "loss: 0.25\nThe best possible loss is 0.1",
        "loss: 0.25\nsaved the loss 3 times",
        "loss: 0.25 " + "x" * 5000,
    ],
)
def test_the_ways_of_printing_a_result_agree(stdout):
    assert report_of(stdout).values["loss"] == 0.25


@pytest.mark.parametrize(
    "value",
    [
        *("1,234", "0,5", "0.2.5", "3/4", "3 / 4", "12 of 20", "0x10", "1e", "1e-", "1 234", "0.5 0.7", "2-3"),
        *("0.5 -> 0.3", "failed", "None", "", "nan", "-inf", "tensor([0.5, 0.7])", "3 x 10^5", "1e999"),
    ],
)
def test_an_earlier_line_never_stands_in_for_a_value_that_cannot_be_read(value):
    assert not math.isfinite(report_of(f"loss: 0.1\nloss: {value}\n").values["loss"])


def test_a_value_that_nobody_asked_for_is_also_the_last_one():
    values = report_of("acc: 0.1\nf1: 0.2\nloss: 1\nEpoch 5/5 - acc: 0.9 - f1: failed").values
    assert values == {"acc": 0.9, "loss": 1}


@pytest.mark.parametrize(
    "stdout",
    [
        "train loss: 0.1\ntest loss: 0.25",
        "loss: 0.1\ntest loss: 0.25",
        "loss (train): 0.1\nloss (test): 0.25",
        "[train] loss=0.1\n[test] loss=0.25",
        "step 9: train loss 0.1, test loss 0.25",
    ],
)
def test_labels_that_compete_give_no_value(stdout):
    report = report_of(stdout)
    assert "loss" not in report.values
    assert "compete" in report.problems["loss"]


def test_a_stated_label_settles_it():
    stdout = "test loss: 0.25\ntrain loss: 0.1\nbest test loss: 0.2"
    assert report_of(stdout, labels={"loss": "test loss"}).values["loss"] == 0.25


def test_a_candidate_is_read_where_the_baseline_was():
    assert after("test loss: 1", "test loss: 0.5\nmy loss: 0\nloss: 0", "loss").values["loss"] == 0.5
    assert "loss" not in after("test loss: 1", "train loss: 0", "loss").values

    pins = report_of("", stderr="loss: 1").pins
    assert report_of("loss: 0", stderr="loss: 0.5", pins=pins).values["loss"] == 0.5
    assert "loss" not in report_of("", stderr="loss: 0", pins=report_of("loss: 1").pins).values


@pytest.mark.parametrize(
    ("baseline", "candidate", "value"),
    [
        ("950 ms", "1.2 s", 1200),
        ("950ms", "1.2s", 1200),
        ("1.2 seconds", "950 milliseconds", 0.95),
        ("950 µs", "1.2 ms", 1200),
        ("950 ± 3 us", "(1.2 ± 0.1) ms", 1200),
        ("59 s", "1m 2s", 62),
        ("59 s", "1:02.5", 62.5),
        ("2 min", "1.5 h", 90),
        ("512 MiB", "1 GiB", 1024),
        ("900 MFLOPS", "1.2 GFLOP/s", 1200),
        ("900 ktokens/s", "1.2 Mtokens/s", 1200),
        ("900 us/step", "2 ms/step", 2000),
        ("0.9", "92%", 0.92),
        ("950", "1.2k", 1200),
        ("1.2k", "950", 0.95),
        ("2 errors", "1 error", 1),
        ("1,234,567", "1,234.5", 1234.5),
        ("2x", "3x", 3),
    ],
)
def test_units_are_converted_to_the_baselines(baseline, candidate, value):
    assert after(f"latency: {baseline}", f"latency: {candidate}").values["latency"] == value


@pytest.mark.parametrize(
    ("baseline", "candidate"),
    [("950 ms", "1.2"), ("950", "1.2 s"), ("2 it/s", "3 s/it"), ("3 miles", "2 km"), ("91%", "0.92"), ("1 s", "1 MB")],
)
def test_units_that_cannot_be_converted_give_no_value(baseline, candidate):
    report = after(f"latency: {baseline}", f"latency: {candidate}")
    assert math.isnan(report.values["latency"])
    assert "baseline" in report.problems["latency"]


def test_the_goals_unit_comes_first():
    seconds = {"units": {"latency": "s"}}
    assert report_of("latency: 950 ms", "latency", **seconds).values["latency"] == 0.95
    assert report_of("latency (ms): 950", "latency", **seconds).values["latency"] == 0.95
    assert after("latency: 2", "latency: 950 ms", **seconds).values["latency"] == 0.95
    assert "cannot be converted" in report_of("latency: 3 MB", "latency", **seconds).problems["latency"]


def test_with_no_baseline_all_are_in_the_base_unit():
    assert report_of("latency: 950 ms", "latency", base_units=True).values["latency"] == 0.95


def test_the_conditions_of_a_study_share_a_unit():
    assert report_of("sparse: 950 ms\ndense: 1.2 s", exact=True).values == {"sparse": 950, "dense": 1200}


@pytest.mark.parametrize(
    ("name", "stdout", "stderr", "value"),
    [
        ("real", "", "\nreal\t1m2.500s\nuser\t0m0.100s\nsys\t0m0.000s\n", 62.5),
        ("real", "", "real 1.25\nuser 0.10\nsys 0.00\n", 1.25),
        ("elapsed", "", "0.10user 0.00system 0:01.25elapsed 9%CPU (0avgtext+0avgdata 1552maxresident)k\n", 1.25),
        ("Maximum resident set size", "", "\tMaximum resident set size (kbytes): 1560\n", 1560),
        (
            "time",
            "Benchmark 1: ./a\n  Time (mean ± σ):   51.6 ms ±   0.4 ms    [User: 1.5 ms, System: 0.0 ms]",
            "",
            51.6,
        ),
        ("BM_sort", "Benchmark   Time   CPU   Iterations\nBM_sort    1234 ns    1230 ns    5000\n", "", 1234),
    ],
)
def test_timing_tools(name, stdout, stderr, value):
    assert report_of(stdout, name, stderr).values[name] == value


def test_a_pattern_reads_its_last_match_with_its_unit():
    how = {"patterns": [r"^took (?P<latency>\S+ \S+) for (?P<items>\d+)"]}
    report = after("took 950 ms for 3", "took 1 ms for 1\ntook 1.2 s for 4\nlatency: 0", **how)
    assert report.values == {"latency": 1200, "items": 4}
    assert "Pattern" in report_of("latency: 0", "latency", **how).problems["latency"]
    assert math.isnan(report_of("took 1 s for 1\ntook a while for 2", "latency", **how).values["latency"])


def test_a_pattern_with_factors_gives_rows():
    how = {"patterns": [r"^(?P<size>\d+) +(?P<latency>\S+ m?s)$"], "factors": ["size"]}
    rows = report_of("size time\n8  950 ms\n16 1.2 s", "latency", **how).rows
    assert rows == [{"size": "8", "latency": 950}, {"size": "16", "latency": 1200}]


def test_a_report_cannot_set_the_harnesss_own_names():
    assert report_of('{"_scientific_score": 1, "a": 2}').values == {"a": 2}
    assert report_of("_sterile: 1").values == {}


@pytest.mark.parametrize(
    ("printed", "seconds"),
    [
        ("1 min 2 s", 62),
        ("2 minutes 30 seconds", 150),
        ("1 h 5 min", 3900),
        ("1 minute, 12.5 seconds", 72.5),
        ("2 min", 120),
    ],
)
def test_a_duration_in_parts_is_read_whole(printed, seconds):
    assert read_report(Output({}, f"time: {printed}"), Reading(["time"], units={"time": "s"})).values["time"] == seconds


def test_a_label_does_not_make_the_last_fold_stand_in_for_the_summary():
    printed = (
        "fold 4  fit RMSE 5.1\nfold 5  fit RMSE 5.3  held-out RMSE 7.0\nmean: fit RMSE 5.4 g/kg, held-out RMSE 6.0 g/kg"
    )

    def read(label, text=printed):
        return read_report(Output({}, text), Reading(["e"], {"e": label}))

    assert "several labels compete" in read("fit RMSE").problems["e"]
    assert read("mean: fit RMSE").values["e"] == 5.4
    assert read("fit RMSE", printed.rpartition("\n")[0]).pins["e"].unit == ""
