"""A vision model's review of figures and tables, as tools."""

from collections.abc import Awaitable
from pathlib import PurePosixPath
from typing import Any

from ari.errors import ToolError
from ari.measure.files import read_regular
from ari.paper.files import FIGURE_REVIEW, FIGURES
from ari.paper.outputs import read_json
from ari.paper.review import vision
from ari.tasks import all_finished
from ari.tools.catalog import tool
from ari.tools.tool import Caller


@tool("vlm", runless=True)
async def review_figure(caller: Caller, image_path: str, context: str = "", criteria: str = "") -> dict[str, Any]:
    """Score a PNG, JPEG or WebP figure from 0 to 1, and list its defects. `context` says what it should show."""
    return await _review_image(caller, "figure", image_path, context, criteria)


@tool("vlm", runless=True)
async def review_table(caller: Caller, latex_or_path: str, context: str = "") -> dict[str, Any]:
    """Score a table from 0 to 1, and list its defects. Give its LaTeX, or the path of a .tex file or an image."""
    suffix = PurePosixPath(latex_or_path).suffix.lower()
    if suffix in vision.MEDIA_TYPES:
        return await _review_image(caller, "table", latex_or_path, context, "")
    source = _read(caller, latex_or_path).decode(errors="replace") if suffix == ".tex" else latex_or_path
    return await vision.review_table_source(caller.run, source, context)


@tool("vlm")
async def review_figures_all(caller: Caller, context: str = "", criteria: str = "") -> dict[str, Any]:
    """Review every figure in figures_manifest.json. The score is that of the worst."""
    run = caller.run
    manifest = read_json(run, FIGURES)
    names = list(manifest.get("figures", {}))

    def review_of(name: str) -> Awaitable[vision.Review]:
        kind = "diagram" if manifest.get("subjects", {}).get(name) == "diagram" else "figure"
        about = f"{manifest.get('captions', {}).get(name, '')} {context}".strip()
        return _review_image(caller, kind, f"{name}.png", about, criteria)

    if reason := await vision.why_not(run, len(names)):
        review = vision.no_review("skipped", reason)
    else:
        review = vision.summarize(dict(zip(names, await all_finished(map(review_of, names)), strict=True)))
    run.dir.write_json(FIGURE_REVIEW, review)
    if review["score"] is None:
        return {"skipped": f"The figures were not reviewed: {review['reason']}"}
    return {"score": review["score"], "feedback": "\n".join(review["issues"] + review["suggestions"])}


async def _review_image(caller: Caller, kind: str, path: str, context: str, criteria: str) -> dict[str, Any]:
    media_type = vision.MEDIA_TYPES.get(PurePosixPath(path).suffix.lower())
    if media_type is None:
        raise ToolError(f"{path} is no image that a model can see. Save it as one of {', '.join(vision.MEDIA_TYPES)}.")
    return await vision.review_image(caller.run, kind, _read(caller, path), media_type, context, criteria)


def _read(caller: Caller, path: str) -> bytes:
    data = read_regular(caller.folder, path.removeprefix(f"{caller.folder}/"), vision.MAX_IMAGE_BYTES)
    if data is None:
        raise ToolError(f"{path} is not a file of at most {vision.MAX_IMAGE_BYTES:,} bytes in the working folder.")
    return data
