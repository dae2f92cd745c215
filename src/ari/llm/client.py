"""The interface that the rest of ARI calls. The bodies are being written."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from pydantic import BaseModel

from ari.config.keys import Keys
from ari.config.settings import Settings
from ari.llm.messages import Message, ToolSpec
from ari.machine import Machine
from ari.rundir.journal import Journal

Schema = TypeVar("Schema", bound=BaseModel)


def check_models(settings: Settings, keys: Keys) -> None:
    """Raise BadInput for an unknown provider or a missing key. No request is sent and nothing heavy is imported."""
    raise NotImplementedError


async def test_connection(settings: Settings, keys: Keys) -> str:
    """Ask the model's server whether it accepts the key and knows the model; raise BadInput if not."""
    raise NotImplementedError


class Models:
    """Every call is journaled under a key, and a key that the journal knows is answered from it at no cost.

    The default key is a fingerprint of the request; pass `key` where two equal requests must be two samples, or
    where a request may differ after a resume. Calls raise ModelFailed when this request got nothing usable,
    Stopped when the run cannot go on (budget, outage, quota), and BadInput when the very first call is rejected.
    """

    def __init__(self, settings: Settings, keys: Keys, journal: Journal, machine: Machine, *, replay: bool = False):
        """With `replay`, a request that the journal cannot answer raises ModelFailed and reaches no model."""
        raise NotImplementedError

    async def chat(
        self,
        role: str,
        messages: Sequence[Message],
        *,
        tools: Sequence[ToolSpec] = (),
        node: str | None = None,
        key: str | None = None,
        max_tokens: int | None = None,
    ) -> Message:
        """A whole, non-empty assistant message with no reasoning in its content. May raise ToolsUnsupported."""
        raise NotImplementedError

    async def structured(
        self,
        role: str,
        messages: Sequence[Message],
        schema: type[Schema],
        *,
        check: Callable[[Schema], None] | None = None,
        node: str | None = None,
        key: str | None = None,
        max_tokens: int | None = None,
    ) -> Schema:
        """A reply that fits `schema` and for which `check` raises no ValueError; asked again with the error if not."""
        raise NotImplementedError

    def name(self, role: str) -> str:
        raise NotImplementedError

    def window(self, role: str) -> int:
        """The context size in tokens."""
        raise NotImplementedError

    def can_call_tools(self, role: str) -> bool:
        raise NotImplementedError

    def can_see(self, role: str) -> bool:
        raise NotImplementedError

    def price(self, role: str, prompt_tokens: int, completion_tokens: int) -> float | None:
        """Dollars for such a call, or None if unknown."""
        raise NotImplementedError

    async def close(self) -> None:
        raise NotImplementedError
