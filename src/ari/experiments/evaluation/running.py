"""Runs one declared experiment: all its arms on each of its seeds."""

from ari.context import RunContext
from ari.experiments.disturbance import is_spoiled, mean_load
from ari.experiments.evaluation.trying import request_for
from ari.experiments.sampling import Rounds
from ari.experiments.tables import experiment_findings
from ari.protocol.experiments import Experiment, Result
from ari.protocol.measurement import Measurement, Series
from ari.records import fingerprint
from ari.text import one_line

TRIES = 2  # Of timings that load or drift spoils.


async def carry_out(run: RunContext, experiment: Experiment, seeds: int) -> Result:
    arms, protocol = experiment.arms, experiment.protocol
    requests = [request_for(run, arm, "confirm", "experiment") for arm in arms]
    for attempt in range(TRIES):
        # The experiments share their seeds, so an arm is measured once. Timings are pairs only if taken side by side.
        own = (fingerprint(list(map(experiment.question_of, arms))), attempt) if protocol.exclusive else ()
        rounds = await Rounds(run, f"Experiment {experiment.name}", requests, ("experiments", *own), protocol).measure(
            seeds
        )
        columns = list(zip(arms, zip(*rounds, strict=True), strict=True))
        sound = [(arm, found) for arm, found in columns if all(one.valid for one in found)]
        if not (spoiled := protocol.exclusive and _any_spoiled([found for _, found in sound], experiment.metrics[0])):
            break
    series = [
        Series(arm=arm.name, node=arm.node, levels=arm.levels, measurements=tuple(one.id for one in found))
        for arm, found in sound
    ]
    failed = {arm.label: one_line(one.error, 300) for arm, found in columns for one in found if one.error}
    analysed = experiment.model_copy(update={"pairs": ()}) if spoiled else experiment
    return Result(
        experiment=experiment,
        findings=await experiment_findings(run, analysed, series) if series else None,
        seeds=seeds,
        failed=failed,
        load=mean_load([one for _, found in sound for one in found]),
        spoiled=spoiled,
    )


def _any_spoiled(series: list[tuple[Measurement, ...]], metric: str) -> bool:
    scored = [found for found in series if all(metric in one.values for one in found)]
    return any(is_spoiled(found, scored[0], metric) for found in scored[1:])
