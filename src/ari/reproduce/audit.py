"""Flags the criteria of a rubric that are unfit to grade by. A flag informs the reader, and changes no weight."""

import contextlib
from collections import defaultdict
from datetime import UTC, datetime

from pydantic import BaseModel

from ari.context import RunContext
from ari.errors import ModelFailed
from ari.llm.messages import user
from ari.prompts import prompt
from ari.reproduce.paper_text import words_of
from ari.reproduce.rubric import Envelope, Flag, Task

ROLE = "audit"


class Finding(BaseModel):
    id: str
    flag: Flag


class Findings(BaseModel):
    findings: list[Finding]


async def audit(run: RunContext, envelope: Envelope, paper: str) -> Envelope:
    leaves, auditor = envelope.rubric.leaves, None
    findings = _evident(leaves, paper)
    with contextlib.suppress(ModelFailed):  # Then the audit names no model, and holds what code can see.
        request = prompt("reproduce/audit", paper=paper, leaves=leaves)
        findings += (await run.models.structured(ROLE, [user(request)], Findings)).findings
        auditor = run.models.name(ROLE)
    flags: dict[str, set[Flag]] = defaultdict(set)
    for finding in findings:
        flags[finding.id].add(finding.flag)
    rubric = _flagged(envelope.rubric, flags)
    record = {"auditor_model": auditor, "flags_count": sum(len(leaf.flags) for leaf in rubric.leaves)}
    return envelope.model_copy(update={"rubric": rubric, "audit": record | {"audited_at": datetime.now(UTC)}}).sealed()


def _evident(leaves: list[Task], paper: str) -> list[Finding]:
    text, seen, findings = f" {' '.join(words_of(paper))} ", set(), []
    for leaf in leaves:
        quote = " ".join(words_of(leaf.rationale_from_paper.quote if leaf.rationale_from_paper else ""))
        if not quote or f" {quote} " not in text:
            findings.append(Finding(id=leaf.id, flag="no_paper_evidence"))
        if (wording := (leaf.task_category, *words_of(leaf.requirements))) in seen:
            findings.append(Finding(id=leaf.id, flag="duplicate"))
        seen.add(wording)
    return findings


def _flagged(task: Task, flags: dict[str, set[Flag]]) -> Task:
    if task.sub_tasks:
        return task.model_copy(update={"sub_tasks": tuple(_flagged(child, flags) for child in task.sub_tasks)})
    return task.model_copy(update={"flags": tuple(sorted(flags[task.id]))})
