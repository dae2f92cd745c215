"""What `ari doctor` looks at. Nothing here asks a model or the network."""

import os
import shutil
from pathlib import Path
from typing import Any

import psutil

from ari.api import workspace_of
from ari.config.keys import Keys, env_folders
from ari.config.settings import Settings, environment_layers
from ari.errors import BadInput
from ari.executors.factory import Check, diagnose
from ari.llm.endpoints import PROVIDERS, resolve_endpoints

EMBEDDED_MODEL_GB = 7


def check_machine(flags: dict[str, Any]) -> list[Check]:
    settings = Settings.of(flags, *environment_layers(env_folders()))
    keys = Keys.load(env_folders())
    return [_model(settings, keys), _keys(keys), _workspace(workspace_of(settings.workspace)), *diagnose(), _tex()]


def _model(settings: Settings, keys: Keys) -> Check:
    try:
        endpoints = resolve_endpoints(settings, keys).values()
        for endpoint in endpoints:
            endpoint.require_key()
    except BadInput as error:
        return Check("model", False, settings.model, str(error))
    names = ", ".join(map(str, endpoints))
    if any(endpoint.wire == "embedded" for endpoint in endpoints):
        memory = psutil.virtual_memory().total / 2**30
        detail = f"{names}, embedded; the default one needs {EMBEDDED_MODEL_GB} of this machine's {memory:.0f} GB"
        return Check("model", memory >= EMBEDDED_MODEL_GB, detail, "Name another with --model provider/name.")
    return Check("model", True, f"{names} (not contacted)", "")


def _keys(keys: Keys) -> Check:
    found = [name for provider in PROVIDERS.values() for name in provider.key_names if keys.get(name)]
    remedy = "Only hosted models need one: set OPENAI_API_KEY or the like, in the environment or in .env."
    return Check("keys", bool(found), ", ".join(found) or "none is set", remedy)


def _workspace(workspace: Path) -> Check:
    nearest = next(folder for folder in (workspace, *workspace.parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        return Check("workspace", False, f"{workspace} cannot be written", "Name another with --workspace.")
    return Check("workspace", True, f"{workspace}, {shutil.disk_usage(nearest).free / 2**30:.0f} GB free", "")


def _tex() -> Check:
    engine = shutil.which("pdflatex") or shutil.which("xelatex")
    remedy = "For a PDF made by TeX, install TeX Live with latexmk."
    return Check("tex", engine is not None, engine or "not installed, so Typst makes the PDF", remedy)
