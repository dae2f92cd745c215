"""Runs a candidate and its evaluator from a clean start, and records what came out. Every number begins here."""

import asyncio
import json
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ari.context import RunContext
from ari.errors import Stopped
from ari.evidence.files import read_regular, remove_tree, walk
from ari.evidence.metrics import MAX_REPORT_BYTES, RESULTS_FILE, Report, read_metrics, under_names
from ari.evidence.sources import is_code, kept_files
from ari.evidence.staging import fill, stage
from ari.evidence.validity import fault_in
from ari.executors.protocol import Handover, Job, Step, StepResult
from ari.experiment.measurement import Changes, Grade, Host, Measurement, Purpose, Split
from ari.experiment.plan import RUN_SECONDS, Plan
from ari.records import fingerprint
from ari.rundir.events import Measured
from ari.rundir.state import RunState
from ari.tree import Node

SEARCH_SEED = 0
LARGEST_VALUE = 1e150  # Beyond it squares overflow, and a value is a stand-in for infinity anyway.


def fresh_seed(state: RunState, *purpose: object) -> int:
    """A seed that the search never used and no node could foresee, yet the same after a resume."""
    return 1 + int(fingerprint([state.started.at, *purpose])[:12], 16) % (2**31 - 2)


@dataclass(frozen=True)
class Request:
    node: str
    changes: Changes
    kept: Mapping[str, str] = field(default_factory=dict)
    seed: int = SEARCH_SEED
    split: Split = "search"
    purpose: Purpose = "search"

    @classmethod
    def again(cls, node: Node, seed: int, split: Split, purpose: Purpose) -> "Request":
        """The very files that a finished node was measured on, under other conditions."""
        return cls(node.id, node.changes, node.measurement.kept if node.measurement else {}, seed, split, purpose)


async def measure(
    run: RunContext,
    node_id: str,
    changes: Changes,
    *,
    seed: int = SEARCH_SEED,
    split: Split = "search",
    purpose: Purpose = "search",
    kept: Mapping[str, str] | None = None,
    plan: Plan | None = None,
    keep: Collection[str] | None = None,
) -> Measurement:
    request = Request(node_id, changes, kept or {}, seed, split, purpose)
    return (await measure_together(run, [request], plan=plan, keep=keep))[0]


async def measure_together(
    run: RunContext, requests: Sequence[Request], *, plan: Plan | None = None, keep: Collection[str] | None = None
) -> list[Measurement]:
    """Measure in one job, so on one host and in this order. What was measured before is not run again.

    `plan` and `keep` stand in for the run's own while those are still being decided.
    """
    plan = plan or run.plan
    keep = run.state.goal.keep if keep is None else keep
    trials = [_Trial(run, plan, request) for request in requests]
    missing = {trial.id: trial for trial in trials if trial.id not in run.state.measurements}
    key = fingerprint(list(missing))[:16]
    async with run.lock(key):
        if missing.keys() - run.state.measurements.keys():
            await _execute(run, key, list(missing.values()), plan, keep)
    return [run.state.measurements[trial.id] for trial in trials]


async def _execute(run: RunContext, key: str, trials: list["_Trial"], plan: Plan, keep: Collection[str]) -> None:
    if not run.executor.has(key):
        for trial in trials:
            await asyncio.to_thread(trial.prepare)
    first, steps = trials[0].request, [step for trial in trials for step in trial.steps]
    result = await run.executor.run(Job(key, steps, queued=True, exclusive=plan.exclusive, owner=first.node))
    if first.split == "confirm" and any(step.ending == "cancelled" for step in result.steps):
        run.executor.forget(key)
        raise Stopped("A job of the confirmation was cancelled from outside. Go on with `ari resume`.")
    outcomes, measurements = iter(result.steps), []
    for trial in trials:
        own = [next(outcomes) for _ in trial.steps]
        produced = await asyncio.to_thread(trial.produced, keep) if keep and own[0].ok else {}
        measurements.append(trial.conclude(own, result.host, produced))
    for measurement in measurements:
        run.journal.record(Measured(measurement=measurement))
    run.executor.forget(key)
    for trial in trials:
        await asyncio.to_thread(remove_tree, trial.folder)


