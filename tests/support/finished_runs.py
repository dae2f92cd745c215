"""Runs whose search and confirmation are over, made by recording events. Nothing is executed and no model is asked.

`finished_run(tmp_path, "gain")` gives the RunDir; read it with `JournalReader`, or go on with `ari.api.paper`.
"""

import json
import random
import statistics

from ari.config.keys import Keys
from ari.protocol.goal import Goal, Metric
from ari.protocol.ideas import Idea, IdeaSet
from ari.protocol.measurement import (
    Cell,
    Confirmation,
    Contrast,
    Design,
    Environment,
    Estimate,
    Grade,
    Host,
    Measurement,
)
from ari.protocol.plan import Plan
from ari.records import fingerprint
from ari.rundir import events as e
from ari.rundir.blobs import Blobs
from ari.rundir.journal import Journal, begin_journal
from ari.rundir.paths import RunDir

KINDS = ("gain", "null", "worse", "exact", "study", "unconfirmed", "no_baseline", "model_baseline", "baseline_best")
SECRET = "held-out-answer-7731"  # Stands in the hidden file and in withheld output, and must reach no paper.
BOAST = "Reached 93.1% accuracy."  # Stands in every summary, and was never measured.

GOAL = """\
Make the solver in solve.py find its tours of 200 cities faster.

Metric: solve_time (minimize)
Run: python solve.py
Evaluate: python evaluate.py

## Provided Files
- solve.py
- evaluate.py (protected)
- answers.csv (hidden)
"""
HOST = Host(
    name="lab-7", sandbox="bwrap", system="Linux 6.1", arch="x86_64", cpu_model="Xeon 2.20GHz", cpus=8, memory_gb=31.3
)
PAPERS = [
    {
        "cite_key": "croes1958",
        "title": "A Method for Solving Traveling-Salesman Problems",
        "authors": ["G. A. Croes"],
        "year": "1958",
        "abstract": "A record for tests: inversions shorten a tour of 42 cities by 12.5%.",
        "venue": "Operations Research",
        "doi": "10.1287/opre.6.6.791",
    },
    {
        "cite_key": "lin1965",
        "title": "Computer Solutions of the Traveling Salesman Problem",
        "authors": ["Shen Lin"],
        "year": "1965",
    },
]
T_7 = 2.365  # Student's t for a 95% interval on 8 repeats.


def solver(neighbours):
    return f"NEIGHBOURS = {neighbours}  # {BOAST}\n\n\ndef solve(cities):\n    return two_opt(cities, NEIGHBOURS)\n"


def estimate(name, values):
    mean, half = statistics.fmean(values), T_7 * statistics.stdev(values) / len(values) ** 0.5
    return Estimate(name=name, mean=mean, interval=(mean - half, mean + half), n=len(values))


class Recorder:
    def __init__(self, journal, plan, grade):
        self.journal, self.plan, self.grade = journal, plan, grade
        self.random = random.Random(1)

    def measure(self, node, changes, values, *, seed=0, error=None):
        measurement = Measurement(
            id=fingerprint([node, seed])[:16],
            node=node,
            purpose="confirmation" if seed else "search",
            changes=changes,
            commands=(self.plan.run, self.plan.evaluate),
            seed=seed,
            split="confirm" if seed else "search",
            grade=self.grade,
            host=HOST,
            seconds=1.5,
            exit_code=1 if error else 0,
            values=values,
            error=error,
            output=self.journal.blobs.put_text(f"solved with seed {seed}\n"),
            withheld_output=self.journal.blobs.put_text(SECRET),
        )
        self.journal.record(e.Measured(measurement=measurement))
        return measurement.id

    def node(self, parent, label, values, *, direction="", changed=True, sterile=False):
        """Add a finished node; with no values it failed."""
        number = len(self.journal.state.tree)
        node = f"node_{number:08x}" if parent else f"node_{self.journal.dir.id}_root"
        changes = {"solve.py": self.journal.blobs.put_text(solver(12 + number))} if changed else {}
        error = None if values or sterile else "The command exited with status 1"
        self.journal.record(e.NodeCreated(node=node, parent=parent, label=label, direction=direction))
        self.journal.record(e.NodeStarted(node=node))
        measured = None if sterile else self.measure(node, changes, values or {}, error=error)
        self.journal.record(
            e.NodeFinished(
                node=node, changes=changes, measurement=measured, summary=BOAST, error=error, sterile=sterile
            )
        )
        return node

    def repeat(self, node, means, noise, times=8):
        """Measure a node again on fresh seeds. Gives the ids and, by name, the values."""
        rows = [{name: mean + self.random.gauss(0, noise) for name, mean in means.items()} for _ in range(times)]
        changes = self.journal.state.tree[node].changes
        ids = tuple(self.measure(node, changes, row, seed=seed) for seed, row in enumerate(rows, 1))
        return ids, {name: [row[name] for row in rows] for name in means}

    def confirm(self, **fields):
        confirmation = Confirmation(metric=self.plan.metric, searched_nodes=len(self.journal.state.tree), **fields)
        self.journal.record(e.Confirmed(confirmation=confirmation))


