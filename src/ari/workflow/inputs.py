"""All that a stage works on. While its digest stays the same, the stage need not run again."""

import asyncio
import os
from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ari.context import RunContext
from ari.records import fingerprint
from ari.rundir.events import LoopMoved
from ari.tools.catalog import OWN_STAGES
from ari.workflow import variables
from ari.workflow.definition import Workflow
from ari.workflow.digests import digest_of, digests_in
from ari.workflow.entries import SEARCH, Stage
from ari.workflow.history import MET, History
from ari.workflow.templates import look_up, map_strings, names_in, render, strings_in


@dataclass(frozen=True)
class Inputs:
    variables: dict[str, Any]
    arguments: dict[str, Any]
    revision: int  # Of the search.
    facts: list[Any]
    files: dict[str, str]  # Name to digest.
    named: Container[str]  # What it names in the run folder, whether or not that exists yet.
    unwatched: Container[str]

    @property
    def digest(self) -> str:
        files = {name: digest for name, digest in self.files.items() if name not in self.unwatched}
        return f"{self.revision}:{fingerprint([self.facts, files])}"

    def once_written(self, outputs: Mapping[str, str]) -> Inputs:
        """A stage's own change to a file that it reads is no reason to run it again."""
        own = {name: digest for name, digest in outputs.items() if name in self.files or name in self.named}
        return replace(self, files=self.files | own)


async def gather_inputs(run: RunContext, workflow: Workflow, history: History, stage: Stage, loop: LoopMoved) -> Inputs:
    names = names_in([stage.arguments, stage.prompts])
    roots = {name.partition(".")[0] for name in names}
    known = variables.values(run, workflow.stages, workflow.variables, loop.feedback, roots)
    arguments = render(stage.arguments, known)
    earlier = {
        name: [last.status, last.result, last.outputs] if last.status in MET else None
        for name in workflow.graph.waits[stage.name]
        # The revision stands for the results of ARI's own stages.
        if workflow.stages[name].skill != OWN_STAGES
        and workflow.stages[name].is_on(run.settings)
        and (last := run.state.finished_stages.get(name))
    }
    skill = workflow.skills.get(stage.skill)
    facts = [
        stage.model_dump(mode="json", include={"tool", "pre_tool", "post_tool", "react", "outputs", "load_inputs"}),
        skill.model_dump(mode="json", include={"path", "command", "args", "env", "url"}) if skill else None,
        {name: look_up(name, known) for name in names if name.partition(".")[0] in known},
        run.settings.model_dump(mode="json", include=set(stage.settings)),
        arguments,
        earlier,
        loop.round,
    ]
    named, code = list(strings_in(arguments)), f"{skill.path}/src" if skill and skill.path else None
    if skill:
        named += [code] if code else [str(Path(skill.cwd or "", arg)) for arg in skill.args]
    return Inputs(
        known,
        arguments,
        run.state.revision if SEARCH in workflow.graph.ancestors(stage.name) else 0,
        map_strings(facts, lambda text: text.replace(str(run.dir.workspace), "")),  # A workspace may be moved.
        await asyncio.to_thread(_digests, run, stage, named, code),
        named={*stage.reads, *(text.removeprefix(f"{run.dir.path}/") for text in named)},
        # It sees the draft, which `earlier` stands for, and not the paper as it ends up.
        unwatched=history.paper if history.shapes_paper(stage) else (),
    )


def _digests(run: RunContext, stage: Stage, named: list[str], code: str | None) -> dict[str, str]:
    """Of the files under `reads:` and those that are named. A folder counts within the run's, or as a skill's code."""
    found = digests_in(run.dir.path, stage.reads)
    for text in named:
        path = Path(os.path.normpath(run.dir / text))
        inside = run.dir.path in path.parents
        # Unlike Path's methods, these take any text: an argument may be a whole prompt.
        if os.path.isfile(path) or (os.path.isdir(path) and (inside or text == code)):  # noqa: PTH112, PTH113
            found[str(path.relative_to(run.dir.path) if inside else path)] = digest_of(path)
    return found
