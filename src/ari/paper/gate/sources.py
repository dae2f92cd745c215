"""The texts that a sentence may rest on where it states no result: the goal, the code, the set-up, a cited record."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from ari.paper.citations import Source, read_literature
from ari.paper.evidence import Evidence
from ari.paper.facts import MAX_SOURCE_BYTES, measured_code, presented_sources
from ari.prompts import prompt
from ari.protocol.code_files import is_code
from ari.rundir.reader import JournalReader
from ari.text import one_line

MOST_NOTES = 60
PRESENTED = "presented"  # The part of `code` that a listing may show.
_CODE_FOLDERS = ("code/", "baseline/", "experiments/", "nodes/")  # Of a bundle.
# By name: `goal`, `setup`, `code`, `notes` and `@key`. None is a text that exists, but not here.
Sources = Mapping[str, str | None]


def sources_of_run(run: JournalReader, evidence: Evidence) -> Sources:
    records = {f"@{key}": record_text(source) for key, source in read_literature(run.dir).by_key.items()}
    code = "\n".join(f"==> {path}\n{text}" for path, text in measured_code(run))
    notes, presented = "\n".join(_notes(run, evidence)), "\n".join(presented_sources(run).values())
    return _of_evidence(evidence) | records | {"code": code, "notes": notes, PRESENTED: presented}


def sources_of_bundle(folder: Path, paths: Collection[str], evidence: Evidence) -> Sources:
    """A bundle holds neither the records nor the nodes' notes."""
    own = [path for folder_name in _CODE_FOLDERS for path in paths if path.startswith(folder_name)]
    small = sorted(
        (path for path in own if (folder / path).stat().st_size <= MAX_SOURCE_BYTES), key=lambda path: not is_code(path)
    )
    texts = {path: (folder / path).read_text("utf-8", "replace") for path in small}
    code = "\n".join(f"==> {path}\n{text}" for path, text in texts.items())
    presented = "\n".join(text for path, text in texts.items() if path.startswith("code/"))
    absent = dict.fromkeys(["notes", *(f"@{key}" for key in evidence.citations)])
    return _of_evidence(evidence) | absent | {"code": code, PRESENTED: presented}


def record_text(source: Source) -> str:
    return f"{source.title} ({', '.join(source.authors[:6])}, {source.year}). {source.abstract or ''}"


def _of_evidence(evidence: Evidence) -> dict[str, str | None]:
    presented = evidence.configurations.get(evidence.presented or "")
    measured = evidence.measurements[presented.measurement] if presented else None
    return {"goal": evidence.goal, "setup": prompt("paper/gate/setup", e=evidence, measured=measured)}


def _notes(run: JournalReader, evidence: Evidence) -> Iterator[str]:
    """What each node did, in its model's words."""
    subject = run.state.subject
    line = [*run.state.tree.ancestors(subject), subject] if subject else []
    for node in sorted(run.state.tree, key=lambda node: node not in line)[:MOST_NOTES]:
        if node.parent or node.changes:
            told = evidence.without_results(one_line(node.summary or node.direction, 240))
            parent = f", from {run.state.tree[node.parent].name}" if node.parent else ""
            yield f"{node.name} ({node.label}{parent}{'' if node.valid else '; no valid result'}): {told}"
