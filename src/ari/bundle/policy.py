"""`ear/publish.yaml`: what the user lets into the bundle, and how it may be published."""

import difflib
from collections.abc import Iterable
from datetime import date
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal, TypeVar

import yaml
from pydantic import BaseModel, Field, ValidationError, field_validator

from ari.errors import BadInput
from ari.records import Record

POLICY = "publish.yaml"
MAX_YAML_BYTES = 2**20
EMBARGO = "embargoed-until:"

Backend = Literal["local-tarball", "ari-registry", "gh", "zenodo"]
Visibility = Literal["staged", "unlisted", "private-token", "public"]
REACH: dict[str, int] = {"staged": 0, "unlisted": 1, "private-token": 1, "public": 2}

_DEFAULT_INCLUDE = (
    *("README.md", "RESULTS.md", "LICENSE", "reproduce.sh", "requirements.txt", "environment.json", "evidence.json"),
    *(f"{folder}/**" for folder in ("code", "baseline", "nodes", "data", "figures", "scripts", "configs")),
)
_DENIED = [f"**/{name}" for name in (".env", ".env.*", "secrets/**", "*.pem", "*.key", "id_rsa", "id_ed25519")]

Shape = TypeVar("Shape", bound=BaseModel)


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
        return path != POLICY and _matches(path, self.include or _DEFAULT_INCLUDE)

    def excludes(self, path: str) -> bool:
        return _matches(path, [*_DENIED, *self.exclude])


def _matches(path: str, globs: Iterable[str]) -> bool:
    """`*` crosses folders, a leading `**/` may match nothing, and a folder's name stands for all that is in it."""
    forms = (form for glob in globs for form in (glob, glob.removeprefix("**/")))
    return any(path == form or fnmatchcase(path, form) or fnmatchcase(path, f"{form}/*") for form in forms)


def read_policy(ear: Path) -> Policy:
    if (ear / "publish.yml").exists():
        raise BadInput(f"{ear / 'publish.yml'} would be ignored. Rename it to {POLICY}.")
    return read_yaml(ear / POLICY, Policy) if (ear / POLICY).exists() else Policy()


def read_yaml(file: Path, shape: type[Shape]) -> Shape:
    try:
        if file.stat().st_size > MAX_YAML_BYTES:
            raise BadInput(f"{file} is larger than 1 MiB, which is the limit.")
        given = yaml.load(file.read_bytes(), _NoRepeats) or {}
        if not isinstance(given, dict):
            raise BadInput(f"{file} must hold lines of the form `name: value`.")
        return shape.model_validate({str(name).lower(): value for name, value in given.items() if value is not None})
    except OSError as error:
        raise BadInput(f"Cannot read {file}: {error.strerror}.") from error
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)  # The error's own text quotes the line, which may hold a token.
        where = f", line {mark.line + 1}," if mark else ""
        raise BadInput(f"{file}{where} is not valid YAML. Give each key once, and quote a leading `*`.") from error
    except ValidationError as error:
        problem = error.errors()[0]
        name = ".".join(map(str, problem["loc"]))
        close = difflib.get_close_matches(name, shape.model_fields.keys() - {name}, n=1)
        hint = f" Did you mean {close[0]}?" if close and problem["type"] == "extra_forbidden" else ""
        raise BadInput(f"{file}: {name}: {problem['msg']}.{hint}") from error


class _NoRepeats(yaml.SafeLoader):
    """A second `exclude:` would silently void the first, and publish what it named."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len({str(key).lower() for key in mapping}) < len(node.value):
            raise yaml.MarkedYAMLError(problem_mark=node.start_mark)
        return mapping
