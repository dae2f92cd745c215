"""Runs the stages: each as soon as those before it are over, and only if its inputs changed."""

import asyncio
import json
import os
import traceback
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from ari.context import RunContext
from ari.errors import AriError, BadInput, PaperRefused, RunFailed, Stopped
from ari.records import fingerprint
from ari.rundir.events import StageFinished, StageStarted
from ari.text import cut_middle
from ari.workflow import variables
from ari.workflow.calling import call_tool, save_result, with_files_loaded
from ari.workflow.definition import Workflow
from ari.workflow.digests import digest_of, digests_in
from ari.workflow.document import unknown
from ari.workflow.entries import Stage
from ari.workflow.history import MET, History
from ari.workflow.react import run_react
from ari.workflow.templates import as_text, map_strings, names_in, render, strings_in
from ari.workflow.toolbox import Toolbox


async def run_workflow(
    run: RunContext,
    workflow: Workflow,
    skills: Toolbox,
    *,
    from_stage: str | None = None,
    only: Collection[str] | None = None,
    replay: bool = False,
) -> None:
    """Bring the stages up to date. Raises PaperRefused if the gate refused, else RunFailed if a stage failed.

    `from_stage` and all after it run whether or not their inputs changed. So do the stages in `only`, even if they
    are off; then no other runs, except one that they depend on and that has not succeeded. `replay` runs the
    rebuildable stages that ran before, and restores the files of the others.
    """
    forced = {only} if isinstance(only, str) else set(only or ())
    for name in (*forced, *([from_stage] if from_stage else [])):
        if name not in workflow.stages:
            raise BadInput(f"In this run's workflow, {unknown('stage', name, workflow.stages)}")
    work = _Pass(run, workflow, skills, replay)
    if only is not None:
        work.choose_only(forced)
    if from_stage:
        work.forced |= {from_stage} | workflow.graph.descendants(from_stage)
    await work.run()


