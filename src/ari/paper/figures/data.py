"""The part of the evidence that figures are drawn from, in a shape that is easy to plot."""

from collections.abc import Sequence
from typing import Any

from ari.paper.conditions import is_kind_of, short_name
from ari.paper.evidence import Evidence

CROWDED = 0.15  # Values within this share of an axis cannot be told apart on it.
FEWEST_CROWDED = 4


def figure_data(evidence: Evidence) -> dict[str, Any]:
    def estimate(name: str, label: str) -> dict[str, Any]:
        fact = evidence.facts[name]
        low, high = evidence.interval(fact) or (None, None)
        return {"name": label, "mean": fact.value, "low": low and low.value, "high": high and high.value}

    def name_of(config: str | None) -> str | None:
        return evidence.configurations[config].name if config else None

    def repeats(name: str) -> list[float]:
        fact = evidence.facts[name]
        values = [evidence.measurements[used].values.get(fact.metric or "") for used in fact.measurements]
        return [] if evidence.supplied else [value for value in values if value is not None]

    def short(names: Sequence[str]) -> list[str]:
        return [name if evidence.supplied else short_name(name, evidence.plan.metric) for name in names]

    sides = {"confirmed_baseline": "baseline", "confirmed_candidate": name_of(evidence.candidate) or "candidate"}
    means = {name: label for name, label in sides.items() if name in evidence.facts}
    means |= {
        fact.id: short(fact.conditions)[0]
        for fact in evidence.facts.values()
        if fact.kind == "mean" and fact.conditions
    }
    alike = evidence.supplied or all(is_kind_of(evidence.facts[n].metric or "", evidence.plan.metric) for n in means)
    return {
        "metric": evidence.plan.metric if alike else "value",
        "unit": evidence.plan.unit if alike else "",
        "direction": None if evidence.plan.study else evidence.plan.direction,
        "candidate": name_of(evidence.candidate),
        "configurations": [
            {
                "name": config.name,
                "number": int(config.id.removeprefix("cfg")),
                "parent": name_of(config.parent),
                "label": config.label,
                "values": {metric: evidence.facts[name].value for metric, name in config.facts.items()},
            }
            for config in evidence.configurations.values()
        ],
        "means": [estimate(name, label) | {"repeats": repeats(name)} for name, label in means.items()],
        "differences": [
            estimate(fact.id, " − ".join(short(fact.conditions) or [name_of(c) or "" for c in fact.configurations]))
            for fact in evidence.facts.values()
            if fact.kind == "difference"
        ],
    }


def measured(data: dict[str, Any]) -> list[dict[str, Any]]:
    """The configurations that can be ranked, each with its value of the metric as `mean`."""
    return [
        {**config, "mean": config["values"][data["metric"]]}
        for config in data["configurations"]
        if data["metric"] in config["values"] and config["label"] != "validation"
    ]


def close_up(data: dict[str, Any]) -> tuple[float, float] | None:
    """The range of the leading values, if most values crowd there, as they do after a weak baseline."""
    values = sorted((row["mean"] for row in measured(data)), reverse=data["direction"] == "maximize")
    near = values
    while closer := _crowd(near, len(values)):
        near = closer
    return None if near is values else (min(near), max(near))


def _crowd(ranked: list[float], total: int) -> list[float]:
    near = [value for value in ranked if abs(value - ranked[0]) <= CROWDED * abs(ranked[-1] - ranked[0])]
    return near if len(set(near)) >= FEWEST_CROWDED and 2 * len(near) > total else []
