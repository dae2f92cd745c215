"""Makes a run's figures: the standard ones always, and the model's where they are sound."""

import asyncio
import json
import re
from typing import Any

from ari.context import RunContext
from ari.paper.evidence import Evidence
from ari.paper.facts import gather_evidence
from ari.paper.figures.by_model import Drawn, Illustrator
from ari.paper.figures.data import close_up, figure_data, measured
from ari.paper.files import FIGURES
from ari.paper.outputs import manuscript_of, read_json
from ari.paper.render.latex import Latex
from ari.paper.templating import templates

BY_MODEL = ("model", "diagram")


async def make_figures(run: RunContext, wanted: int, feedback: str = "") -> dict[str, Any]:
    """Write `fig_N.*` and the manifest, with up to `wanted` figures by the model. Returns the manifest."""
    evidence = gather_evidence(run.journal)
    data = figure_data(evidence)
    captions = _captions(evidence, data, _standard_kinds(data, read_json(run, FIGURES).get("subjects", {})))
    illustrator = Illustrator(run, evidence, data)
    (drawn, failures), figures = await asyncio.gather(
        illustrator.figures(wanted if evidence.configurations else 0, list(captions.values()), feedback),
        asyncio.to_thread(_standard, captions, data),
    )
    figures += drawn
    if (failures or not figures) and len(measured(data)) > 2 and not evidence.supplied:
        figures += await asyncio.to_thread(_standard, _captions(evidence, data, ["ranking"]), data)
    return _write(run, {f"fig_{number}": figure for number, figure in enumerate(figures, 1)}, failures)


def _standard_kinds(data: dict[str, Any], earlier: dict[str, str]) -> list[str]:
    is_search = bool(data["direction"] and measured(data))
    # Two dots with no interval say less than their table. Once drawn they stay, since a paper may point to them.
    noisy = any(row["low"] is not None for row in data["means"] + data["differences"])
    wanted = noisy or not is_search or "estimates" in earlier.values()
    return ["estimates"] * bool(data["means"] and wanted) + ["progress"] * is_search


def _captions(evidence: Evidence, data: dict[str, Any], kinds: list[str]) -> dict[str, str]:
    about = {"data": data, "supplied": evidence.supplied, "exact": evidence.exact, "close_up": close_up(data)}
    macros = templates.get_template("captions.md").make_module(about)
    return {kind: " ".join(getattr(macros, kind)().split()) for kind in kinds}


def _standard(captions: dict[str, str], data: dict[str, Any]) -> list[Drawn]:
    from ari.paper.figures.standard import draw  # Takes a second the first time, hence the thread.

    return [Drawn(draw(kind, json.dumps(data)), caption, kind) for kind, caption in captions.items()]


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
        "contents": {name: figure.content for name, figure in figures.items() if figure.content},
        "failures": failures,
    }
    run.dir.write_json(FIGURES, manifest)
    return manifest
