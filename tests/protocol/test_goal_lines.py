import pytest

from ari.errors import BadInput
from ari.protocol.goal import Goal, Margin, Metric, Resources
from ari.protocol.reading import MAX_GOAL_BYTES, parse_goal, read_goal
from support.goal_files import goal_of


def settings_of(goal):
    return goal.model_dump(exclude_defaults=True, exclude={"text", "title", "file", "notes", "files"})


def test_three_lines_of_prose_leave_everything_open(tmp_path):
    text = "Colour graphs with few colours. Really few.\nStart from greedy.\nBe quick.\n"
    file = tmp_path / "goal.md"

    assert parse_goal(text, file) == Goal(text=text, title="Colour graphs with few colours", file=str(file))


def test_every_line_is_read(tmp_path):
    goal = goal_of(
        tmp_path,
        """
        Metrics: seconds (lower is better, ms), max_error (<= 1e-6), recall at least 0.9
        Run: python solve.py              <- optional: the candidate's step
        Evaluate: python evaluate.py
        Confirm: `python evaluate.py --held-out`
        Exclusive: yes
        Study: no
        Exact: no
        Target: 1.5
        Environment: env
        Packages: numpy >= 1.2, <3, scipy[a,b] and pandas
        Network: yes
        Timeout: 1h30m
        GPUs: 2
        Keep: model.pt, cache/*.npy
        Queue: short
        Account: lab-7
        Max CPUs: 8
        Memory: 512 MB
        Nodes: 2
        Walltime: 1-02:00:00
        Modules: gcc/13 openmpi
        """,
        ["solve.py", "evaluate.py", "env/pyvenv.cfg"],
    )

    assert goal.metrics == (
        Metric(name="seconds", direction="minimize", unit="ms"),
        Metric(name="max_error", at_most=1e-6),
        Metric(name="recall", at_least=0.9),
    )
    assert (goal.run, goal.evaluate) == ("python solve.py", "python evaluate.py")
    assert goal.confirm == "python evaluate.py --held-out"
    assert (goal.exclusive, goal.study, goal.exact, goal.network) == (True, False, False, True)
    assert (goal.target, goal.timeout, goal.keep) == (1.5, 5400, ("model.pt", "cache/*.npy"))
    assert goal.environment == (str(tmp_path / "env"),)
    assert goal.packages == ("numpy>=1.2,<3", "scipy[a,b]", "pandas")
    assert goal.resources == Resources(
        partition="short",
        account="lab-7",
        cpus=8,
        gpus=2,
        memory_gb=0.5,
        hosts=2,
        walltime=93600,
        modules=("gcc/13", "openmpi"),
    )


@pytest.mark.parametrize(
    "line",
    [
        "metric: error (minimize)",
        "METRIC: error (MINIMIZE)",
        "**Metric:** error (minimise)",
        "**Metric**: **error** (min)",
        "**Metric: error (minimize)**",
        "__Metric__ : `error` (lower is better).",
        "- Metric: error, lower is better",
        "* Metric：error（minimize）",
        "1. Metric: minimize error",
        "Metric - error ↓",
        "Metric: error (smallest) on the test set",
        "Metric: error\nDirection: lower is better",
        "Metric = error [minimize]",
        "Metric:\terror\xa0(minimize)  # the main one",
        "Metric: error - the distance from the root, smaller is better",
        "## Metric: error (minimize)",
        "Metrics:\n- error (minimize)",
        "## Success Metrics\n- error: how far off it is; lower is better\n- It should also be easy to read",
    ],
)
def test_a_metric_as_people_type_it(tmp_path, line):
    assert goal_of(tmp_path, line).metrics == (Metric(name="error", direction="minimize"),)


@pytest.mark.parametrize("name", ["GFLOP/s", "précision", "tour length", "top-1", "recall@10", "精度", "max", "f1"])
def test_a_metric_keeps_its_name(tmp_path, name):
    assert goal_of(tmp_path, f"Metric: {name} (maximize)").metrics == (Metric(name=name, direction="maximize"),)


