"""`ear/publish.yaml`: what the user lets into the bundle, and how it may be published."""

import re
from datetime import date
from fnmatch import translate
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator

from ari.bundle.yaml_files import read_yaml
from ari.errors import BadInput
from ari.records import Record

POLICY = "publish.yaml"
EMBARGO = "embargoed-until:"

Backend = Literal["local-tarball", "ari-registry", "gh", "zenodo"]
Visibility = Literal["staged", "unlisted", "private-token", "public"]
REACH: dict[str, int] = {"staged": 0, "unlisted": 1, "private-token": 1, "public": 2}

_DEFAULT_INCLUDE = (
    *("README.md", "RESULTS.md", "LICENSE", "reproduce.sh", "requirements.txt", "environment.json", "evidence.json"),
    "observations.csv",
    *(f"{folder}/**" for folder in ("code", "baseline", "nodes", "experiments", "originals", "data")),
    *(f"{folder}/**" for folder in ("artifacts", "figures", "scripts", "configs")),
)
_DENIED = [f"**/{name}" for name in (".env", ".env.*", "secrets/**", "*.pem", "*.key", "id_rsa", "id_ed25519")]


class Policy(Record):
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    max_file_mb: float = Field(100, gt=0)
    visibility: str = "staged"  # Where `ari promote` goes; a first publication is always staged.
    required: bool = False
    auto_promote: bool = False
    license: str | None = Field(None, pattern=r"^[A-Za-z0-9.+-]+$")
    backend: Backend = "ari-registry"

    @field_validator("include", "exclude", mode="before")
    @classmethod
    def _as_globs(cls, given: Any) -> Any:
        globs = [given] if isinstance(given, str) else given
        return [str(glob).removeprefix("./").rstrip("/") for glob in globs] if isinstance(globs, list) else globs

    @field_validator("visibility")
    @classmethod
    def _known_visibility(cls, visibility: str) -> str:
        if visibility.startswith(EMBARGO):
            date.fromisoformat(visibility.removeprefix(EMBARGO))
        elif visibility not in REACH:
            raise ValueError(f"it must be one of {', '.join(REACH)} or {EMBARGO}YYYY-MM-DD")
        return visibility

    @property
    def embargo(self) -> date | None:
        return None if self.visibility in REACH else date.fromisoformat(self.visibility.removeprefix(EMBARGO))

    def names(self, path: str) -> bool:
        """Whether `include` spells out this very path. A wildcard is no consent to publish something private."""
        return path in self.include

    def includes(self, path: str) -> bool:
        return path != POLICY and bool(_pattern(self.include or _DEFAULT_INCLUDE).fullmatch(path))

    def excludes(self, path: str) -> bool:
        return bool(_pattern((*_DENIED, *self.exclude)).fullmatch(path))

    def shows(self, path: str, node: str) -> bool:
        """Whether the paper may show this file of that node's. What is kept out of the bundle is kept out of it."""
        places = (f"code/{path}", f"baseline/{path}" if node == "baseline" else f"nodes/{node}/{path}")
        return self.includes(places[0]) and not any(map(self.excludes, places))


def is_denied(path: str) -> bool:
    return bool(_pattern(tuple(_DENIED)).fullmatch(path))


@lru_cache
def _pattern(globs: tuple[str, ...]) -> re.Pattern[str]:
    """`*` crosses folders, a leading `**/` may match nothing, and a folder's name stands for all that is in it."""
    forms = [form for glob in globs for form in (glob, glob.removeprefix("**/"))]
    return re.compile("|".join(f"{re.escape(form)}|{translate(form)}|{translate(form + '/*')}" for form in forms))


def read_policy(ear: Path) -> Policy:
    if (ear / "publish.yml").exists():
        raise BadInput(f"{ear / 'publish.yml'} would be ignored. Rename it to {POLICY}.")
    return read_yaml(ear / POLICY, Policy) if (ear / POLICY).exists() else Policy()
