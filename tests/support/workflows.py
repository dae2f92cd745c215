"""A bare run for workflow tests, and a built-in skill `lab` whose tools a test writes itself."""

import json
from contextlib import asynccontextmanager
from textwrap import dedent

from ari import api
from ari.rundir.events import StageStarted
from ari.tools import catalog
from ari.workflow.definition import load_workflow
from ari.workflow.engine import run_workflow
from ari.workflow.entries import CONFIRMATION
from ari.workflow.toolbox import Toolbox
from support.goals import write_goal
from support.needs import REPOSITORY, need, need_programs

TYPESCRIPT = REPOSITORY / "tests" / "mcp_server" / "typescript"


def need_npm_packages():
    need_programs("node")
    need((TYPESCRIPT / "node_modules").is_dir(), f"npm install --no-package-lock --prefix {TYPESCRIPT}")


def code_blocks(page, language):
    """The fenced blocks of a page of the docs."""
    parts = (REPOSITORY / "docs" / page).read_text().split("```")[1::2]
    return [part.partition("\n")[2] for part in parts if part.startswith(f"{language}\n")]


class Bench:
    def __init__(self, folder, monkeypatch, settings):
        self.folder, self.settings, self._monkeypatch = folder, settings, monkeypatch
        self.dir = api.create(write_goal(folder / "goal"), workspace=folder / "workspace", **settings).dir
        self.file = folder / "workflow.yaml"
        self.started = []

    def lab(self, *functions):
        self._monkeypatch.setitem(catalog.SKILLS, "lab", catalog.BuiltIn("", ()))
        self._monkeypatch.setitem(catalog._registered, "lab", {})
        for function in functions:
            catalog.tool("lab")(function)

    def define(self, text, complete=True):
        self.file.write_text(dedent(text) + f"\ncomplete: {complete}\n")

    def stages(self, **stages):
        """Each stage calls the `lab` tool of its own name unless it says otherwise, and waits for nothing."""
        plain = {"skill": "lab", "depends_on": []}
        pipeline = [{"stage": name, "tool": name, **plain, **keys} for name, keys in stages.items()]
        self.define(f"pipeline: {json.dumps(pipeline)}")

    @asynccontextmanager
    async def open(self, **settings):
        workflow = load_workflow(self.file)
        async with api.session(self.dir.path, **settings) as run, Toolbox(workflow, run) as skills:
            yield run, workflow, skills

    async def go(self, settings=None, **options):
        """One pass over what follows the confirmation; returns the stages that ran."""
        async with self.open(**settings or {}) as (run, workflow, skills):
            seen = len(run.journal.events)
            try:
                await run_workflow(run, workflow, skills, after=CONFIRMATION, **options)
            finally:
                self.started = [event.stage for event in run.journal.events[seen:] if isinstance(event, StageStarted)]
        return self.started

    @property
    def finished(self):
        return api.Run(self.dir).state.finished_stages

    def result(self, stage):
        run = api.Run(self.dir)
        return json.loads(run.blobs.text(run.state.finished_stages[stage].result))
