"""The plan's metric contract, the comparison scope, and metrics of other kinds than a time."""

import pytest

from ari.paper.facts import gather_evidence
from ari.paper.gate.check import Audit
from ari.protocol.plan import Claim
from ari.rundir.reader import JournalReader
from support.finished_runs import finished_run
from support.gate_papers import run_with_paper

CLAIM = Claim(claim="Neighbour lists keep memory use constant", required_evidence=("peak_memory",))


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    run = run_with_paper(tmp_path_factory.mktemp("gain"))
    return (run.dir / "full_paper.tex").read_text(), gather_evidence(run)


def planned(evidence, **fields):
    return evidence.model_copy(update={"plan": evidence.plan.model_copy(update=fields)})


def kinds(findings, severity="error"):
    return [finding.type for finding in findings if finding.severity == severity]


@pytest.mark.parametrize(
    ("contract", "expected"),
    [
        ({"invariants": ("value > 0",), "correctness": ("tour_length < 11000",)}, []),
        ({"invariants": ("value <= 2",)}, ["invariant_violation"]),
        ({"correctness": ("tour_length < 10800",)}, ["correctness_failed"]),
        ({"correctness": ("max_error < 1e-6",)}, ["correctness_uncovered"]),
        ({"required_measured": ("tour_length",)}, []),
        ({"required_measured": ("peak_rate",)}, ["ceiling_unmeasured"]),
        ({"claims": (Claim(claim=CLAIM.claim, required_evidence=("tour_length",)),)}, []),
    ],
)
def test_the_evidence_must_meet_the_contract(paper, contract, expected):
    tex, evidence = paper
    assert kinds(Audit(tex, planned(evidence, **contract)).findings()) == expected


@pytest.mark.parametrize(
    ("sentences", "expected"),
    [
        ("", ["claim_undisclosed"]),
        (f"Untested: ``{CLAIM.claim}''.", []),
        ("Whether neighbour lists keep memory use constant was not measured.", []),
        (
            f"Untested: ``{CLAIM.claim}''.\n\nWith neighbour lists, memory use stays constant.",
            ["claim_evidence_missing"],
        ),
    ],
)
def test_a_claim_without_evidence_is_disclosed_and_never_asserted(paper, sentences, expected):
    tex, evidence = paper
    tex = tex.replace("one machine.", f"one machine.\n\n{sentences}")
    assert kinds(Audit(tex, planned(evidence, claims=(CLAIM,))).findings()) == expected


@pytest.mark.parametrize(("scope", "severity"), [("any", "warning"), ("same_environment", "error")])
def test_a_comparison_across_machines_follows_the_scope(paper, scope, severity):
    tex, evidence = paper
    moved = evidence.measurements[evidence.configurations["cfg4"].measurement]
    moved = moved.model_copy(update={"host": moved.host.model_copy(update={"cpu_model": "EPYC"})})
    evidence = evidence.model_copy(update={"measurements": evidence.measurements | {moved.id: moved}})

    [finding] = Audit(tex, evidence).findings(scope=scope)

    assert (finding.type, finding.severity, finding.written) == ("environment_mismatch", severity, "1.39")
    assert "EPYC" in finding.measured


@pytest.fixture(scope="module")
def shares(paper):
    """The same run as an accuracy: 0.625 for the baseline, and 0.875 for C3."""
    evidence = paper[1]
    values = {"cfg0_solve_time": 0.625, "cfg3_solve_time": 0.875}
    update = {"unit": "", "metric": "accuracy"}
    facts = {name: evidence.facts[name].model_copy(update=update | {"value": value}) for name, value in values.items()}
    evidence = planned(evidence, metric="accuracy", unit="", direction="maximize")
    return evidence.model_copy(update={"facts": facts, "headline": ("cfg3_solve_time",)})


@pytest.mark.parametrize(
    ("sentence", "true"),
    [
        (r"C3 reaches 87.5\% accuracy.", True),
        (r"C3 reaches 0.875\% accuracy.", False),
        (r"C3 reaches an accuracy of 0.875 s.", False),
        (r"C3 improves accuracy by 25 percentage points.", True),
        (r"C3 improves accuracy by 40\%.", True),
        (r"C3 improves accuracy by 25\%.", False),
        (r"C3 degrades accuracy by 40\%.", False),
        (r"Accuracy rose from 62.5\% to 87.5\%.", True),
        (r"Accuracy fell from 62.5\% to 87.5\%.", False),
        (r"For accuracy, lower is better.", False),
    ],
)
def test_a_share_may_be_a_percentage_and_its_difference_is_in_points(shares, sentence, true):
    assert (Audit(sentence, shares).findings(whole=False) == []) == true


def test_a_run_with_no_valid_result_supports_no_paper(tmp_path):
    evidence = gather_evidence(JournalReader(finished_run(tmp_path)))
    nothing = dict.fromkeys(["baseline", "candidate", "winner", "confirmation"])
    evidence = evidence.model_copy(update=nothing | {"facts": {}, "configurations": {}, "headline": ()})

    found = Audit(r"\section{Results} We reach 93.1\% accuracy.", evidence).findings()

    assert kinds(found) == ["missing_evidence", "uncovered_numeric"]
