"""The review of the paper, and the claim gate."""

from typing import Annotated, Literal

from pydantic import Field

from ari.config.section import Light, Section

GateMode = Literal["off", "warn", "strict"]
ComparisonScope = Literal["any", "same_environment"]


class ReviewSettings(Section):
    venue: str = Field(
        "generic_conference", description="The rubric that judges nodes and reviews the paper: an id or a YAML file."
    )
    claim_gate_mode: GateMode = Field(
        "strict", description="On a finding, `strict` refuses the paper and `warn` reports it; `off` checks nothing."
    )
    comparison_scope: ComparisonScope = Field(
        "any", description="`same_environment` refuses a comparison of results from unlike machines; `any` warns."
    )
    num_reviews_ensemble: Annotated[int | None, Light(0)] = Field(
        None,
        ge=0,
        le=20,
        description="Reviewers; an area chair joins two or more. By default the rubric's number, or 1.",
    )
    num_reflections: Annotated[int | None, Light(0)] = Field(
        None, ge=0, le=20, description="Times that a reviewer may reconsider. By default the rubric's number, or 0."
    )
    semantic_review: Annotated[bool, Light(False)] = Field(
        True, description="Have the model that reads the paper for the gate also name what it overstates."
    )