def test_the_metric_keyword_is_the_last_resort(tmp_path):
    keyword = "<!-- metric_keyword: MFLOPS -->\n"

    assert goal_of(tmp_path, keyword).metrics == (Metric(name="MFLOPS"),)
    assert goal_of(tmp_path, keyword + "Metric: seconds").metrics == (Metric(name="seconds"),)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("Evalute: python evaluate.py", "did you mean `Evaluate:`"),
        ("Evaluation: python evaluate.py", "did you mean `Evaluate:`"),
        ("Rnu: python solve.py", "did you mean `Run:`"),
        ("Metirc: error", "did you mean `Metric:`"),
        ("Timout: 90s", "did you mean `Timeout:`"),
        ("## Provded Files\n- solve.py", "did you mean `## Provided Files`"),
        ("Provided files: solve.py", "did you mean `## Provided Files`"),
        ("Metric: error (minimze)", "did you mean minimize"),
        ("Metric: error (minimize, higher is better)", "both"),
        ("Metrics: a, b (<= 0,5)", "decimal point"),
        ("Metrics: a, b (>= 90%)", "plain number"),
        ("Metric: error (minimize", "bracket"),
        ("Evaluate: pyhton evaluate.py", "did you mean python"),
        ("Evaluate: evaluate.py", "python evaluate.py"),
        ("Evaluate: python evaluate.py and then look at the plot", "backticks"),
        ("Evaluate: python evaluate.py –fast", "typographic"),
        ("Evaluate: python evaluate.py \\", "one line"),
        ("Evaluate:\n```\npython evaluate.py\n```", "same line"),
        ("## Evaluate\npython evaluate.py", "same line"),
        ("Exclusive: maybe", "yes or no"),
        ("Network: maybe", "yes or no"),
        ("Timeout: soon", "duration"),
        ("Timeout: 1 hour, 30 minutes", "duration"),
        ("Timeout: 0", "above 0"),
        ("Walltime: 90", "unit"),
        ("Memory: 16", "unit"),
        ("GPUs: -1", "whole number"),
        ("Target: 1,5", "decimal point"),
        ("Packages: --index-url x", "not a package"),
        ("Keep: ../out", "inside"),
        ("Environment: ./nowhere", "not a folder"),
        ("```\nMetric: error", "never closed"),
        ("<!-- Metric: error", "never closed"),
    ],
)
def test_a_slip_is_refused_with_its_line_and_the_fix(tmp_path, line, advice):
    with pytest.raises(BadInput, match=r"goal\.md: line 3") as caught:
        goal_of(tmp_path, line)

    assert advice in str(caught.value)


def test_two_values_for_one_setting_are_refused(tmp_path):
    with pytest.raises(BadInput, match=r"line 4.*another value"):
        goal_of(tmp_path, "Timeout: 1m\nTimeout: 2m")


@pytest.mark.parametrize(
    "line",
    [
        "Run: the experiment three times",
        "Run: make it faster",
        "Run: sort results carefully",
        "Run: time each variant with timer.py",
        "Run: don't stop early",
        "Run: 実験を三回",
        "Evaluate: how well it does on unseen data",
        "Evaluate python evaluate.py",
        "Score: python evaluate.py",
        "Confirm: that the gain is real.",
        "Study: how the error varies with the step",
        "Target: a 2x speed-up",
        "Target: price",
        "Network: ResNet-18",
        "Environment: CartPole-v1",
        "Memory: keep it below what a laptop has",
        "Keep: the code simple",
        "Packages: standard library only",
        "Partition: 80/20",
        "Metric: whatever you think is best",
        "```\nRun: python solve.py\ntimeout: 5\n```",
    ],
)
def test_prose_that_starts_like_a_setting_sets_nothing_and_is_pointed_out(tmp_path, line):
    goal = goal_of(tmp_path, line)

    assert settings_of(goal) == {}
    assert len([note for note in goal.notes if note.startswith("Line ")]) == 1


@pytest.mark.parametrize(
    "line",
    [
        "Note: this is hard.",
        "Notes: 3",
        "Background: tours matter; see https://example.org/a:b",
        "Evaluation: we compare with the literature.",
        "Method: simulated annealing",
        "Model: a small MLP",
        "Runs: 5",
        "The ratio is 3:1, at 10:30.",
        "Run the experiment three times.",
        "Run-time matters most.",
        "## Preferences\n## Research Goal\n## Run",
        "<!--\nRun: python solve.py\n-->",
        "~~~yaml\ntimeout: 5\n## Provided Files\n~~~",
    ],
)
def test_ordinary_prose_passes_without_a_word(tmp_path, line):
    goal = goal_of(tmp_path, line)

    assert (settings_of(goal), goal.notes) == ({}, ())


@pytest.mark.parametrize(
    "command",
    [
        "make",
        "make all",
        "cargo run --release",
        "OMP_NUM_THREADS=1 python3 -u solve.py --mode all > out.txt",
        "gcc -O2 -o a a.c && ./a",
        'python -c "print(1) # it is the answer"',
        "for i in 1 2; do python solve.py $i; done",
    ],
)
def test_a_command_is_taken_as_it_stands(tmp_path, command):
    assert goal_of(tmp_path, f"Run: {command}").run == command


