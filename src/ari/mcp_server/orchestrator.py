"""The tools of `ari mcp`."""

import asyncio
import base64
import io
import json
import statistics
import time
from collections.abc import Awaitable, Callable
from functools import wraps
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import Field

from ari import api
from ari.api import Run
from ari.errors import BadInput, ToolError
from ari.mcp_server.desk import PATCH_FILE, Desk, read_shown, shown_files
from ari.rundir import paths
from ari.rundir.lease import holder_of
from ari.tools.catalog import ORCHESTRATOR, SKILLS, tool, tools_of
from ari.workflow.definition import load_workflow

INSTRUCTIONS = (
    "ARI turns a research goal into measured experiments and a paper. Start a run with run_experiment, "
    "follow it with get_status, and fetch its paper with get_paper. A run goes on after you disconnect."
)
MAX_LISTED = 200


def _in_thread(function: Callable[..., Any]) -> Callable[..., Awaitable[Any]]:
    """Reading a journal or starting a process must not hold up other calls."""

    @wraps(function)
    async def call(*args: Any, **kwargs: Any) -> Any:
        return await asyncio.to_thread(function, *args, **kwargs)

    return call


@tool(ORCHESTRATOR)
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
    from_run_id: Annotated[str | None, Field(description="Start from that run's winner and findings.")] = None,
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
    run = desk.start(experiment_md, files or {}, {"parent_run": parent_run_id, "from_run": from_run_id}, asked)
    return {"status": "started", "run_id": run.id, "checkpoint_dir": str(run.dir.path), "log": str(run.dir / "ari.log")}


@tool(ORCHESTRATOR)
@_in_thread
def add_candidate(
    desk: Desk,
    run_id: str,
    name: str,
    files: Annotated[dict[str, str] | None, Field(description="Path to text, of the changed files.")] = None,
    patch: Annotated[str | None, Field(description="In place of files: a unified diff.")] = None,
    conclude: Annotated[bool, Field(description="Then test it on fresh seeds and write it up.")] = True,
) -> dict[str, Any]:
    """Measure your own change as a candidate of a run that has ended. It can win, or serve as a rival."""
    if bool(files) == bool(patch):
        raise ToolError("Give either `files` or `patch`.")
    run = desk.add(run_id, name, files or {PATCH_FILE: patch or ""}, conclude=conclude)
    node = run.node(name)
    return {"run_id": run_id, "node_id": node.id, "values": node.values, "status": "started" if conclude else "added"}


@tool(ORCHESTRATOR)
async def get_status(desk: Desk, run_id: str, wait_seconds: Annotated[float, Field(ge=0, le=50)] = 0) -> dict[str, Any]:
    """A run's state, best result, spend, stages and latest nodes. With wait_seconds, waits that long for it to end."""
    folder = await asyncio.to_thread(desk.find, run_id)
    deadline = time.monotonic() + wait_seconds
    while holder_of(folder) and time.monotonic() < deadline:
        await asyncio.sleep(0.2)

    def read() -> dict[str, Any]:
        with desk.shelf.open(folder) as run:
            return _status(run)

    return await asyncio.to_thread(read)


def _status(run: api.Run) -> dict[str, Any]:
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
        "winner": summary.winner,
        "title": run.state.goal.title,
        "total_nodes": summary.nodes,
        "success_nodes": sum(node.valid for node in run.state.tree),
        "best_node_id": summary.best.node if summary.best else None,
        "best_score": summary.best.value if summary.best else None,
        "has_paper": summary.paper is not None,
        "parent_run_id": run.state.started.parent_run,
    }


@tool(ORCHESTRATOR)
@_in_thread
def list_runs(desk: Desk, limit: Annotated[int, Field(ge=1, le=MAX_LISTED)] = 20) -> dict[str, Any]:
    """The workspace's runs, newest first."""
    folders = paths.list_runs(desk.settings.workspace)[::-1]
    return {"runs": [_listed(desk, folder) for folder in folders[:limit]], "total": len(folders)}


@tool(ORCHESTRATOR)
@_in_thread
def list_children(desk: Desk, parent_run_id: str) -> dict[str, Any]:
    """The sub-experiments of a run."""
    parent = desk.find(parent_run_id).id
    likely = (folder for folder in paths.list_runs(desk.settings.workspace) if _begins_by_naming(folder, parent))
    return {"runs": [row for folder in likely if (row := _listed(desk, folder)).get("parent_run_id") == parent]}


def _begins_by_naming(folder: paths.RunDir, run_id: str) -> bool:
    """A journal names its parent in its first line, so the others need not be read."""
    with (folder / paths.JOURNAL).open("rb") as journal:
        return run_id.encode() in journal.readline()


