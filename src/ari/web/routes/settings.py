"""The form of settings, the ones saved for new runs, and the test of a connection."""

from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ari.api.launching import blocking
from ari.config.settings import Settings
from ari.errors import BadInput
from ari.llm.client import test_connection
from ari.llm.endpoints import PROVIDERS, resolve_endpoints
from ari.measure.files import read_regular
from ari.records import pretty_json
from ari.rundir.paths import write_atomically
from ari.web.calls import MAX_BODY, Call, advice, route
from ari.web.choices import CHOOSABLE, GROUPS, Choice, Values, consequences

SAVED = "settings.json"


def _field(name: str, schema: dict[str, Any]) -> dict[str, Any]:
    kind = schema.get("anyOf", [schema])[0]
    options = [True, False] if kind.get("type") == "boolean" else kind.get("enum")
    return {"name": name, "description": schema["description"], "options": options}


def _saved(workspace: Path) -> Values:
    try:
        return TypeAdapter(Values).validate_json(read_regular(workspace, SAVED, MAX_BODY) or b"{}")
    except ValidationError as error:
        raise BadInput(f"{workspace / SAVED} is damaged. Delete it, and save the settings again.") from error


def form(call: Call) -> dict[str, Any]:
    schemas = Settings.model_json_schema()["properties"]
    keys = call.library.reload_keys()
    return {
        "groups": {group: [_field(name, schemas[name]) for name in names] for group, names in GROUPS.items()},
        "saved": {name: value for name, value in _saved(call.library.workspace).items() if name in CHOOSABLE},
        "providers": list(PROVIDERS),
        "keys": {name: keys.get(name) is not None for provider in PROVIDERS.values() for name in provider.key_names},
    }


def check(call: Call) -> dict[str, Any]:
    keys = call.library.reload_keys()
    return advice(lambda: consequences(call.body(Choice).resolve(keys), keys))


def save(call: Call) -> None:
    choice, keys = call.body(Choice), call.library.reload_keys()
    resolve_endpoints(choice.resolve(keys), keys)  # Refuses an address with a password in it.
    write_atomically(call.library.workspace / SAVED, pretty_json(choice.settings))


def test(call: Call) -> dict[str, Any]:
    keys = call.library.reload_keys()
    return advice(lambda: {"answer": blocking(test_connection(call.body(Choice).authorize(keys), keys))})


ROUTES = [
    route("GET", "/settings", form),
    route("POST", "/settings", save),
    route("POST", "/settings/check", check),
    route("POST", "/settings/test", test),
]
