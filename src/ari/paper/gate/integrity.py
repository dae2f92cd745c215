"""Whether the files around a paper are still what the journal recorded."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from ari.measure.files import read_regular
from ari.measure.sources import MAX_SOURCE_BYTES
from ari.paper.citations import RELATED
from ari.paper.evidence import EVIDENCE, Evidence, Fact
from ari.paper.facts import MAX_VIEW_BYTES
from ari.paper.gate.findings import Finding
from ari.protocol.measurement import Confirmation
from ari.records import hash_file, sha256
from ari.rundir.events import Confirmed
from ari.rundir.reader import JournalReader

_DERIVED = (EVIDENCE, "science_data.json", "verified_context.json", RELATED)
_AS_OF_0_2 = {
    *("verdict", "basis", "reason", "metric", "node", "baseline_node", "n", "difference", "interval", "candidate"),
    *("baseline", "candidate_measurements", "baseline_measurements", "conditions", "contrasts", "searched_nodes"),
}
_REWRITE = "Delete it and run `ari paper`."
_REBUILD = "`ari replay` rebuilds it from the journal."


def changed_evidence(run: JournalReader, evidence: Evidence, stated: Iterable[Fact]) -> Iterator[Finding]:
    yield from _stage_outputs(run)
    yield from _evidence_file(run, evidence)
    yield from _tree_views(run)
    yield from _confirmation(run)
    facts = [*stated, *(evidence.facts[name] for name in evidence.headline)]
    shown = {name for fact in facts for name in fact.configurations} | {evidence.presented, evidence.baseline}
    configurations = [config for config in evidence.configurations.values() if config.id in shown]
    measurements = {name for fact in facts for name in fact.measurements} | {c.measurement for c in configurations}
    yield from _blobs(run, measurements)
    yield from _node_files(run, [config.node for config in configurations])


def _changed(name: object, remedy: str, written: object = "", measured: object = "") -> Finding:
    return Finding("evidence_changed", 0, f"{name} is not as it was recorded. {remedy}", str(written), str(measured))


def _stage_outputs(run: JournalReader) -> Iterator[Finding]:
    stages = sorted(run.state.finished_stages.values(), key=lambda stage: stage.at)
    for name, digest in {name: digest for stage in stages for name, digest in stage.outputs.items()}.items():
        is_figure = re.fullmatch(r"fig_\w+\.pdf", name)
        if (name in _DERIVED or is_figure) and (run.dir / name).is_file() and hash_file(run.dir / name) != digest:
            if is_figure:
                message = f"{name} was changed after it was drawn from the evidence, and the gate cannot read it."
                yield Finding("figure_changed", 0, message, severity="warning")
            else:
                yield _changed(name, _REWRITE)


def _json(folder: Path, name: str) -> Any:
    """None if there is no such file, and an empty object if it is not JSON."""
    data = read_regular(folder, name, MAX_VIEW_BYTES)
    try:
        return None if data is None else from_json(data)
    except ValueError:
        return {}


def _evidence_file(run: JournalReader, evidence: Evidence) -> Iterator[Finding]:
    """The file and the journal are each a check on the other."""
    stored = _json(run.dir.path, EVIDENCE)
    try:
        values = {} if stored is None else {name: fact["value"] for name, fact in stored["facts"].items()}
    except KeyError, TypeError, AttributeError:
        values = {}
    # A later ARI may derive more facts from the same journal.
    known = {name: fact.value for name, fact in evidence.facts.items()}
    if stored is not None and not (values and values.items() <= known.items()):
        yield _changed(EVIDENCE, _REWRITE)


def _tree_views(run: JournalReader) -> Iterator[Finding]:
    measured = {node.id: node.measurement.values for node in run.state.tree if node.measurement}
    for name in ("tree.json", "nodes_tree.json", "results.json"):
        if (view := _json(run.dir.path, name)) is None:
            continue
        try:
            nodes = view["nodes"].items() if name == "results.json" else ((node["id"], node) for node in view["nodes"])
            # A view may lag behind the journal, so only what it does state is compared.
            stated = [(node, *item) for node, entry in nodes for item in entry["metrics"].items()]
        except KeyError, TypeError, AttributeError:
            yield _changed(name, _REBUILD)
            continue
        for node, metric, value in stated:
            if not metric.startswith("_") and value != (true := measured.get(node, {}).get(metric)):
                yield _changed(name, _REBUILD, f"{metric} of {node} = {value}", "nothing" if true is None else true)
                break


def _confirmation(run: JournalReader) -> Iterator[Finding]:
    stored = _json(run.dir.path, "confirmation.json")
    results = [event.confirmation for event in run.events if isinstance(event, Confirmed)]
    since: Any = None
    if isinstance(stored, dict) and "design" not in stored:  # As ARI 0.2 wrote it.
        estimate = {"cell", "unit", "series"}
        since = dict.fromkeys(Confirmation.model_fields.keys() - _AS_OF_0_2, True)
        since |= {"candidate": estimate, "baseline": estimate, "conditions": {"__all__": estimate}}
        since |= {"contrasts": {"__all__": {"cells", "paired", "series"}}}
    recorded = [result.model_dump(mode="json", exclude=since) for result in results]
    if stored is not None and not any(isinstance(stored, dict) and stored | one == stored for one in recorded):
        yield _changed("confirmation.json", _REBUILD)


def _blobs(run: JournalReader, measurements: set[str]) -> Iterator[Finding]:
    digests: set[str] = set()
    for measurement in map(run.state.measurements.__getitem__, measurements):
        digests |= {measurement.output, *run.state.sources(measurement.changes).values()}
        digests |= set(filter(None, [measurement.items, measurement.rows.blob if measurement.rows else None]))
    for digest in sorted(digests):
        if not (file := run.blobs.path(digest)).is_file() or hash_file(file) != digest:
            yield _changed(f"blobs/{digest}", "It holds measured code or its output. Restore it from a backup.")


def _node_files(run: JournalReader, nodes: list[str]) -> Iterator[Finding]:
    """A node's folder is a working copy, and may be deleted. What is there must be what was measured."""
    editable = {path for path, file in run.state.inputs.items() if file.access == "editable"}
    for node in map(run.state.tree.__getitem__, nodes):
        results = None if "results.json" in run.state.inputs else _json(run.dir.node(node.id), "results.json")
        if isinstance(results, dict) and "schema_version" in results and results.get("measurements") != node.values:
            yield _changed(run.dir.node(node.id) / "results.json", "Delete it.", measured=dict(node.values))
        for path, digest in run.state.sources(node.changes).items():
            if path in editable or path in node.changes:
                data = read_regular(run.dir.node(node.id), path, MAX_SOURCE_BYTES)
                if data is not None and sha256(data) != digest:
                    yield _changed(run.dir.node(node.id) / path, f"The measured file is blobs/{digest}; copy it back.")
