"""The metric contract: what the plan demands of the evidence, and of a paper about it."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from ari.paper.evidence import Evidence, Fact
from ari.paper.gate import wording
from ari.paper.gate.findings import Finding
from ari.paper.gate.sentences import Sentence
from ari.protocol import expressions
from ari.protocol.measurement import Measurement
from ari.protocol.plan import Claim
from ari.text import one_line

SAME_CLAIM = 0.75  # The share of a claim's words by which a sentence counts as stating it.


def untested_claims(evidence: Evidence) -> list[Claim]:
    """The declared claims whose evidence was not measured. A paper must say that they are untested."""
    measured = {fact.metric for fact in evidence.facts.values()}
    return [claim for claim in evidence.plan.claims if not set(claim.required_evidence) <= measured]


def check_claims(sentences: list[Sentence], evidence: Evidence, whole: bool) -> Iterator[Finding]:
    for claim in untested_claims(evidence):
        stems, disclosed = _stems(claim.claim), False
        lacking = f"no measurement of {', '.join(claim.required_evidence)}"
        for index, sentence in enumerate(sentences):
            if not stems or len(stems & _stems(sentence.source)) < SAME_CLAIM * len(stems):
                continue
            beside = [near for near in sentences[max(index - 1, 0) : index + 2] if near.passage is sentence.passage]
            if any(wording.UNTESTED.search(near.source) for near in beside):
                disclosed = True
            elif not sentence.is_question and _qualifiers(sentence.source) <= _qualifiers(claim.claim):
                message = "This asserts a claim whose evidence was never measured."
                yield Finding(
                    "claim_evidence_missing", sentence.line(), message, one_line(sentence.source, 160), lacking
                )
        # A claim of several sentences is found in none of them, but in their paragraph.
        paragraphs = (
            " ".join(part.source for part in parts) for _, parts in groupby(sentences, lambda s: id(s.passage))
        )
        named_by = (stems, _stems(" ".join(claim.required_evidence)))
        admissions = [_stems(text) for text in paragraphs if wording.UNTESTED.search(text)]
        disclosed = disclosed or any(words <= admission for words in named_by for admission in admissions)
        if whole and stems and not disclosed:
            message = f'The paper must say that this declared claim is untested: "{claim.claim}".'
            yield Finding("claim_undisclosed", 0, message, measured=lacking)


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[^\W\d_]{4,}", text.lower()) if not wording.FUNCTION_WORD.fullmatch(word)}


def _qualifiers(text: str) -> set[str]:
    return {word.lower() for words in (wording.HEDGE, wording.NEGATION) for word in words.findall(text)}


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


def machines_behind(fact: Fact, evidence: Evidence) -> set[str]:
    hosts = (evidence.measurements[name].host for name in fact.measurements if name in evidence.measurements)
    return {" ".join(filter(None, [host.cpu_model, host.arch, *host.gpus, f"({host.executor})"])) for host in hosts}
