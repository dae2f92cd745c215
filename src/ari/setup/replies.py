"""What a model is asked to settle about a goal. What the goal states is never asked."""

from typing import Literal

from pydantic import BaseModel, Field

from ari.protocol.goal import Direction
from ari.setup.file_choice import Access


class Reading(BaseModel):
    """All that a small model is asked."""

    metric: str
    direction: Direction
    unit: str
    kind: Literal["optimise", "study"]
    timing: Literal["not_a_timing", "timing"]
    score_is: Literal["the_result_itself", "accuracy_on_a_fixed_test_set"]
    rationale: str = Field(description="One sentence.")


class ClaimReading(BaseModel):
    claim: str
    required_evidence: list[str]


class FullReading(Reading):
    test_set: str
    other_metrics: list[str]
    held_back: list[str]
    shows: list[str]
    packages: list[str]
    correctness: list[str]
    invariants: list[str]
    measured_ceilings: list[str]
    claims: list[ClaimReading]


class Label(BaseModel):
    metric: str
    label: str


class ProjectReading(FullReading):
    """Where the user's files are, or may be, what is measured."""

    scored_by: Literal["protected_code", "editable_code", "an_outside_tool"]
    labels: list[Label]
    results: list[str]
    patterns: list[str]
    files: Access


class Factor(BaseModel):
    name: str
    levels: list[str]


class CommandsReading(ProjectReading):
    """Where the goal has no `Evaluate:` line."""

    measured_by: Literal["a_new_evaluator", "the_project", "the_project_once_a_solution_is_written"]
    build: str
    run: str
    evaluate: str
    confirm: str
    vary: list[Factor]


class Verdict(BaseModel):
    measures_what_the_goal_means: Literal["yes", "no"]
    reason: str = Field(description="One sentence.")
