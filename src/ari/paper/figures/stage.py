"""Makes a run's figures: the standard ones always, and the model's where they are sound."""

import asyncio
import json
import re
from typing import Any

from ari.context import RunContext
from ari.paper.cell_facts import prefix_of
from ari.paper.evidence import Evidence
from ari.paper.facts import gather_evidence
from ari.paper.figures.by_model import Drawn, Illustrator
from ari.paper.figures.data import close_up, figure_data, measured
from ari.paper.figures.plots import plots_of
from ari.paper.files import FIGURES
from ari.paper.outputs import manuscript_of, read_json
from ari.paper.render.latex import Latex
from ari.paper.templating import templates
from ari.tools.catalog import tool

BY_MODEL = ("model", "diagram")


@tool("plot")
async def generate_figures(run: RunContext) -> dict[str, Any]:
    """Draw the standard figures from the measurements, with no model, and write figures_manifest.json."""
    return await _make_figures(run, 0)


@tool("plot")
async def generate_figures_llm(run: RunContext, vlm_feedback: str = "") -> dict[str, Any]:
    """Draw the standard figures, and have the model add its own. `vlm_feedback` is a review of the last attempt."""
    return await _make_figures(run, run.settings.model_figures, vlm_feedback)


async def _make_figures(run: RunContext, wanted: int, feedback: str = "") -> dict[str, Any]:
    evidence = gather_evidence(run.journal)
    data = figure_data(evidence)
    kinds = _standard_kinds(data, read_json(run, FIGURES).get("subjects", {}))
    plots = plots_of(evidence.confirmation.findings, data["cells"]) if evidence.confirmation else ()
    standard = [*(("estimates", data) for kind in kinds if kind == "estimates"), *(("cells", plot) for plot in plots)]
    for name, cells in data["experiments"].items():
        standard += [("cells", plot | {"experiment": name}) for plot in plots_of(evidence.findings[name], cells)]
    standard += [(kind, data) for kind in kinds if kind != "estimates"]
    captions = [_caption(evidence, *figure) for figure in standard]
    illustrator = Illustrator(run, evidence, data)
    (drawn, failures), figures = await asyncio.gather(
        illustrator.figures(wanted if evidence.configurations else 0, captions, feedback),
        asyncio.to_thread(_standard, evidence, standard),
    )
    figures += drawn
    if (failures or not figures) and len(measured(data)) > 2 and evidence.ran:
        figures += await asyncio.to_thread(_standard, evidence, [("ranking", data)])
    return _write(run, {f"fig_{number}": figure for number, figure in enumerate(figures, 1)}, failures)


def _standard_kinds(data: dict[str, Any], earlier: dict[str, str]) -> list[str]:
    is_search = bool(data["direction"] and measured(data))
    # Two dots with no interval say less than their table. Once drawn they stay, since a paper may point to them.
    noisy = any(row["low"] is not None for row in data["means"] + data["differences"])
    wanted = noisy or not is_search or "estimates" in earlier.values()
    return ["estimates"] * bool(data["means"] and wanted) + ["progress"] * is_search


def _caption(evidence: Evidence, kind: str, data: dict[str, Any]) -> str:
    near = close_up(data) if kind == "progress" else None
    about = {"data": data, "ran": evidence.ran, "exact": evidence.exact, "close_up": near}
    return " ".join(getattr(templates.get_template("captions.md").make_module(about), kind)().split())


def _standard(evidence: Evidence, figures: list[tuple[str, dict[str, Any]]]) -> list[Drawn]:
    from ari.paper.figures.standard import draw  # Takes a second the first time, hence the thread.

    return [
        Drawn(
            draw(kind, json.dumps(data)), _caption(evidence, kind, data), prefix_of(data.get("experiment", "")) + kind
        )
        for kind, data in figures
    ]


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
    return {key: manifest[key] for key in ("figures", "authors", "failures")}
