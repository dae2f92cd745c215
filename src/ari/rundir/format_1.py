"""Reads what ARI 0.1 and 0.2 stored. Each event of theirs becomes one event of today's format."""

import json
from typing import Any

from ari.rundir.state import REVISING

Json = dict[str, Any]


class FromFormat1:
    """Is given a journal's lines in order."""

    def __init__(self) -> None:
        self._revision = 0
        self._revisions: dict[str, int] = {}  # By the digest that stood for the search.
        self._supplied: list[str] = []

    def upgraded(self, line: bytes) -> str:
        event = json.loads(line)
        self._revision += event["kind"] in REVISING
        match event["kind"]:
            case "run_started":
                event["goal"]["closed"] = True  # It was read by other rules.
            case "remembered":
                event = {"at": event["at"], **self._typed(event["key"], event["value"])}
            case "stage_finished":
                event["inputs"] = self._by_revision(event["inputs"])
            case "node_created" if event["label"] == "other" and (event["parent"] is None or self._supplied):
                # Only a supplied table has such a root. Each of its configurations was a node.
                self._supplied.append(event["direction"])
                event["name"] = event["direction"]
            case "confirmed":
                event["confirmation"] = _with_cells(event["confirmation"], supplied=bool(self._supplied))
        return json.dumps(event)

    def _by_revision(self, inputs: str) -> str:
        """So that a stage that was up to date stays so."""
        search, _, rest = inputs.partition(":")
        return inputs and f"{self._revisions.setdefault(search, self._revision)}:{rest}"

    def _typed(self, key: str, value: Any) -> Json:
        match key.split("/"):
            case ["no_tools"]:
                return {"kind": "tools_abandoned"}
            case ["sub_experiment", decision]:
                return {"kind": "sub_experiment_started", "decision": int(decision), "run": value}
            case ["workflow", "edited"]:
                return {"kind": "paper_edited", "edited": value}
            case ["workflow", "loop", last]:
                return {"kind": "loop_moved", "last": last, **value, "begun": self._by_revision(value["begun"])}
            case ["paper", "wrote", digest]:
                return {"kind": "file_written", "name": value, "sha256": digest}
            case ["paper", "draft", digest]:
                return {"kind": "paper_drafted", "markdown": digest, "draft": value}
            case ["rerun", "request"]:
                return {"kind": "rerun_requested", "stated": value["stated"]}
            case ["zenodo" | "gh", *_]:
                return {"kind": "deposited", "place": key, "item": str(value)}
        return {"kind": "cached", "key": key, "result": value}


def evidence_from_format_1(evidence: Json) -> Json:
    """A bundle's `evidence.json`."""
    supplied, evidence["presented"] = evidence.pop("supplied"), evidence["winner"]
    if evidence["confirmation"]:
        evidence["confirmation"] = _with_cells(evidence["confirmation"], supplied=supplied)
    for fact in evidence["facts"].values() if supplied else ():
        fact["conditions"] = []  # Its configurations say the same.
    return evidence


def _with_cells(confirmation: Json, *, supplied: bool) -> Json:
    """A condition was only a name: that of a metric or, in a supplied table, of an arm."""

    def cell(name: str) -> Json:
        return {"metric": confirmation["metric"], "levels": {"arm": name}} if supplied else {"metric": name}

    confirmation = confirmation | {"before_experiments": True}
    if not confirmation["conditions"]:
        return confirmation
    return confirmation | {
        "design": {"compared": "arm" if supplied else "metric"},
        "conditions": [row | {"cell": cell(row["name"])} for row in confirmation["conditions"]],
        "contrasts": [row | {"cells": [cell(row["first"]), cell(row["second"])]} for row in confirmation["contrasts"]],
    }
