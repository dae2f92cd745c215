"""The stages that re-run the bundle, replicate the paper from its text, and grade the attempt."""

from typing import Any

from ari.context import RunContext
from ari.errors import ModelFailed
from ari.reproduce.audit import audit
from ari.reproduce.drafting import draft_rubric
from ari.reproduce.judge import grade
from ari.reproduce.paper_text import paper_text
from ari.reproduce.replicator import replicate
from ari.reproduce.report import GRADE, REPLICA, RERUN, RUBRIC, read_envelope, read_replica, write_report
from ari.reproduce.rerun import rerun
from ari.reproduce.rubric import Envelope
from ari.tools.catalog import tool


@tool("paper-re")
async def run_reproduce(run: RunContext) -> dict[str, Any]:
    """Run the bundle's reproduce.sh in a clean sandbox, and compare each number with the recorded one."""
    result = await rerun(run)
    run.dir.write_json(RERUN, result)
    write_report(run.dir)
    if result["verdict"] in ("not_reproduced", "partly_reproduced"):
        run.journal.notice(f"The bundle was re-run. {result['summary']} See reproduce.log.", "warning")
    return {name: result[name] for name in ("verdict", "summary")}


@tool("replicate")
async def generate_rubric(run: RunContext) -> dict[str, Any]:
    """Write and audit a PaperBench rubric for replicating the paper."""
    return await _audit_and_save(run, await draft_rubric(run, paper_text(run.dir)))


@tool("replicate")
async def audit_rubric(run: RunContext) -> dict[str, Any]:
    """Flag the criteria in ors_rubric.json that are vague, repeated, unverifiable or not in the paper."""
    return await _audit_and_save(run, read_envelope(run.dir))


async def _audit_and_save(run: RunContext, envelope: Envelope) -> dict[str, Any]:
    audited = await audit(run, envelope, paper_text(run.dir))
    run.dir.write_json(RUBRIC, audited)
    leaves = audited.rubric.leaves
    return {"rubric_sha256": audited.rubric_sha256, "leaves": len(leaves), "flagged": [t.id for t in leaves if t.flags]}


@tool("paper-re")
async def build_reproduce_sh(run: RunContext) -> dict[str, Any]:
    """Have an agent that sees only the paper's text write a replication, and run it."""
    replica = await replicate(run, paper_text(run.dir), read_envelope(run.dir).reproduce_contract)
    run.dir.write_json(REPLICA, replica)
    return {"files": list(replica.sources), **replica.model_dump(include={"ending", "missing"})}


@tool("paper-re")
async def grade_with_simplejudge(run: RunContext) -> dict[str, Any]:
    """Judge the replication on each of the rubric's leaves, with an empty and a boilerplate control."""
    graded = await grade(run, read_envelope(run.dir), paper_text(run.dir), read_replica(run.dir))
    run.dir.write_json(GRADE, graded)
    write_report(run.dir)
    if graded["status"] == "incomplete":
        raise ModelFailed(f"The replication has no score: {graded['degraded_reason']}")
    return {name: graded[name] for name in ("status", "ors_score", "negative_control_check")}
