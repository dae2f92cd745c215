"""Checking a paper against its evidence, with no model and no network."""

from pathlib import Path

from ari.api.reading import Place, Run, open_run
from ari.bundle.manifest import MANIFEST
from ari.config.keys import env_folders
from ari.config.review import ComparisonScope
from ari.config.settings import Settings, environment_layers
from ari.errors import BadInput
from ari.paper.gate.report import Report
from ari.paper.gate.verification import verify_bundle, verify_run


def verify(reference: Place | None = None, workspace: Place | None = None, paper: Place | None = None) -> Report:
    """Check a run's full_paper.tex, or the `paper` given, against the run or cloned bundle that `reference` names."""
    file = Path(paper).expanduser().absolute() if paper else None
    if reference is not None and (Path(reference) / MANIFEST).exists():
        if file is None:
            raise BadInput(f"{reference} is a bundle, and holds no paper. Name the paper's .tex with --paper FILE.")
        return verify_bundle(Path(reference), file, _scope({}))
    return verify_open(open_run(reference, workspace), file)


def verify_open(run: Run, paper: Path | None = None) -> Report:
    return verify_run(run, _scope(run.state.settings), paper, markdown=paper is None)


def _scope(stored: dict[str, object]) -> ComparisonScope:
    layers = [*environment_layers(env_folders()), stored]
    return Settings.of(*({"comparison_scope": layer.get("comparison_scope")} for layer in layers)).comparison_scope
