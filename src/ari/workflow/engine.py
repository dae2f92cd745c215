"""Runs every stage, from the set-up to the bundle: each as soon as those before it are over, if it has work to do."""

import asyncio
import json
import traceback
from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from ari.context import RunContext
from ari.errors import AriError, BadInput, CutShort, PaperRefused, RunFailed, Stopped
from ari.rundir.events import LoopMoved, StageFinished, StageStarted
from ari.tasks import first_cause, together
from ari.text import cut_middle
from ari.tools.catalog import OWN_STAGES
from ari.workflow import variables
from ari.workflow.calling import call_tool, save_result, with_files_loaded
from ari.workflow.definition import Workflow
from ari.workflow.digests import digests_in
from ari.workflow.document import unknown
from ari.workflow.entries import EXPERIMENTS, PARTS, Part, Stage
from ari.workflow.history import MET, History
from ari.workflow.inputs import Inputs, gather_inputs
from ari.workflow.loops import loop_in, next_round
from ari.workflow.react import run_react
from ari.workflow.toolbox import Toolbox

MAX_REASON = 8000


async def run_workflow(
    run: RunContext,
    workflow: Workflow,
    skills: Toolbox,
    *,
    until: Part = "paper",
    after: str | None = None,
    from_stage: str | None = None,
    only: Collection[str] | None = None,
    replay: bool = False,
) -> None:
    """Bring the stages up to date. Raises PaperRefused if the gate refused, else RunFailed if a stage failed.

    Left out are the parts that follow `until`, and the stage `after` with all that it waits for.
    `from_stage` and all after it run whether or not their inputs changed. So do the stages in `only`, even if they
    are off; then no other runs, except one that they depend on and that has not succeeded. `replay` runs the
    rebuildable stages that ran before, and restores the files of the others and of any that is stopped.
    """
    forced = {only} if isinstance(only, str) else set(only or ())
    for name in (*forced, *([from_stage] if from_stage else [])):
        if name not in workflow.stages:
            raise BadInput(f"In this run's workflow, {unknown('stage', name, workflow.stages)}")
    work = _Pass(run, workflow, skills, replay)
    left_out = {name for name, stage in workflow.stages.items() if PARTS.index(stage.part) > PARTS.index(until)}
    left_out |= {after, *workflow.graph.ancestors(after)} if after else set()
    if from_stage in left_out:
        raise BadInput(f"{from_stage} is no stage of the paper. To go on with the search, use `ari resume`.")
    work.chosen -= left_out
    if only is not None:
        work.choose_only(forced)
    if from_stage:
        work.forced |= {from_stage} | workflow.graph.descendants(from_stage)
    await work.run()


