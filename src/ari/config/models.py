"""Which models answer, and what they may cost."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat

from ari.config.section import Duration, Light, Section

EMBEDDED_MODEL = "local/HuggingFaceTB/SmolLM2-1.7B-Instruct"


class ModelSettings(Section):
    model: str = Field(EMBEDDED_MODEL, description="The model, as provider/name.")
    base_url: str | None = Field(None, description="The model's server, if it is not the provider's own.")
    role_models: dict[str, str] = Field({}, description="Another model for a role, such as `judge` or `write`.")
    light: bool | None = Field(None, description="Use the profile for small models; by default, for embedded ones.")
    max_cost: float = Field(10.0, ge=0, description="Dollars that the run may spend on models.")
    max_time: Duration | None = Field(None, description="How long the run may take, over all its resumes.")
    request_timeout: Annotated[Duration, Light(3600)] = Field(1800, description="How long one reply may take.")
    outage_wait: Duration = Field(900, description="How long a model outage is waited out.")
    reply_attempts: Annotated[int, Light(2)] = Field(
        4, ge=1, le=10, description="How often one reply is asked for while it comes back empty, cut off or malformed."
    )
    temperature: float | None = Field(None, ge=0, le=2, description="For sampling; by default, the server's own.")
    context_window: int | None = Field(None, ge=1024, description="The model's window in tokens, if not the usual.")
    prices: dict[str, tuple[NonNegativeFloat, NonNegativeFloat]] = Field(
        {}, description='Dollars per million input and output tokens, such as `{"openai/mine": [0.5, 2]}`.'
    )

    @property
    def is_light(self) -> bool:
        return self.model.startswith("local/") if self.light is None else self.light
