"""Edits that a model proposed, and the protocol under which an experiment is measured. All raise ValueError."""

import re
from collections.abc import Iterable, Mapping
from math import prod
from pathlib import PurePosixPath

from ari.agent.coding import edited
from ari.context import RunContext
from ari.errors import ToolError
from ari.experiments.evaluation.replies import Edit, ExperimentDraft, ProgramDraft
from ari.measure.files import is_dotted
from ari.measure.sources import HARNESS_FILES, is_locked
from ari.protocol.cells import MAX_CELLS, blanks_in
from ari.protocol.experiments import Program
from ari.protocol.goal import Metric
from ari.protocol.plan import Plan
from ari.protocol.reading.values import result_files
from ari.tools.tool import MAX_PATH

MOST_METRICS = 4


def writable(run: RunContext, path: str) -> str:
    name = str(PurePosixPath(path))
    if name.startswith("/") or name == "." or is_dotted(name) or not name.isprintable() or len(name) > MAX_PATH:
        raise ValueError(f"{path[:80]!r} is no plain relative path")
    if is_locked(run.state, name) or name in HARNESS_FILES:
        raise ValueError(f"{name} is read-only; a program can bring a changed copy under another name")
    return name


def with_edits(run: RunContext, sources: Mapping[str, str], edits: Iterable[Edit]) -> dict[str, str]:
    """The edited files: path to blob."""
    made: dict[str, str] = {}
    for edit in edits:
        path, text = writable(run, edit.path), edit.new
        if edit.old:
            if (blob := made.get(path) or sources.get(path)) is None:
                raise ValueError(f"there is no file {path} to edit")
            try:
                text = edited(path, run.blobs.get(blob).decode(), edit.old, edit.new)
            except ToolError as error:
                raise ValueError(f"{str(error).partition('. ')[0]}: {edit.old[:80]!r}") from error
        made[path] = run.blobs.put_text(text)
    return made


def program_of(run: RunContext, draft: ProgramDraft, readable: Mapping[str, str]) -> Program:
    """`readable` are the files that it may copy."""
    files = {}
    for file in draft.files:
        if file.copy_of and file.copy_of not in readable:
            raise ValueError(f"there is no file {file.copy_of} to copy")
        files[writable(run, file.path)] = readable[file.copy_of] if file.copy_of else run.blobs.put_text(file.content)
    commands = {name: getattr(draft, name).strip() for name in ("build", "run", "command")}
    if any(len(command) > 2000 or not command.isprintable() for command in commands.values()):
        raise ValueError("a command is one short line; put the rest in a file")
    if bool(draft.run) == bool(draft.command) or (draft.run and (draft.build or draft.results or not run.plan.run)):
        raise ValueError("give `command`" + ", or else `run` with no `build` and no `results`" * bool(run.plan.run))
    return Program(
        name=draft.name,
        files=files | with_edits(run, files, draft.edits),
        results=tuple(glob for text in draft.results for glob in result_files(f"`{text}`")),
        timing=draft.timing,
        **commands,
    )


def protocol_of(run: RunContext, draft: ExperimentDraft, program: Program | None) -> tuple[Plan, tuple[str, ...]]:
    """With the metrics that are analysed."""
    plan, metrics = run.plan, tuple(dict.fromkeys(draft.metrics))[:MOST_METRICS]
    vary = {one.factor: tuple(dict.fromkeys(map(str, one.levels))) for one in draft.vary if one.levels}
    if program and program.command:
        if not metrics:
            raise ValueError("name the `metrics` that its program reports")
        known = {other.name: other for other in plan.other_metrics}
        plan = Plan(
            metric=metrics[0],
            direction=plan.direction,
            unit=plan.unit_of(metrics[0], named_by_condition=False),
            other_metrics=tuple(known.get(name, Metric(name=name, unit=_unit(plan, name))) for name in metrics[1:]),
            study=True,
            exclusive=plan.exclusive or program.timing,
            vary=vary,
            factors=tuple(vary),
            build=program.build or None,
            evaluate=program.command,
            results=program.results,
            evaluator_author="model",
            serves="own_program",
            **plan.model_dump(include={"packages", "geometric", "held_back", "evaluator_files"}),
        )
    else:
        changed = {"vary": plan.vary | vary, "factors": tuple(dict.fromkeys([*plan.factors, *vary]))}
        plan = plan.model_copy(update=changed | {"run": program.run if program else plan.run, "serves": "experiment"})
    for name in plan.vary.keys() - blanks_in(f"{plan.build} {plan.run} {plan.evaluate}"):
        raise ValueError(f"no command has {{{name[:40]}}}, so `vary` cannot set it; use a parameter or a program")
    if {"seed", "split"} & vary.keys() or prod(map(len, plan.vary.values())) > MAX_CELLS:
        raise ValueError(f"`vary` may make {MAX_CELLS} cells, and the harness chooses the seeds and the split")
    return plan, metrics or (plan.metric,)


def _unit(plan: Plan, metric: str) -> str:
    return plan.unit_of(metric, named_by_condition=False)


def identifier(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")[:40]
