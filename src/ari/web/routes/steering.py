"""Stopping, guiding, resuming and extending a run."""

from typing import Any

from ari import api
from ari.config.keys import Keys
from ari.records import Record
from ari.web.calls import Call, advice, route
from ari.web.choices import Choice, consequences


class Guidance(Record):
    text: str


def stop(call: Call) -> dict[str, bool]:
    with call.run() as run:
        return {"was_running": run.stop()}


def steer(call: Call) -> None:
    with call.run() as run:
        run.steer(call.body(Guidance).text)


def _stored(call: Call) -> tuple[Keys, dict[str, Any]]:
    """The keys and the settings that the run would go on with."""
    with call.run() as run:
        return run.load_keys(), run.state.settings


def check(call: Call) -> dict[str, Any]:
    keys, stored = _stored(call)
    return advice(lambda: consequences(call.body(Choice).resolve(keys, stored), keys))


def resume(call: Call) -> None:
    choice = call.body(Choice)
    choice.authorize(*_stored(call))
    api.detach(call.library.folder(call["run"]).path, **choice.settings)


ROUTES = [
    route("POST", "/runs/{run}/stop", stop),
    route("POST", "/runs/{run}/steer", steer),
    route("POST", "/runs/{run}/resume", resume),
    route("POST", "/runs/{run}/resume/check", check),
]
