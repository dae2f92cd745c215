"""Runs a candidate and its evaluator from a clean start, and records what came out. Every number begins here."""

import asyncio
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ari.context import RunContext
from ari.errors import Stopped
from ari.executors.protocol import Handover, Job, Step, StepResult
from ari.measure.files import read_regular, remove_tree, walk
from ari.measure.metrics import MAX_REPORT_BYTES, RESULTS_FILE, Report, read_metrics, under_names
from ari.measure.scoring import assess
from ari.measure.sources import is_code, kept_files
from ari.measure.staging import Contents, fill, stage
from ari.protocol.measurement import Changes, Grade, Host, Measurement, Purpose, Split
from ari.protocol.plan import RUN_SECONDS, Plan
from ari.records import fingerprint
from ari.rundir.events import Measured
from ari.rundir.state import RunState
from ari.tree import Node

SEARCH_SEED = 0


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
        measurements.append(await asyncio.to_thread(trial.conclude, own, result.host, keep))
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
        self.hides = run.state.hides

    @property
    def steps(self) -> list[Step]:
        env = {"ARI_SEED": str(self.request.seed), "ARI_SPLIT": self.request.split}
        timeout, network = self.run.timeout, self.run.state.goal.network
        score = self.folder / "score"
        readable, printed = self.staging.score.readable(score), self.folder / "printed"
        scoring = Step(self.commands[-1], score, timeout, readable, env, network, stdout_file=printed)
        if self.staging.run is None:
            return [scoring]
        candidate, handover = self.folder / "run", Handover(self.staging.withheld_from_scoring)
        return [
            Step(self.commands[0], candidate, timeout, self.staging.run.readable(candidate), env, network),
            replace(scoring, handover=handover, needs_previous=True),
        ]

    def prepare(self) -> None:
        for name, contents in (("run", self.staging.run), ("score", self.staging.score)):
            if contents:
                fill(self.folder / name, contents, self.run.state, self.run.blobs)
        (self.folder / "staged").touch()

    def _produced(self, keep: Collection[str]) -> dict[str, str]:
        # Never from a folder that holds hidden files: those need `Run:`, and this is its folder.
        contents, name = (self.staging.run, "run") if self.staging.run else (self.staging.score, "score")
        sources = contents.copies.keys() - self.request.kept.keys()
        return kept_files(self.run.blobs, self.folder / name, keep, sources, self.run.settings.max_disk_gb)

    def _artifacts(self) -> dict[str, dict[str, str]]:
        """What the scoring step wrote beside hidden files may give them away, as what it prints may."""
        patterns, room, blobs = self.run.state.goal.artifacts, self.run.settings.max_disk_gb, self.run.blobs

        def written_in(name: str, contents: Contents | None) -> dict[str, str]:
            if contents is None:
                return {}
            found = kept_files(blobs, self.folder / name, patterns, contents.locked, room)
            return {path: blob for path, blob in found.items() if contents.copies.get(path) != blob}

        ran = written_in("run", self.staging.run)
        scored = {path: blob for path, blob in written_in("score", self.staging.score).items() if ran.get(path) != blob}
        return {"artifacts": ran, "withheld_artifacts": scored} if self.hides else {"artifacts": ran | scored}

    def conclude(self, steps: Sequence[StepResult], host: Host, keep: Collection[str]) -> Measurement:
        blobs, request = self.run.blobs, self.request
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
            **self._reading(steps),
            output=blobs.put_text(shown),
            withheld_output=blobs.put_text(steps[-1].output) if self.hides else None,
            rewritten=self._rewritten(),
            produced=self._produced(keep) if keep and steps[0].ok else {},
            **self._artifacts(),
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
        if read_regular(self.folder / "score", RESULTS_FILE, 1, start=MAX_REPORT_BYTES):
            raise ValueError(f"{RESULTS_FILE} is larger than {MAX_REPORT_BYTES >> 20} MB, which is the limit")
        return read_regular(self.folder / "score", RESULTS_FILE, MAX_REPORT_BYTES)

    def _reading(self, steps: Sequence[StepResult]) -> dict[str, Any]:
        """The fields of the measurement that come from its report."""
        for command, step in zip(self.commands, steps, strict=True):
            if step.problem:
                return {"error": f"`{command}` {step.problem}."}
        try:
            results = self._results_file()
            printed = (self.folder / "printed").read_text("utf-8", "replace") if results is None else ""
            report = read_metrics(results, printed)
            values = self._values(report, steps, labelled=results is not None or printed.rstrip().endswith("}"))
            fields = assess(self.run, self.plan, report._replace(values=values))
        except ValueError as error:
            return {"error": f"The scoring step's report cannot be read: {error}."}
        items = self.run.blobs.put_text(json.dumps(report.items)) if report.items else None
        return fields | {"from_file": results is not None, "items": items}

    def _values(self, report: Report, steps: Sequence[StepResult], *, labelled: bool) -> dict[str, float]:
        expected = self.plan.metrics
        values = under_names(report.values, expected)
        if self.hides:
            values = {name: values[name] for name in self._harmless(values, expected, labelled=labelled)}
        return values | {RUN_SECONDS: steps[0].seconds} if RUN_SECONDS in expected and self.staging.run else values

    def _harmless(self, names: Collection[str], expected: list[str], *, labelled: bool) -> list[str]:
        """A name can spell out a hidden answer, as a printed `cat: 3` does. Only those that the user chose pass."""
        state, baseline = self.run.state, self.run.state.tree.baseline
        if state.goal.study or (state.plan and state.plan.study):
            return list(names)  # Its conditions are named by the candidate.
        if baseline:
            return [name for name in names if name in expected or name in baseline.values]
        unnamed = self.plan.metric not in names and not self.request.changes
        return [name for name in names if labelled or unnamed or name in expected]
