"""What the judge scores, and how the scores combine into one."""

import math
import re
from collections.abc import Mapping, Sequence

from ari.config.search import Axis, Composite, SearchSettings
from ari.venues.rubric import Rubric

EPSILON = 0.01
MINOR_WEIGHT = 0.05

GENERIC_AXES = (
    Axis(name="measurement_validity", description="the numbers are sound"),
    Axis(name="comparative_rigor", description="it can be compared with a baseline or prior work"),
    Axis(name="novelty", description="it is more than a standard recipe"),
    Axis(name="reproducibility", description="it would come out the same again"),
    Axis(name="clarity_of_contribution", description="it makes one specific claim"),
)
_ALIGNMENT = Axis(
    name="claim_implementation_alignment", description="the code does what is claimed", weight=MINOR_WEIGHT
)
_NOT_ABOUT_THE_WORK = ("overall", "confidence", "ethical_concerns")


def axes_for(settings: SearchSettings, rubric: Rubric, experiment_plan: str) -> list[Axis]:
    axes = list(settings.custom_axes if settings.axis_mode == "custom" else GENERIC_AXES)
    if settings.axis_mode == "dynamic":
        venue = [(_snake_case(dimension.name), dimension.description) for dimension in rubric.score_dimensions]
        planned = [
            (axis.axis, axis.description)
            for axis in rubric.plan_keyword_axes
            if re.search(rf"\b(?:{axis.pattern})\b", experiment_plan, re.IGNORECASE)
        ]
        minor = [Axis(name=name, description=text, weight=MINOR_WEIGHT) for name, text in (*venue, *planned)]
        axes += [_ALIGNMENT, *(axis for axis in minor if axis.name not in _NOT_ABOUT_THE_WORK)]
    unique: dict[str, Axis] = {}
    for axis in axes:
        unique.setdefault(
            axis.name, axis.model_copy(update={"weight": settings.axis_weights.get(axis.name, axis.weight)})
        )
    return list(unique.values())


def _snake_case(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower()).strip("_")


def composite(kind: Composite, axes: Sequence[Axis], scores: Mapping[str, float]) -> float:
    pairs = [(axis.weight, min(max(scores.get(axis.name, 0.0), 0.0), 1.0)) for axis in axes if axis.weight > 0]
    total = sum(weight for weight, _ in pairs)
    if not pairs:
        return 0.0
    match kind:
        case "harmonic_mean":
            return total / sum(weight / max(score, EPSILON) for weight, score in pairs)
        case "arithmetic_mean":
            return sum(weight * score for weight, score in pairs) / total
        case "geometric_mean":
            return math.exp(sum(weight * math.log(max(score, EPSILON)) for weight, score in pairs) / total)
        case "weighted_min":
            return min(score for _, score in pairs)