def _listed(desk: Desk, folder: paths.RunDir) -> dict[str, Any]:
    try:
        with desk.shelf.open(folder) as run:
            return _brief(run)
    except BadInput as error:  # One damaged run must not hide the rest.
        return {"run_id": folder.id, "status": "unreadable", "reason": str(error)}


@tool(ORCHESTRATOR)
@_in_thread
def get_paper(desk: Desk, run_id: str, format: Literal["tex", "html", "pdf"] = "tex") -> dict[str, Any]:
    """The finished paper; a PDF comes in base64. A paper that the claim gate refused is not given out."""
    with desk.open(run_id) as run:
        if (pdf := run.paper) is None or run.status == "running":
            raise ToolError(f"{run_id} has no finished paper: its status is {run.status}. {run.reason}".strip())
        data = read_shown(run, f"full_paper.{format}")
        from ari.api.verifying import verify_open  # Slow to load.

        report = verify_open(Run.read_by(run))  # The files may have been edited since the run ended.
    if report.errors:
        raise ToolError(report.summary)
    content = base64.b64encode(data).decode() if format == "pdf" else data.decode(errors="replace")
    return {"run_id": run_id, "format": format, "content": content, "pdf_path": str(pdf), "verified": not report.unread}


@tool(ORCHESTRATOR)
@_in_thread
def stop_experiment(desk: Desk, run_id: str) -> dict[str, Any]:
    """Stop a run. Nothing finished is lost, and its user can go on with `ari resume`."""
    with desk.open(run_id) as run:
        return {"run_id": run_id, "status": "stopping" if run.stop() else run.status}


@tool(ORCHESTRATOR)
@_in_thread
def steer_experiment(desk: Desk, run_id: str, guidance: str) -> dict[str, Any]:
    """Add guidance for the experiments that a run has yet to begin."""
    with desk.open(run_id) as run:
        run.steer(guidance)
    return {"run_id": run_id, "status": "noted"}


@tool(ORCHESTRATOR)
@_in_thread
def list_files(desk: Desk, run_id: str) -> dict[str, Any]:
    """The files of a run that read_file can give, with their sizes."""
    with desk.open(run_id) as run:
        return {"files": dict(islice(shown_files(run).items(), 5 * MAX_LISTED))}


@tool(ORCHESTRATOR)
@_in_thread
def read_file(
    desk: Desk,
    run_id: str,
    filename: str,
    offset: Annotated[int, Field(ge=0)] = 0,
    limit: Annotated[int, Field(ge=1, le=1_000_000)] = 50_000,
) -> dict[str, Any]:
    """Part of one of a run's text files; offset and limit count characters."""
    with desk.open(run_id) as run:
        text = read_shown(run, filename).decode(errors="replace")
    return {
        "content": text[offset : offset + limit],
        "next_offset": offset + limit if offset + limit < len(text) else None,
    }


@tool(ORCHESTRATOR)
@_in_thread
def get_observations(
    desk: Desk,
    run_id: str,
    where: dict[str, str | int | float] | None = None,
    offset: Annotated[int, Field(ge=0)] = 0,
    limit: Annotated[int, Field(ge=1, le=100_000)] = 1000,
) -> dict[str, Any]:
    """A run's measured values as CSV, one to a row. `where` selects by column, as in {"experiment": "confirmation"}."""
    from ari.analysis import export  # Slow to load.

    with desk.open(run_id) as run:
        columns, frames = export.selected(run, where or {})
        total, page = export.page(frames, offset, limit)
    export.write_csv(columns, page, text := io.BytesIO())
    more = offset + limit < total
    return {"csv": text.getvalue().decode(), "total": total, "next_offset": offset + limit if more else None}


@tool(ORCHESTRATOR)
@_in_thread
def get_ear(desk: Desk, run_id: str) -> dict[str, Any]:
    """The manifest of a run's artifact bundle, and the winner as a patch: empty unless a gain was confirmed."""
    with desk.open(run_id) as run:
        manifest = json.loads(read_shown(run, "ear_published/manifest.lock"))
        return {"manifest": manifest, "winner": run.summary().winner, "patch": run.diff()}


@tool(ORCHESTRATOR)
@_in_thread
def list_skills(desk: Desk) -> dict[str, Any]:
    """The built-in skills and their tools."""
    return {name: {"description": skill.description, "tools": list(tools_of(name))} for name, skill in SKILLS.items()}


@tool(ORCHESTRATOR)
@_in_thread
def get_workflow(desk: Desk) -> dict[str, Any]:
    """The stages of this server's runs."""
    stages = load_workflow(desk.settings.workflow).stages.values()
    shown = {"stage", "description", "skill", "tool", "enabled", "enabled_by", "when", "depends_on", "after"}
    return {"pipeline": [stage.model_dump(include=shown) for stage in stages]}
