"""Makes a run's figures: the standard ones always, and the model's where they are sound."""

import asyncio
import json
import re
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from types import ModuleType
from typing import Any

from ari.context import RunContext
from ari.errors import ModelFailed
from ari.evidence.files import read_regular
from ari.executors.protocol import Step
from ari.llm.messages import assistant, user
from ari.llm.replies import code_blocks
from ari.paper.evidence import Evidence
from ari.paper.facts import gather_evidence, winning_sources
from ari.paper.figures import diagrams
from ari.paper.figures.data import figure_data
from ari.paper.numbers import LITERAL
from ari.paper.outputs import manuscript_of
from ari.paper.render.latex import Latex
from ari.paper.sandboxed import MAX_OUTPUT, run_in_scratch
from ari.paper.templating import templates
from ari.prompts import prompt
from ari.records import sha256
from ari.text import cut_middle

MANIFEST = "figures_manifest.json"
BY_MODEL = ("model", "diagram")
SCRIPT_SECONDS = 120


@dataclass(frozen=True)
class Drawn:
    files: dict[str, bytes]  # By file type.
    caption: str  # Markdown.
    subject: str  # `estimates`, `progress` or `ranking`; or one of BY_MODEL.


async def make_figures(run: RunContext, wanted: int, feedback: str = "") -> dict[str, Any]:
    """Write `fig_N.*` and the manifest, with up to `wanted` figures by the model. Returns the manifest."""
    evidence = gather_evidence(run.journal)
    data = figure_data(evidence)
    measured = [config for config in data["configurations"] if data["metric"] in config["values"]]
    kinds = [*(["estimates"] if data["means"] else []), *(["progress"] if measured and data["direction"] else [])]
    captions: Any = templates.get_template("captions.md").make_module({"data": data, "supplied": evidence.supplied})

    def caption(kind: str) -> str:
        return " ".join(getattr(captions, kind)().split())

    def standard(kinds: list[str]) -> list[Drawn]:
        return [Drawn(_plotting().draw(kind, json.dumps(data)), caption(kind), kind) for kind in kinds]

    (drawn, failures), figures = await asyncio.gather(
        _model_figures(run, evidence, data, list(map(caption, kinds)), wanted, feedback),
        asyncio.to_thread(standard, kinds),
    )
    figures += drawn
    if (failures or not figures) and len(measured) > 2 and not evidence.supplied:
        figures += await asyncio.to_thread(standard, ["ranking"])
    return _write(run, {f"fig_{number}": figure for number, figure in enumerate(figures, 1)}, failures)


def _plotting() -> ModuleType:
    """Takes a second the first time, so it is called in a thread."""
    from ari.paper.figures import standard

    return standard


async def _model_figures(
    run: RunContext, evidence: Evidence, data: dict[str, Any], captions: list[str], wanted: int, feedback: str
) -> tuple[list[Drawn], list[str]]:
    figures: list[Drawn] = []
    for _ in range(wanted if evidence.configurations else 0):
        try:
            figures.append(await _by_model(run, evidence, data, [*captions, *(f.caption for f in figures)], feedback))
        except (ModelFailed, ValueError) as error:
            return figures, [str(error)]
    return figures, []


async def _by_model(
    run: RunContext, evidence: Evidence, data: dict[str, Any], others: list[str], feedback: str
) -> Drawn:
    """Raises ValueError, with the last fault, if the repairs run out."""
    keys = list(dict.fromkeys(key for config in data["configurations"] for key in config["values"]))
    request = prompt(
        "paper/figure",
        goal=evidence.goal,
        data=data,
        keys=keys,
        others=others,
        sources=dict(list(winning_sources(run.journal).items())[:3]),
        feedback=feedback,
    )
    messages = [user(request)]
    while True:
        reply = (await run.models.chat("figure", messages)).content
        try:
            return await _drawn_from(run, evidence, data, reply)
        except ValueError as error:
            if len(messages) > 2 * run.settings.paper_repairs:
                raise
            messages += [
                assistant(reply),
                user(f"{error}\n\nReply again in full: the caption line and one code block."),
            ]


