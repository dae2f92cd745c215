"""Which models answer, and what they may cost."""

from typing import Annotated

from pydantic import Field

from ari.config.section import Duration, Light, Section

EMBEDDED_MODEL = "local/HuggingFaceTB/SmolLM2-1.7B-Instruct"


class ModelSettings(Section):
    model: str = Field(EMBEDDED_MODEL, description="The model, as provider/name.")
    base_url: str | None = Field(None, description="The server of an OpenAI-compatible or Ollama model.")
    role_models: dict[str, str] = Field({}, description="Another model for a role, such as `judge` or `write`.")
    light: bool | None = Field(None, description="Use the profile for small models; by default, for embedded ones.")
    max_cost: float = Field(10.0, ge=0, description="Dollars that the run may spend on models.")
    max_time: Duration | None = Field(None, description="How long the run may take, over all its resumes.")
    request_timeout: Annotated[Duration, Light(3600)] = Field(1800, description="How long one reply may take.")
    outage_wait: Duration = Field(900, description="How long a model outage is waited out.")

    @property
    def is_light(self) -> bool:
        return self.model.startswith("local/") if self.light is None else self.light
