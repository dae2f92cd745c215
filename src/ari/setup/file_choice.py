"""The model's first look at a project. It sees names alone, so nothing is read before it is known what is secret."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from pydantic import BaseModel, create_model

from ari.errors import BadInput, ModelFailed
from ari.llm.messages import user
from ari.prompts import prompt
from ari.protocol.code_files import is_code
from ari.protocol.plan import RUN_SECONDS
from ari.protocol.reading.additions import Additions
from ari.protocol.reading.mentions import names_in
from ari.protocol.reading.project import Project, is_environment
from ari.protocol.reading.spelling import locate, plain
from ari.protocol.reading.values import MAX_SEEDS
from ari.setup.draft import Draft

MOST_IN_A_FOLDER = 25
MOST_LINES = 300
MOST_FOR_A_LIGHT_MODEL = 8


class Rule(BaseModel):
    value: float
    words: str


class Access(BaseModel):
    editable: list[str]
    protected: list[str]
    hidden: list[str]
    old_outputs: list[str]


class FileChoice(Access):
    read: list[str]
    environment: list[str]
    time_limit: list[Rule]
    seeds: list[Rule]
    build_steps: int


async def choose_files(draft: Draft) -> Additions:
    """With no usable reply, nothing is added."""
    if not draft.stated.closed:
        with suppress(ModelFailed):
            return await (_ask_briefly if draft.run.settings.is_light else _ask)(draft)
    return Additions()


async def _ask(draft: Draft) -> Additions:
    goal = draft.stated
    timed = RUN_SECONDS in (metric.name for metric in goal.metrics)
    steps = goal.run.split(" && ") if goal.run and timed and not goal.build else []

    def additions(choice: FileChoice) -> Additions:
        lines: dict[str, Any] = {}
        if (limit := _quoted(choice.time_limit, goal.text)) and 0 < limit < 1e9:
            lines["timeout"] = limit
        if (seeds := _quoted(choice.seeds, goal.text)) and 1 <= seeds <= MAX_SEEDS:
            lines["seeds"] = int(seeds)
        if folders := tuple(_environment(draft, name) for name in choice.environment):
            lines["environment"] = folders
        built = choice.build_steps if 0 < choice.build_steps < len(steps) else 0
        added = with_access(draft, Additions(lines, build_steps=built), choice)
        named = (*added.editable, *added.protected, *added.hidden, *added.outputs)
        unnamed = [path for path in choice.read if path in draft.project.files and not _among(path, named)]
        return checked(draft, replace(added, protected=(*added.protected, *unnamed)))

    def check(choice: FileChoice) -> None:
        additions(choice)

    request = prompt(
        "setup/files",
        goal=goal,
        listing=listing(draft.project),
        project=draft.project,
        outside=_named_outside(draft),
        steps=steps if len(steps) > 1 else [],
    )
    choice = await draft.run.models.structured("files", [user(request)], FileChoice, check=check)
    draft.to_read = choice.read
    return additions(choice)


async def _ask_briefly(draft: Draft) -> Additions:
    """A small model only says which of the programs that the prose names is to change, and whether data are secret."""
    goal, known = draft.stated, draft.run.state.inputs
    named = [name for name in names_in(goal.text) if name in draft.project.files][:MOST_FOR_A_LIGHT_MODEL]
    fixed = {path for path, file in known.items() if file.access != "editable"}
    code = [name for name in named if is_code(name) and name not in fixed]
    data = [name for name in named if not is_code(name) and name not in known]
    if goal.listed or not (code or data):
        return Additions()
    fields: dict[str, Any] = {f"{name} is": (Literal["not_secret", "secret"], ...) for name in data}
    if code:
        fields["file_to_change"] = (Literal[tuple(code)], ...)
    request = prompt("setup/files_light", goal=goal, code=code, data=data)
    reply = dict(await draft.run.models.structured("files", [user(request)], create_model("Files", **fields)))
    editable = tuple(name for name in code if name == reply["file_to_change"])
    hidden = tuple(name for name in data if reply[f"{name} is"] == "secret")
    protected = tuple(name for name in (*code, *data) if name not in (*editable, *hidden, *known))
    return Additions(editable=editable, hidden=hidden, protected=protected)


def with_access(draft: Draft, added: Additions, access: Access) -> Additions:
    """The latest word on a path counts, but what was hidden stays so. Raises ValueError."""
    lists = {
        "editable": access.editable,
        "protected": access.protected,
        "hidden": access.hidden,
        "outputs": access.old_outputs,
    }
    new = {key: [_path(draft, name, needed=key != "outputs") for name in names] for key, names in lists.items()}
    for key in ("editable", "protected", "outputs"):
        new[key] = [name for name in new[key] if not _among(name, added.hidden)]
    # Only running the commands can show that code which the user listed is an output.
    listed = {file.path for file in draft.run.state.started.inputs if is_code(file.path)}
    new["outputs"] = [name for name in new["outputs"] if name not in listed]
    again = {name for names in new.values() for name in names}
    merged: dict[str, Any] = {
        key: (*(name for name in getattr(added, key) if name not in again or key == "hidden"), *filter(None, names))
        for key, names in new.items()
    }
    return replace(added, **merged, ignored=tuple(draft.project.ignored) * any(merged.values()))


def checked(draft: Draft, added: Additions) -> Additions:
    """Raises ValueError, for the model to mend."""
    try:
        if added != Additions():
            draft.completed(added)
    except BadInput as error:
        raise ValueError(str(error).removeprefix(f"{draft.stated.file}: ")) from error
    return added


def _path(draft: Draft, name: str, *, needed: bool = True) -> str:
    """A model can reach outside the project only where the user did."""
    folder = Path(draft.stated.file).parent
    path = locate(name, folder)
    if path is None:
        if needed:
            raise ValueError(f"there is no {name}; name existing files and folders, with no patterns")
        return ""
    if path.is_relative_to(folder):
        return str(path.relative_to(folder)) if path != Path(draft.stated.file) else ""
    if not any(path.is_relative_to(place) for place in _named_outside(draft).values()):
        raise ValueError(f"{name} lies outside the project, and the goal does not name it")
    return name


def _environment(draft: Draft, name: str) -> str:
    path = locate(_path(draft, name), Path(draft.stated.file).parent)
    if path is None or not is_environment(path):
        raise ValueError(f"{name} is no venv or conda environment")
    return str(path.resolve())


def _named_outside(draft: Draft) -> dict[str, Path]:
    folder = Path(draft.stated.file).parent
    paths = {name: locate(name, folder) for name in names_in(draft.stated.text.replace("`", " "))}
    outside = {name: path for name, path in paths.items() if path and not path.is_relative_to(folder)}
    return {name: p for name, p in outside.items() if not (folder.is_relative_to(p) or Path.home().is_relative_to(p))}


def _among(path: str, entries: tuple[str, ...]) -> bool:
    return any(PurePosixPath(path).is_relative_to(entry) for entry in entries)


def _quoted(rules: list[Rule], text: str) -> float | None:
    return next((rule.value for rule in rules if plain(rule.words) and plain(rule.words) in plain(text)), None)


def listing(project: Project) -> list[str]:
    """Of a crowded folder, its code and a few of its other files."""
    shown: list[str] = []
    counts: Counter[tuple[str, bool]] = Counter()
    more: Counter[str] = Counter()
    for path, size in project.files.items():
        folder = path.rpartition("/")[0]
        counts[kind := (folder, is_code(path))] += 1
        if counts[kind] <= MOST_IN_A_FOLDER * (1 + is_code(path)) and len(shown) < MOST_LINES:
            shown.append(f"{path} {size}")
        else:
            more[folder if len(more) < MOST_IN_A_FOLDER else folder.partition("/")[0]] += 1
    rest = [f"{folder or '.'}/ has {count} more files" for folder, count in more.items()]
    return sorted(shown) + rest + ["The project is too large to be listed whole."] * (not project.complete)
