"""The JSON schemas that requests carry."""

from functools import cache
from typing import Any

from pydantic import BaseModel, create_model


def lean(schema: Any) -> Any:
    """Without the generated titles and empty defaults, which say nothing and are paid for in every request."""
    if isinstance(schema, list):
        return [lean(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: {name: lean(part) for name, part in value.items()} if key in ("properties", "$defs") else lean(value)
        for key, value in schema.items()
        if key != "title" and not (key == "default" and value in (None, "", []))
    }


@cache
def several(schema: type[BaseModel], name: str, count: int) -> type[BaseModel]:
    """The schema of `count` answers in one reply. Numbered fields hold every server to the count; a list would not."""
    fields: dict[str, Any] = {f"{name}_{number + 1}": (schema, ...) for number in range(count)}
    return create_model("Answers", **fields) if count > 1 else schema


def each_of(reply: BaseModel, count: int) -> list[Any]:
    """The answers in a reply to `several`."""
    return list(dict(reply).values()) if count > 1 else [reply]
