"""The part of the evidence that figures are drawn from, in a shape that is easy to plot."""

from typing import Any

from ari.paper.cell_facts import condition_ids
from ari.paper.evidence import Evidence
from ari.paper.tables import contrast_tables, estimate_tables
from ari.protocol.conditions import short_name
from ari.protocol.measurement import Findings

CROWDED = 0.15  # Values within this share of an axis cannot be told apart on it.
FEWEST_CROWDED = 4


def figure_data(evidence: Evidence) -> dict[str, Any]:
    plan, result, compared = evidence.plan, evidence.confirmation, evidence.design.compared

    def estimate(name: str, label: str) -> dict[str, Any]:
        fact = evidence.facts[name]
        low, high = evidence.interval(fact) or (None, None)
        return {"name": label, "mean": fact.value, "low": low and low.value, "high": high and high.value}

    def name_of(config: str | None) -> str | None:
        return evidence.configurations[config].name if config else None

    def label(name: str) -> str:
        fact = evidence.facts[name]
        sides = [short_name(side, plan.metric) if compared == "metric" else side for side in fact.conditions]
        return " − ".join(sides or [name_of(config) or "" for config in fact.configurations])

    def repeats(name: str) -> list[float]:
        """Only a value that was reported by name is at hand for each run."""
        fact = evidence.facts[name]
        values = [evidence.measurements[used].values.get(fact.metric or "") for used in fact.measurements]
        named = compared == "metric" or name.startswith("confirmed_")
        return [value for value in values if value is not None] if named and evidence.ran else []

    def cells(findings: Findings, experiment: str) -> list[dict[str, Any]]:
        return [
            {"metric": row.cell.metric, "levels": row.cell.levels, "unit": evidence.facts[name].unit, "n": row.n}
            | estimate(name, row.name)
            for name, row in zip(condition_ids(findings, experiment), findings.conditions, strict=True)
            if row.cell and (row.cell.levels or experiment)
        ]

    means: list[str] = [name for name in ("confirmed_baseline", "confirmed_candidate") if name in evidence.facts]
    differences: list[str] = [name for name in ["confirmed_difference"] if name in evidence.facts]
    if result and not means and is_a_list(result.findings):
        first = estimate_tables(result.findings)[0]
        means = first.column(first.columns[0])
        differences = [name for table in contrast_tables(result.findings) for name in table.ids]
    facts = [evidence.facts[name] for name in means]
    alike = compared != "metric" or all(plan.is_a_condition(fact.metric or "") for fact in facts)
    metric, unit = (facts[0].metric, facts[0].unit) if facts and compared != "metric" else (plan.metric, plan.unit)
    return {
        "metric": metric if alike else "value",
        "unit": unit if alike else "",
        "direction": None if plan.study else plan.direction,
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
        "means": [estimate(name, label(name)) | {"repeats": repeats(name)} for name in means],
        "differences": [estimate(name, label(name)) for name in differences],
        "cells": cells(result.findings, "") if result else [],
        "experiments": {name: cells(findings, name) for name, findings in evidence.findings.items() if name},
    }


def is_a_list(result: Findings) -> bool:
    """Whether the leading metric is divided by the compared factor alone, and so fits one row for each condition."""
    first = next(iter(estimate_tables(result)), None)
    plain = first and first.row_factors == [result.design.compared] and first.column_factor in ("", "metric")
    return bool(plain and first and first.metrics[0] not in result.design.axes)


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
