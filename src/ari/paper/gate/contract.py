"""The metric contract: what the plan demands of the evidence, and of a paper about it."""

from collections.abc import Iterable, Iterator

from ari.paper.evidence import Evidence, Fact
from ari.paper.gate.findings import Finding
from ari.protocol import expressions
from ari.protocol.measurement import Measurement
from ari.protocol.plan import Claim


def untested_claims(evidence: Evidence) -> list[Claim]:
    """The declared claims whose evidence was not measured. A paper must say that they are untested."""
    measured = {fact.metric for fact in evidence.facts.values()}
    return [claim for claim in evidence.plan.claims if not set(claim.required_evidence) <= measured]


def check_contract(evidence: Evidence, stated: Iterable[Fact]) -> Iterator[Finding]:
    """Holds the measurements behind the winner, the headline and each stated fact to the plan's conditions."""
    plan, winner = evidence.plan, evidence.configurations.get(evidence.presented or "")
    facts = [*stated, *(evidence.facts[name] for name in evidence.headline)]
    names = dict.fromkeys(
        [*([winner.measurement] if winner else []), *(n for fact in facts for n in fact.measurements)]
    )
    measurements = [evidence.measurements[name] for name in names if name in evidence.measurements]
    for kind, conditions in (("invariant_violation", plan.invariants), ("correctness_failed", plan.correctness)):
        for condition in conditions:
            outcomes = [(found, _holds(condition, found, plan.metric)) for found in measurements]
            if broken := next((found for found, holds in outcomes if holds is False), None):
                values = ", ".join(f"{name} = {value:g}" for name, value in broken.values.items())
                message = f"The plan demands `{condition}`, and a measurement of {broken.node} breaks it."
                yield Finding(kind, 0, message, measured=values)
            elif not any(holds for _, holds in outcomes):
                message = f"The plan demands `{condition}`, and no measurement has the values to check it."
                uncovered = kind == "correctness_failed"
                yield Finding(
                    "correctness_uncovered" if uncovered else "invariant_unchecked",
                    0,
                    message,
                    severity="error" if uncovered else "warning",
                )
    for name in plan.required_measured:
        if winner and name not in winner.facts:
            message = f"The metric rests on {name}, which must be measured and was not. Have the evaluator report it."
            yield Finding("ceiling_unmeasured", 0, message)


def _holds(condition: str, measurement: Measurement, metric: str) -> bool | None:
    primary = {"value": measurement.values[metric]} if metric in measurement.values else {}
    try:
        return bool(expressions.evaluate(condition, primary | measurement.values))
    except ValueError:
        return None


def machines_behind(facts: Iterable[Fact], evidence: Evidence) -> set[str]:
    names = {name for fact in facts for name in fact.measurements} & evidence.measurements.keys()
    hosts = (evidence.measurements[name].host for name in names)
    return {" ".join(filter(None, [host.cpu_model, host.arch, *host.gpus, f"({host.executor})"])) for host in hosts}
