"""`reproducibility_report.json`: the re-run and the replication, side by side."""

import json
from typing import Any

from pydantic import ValidationError

from ari.errors import ToolError
from ari.records import sha256
from ari.reproduce.paper_text import paper_text
from ari.reproduce.replicator import Replica
from ari.reproduce.rubric import Envelope
from ari.rundir.paths import RunDir

REPORT = "reproducibility_report.json"
RERUN, RUBRIC, REPLICA, GRADE = "ors_phase1.json", "ors_rubric.json", "ors_replicator.json", "ors_grade.json"

Json = dict[str, Any]


def read_envelope(run: RunDir) -> Envelope:
    return _stored(run, RUBRIC, Envelope).sealed()


def read_replica(run: RunDir) -> Replica:
    return _stored(run, REPLICA, Replica)


def _stored[Shape: (Envelope, Replica)](run: RunDir, name: str, shape: type[Shape]) -> Shape:
    try:
        return shape.model_validate_json((run / name).read_bytes())
    except (FileNotFoundError, ValidationError) as error:
        raise ToolError(f"{name} is missing or damaged. `ari reproduce --replicate` writes it.") from error


def write_report(run: RunDir) -> Json:
    rerun, grade, replication = _read(run, RERUN), _read(run, GRADE), None
    # A grade for an earlier version of the paper says nothing about this one.
    if grade and (run / "full_paper.tex").exists() and grade["paper_sha256"] == sha256(paper_text(run).encode()):
        replication = _replication(grade, read_replica(run))
        if rerun:
            expected = read_envelope(run).reproduce_contract.expected_artifacts
            rerun["missing"] = [path for path in expected if path not in rerun.get("artifacts", ())]
    report = {"rerun": rerun, "replication": replication}
    run.write_json(REPORT, report)
    return report


def _read(run: RunDir, name: str) -> Json | None:
    try:
        return dict(json.loads((run / name).read_bytes()))
    except FileNotFoundError, ValueError:
        return None


def _replication(grade: Json, replica: Replica) -> Json:
    controls, leaves = grade["negative_control_check"], grade["leaf_grades"]
    shown = {
        name: "not graded" if controls[name] is None else f"{controls[name]:.0%}" for name in ("empty", "boilerplate")
    }
    tested = f"an empty submission got {shown['empty']}, and one that does nothing {shown['boilerplate']}"
    if grade["status"] == "graded":
        summary = (
            f"Replicated from the text alone, it scored {grade['ors_score']:.0%} on {len(leaves)} criteria; {tested}."
        )
    elif grade["status"] == "void":
        summary = f"The replication has no score, since its judge credits work that was not done: {tested}."
    else:
        summary = f"The replication has no score yet: {grade['degraded_reason']}"
    return {
        "status": grade["status"],
        "score": grade["ors_score"],
        "summary": summary,
        "controls": controls,
        "criteria": len(leaves),
        "flagged_criteria": sum(bool(leaf["flags"]) for leaf in leaves),
        "replicator_model": replica.model,
        "missing": replica.missing,
        "execution": replica.execution,
        **{name: grade[name] for name in ("judge_model", "n_runs", "rubric_sha256", "degraded_reason")},
    }
