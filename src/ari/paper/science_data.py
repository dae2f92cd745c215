"""`science_data.json` and `verified_context.json`: the evidence in the shapes that the published ARI's tools read."""

from typing import Any

from ari.context import RunContext
from ari.paper.evidence import EVIDENCE, Configuration, Evidence, Fact
from ari.paper.facts import gather_evidence
from ari.tools.catalog import tool


@tool("transform")
async def nodes_to_science_data(run: RunContext) -> dict[str, Any]:
    """Write science_data.json, verified_context.json and evidence.json from the run's measurements."""
    evidence = gather_evidence(run.journal)
    run.dir.write_json("science_data.json", science_data(evidence))
    run.dir.write_json("verified_context.json", verified_context(evidence))
    run.dir.write_json(EVIDENCE, evidence)
    return {"configurations": len(evidence.configurations), "facts": len(evidence.facts)}


def science_data(evidence: Evidence) -> dict[str, Any]:
    if not evidence.configurations:
        return {"error": "No node has a valid measurement.", "configurations": []}
    plan = evidence.plan
    configurations = [_configuration(evidence, c, rank) for rank, c in enumerate(evidence.configurations.values(), 1)]
    directions = {metric.name: metric.direction for metric in plan.other_metrics}
    directions[plan.metric] = None if plan.study else plan.direction
    columns: dict[str, list[float]] = {}
    for config in configurations:
        for metric, value in config["metrics"].items() if config["label"] != "validation" else ():
            columns.setdefault(metric, []).append(value)
    summary = {
        metric: {
            "best_value": {"minimize": min(values), "maximize": max(values)}.get(directions.get(metric) or ""),
            "min": min(values),
            "max": max(values),
            "n": len(values),
        }
        for metric, values in columns.items()
    }
    claims = [_claim(evidence, evidence.facts[name], number) for number, name in enumerate(evidence.headline, 1)]
    return {
        "configurations": configurations,
        "per_key_summary": summary,
        "experiment_context": {"goal": evidence.goal, "environment": evidence.environment},
        "summary_stats": {
            "primary_metric": plan.metric,
            "direction": directions[plan.metric],
            "primary_metric_best": summary.get(plan.metric, {}).get("best_value"),
            "primary_metric_n": len(columns.get(plan.metric, ())),
        },
        "confirmation": evidence.confirmation,
        "experiments": evidence.experiments,
        "metric_contract": {"key": plan.metric}
        | plan.model_dump(include={"correctness", "invariants", "required_measured", "claims"}),
        "claims": claims,
        "numeric_assertions": [claim["numeric_assertions"][0] | {"claim_id": claim["id"]} for claim in claims],
        "_config_nodes": {
            c["config_id"]: {key: c[key] for key in ("node_id", "environment", "metrics")} for c in configurations
        },
    }


def verified_context(evidence: Evidence) -> dict[str, Any]:
    """What was measured along the line from the root to the presented node, and what the confirmation made of it."""
    line = evidence.lineage(evidence.presented)
    names = [*evidence.headline, *(name for config in line for name in config.facts.values())]
    return {
        "best_node_id": line[-1].node if line else None,
        "winner": evidence.configurations[evidence.winner].node if evidence.winner else None,
        "lineage": [config.node for config in line],
        "verdict": evidence.confirmation.verdict if evidence.confirmation else None,
        "claims": [_claim(evidence, evidence.facts[name], n) for n, name in enumerate(dict.fromkeys(names), 1)],
    }


def _configuration(evidence: Evidence, config: Configuration, rank: int) -> dict[str, Any]:
    measurement = evidence.measurements[config.measurement]
    return {
        "config_id": config.id,
        "name": config.name,
        "node_id": config.node,
        "rank": rank,
        "label": config.label,
        "parameters": {"seed": measurement.seed, "split": measurement.split},
        "metrics": measurement.values,
        "grade": str(measurement.grade),
        "environment": measurement.host.model_dump(include={"executor", "cpu_model", "arch"}),
    }


def _claim(evidence: Evidence, fact: Fact, number: int) -> dict[str, Any]:
    return {
        "id": f"C{number}",
        "text": f"{fact.meaning}: {fact.text} {fact.unit}".strip(),
        "status": "supported",
        "supported_by": {
            "nodes": [evidence.configurations[name].node for name in fact.configurations],
            "results": fact.measurements,
        },
        "numeric_assertions": [
            {"id": f"NC{number}", "fact": fact.id, "metric": fact.metric, "value": fact.value, "unit": fact.unit}
        ],
    }