class _Pass:
    def __init__(self, run: RunContext, workflow: Workflow, skills: Toolbox, replay: bool) -> None:
        self._run, self._workflow, self._skills, self._replay = run, workflow, skills, replay
        self._graph, self._history = workflow.graph, History(run, workflow)
        self._on = {
            name
            for name, stage in workflow.stages.items()
            if stage.enabled and (stage.when is None or getattr(run.settings, stage.when))
        }
        self._chosen = set(run.state.finished_stages) if replay else self._on
        self._whole = True
        self._failures: dict[str, Exception] = {}
        self._unmet: set[str] = set()
        self.forced: set[str] = set()

    def choose_only(self, names: set[str]) -> None:
        self.forced, self._chosen, self._whole = set(names), set(names), False
        met = {name for name, last in self._run.state.stages.items() if getattr(last, "status", None) in MET}
        for name in reversed(self._graph.order):
            if name in self._chosen:
                self._chosen |= (self._graph.needs[name] & self._on) - met

    async def run(self) -> None:
        self._history.notice_edits()
        tasks: dict[str, asyncio.Task[None]] = {}
        for name in self._graph.order:
            tasks[name] = asyncio.create_task(self._in_turn(name, [tasks[other] for other in self._graph.waits[name]]))
        try:
            await asyncio.gather(*tasks.values())
        finally:
            for task in tasks.values():
                task.cancel()
            await asyncio.gather(*tasks.values(), return_exceptions=True)
        for error in self._failures.values():
            if isinstance(error, PaperRefused):
                raise error
        if self._failures:
            lines = [f"Stage {name} failed: {_reason(error)}" for name, error in self._failures.items()]
            raise RunFailed("\n".join([*lines, "`ari paper` tries again, and keeps what is finished."]))

    async def _in_turn(self, name: str, earlier: list[asyncio.Task[None]]) -> None:
        await asyncio.gather(*earlier)
        await self._settle(name)
        while name in self._graph.loops and self._begin_another_round(self._workflow.stages[name]):
            for repeated in self._graph.loops[name]:
                await self._settle(repeated, again=True)

    async def _settle(self, name: str, *, again: bool = False) -> None:
        if name not in self._chosen:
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
            except Stopped:
                raise
            except Exception as error:  # noqa: BLE001 - A fault in one stage must not cost the work of the others.
                self._fail(stage, error)

    async def _update(self, stage: Stage, forced: bool, again: bool) -> None:
        run, history = self._run, self._history
        if not again:
            await self._enter_loop(stage, forced)
        known = self._variables(stage, self._loop(stage.name).get("feedback", ""))
        arguments = render(stage.arguments, known)
        facts, files = await self._inputs(stage, arguments)
        facts.append(self._loop(stage.name).get("round", 0))
        if not forced and history.is_current(stage, f"{history.search}:{fingerprint([facts, files])}"):
            history.record(history.succeeded[stage.name])
            return
        run.journal.record(StageStarted(stage=stage.name))
        if stage.drafts:
            history.give_up_edit()
        if self._whole:
            history.restore_draft(stage)
        before = _stamps(run, stage)
        if stage.react:
            result = await run_react(run, self._skills, stage, arguments, known, fingerprint([facts, files]))
        else:
            tool = await self._skills.tool(stage.skill, stage.tool)
            parameters = tool.spec.parameters.get("properties", {})
            result = await call_tool(run, stage, tool, with_files_loaded(run, stage, arguments, parameters))
        save_result(
            run, stage, result, {name for name, stamp in _stamps(run, stage).items() if before.get(name) != stamp}
        )
        outputs = await asyncio.to_thread(digests_in, run.dir.path, stage.files)
        history.keep_outputs(stage, outputs)
        # Its own change to a file that it reads is no reason to run again.
        files |= {name: digest for name, digest in outputs.items() if name in files or name in stage.reads}
        skipped = result.get("skipped") if isinstance(result, dict) else None
        history.record(
            StageFinished(
                stage=stage.name,
                status="skipped" if skipped and isinstance(skipped, str) else "done",
                inputs=f"{history.search}:{fingerprint([facts, files])}",
                outputs=outputs,
                result=run.blobs.put_text(json.dumps(result, ensure_ascii=False)),
                reason=skipped if isinstance(skipped, str) else "",
            )
        )

    def _fail(self, stage: Stage, error: Exception) -> None:
        self._failures[stage.name] = error
        self._unmet.add(stage.name)
        trace = (
            "" if isinstance(error, AriError) else "\n" + cut_middle("".join(traceback.format_exception(error)), 8000)
        )
        outputs = digests_in(self._run.dir.path, self._history.paper & set(stage.files))
        reason = (_reason(error) + trace).encode(errors="replace").decode()
        self._history.record(StageFinished(stage=stage.name, status="failed", outputs=outputs, reason=reason))

    def _variables(self, stage: Stage, feedback: str) -> dict[str, Any]:
        prompts = [stage.react.system_prompt, stage.react.user_prompt] if stage.react else []
        wanted = {name.partition(".")[0] for name in names_in([stage.arguments, prompts])}
        return variables.values(self._run, self._workflow.stages, self._workflow.variables, feedback, wanted)

    async def _inputs(self, stage: Stage, arguments: Mapping[str, Any]) -> tuple[list[Any], dict[str, str]]:
        """All that the stage works on, apart from the search: facts, and the digests of files."""
        run, skill = self._run, self._workflow.skills.get(stage.skill)
        earlier = {
            name: [last.status, last.result, last.outputs] if last.status in MET else None
            for name in self._graph.waits[stage.name] & self._on
            if (last := run.state.finished_stages.get(name))
        }
        settings = run.settings.model_dump(mode="json", include=set(stage.settings))
        prompts = None
        if stage.react:
            known = self._variables(stage, "")
            prompts = [stage.react, {name: value for name, value in known.items() if name != "stages"}]
        facts = [stage.tools, stage.outputs, stage.load_inputs, dict(arguments), earlier, settings]
        # A moved workspace changes no input.
        facts = map_strings([*facts, prompts], lambda text: text.replace(str(run.dir.workspace), ""))
        named = list(strings_in(dict(arguments)))
        if skill and not skill.built_in:
            facts.append(skill.model_dump(include={"path", "command", "args", "env", "url"}))
            named += [f"{skill.path}/src"] if skill.path else [str(Path(skill.cwd or "", arg)) for arg in skill.args]
        files = await asyncio.to_thread(_digests, run, stage, named, f"{skill.path}/src" if skill else "")
        if self._history.shapes_paper(stage):  # It sees the draft, which `earlier` stands for, and not the end result.
            files = {name: digest for name, digest in files.items() if name not in self._history.paper}
        return facts, files

    def _loop(self, name: str) -> dict[str, Any]:
        """Where the loop around this stage stands, if there is one."""
        return dict(self._run.state.remembered.get(f"workflow/loop/{self._graph.loop_of(name)}", {}))

    async def _enter_loop(self, stage: Stage, forced: bool) -> None:
        """A loop goes on where it was, unless the inputs of its first stage changed."""
        last = self._graph.loop_of(stage.name)
        if last and self._graph.loops[last][0] == stage.name:
            facts, files = await self._inputs(stage, render(stage.arguments, self._variables(stage, "")))
            own = digests_in(self._run.dir.path, stage.files)
            begun = fingerprint([self._history.search, facts, {n: d for n, d in files.items() if n not in own}])
            if forced or self._loop(last).get("begun") != begun:
                self._run.journal.remember(f"workflow/loop/{last}", {"begun": begun, "round": 0})

    def _begin_another_round(self, stage: Stage) -> bool:
        loop = self._loop(stage.name)
        if not self._chosen >= self._on & set(self._graph.loops[stage.name]) or stage.name in self._unmet:
            return False
        result = variables.result_of(self._run, self._run.state.finished_stages.get(stage.name))
        if stage.name not in self._chosen or not isinstance(result, dict):
            return False
        score, threshold = result.get("score"), stage.loop_threshold
        poor = threshold is not None and isinstance(score, int | float) and score < threshold
        if loop.get("round", 0) >= stage.loop_max_iterations or not (poor or result.get(stage.loop_when_result_key)):
            return False
        loop |= {"round": loop.get("round", 0) + 1, "feedback": as_text(result.get("feedback", result))}
        self._run.journal.remember(f"workflow/loop/{stage.name}", loop)
        for name in self._graph.loops[stage.name]:
            self._unmet.discard(name)
            self._failures.pop(name, None)
        return True


def _digests(run: RunContext, stage: Stage, named: list[str], skill_code: str) -> dict[str, str]:
    """Of the files under `reads:` and those that arguments name. A folder counts only within the run's."""
    found = digests_in(run.dir.path, stage.reads)
    for text in named:
        path = Path(os.path.normpath(run.dir / text))
        inside = run.dir.path in path.parents
        # Unlike Path's methods, these take any text: an argument may be a whole prompt.
        if os.path.isfile(path) or (os.path.isdir(path) and (inside or text == skill_code)):  # noqa: PTH112, PTH113
            found[str(path.relative_to(run.dir.path) if inside else path)] = digest_of(path)
    return found


def _stamps(run: RunContext, stage: Stage) -> dict[str, int]:
    return {name: (run.dir / name).stat().st_mtime_ns for name in stage.outputs.values() if (run.dir / name).exists()}


def _reason(error: Exception) -> str:
    return str(error) if isinstance(error, AriError) else f"{type(error).__name__}: {error}"