class _Pass:
    def __init__(self, run: RunContext, workflow: Workflow, skills: Toolbox, replay: bool) -> None:
        self._run, self._workflow, self._skills, self._replay = run, workflow, skills, replay
        self._graph, self._history = workflow.graph, History(run, workflow)
        self._on = {name for name, stage in workflow.stages.items() if stage.is_on(run.settings)}
        self.chosen = set(run.state.finished_stages) if replay else set(self._on)
        self._whole = True
        self._failures: dict[str, BaseException] = {}
        self._unmet: set[str] = set()
        self._kept: set[str] = set()  # Stages that a replay could not make again.
        self._loops_before = {last: loop_in(run.state, last) for last in self._graph.loops}
        self._cut_short: CutShort | None = None
        self._edits_noticed = False
        self.forced: set[str] = set()

    def choose_only(self, names: set[str]) -> None:
        self.forced, self.chosen, self._whole = set(names), set(names), False
        met = {name for name, last in self._run.state.stages.items() if getattr(last, "status", None) in MET}
        for name in reversed(self._graph.order):
            if name in self.chosen:
                self.chosen |= (self._graph.needs[name] & self._on) - met

    async def run(self) -> None:
        if self._replay:
            await asyncio.to_thread(self._history.store_all_outputs)
        tasks: dict[str, asyncio.Task[None]] = {}
        for name in self._graph.order:
            tasks[name] = asyncio.create_task(self._in_turn(name, [tasks[other] for other in self._graph.waits[name]]))
        await together(tasks.values())
        for error in self._failures.values():
            if isinstance(error, PaperRefused):
                raise error
        if self._failures:
            lines = [f"Stage {name} failed: {_reason(error)}" for name, error in self._failures.items()]
            raise RunFailed("\n".join([*lines, "`ari paper` tries again, and keeps what is finished."]))
        if self._cut_short:
            raise self._cut_short

    async def _in_turn(self, name: str, earlier: list[asyncio.Task[None]]) -> None:
        for task in earlier:
            await asyncio.shield(task)
        of_the_paper = self._workflow.stages[name].part == "paper" and name != EXPERIMENTS
        if of_the_paper and name in self.chosen and not self._edits_noticed:
            self._edits_noticed = True  # Only now, since the user may have edited the paper during a long search.
            self._history.notice_edits()
        await self._settle(name)
        while name in self._graph.loops and self._begin_another_round(name):
            for repeated in self._graph.loops[name]:
                await self._settle(repeated, again=True)

    async def _settle(self, name: str, *, again: bool = False) -> None:
        if name not in self.chosen or name in self._kept:
            return
        stage, history = self._workflow.stages[name], self._history
        forced = name in self.forced
        if not forced and history.yields_to_edit(stage):
            history.record(history.succeeded[name])
        elif self._replay and not stage.rebuildable:
            history.restore_missing(self._run.state.finished_stages[name])
            if self._run.state.finished_stages[name].status not in MET:
                self._unmet.add(name)
        elif unmet := sorted(self._graph.needs[name] & self._unmet):
            self._unmet.add(name)
            history.record(StageFinished(stage=name, status="blocked", reason=f"It needs {', '.join(unmet)}."))
        else:
            try:
                await self._update(stage, forced or self._replay, again)
            except Exception as error:  # A fault in one stage of the paper must not cost the work of the others.
                cause = first_cause(error)
                if not isinstance(cause, Stopped):
                    self._fail(stage, cause)
                    if stage.part != "paper":
                        raise
                elif self._replay:  # It would need a model, as when its prompt has changed since.
                    self._keep(stage, cause)
                else:
                    raise cause from None

    async def _update(self, stage: Stage, forced: bool, again: bool) -> None:
        run, history = self._run, self._history
        if stage.skill == OWN_STAGES:
            await self._advance(stage)
            return
        if not again:
            await self._enter_loop(stage, forced)
        loop = loop_in(run.state, self._graph.loop_of(stage.name))
        inputs = await gather_inputs(run, self._workflow, history, stage, loop)
        if not forced and history.is_current(stage, inputs.digest):
            history.record(history.succeeded[stage.name])
            return
        run.journal.record(StageStarted(stage=stage.name))
        if stage.drafts:
            history.make_way_for(stage)
        if self._whole:
            history.restore_draft(stage)
        result = await self._call(stage, inputs)
        outputs = await asyncio.to_thread(digests_in, run.dir.path, stage.files)
        history.store(outputs)
        said = result.get("skipped") if isinstance(result, dict) else None
        why_skipped = said if isinstance(said, str) else ""
        history.record(
            StageFinished(
                stage=stage.name,
                status="skipped" if why_skipped else "done",
                inputs=inputs.once_written(outputs).digest,
                outputs=outputs,
                result=run.blobs.put_text(json.dumps(result, ensure_ascii=False)),
                reason=why_skipped,
            )
        )

    async def _advance(self, stage: Stage) -> None:
        """Such a stage keeps its own progress in the journal, and so knows by itself whether any work is left."""
        run, tool = self._run, await self._skills.tool(stage.skill, stage.tool)
        reason = ""
        if not (tool.done and tool.done(run)):
            run.journal.record(StageStarted(stage=stage.name))
            try:
                await call_tool(run, self._skills, stage, tool, {})
            except CutShort as cut:
                self._cut_short, reason = cut, str(cut)
        self._history.record(StageFinished(stage=stage.name, status="done", reason=reason))

    async def _call(self, stage: Stage, inputs: Inputs) -> Any:
        run, before = self._run, _stamps(self._run, stage)
        if stage.react:
            result = await run_react(run, self._skills, stage, inputs)
        else:
            tool = await self._skills.tool(stage.skill, stage.tool)
            arguments = with_files_loaded(run, stage, inputs.arguments, tool.spec.parameters.get("properties", {}))
            result = await call_tool(run, self._skills, stage, tool, arguments)
        written = {name for name, stamp in _stamps(run, stage).items() if before.get(name) != stamp}
        save_result(run, stage, result, written)
        return result

    def _keep(self, stage: Stage, cause: Stopped) -> None:
        """Leave it as it was before the replay; in a loop all its stages, whose earlier rounds may have run again."""
        last = self._graph.loop_of(stage.name)
        for name in self._graph.loops[last] if last else [stage.name]:
            if not self._history.go_back(name) and name == stage.name:
                self._fail(stage, cause)
            self._kept.add(name)
        if last:
            self._run.journal.record(self._loops_before[last].model_copy(update={"at": datetime.now(UTC)}))
        if stage.name not in self._unmet:
            self._run.journal.notice(f"The replay kept {stage.name} as it was. {cause}")

    def _fail(self, stage: Stage, error: BaseException) -> None:
        self._failures[stage.name] = error
        self._unmet.add(stage.name)
        trace = "" if isinstance(error, AriError) else "\n" + "".join(traceback.format_exception(error))
        outputs = digests_in(self._run.dir.path, self._history.paper & set(stage.files))
        reason = cut_middle(_reason(error) + trace, MAX_REASON).encode(errors="replace").decode()
        self._history.record(StageFinished(stage=stage.name, status="failed", outputs=outputs, reason=reason))

    async def _enter_loop(self, stage: Stage, forced: bool) -> None:
        """A loop goes on where it was, unless the inputs of its first stage changed."""
        last = self._graph.loop_of(stage.name)
        if last is None or self._graph.loops[last][0] != stage.name:
            return
        inputs = await gather_inputs(self._run, self._workflow, self._history, stage, LoopMoved(last=last))
        rewritten = {*self._history.paper, *digests_in(self._run.dir.path, stage.files)}
        begun = replace(inputs, unwatched=rewritten).digest
        if forced or loop_in(self._run.state, last).begun != begun:
            self._run.journal.record(LoopMoved(last=last, begun=begun))

    def _begin_another_round(self, last: str) -> bool:
        body = self._graph.loops[last]
        if last in self._unmet | self._kept or not self.chosen >= {last, *self._on.intersection(body)}:
            return False
        result = variables.result_of(self._run, self._run.state.finished_stages.get(last))
        loop = next_round(loop_in(self._run.state, last), self._workflow.stages[last], result)
        if loop is None:
            return False
        self._run.journal.record(loop)
        for name in body:
            self._unmet.discard(name)
            self._failures.pop(name, None)
        return True


def _stamps(run: RunContext, stage: Stage) -> dict[str, int]:
    return {name: (run.dir / name).stat().st_mtime_ns for name in stage.outputs.values() if (run.dir / name).exists()}


def _reason(error: BaseException) -> str:
    return str(error) if isinstance(error, AriError) else f"{type(error).__name__}: {error}"
