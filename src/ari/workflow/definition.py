"""Lays a user's workflow file over the packaged one."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ari.config.keys import Keys, env_folders
from ari.tools.catalog import SKILLS
from ari.workflow import checks
from ari.workflow.document import Located, parse_document, read_source, unknown, write_document
from ari.workflow.entries import CONFIRMATION, EXPERIMENTS, SEARCH, SET_UP, Skill, Stage, read_entry, skill_name
from ari.workflow.graph import Graph
from ari.workflow.settings import PUBLISHED, TOP_LEVEL, WITHOUT_JOB, read_settings, section_of
from ari.workflow.variables import outline

DEFAULT = Path(__file__).with_name("workflow.yaml")
MAX_ENTRIES = 200
_KEYS = {"version", "complete", "settings", "vars", "paper_context", "skills", "pipeline", "disabled_tools"}
_KEYS |= {*PUBLISHED, *TOP_LEVEL, *WITHOUT_JOB}
_OWN_FOLDER = re.compile(r"\{\{\s*(workflow_dir|ari_root)\s*\}\}")
_HEADER = "# This run's workflow. It is complete, so a later default does not change it. See docs/extending.md.\n"


@dataclass(frozen=True)
class Workflow:
    settings: dict[str, Any]  # Flat, by the names in Settings.
    skills: dict[str, Skill]
    stages: dict[str, Stage]  # In the order of the file.
    graph: Graph
    variables: dict[str, Any]  # The file's own.
    disabled_tools: tuple[str, ...]
    notes: list[str]  # For the user to see.
    document: Located

    @property
    def text(self) -> str:
        """The merged file, which loads again from any folder. Variables stay unexpanded, so it holds no key."""
        return DEFAULT.read_text() if self.document is _default() else _HEADER + write_document(self.document)


def load_workflow(overlay: Path | None = None) -> Workflow:
    """Raises BadInput, with the place in the file, for all that can be found without starting a skill."""
    notes: list[str] = []
    document, settings, stored = _default(), {}, True
    # Most runs hold a plain copy of the default, which the quick parser has just read.
    if overlay is not None and (source := read_source(overlay := overlay.expanduser())) != DEFAULT.read_bytes():
        folder = overlay.resolve().parent
        given = _anchored(parse_document(source, overlay), folder)
        _normalise(given, folder, notes)
        stored = given.get("complete") is True
        settings = read_settings(given, Keys.load(env_folders(folder)), notes, stored=stored)
        document = _with_own_stages(given, document) if stored else _merged(given, document)
    stages = {name: read_entry(Stage, entry) for name, entry in _entries(document, "pipeline", "stage").items()}
    skills = {name: read_entry(Skill, entry) for name, entry in _entries(document, "skills", "name").items()}
    skills |= {name: Skill(name=name, phase=("none",)) for name in SKILLS if name not in skills}
    variables = _own_variables(document)
    disabled = document.get("disabled_tools") or []
    disabled = tuple(map(str, disabled if isinstance(disabled, list) else [disabled]))
    shipped = _entries(_default(), "skills", "name")
    for name, skill in skills.items():
        checks.check_skill(
            skill, stages, as_shipped=list(skill.tools or ()) == shipped.get(name, Located()).get("tools")
        )
    known = outline(stages, variables)
    default = _entries(_default(), "pipeline", "stage")
    for name, entry in _entries(document, "pipeline", "stage").items():
        # To see that a built-in tool exists, its code must be loaded: too slow for the stages that come with ARI.
        call = ("part", "skill", "tool", "pre_tool", "post_tool")
        as_shipped = all(entry.get(key) == default.get(name, Located()).get(key) for key in call)
        checks.check_stage(stages[name], skills, known, as_shipped=as_shipped)
        if not stored:
            checks.check_settings_named(stages[name])
    return Workflow(settings, skills, stages, Graph(stages), variables, disabled, notes, document)


@cache
def _default() -> Located:
    return parse_document(DEFAULT.read_bytes(), DEFAULT, trusted=True)


def _anchored(value: Any, folder: Path) -> Any:
    """Fill in the file's own folder now: the copy in a run lies elsewhere."""
    if isinstance(value, Located):
        value.update({key: _anchored(part, folder) for key, part in value.items()})
    if isinstance(value, list):
        return [_anchored(part, folder) for part in value]
    return _OWN_FOLDER.sub(lambda _: str(folder), value) if isinstance(value, str) else value