def test_references_are_ids_entries_and_files(tmp_path):
    goal = goal_of(
        tmp_path,
        """
        ## References
        - Lin and Kernighan (https://doi.org/10.1287/opre.21.2.498).
        - arXiv:1706.03762v5
        - my refs.bib
        - A book that I once read
        @article{key,
          title = {A {B}},
        }
        """,
        ["my refs.bib"],
    )

    entry = "@article{key,\ntitle = {A {B}},\n}"
    assert goal.references == ("10.1287/opre.21.2.498", "1706.03762", str(tmp_path / "my refs.bib"), entry)
    assert "A book that I once read" in goal.notes[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n<!-- to do -->\n", "empty"),
        ("Go faster.".encode("utf-16"), "UTF-8"),
        ("Go faster.".encode("utf-16-le"), "UTF-8"),
        ("Précision".encode("latin-1"), "UTF-8"),
        (b"a" * (MAX_GOAL_BYTES + 1), "over 200,000 bytes"),
    ],
    ids=range(6),
)
def test_an_unusable_file_is_refused(tmp_path, content, cause):
    (tmp_path / "goal.md").write_bytes(content)

    with pytest.raises(BadInput, match=cause):
        read_goal(tmp_path / "goal.md")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Metric: seconds (minimize, mean over 3 runs)", "`mean over 3 runs` is not understood"),
        ("Metric: seconds (minimize, averaged over 3)", "is not understood"),
        ("Metrics: a (minimize), b (held bak)", "is not understood"),
        ("Metrics: a (minimize), b (held back, <= 1)", "cannot also be held back"),
        ("Metric: a (minimize, held back)", "Put another first"),
        ("Vary: size = 1, 2\nEvaluate: `python evaluate.py`", "no command has {size}"),
        ("Vary: seed = 1, 2", "fills {seed} itself"),
        ("Vary: size = 1, 2, ..., 9", "list each level"),
        (r"Pattern: took (\d+) s", "a group for each metric"),
        (r"Pattern: took (?P<t>\d+ s", "no regular expression"),
        ("Results: ../out.json", "inside a node's folder"),
    ],
)
def test_a_doubtful_line_of_the_protocol_is_refused(tmp_path, line, cause):
    with pytest.raises(BadInput, match=cause):
        goal_of(tmp_path, line)


def test_the_lines_of_a_protocol(tmp_path):
    goal = goal_of(
        tmp_path,
        r"""
        Metrics: results[0].mean (minimize, s), rmse (from "test RMSE, all"), test_* (held back)
        Vary: data = digits, "breast cancer"; width = 32,128
        Build: cmake -S . -B build && cmake --build build
        Evaluate: ./build/bench {data} {width}
        Results: out/*/metrics.json, curve.csv
        Pattern: `took (?<seconds>\S+) # in all`
        """,
    )

    assert [(m.name, m.unit, m.label, m.held_back) for m in goal.metrics] == [
        ("results.0.mean", "s", "", False), ("rmse", "", "test RMSE, all", False), ("test_*", "", "", True),
    ]  # fmt: skip
    assert goal.vary == {"data": ("digits", "breast cancer"), "width": ("32", "128")}
    assert goal.build == "cmake -S . -B build && cmake --build build"
    assert (goal.results, goal.patterns) == (("out/*/metrics.json", "curve.csv"), (r"took (?P<seconds>\S+) # in all",))


@pytest.mark.parametrize("line", ["Results: should go in a table", "Vary: the step size", "Pattern: a checkerboard"])
def test_a_sentence_that_starts_like_a_line_of_the_protocol_stays_prose(tmp_path, line):
    goal = goal_of(tmp_path, line)

    assert (goal.results, goal.vary, goal.patterns) == ((), {}, ())


@pytest.mark.parametrize(
    ("text", "margin"),
    [
        ("0.5", Margin(amount=0.5)),
        ("0", Margin(amount=0)),
        ("±1e-3", Margin(amount=0.001)),
        ("`0.5`.", Margin(amount=0.5)),
        ("0.5 (less is noise)", Margin(amount=0.5)),
        ("5 ms", Margin(amount=5, unit="ms")),
        ("5ms", Margin(amount=5, unit="ms")),
        ("2%", Margin(amount=0.02, unit="%", relative=True)),
        ("2％", Margin(amount=0.02, unit="%", relative=True)),
        ("2 Percent", Margin(amount=0.02, unit="%", relative=True)),
        ("2 pp", Margin(amount=2)),
        ("2 percentage points", Margin(amount=2)),
    ],
)
def test_a_margin_is_a_size_or_a_percentage(tmp_path, text, margin):
    assert goal_of(tmp_path, f"Be faster.\nMargin: {text}\n").margin == margin


@pytest.mark.parametrize(
    ("text", "words"),
    [("-1", "no sign"), ("0,5", "decimal point"), ("1e999", "plain number"), ("1\nMargin: 2", "another value")],
)
def test_a_margin_that_cannot_be_meant_is_refused(tmp_path, text, words):
    with pytest.raises(BadInput, match=words):
        goal_of(tmp_path, f"Be faster.\nMargin: {text}\n")


def test_a_margin_in_words_is_prose_and_is_said_to_be(tmp_path):
    goal = goal_of(tmp_path, "Train a classifier.\nMargin: as wide as it can be\n")

    assert goal.margin is None and "read as prose" in goal.notes[0]
