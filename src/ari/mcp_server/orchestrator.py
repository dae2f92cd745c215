"""The tools of `ari mcp`."""

import asyncio
import base64
import json
import statistics
import time
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Annotated, Any, Literal

from pydantic import Field

from ari import api
from ari.agent.tool import Tool
from ari.errors import ToolError
from ari.evidence.files import read_regular, walk
from ari.mcp_server.desk import Desk
from ari.records import sha256
from ari.rundir import paths
from ari.skills.catalog import SKILLS
from ari.workflow.definition import load_workflow

INSTRUCTIONS = (
    "ARI turns a research goal into measured experiments and a paper. Start a run with run_experiment, "
    "follow it with get_status, and fetch its paper with get_paper. A run goes on after you disconnect."
)
MAX_FILE = 8 * 1024 * 1024
MAX_LISTED = 200
_SHOWN_FOLDERS = ("evaluation", "ear", "ear_published")  # Others may hold hidden files, or what scoring printed.


def _in_thread(function: Callable[..., Any]) -> Callable[..., Awaitable[Any]]:
    """Reading a journal or starting a process must not hold up other calls."""

    @wraps(function)
    async def call(*args: Any, **kwargs: Any) -> Any:
        return await asyncio.to_thread(function, *args, **kwargs)

    return call


@_in_thread
def run_experiment(
    desk: Desk,
    experiment_md: str,
    files: Annotated[dict[str, str] | None, Field(description="Name to text, of the goal's provided files.")] = None,
    max_nodes: Annotated[int | None, Field(ge=1, description="Experiments; 10 by default.")] = None,
    max_cost: Annotated[float | None, Field(ge=0, allow_inf_nan=False, description="Dollars for models.")] = None,
    until: Literal["ideas", "search", "paper"] | None = None,
    model: str | None = None,
    parent_run_id: str | None = None,
    max_recursion_depth: int | None = None,
) -> dict[str, Any]:
    """Start a run and return its id at once. experiment_md is the goal in prose, optionally with the lines
    `Metric: NAME (minimize)`, `Run: COMMAND`, `Evaluate: COMMAND` and a `## Provided Files` list."""
    asked = {
        "max_nodes": max_nodes or min(10, desk.settings.with_profile().max_nodes),
        "max_cost": max_cost,
        "until": until,
        "model": model,
        "max_recursion_depth": max_recursion_depth,
    }
    run = desk.start(experiment_md, files or {}, parent_run_id, asked)
    return {"status": "started", "run_id": run.id, "checkpoint_dir": str(run.dir.path), "log": str(run.dir / "ari.log")}


async def get_status(desk: Desk, run_id: str, wait_seconds: Annotated[float, Field(ge=0, le=50)] = 0) -> dict[str, Any]:
    """A run's state, best result, spend, stages and latest nodes. With wait_seconds, waits that long for it to end."""
    run = await asyncio.to_thread(desk.open, run_id)
    deadline = time.monotonic() + wait_seconds
    while run.live and time.monotonic() < deadline:
        await asyncio.sleep(0.2)
    await asyncio.to_thread(run.refresh)
    brief, tree = _brief(run), run.state.tree
    scores = [value for node in tree if (value := tree.value(node)) is not None]
    stats = {"mean": statistics.fmean(scores), "max": max(scores), "min": min(scores)} if scores else {}
    shown = ("id", "parent_id", "depth", "label", "status", "value")
    return {
        **brief,
        "reason": run.reason,
        "score_stats": {"count": len(scores), **stats},
        "stages": {name: getattr(event, "status", "running") for name, event in run.state.stages.items()},
        "nodes": [{key: node[key] for key in shown} for node in run.nodes()[-MAX_LISTED:]],
    }


def _brief(run: api.Run) -> dict[str, Any]:
    summary = run.summary()
    return {
        **summary.model_dump(include={"run_id", "status", "metric", "direction", "baseline", "verdict", "cost_usd"}),
        "title": run.state.goal.title,
        "total_nodes": summary.nodes,
        "success_nodes": sum(node.valid for node in run.state.tree),
        "best_node_id": summary.best.node if summary.best else None,
        "best_score": summary.best.value if summary.best else None,
        "has_paper": summary.paper is not None,
        "parent_run_id": run.state.started.parent_run,
    }


@_in_thread
def list_runs(desk: Desk, limit: Annotated[int, Field(ge=1, le=MAX_LISTED)] = 20) -> dict[str, Any]:
    """The workspace's runs, newest first."""
    folders = paths.list_runs(desk.settings.workspace)[::-1]
    return {"runs": [_brief(api.Run(folder)) for folder in folders[:limit]], "total": len(folders)}


