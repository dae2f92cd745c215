"""A model's review of a node. It runs beside the search, and its opinion never overrides a measurement."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from ari.agent.briefing import ShownFiles, describe_values, readable_files
from ari.config.search import Axis
from ari.context import RunContext
from ari.errors import ModelFailed
from ari.llm.messages import system, user
from ari.llm.schemas import each_of, several
from ari.measure.scoring import describe_cells
from ari.measure.sources import is_locked
from ari.prompts import prompt
from ari.protocol.code_files import is_code
from ari.rundir.events import NodeJudged
from ari.rundir.patches import patch
from ari.rundir.state import RunState
from ari.search.axes import axes_for, composite
from ari.text import one_line
from ari.tree import Judgement, Node
from ari.venues.rubric import Rubric

TOGETHER = 4  # Nodes that share one call, and so one copy of the goal and the axes.
SHOWN_CODE_BYTES = 6000
CALIBRATION_WINDOW, CALIBRATION_SHOWN = 30, 15


class Remark(BaseModel):
    axis: str
    text: str


@cache
def _review_schema(axes: tuple[str, ...], count: int) -> type[BaseModel]:
    fields: dict[str, Any] = {f"axis_{index}": (float, Field(alias=name)) for index, name in enumerate(axes)}
    scores = create_model("Scores", __config__=ConfigDict(allow_inf_nan=False), **fields)
    review = create_model(
        "Review", summary=(str, ...), scores=(scores, ...), remarks=(list[Remark], ...), comparison_found=(bool, ...)
    )
    return several(review, "experiment", count)


def interrupted_reviews(state: RunState) -> list[list[Node]]:
    """The groups whose review was paid for, and not yet recorded for each node."""
    keys = {key.split("/")[1] for key in state.replies if key.startswith("judge/")}
    groups = [[state.tree[node] for node in key.split("+")] for key in sorted(keys)]
    return [group for group in groups if any(node.judgement is None for node in group)]


async def judge(run: RunContext, nodes: Sequence[Node], rubric: Rubric) -> None:
    """Review nodes of one idea in one call."""
    state = run.state
    idea = state.idea_of(nodes[0])
    axes = axes_for(run.settings, rubric, idea.experiment_plan if idea else "")
    recent = [node.judgement.score for node in state.tree if node.judgement and not node.sterile][-CALIBRATION_WINDOW:]
    facts = {
        "goal": state.goal,
        "plan": run.plan,
        "axes": axes,
        "experiments": [_experiment(run, node) for node in nodes],
        "calibration": sorted(recent, reverse=True)[:CALIBRATION_SHOWN],
    }
    try:
        reply = await run.models.structured(
            "judge",
            [system(prompt("search/judge", **facts)), user(prompt("search/judge_nodes", **facts))],
            _review_schema(tuple(axis.name for axis in axes), len(nodes)),
            node=nodes[0].id if len(nodes) == 1 else None,
            key="judge/" + "+".join(node.id for node in nodes),
        )
    except ModelFailed as error:
        run.journal.notice(f"Some nodes have no judge's score. ({error})", "warning")
        return
    for node, review in zip(nodes, each_of(reply, len(nodes)), strict=True):
        if state.tree[node.id].judgement is None:
            run.journal.record(NodeJudged(node=node.id, judgement=_judgement(run, axes, review)))


def dismiss(run: RunContext, sterile: Node) -> None:
    run.journal.record(NodeJudged(node=sterile.id, judgement=Judgement(score=0.0, axis_scores={})))


def _experiment(run: RunContext, node: Node) -> dict[str, Any]:
    state, tree = run.state, run.state.tree
    parent = tree[node.parent] if node.parent else None
    provided = state.sources({})
    editable = (path for path in provided if is_code(path) and not is_locked(state, path))
    return {
        "node": node,
        "measured": describe_values(tree, node.measurement, limit=60) if node.valid and node.measurement else "",
        "cells": describe_cells(run, node.measurement) if node.valid else "",
        "parent_measured": describe_values(tree, parent.measurement)
        if parent and parent.valid and parent.measurement
        else "",
        "patch": patch(state, run.blobs, parent.changes if parent else {}, node.changes),
        "code": ShownFiles() if node.changes else readable_files(run, provided, editable, SHOWN_CODE_BYTES),
    }


def _judgement(run: RunContext, axes: Sequence[Axis], reply: BaseModel) -> Judgement:
    review = reply.model_dump(by_alias=True)
    scores = {name: min(max(score, 0.0), 1.0) for name, score in review["scores"].items()}
    return Judgement(
        score=composite(run.settings.composite, axes, scores),
        axis_scores=scores,
        rationales={
            remark["axis"]: one_line(remark["text"], 400) for remark in review["remarks"] if remark["axis"] in scores
        },
        comparison_found=review["comparison_found"],
        summary=one_line(review["summary"], 600),
    )
