"""Sentences and their readings against the evidence: what holds, what is refused, and what reading is of no use."""

import pytest

from ari.api.supplied import paper_from_results
from ari.api.verifying import verify
from ari.paper.facts import gather_evidence
from ari.paper.gate.numerals import numerals
from ari.rundir.reader import JournalReader
from support.finished_runs import PAPERS, finished_run
from support.gate_papers import OURS, PAIR, THEIRS, searched
from support.model_server import ModelServer
from support.reading import audit_of, reader

ECE = {"mixup": 0.104, "ce": 0.049}


@pytest.fixture(scope="module")
def gain(tmp_path_factory):
    return JournalReader(finished_run(tmp_path_factory.mktemp("gain"), papers=PAPERS))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Three data sets, on each of which mixup is worse but for wine, where the two are alike."""
    folder = tmp_path_factory.mktemp("study")
    shifts = {"digits": 0.0275, "iris": 0.0275, "wine": -0.055}
    rows = [
        f"{method},{data},{seed},{mean + (shift - noise if method == 'mixup' else noise):.4f}"
        for method, mean in ECE.items()
        for data, shift in shifts.items()
        for seed, noise in enumerate((-0.002, 0.001, 0.001))
    ]
    (folder / "results.csv").write_text("\n".join(["method,dataset,seed,test_ece", *rows]))
    with ModelServer() as model:
        options = {"pdf_engine": "typst", "model_figures": 0, "writing": "plain", "num_reviews_ensemble": 0}
        run = paper_from_results(folder / "results.csv", workspace=folder / "ws", **options, **model.settings)
    assert run.status == "done", run.reason
    return run


def ece(arm, where=""):
    return f'value("main", "{arm}", "test_ece"{where})'


def standing(run, sentence, reading):
    """Of a sentence on line 3."""
    audit = audit_of(
        f"\\section{{Results}}\nIt begins.\n{sentence}\n", run, {"It begins": "none", "Results": "none", "": reading}
    )
    last = audit.checked[-1]
    assert last.sentence.line == 3 and (last.finding is None or audit.placed(last.finding).line == 3)
    return last.finding.type if last.finding else last.standing


@pytest.mark.parametrize(
    ("sentence", "reading", "expected"),
    [
        ("C3 did not improve on the baseline.", f"not below({PAIR})", "contradicted"),
        ("C3 improved on the baseline.", f"below({PAIR})", "true"),
        ("C1 scored higher than the baseline.", f"{searched('C1')} > {searched('baseline')}", "contradicted"),
        ("C1 improves on the baseline.", 'below("search", "C1", "baseline", "solve_time")', "contradicted"),
        ("The mean time of C3 was 1.296 s.", f"shows(n1, {OURS})", "contradicted"),
        ("Its interval ends at 1.296 s.", 'shows(n1, high("main", "C3", "solve_time"))', "true"),
        ("C1 outperforms Intel MKL.", 'unsupported("MKL was never run")', "unsupported"),
        ("C1 outperforms Intel MKL.", 'below("search", "C1", "Intel MKL", "solve_time")', "unsupported"),
        ("C1 is significantly faster.", 'clear("search", "C1", "baseline", "solve_time")', "unsupported"),
        ("Of the candidates, three failed.", "n_failed == 3", "contradicted"),
        ("Of the candidates, one failed.", "n_failed == 1", "true"),
        ("C3の時間は0.951秒でした。", f"shows(n1, {OURS})", "contradicted"),
        ("C3の時間は0.951秒でした。", "none", "unread"),
        ("C3の時間は１．２５秒でした。", f"shows(n1, {OURS})", "true"),
        ("C3 brauchte 1,25 s.", f"shows(n1, {OURS})", "true"),
        ("C3 took 1251 ms.", f"shows(n1, 1000 * {OURS})", "true"),
        ("C3 took 1.251 ms.", f"shows(n1, 1000 * {OURS})", "contradicted"),
        ("C3 took 1.25100 s.", f"shows(n1, {OURS})", "contradicted"),
        ("C3 is about twice as fast.", f"about(2, {THEIRS} / {OURS})", "true"),
        ("It keeps double precision, and needs no AVX-512.", 'says("code", "two_opt(cities")', "true"),
        ("It keeps 15 neighbours.", 'says("code", "NEIGHBOURS = 15", n1)', "true"),
        ("It keeps 16 neighbours.", 'says("code", "NEIGHBOURS = 15", n1)', "contradicted"),
        ("It keeps 16 neighbours.", 'says("code", "NEIGHBOURS = 16", n1)', "unread"),
        (r"Tours shrink by 12.5\% \cite{croes1958}.", 'says("@croes1958", "by 12.5%", n1)', "true"),
        (r"Tours shrink by 12.5\% \cite{lin1965}.", 'says("@lin1965", "by 12.5%", n1)', "unread"),
        ("It keeps 1 neighbour.", 'says("code", "NEIGHBOURS = 1", n1)', "unread"),
        ("C3 saved 1.16 s.", f"shows(-n1, diff({PAIR}))", "true"),
        ("C3 took 1251 ms.", f"shows(n1 / 1000, {OURS})", "unread"),
        ("The leader was selected.", "leader == candidate", "true"),
        (r"\begin{Verbatim}NEIGHBOURS = 199\end{Verbatim}", "none", "unread"),
        (r"\begin{Verbatim}NEIGHBOURS = 15  # Reached 93.1% accuracy.\end{Verbatim}", "none", "unread"),
        ("The cache may explain it.", "explanation", "explanation"),
        (r"See step 2 of Table~\ref{table_2}.", "label(n1)", "no_claim"),
    ],
)
def test_a_sentence_stands_or_falls_by_its_reading(gain, sentence, reading, expected):
    assert standing(gain, sentence, reading) == expected


@pytest.mark.parametrize(
    ("sentence", "reading", "expected"),
    [
        (
            "Mixup reached a mean test ECE of 0.049, against 0.104 for cross-entropy.",
            f"shows(n1, {ece('mixup')}) and shows(n2, {ece('ce')})",
            "contradicted",
        ),
        (
            "Mixup reached a mean test ECE of 0.104, against 0.049 for cross-entropy.",
            f"shows(n1, {ece('mixup')}) and shows(n2, {ece('ce')})",
            "true",
        ),
        ("We use three datasets.", 'len(levels("main", "dataset")) == 3', "true"),
        ("We use four datasets.", 'len(levels("main", "dataset")) == 4', "contradicted"),
        ("On wine it was 0.049.", f"shows(n1, {ece('mixup', ', dataset="wine"')})", "true"),
        ("On iris it was 0.049.", f"shows(n1, {ece('mixup', ', dataset="iris"')})", "contradicted"),
        ("On MNIST it was 0.049.", f"shows(n1, {ece('mixup', ', dataset="MNIST"')})", "unsupported"),
        ("Mixup hurts on iris.", 'above("main", "mixup", "ce", "test_ece", dataset="iris")', "true"),
        ("Cross-entropy is better on iris.", 'below("main", "ce", "mixup", "test_ece", dataset="iris")', "true"),
        (
            "Mixup hurts everywhere.",
            'all(above("main", "mixup", "ce", "test_ece", dataset=d) for d in levels("main", "dataset"))',
            "contradicted",
        ),
        (
            "Somewhere the two cannot be told apart.",
            'any(not clear("main", "mixup", "ce", "test_ece", dataset=d) for d in levels("main", "dataset"))',
            "true",
        ),
    ],
)
def test_a_study_is_looked_up_by_its_factors(study, sentence, reading, expected):
    assert standing(study, sentence, reading) == expected


@pytest.mark.parametrize(
    ("reading", "why"),
    [
        ("none", "does not test n1"),
        ("True", "whatever was measured"),
        ("shows(n1, 9.5)", "whatever was measured"),
        (f"shows(n1, 0 * {OURS} + 9.5)", "whatever was measured"),
        (f"shows(n1, {OURS}) or True", "whatever was measured"),
        (f"{OURS} < {THEIRS} and n1 > 0", "does not test n1"),
        (f"{OURS} < {THEIRS} or shows(n1, {OURS})", "does not test n1"),
        ("label(n1)", "cannot be a label"),
        (OURS, "neither true nor false"),
        ("__import__('os').system('true') == 0", "not allowed"),
        ("value.__self__", "not allowed"),
        ("len('x' * 1000000000) > n1", "cannot be computed"),
        ("9 ** 9 ** 9 ** 9 > n1", "not allowed"),
        (f"len([1 {' '.join(f'for x{n} in [1, 2, 3, 4, 5, 6, 7, 8]' for n in range(12))}]) > 0", "too many steps"),
        ("len(" + "[[x, x] for x in " * 60 + "[1]" + "]" * 60 + ") > 0", "too many steps"),
        ("-" * 3500 + "1 > 0", "too deeply"),
        ("1 + " * 2000 + "1 > 0", "4000 characters"),
    ],
    ids=lambda text: text[:40],
)
def test_a_reading_that_tests_nothing_or_reaches_out_leaves_the_sentence_unread(gain, reading, why):
    [checked] = audit_of("C3 took 9.5 s.", gain, {"": reading}).checked

    assert checked.standing == "unread" and why in checked.finding.message


def test_a_finding_says_what_was_claimed_and_what_was_measured(gain):
    [checked] = audit_of("C3 took 1.296 s.", gain, {"": f"shows(n1, {OURS})"}).checked

    assert "shows(1.296, value('main', 'C3', 'solve_time'))" in checked.finding.message
    assert checked.finding.measured.startswith("solve_time of C3 (main) = 1.250")


def test_swapped_row_labels_unread_their_rows_which_are_then_refused_on_their_lines(study, tmp_path, model):
    text = (study.dir / "full_paper.md").read_text()
    swapped = (
        text.replace("| mixup | {{", "| swap | {{").replace("| ce | {{", "| mixup | {{").replace("| swap |", "| ce |")
    )
    rows = {
        n for n, pair in enumerate(zip(text.split("\n"), swapped.split("\n"), strict=True), 1) if len(set(pair)) > 1
    }
    paper = tmp_path / "mine.md"
    paper.write_text(
        "\n".join("" if line.startswith("![") else line for line in swapped.split("\n")).replace("{{fig_1}}", "it")
    )
    unread = [one for one in verify(study.dir.path, paper=paper).unread if "values are in" not in one.written]
    assert len(rows) == 2 and {(one.file, one.line) for one in unread} == {("mine.md", line) for line in rows}

    model.script = reader({"0.1315": f"shows(n1, {ece('ce', ', dataset="iris"')})", "±": f"shows(n1, {ece('mixup')})"})
    report = verify(study.dir.path, paper=paper, read=True, **model.settings)

    assert {(one.type, one.line) for one in report.errors} == {("contradicted", line) for line in rows}


def test_a_short_paper_passes_with_the_declared_contrasts_alone(study):
    tests = {
        "cross-entropy": 'all(diff("main", "mixup", "ce", "test_ece", dataset=d) > -0.01'
        ' for d in levels("main", "dataset"))'
    }

    assert audit_of("Mixup is nowhere much better than cross-entropy.", study, tests).findings() == []
    assert [one.type for one in audit_of("We compared them.", study, {}).findings()] == ["headline_missing"] * 3


@pytest.mark.parametrize(
    "formula",
    [
        "confirmed_candidate/(1+1+1+1)",
        "confirmed_candidate/(cpus/cpus+cpus/cpus)",
        "confirmed_candidate+100",
        "cpus+cpus",
    ],
)
def test_no_formula_builds_a_number_from_constants(gain, tmp_path, formula):
    (tmp_path / "mine.md").write_text(f"# Title\n\nSome words.\nIt took {{{{= {formula}}}}} s.\n")

    [finding] = verify(gain.dir.path, paper=tmp_path / "mine.md").errors[:1]

    assert (finding.type, finding.file, finding.line) == ("not_rendered", "mine.md", 4)
    assert gather_evidence(gain).formula("100 * (1 - confirmed_candidate / confirmed_baseline)").text == "48.1"


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0.1-0.2 and [-3,-2], or 4--5", [0.1, 0.2, -3, -2, 4, 5]),
        ("1,234 and 1,25 and 0,125 and 10\u2009000", [1234, 1.25, 0.125, 10000]),
        ("sizes 1,2,4 and 8, 16", [1, 2, 4, 8, 16]),
        ("1.5×10^-7, 2e3, 10^6, 3x", [1.5e-7, 2000, 1e6, 3]),
        ("C3, AVX-512, x^2, 3.11.7, [@a:2609.1], [§table_2]", []),
    ],
)
def test_numbers_are_found_as_people_write_them(text, values):
    assert [found.value for found in numerals(text) if not found.in_name] == values
