"""One node in full, and one measurement."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from ari.api import Run
from ari.llm.messages import Message
from ari.measure.files import is_dotted
from ari.protocol.measurement import Measurement
from ari.rundir.events import ModelCalled, ToolCalled
from ari.text import cut_middle
from ari.tree import Node
from ari.web.calls import Call, route
from ari.web.library import Missing
from ari.web.routes.runs import node_row

TEXT_SHOWN = 40_000
PATCH_SHOWN = 400_000
FILES_SHOWN = 12


def detail(call: Call) -> dict[str, Any]:
    with call.run() as run:
        node, state = run.node(call["node"]), run.state
        measured = [one for one in state.measurements.values() if one.node == node.id or one is node.measurement]
        return node_row(state.tree, node) | {
            "direction": node.direction,
            "guidance": node.guidance,
            "idea": state.idea_of(node),
            "summary": node.summary,
            "error": node.error,
            "sterile": node.sterile,
            "judgement": node.judgement,
            "measurement": _in_full(run, node.measurement) if node.measurement else None,
            "measurements": [_brief(one) for one in measured],
            "memory": [use for use in state.memory_log if use.node == node.id],
        }


def diff(call: Call) -> dict[str, str]:
    with call.run() as run:
        node = run.node(call["node"])
        parent = run.state.tree[node.parent] if node.parent else None
        if not node.finished:  # Its files are recorded when it ends.
            return {"patch": ""}
        return {"patch": cut_middle(run.diff(_public(node), against=parent and _public(parent)), PATCH_SHOWN)}


def _public(node: Node) -> Node:
    return replace(node, changes={path: blob for path, blob in node.changes.items() if not is_dotted(path)})


def transcript(call: Call) -> list[dict[str, Any]]:
    with call.run() as run:
        return list(_turns(run, run.node(call["node"]).id))


def _turns(run: Run, node_id: str) -> Iterator[dict[str, Any]]:
    """Each request repeats the ones before it, so a prompt is shown where it first appears."""
    shown: set[str] = set()
    for event in run.events:
        if isinstance(event, ToolCalled) and event.node == node_id:
            texts = {"arguments": run.blobs.text(event.arguments), "text": _text(run, event.result)}
            yield {"kind": "tool", "name": event.tool, "failed": event.failed, "seconds": event.seconds, **texts}
        elif isinstance(event, ModelCalled) and event.node == node_id:
            for message in (_message(run, blob) for blob in event.request if blob not in shown):
                if message.role in ("system", "user"):
                    yield {"kind": "prompt", "name": message.role, "text": cut_middle(message.content, TEXT_SHOWN)}
            shown.update(event.request)
            yield {
                "kind": "reply",
                "name": event.role,
                "text": cut_middle(_message(run, event.reply).content, TEXT_SHOWN) if event.reply else event.error,
                "failed": event.reply is None,
                **event.model_dump(include={"model", "prompt_tokens", "completion_tokens", "cost_usd", "seconds"}),
            }


def _message(run: Run, blob: str) -> Message:
    return Message.model_validate_json(run.blobs.get(blob))


def _text(run: Run, blob: str) -> str:
    return cut_middle(run.blobs.text(blob), TEXT_SHOWN)


def measurement(call: Call) -> dict[str, Any]:
    with call.run() as run:
        if call["measurement"] not in run.state.measurements:
            raise Missing("This run has no such measurement.")
        one = run.state.measurements[call["measurement"]]
        return _in_full(run, one) | {"code": _code(run, one)}


def _code(run: Run, one: Measurement) -> list[tuple[str, str]]:
    """The files as they were measured, the changed ones first. The node may have gone on to change them again."""
    sources = run.state.sources(one.changes)
    paths = sorted((path for path in sources if not is_dotted(path)), key=lambda path: (path not in one.changes, path))
    small = (path for path in paths if run.blobs.path(sources[path]).stat().st_size <= PATCH_SHOWN)
    texts = [(path, _text(run, sources[path])) for path in islice(small, FILES_SHOWN)]
    return [(path, text) for path, text in texts if "\0" not in text]


def _brief(one: Measurement) -> dict[str, Any]:
    fields = {"id", "node", "purpose", "seed", "split", "seconds", "exit_code", "values", "error"}
    return one.model_dump(include=fields) | {"grade": str(one.grade)}


def _in_full(run: Run, one: Measurement) -> dict[str, Any]:
    return _brief(one) | {
        "commands": one.commands,
        "host": one.host,
        "output": _text(run, one.output),
        "withheld_output": _text(run, one.withheld_output) if one.withheld_output else None,
    }


ROUTES = [
    route("GET", "/runs/{run}/nodes/{node}", detail),
    route("GET", "/runs/{run}/nodes/{node}/diff", diff),
    route("GET", "/runs/{run}/nodes/{node}/transcript", transcript),
    route("GET", "/runs/{run}/measurements/{measurement}", measurement),
]
