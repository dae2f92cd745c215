"""A new run. Its goal and uploads gather in a draft, `WORKSPACE/goals/ID/`, where they stay for the run to use."""

import re
import secrets
from pathlib import Path
from typing import Any

from ari import api
from ari.errors import BadInput
from ari.measure.files import is_dotted, walk
from ari.protocol.reading import parse_goal, read_goal
from ari.records import Record
from ari.rundir.paths import write_atomically
from ari.web.access import is_direct
from ari.web.calls import Call, advice, chunks, route
from ari.web.choices import Choice
from ari.web.library import Missing

GOAL = "goal.md"
MAX_UPLOAD = 500_000_000
_IN_WHEEL = Path(__file__).parents[1] / "examples"
EXAMPLES = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[4] / "examples"


class Text(Record):
    text: str


class Launch(Choice):
    text: str


def _examples() -> dict[str, Path]:
    return {goal.parent.name: goal for goal in sorted(EXAMPLES.glob(f"*/{GOAL}"))}


def examples(_: Call) -> list[str]:
    return list(_examples())


def _draft(call: Call) -> Path:
    """The page makes up the id, and the folder appears with its first file."""
    folder = call.library.workspace / "goals" / call["draft"]
    if not re.fullmatch(r"[0-9a-f]{8,32}", call["draft"]) or not is_direct(folder, call.library.workspace):
        raise Missing("There is no such draft. Open New run again.")
    return folder


def _open_draft(call: Call) -> Path:
    folder = _draft(call)
    if (folder / GOAL).exists():
        raise BadInput("A run was started from this draft and may still read its files. Open New run again.")
    return folder


def _upload_path(call: Call) -> Path:
    folder, name = _open_draft(call), call["path"]
    # An uploaded .env would be read as settings, and could send keys to a server that the page never showed.
    if is_dotted(name) or name.lower() in ("", GOAL) or not name.isprintable() or not is_direct(folder / name, folder):
        raise BadInput(f"{name!r} cannot be uploaded: no part of a name may start with a dot, and {GOAL} is the goal.")
    return folder / name


def _uploads(folder: Path) -> list[dict[str, Any]]:
    return [{"path": name, "size": size} for name, size in walk(folder) if not is_dotted(name)]


def take_example(call: Call) -> dict[str, str]:
    folder, goal = _open_draft(call), _examples().get(call["name"])
    if goal is None:
        raise Missing("There is no such example.")
    example = read_goal(goal)
    for file in example.files:
        write_atomically(folder / file.path, Path(file.source).read_bytes())
    return {"text": example.text}


async def upload(call: Call) -> None:
    target = _upload_path(call)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with partial.open("wb") as file:
            async for chunk in chunks(call.request, MAX_UPLOAD):
                file.write(chunk)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def discard(call: Call) -> None:
    _upload_path(call).unlink(missing_ok=True)


def preview(call: Call) -> dict[str, Any]:
    folder, text = _draft(call), call.body(Text).text
    understood = advice(lambda: {"goal": parse_goal(text, folder / GOAL)})
    if "problem" in understood:
        understood["problem"] = understood["problem"].removeprefix(f"{folder / GOAL}: ")
    return understood | {"uploads": _uploads(folder)}


def launch(call: Call) -> dict[str, str]:
    order, folder = call.body(Launch), _open_draft(call)
    order.authorize(call.library.reload_keys())
    write_atomically(folder / GOAL, order.text.encode())
    try:
        return {"run_id": api.start(folder / GOAL, workspace=call.library.workspace, **order.settings).id}
    except BadInput:
        (folder / GOAL).unlink()  # The draft is open again, to be mended.
        raise


ROUTES = [
    route("GET", "/examples", examples),
    route("POST", "/drafts/{draft}/examples/{name}", take_example),
    route("PUT", "/drafts/{draft}/files/{path:path}", upload),
    route("DELETE", "/drafts/{draft}/files/{path:path}", discard),
    route("POST", "/drafts/{draft}/preview", preview),
    route("POST", "/drafts/{draft}/launch", launch),
]
