"""The review of the wording: what the gate's reader found overstated, though no test refutes it."""

from typing import Any

from ari.paper.gate.check import Audit


def no_semantic_review(status: str, reason: str) -> dict[str, Any]:
    return {"status": status, "reason": reason, "scores": {}, "warnings": [], "suggested_revisions": []}


def review_wording(audit: Audit) -> dict[str, Any]:
    read = [(one, audit.readings.read[one.sentence.key]) for one in audit.checked if one.judgement]
    titles = {heading.title.lower(): heading.title for heading in audit.paper.headings}
    found = [
        {
            "section": titles.get(one.sentence.passage.section, ""),
            "quote": one.sentence.text,
            "problem": reading.overclaim,
            "suggestion": reading.suggestion,
        }
        for one, reading in read
        if reading.overclaim
    ]
    claims = [not (one.finding or reading.overclaim) for one, reading in read if one.standing != "no_claim"]
    return {
        "status": "warn" if found else "passed",
        "scores": {"evidence_support": round(sum(claims) / len(claims), 3) if claims else 1.0},
        "warnings": found,
        "suggested_revisions": [
            {
                "section": one["section"],
                "problem": f'"{one["quote"]}": {one["problem"]}',
                "suggestion": one["suggestion"],
            }
            for one in found
        ],
        "detected_overclaim_count": len(found),
    }