def finished_run(workspace, kind="gain", *, goal=GOAL, metric="solve_time", unit="s", papers=(), settings=None):
    """`papers=PAPERS` also writes related_refs.json. `settings` are stored as the run's own."""
    assert kind in KINDS
    title = goal.splitlines()[0]
    run = RunDir.create(workspace, title)
    files = {
        "solve.py": ("editable", solver(199)),
        "evaluate.py": ("protected", "import timing\nprint(timing.report())\n"),
        "answers.csv": ("hidden", SECRET),
    }
    inputs = tuple(
        e.Input(path=path, source=f"/goal/{path}", access=access, sha256=Blobs(run).put_text(text), size=len(text))
        for path, (access, text) in files.items()
    )
    commands = {"run": "python solve.py", "evaluate": "python evaluate.py"}
    stated = Goal(text=goal, title=title, file="/goal/goal.md", metrics=(Metric(name=metric),), **commands)
    begin_journal(run, e.RunStarted(version="test", goal=stated, inputs=inputs, settings=settings or {}), Keys({}))
    author = "model" if kind == "model_baseline" else "user"
    plan = Plan(
        metric=metric, direction="minimize", unit=unit, study=kind == "study", evaluator_author=author, **commands
    )
    idea = Idea(
        title="Neighbour lists", description="Trying only moves between near cities should save most of the work."
    )
    with Journal(run, Keys({})) as journal:
        journal.record(e.EnvironmentProbed(environment=Environment(host=HOST, python="3.11.7")))
        journal.record(e.Planned(plan=plan))
        journal.record(e.IdeasChosen(ideas=IdeaSet(ideas=(idea,))))
        recorder = Recorder(journal, plan, Grade(author=author, isolated=True))
        (_study if kind == "study" else _search)(recorder, kind)
        journal.record(e.RunEnded(outcome="done"))
    if papers:
        related = {"papers": list(papers), "query": title, "count": len(papers), "rounds_used": 1, "searched": True}
        run.write("related_refs.json", json.dumps(related | {"note": ""}))
    return run


def _search(recorder, kind):
    metric = recorder.plan.metric

    def scores(value, length):
        return {metric: value + 2 * (kind == "baseline_best" and value < 2.4), "tour_length": length}

    baseline = None if kind == "no_baseline" else scores(2.41837, 10763.4)
    root = recorder.node(None, "draft", baseline, changed=kind == "model_baseline")
    first = recorder.node(root, "improve", scores(1.93412, 10771.9), direction="Cache the distances.")
    recorder.node(root, "draft", None, direction="Try simulated annealing, for a 40% gain.")
    best = recorder.node(first, "improve", scores(1.20655, 10802.6), direction="Use neighbour lists.")
    recorder.node(best, "ablation", scores(1.67291, 10795.2), direction="Remove the distance cache.")
    recorder.node(first, "improve", None, sterile=True)
    pair = {"node": best, "baseline_node": None if kind == "no_baseline" else root}
    if kind == "unconfirmed":
        recorder.confirm(verdict="unconfirmed", basis="none", reason="Too few pairs could be afforded.", **pair)
    elif kind == "baseline_best":
        reason = "No candidate beat the baseline in the search."
        recorder.confirm(verdict="no_detectable_gain", basis="none", reason=reason, node=None, baseline_node=root)
    elif kind == "no_baseline":
        ids, values = recorder.repeat(best, {metric: 1.26}, 0.05)
        reason = "There is no valid baseline to compare with."
        alone = {"n": 8, "candidate": estimate("candidate", values[metric]), "candidate_measurements": ids}
        recorder.confirm(verdict="unconfirmed", basis="repeats", reason=reason, **pair, **alone)
    else:
        _pairs(recorder, kind, pair)


def _pairs(recorder, kind, pair):
    metric, exact = recorder.plan.metric, kind == "exact"
    mean = {"null": 2.41, "worse": 2.9, "exact": 1.20655}.get(kind, 1.26)
    noise, times = (0, 2) if exact else (0.05, 8)
    our_ids, ours = recorder.repeat(pair["node"], {metric: mean}, noise, times)
    their_ids, theirs = recorder.repeat(pair["baseline_node"], {metric: 2.41837}, noise, times)
    sides = {"candidate": ours[metric], "baseline": theirs[metric]}
    sides["difference"] = [a - b for a, b in zip(*sides.values(), strict=True)]
    found = {
        name: Estimate(name=name, mean=values[0], interval=None, n=times) if exact else estimate(name, values)
        for name, values in sides.items()
    }
    low, high = found["difference"].interval or (-1, -1)
    recorder.confirm(
        verdict="improved" if high < 0 else "worse" if low > 0 else "no_detectable_gain",
        basis="exact" if exact else "paired",
        reason="Repeats scored the same, so the result is exact." if exact else "Both were measured on fresh seeds.",
        n=times,
        difference=found["difference"].mean,
        interval=found["difference"].interval,
        candidate=found["candidate"],
        baseline=found["baseline"],
        candidate_measurements=our_ids,
        baseline_measurements=their_ids,
        **pair,
    )


def _study(recorder, _kind):
    means = {"time_dense": 2.43, "time_sparse": 1.31, "time_clustered": 2.42}
    root = recorder.node(None, "draft", None, changed=False)
    best = recorder.node(root, "debug", {name: mean + 0.0173 for name, mean in means.items()})
    ids, values = recorder.repeat(best, means, 0.05)
    contrasts = []
    for name in ("time_sparse", "time_clustered"):
        found = estimate(name, [a - b for a, b in zip(values[name], values["time_dense"], strict=True)])
        contrasts.append(
            Contrast(
                cells=(Cell(metric=name), Cell(metric="time_dense")),
                first=name,
                second="time_dense",
                difference=found.mean,
                interval=found.interval,
                n=8,
            )
        )
    recorder.confirm(
        verdict="study",
        basis="repeats",
        reason="The conditions were measured again on fresh seeds.",
        node=best,
        baseline_node=None,
        n=8,
        candidate_measurements=ids,
        design=Design(compared="metric"),
        conditions=tuple(
            estimate(name, column).model_copy(update={"cell": Cell(metric=name)}) for name, column in values.items()
        ),
        contrasts=tuple(contrasts),
    )
