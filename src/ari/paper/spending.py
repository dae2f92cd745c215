"""Keeps the money for the paper's text from the calls that a paper can do without."""

from collections.abc import Sequence

from ari.context import RunContext
from ari.llm.messages import Message
from ari.llm.window import count_tokens
from ari.records import fingerprint

TEXT_TOKENS = (50_000, 8000)  # In and out, for writing, reviewing and revising a paper.
REPLY_TOKENS = 2000
KEPT_FOR_TEXT = "what is left of --max-cost is kept for the paper's text"


async def can_spare(run: RunContext, role: str, messages: Sequence[Message], calls: int = 1) -> bool:
    """Whether so many such calls leave enough. A yes is journaled, so that it holds once the text is paid for."""
    price = run.models.price(role, count_tokens(messages), REPLY_TOKENS)
    if not price:
        return True

    async def is_enough_left() -> bool:
        text = run.models.price("write", *TEXT_TOKENS) or 0.0 if run.settings.writing == "full" else 0.0
        return run.state.known_cost_usd + calls * price + text <= run.settings.max_cost

    return await run.journal.once(f"paper/spared/{fingerprint([role, messages])}", is_enough_left, bool, keep=bool)
