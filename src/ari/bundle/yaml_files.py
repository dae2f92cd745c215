"""Reads a user's `publish.yaml` or `registries.yaml`. An error never quotes the file, which may hold a token."""

import difflib
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from ari.errors import BadInput

MAX_YAML_BYTES = 2**20


def read_yaml[Shape: BaseModel](file: Path, shape: type[Shape]) -> Shape:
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
        mark = getattr(error, "problem_mark", None)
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
