"""Where commands run, and within which limits."""

from typing import Annotated, Literal

from pydantic import Field

from ari.config.section import Duration, Light, Section


class ExecutionSettings(Section):
    executor: Literal["local", "slurm", "pbs", "lsf"] = Field("local", description="Where measurements run.")
    sandbox: Literal["auto", "bwrap", "landlock", "none"] = Field(
        "auto", description="What confines model-written code."
    )
    partition: str | None = Field(None, description="The scheduler's partition or queue.")
    command_timeout: Annotated[Duration, Light(60)] = Field(
        1800, description="Limit for one command or measurement, unless the goal has `Timeout:`."
    )
