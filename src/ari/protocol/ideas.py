"""Hypotheses, in the shape of `idea.json`."""

from ari.records import Record


class Idea(Record):
    title: str
    description: str = ""  # The hypothesis.
    novelty: str = ""
    feasibility: str = ""
    experiment_plan: str = ""
    novelty_score: float = 0.0
    feasibility_score: float = 0.0
    overall_score: float = 0.0


class IdeaSet(Record):
    ideas: tuple[Idea, ...]  # The first is pursued; the rest wait for a pivot.
    gap_analysis: str = ""
    primary_metric: str = ""
    higher_is_better: bool = True
    metric_rationale: str = ""
    papers_analyzed: int = 0
    n_agents: int = 0
    discussion_rounds: int = 0
    novelty_checked: bool = False
    virsci_integration_status: str = ""
