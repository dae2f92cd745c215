"""The plan's metric contract and the comparison scope."""

import pytest

from ari.paper.facts import gather_evidence
from ari.protocol.plan import Claim
from ari.rundir.reader import JournalReader
from support.finished_runs import finished_run
from support.gate_papers import PAIR, run_with_paper
from support.reading import audit_of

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
    assert kinds(audit_of(tex, evidence=planned(evidence, **contract)).findings()) == expected


@pytest.mark.parametrize(
    ("sentences", "expected"),
    [
        ("", ["claim_undisclosed"]),
        ("Peak memory was not measured.", []),
        ("Peak memory was not measured. With neighbour lists it stays constant.", ["unsupported"]),
    ],
)
def test_a_claim_without_evidence_is_disclosed_and_never_asserted(paper, sentences, expected):
    tests = {"faster": f"below({PAIR})", "constant": 'unsupported("no memory was measured")'}
    audit = audit_of(f"C3 is faster. {sentences}", None, tests, evidence=planned(paper[1], claims=(CLAIM,)))
    assert kinds(audit.findings()) == expected


@pytest.mark.parametrize(("scope", "severity"), [("any", "warning"), ("same_environment", "error")])
def test_a_comparison_across_machines_follows_the_scope(paper, scope, severity):
    tex, evidence = paper
    moved = evidence.measurements[evidence.configurations["cfg4"].measurement]
    moved = moved.model_copy(update={"host": moved.host.model_copy(update={"cpu_model": "EPYC"})})
    evidence = evidence.model_copy(update={"measurements": evidence.measurements | {moved.id: moved}})

    [finding] = [one for one in audit_of(tex, evidence=evidence).findings(scope) if one.severity != "unread"]

    assert (finding.type, finding.severity) == ("environment_mismatch", severity) and "1.39" in finding.written
    assert "EPYC" in finding.measured


def test_a_run_with_no_valid_result_supports_no_paper(tmp_path):
    evidence = gather_evidence(JournalReader(finished_run(tmp_path)))
    nothing = dict.fromkeys(["baseline", "candidate", "winner", "confirmation"])
    evidence = evidence.model_copy(update=nothing | {"facts": {}, "configurations": {}, "headline": ()})

    found = audit_of(r"\section{Results} We reach it.", evidence=evidence).findings()

    assert kinds(found) == ["missing_evidence"]
