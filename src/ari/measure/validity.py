"""Whether reported values meet the plan's contract."""

import math
from collections.abc import Mapping

from ari.protocol.expressions import evaluate
from ari.protocol.plan import Plan
from ari.text import first_of


def fault_in(values: Mapping[str, float], plan: Plan) -> str | None:
    """Why these values are no valid measurement, or None."""
    if not any(map(math.isfinite, values.values())) and plan.metric not in values:
        return f"The scoring step reported no {plan.metric or 'number'}."
    required = [metric.name for metric in plan.other_metrics if metric.is_bounded]
    if plan.metric and not plan.study:
        required.insert(0, plan.metric)
    for name in required:
        if name not in values:
            return f"The scoring step reported no {name}; it reported {first_of(list(values), 20)}."
        if not math.isfinite(values[name]):
            return f"{name} is not a finite number."
    for metric in plan.other_metrics:
        if metric.at_least is not None and values[metric.name] < metric.at_least:
            return f"{metric.name} is {values[metric.name]:g}, and must be at least {metric.at_least:g}."
        if metric.at_most is not None and values[metric.name] > metric.at_most:
            return f"{metric.name} is {values[metric.name]:g}, and must be at most {metric.at_most:g}."
    for check in plan.correctness:
        if not holds(check, values, plan.metric):
            return f"The correctness check `{check}` failed."
    return None


def holds(condition: str, values: Mapping[str, float], metric: str) -> bool:
    """`value` stands for the primary metric. A condition that cannot be computed does not hold."""
    finite = {name: value for name, value in values.items() if math.isfinite(value)}
    try:
        return bool(evaluate(condition, {"value": finite.get(metric, math.nan), **finite}))
    except ValueError:
        return False