@_in_thread
def list_children(desk: Desk, parent_run_id: str) -> dict[str, Any]:
    """The sub-experiments of a run."""
    parent = desk.open(parent_run_id).id
    return {
        "runs": [_brief(run) for run in api.runs(desk.settings.workspace) if run.state.started.parent_run == parent]
    }


@_in_thread
def get_paper(desk: Desk, run_id: str, format: Literal["tex", "html", "pdf"] = "tex") -> dict[str, Any]:
    """The finished paper; a PDF comes in base64. A paper that the claim gate refused is not given out."""
    run = desk.open(run_id)
    if run.paper is None or run.status == "running":
        raise ToolError(f"{run_id} has no finished paper: its status is {run.status}. {run.reason}".strip())
    data = _read(run, f"full_paper.{format}")
    content = base64.b64encode(data).decode() if format == "pdf" else data.decode(errors="replace")
    return {"run_id": run_id, "format": format, "content": content, "pdf_path": str(run.paper)}


@_in_thread
def stop_experiment(desk: Desk, run_id: str) -> dict[str, Any]:
    """Stop a run. Nothing finished is lost, and its user can go on with `ari resume`."""
    run = desk.open(run_id)
    return {"run_id": run_id, "status": "stopping" if run.stop() else run.status}


@_in_thread
def steer_experiment(desk: Desk, run_id: str, guidance: str) -> dict[str, Any]:
    """Add guidance for the experiments that a run has yet to begin."""
    desk.open(run_id).steer(guidance)
    return {"run_id": run_id, "status": "noted"}


@_in_thread
def list_files(desk: Desk, run_id: str) -> dict[str, Any]:
    """The files of a run that read_file can give, with their sizes."""
    return {"files": dict(list(_shown_files(desk.open(run_id)).items())[: 5 * MAX_LISTED])}


@_in_thread
def read_file(
    desk: Desk,
    run_id: str,
    filename: str,
    offset: Annotated[int, Field(ge=0)] = 0,
    limit: Annotated[int, Field(ge=1, le=1_000_000)] = 50_000,
) -> dict[str, Any]:
    """Part of one of a run's text files; offset and limit count characters."""
    text = _read(desk.open(run_id), filename).decode(errors="replace")
    return {
        "content": text[offset : offset + limit],
        "next_offset": offset + limit if offset + limit < len(text) else None,
    }


@_in_thread
def get_ear(desk: Desk, run_id: str) -> dict[str, Any]:
    """The manifest of a run's artifact bundle, and the winner as a patch against the provided files."""
    run = desk.open(run_id)
    return {"manifest": json.loads(_read(run, "ear_published/manifest.lock")), "patch": run.diff()}


async def list_skills(desk: Desk) -> dict[str, Any]:
    """The built-in skills and their tools."""
    return {name: {"description": skill.description, "tools": skill.tools} for name, skill in SKILLS.items()}


@_in_thread
def get_workflow(desk: Desk) -> dict[str, Any]:
    """The stages that follow the search in this server's runs."""
    stages = load_workflow(desk.settings.workflow).stages.values()
    shown = {"stage", "description", "skill", "tool", "enabled", "when", "depends_on", "after"}
    return {"pipeline": [stage.model_dump(include=shown) for stage in stages]}


def _shown_files(run: api.Run) -> dict[str, int]:
    top = (path for path in sorted(run.dir.path.iterdir()) if path.is_file() and not path.is_symlink())
    files = {path.name: path.stat().st_size for path in top if path.name not in (paths.JOURNAL, "workflow.yaml")}
    files |= {f"{folder}/{name}": size for folder in _SHOWN_FOLDERS for name, size in walk(run.dir / folder)}
    return {name: size for name, size in files.items() if not any(part.startswith(".") for part in name.split("/"))}


def _read(run: api.Run, name: str) -> bytes:
    data = read_regular(run.dir.path, name, MAX_FILE) if name in _shown_files(run) else None
    hidden = {file.sha256 for file in run.state.inputs.values() if file.access == "hidden"}
    if data is None or sha256(data) in hidden:
        raise ToolError(f"{run.id} has no file {name!r} of at most {MAX_FILE >> 20} MB to give. list_files names them.")
    return data


TOOLS = [
    Tool(function)
    for function in (
        run_experiment,
        get_status,
        list_runs,
        list_children,
        get_paper,
        stop_experiment,
        steer_experiment,
        list_files,
        read_file,
        get_ear,
        list_skills,
        get_workflow,
    )
]
