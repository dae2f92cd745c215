"""Where a run stands, and what came of it."""

import json
import shlex

from ari.api import Run, Summary, workspace_of
from ari.cli.output import facts, table
from ari.cli.views.numbers import dollars, number, with_interval
from ari.config.settings import Settings
from ari.protocol.experiments import Result
from ari.protocol.measurement import Confirmation
from ari.rundir.events import Progressed, RunResumed, StageStarted
from ari.rundir.reader import JournalReader
from ari.rundir.state import RunState
from ari.text import first_of, format_duration

MOST_ROWS, MOST_BESIDE_A_VERDICT = 12, 6
BAR_WIDTH = 20
_BASES = {
    "paired": "{n} fresh pairs",
    "items": "{n} held-out items",
    "held_out": "one held-out score",
    "exact": "the same on {n} seeds",
    "repeats": "{n} repeats",
    "none": "",
}


def stage(run: JournalReader) -> str:
    """What a run that is not over is doing."""
    state = run.state
    # A stage that was cut off before the run was last resumed has no end in the journal either.
    resumed = next((event for event in reversed(run.events) if isinstance(event, RunResumed)), state.started)
    at_work = (one.stage for one in state.stages.values() if isinstance(one, StageStarted) and one.at >= resumed.at)
    return ", ".join(at_work) or "starting"


def activity(run: JournalReader) -> str:
    state = run.state
    budget = Settings.of(state.settings).with_profile().max_nodes
    done = [f"{len(state.finished_stages)} stages done"] if state.finished_stages else []
    parts = [f"{state.finished_nodes}/{budget} nodes", _spend(state), format_duration(state.seconds_now())]
    return " · ".join([*parts, *done, stage(run)])


def _spend(state: RunState) -> str:
    return f"{len(state.model_calls)} model calls, {dollars(state.cost_usd)}"


def best_so_far(state: RunState) -> str:
    tree, plan = state.tree, state.plan
    if plan is None or tree.best is None:
        return "No valid result"
    if plan.study:
        return f"A study; the judge ranks #{tree.best.number} first" if tree.best.judgement else "A study"
    baseline = f"baseline {number(tree.value(tree.baseline))}" if tree.baseline else "no valid baseline"
    best = (
        "no node beats it"
        if tree.best is tree.baseline
        else f"best {number(tree.value(tree.best))} (#{tree.best.number})"
    )
    return f"{plan.metric} ({plan.direction}): {baseline}, {best}"


def verdict(confirmation: Confirmation) -> str:
    parts = []
    if confirmation.difference is not None:
        difference = with_interval(confirmation.difference, confirmation.interval, "+", confirmation.confidence)
        parts.append(f"{confirmation.metric} differs by {difference}")
    if (basis := _BASES[confirmation.basis]) and (confirmation.n or "{n}" not in basis):
        parts.append(basis.format(n=confirmation.n))
    parts += [f"{confirmation.tests} tests in this run"] * (confirmation.tests > 1)
    detail = ", ".join(parts)
    return confirmation.verdict.replace("_", " ") + (f": {detail}" if detail else "")


def progress_bar(progress: Progressed) -> str:
    filled = BAR_WIDTH * progress.done // progress.total
    return f"{progress.what} [{'#' * filled}{'.' * (BAR_WIDTH - filled)}] {progress.done}/{progress.total} seeds"


def outcome(result: Result) -> str:
    if result.allowance is not None:
        return "not run, for lack of time; --set experiment_time=DURATION gives more"
    contrasts = result.findings.contrasts if result.findings else ()
    clear = sum(bool(one.interval and one.interval[0] * one.interval[1] > 0) for one in contrasts)
    parts = [f"{len(result.findings.series) if result.findings else 0} arms on {result.seeds} seeds"]
    parts += [f"{clear} of {len(contrasts)} contrasts beyond the noise"] * any(one.interval for one in contrasts)
    parts += ["spoiled by load or drift"] * result.spoiled
    failed = list(result.experiment.left_out | result.failed)
    return ", ".join(parts) + (f"; left out: {first_of(failed, 4)}" if failed else "")


