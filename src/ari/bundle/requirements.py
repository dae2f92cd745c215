"""`requirements.txt`: what a reader must install to run the bundle's code."""

import re
import sys
from collections.abc import Iterable

from ari.context import RunContext

_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))", re.MULTILINE)


def requirements_of(run: RunContext, blobs: dict[str, str]) -> list[str]:
    """The packages that the code names, pinned; all installed ones if an import belongs to none of those by name."""
    environment = run.state.environment
    if environment is None:
        return []
    # `ari` on the package index is somebody else's.
    pins = {_plain(name): f"{name}=={version}" for name, version in environment.packages.items() if name != "ari"}
    scripts = {blob: place for place, blob in blobs.items() if place.endswith(".py")}
    own = {part.removesuffix(".py") for place in scripts.values() for part in place.split("/")[1:]}
    imported = _imports(map(run.blobs.text, scripts)) & set(environment.modules) - sys.stdlib_module_names - own
    asked = (re.split(r"[^\w.-]", package)[0] for package in (*run.plan.packages, *run.state.goal.packages))
    wanted = {_plain(name) for name in (*imported, *asked)}
    return sorted(pins[name] for name in wanted) if wanted <= pins.keys() else sorted(pins.values())


def _imports(sources: Iterable[str]) -> set[str]:
    clauses = (first or second for source in sources for first, second in _IMPORT.findall(source))
    return {re.split(r"\W", part.strip())[0] for clause in clauses for part in clause.split(",")}


def _plain(distribution: str) -> str:
    return re.sub(r"[-_.]+", "_", distribution).lower()
