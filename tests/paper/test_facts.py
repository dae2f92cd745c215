import json

import pytest

from ari.paper.evidence import Evidence
from ari.paper.facts import gather_evidence
from ari.paper.numbers import digits_to_tell_apart, printed, printed_alike, printed_within
from ari.paper.science_data import science_data, verified_context
from ari.protocol.measurement import Cell, Estimate
from ari.rundir.events import Confirmed
from ari.rundir.reader import JournalReader
from support.finished_runs import KINDS, PAPERS, SECRET, finished_run
from support.writing import opened


def evidence_of(folder, kind="gain", **options):
    return gather_evidence(JournalReader(finished_run(folder, kind, **options)))


@pytest.mark.parametrize("kind", KINDS)
def test_the_evidence_stands_without_the_journal_and_holds_nothing_private(tmp_path, kind):
    evidence = evidence_of(tmp_path, kind)

    stored = evidence.model_dump_json()

    assert Evidence.model_validate_json(stored) == evidence
    assert evidence.headline and set(evidence.headline) <= evidence.facts.keys()
    assert {name for fact in evidence.facts.values() for name in fact.measurements} == evidence.measurements.keys()
    assert not [private for private in (SECRET, "lab-7", str(tmp_path), "93.1") if private in stored]
    assert all(measured.withheld_output is None for measured in evidence.measurements.values())


def test_the_headline_is_the_confirmed_difference_and_not_the_lucky_search_value(tmp_path):
    evidence = evidence_of(tmp_path)
    facts = evidence.facts

    assert evidence.headline[0] == "confirmed_difference"
    assert facts["cfg3_solve_time"].value == 1.20655 < facts["confirmed_candidate"].value
    assert facts["confirmed_percent"].value == pytest.approx(
        -100 * facts["confirmed_difference"].value / facts["confirmed_baseline"].value
    )
    assert (facts["confirmed_percent"].sense, facts["confirmed_percent"].configurations) == ("lower", ("cfg3", "cfg0"))
    assert [facts[name].value for name in ("n_candidates", "n_valid", "n_failed", "n_unchanged")] == [5, 3, 1, 1]


def test_formulas_and_quotations_resolve_to_what_was_measured_or_written(tmp_path):
    evidence = evidence_of(tmp_path, papers=PAPERS)

    ratio = evidence.resolve("= cfg0_solve_time / cfg3_solve_time")

    assert (ratio.value, ratio.basis, len(ratio.measurements)) == (2.41837 / 1.20655, "search", 2)
    assert [evidence.resolve(quote).value for quote in ("goal: 200", "code: 15", "@croes1958: 12.5%")] == [
        200,
        15,
        12.5,
    ]


@pytest.mark.parametrize(
    "reference",
    ["cfg2_solve_time", "= 93.1", "= 0 * n_valid + 93.1", "= n_valid / n_rejected", "= __import__('os')", "= (",
     "goal: 201", "goal: 200%", "code: 93.1", "@lin1965: 12.5%", "@nobody: 1", ""],
)  # fmt: skip
def test_a_reference_cannot_make_up_a_number(tmp_path, reference):
    with pytest.raises(ValueError, match=r"\w"):
        evidence_of(tmp_path, papers=PAPERS).resolve(reference)


@pytest.mark.parametrize(
    ("value", "text"), [(0.41421356, "0.4142"), (1234567.8, "1234568"), (-3.5624e-6, "-3.562e-6"), (9.99996, "10.00")]
)
def test_a_value_is_printed_to_four_digits(value, text):
    assert printed(value) == text


def test_precision_follows_the_uncertainty_and_what_must_be_told_apart():
    assert printed_within(1.251234, (1.2, 1.3)) == "1.251"
    assert printed_within(1251.234, (1100, 1400)) == "1251"
    assert digits_to_tell_apart([2.635983, 2.635977]) == 7


def test_a_small_estimate_is_printed_like_the_ends_of_its_interval():
    interval = (-0.00011, 0.00013)

    assert [printed_within(value, interval) for value in (1.2e-5, *interval)] == ["0.00001", "-0.00011", "0.00013"]


@pytest.mark.parametrize(
    ("values", "texts"),
    [([10.6, 7.0], "10.6 7.0"), ([12.34567, 7.0, 0], "12.346 7.000 0.000"), ([3, 1500], "3 1500"),
     ([0.0012345, 12.3456], "0.001234 12.35"), ([2e-7, 3.5e-7], "2.0e-7 3.5e-7")],
)  # fmt: skip
def test_values_of_like_size_get_the_same_decimals(values, texts):
    assert " ".join(printed_alike(values, 4).values()) == texts


def test_science_data_reports_the_lowest_value_as_best_when_lower_is_better(tmp_path):
    evidence = evidence_of(tmp_path)

    data = science_data(evidence)

    assert data["per_key_summary"]["solve_time"] == {"best_value": 1.20655, "min": 1.20655, "max": 2.41837, "n": 4}
    assert data["per_key_summary"]["tour_length"]["best_value"] is None
    assert verified_context(evidence)["lineage"][1:] == ["node_00000001", "node_00000003"]
    assert "93.1" not in json.dumps(data, default=str)


async def test_the_rows_of_a_study_share_their_decimals_unless_their_noise_is_of_another_order(tmp_path, model):
    rows = [Estimate(name=f"time_{n}", cell=Cell(metric=f"time_{n}"),
                     mean=1.23456, interval=(1.23456 - half, 1.23456 + half), n=8)
            for n, half in enumerate([0.05, 0.15, 0.06, 0.0005])]  # fmt: skip
    async with opened(finished_run(tmp_path, "study"), model) as run:
        changed = run.state.confirmation.model_copy(update={"conditions": tuple(rows), "contrasts": ()})
        run.journal.record(Confirmed(confirmation=changed))
        facts = gather_evidence(run.journal).facts

    assert [facts[f"condition{n}"].text for n in (1, 2, 3, 4)] == ["1.235", "1.235", "1.235", "1.23456"]
