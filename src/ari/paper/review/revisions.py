"""What the reviews and the gate ask the writer to change, merged without a model."""

from typing import Any

from pydantic import BaseModel, Field

MAX_REVISIONS = 12


class Revision(BaseModel):
    section: str = Field(description="The title of the section, as the paper has it.")
    problem: str = Field(description="What is wrong, quoting the words concerned.")
    suggestion: str = Field(description="How to reword it, with no new experiment and no new number.")


def merge_revisions(by_source: dict[str, list[dict[str, Any]]]) -> list[dict[str, Any]]:
    """Each request once, with its source. Sources are given with the most pressing first."""
    merged: dict[str, dict[str, Any]] = {}
    for source, revisions in by_source.items():
        for revision in revisions:
            if revision["problem"].strip() and revision["suggestion"].strip():
                merged.setdefault(" ".join(revision["problem"].lower().split()), revision | {"source": source})
    # Whatever the gate refuses is struck unless it is mended.
    return list(merged.values())[: MAX_REVISIONS + len(by_source.get("hard_gate", ()))]
