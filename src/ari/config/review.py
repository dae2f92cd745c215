"""The review of the paper, and the claim gate."""

from pydantic import Field

from ari.config.section import Section


class ReviewSettings(Section):
    venue: str = Field("generic_conference", description="The rubric that judges nodes and reviews the paper.")
