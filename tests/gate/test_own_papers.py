"""The gate never refuses what ARI renders from the evidence, whatever the metric is called."""

import itertools

import pytest

from ari.api.verifying import verify
from support.finished_runs import KINDS, finished_run
from support.writing import stages

# Each name is also a word that the gate reads meaning into.
METRICS = [
    *[("speedup", "x"), ("error reduction", "%"), ("best_score", ""), ("baseline gap", ""), ("search_time", "ms")],
    *[("median latency", "µs"), ("top-5 loss", ""), ("p", ""), ("difference", "kg/m²"), ("精度", "")],
    *[("paired gain", "dB"), ("memory", "MB"), ("time", "s"), ("value", "$"), ("candidates", ""), ("R2", "")],
    *[("mean", "points"), ("runs", "1/s")],
]


@pytest.mark.parametrize(("kind", "named"), zip(itertools.cycle(KINDS), METRICS))
async def test_the_plain_paper_passes(tmp_path, model, kind, named):
    folder = finished_run(tmp_path, kind, metric=named[0], unit=named[1])

    await stages(folder, model, "write_paper_iterative", writing="plain")

    assert [str(finding) for finding in verify(folder.path).errors] == []
