"""Tries an experiment out on the search's seed, and settles what will be compared before any fresh seed is used."""

import asyncio
from collections.abc import Sequence

from ari.agent.briefing import output_of
from ari.context import RunContext
from ari.experiments.evaluation.replies import ExperimentDraft
from ari.measure.measuring import measure_together
from ari.measure.scoring import cells_of
from ari.measure.sources import is_locked
from ari.measure.steps import SEARCH_SEED
from ari.measure.trial import Request
from ari.protocol.code_files import NO_PROGRAM, is_code
from ari.protocol.experiments import Arm, Experiment
from ari.protocol.measurement import Measurement, Purpose, Split
from ari.protocol.plan import Plan
from ari.protocol.rows import as_number
from ari.tasks import together
from ari.text import first_of

MOST_PAIRS = 16


def request_for(run: RunContext, arm: Arm, split: Split, purpose: Purpose) -> Request:
    node = run.state.tree[arm.node]
    kept = node.measurement.kept if node.measurement else {}
    return Request(node.id, arm.changes, kept, SEARCH_SEED, split, purpose)


async def try_arms(run: RunContext, arms: Sequence[Arm], protocol: Plan) -> list[Measurement]:
    slots = asyncio.Semaphore(1 if protocol.exclusive else run.settings.parallel)

    async def one(arm: Arm) -> Measurement:
        async with slots:
            return (await measure_together(run, [request_for(run, arm, "search", "control")], plan=protocol))[0]

    return await together(map(one, arms))


def failure_of(run: RunContext, found: Measurement, metrics: Sequence[str]) -> str | None:
    """For the model that is to mend it."""
    if not found.valid:
        return f"{found.error}\n{output_of(run, found, 1200)}".strip()
    reported = [*found.values, *cells_of(run.blobs, found)]
    if metrics[0] not in reported:
        return f"It reports no {metrics[0]}, but {first_of(reported, 20)}."
    return None


async def check_program(run: RunContext, experiment: Experiment) -> None:
    """A program that compares arms must run their code: with that spoiled, it has to fail. Raises ValueError."""
    program, (arm, *_) = experiment.program, experiment.arms
    if program is None or len({one.name for one in experiment.arms}) < 2:
        return
    theirs = {path for one in experiment.arms for path in run.state.sources(one.changes)} - program.files.keys()
    own = [path for path in sorted(theirs) if not is_locked(run.state, path)]
    spoiled = dict.fromkeys(list(filter(is_code, own)) or own, run.blobs.put(NO_PROGRAM))
    (found,) = await try_arms(run, [arm.model_copy(update={"changes": arm.changes | spoiled})], experiment.protocol)
    if found.valid:
        raise ValueError(
            f"its program still reports when {first_of(list(spoiled), 5)} cannot even be read. It must run the arms' "
            "own code, and exit non-zero if that fails"
        )


def declared(
    run: RunContext, experiment: Experiment, draft: ExperimentDraft, tried: Sequence[Measurement], now: dict[str, str]
) -> Experiment:
    """With its contrasts, from the draft as far as the factors bear it out. `now` has each parameter's own level."""
    levels: dict[str, dict[str, None]] = {"arm": dict.fromkeys(arm.name for arm in experiment.arms)}
    reported = set()
    for arm, found in zip(experiment.arms, tried, strict=True):
        cells = cells_of(run.blobs, found)
        reported |= {*found.values, *cells}
        own = [item for name in experiment.metrics for key in cells.get(name, ()) for item in key]
        for name in arm.levels.keys() & (found.rows.factors if found.rows else ()):
            raise ValueError(f"the rows have a factor {name} already; give the parameter another name")
        for name, level in (*arm.levels.items(), *own):
            levels.setdefault(name, {})[level] = None
    if missing := [name for name in experiment.metrics if name not in reported]:
        raise ValueError(f"no arm reports {missing[0]}; they report {first_of(sorted(reported), 20)}")
    only = {one.factor: str(one.level) for one in draft.only}
    factors = {name for found in tried if found.rows for name in found.rows.factors}
    # Metrics that a factor does not divide need no mean over it.
    averaged = tuple(name for name in draft.average_over if name in levels or name not in factors)
    for name in (*only, *averaged, *filter(None, [draft.compare])):
        if name not in levels or (name in only and only[name] not in levels[name]):
            known = "; ".join(f"{factor} ({first_of(list(own), 12)})" for factor, own in levels.items())
            raise ValueError(f"it has no such factor or level as {name[:40]} {only.get(name, '')}; it has {known}")
    choices = [name for name, own in levels.items() if len(own) > 1 and name not in (*only, *averaged)]
    steps = {found.rows.step for found in tried if found.rows}
    varied = [name for name in choices if name == "arm" or name in now]
    worded = [name for name in choices if name not in steps and None in map(as_number, levels[name])]
    compared = draft.compare if draft.compare in choices else next(iter(varied + worded), "arm")
    if "arm" in (*only, *averaged):
        raise ValueError("arms are not averaged over or selected; list only those that are wanted")
    names = list(levels[compared])
    pairs = {frozenset(pair): pair for one in draft.contrasts if len(set(pair := (one.first, one.second))) == 2}
    if unknown := [name for pair in pairs.values() for name in pair if name not in (*names, *experiment.left_out)]:
        raise ValueError(f"a contrast names {unknown[0][:40]!r}; the levels of {compared} are {first_of(names, 20)}")
    reference = now[compared] if now.get(compared) in names else names[0]
    usual = [(name, reference) for name in names if name != reference]
    chosen = [pair for pair in pairs.values() if set(pair) <= set(names)]
    if compared == "arm":  # Every arm is held against something.
        chosen += [pair for pair in usual if all(pair[0] not in other for other in chosen)]
    fields = {"only": only, "averaged": averaged, "compared": compared}
    return experiment.model_copy(update=fields | {"pairs": tuple(chosen or usual)[:MOST_PAIRS]})
