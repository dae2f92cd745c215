"""The settings that a page may choose, and where a choice would send a key."""

import sys
from collections.abc import Mapping
from typing import Any

from ari.config.keys import Keys, env_folders
from ari.config.settings import Settings, environment_layers
from ari.errors import BadInput
from ari.llm.endpoints import PROVIDERS, resolve_endpoints
from ari.records import Record, pretty_json

# No other setting can be chosen in a page: some name programs to run, or further servers that get a token.
GROUPS = {
    "Model": ("model", "base_url"),
    "Budget": ("max_nodes", "parallel", "max_cost", "max_time"),
    "Execution": ("executor", "partition", "sandbox", "command_timeout"),
    "Results": ("until", "venue", "offline", "replicate"),
    "Search": ("driver", "max_depth", "max_react", "frontier_score", "judge", "lineage_mode", "allow_web", "light"),
}
CHOOSABLE = {name for names in GROUPS.values() for name in names}

Values = dict[str, str | bool | int | float]


class Choice(Record):
    settings: Values = {}
    approved: tuple[str, ...] = ()  # Entries of `key_routes` that the user has read and ticked.

    def resolve(self, keys: Keys, stored: Mapping[str, Any] | None = None) -> Settings:
        """Laid over a run's `stored` settings, or for a new run over the environment's."""
        if unknown := self.settings.keys() - CHOOSABLE:
            raise BadInput(f"{min(unknown)!r} cannot be set in the dashboard. Use an ARI_ variable or a .env file.")
        if keys.found_in(pretty_json(self.settings)):
            raise BadInput("A setting holds one of your keys. Keys belong in the environment or in a .env file.")
        return Settings.of(self.settings, *(environment_layers(env_folders()) if stored is None else [stored]))

    def authorize(self, keys: Keys, stored: Mapping[str, Any] | None = None) -> Settings:
        """`resolve`, for a choice that is about to be acted on."""
        settings = self.resolve(keys, stored)
        for way in key_routes(settings, keys):
            if way not in self.approved:
                raise BadInput(f"This would send {way}. Tick the box to allow it, or name another server.")
            print(f"Sending {way}, as allowed in the dashboard.", file=sys.stderr)
        return settings


def key_routes(settings: Settings, keys: Keys) -> list[str]:
    """Each key that would go elsewhere than to its own provider, and where."""
    return sorted(
        {
            f"{next(filter(keys.get, provider.key_names))} to {endpoint.url}"
            for endpoint in resolve_endpoints(settings, keys).values()
            if endpoint.key and endpoint.url != (provider := PROVIDERS[endpoint.provider]).url
        }
    )


def consequences(settings: Settings, keys: Keys) -> dict[str, Any]:
    return {
        "effective": settings.with_profile().model_dump(include=CHOOSABLE) | {"light": settings.is_light},
        "key_routes": key_routes(settings, keys),
    }
