"""What a bundle says about itself, rendered from the journal."""

import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ari.bundle.kit.comparing import RULES
from ari.bundle.recipe import RECIPE, Recipe
from ari.bundle.requirements import requirements_of
from ari.context import RunContext
from ari.measure.selection import select_nodes
from ari.records import pretty_json
from ari.rundir.patches import changed_paths
from ari.text import format_duration, one_line
from ari.tree import Node

_REPORT = ("reader", "printed", "documents", "quantities", "units", "result_files", "sheets", "cell_numbers")
_SCRIPTS = (
    *(f"bundle/kit/{name}.py" for name in ("reproduce", "comparing", "trials")),
    *(f"protocol/{name}.py" for name in ("rows", "cells")),
    *(f"protocol/report/{name}.py" for name in _REPORT),
)

_templates = Environment(
    loader=PackageLoader("ari.bundle"), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
)
_templates.filters["code"] = lambda text: f"`` {text} ``" if "`" in text else f"`{text}`"


def documents(
    run: RunContext, subject: Node, recipe: Recipe, licence: str | None, missing: Sequence[dict[str, str]]
) -> dict[str, bytes]:
    state, content = run.state, recipe.content
    assert subject.measurement is not None
    requirements = requirements_of(run, recipe.blobs)
    family = re.sub(r"-(only|or-later)$", "", licence or "other")
    facts = {
        "title": state.goal.title,
        "recipe": content,
        "shipped": recipe.shipped and recipe.shipped.name,
        "has_winner": state.winner is not None,
        "experiments": state.outcomes,
        "commands": subject.measurement.commands,
        "python": state.environment.python if state.environment else "",
        "requirements": requirements,
        "missing": missing,
        "duration": format_duration,
        "plan": run.plan,
        "grade": subject.measurement.grade,
        "confirmation": state.confirmation,
        "numbers": content["claims"],
        "rules": RULES,
        "licence": licence,
        "year": state.started.at.year,
    }
    pages = {name: _templates.get_template(name) for name in ("README.md", "RESULTS.md", "reproduce.sh")}
    pages["LICENSE"] = _templates.select_template([f"licences/{family}", "licences/other"])
    return {
        **{name: template.render(facts).encode() for name, template in pages.items()},
        **{f"scripts/{PurePosixPath(script).name}": _standalone(script) for script in _SCRIPTS},
        RECIPE: pretty_json(content),
        "requirements.txt": "".join(f"{line}\n" for line in requirements).encode(),
        "environment.json": pretty_json(_environment(run)),
    }


def _standalone(script: str) -> bytes:
    """In a bundle the scripts lie side by side."""
    source = files("ari").joinpath(script).read_bytes()
    return re.sub(rb"(?m)^from ari\.[\w.]+\.(\w+) import", rb"from \1 import", source)


def _environment(run: RunContext) -> dict[str, Any]:
    private: dict[str, Any] = {"modules": True, "host": {"name", "job_id", "partition", "container"}}
    return run.state.environment.model_dump(exclude=private) if run.state.environment else {}


def write_history(run: RunContext, subject: Node, recipe: Recipe) -> None:
    """`EVOLUTION.md` and `_provenance.json` lie beside the bundle: they hold a model's words, which nobody checked."""
    tree, winner, steps = run.state.tree, run.state.winner, []
    origins: dict[str, str] = {}
    for node in select_nodes(tree, "code", subject):
        changed = changed_paths(tree[node.parent].changes if node.parent else {}, node.changes)
        origins |= dict.fromkeys(changed, node.id) if recipe.shipped and node.depth <= recipe.shipped.depth else {}
        words = {"direction": one_line(node.direction, 500), "summary": one_line(node.summary, 1000)}
        steps.append(
            {"node": node.id, "name": node.name, "label": node.label, "value": tree.value(node), "files": changed}
            | words
        )
    run.dir.write("EVOLUTION.md", _templates.get_template("EVOLUTION.md").render(steps=steps, metric=run.plan.metric))
    presented = {place: blob for place, blob in recipe.blobs.items() if place.startswith("code/")}
    written = [
        {"path": place, "sha256": blob, "from_node": origins.get(place.removeprefix("code/"))}
        for place, blob in presented.items()
    ]
    run.dir.write_json(
        "_provenance.json", {"run_id": run.dir.id, "winner": winner and winner.id, "lineage": steps, "files": written}
    )
