"""The paper: to read, to check, and to edit."""

import io
import re
import shutil
import threading
from dataclasses import replace
from typing import Any

import pypdfium2
from starlette.responses import Response

from ari import api
from ari.api import Run
from ari.api.launching import blocking
from ari.api.verifying import verify_open
from ari.errors import BadInput, PaperRefused, ToolError
from ari.measure.files import read_regular
from ari.paper.files import HTML, MARKDOWN, PDF, TEX
from ari.paper.gate.findings import Finding
from ari.paper.outputs import MAX_SOURCE_BYTES, compile_paper
from ari.paper.render.document import Unrenderable
from ari.paper.render.pdf import page_count, tex_program
from ari.records import Record, sha256
from ari.rundir.paths import RunDir
from ari.web.access import output
from ari.web.article import read_article
from ari.web.calls import Call, Conflict, route
from ari.web.library import Missing

PAGE_PIXELS = 1600
_PDFIUM = threading.Lock()  # It is not thread-safe, even across documents.


class Edit(Record):
    text: str
    base: str  # SHA-256 of the file that the text began as.


def _text(data: bytes | None) -> str:
    try:
        return re.sub(r"\r\n?", "\n", (data or b"").decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise BadInput("The paper is not UTF-8 text. Save it again as UTF-8.") from error


def _editable(run: Run) -> list[str]:
    tex = output(run, TEX)
    compiles = tex is not None and shutil.which(tex_program(tex.decode(errors="replace")))
    return [*([MARKDOWN] if output(run, MARKDOWN) is not None else []), *([TEX] if compiles else [])]


def _require_editable(run: Run, name: str) -> None:
    if name not in _editable(run):
        raise Missing(f"{name} cannot be edited here. The LaTeX can be only where TeX is installed.")


def overview(call: Call) -> dict[str, list[str]]:
    with call.run() as run:
        return {"editable": _editable(run), "files": [name for name in (PDF, TEX, HTML) if (run.dir / name).is_file()]}


def article(call: Call) -> dict[str, Any]:
    with call.run() as run:
        return read_article(_text(output(run, HTML)))


def page(call: Call) -> Response:
    """As a picture: every browser shows that, and it can hold no script or link."""
    with call.run() as run:
        data = output(run, PDF)
    picture = io.BytesIO()
    try:
        with _PDFIUM, pypdfium2.PdfDocument(data or b"") as document:
            shown = document[int(call["page"])]
            shown.render(scale=PAGE_PIXELS / max(shown.get_size())).to_pil().save(picture, "png", compress_level=1)
    except pypdfium2.PdfiumError as error:
        raise Missing(f"{PDF} has no such page.") from error
    return Response(picture.getvalue(), media_type="image/png")


def _pdf(data: bytes | None) -> dict[str, Any] | None:
    try:
        with _PDFIUM:
            return {"pages": page_count(data), "sha256": sha256(data)} if data else None
    except pypdfium2.PdfiumError:
        return None


def _without_links(call: Call) -> RunDir:
    """The renderer and the gate follow links, and their messages quote what they read."""
    folder = call.library.folder(call["run"])
    for file in folder.path.glob("[!.]*"):
        if file.is_symlink():
            raise BadInput(f"{file.name} is a link, and the dashboard follows none. Put a copy in its place.")
    return folder


def _findings(call: Call) -> list[Finding]:
    _without_links(call)
    with call.run() as run:
        checked = verify_open(Run.read_by(run))  # With plain blobs: a missing one is a finding, and no failure.
    return [*checked.errors, *checked.unread, *checked.warnings]


def findings(call: Call) -> dict[str, Any] | None:
    with call.run() as run:
        if output(run, TEX) is None:
            return None
    return {"findings": _findings(call)}


def source(call: Call, failure: ToolError | None = None) -> dict[str, Any]:
    name = call["name"]
    with call.run() as run:
        _require_editable(run, name)
        data, pdf = output(run, name) or b"", output(run, PDF)
        checkable = output(run, TEX) is not None
    found = [one if one.file == name else replace(one, line=0) for one in _findings(call)] if checkable else []
    if failure and not isinstance(failure, Unrenderable):  # That is among the findings.
        line = re.search(rf"{name}, line (\d+)|line (\d+) of {name}", str(failure))
        found.insert(0, Finding("not_rendered", int(line[1] or line[2]) if line else 0, str(failure)))
    return {
        "text": _text(data),
        "sha256": sha256(data),
        "findings": found,
        "pdf": _pdf(pdf),
    }


def save(call: Call) -> dict[str, Any]:
    edit, name = call.body(Edit), call["name"]
    with call.run() as run:
        _require_editable(run, name)
        if run.live:
            raise BadInput(
                "The run is working on its files. Your text is kept here: save once it has ended or stopped."
            )
    with _PDFIUM:
        failure = blocking(_write_and_render(_without_links(call), name, edit))
    return source(call, failure)


async def _write_and_render(folder: RunDir, name: str, edit: Edit) -> ToolError | None:
    # The session holds the run's lease, so no part of ARI writes between the comparison and the save.
    async with api.session(folder.path) as run:
        if sha256(read_regular(folder.path, name, MAX_SOURCE_BYTES) or b"") != edit.base:
            raise Conflict(f"{name} has changed since you opened it, so your text was not saved.")
        run.dir.write(name, edit.text)
        try:
            await compile_paper(run)
        except PaperRefused:  # The findings say why.
            return None
        except ToolError as error:
            return error
    return None


ROUTES = [
    route("GET", "/runs/{run}/paper", overview),
    route("GET", "/runs/{run}/paper/article", article),
    route("GET", "/runs/{run}/paper/pages/{page:int}", page),
    route("GET", "/runs/{run}/paper/findings", findings),
    route("GET", "/runs/{run}/paper/source/{name}", source),
    route("POST", "/runs/{run}/paper/source/{name}", save),
]
