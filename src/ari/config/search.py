"""The tree search, its nodes, its judge and the confirmation."""

from typing import Annotated, Literal

from pydantic import Field

from ari.config.section import Duration, Light, Section

MAX_NODES = 10_000

Composite = Literal["harmonic_mean", "arithmetic_mean", "geometric_mean", "weighted_min"]


class Axis(Section):
    name: str
    description: str = ""
    weight: float = 0.2


class SearchSettings(Section):
    max_nodes: Annotated[int, Light(10)] = Field(50, ge=1, le=MAX_NODES, description="Nodes in all, the root included.")
    parallel: Annotated[int, Light(1)] = Field(4, ge=1, le=256, description="Nodes at once.")
    max_depth: int = Field(50, ge=1, description="A node this deep gets no children; the root's depth is 0.")
    max_expansions_per_node: int = Field(16, ge=1, description="Children after which a node retires.")
    max_repairs: int = Field(1, ge=0, description="Debug children in a row that a failure gets ahead of other work.")
    label_saturation_threshold: int = Field(
        2, ge=1, description="Children of one label after which another is advised."
    )
    frontier_score: Literal["scientific_plus_diversity", "scientific_only", "depth_penalized", "ucb_like"] = Field(
        "scientific_plus_diversity", description="How the frontier is ranked."
    )
    depth_penalty_lambda: float = Field(0.05, description="Penalty for each level, under `depth_penalized`.")
    ucb_c: float = Field(0.5, description="Weight of exploration, under `ucb_like`.")
    scheduling: Literal["pool", "batch"] = Field("pool", description="Refill each slot at once, or wait for a batch.")
    selection: Annotated[Literal["model", "score"], Light("score")] = Field(
        "model", description="Who picks the parent and direction; `score` costs no model call."
    )
    evidence_share: Annotated[float, Light(0.0)] = Field(
        0.1, ge=0, le=0.5, description="Share of nodes kept for the experiments after the search."
    )

    driver: Literal["auto", "react", "rewrite"] = Field("auto", description="Tool calls, or one rewritten file a turn.")
    max_react: int = Field(80, ge=1, description="Model turns for one node.")
    timeout_node: Duration = Field(7200, description="Time for one node, waiting aside.")
    allow_web: bool = Field(False, description="Give nodes the web tools.")

    judge: Annotated[bool, Light(False)] = Field(True, description="Have a model judge every node.")
    composite: Composite = Field("harmonic_mean", description="How the judge's axes combine.")
    axis_mode: Literal["legacy", "dynamic", "custom"] = Field("dynamic", description="Which axes the judge scores.")
    axis_weights: dict[str, float] = Field({}, description="Weights by axis name.")
    custom_axes: tuple[Axis, ...] = Field((), description="The axes under `custom`.")

    lineage_mode: Annotated[Literal["off", "stagnation_rule", "every_node"], Light("off")] = Field(
        "stagnation_rule", description="When a change of idea is considered."
    )
    stagnation_window: int = Field(5, ge=1, description="Finished nodes with no new best that count as stagnation.")
    min_nodes_before_decision: int = Field(3, ge=1, description="Finished nodes before the first such decision.")
    rate_limit_per_run: int = Field(5, ge=0, description="Such decisions in one run.")
    max_recursion_depth: int = Field(3, ge=0, description="How deep sub-experiments may nest.")

    max_pairs: int = Field(250, ge=5, description="The most seeds for one comparison, unless `Seeds:` asks for more.")
    experiment_time: Duration | None = Field(
        None, description="Measuring time for the experiments after the search; by default the search's, or 5 minutes."
    )