async def _drawn_from(run: RunContext, evidence: Evidence, data: dict[str, Any], reply: str) -> Drawn:
    blocks = [block for block in code_blocks(reply) if block.language in ("python", "py", "svg", "xml", "")]
    if not blocks:
        raise ValueError("The reply has no python or svg code block.")
    found = re.search(r"^\W*caption\W+(.+)", reply, re.I | re.M)
    caption, code = found[1].strip() if found else "", blocks[-1].code
    if not code.lstrip().startswith("<"):
        return Drawn(await _run_script(run, evidence, data, code), caption, "model")
    svg, text = diagrams.sanitised(code)
    typed = [n for n in LITERAL.findall(text) if len(n) > 1 and not evidence.is_quotable(n, "goal", "code")]
    if typed:
        raise ValueError(f"A diagram may show no results, and these are not in the goal or the code: {typed}.")
    return Drawn(await asyncio.to_thread(diagrams.converted, svg), caption, "diagram")


async def _run_script(run: RunContext, evidence: Evidence, data: dict[str, Any], script: str) -> dict[str, bytes]:
    standard = await asyncio.to_thread(_plotting)
    files = {
        "plot.py": script.encode(),
        "runner.py": (resources.files(__package__) / "runner.py").read_bytes(),
        "data.json": json.dumps(data).encode(),
        "quotable.txt": " ".join(["95%", *evidence.quotable["goal"]]).encode(),
        "figure.mplstyle": f"{standard.STYLE}font.family: {', '.join(standard.font_families())}\n".encode(),
    }
    # A repair or a review may bring the same script back.
    key = "paper/plot/" + sha256(b"".join(files.values()))
    outcome = await run.journal.once(key, lambda: _outcome_of(run, files))
    if isinstance(outcome, str):
        raise ValueError(outcome)
    return {kind: run.blobs.get(blob) for kind, blob in outcome.items()} | {"py": script.encode()}


async def _outcome_of(run: RunContext, files: dict[str, bytes]) -> dict[str, str] | str:
    """The figure's blobs by file type, or what went wrong."""
    step = Step("python -W ignore runner.py", Path(), SCRIPT_SECONDS)
    async with run_in_scratch(run, step, files) as (result, folder):
        made = {kind: read_regular(folder, f"figure.{kind}", MAX_OUTPUT) or b"" for kind in ("pdf", "png")}
    if not result.ok:
        return f"The script {result.problem}:\n{cut_middle(result.stderr.strip(), 2000)}"
    if not (made["pdf"].startswith(b"%PDF") and made["png"].startswith(b"\x89PNG")):
        return "The script ended without leaving a figure open."
    return {kind: run.blobs.put(data) for kind, data in made.items()}


def _write(run: RunContext, figures: dict[str, Drawn], failures: list[str]) -> dict[str, Any]:
    kept = {f"{name}.{kind}": data for name, figure in figures.items() for kind, data in figure.files.items()}
    for stale in run.dir.path.glob("fig_*"):
        if re.fullmatch(r"fig_\d+\.(pdf|png|svg|py)", stale.name) and stale.name not in kept:
            stale.unlink()
    for name, data in kept.items():
        run.dir.write(name, data)
    latex = Latex(manuscript_of(run, ""))
    manifest = {
        "figures": {name: f"{name}.pdf" for name in figures},
        "latex_snippets": {name: latex.figure(name, latex.text(f.caption)) for name, f in figures.items()},
        "figure_kinds": {name: "svg" if "svg" in figure.files else "plot" for name, figure in figures.items()},
        "captions": {name: figure.caption for name, figure in figures.items()},
        "authors": {name: "model" if f.subject in BY_MODEL else "evidence" for name, f in figures.items()},
        "subjects": {name: figure.subject for name, figure in figures.items()},
        "failures": failures,
    }
    run.dir.write_json(MANIFEST, manifest)
    return manifest
