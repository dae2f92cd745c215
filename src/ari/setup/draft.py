"""The protocol while it is being settled: the goal as completed so far, and the plan that follows from it."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ari.context import RunContext
from ari.measure.inputs import check_sources, take_in, write_uploads
from ari.measure.measuring import Tried, try_out
from ari.measure.readiness import prepare
from ari.measure.trial import Request
from ari.protocol.code_files import is_code
from ari.protocol.goal import Goal, Metric, ProvidedFile
from ari.protocol.lines import protocol_lines
from ari.protocol.measurement import Measurement
from ari.protocol.plan import Author, Plan
from ari.protocol.reading import parse_goal
from ari.protocol.reading.additions import Additions
from ari.protocol.reading.project import Project
from ari.protocol.reading.provided import Commands
from ari.rundir.events import GoalCompleted, Input


@dataclass
class Draft:
    run: RunContext
    project: Project
    added: Additions = field(default_factory=Additions)
    decided: dict[str, Any] = field(default_factory=dict)  # Fields of the plan.
    to_read: list[str] = field(default_factory=list)  # The files that the model asked to see.
    replaceable: tuple[str, ...] = ()  # Inputs that the baseline both needs and writes anew.
    has_rewritten_inputs: bool = False
    strict_pipes: bool = True
    packages: tuple[str, ...] = ()  # Those that the model proposed, once they are installed.
    lacking: str | None = None  # What is known of data that the commands use and that are not provided.
    scored_by: str = ""
    _baseline: tuple[object, Tried] | None = None
    later: list[Callable[[], Coroutine[Any, Any, None]]] = field(default_factory=list)  # Slow tests.

    @property
    def stated(self) -> Goal:
        return self.run.state.started.goal

    @property
    def goal(self) -> Goal:
        return self.run.state.goal

    @property
    def has_own_commands(self) -> bool:
        """Whether a model chose them."""
        return "evaluate" in self.added.lines

    @property
    def plan(self) -> Plan:
        goal = self.goal
        primary = goal.metrics[0] if goal.metrics else Metric(name="")
        others = goal.metrics[0 if primary.is_bounded else 1 :]
        as_stated = Plan(
            metric=primary.name,
            direction=primary.direction or "maximize",
            unit=primary.unit,
            other_metrics=tuple(metric for metric in others if not (metric.held_back and "*" in metric.name)),
            held_back=tuple(metric.name for metric in others if metric.held_back),
            labels={metric.name: metric.label for metric in goal.metrics if metric.label},
            geometric=tuple(metric.name for metric in goal.metrics if metric.geometric),
            factors=tuple(dict.fromkeys([*goal.vary, *goal.factors])),
            # While these are open, the baseline is measured in the way that is right for either answer.
            study=not primary.direction if goal.study is None else goal.study,
            exclusive=goal.exclusive is not False,
            packages=goal.packages or self.packages,
            strict_pipes=self.strict_pipes and "|" in f"{goal.run} {goal.evaluate} {goal.confirm}",
            evaluator_author=self._author(),
            **goal.model_dump(include={"step", "build", "run", "evaluate", "confirm"}),
            **goal.model_dump(include={"results", "patterns", "vary"}),
        )
        return as_stated.model_copy(update=self.decided)

    @property
    def lines(self) -> list[str]:
        return protocol_lines(self.goal, self.plan, self.run.state.inputs.values(), settled=False)

    def _author(self) -> Author:
        goal, inputs = self.goal, self.run.state.inputs
        if goal.evaluate is None:
            return "model"
        folder, one_cell = Path(goal.file).parent, {name: levels[:1] for name, levels in goal.vary.items()}
        words = Commands(goal.model_copy(update={"vary": one_cell})).evaluate
        scripts = [inputs.get(str(path.relative_to(folder))) for path in words.last]
        if any(script and script.access == "editable" for script in scripts) or self.scored_by == "editable_code":
            return "self_reported"
        guarded = any(file.access != "editable" and (is_code(path) or file in scripts) for path, file in inputs.items())
        return "user" if guarded or goal.run or self.scored_by == "an_outside_tool" else "self_reported"

    def completed(self, added: Additions) -> Goal:
        """Raises BadInput."""
        goal = parse_goal(self.stated.text, Path(self.stated.file), added)
        check_sources(goal, self.run.settings)
        return goal

    async def add(self, **fields: Any) -> None:
        await self.adopt(replace(self.added, **fields))

    async def adopt(self, added: Additions) -> None:
        run, state = self.run, self.run.state
        goal, inputs = self.stated, state.started.inputs
        if added != Additions() and not goal.closed:
            goal = await asyncio.to_thread(self.completed, added)
            inputs = await asyncio.to_thread(lambda: tuple(map(self._input, goal.files)))
        self.added, goal, seen = added, goal.model_copy(update={"files": ()}), self._in_sight()
        if (goal, inputs) != (state.goal, tuple(state.inputs.values())):
            run.journal.record(GoalCompleted(goal=goal, inputs=inputs))
            await asyncio.to_thread(write_uploads, run.dir, inputs)
        if seen != self._in_sight() and run.executor_for:
            await run.executor.close()
            run.executor = run.executor_for(state)
            run.prepared.clear()

    def _input(self, file: ProvidedFile) -> Input:
        """What the run has already stays as it was then."""
        known = self.run.state.inputs.get(file.path)
        if known and (known.source, known.shared) == (file.source, file.shared):
            return known.model_copy(update=dict(file))
        return take_in(self.run.dir, file, self.run.keys)

    def _in_sight(self) -> object:
        """What the executor was made for."""
        hidden = [file.source for file in self.run.state.inputs.values() if file.access == "hidden"]
        return self.goal.environment, self.goal.timeout, hidden

    async def in_one_cell(self, **conditions: Any) -> Measurement:
        return (await self.measure(self.plan.in_one_cell(), **conditions)).measurement

    async def measure(self, plan: Plan | None = None, **conditions: Any) -> Tried:
        await prepare(self.run)
        # The user's own files are measured as they were first seen to run, so that no cell runs twice.
        own = not (conditions.get("changes") or self.has_rewritten_inputs)
        usual: dict[str, Any] = {"changes": {}, "replaceable": self.replaceable, "observing": own}
        plan, request = plan or self.plan, Request(self.run.root_id, **usual | conditions)
        if any(conditions.values()):
            return await try_out(self.run, plan, request)
        # Every test compares with the baseline, whose report may be large.
        key = (plan, request, self.goal, self.run.state.inputs)
        if self._baseline is None or self._baseline[0] != key:
            self._baseline = key, await try_out(self.run, plan, request)
        return self._baseline[1]
