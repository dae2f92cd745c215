"""A count is quoted from the code only where the code counts the same thing."""

import pytest

from ari.paper.facts import gather_evidence
from ari.paper.gate.check import Audit
from support.gate_papers import run_with_paper


@pytest.fixture(scope="module")
def evidence(tmp_path_factory):
    return gather_evidence(run_with_paper(tmp_path_factory.mktemp("counts")))


@pytest.mark.parametrize(
    ("code", "counted", "passes"),
    [
        ("N_TRIALS = 15", "15 trials", True),
        ("for seed in range(15):", "15 seeds", True),
        ("N = 15  # random instances", "15 instances", True),
        ("num_datasets: int = 15", "15 data sets", True),
        ("random.seed(15)", "15 seeds", False),
        ("N_TRIALS = 15", "15 instances", False),
        ("N_TRIALS = 150\nK = 15", "15 trials", False),
    ],
)
def test_a_count_must_stand_beside_its_noun(evidence, code, counted, passes):
    findings = Audit(f"\\section{{Method}}\nThe evaluator uses {counted}.", evidence, code).findings(whole=False)
    assert [finding.type for finding in findings] == ([] if passes else ["count_mismatch"])


@pytest.mark.parametrize(
    ("sentence", "passes"),
    [
        ("Sixteen cities lie on the hull.", True),
        ("The hull holds sixteen cities.", True),
        ("The tour starts with 16 cities on the hull.", True),
        ("The remaining 184 cities are inserted later.", True),
        ("We tour sixteen cities.", False),
        ("Each tour visits 160 cities.", False),
        ("The remaining 284 cities are inserted later.", False),
    ],
)
def test_some_of_what_the_goal_counts_is_no_miscount(evidence, sentence, passes):
    findings = Audit(f"\\section{{Method}}\n{sentence}", evidence).findings(whole=False)
    assert [finding.type for finding in findings] == ([] if passes else ["count_mismatch"])
