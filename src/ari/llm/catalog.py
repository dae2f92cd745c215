"""What a model costs and how much it reads, from the settings or from the table that genai-prices ships."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

from ari.config.settings import Settings
from ari.llm.backends.protocol import Usage
from ari.llm.endpoints import Endpoint

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

_OWN_HARDWARE_WINDOWS = {"embedded": 8192, "ollama": 32768}
_PRESUMED_WINDOW = 128_000
# Another server that offers one of these is a gateway, presumably at the list price. An open model could cost anything.
_SOLD_BY_ITS_MAKER_ONLY = re.compile(r"\b(gpt-\d|chatgpt|o\d\b|claude|gemini|grok)")


class Listing:
    def __init__(self, endpoint: Endpoint, settings: Settings) -> None:
        self._endpoint = endpoint
        self._free = endpoint.wire in _OWN_HARDWARE_WINDOWS
        self._rates = (0.0, 0.0) if self._free else settings.prices.get(endpoint.model)
        self._window = settings.context_window or _OWN_HARDWARE_WINDOWS.get(endpoint.wire)

    @property
    def window(self) -> int:
        return self._window or (self._entry and self._entry.model.context_window) or _PRESUMED_WINDOW

    def price(self, usage: Usage) -> float | None:
        """Dollars, or None if unknown."""
        if self._rates:
            return (usage.prompt * self._rates[0] + usage.completion * self._rates[1]) / 1e6
        if self._entry is None:
            return None
        from genai_prices import Usage as Counts

        counts = Counts(
            input_tokens=max(usage.prompt, usage.cache_read + usage.cache_write),
            output_tokens=usage.completion,
            cache_read_tokens=usage.cache_read,
            cache_write_tokens=usage.cache_write,
        )
        return float(self._entry.model_price.calc_price(counts)["total_price"])

    @cached_property
    def _entry(self) -> PriceCalculation | None:
        endpoint = self._endpoint
        if not endpoint.is_providers_own and not _SOLD_BY_ITS_MAKER_ONLY.search(endpoint.name):
            return None
        from genai_prices import Usage as Counts
        from genai_prices import calc_price

        try:
            if endpoint.is_providers_own:
                return calc_price(Counts(), endpoint.name, provider_api_url=endpoint.url)
            return calc_price(Counts(), endpoint.name.rpartition("/")[2])
        except LookupError:
            return None
