"""Every false number is reported, with a measurement beside it only where that may have been meant."""

import pytest

from ari.paper.facts import gather_evidence
from ari.paper.gate.check import Audit
from support.gate_papers import run_with_paper


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    evidence = gather_evidence(run_with_paper(tmp_path_factory.mktemp("messages")))
    evidence = evidence.model_copy(update={"quotable": evidence.quotable | {"code": (".3",)}})
    return lambda text: Audit(f"\\section{{Method}}\n{text}\n", evidence).findings(whole=False)


def test_two_false_numbers_on_a_line_are_two_findings(findings):
    fitted, mistyped = findings("The typical clearance was 3.77 L/h. On fresh seeds C3 took 1.521 s.")

    assert fitted.message.startswith("3.77 was not measured") and "only if the evaluator reports it" in fitted.message
    assert fitted.measured == ""
    assert mistyped.measured.startswith("1.251 s") and "evaluator" not in mistyped.message


@pytest.mark.parametrize("text", ["The clearance of C3 was 3.77 L/h.", "C3 reached an accuracy of 93.1\\%."])
def test_no_measurement_of_another_quantity_is_offered(findings, text):
    assert [finding.measured for finding in findings(text)] == [""]


@pytest.mark.parametrize(
    ("words", "kinds"),
    [
        ("We report the percentage of forecasts whose error is at most", []),
        ("The error is at most", ["quoted_as_result"]),
        ("We report the percentage of forecasts that fail, and the error is at most", ["quoted_as_result"]),
    ],
)
def test_a_bound_from_the_code_may_define_a_metric(findings, words, kinds):
    found = findings(f"{words} .3 % CLAIM:C1:NC1 quote=code\ntimes the observed trough.")
    assert [finding.type for finding in found] == kinds