class _Trial:
    """One candidate under one set of conditions."""

    def __init__(self, run: RunContext, plan: Plan, request: Request) -> None:
        assert plan.evaluate is not None, "nothing is measured before there is an evaluator"
        self.run, self.plan, self.request = run, plan, request
        scoring = plan.confirm if request.split == "confirm" and plan.confirm else plan.evaluate
        self.commands: tuple[str, ...] = (plan.run, scoring) if plan.run else (scoring,)
        self.staging = stage(run.state, plan, request.changes, request.kept, scoring)
        conditions = (self.commands, request.seed, request.split, plan.packages, plan.evaluator_author)
        self.id = "m_" + fingerprint([request.changes, request.kept, plan.evaluator_files, conditions])[:12]
        self.folder = run.dir.scratch(self.id)
        self.hides = any(file.access == "hidden" for file in run.state.inputs.values())

    @property
    def steps(self) -> list[Step]:
        env = {"ARI_SEED": str(self.request.seed), "ARI_SPLIT": self.request.split}
        timeout, network = self.run.timeout, self.run.state.goal.network
        score = self.folder / "score"
        readable = self.staging.score.readable(score)
        if self.staging.run is None:
            return [Step(self.commands[0], score, timeout, readable, env, network)]
        candidate, handover = self.folder / "run", Handover(self.staging.withheld_from_scoring)
        return [
            Step(self.commands[0], candidate, timeout, self.staging.run.readable(candidate), env, network),
            Step(self.commands[1], score, timeout, readable, env, network, handover=handover, needs_previous=True),
        ]

    def prepare(self) -> None:
        for name, contents in (("run", self.staging.run), ("score", self.staging.score)):
            if contents:
                fill(self.folder / name, contents, self.run.state, self.run.blobs)
        (self.folder / "staged").touch()

    def produced(self, keep: Collection[str]) -> dict[str, str]:
        # Never from a folder that holds hidden files: those need `Run:`, and this is its folder.
        contents, name = (self.staging.run, "run") if self.staging.run else (self.staging.score, "score")
        sources = contents.copies.keys() - self.request.kept.keys()
        return kept_files(self.run.blobs, self.folder / name, keep, sources, self.run.settings.max_disk_gb)

    def conclude(self, steps: Sequence[StepResult], host: Host, produced: dict[str, str]) -> Measurement:
        blobs, request = self.run.blobs, self.request
        results = self._results_file()
        report, error = self._report(steps, results)
        shown = "\n".join(step.output for step in (steps[:-1] if self.hides else steps) if step.output)
        if self.staging.left_out:
            shown += f"\n[Left out, as they would shadow a module: {', '.join(self.staging.left_out)}]"
        return Measurement(
            id=self.id,
            node=request.node,
            purpose=request.purpose,
            changes=request.changes,
            kept=dict(request.kept),
            commands=self.commands,
            seed=request.seed,
            split=request.split,
            grade=Grade(author=self.plan.evaluator_author, isolated=self.staging.isolated and not self._got_code()),
            host=host,
            seconds=sum(step.seconds for step in steps),
            exit_code=next((step.exit_code for step in steps if not step.ok), 0),
            values={name: value for name, value in report.values.items() if math.isfinite(value)},
            error=error,
            from_file=results is not None,
            items=blobs.put_text(json.dumps(report.items)) if report.items else None,
            output=blobs.put_text(shown),
            withheld_output=blobs.put_text(steps[-1].output) if self.hides else None,
            rewritten=self._rewritten(),
            produced=produced,
        )

    def _got_code(self) -> bool:
        """Whether `Run:` handed the scoring step something that it may well execute."""
        score = self.folder / "score"
        handed = (path for path, _ in walk(score) if path not in self.staging.score.copies)
        return any(is_code(path) or read_regular(score, path, 4, start=0) == b"\x7fELF" for path in handed)

    def _rewritten(self) -> tuple[str, ...]:
        """By time of change, since a deterministic program writes the very bytes that were provided."""
        if self.staging.run is None or self.run.state.tree.baseline:
            return ()
        staged_at, folder = (self.folder / "staged").stat().st_ctime_ns, self.folder / "run"
        provided = (path for path, _ in walk(folder) if path in self.run.state.inputs)
        return tuple(path for path in provided if (folder / path).lstat().st_ctime_ns > staged_at)

    def _results_file(self) -> bytes | None:
        baseline = self.run.state.tree.baseline
        if not self.staging.isolated and baseline and baseline.measurement and not baseline.measurement.from_file:
            return None  # This evaluator prints its result, so the file would be the candidate's doing.
        return read_regular(self.folder / "score", RESULTS_FILE, MAX_REPORT_BYTES)

    def _report(self, steps: Sequence[StepResult], results: bytes | None) -> tuple[Report, str | None]:
        nothing = Report({}, None)
        for command, step in zip(self.commands, steps, strict=True):
            if step.problem:
                return nothing, f"`{command}` {step.problem}."
        try:
            report = read_metrics(results, steps[-1].stdout)
        except ValueError as error:
            return nothing, f"The scoring step's report cannot be read: {error}."
        expected = [self.plan.metric, *(metric.name for metric in self.plan.other_metrics)]
        named = under_names(report.values, expected)
        values = {name: value if abs(value) <= LARGEST_VALUE else math.inf for name, value in named.items()}
        if self.hides:
            labelled = results is not None or steps[-1].stdout.rstrip().endswith("}")
            values = {name: values[name] for name in self._harmless(values, expected, labelled=labelled)}
        if RUN_SECONDS in expected and self.staging.run:
            values[RUN_SECONDS] = steps[0].seconds
        return Report(values, report.items), fault_in(values, self.plan)

    def _harmless(self, names: Collection[str], expected: list[str], *, labelled: bool) -> list[str]:
        """A name can spell out a hidden answer, as a printed `cat: 3` does. Only those that the user chose pass."""
        state, baseline = self.run.state, self.run.state.tree.baseline
        if state.goal.study or (state.plan and state.plan.study):
            return list(names)  # Its conditions are named by the candidate.
        if baseline:
            return [name for name in names if name in expected or name in baseline.values]
        unnamed = self.plan.metric not in names and not self.request.changes
        return [name for name in names if labelled or unnamed or name in expected]
