"""The built-in skills. A function becomes a tool of one with `@tool(skill)`; its module is imported when needed."""

from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from ari.context import RunContext
from ari.errors import ToolError
from ari.tools.tool import Condition, Tool

ORCHESTRATOR = "orchestrator"  # It drives whole runs, so no stage can call it.
OWN_STAGES = "ari"  # Its tools are for stages alone.
F = TypeVar("F", bound=Callable[..., Awaitable[Any]])


@dataclass(frozen=True)
class BuiltIn:
    description: str
    modules: tuple[str, ...]  # Under `ari`: where its tools are defined.


SKILLS = {
    "benchmark": BuiltIn("Summaries, plots and statistical tests of result files.", ("agent.benchmark",)),
    "coding": BuiltIn("Writing, reading and running code in a sandbox.", ("agent.coding",)),
    "evaluator": BuiltIn(
        "The metric, the claim gate and the review of wording against evidence.",
        ("setup.planning", "paper.gate.stage", "paper.review.stage"),
    ),
    "hpc": BuiltIn("Scheduler jobs and container images.", ("agent.hpc",)),
    "idea": BuiltIn("The survey and the debate of ideas.", ("ideas.lookup", "ideas.stage")),
    "memory": BuiltIn("A node's notes, and those of its ancestors.", ("agent.memory",)),
    ORCHESTRATOR: BuiltIn("Starting, following and reading runs; served by `ari mcp`.", ("mcp_server.orchestrator",)),
    "paper": BuiltIn(
        "Writing, reviewing and rendering the paper.",
        ("paper.outputs", "paper.writing.stage", "paper.writing.sections", "paper.review.stage", "paper.gate.stage"),
    ),
    "paper-re": BuiltIn(
        "Re-running the bundle, replicating the paper, and grading that.",
        ("bundle.cloning", "reproduce.stage"),
    ),
    "plot": BuiltIn("The paper's figures.", ("paper.figures.stage",)),
    "replicate": BuiltIn("Rubrics for grading a replication.", ("reproduce.stage",)),
    OWN_STAGES: BuiltIn(
        "The stages before the paper: set-up, ideas, search, confirmation and experiments.",
        ("setup.planning", "ideas.stage", "run.searching", "experiments.conclusion", "experiments.evaluation.stage"),
    ),
    "transform": BuiltIn(
        "From the tree to the paper's data and the artifact bundle.",
        ("paper.science_data", "bundle.ear", "bundle.curation", "paper.publishing"),
    ),
    "vlm": BuiltIn("A vision model's review of figures and tables.", ("paper.review.figures",)),
    "web": BuiltIn("Web and literature search.", ("ideas.lookup",)),
}

_registered: dict[str, dict[str, Tool]] = defaultdict(dict)


def tool(
    skill: str, *, usable: Condition | None = None, done: Condition | None = None, runless: bool = False
) -> Callable[[F], F]:
    """Register the function, which stays as it is. `Tool` says what the options mean."""

    def register(function: F) -> F:
        _registered[skill][function.__name__] = Tool(function, usable=usable, done=done, runless=runless)
        return function

    return register


def load_tool(skill: str, name: str) -> Tool:
    """Imports no more of the skill than it takes to find the tool."""
    modules = iter(SKILLS[skill].modules)
    while name not in _registered[skill]:
        if (module := next(modules, None)) is None:
            raise ToolError(f"The {skill} skill has no tool {name!r}. `ari skills` lists the tools.")
        import_module(f"ari.{module}")
    return _registered[skill][name]


def tools_of(skill: str) -> dict[str, Tool]:
    """In an order that does not depend on what was imported first, since prompts list them."""
    for module in SKILLS[skill].modules:
        import_module(f"ari.{module}")
    return dict(sorted(_registered[skill].items(), key=lambda item: item[1].function.__module__))


def folder_for(run: RunContext, skill: str) -> Path:
    """Where a tool works when no agent calls it. Commands never see the run folder, which holds the hidden files."""
    folder = run.dir.scratch(f"skill-{skill}") if skill in ("coding", "hpc") else run.dir.path
    folder.mkdir(parents=True, exist_ok=True)
    return folder
