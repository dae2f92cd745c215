"""With no `Evaluate:` in the goal, the first node writes the evaluator. It is tested here, and then frozen."""

import shlex

from ari.context import RunContext
from ari.measure.controls import fooled_by
from ari.measure.measuring import measure
from ari.measure.scoring import cells_of
from ari.protocol.measurement import Changes, Measurement
from ari.protocol.plan import RUN_SECONDS, Plan
from ari.rundir.events import Planned

SOLVER, EVALUATOR = "solve.py", "evaluate.py"

Outcome = tuple[Changes, Measurement | None, str | None]  # The candidate, its measurement, and any objection.


class Authoring:
    def __init__(self, run: RunContext, node_id: str) -> None:
        self.run, self.node_id = run, node_id
        plan = run.plan
        self.command = plan.run or " ".join([f"python {SOLVER}", *(f"--{name} {{{name}}}" for name in plan.vary)])
        evidence = (name for claim in plan.claims for name in claim.required_evidence)
        needed = dict.fromkeys([*plan.metrics, *evidence, *plan.required_measured])
        self.names = [name for name in needed if name not in (plan.metric, RUN_SECONDS)]

    async def assess(self, changes: Changes, *, freeze: bool) -> Outcome:
        plan, (candidate, measurement, objection) = await self._with_evaluator(changes)
        if not freeze:
            return candidate, measurement, objection or self._lacking(measurement)
        if plan is None or objection or not (measurement and measurement.valid):
            fallback = self._self_reporting(changes, plan if measurement and measurement.valid else None)
            candidate = candidate if fallback.evaluator_files else changes
            reported = await measure(self.run, self.node_id, candidate, plan=fallback)
            if not reported.valid:
                return changes, measurement, objection
            plan, measurement = fallback, reported
            self.run.journal.notice(
                f"No sound evaluator could be made, so every result is graded self-reported. {objection or ''} "
                "For stronger evidence, give the goal `Run:` and `Evaluate:` lines.",
                "warning",
            )
        self.run.journal.record(Planned(plan=plan))
        return candidate, measurement, None

    def _lacking(self, measurement: Measurement | None) -> str | None:
        """Once it is frozen, no later node can add a name."""
        if measurement is None or not measurement.valid:
            return None
        reported = {*measurement.values, *cells_of(self.run.blobs, measurement)}
        missing = ", ".join(name for name in self.names if name not in reported)
        return f"{EVALUATOR} must also report {missing}, under exactly these names." if missing else None

    async def _with_evaluator(self, changes: Changes) -> tuple[Plan | None, Outcome]:
        evaluator = self.run.state.sources(changes).get(EVALUATOR)
        if evaluator is None:
            return None, (changes, None, f"There is no {EVALUATOR}.")
        plan = self.run.plan.model_copy(
            update={"run": self.command, "evaluate": f"python {EVALUATOR}", "evaluator_files": {EVALUATOR: evaluator}}
        )
        candidate = {path: blob for path, blob in changes.items() if path != EVALUATOR}
        measurement = await measure(self.run, self.node_id, candidate, plan=plan, keep=("*",))
        objection = None
        if measurement.valid and not measurement.produced:
            objection = f"`{self.command}` wrote no answer file for {EVALUATOR} to check."
        elif measurement.valid and (accepted := await fooled_by(self.run, plan, measurement)):
            objection = f"{EVALUATOR} must reject, or score worse than the real answer: {'; '.join(accepted)}."
        return plan, (candidate, measurement, objection)

    def _self_reporting(self, changes: Changes, unsound: Plan | None) -> Plan:
        """The last resort: the harness still runs the node's command, and takes the number that it reports."""
        if unsound:
            return unsound.model_copy(update={"evaluator_author": "self_reported"})
        sources = self.run.state.sources(changes)
        scripts = [
            path for path in (SOLVER, *changes) if path in sources and path.endswith(".py") and path != EVALUATOR
        ]
        command = self.run.plan.run or shlex.join(["python", scripts[0] if scripts else SOLVER])
        return self.run.plan.model_copy(update={"run": None, "evaluate": command, "evaluator_author": "self_reported"})
