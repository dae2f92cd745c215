"""The gate's reader on hostile input: it gives findings, never an exception, with work linear in the size."""

import random
import sys

import pytest

from ari.paper.facts import gather_evidence
from ari.paper.gate.reader import read_paper
from ari.paper.gate.tokens import MAX_CHARACTERS
from support.gate_papers import run_with_paper
from support.reading import audit_of

COMMANDS = r"""
\\ \begin{tabular}{ll} \end{tabular} \begin{table} \end{table} \section{ \footnote{ \caption \title \cite
\def\a{\a\a} \a \newcommand\b[2][x]{#2#1#3} \b \let\c=\b \c \newenvironment{e}{}{} \begin{e} \verb|
\multicolumn{99} \iffalse \fi \frac \bibitem{k} \begin{Verbatim} \end{document} \begin{abstract} \item
"""
ANCHORS = [
    "formula=cfg0_solve_time/(cpus-cpus)",
    "quote=@x",
    "formula=((",
    "fact=cpus",
    "formula=" + "-" * 450 + "cpus",
]
PIECES = [
    *"{}[]()$&%#^_~.,;-–±×<>=\n\r\t\0 ٣３²𠀀𢀁İßſ",
    *COMMANDS.split(),
    *["1e999", "9" * 400, "0", "-0.0", "10^{-999}", "1,000", "1,5", r"95\% ", r"\[", r"\input{x}"],
    *[f"% CLAIM:C1:NC1 {keys}\n" for keys in (*ANCHORS, "formula=relative_gain baseline=cfg0:x proposed=cfg1")],
]


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    run = run_with_paper(tmp_path_factory.mktemp("gain"))
    return (run.dir / "full_paper.tex").read_text(), gather_evidence(run)


@pytest.mark.parametrize("seed", range(3))
def test_scrambled_papers_give_findings_on_real_lines(paper, seed):
    chance, (original, evidence) = random.Random(seed), paper
    for _ in range(60):
        tex = original if chance.random() < 0.3 else ""
        for _ in range(chance.randrange(1, 40)):
            place = chance.randint(0, len(tex))
            tex = tex[:place] + chance.choice(PIECES) + tex[place + chance.choice([0, 0, 0, 9]) :]
        lines = 1 + tex.count("\n") + tex.count("\r")
        assert all(0 <= finding.line <= lines for finding in audit_of(tex, None, {}, evidence=evidence).findings()), tex


def calls_to_check(tex, evidence):
    count = 0

    def counted(*_):
        nonlocal count
        count += 1

    sys.setprofile(counted)
    try:
        audit_of(tex, None, {}, evidence=evidence).findings()
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize(
    "piece",
    ["{", r"\footnote{", r"\def\a{\a\a}\a", "8 ", "C3 beat the baseline ", r"\begin{table}x\end{table}", "8 & "],
)
def test_work_grows_with_the_size_and_no_faster(paper, piece):
    def work(times):
        closing = "}" * times if piece.endswith("{") else ""
        return calls_to_check(r"\begin{tabular}{l}" * ("&" in piece) + piece * times + closing, paper[1])

    assert work(800) < 5 * work(200)


def test_a_paper_past_the_size_limit_is_refused_unread():
    [finding] = read_paper("x" * (MAX_CHARACTERS + 1)).unreadable
    assert "1,000,000 characters" in finding.message


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (r"\begin{tabular}{ll}a & \checkmark\end{tabular}", r"\begin{tabular}{ll}a & \ding{55}\end{tabular}"),
        (r"It took \SI{1.25}{\second}.", r"It took \SI{1.25}{\nano\second}."),
        (r"So $$a \nless b$$ holds.", r"So $$a \ngtr b$$ holds."),
        (r"It is $\frac{a-b}{a}$.", r"It is $a-\frac{b}{a}$."),
        (r"It is 103.", r"It is 10\textsuperscript{3}."),
        (r"One.\footnote{Truly.} Two.", r"One. Two.\footnote{Truly.}"),
        (r"See \citep{lin1965}.", r"See \citep[which is slower]{lin1965}."),
        (r"\bibitem{lin1965} S. Lin.", r"\bibitem{lin1965} S. Lin. We beat it."),
        (r"\documentclass{a}\begin{document}A.", r"\documentclass{a}\abstract{We win.}\begin{document}A."),
    ],
)
def test_an_edit_that_changes_what_is_printed_needs_a_new_reading(paper, before, after):
    old, new = ({one.key for one in audit_of(tex, evidence=paper[1]).text.sentences} for tex in (before, after))

    assert new - old
