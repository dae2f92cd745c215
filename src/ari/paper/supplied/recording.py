"""Records a table as a finished study: a node for each configuration, graded as supplied by the user."""

import math
from collections.abc import Mapping
from statistics import fmean

from ari.errors import BadInput
from ari.evidence import statistics
from ari.experiment.goal import Goal, Metric
from ari.experiment.measurement import Confirmation, Contrast, Grade, Host, Measurement
from ari.experiment.plan import Plan
from ari.paper.supplied.table import Results
from ari.records import fingerprint
from ari.rundir import events as e
from ari.rundir.journal import Journal

GRADE = Grade(author="user_supplied", isolated=False)
_REFERENCE_NAMES = ("baseline", "control", "reference")


def plan_for(results: Results, goal: Goal) -> Plan:
    """The metric is the one that a `Metric:` line of the notes names, else the table's first."""
    columns = {name.casefold().replace("_", " "): name for name in results.units}
    stated = {}
    for metric in goal.metrics:
        if (column := columns.get(metric.name.casefold().replace("_", " "))) is None:
            raise BadInput(f"The notes name the metric {metric.name!r}. The table has: {', '.join(results.units)}.")
        stated[column] = metric
    first, *others = (
        Metric(name=name, direction=given.direction, unit=results.units[name] or given.unit)
        for name in dict.fromkeys([*stated, *results.units])
        for given in [stated.get(name, Metric(name=name))]
    )
    # A study ranks nothing, so a direction that nobody stated is never used.
    direction = first.direction or "maximize"
    return Plan(metric=first.name, direction=direction, unit=first.unit, other_metrics=tuple(others), study=True)


def record_results(journal: Journal, results: Results, plan: Plan) -> None:
    journal.record(e.Planned(plan=plan))
    for note in (*results.notes, f"The paper is about {plan.metric}; a `Metric:` line in the notes chooses another."):
        journal.notice(note)
    columns = {
        name: {key: row[plan.metric] for key, row in rows.items() if plan.metric in row}
        for name, rows in results.values.items()
    }
    names = sorted(columns, key=lambda name: (not columns[name], name.casefold() not in _REFERENCE_NAMES))
    root = f"node_{journal.dir.id}_root"
    for name in names:
        node = root if name == names[0] else f"node_{fingerprint(name)[:8]}"
        measurement = _measurement(journal, node, name, results.values[name])
        journal.record(e.NodeCreated(node=node, parent=None if node == root else root, label="other", direction=name))
        journal.record(e.Measured(measurement=measurement))
        journal.record(e.NodeFinished(node=node, measurement=measurement.id))
    first, *others = [name for name in names if columns[name]]
    alpha = statistics.ALPHA / max(len(others), 1)
    conditions = tuple(statistics.estimate(name, list(columns[name].values())) for name in (first, *others))
    contrasts = tuple(_contrast(name, first, columns, alpha, paired=results.numbered) for name in others)
    confirmation = Confirmation(
        verdict="study",
        basis="repeats" if any(condition.interval for condition in conditions) else "none",
        reason="The results were supplied by the user, and were not measured again.",
        metric=plan.metric,
        node=root,
        baseline_node=None,
        conditions=conditions,
        contrasts=contrasts,
        searched_nodes=len(names),
    )
    journal.record(e.Confirmed(confirmation=confirmation))


def _measurement(journal: Journal, node: str, name: str, rows: Mapping[str, Mapping[str, float]]) -> Measurement:
    metrics = dict.fromkeys(metric for row in rows.values() for metric in row)
    lines = (", ".join([name, *(f"{metric} = {value!r}" for metric, value in row.items())]) for row in rows.values())
    return Measurement(
        id=fingerprint([name, rows])[:16],
        node=node,
        purpose="search",
        changes={},
        commands=(),
        seed=0,
        split="search",
        grade=GRADE,
        host=Host(executor="none"),
        seconds=0,
        exit_code=None,
        values={metric: fmean(row[metric] for row in rows.values() if metric in row) for metric in metrics},
        output=journal.blobs.put_text("\n".join(lines)),
    )


def _contrast(
    first: str, second: str, columns: Mapping[str, Mapping[str, float]], alpha: float, *, paired: bool
) -> Contrast:
    ours, theirs = columns[first], columns[second]
    difference, n, interval = fmean(ours.values()) - fmean(theirs.values()), min(len(ours), len(theirs)), None
    if paired and ours.keys() == theirs.keys():
        interval = statistics.estimate(first, [ours[key] - theirs[key] for key in ours], alpha).interval
    elif n > 1:
        # The smaller sample's degrees of freedom give a slightly wider interval than Welch's.
        error = math.hypot(*(statistics.standard_error(list(side.values())) for side in (ours, theirs)))
        interval = statistics.interval(difference, error, n, alpha) if error else None
    return Contrast(first=first, second=second, difference=difference, interval=interval, n=n)
