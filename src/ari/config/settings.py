"""The settings model, and the order in which its sources count."""

import difflib
import json
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError

from ari.config.execution import ExecutionSettings
from ari.config.keys import read_env_files
from ari.config.literature import LiteratureSettings
from ari.config.models import ModelSettings
from ari.config.paper import PaperSettings
from ari.config.publishing import PublishingSettings
from ari.config.review import ReviewSettings
from ari.config.search import SearchSettings
from ari.config.section import Light
from ari.errors import BadInput

# The published ARI's names for settings that are spelled otherwise here.
_VARIABLE_ALIASES = {
    "ARI_LLM_MODEL": "model",
    "ARI_LLM_API_BASE": "base_url",
    "ARI_RUBRIC": "venue",
    "ARI_SLURM_PARTITION": "partition",
    "ARI_SLURM_CPUS": "cpus",
    "ARI_SLURM_MEM_GB": "memory_gb",
    "ARI_SLURM_GPUS": "gpus",
    "ARI_SLURM_WALLTIME": "walltime",
    "ARI_BFTS_ALLOW_WEB": "allow_web",
    "ARI_JUDGE_N_RUNS": "judge_runs",
}
_ROLE_MODEL_PREFIX = "ARI_MODEL_"


class Settings(
    PublishingSettings,
    ReviewSettings,
    PaperSettings,
    LiteratureSettings,
    ExecutionSettings,
    SearchSettings,
    ModelSettings,
):
    """Each field `name` is also the variable `ARI_NAME`."""

    workspace: Path = Field(Path("workspace"), description="The folder that holds runs.")
    until: Literal["ideas", "search", "paper"] = Field("paper", description="The last part to run.")
    offline: bool = Field(False, description="No literature, web or publishing.")
    workflow: Path | None = Field(None, description="A workflow file to lay over the default.")

    @classmethod
    def of(cls, *layers: Mapping[str, Any]) -> Self:
        """Settings from layers of values, the strongest first. A value of None counts as not given."""
        given = {name: value for layer in reversed(layers) for name, value in layer.items() if value is not None}
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise BadInput("\n".join(_explain(problem) for problem in error.errors())) from error

    def given(self) -> dict[str, Any]:
        """What the user chose, as JSON; the rest follows the defaults."""
        return self.model_dump(mode="json", exclude_unset=True)

    def with_profile(self) -> Self:
        """These settings with the light profile filled in, if the model is a small one."""
        if not self.is_light:
            return self
        profile = {
            name: mark.value
            for name, field in type(self).model_fields.items()
            for mark in field.metadata
            if isinstance(mark, Light)
        }
        return self.of(self.given(), profile)


def environment_layers(env_folders: Sequence[Path]) -> list[dict[str, Any]]:
    """The settings in `ARI_*` variables, then those in the folders' `.env` files."""
    return [_from_variables(os.environ), _from_variables(read_env_files(env_folders))]


def _from_variables(variables: Mapping[str, str]) -> dict[str, Any]:
    names = _VARIABLE_ALIASES | {f"ARI_{name.upper()}": name for name in Settings.model_fields}
    _refuse_slips(variables, names)
    values = {
        name: _decode(variable, variables[variable]) for variable, name in names.items() if variables.get(variable)
    }
    roles = {
        variable.removeprefix(_ROLE_MODEL_PREFIX).lower(): model
        for variable, model in variables.items()
        if variable.startswith(_ROLE_MODEL_PREFIX) and variable not in names and model
    }
    return values | {"role_models": roles} if roles else values


def _refuse_slips(variables: Mapping[str, str], known: Collection[str]) -> None:
    """A misspelt limit must not lapse in silence. Names far from any setting are keys, or another program's."""
    stems = [name.removeprefix("ARI_") for name in known]
    for variable, value in variables.items():
        if not value or variable in known or not variable.startswith(("ARI_", "ARI-")):
            continue
        alike = [stem for stem in stems if abs(len(stem) - len(variable[4:])) <= 2]
        if not variable.startswith(_ROLE_MODEL_PREFIX) and (
            close := difflib.get_close_matches(variable[4:], alike, n=1, cutoff=0.85)
        ):
            raise BadInput(f"There is no setting {variable}. Did you mean ARI_{close[0]}? Correct or unset it.")


def _decode(variable: str, text: str) -> Any:
    if not text.startswith(("[", "{")):
        return text
    try:
        return json.loads(text)
    except ValueError as error:
        raise BadInput(f"{variable} starts like JSON but is not ({error}). Correct or unset it.") from error


def _explain(problem: Mapping[str, Any]) -> str:
    name = str(problem["loc"][0]) if problem["loc"] else "settings"
    if problem["type"] == "extra_forbidden" and len(problem["loc"]) == 1:
        close = difflib.get_close_matches(name, Settings.model_fields, n=1)
        return f"There is no setting {name!r}." + (
            f" Did you mean {close[0]!r}?" if close else " See docs/settings.md."
        )
    reason = problem["msg"].removeprefix("Value error, ")
    return f"{name.replace('_', '-')} (ARI_{name.upper()}) cannot be {problem['input']!r}: {reason}."
