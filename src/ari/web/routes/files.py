"""A run's files and its nodes' files. None is ever served as a page, so none can run script."""

from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from starlette.responses import Response

from ari.api import Run
from ari.errors import BadInput
from ari.measure.files import is_dotted, walk
from ari.text import cut_middle
from ari.web.access import MAX_FILE, is_direct, is_output, node_file, output, report
from ari.web.calls import Call, route
from ari.web.library import Missing

MAX_LISTED = 2_000
TEXT_SHOWN = 200_000
_PICTURES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}
# An <img> shows an attachment; opening its address saves it. Were a browser to open it anyway, the sandbox holds.
_INERT = {
    "Content-Disposition": "attachment",
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:",
}


def _names(run: Run, node: str | None) -> list[str]:
    if node is None:
        tops = [top for top in run.dir.path.iterdir() if is_output(top.name) and not top.is_symlink()]
        tops.sort(key=lambda top: (top.is_dir(), top.name))  # A large folder must not crowd out the paper.
        found = (name for top in tops for name in ([top.name] if top.is_file() else _files_in(top, f"{top.name}/")))
        return list(islice((name for name in found if not is_dotted(name)), MAX_LISTED))
    chosen = run.node(node)
    folder = run.dir.node(chosen.id)
    left = _files_in(folder) if is_direct(folder, run.dir.workspace) else []
    return sorted(name for name in {*run.state.sources(chosen.changes), *left} if not is_dotted(name))[:MAX_LISTED]


def _files_in(folder: Path, prefix: str = "") -> list[str]:
    return [prefix + name for name, _ in islice(walk(folder), MAX_LISTED)]


def _asked(call: Call) -> bytes:
    node, path = call.request.query_params.get("node"), call["path"]
    with call.run() as run:
        data = node_file(run, node, path) if node else output(run, path)
    if data is None:
        raise Missing(f"{path} is not there, or is not shown: a link, a hidden file, or over {MAX_FILE // 10**6} MB.")
    return data


def listing(call: Call) -> list[str]:
    with call.run() as run:
        return _names(run, call.request.query_params.get("node"))


def preview(call: Call) -> dict[str, Any]:
    data = _asked(call)
    picture = PurePosixPath(call["path"]).suffix.lower() in _PICTURES
    binary = picture or b"\0" in data[:8000] or data.startswith(b"%PDF")
    text = None if binary else cut_middle(call.library.keys.mask(data.decode(errors="replace")), TEXT_SHOWN)
    return {"size": len(data), "picture": picture, "text": text}


def download(call: Call) -> Response:
    data = _asked(call)
    if call.library.keys.found_in(data):
        raise BadInput(f"{call['path']} holds one of your keys, so it is not sent to the browser.")
    kind = _PICTURES.get(PurePosixPath(call["path"]).suffix.lower(), "application/octet-stream")
    return Response(data, headers=_INERT, media_type=kind)


def reports(call: Call) -> dict[str, Any]:
    with call.run() as run:
        return {name: report(run, name) for name in call.request.query_params.getlist("name")}


ROUTES = [
    route("GET", "/runs/{run}/files", listing),
    route("GET", "/runs/{run}/files/{path:path}", preview),
    route("GET", "/runs/{run}/download/{path:path}", download),
    route("GET", "/runs/{run}/reports", reports),
]
