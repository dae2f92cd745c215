"""What the names in `{{...}}` stand for."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from ari.config.settings import Settings
from ari.context import RunContext
from ari.rundir.events import StageFinished
from ari.workflow.entries import Stage

FEEDBACK = ("feedback", "vlm_feedback")  # What the stage that looped back said.


def _idea(run: RunContext) -> str:
    idea = run.state.idea_of(run.state.subject) if run.state.subject else None
    return f"{idea.title}\n\n{idea.description}" if idea else ""


_OF_RUN: dict[str, Callable[[RunContext], Any]] = {
    "ckpt": lambda run: str(run.dir.path),
    "checkpoint_dir": lambda run: str(run.dir.path),
    "run_id": lambda run: run.dir.id,
    "experiment_summary": lambda run: run.state.goal.text,
    "context": lambda run: run.state.goal.text,
    "paper_context": lambda run: run.state.goal.text,
    "experiment_source_file": lambda run: run.state.goal.file,
    "keywords": lambda run: run.state.goal.title,
    "idea_context": _idea,
    "primary_metric": lambda run: run.plan.metric,
    "higher_is_better": lambda run: run.plan.direction == "maximize",
    "best_node_dir": lambda run: str(run.dir.node(run.state.subject.id)) if run.state.subject else "",
    "author_name": lambda run: run.settings.author_name,
    "slurm_partition": lambda run: run.settings.partition,
}


class Open(dict[str, Any]):
    """Stands for a value whose keys are known only once the run has it."""


def outline(stages: Mapping[str, Stage], own: Mapping[str, Any]) -> dict[str, Any]:
    """Every name that will have a value, for checking a file before there is a run."""
    settings = dict.fromkeys(Settings.model_fields)
    return {
        **dict.fromkeys([*_OF_RUN, *FEEDBACK]),
        **own,
        "settings": settings,
        "launch_config": settings,
        "stages": {
            name: {"output": None, "outputs": stage.outputs, "result": Open()} for name, stage in stages.items()
        },
    }


def values(
    run: RunContext, stages: Mapping[str, Stage], own: Mapping[str, Any], feedback: str, wanted: set[str]
) -> dict[str, Any]:
    """The values of at least the `wanted` top-level names."""
    found = {name: value(run) for name, value in _OF_RUN.items() if name in wanted}
    if wanted & {"settings", "launch_config"}:
        found["settings"] = found["launch_config"] = run.settings.model_dump(mode="json")
    if "stages" in wanted:
        found["stages"] = {
            name: {
                "output": str(run.dir / stage.files[0]) if stage.files else "",
                "outputs": {key: str(run.dir / file) for key, file in stage.outputs.items()},
                "result": result_of(run, run.state.finished_stages.get(name)),
            }
            for name, stage in stages.items()
        }
    return {**found, **dict.fromkeys(FEEDBACK, feedback), **own}


def result_of(run: RunContext, finished: StageFinished | None) -> Any:
    return json.loads(run.blobs.text(finished.result)) if finished and finished.result else None