def summary(run: Run) -> list[str]:
    state, winner, subject = run.state, run.state.winner, run.state.subject
    judged = state.confirmation is not None and state.confirmation.verdict != "study"
    omitted = [f"not run: {one.what}" for one in state.omissions]
    experiments = [f"{result.experiment.name}: {outcome(result)}" for result in state.outcomes]
    rows = [
        ("Status", f"running: {stage(run)}" if run.status == "running" else run.status),
        ("Measuring", progress_bar(state.progress) if state.progress and run.status == "running" else ""),
        ("Reason", run.reason),
        ("Search", best_so_far(state) if len(state.tree) else ""),
        ("Verdict", _confirmation(state.confirmation) if state.confirmation else ""),
        ("Winner", f"#{winner.number} ({winner.name})" if winner else "none: no gain was confirmed" * judged),
        ("Experiments", "\n".join([*experiments, *omitted])),
        ("Evidence", str(subject.measurement.grade) if subject and subject.measurement else ""),
        ("Spent", f"{len(state.tree)} nodes, {_spend(state)}, {format_duration(state.seconds)}"),
        ("Failed stages", ", ".join(name for name, one in state.finished_stages.items() if one.status == "failed")),
        ("Paper", str(run.paper or "")),
        *_reproducibility(run),
        ("Folder", str(run.dir.path)),
        ("Next", _next_steps(run)),
    ]
    return facts(rows)


def listing(runs: list[Summary]) -> list[str]:
    rows = [("RUN", "STATUS", "NODES", "METRIC", "BASELINE", "BEST", "VERDICT", "COST")]
    for run in runs:
        result = run.metric or "", number(run.baseline), number(run.best.value if run.best else None), run.verdict or ""
        rows.append((run.run_id, run.status, str(run.nodes), *result, dollars(run.cost_usd)))
    return table(rows)


def command_for(run: Run, verb: str) -> str:
    """A command line for this run that works from here."""
    return f"ari {verb} {shlex.quote(run.id if run.dir.workspace == workspace_of() else str(run.dir.path))}"


def _confirmation(confirmation: Confirmation) -> str:
    conditions, contrasts = confirmation.findings.main_conditions[:MOST_ROWS], list(confirmation.contrasts[:MOST_ROWS])
    if confirmation.verdict in ("improved", "worse", "no_detectable_gain"):
        results_first = sorted(confirmation.contrasts, key=lambda one: one.cells[0].ends_a_curve)
        conditions, contrasts = [], results_first[:MOST_BESIDE_A_VERDICT]
    rows = [(one.name, with_interval(one.mean, one.interval)) for one in conditions]
    rows += [(f"{one.first} - {one.second}", with_interval(one.difference, one.interval, "+")) for one in contrasts]
    more = len(confirmation.conditions) + len(confirmation.contrasts) - len(rows)
    rest = [f"and {more} more in confirmation.json; `ari export` gives every value"] if more else []
    return "\n".join([verdict(confirmation), confirmation.reason, *table(rows), *rest])


def _reproducibility(run: Run) -> list[tuple[str, str]]:
    file = run.dir / "reproducibility_report.json"
    if not (run.paper and file.exists()):
        return []
    report = json.loads(file.read_bytes())
    rerun, replication = report.get("rerun"), report.get("replication")
    offer = f"not tried. To have a model rebuild it from the paper alone:\n{command_for(run, 'reproduce')} --replicate"
    return [
        ("Re-run", rerun["summary"] if rerun else ""),
        ("Replication", replication["summary"] if replication else offer),
    ]


def _next_steps(run: Run) -> str:
    if run.status == "running":
        return command_for(run, "stop")
    if run.status in ("refused", "unread"):
        return f"{command_for(run, 'verify')}  # lists the findings"
    if run.status == "failed" and len(run.state.tree) and not run.state.subject:
        return f"ari show {run.node('0').id} --workspace {shlex.quote(str(run.dir.workspace))}  # says what went wrong"
    if run.status != "done":
        return command_for(run, "resume")
    steps = [command_for(run, "diff")] if run.state.winner else []
    if run.paper is None:
        steps.append(command_for(run, "resume") + " --until paper")
    return "\n".join(steps)
