"""The settings that a workflow file gives: under `settings:` by their own names, or in the published ARI's sections."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from pydantic import ValidationError

from ari.config.keys import Keys
from ari.config.settings import Settings
from ari.errors import BadInput
from ari.workflow.document import Located, unknown
from ari.workflow.templates import VARIABLE, expand, map_strings

# Published key to our setting. None: it has no job here, and the user is told so.
PUBLISHED: dict[str, dict[str, str | None]] = {
    "llm": {"model": "model", "base_url": "base_url", "temperature": "temperature", "backend": None, "api_key": None},
    "bfts": {
        "max_total_nodes": "max_nodes",
        "max_parallel_nodes": "parallel",
        "parallel": "parallel",
        "max_react_steps": "max_react",
        "timeout_per_node": "timeout_node",
        "max_depth": "max_depth",
        "max_expansions_per_node": "max_expansions_per_node",
        "label_saturation_threshold": "label_saturation_threshold",
        "frontier_score": "frontier_score",
        "depth_penalty_lambda": "depth_penalty_lambda",
        "ucb_c": "ucb_c",
        "allow_web": "allow_web",
    },
    "evaluator": {name: name for name in ("composite", "axis_mode", "axis_weights", "custom_axes")},
    "claim_gate_policy": {
        "mode": "claim_gate_mode",
        "comparison_scope": "comparison_scope",
        "numeric_coverage": None,
        "numeric_match": None,
        "blocking": None,
    },
    "lineage_decision": {
        "mode": "lineage_mode",
        "stagnation_window": "stagnation_window",
        "min_nodes_before_decision": "min_nodes_before_decision",
        "rate_limit_per_run": "rate_limit_per_run",
        "stagnation_threshold": None,
    },
    "resources": {
        **{name: name for name in ("executor", "partition", "cpus", "memory_gb", "gpus", "walltime")},
        "timeout_minutes": "command_timeout",
    },
    "container": {"image": "container_image", "mode": "container_mode", "pull": None},
    "retrieval": {"backend": "retrieval_backend"},
    "root_idea_selection": {"enabled": "root_idea_selection"},
}
TOP_LEVEL = {"author_name": "author_name", "slurm_partition": "partition"}
WITHOUT_JOB = ("memory", "checkpoint", "logging", "plan_promote", "bfts_pipeline")


def read_settings(document: Located, keys: Keys, notes: list[str], *, stored: bool) -> dict[str, Any]:
    """A stored run has its settings in its journal too, so one that cannot be read from its file is passed over."""
    values: dict[str, Any] = {}
    places: dict[str, str] = {}
    for name, value, place in _given(document, notes):
        if value in (None, ""):
            continue
        try:
            value = map_strings(value, partial(expand, keys=keys, place=place))
            _check(name, value, place)
        except BadInput:
            if stored:
                continue
            raise
        if values.setdefault(name, value) != value:
            raise BadInput(f"{place}: {name} is also set, to another value, at {places[name]}. Keep one.")
        places[name] = place
    return values


def section_of(document: Located, key: str) -> Located:
    section = document.get(key)
    if not isinstance(section, Located | None):
        raise document.problem(key, f"`{key}:` takes lines of `name: value`, indented below it.")
    return section or Located()


def _given(document: Located, notes: list[str]) -> Iterator[tuple[str, Any, str]]:
    own = section_of(document, "settings")
    yield from ((name, value, own.where(name)) for name, value in own.items())
    yield from ((name, document[key], document.where(key)) for key, name in TOP_LEVEL.items() if key in document)
    idle = [key for key in WITHOUT_JOB if key in document]
    for title, names in PUBLISHED.items():
        section = section_of(document, title)
        for key in section:
            if key not in names:
                raise section.problem(key, unknown(f"key of `{title}:`", key, names))
            if name := names[key]:
                yield name, _translated(section, key), section.where(key)
            elif key == "api_key" and section[key] and not VARIABLE.fullmatch(str(section[key])):
                raise section.problem(key, "this file is copied into every run. Put the key in a .env file instead.")
            elif (title, key) != ("llm", "backend"):
                idle.append(f"{title}.{key}")
    if idle:
        notes.append(f"These keys of the workflow file have no effect here: {', '.join(idle)}.")


def _translated(section: Located, key: str) -> Any:
    value = section[key]
    if value and key == "timeout_minutes":
        return f"{value}m"
    if value and key == "model" and (backend := section.get("backend")) and not str(value).startswith(f"{backend}/"):
        return f"{backend}/{value}"
    return value


def _check(name: str, value: Any, place: str) -> None:
    if name not in Settings.model_fields or name == "workflow":
        raise BadInput(f"{place}: {unknown('setting', name, set(Settings.model_fields) - {'workflow'})}")
    try:
        Settings.model_validate({name: value})
    except ValidationError as error:
        # A rule about several settings together is checked once all sources are joined.
        for problem in (problem for problem in error.errors() if problem["loc"]):
            reason = problem["msg"].removeprefix("Value error, ")
            raise BadInput(f"{place}: {name} cannot be {value!r}: {reason}.") from error
