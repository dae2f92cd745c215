"""Records a table as the one measurement of a run. From there on it is analysed and written up like any other."""

from ari.measure.scoring import store
from ari.protocol.goal import Goal
from ari.protocol.measurement import Grade, Host, Measurement
from ari.protocol.plan import Plan
from ari.rundir import events as e
from ari.rundir.journal import Journal
from ari.setup.supplied.table import Results


def plan_for(results: Results, goal: Goal) -> Plan:
    """The metric is the one that a `Metric:` line of the notes names, else the table's first."""
    table, units = results.table, results.units
    stated = [metric.model_copy(update={"unit": units[metric.name] or metric.unit}) for metric in goal.metrics]
    metric = stated[0].name if stated else table.metric[0]
    return Plan(
        metric=metric,
        direction=(stated and stated[0].direction) or "maximize",  # Nothing is ranked, so it is never used.
        unit=stated[0].unit if stated else units[metric],
        other_metrics=tuple(stated[1:]),
        factors=table.factors,
        step=table.step,
        study=True,
    )


def record_results(journal: Journal, results: Results, plan: Plan) -> None:
    journal.record(e.Planned(plan=plan))
    for note in (*results.notes, f"The paper is about {plan.metric}; a `Metric:` line in the notes chooses another."):
        journal.notice(note)
    root, rows = f"node_{journal.dir.id}_root", store(journal.blobs, results.table)
    measurement = Measurement(
        id=f"m_{rows.blob[:12]}",
        node=root,
        purpose="search",
        changes={},
        commands=(),
        seed=0,
        split="search",
        grade=Grade(author="user_supplied", isolated=False),
        host=Host(executor="none"),
        seconds=0,
        exit_code=None,
        rows=rows,
        output=journal.blobs.put_text("\n".join(results.notes)),
    )
    journal.record(e.NodeCreated(node=root, parent=None, label="other", name="supplied"))
    journal.record(e.Measured(measurement=measurement))
    journal.record(e.NodeFinished(node=root, measurement=measurement.id))
