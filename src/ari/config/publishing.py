"""Bundles, publishing and the reproducibility check."""

from pydantic import Field

from ari.config.section import Section


class PublishingSettings(Section):
    replicate: bool = Field(False, description="Also have an agent replicate the paper from its text, and grade that.")