def _normalise(document: Located, folder: Path, notes: list[str]) -> None:
    for key in document:
        if key not in _KEYS:
            raise document.problem(key, unknown("key", key, _KEYS))
    for name, skill in _entries(document, "skills", "name").items():
        if isinstance(skill.get("path"), str):
            path = (folder / Path(skill["path"]).expanduser()).resolve()
            skill["path"] = str(path)
            if name in SKILLS and path.name == f"ari-skill-{name}":  # How the published ARI names its own skills.
                del skill["path"]
        if skill.get("command") and isinstance(cwd := skill.get("cwd") or ".", str):
            skill.put("cwd", str((folder / Path(cwd).expanduser()).resolve()), skill.where("cwd"))
    for stage in _entries(document, "pipeline", "stage").values():
        if "input" in stage and "inputs" not in stage:
            stage.put("inputs", stage["input"], stage.where("input"))
            del stage["input"]
        if "output_file" in stage and "outputs" not in stage:
            stage.put("outputs", {"file": stage["output_file"]}, stage.where("output_file"))
            del stage["output_file"]
        if stage.pop("skip_if_exists", None):
            notes.append("`skip_if_exists` has no effect here: a stage is skipped when its inputs are unchanged.")


def _entries(document: Located, key: str, name_key: str) -> dict[str, Located]:
    listed = document.get(key) or []
    if not isinstance(listed, list) or not all(isinstance(entry, Located) for entry in listed):
        raise document.problem(key, f"`{key}:` takes a list whose entries start with `- {name_key}:`.")
    if len(listed) > MAX_ENTRIES:
        raise document.problem(key, f"`{key}:` may have {MAX_ENTRIES} entries at most.")
    entries: dict[str, Located] = {}
    for entry in listed:
        name = skill_name(entry.get(name_key)) if key == "skills" else entry.get(name_key)
        if not isinstance(name, str):
            raise entry.problem(name_key, f"this entry needs `{name_key}:` with a name.")
        if name in entries:
            raise entry.problem(name_key, f"{name!r} is listed twice (first at {entries[name].place}). Keep one.")
        entries[name] = entry
    return entries


def _merged(given: Located, default: Located) -> Located:
    """An entry with a known name changes the keys that it gives; one with a new name is added at the end."""
    merged = given.over(default)
    for key, name_key in (("skills", "name"), ("pipeline", "stage")):
        entries = _entries(default, key, name_key)
        for name, entry in _entries(given, key, name_key).items():
            entries[name] = entry.over(entries[name]) if name in entries else entry
        merged[key] = list(entries.values())
    merged["complete"] = True
    return merged


def _with_own_stages(complete: Located, default: Located) -> Located:
    """A file of version 1 lists only the stages after the search. Those before come from the default."""
    listed = _entries(complete, "pipeline", "stage")
    own = {name: entry for name, entry in _entries(default, "pipeline", "stage").items() if "part" in entry}
    needed = own.keys() if complete.get("version", 1) == 1 else (SET_UP, SEARCH, CONFIRMATION, EXPERIMENTS)
    entries = [*(own[name] for name in needed if name not in listed), *listed.values()]
    complete.put("pipeline", entries, complete.where("pipeline"))
    return complete


def _own_variables(document: Located) -> dict[str, Any]:
    variables = {key: document[key] for key in (*PUBLISHED, "paper_context") if key in document}
    return {**variables, **section_of(document, "vars")}
