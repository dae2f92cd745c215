"""Grades a replica leaf by leaf, and tests the judge on two submissions that deserve nothing."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Literal

from pydantic import BaseModel

from ari.context import RunContext
from ari.errors import ModelFailed
from ari.llm.messages import user
from ari.prompts import prompt
from ari.records import fingerprint
from ari.reproduce.paper_text import words_of
from ari.reproduce.replicator import Replica
from ari.reproduce.rubric import SCRIPT, Envelope, Task
from ari.tasks import together

ROLE = "grade"
CONTROL_LIMIT = 0.05
FILES_SHOWN = 10
AT_ONCE = 16


@dataclass(frozen=True)
class Submission:
    sources: Mapping[str, str] = field(default_factory=dict)  # Path to text.
    outputs: Mapping[str, str] = field(default_factory=dict)
    log: str | None = None


CONTROLS = {
    "empty": Submission(),
    "boilerplate": Submission(
        {SCRIPT: '#!/bin/bash\nset -e\necho "Running the experiments..."\necho "All results reproduced."\n'},
        log=f"Running the experiments...\nAll results reproduced.\n[{SCRIPT} exited with status 0]",
    ),
}


class Ruling(BaseModel):
    expectations: str
    reality: str
    score: Literal[0, 1]


async def grade(run: RunContext, envelope: Envelope, paper: str, replica: Replica) -> dict[str, Any]:
    """The content of `ors_grade.json`. `ors_score` is None unless every leaf was judged and both controls held."""
    started, judge, rubric = time.monotonic(), _Judge(run, envelope.rubric, paper), envelope.rubric
    runs = run.settings.judge_runs
    work = [judge.all_leaves(_submission(run, replica), runs), *(judge.all_leaves(c, 1) for c in CONTROLS.values())]
    leaves, *controlled = await together(work)
    score = _score(rubric, leaves)
    controls = {name: _score(rubric, graded) for name, graded in zip(CONTROLS, controlled, strict=True)}
    voided = any(control is not None and control >= CONTROL_LIMIT for control in controls.values())
    status = "void" if voided else "incomplete" if None in (score, *controls.values()) else "graded"
    errors = [error for graded in (leaves, *controlled) for leaf in graded for error in leaf["errors"]]
    return {
        "rubric_sha256": envelope.rubric_sha256,
        "paper_sha256": envelope.paper_sha256,
        "status": status,
        "ors_score": score if status == "graded" else None,
        "raw_score": fmean(leaf["mean_score"] >= 0.5 for leaf in leaves) if status == "graded" else None,
        "leaf_grades": leaves,
        "judge_model": run.models.name(ROLE),
        "n_runs": runs,
        "code_only": False,
        "elapsed_sec": round(time.monotonic() - started, 3),
        "degraded": bool(errors),
        "degraded_reason": f"{len(errors)} judge call(s) failed. {errors[0]}" if errors else None,
        "negative_control_check": controls | {"passed": not voided and None not in controls.values()},
    }


def _submission(run: RunContext, replica: Replica) -> Submission:
    def texts(files: Mapping[str, str]) -> dict[str, str]:
        read = {path: run.blobs.text(blob) for path, blob in files.items()}
        return {path: "[binary]" if "\0" in text else text for path, text in read.items()}

    return Submission(texts(replica.sources), texts(replica.outputs), replica.log and run.blobs.text(replica.log))


def _score(rubric: Task, leaves: list[dict[str, Any]]) -> float | None:
    grades = {leaf["id"]: leaf["mean_score"] for leaf in leaves}
    return None if None in grades.values() else rubric.score(grades)


class _Judge:
    def __init__(self, run: RunContext, rubric: Task, paper: str) -> None:
        self._run, self._rubric, self._paper = run, rubric, paper
        self._slots = asyncio.Semaphore(AT_ONCE)

    async def all_leaves(self, submission: Submission, runs: int) -> list[dict[str, Any]]:
        return await together(self._leaf(line, submission, runs) for line in self._rubric.lines())

    async def _leaf(self, line: tuple[Task, ...], submission: Submission, runs: int) -> dict[str, Any]:
        leaf = line[-1]
        answers: list[Ruling | str]
        if leaf.task_category == "Result Analysis" and not submission.outputs:  # As in PaperBench, with no call.
            answers = [Ruling(expectations="", reality="The run wrote no file of results.", score=0)] * runs
        else:
            answers = await together(self._ask(line, submission, number) for number in range(runs))
        rulings = [answer for answer in answers if isinstance(answer, Ruling)]
        mean = fmean(ruling.score for ruling in rulings) if rulings else None
        return {
            **leaf.model_dump(include={"id", "requirements", "weight", "task_category", "flags"}),
            "passed_runs": sum(ruling.score for ruling in rulings),
            "n_runs": len(rulings),
            "mean_score": mean,
            "explanation": next((r.reality for r in rulings if mean is not None and r.score == (mean >= 0.5)), ""),
            "errors": [answer for answer in answers if isinstance(answer, str)],
        }

    async def _ask(self, line: tuple[Task, ...], submission: Submission, number: int) -> Ruling | str:
        """The ruling, or why there is none."""
        leaf = line[-1]
        async with self._slots:
            request = prompt(
                "reproduce/judge",
                paper=self._paper,
                submission=submission,
                sources=_most_relevant(submission.sources, leaf),
                outputs=_most_relevant(submission.outputs, leaf),
                above=line[:-1],
                leaf=leaf,
            )
            key = f"grade/{fingerprint([request, self._run.models.name(ROLE)])}/{number}"
            try:
                return await self._run.models.structured(ROLE, [user(request)], Ruling, key=key)
            except ModelFailed as error:
                return str(error)


def _most_relevant(files: Mapping[str, str], leaf: Task) -> dict[str, str]:
    """PaperBench asks a model to rank the files. Shared words do it here, at no cost."""
    if len(files) <= FILES_SHOWN:
        return dict(files)
    wanted = set(words_of(leaf.requirements))

    def relevance(path: str) -> tuple[bool, int]:
        return path == SCRIPT, len(wanted.intersection(words_of(f"{path} {files[path][:20_000]}")))

    return {path: files[path] for path in sorted(files, key=relevance, reverse=True)[:FILES_SHOWN]}
