"""The gate never refuses what ARI renders from the evidence, whatever the metric is called."""

import itertools
import re

import pytest

from ari.api.verifying import verify
from ari.paper.facts import gather_evidence
from ari.paper.gate.check import Audit
from ari.rundir.reader import JournalReader
from support.finished_runs import KINDS, finished_run
from support.writing import stages

# Each name is also a word that the gate reads meaning into.
METRICS = [
    *[("speedup", "x"), ("error reduction", "%"), ("best_score", ""), ("baseline gap", ""), ("search_time", "ms")],
    *[("median latency", "µs"), ("top-5 loss", ""), ("p", ""), ("difference", "kg/m²"), ("精度", "")],
    *[("paired gain", "dB"), ("memory", "MB"), ("time", "s"), ("value", "$"), ("candidates", ""), ("R2", "")],
    *[("mean", "points"), ("runs", "1/s")],
]


@pytest.mark.parametrize(("kind", "named"), list(zip(itertools.cycle(KINDS), METRICS)))
async def test_the_plain_paper_passes(tmp_path, model, kind, named):
    folder = finished_run(tmp_path, kind, metric=named[0], unit=named[1])

    await stages(folder, model, "write_paper_iterative", writing="plain")

    assert [str(finding) for finding in verify(folder.path).errors] == []


@pytest.mark.parametrize("kind", ["gain", "null", "study", "unconfirmed"])
async def test_with_its_anchors_deleted_it_passes_and_no_measured_decimal_can_change(tmp_path, model, kind):
    folder = finished_run(tmp_path, kind)
    await stages(folder, model, "write_paper_iterative", writing="plain")
    evidence = gather_evidence(JournalReader(folder))
    anchored = (folder / "full_paper.tex").read_text()
    bare = re.sub("(?<=%) CLAIM.*", lambda anchor: " " * len(anchor[0]), anchored)
    last_digits = [match.end() - 1 for match in re.finditer(r"\d\.\d+(?=[^\d\n]*% CLAIM)", anchored)]

    assert Audit(bare, evidence).findings() == []
    assert last_digits
    for place in last_digits:
        changed = f"{bare[:place]}{(int(bare[place]) + 3) % 10}{bare[place + 1 :]}"
        assert 1 + bare.count("\n", 0, place) in {finding.line for finding in Audit(changed, evidence).findings()}
